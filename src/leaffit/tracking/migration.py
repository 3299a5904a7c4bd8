"""`leaffit migrate`: upgrades the runs and models that commit 167dd44 logged."""

import logging
import math
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

import leaffit
from leaffit.errors import UserError
from leaffit.messages import collapse_whitespace, format_count
from leaffit.released_paths import RELEASED_TYPES
from leaffit.store.layout import list_result_directories
from leaffit.store.results import read_results
from leaffit.tracking import tags
from leaffit.tracking.client import MlflowStore, iter_pages
from leaffit.tracking.logged_model import write_mlflow_model
from leaffit.tracking.released_runs import is_released_run
from leaffit.tracking.stored_runs import is_summary_run
from leaffit.tracking.sync import MlflowSync

log = logging.getLogger(__name__)

# Names that the release wrote.
_ARTIFACT_PATH, _METADATA_NAME = "model", "MLmodel"
_TIMING_METRICS = ("fit_seconds", "predict_seconds")
_ORIGINAL_METADATA_NAME, _MIGRATED_MODEL_NAME = "MLmodel.original", "migrated.skops"


def migrate_output(output: Path) -> bool:
    """Upgrade the runs and logged models of the results under `output`; return whether none failed."""
    if not output.is_dir():
        raise UserError(f"{output} is not a directory; set output= to the directory of your results")
    store = MlflowStore(output)
    if not store.remote_uri and not store.directory.is_dir():
        log.info("Nothing to migrate: %s has no MLflow store", output)
        return True
    try:
        runs = list(_iter_runs(store.client))
    except Exception as error:  # MLflow passes on the errors of requests and SQLAlchemy.
        location = "the store in MLFLOW_TRACKING_URI" if store.remote_uri else store.directory
        raise UserError(f"cannot read {location}: {collapse_whitespace(error)[:160]}") from error
    migrated_count = failed_count = skipped_count = 0
    owned_runs = []
    for run in runs:
        try:
            if store.remote_uri and not _is_owned_run(run, store, output):
                skipped_count += not is_summary_run(run)
            else:
                owned_runs.append(run)
                migrated_count += _migrate_run(run, store.uri)
        except Exception as error:  # One unreadable model must not block the others.
            failed_count += 1
            log.error(
                "cannot migrate runs:/%s/%s: %s", run.info.run_id, _ARTIFACT_PATH, collapse_whitespace(error)
            )
    _upgrade_runs(store, output, runs, owned_runs)
    log.info("%s migrated, %d failed", format_count(migrated_count, "model"), failed_count)
    if skipped_count:
        log.info("%s skipped: no matching result under %s", format_count(skipped_count, "run"), output)
    return not failed_count


def _upgrade_runs(store: MlflowStore, output: Path, runs: list[Any], owned_runs: list[Any]) -> None:
    """Sync the directories that have released runs, after marking the user's runs as owned."""
    owned_ids = {run.info.run_id for run in owned_runs}
    released_runs = defaultdict(list)
    for run in runs:
        if is_released_run(run) and run.info.lifecycle_stage == "active":
            released_runs[run.data.tags[tags.DIRECTORY]].append(run)
    for directory in list_result_directories(output):
        sync = MlflowSync(store, directory)
        directory_runs = released_runs[sync.location.relative_path]
        claimed_runs = [run for run in directory_runs if run.info.run_id in owned_ids]
        if not claimed_runs:
            continue
        other_runs = [run for run in directory_runs if run.info.run_id not in owned_ids]
        if all(map(is_summary_run, other_runs)):  # A summary run has no timings to compare.
            claimed_runs += other_runs
        with store.lock_store():
            for run in claimed_runs if store.owner_id else ():
                store.client.set_tag(run.info.run_id, tags.OWNER, store.owner_id)
        sync.sync_runs()
        sync.sync_files()
        log.info("%s: the runs are up to date", sync.location.relative_path)


def _iter_runs(client: Any) -> Iterator[Any]:
    """Yield the runs that leaffit created, including deleted ones, which can be restored."""
    from mlflow.entities import ViewType

    for experiment in iter_pages(client.search_experiments, view_type=ViewType.ALL):
        yield from iter_pages(
            client.search_runs,
            experiment_ids=[experiment.experiment_id],
            filter_string=f"tags.`{tags.DIRECTORY}` LIKE '%'",
            run_view_type=ViewType.ALL,
        )


def _is_owned_run(run: Any, store: MlflowStore, output: Path) -> bool:
    """The release logged no owner. Scores are reproducible by anyone, but measured times are not."""
    if tags.OWNER in run.data.tags:
        return run.data.tags[tags.OWNER] == store.owner_id
    directory = output / run.data.tags[tags.DIRECTORY]
    if not (directory / "timings.csv").is_file():
        return False
    timings = read_results(directory).timings
    for column in ("dataset", "method", "setting"):
        timings = timings[timings[column] == run.data.params.get(column)]
    mean_seconds = timings.groupby("metric")["value"].mean()
    return all(
        math.isclose(run.data.metrics.get(metric, math.nan), mean_seconds.get(metric, math.nan), rel_tol=1e-5)
        for metric in _TIMING_METRICS
    )


def _migrate_run(run: Any, tracking_uri: str) -> bool:
    """Return whether the run had a model to migrate. Only MLmodel is overwritten, and it is written last."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    repository = get_artifact_repository(run.info.artifact_uri, tracking_uri=tracking_uri)
    if not repository.list_artifacts(_ARTIFACT_PATH):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(repository.download_artifacts(_ARTIFACT_PATH, scratch)), Path(scratch, "new")
        metadata = _read_metadata(source / _METADATA_NAME)
        is_interrupted = metadata is None
        metadata = metadata or _read_metadata(source / _ORIGINAL_METADATA_NAME)
        if metadata is None:
            raise ValueError(f"its {_METADATA_NAME} file is missing or damaged")
        flavor = metadata["flavors"].get("sklearn", {})
        trusted = flavor.get("skops_trusted_types") or []
        if RELEASED_TYPES.keys().isdisjoint(trusted):
            return False
        write_mlflow_model(leaffit.load_model(source / flavor["pickled_model"], trusted), target)
        _rename_model_file(target, metadata)
        if not is_interrupted:
            shutil.copyfile(source / _METADATA_NAME, target / _ORIGINAL_METADATA_NAME)
            repository.log_artifact(str(target / _ORIGINAL_METADATA_NAME), _ARTIFACT_PATH)
        for name in (_MIGRATED_MODEL_NAME, _METADATA_NAME):
            repository.log_artifact(str(target / name), _ARTIFACT_PATH)
    return True


def _read_metadata(path: Path) -> dict[str, Any] | None:
    """Return None for a missing or truncated file. MLflow sorts the keys, so utc_time_created is last."""
    try:
        metadata = yaml.safe_load(path.read_text("utf-8"))
    except (FileNotFoundError, yaml.YAMLError):
        return None
    return metadata if isinstance(metadata, dict) and "utc_time_created" in metadata else None


def _rename_model_file(directory: Path, original_metadata: dict[str, Any]) -> None:
    """Give the new model file a name of its own, and the original metadata otherwise."""
    metadata_path = directory / _METADATA_NAME
    flavors = yaml.safe_load(metadata_path.read_text("utf-8"))["flavors"]
    (directory / flavors["sklearn"]["pickled_model"]).rename(directory / _MIGRATED_MODEL_NAME)
    flavors["sklearn"]["pickled_model"] = _MIGRATED_MODEL_NAME
    if "python_function" in flavors:
        flavors["python_function"]["model_path"] = _MIGRATED_MODEL_NAME
    metadata_path.write_text(yaml.safe_dump(original_metadata | {"flavors": flavors}), "utf-8")
