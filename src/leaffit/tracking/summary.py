"""The summary run of a result directory, and the descriptions of experiments and runs."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leaffit.messages import format_count
from leaffit.store.files import list_visible_files
from leaffit.store.layout import ResultLocation
from leaffit.store.manifest import RunName
from leaffit.store.ranking import rank_runs
from leaffit.store.report_file import read_report
from leaffit.store.results import Results
from leaffit.tracking import tags
from leaffit.tracking.markdown import escape_text, format_code_block
from leaffit.tracking.metric_points import MetricPoint, round_mean, sanitize_key
from leaffit.tracking.run_names import join_name_parts
from leaffit.tracking.run_records import (
    MAX_VALUE_LENGTH,
    SUMMARY,
    TRAIN,
    MlflowRunData,
    format_sort_key,
    format_sort_prefix,
    get_directory_command,
)
from leaffit.tracking.views import format_run_path, format_view_path, get_view_key

if TYPE_CHECKING:
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

ADHOC_DESCRIPTION = (
    "Runs given by `method=` and `dataset=`. Each command's `report` or `sweep` run has its tables and "
    "figures. The menu at the top right has a view for each command and each data set."
)
_MAX_SWEEP_ROWS, _MAX_LINKS, _MAX_PREVIEWS = 20, 16, 6
_PREVIEW_DIRECTORY, _PREVIEW_SIZE = "previews", 640


def build_summary_data(
    results: Results, location: ResultLocation, runs: dict[RunName, MlflowRunData]
) -> MlflowRunData:
    """Return the summary run. That of a sweep with one ranking has its best trial's and nested scores."""
    manifest = results.manifest
    start_time = min((run.start_time for run in runs.values()), default=0)
    summary_tags = {
        tags.KEY: SUMMARY,
        tags.ROLE: SUMMARY,
        tags.SORT_KEY: format_sort_prefix(manifest, location) + format_sort_key(SUMMARY),
        tags.COMMAND: get_directory_command(manifest, location)[:MAX_VALUE_LENGTH],
    }
    points = []
    best_trials = _list_best_trials(results)
    if len(best_trials) == 1:
        (trial,) = best_trials
        summary_tags[tags.BEST_SETTING] = trial["setting"][:MAX_VALUE_LENGTH]
        prefix = (
            TRAIN
            if runs[trial["dataset"], trial["method"], trial["setting"]].tags[tags.ROLE] == TRAIN
            else ""
        )
        scores = {"best_trial": trial["score"], "nested": trial["nested_score"]}
        points = [
            MetricPoint(sanitize_key(prefix, series, trial["metric"]), round_mean(score, trial["metric"]), 0)
            for series, score in scores.items()
            if math.isfinite(score)
        ]
    return MlflowRunData(
        name=join_name_parts("sweep" if manifest["sweep"] else "report", manifest["title"]),
        start_time=start_time,
        end_time=start_time + sum(run.end_time - run.start_time for run in runs.values()),
        updatable_metrics=points,
        tags=summary_tags,
    )


def describe_run(run: MlflowRunData, summary_path: str) -> str:
    """Return the description of a run; `summary_path` is the URL of its directory's summary run."""
    note = "Scored on its training rows. " if run.tags[tags.ROLE] == TRAIN else ""
    command = format_code_block(run.tags[tags.COMMAND])
    return f"{note}[Tables and figures]({summary_path}). To rerun:\n\n{command}"


class DirectoryDescription:
    """Describes the result `directory`, with links into its summary run `run_id`."""

    def __init__(self, directory: Path, results: Results, experiment_id: str, run_id: str) -> None:
        self._directory, self._results = directory, results
        self._experiment_id, self._run_id = experiment_id, run_id
        self._location = ResultLocation.from_directory(directory)
        self._best_trials = _list_best_trials(results)
        self._files = [path.relative_to(directory).as_posix() for path in list_visible_files(directory)]
        self._figures = [path for path in self._files if path.endswith(".png")]
        plots = self._figures[:_MAX_PREVIEWS] if results.manifest["sweep"] else []
        self._previews = {path: f"{_PREVIEW_DIRECTORY}/{index}.png" for index, path in enumerate(plots)}
        self._report = read_report(directory)

    def format_for_experiment(self) -> str:
        """Return the Markdown of the experiment's description."""
        return "\n\n".join(self._iter_sections())

    def format_for_summary_run(self) -> str:
        """Return the Markdown of the summary run's description, which also displays a sweep's plots."""
        view_path = format_view_path(self._experiment_id, get_view_key(self._location))
        images = [
            f"![{escape_text(path)}](get-artifact?run_uuid={self._run_id}&path={preview_path})"
            for path, preview_path in self._previews.items()
        ]
        headline, links, *sections = self._iter_sections()
        # Only the first line is clickable before "Show more". A sweep's plots are displayed below anyway.
        opening = [headline, links] if self._best_trials else [links, headline]
        return "\n\n".join([*opening, *sections, f"[All runs, best first]({view_path})", *images])

    def upload_previews(self, repository: "ArtifactRepository") -> None:
        """Upload the plots at the size that the description displays; its HTML cannot scale an image."""
        for path, preview_path in self._previews.items():
            from PIL import Image

            with (
                Image.open(self._directory / path) as image,
                tempfile.TemporaryDirectory() as temporary_directory,
            ):
                image.thumbnail((_PREVIEW_SIZE, _PREVIEW_SIZE))
                image.save(local_path := Path(temporary_directory, Path(preview_path).name))
                repository.log_artifact(str(local_path), _PREVIEW_DIRECTORY)

    def _iter_sections(self) -> Iterator[str]:
        manifest = self._results.manifest
        if manifest["sweep"]:
            yield "\n".join(map(_format_best_trial, self._best_trials[:_MAX_SWEEP_ROWS]))
        else:
            yield f"**{escape_text(manifest['title'])}.** {escape_text(self._report.get('about', ''))}"
        link_groups = {
            "Figures": self._figures,
            "Tables": [
                path
                for path in self._files
                if path.endswith(".csv") and path.startswith(("tables/", "sweep"))
            ],
        }
        links = [
            f"{title}: {', '.join(map(self._format_link, paths[:_MAX_LINKS]))}."
            for title, paths in link_groups.items()
            if paths
        ]
        yield " ".join([*links, f"[All files]({format_run_path(self._experiment_id, self._run_id, '')})."])
        if manifest["overrides"] and not self._location.is_adhoc:
            yield f"Changed settings: {escape_text(' '.join(manifest['overrides']))}"
        if sweep := manifest["sweep"]:
            yield "The best trial's score is optimistic, as it selected that trial. A nested score is not."
            if pruned_trials := sweep.get("pruned"):
                yield f"Pruned, and not logged: {format_count(len(pruned_trials), 'trial')}."
        if claims := self._report.get("claims"):
            yield "\n".join(map(_format_claim, claims))
        yield f"To rerun:\n\n{format_code_block(get_directory_command(manifest, self._location))}"

    def _format_link(self, path: str) -> str:
        name = Path(path).parent.name if path.startswith("plots/") else Path(path).stem
        return f"[{escape_text(name)}]({format_run_path(self._experiment_id, self._run_id, path)})"


def _format_claim(claim: dict[str, Any]) -> str:
    evidence = claim.get("summary") or claim["evidence"].partition("\n")[0]
    texts = (claim["id"], claim["verdict"], claim["claim"].rstrip("."), evidence)
    return "- **{}, {}.** *{}.* {}".format(*map(escape_text, texts))


def _format_best_trial(trial: dict[str, Any]) -> str:
    dataset, method, setting, metric = (
        escape_text(trial[key]) for key in ("dataset", "method", "setting", "metric")
    )
    nested_score = trial["nested_score"]
    nested = f", nested {metric} **{nested_score:.5g}**" if math.isfinite(nested_score) else ""
    return f"- Best on {dataset}: **{method} {setting}**, {metric} {trial['score']:.5g}{nested}"


def _list_best_trials(results: Results) -> list[dict[str, Any]]:
    """Return the first run of each ranking, with the `nested_score` of its method or NaN."""
    if not results.manifest["sweep"]:
        return []
    table = rank_runs(results)
    columns = ["dataset", "condition", "method"]
    nested_scores = table[table["nested"]].set_index(columns)["score"].to_dict()
    return [
        trial | {"nested_score": nested_scores.get(tuple(trial[column] for column in columns), math.nan)}
        for trial in table[table["rank"].isin([1])].to_dict("records")
    ]
