"""Converts stored results to the parameters, metrics, tags and times of MLflow runs."""

import json
import math
import shlex
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pandas as pd

from leaffit.evaluation.config_paths import DELETE, flatten_config, iter_config_items, set_config_values
from leaffit.evaluation.metric_registry import MetricSpec, get_metric_spec
from leaffit.store.files import hash_json
from leaffit.store.layout import PAPER_SUITE, ResultLocation
from leaffit.store.manifest import Manifest, RunEntry, RunName, get_run_name, resolve_config
from leaffit.store.results import JOB_TIMING_METRICS, RUN_COLUMNS, TIMING_SUFFIX, Results
from leaffit.store.run_scores import aggregate_scores, get_primary_metrics
from leaffit.store.setting_format import NESTED_TAG
from leaffit.tracking import tags
from leaffit.tracking.metric_points import (
    TUNED_PREFIX,
    MetricPoint,
    compute_measurements,
    group_values,
    sanitize_key,
)
from leaffit.tracking.run_names import format_run_names

# The values of the tag `leaffit.role`, in the order in which the overview lists them.
SUMMARY, NESTED, TEST, TRAIN, SUPERSEDED = ROLES = ("summary", "nested", "test", "train", "superseded")
MAX_VALUE_LENGTH = 6000


@dataclass(frozen=True)
class MlflowRunData:
    """The content of one MLflow run. `config` is logged as config.yaml, and flattened in `parameters`."""

    name: str
    # Milliseconds since the Unix epoch.
    start_time: int
    end_time: int
    config: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    scores: list[MetricPoint] = field(default_factory=list)
    # They do not identify a run, and are updated in place.
    updatable_metrics: list[MetricPoint] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
    # The arguments of `mlflow.entities.Dataset`.
    dataset: dict[str, str] = field(default_factory=dict)
    # The metric key that ranks the run, and whether its lowest value is the best.
    ranking: tuple[str, bool] | None = None

    @property
    def status(self) -> str:
        """The MLflow status; a run with a failed job has failed."""
        return "FAILED" if tags.FAILURE in self.tags else "FINISHED"


def build_run_data(results: Results, location: ResultLocation) -> dict[RunName, MlflowRunData]:
    """Return the MLflow content of each run of `results`, in the order of the manifest."""
    manifest = results.manifest
    measurements = compute_measurements(
        pd.concat([results.scores, results.timings]), aggregate_scores(results)
    )
    causes = {tuple(row[:3]): row[3] for row in results.failures[[*RUN_COLUMNS, "cause"]].to_numpy()}
    job_timings = group_values(results.timings[results.timings["metric"].isin(JOB_TIMING_METRICS)])
    primary_metrics, tuned_values = get_primary_metrics(results), _collect_tuned_values(results.scores)
    display_names = format_run_names(manifest, location.is_adhoc)
    directory_command = get_directory_command(manifest, location)
    sort_prefix = format_sort_prefix(manifest, location)
    run_data = {}
    for run in manifest["runs"]:
        name = dataset, method, _ = get_run_name(run)
        spec, role = primary_metrics[name], _get_role(run, primary_metrics[name])
        scores: list[MetricPoint] = []
        timings: list[MetricPoint] = []
        for series, metric, label, value, step in measurements[name]:
            is_train_score = role == TRAIN and (metric == spec.name or get_metric_spec(metric).tasks)
            point = MetricPoint(
                sanitize_key(TRAIN if is_train_score else "", series, metric, label), value, step
            )
            (timings if metric.endswith(TIMING_SUFFIX) else scores).append(point)
        primary_key = sanitize_key(TRAIN if role == TRAIN else "", spec.name)
        score = next((point.value for point in scores if point.key == primary_key), math.nan)
        config = _drop_tuned_values(resolve_config(run, manifest), tuned_values[name])
        choices = {TUNED_PREFIX + path: ", ".join(values) for path, values in tuned_values[name].items()}
        start_time = _get_start_time(run, manifest)
        run_data[name] = MlflowRunData(
            name=display_names[name],
            start_time=start_time,
            end_time=start_time + math.ceil(1000 * sum(job_timings[name])),
            config=config,
            parameters=format_parameters(run, config, choices),
            scores=scores,
            updatable_metrics=timings,
            tags={
                tags.COMMAND: run.get("command", directory_command)[:MAX_VALUE_LENGTH],
                tags.FINGERPRINT: run["fingerprint"],
                tags.PRIMARY_METRIC: spec.name,
                tags.CODE: manifest["methods"][method]["code"],
                tags.ROLE: role,
                tags.SORT_KEY: sort_prefix
                + format_sort_key(role, dataset, spec.name, _encode_loss(spec.to_loss(score))),
            }
            | ({tags.FAILURE: causes[name]} if name in causes else {}),
            dataset=_describe_dataset(run, config["dataset"]),
            ranking=(primary_key, not spec.greater_is_better),
        )
    return run_data


def get_directory_command(manifest: Manifest, location: ResultLocation) -> str:
    """Return the command that writes the directory. One that is not stored lacks any `--config-dir`."""
    if "command" in manifest:
        return manifest["command"]
    if location.is_adhoc:
        return shlex.join(["leaffit", "run", "-m", *manifest["overrides"]])
    suite = location.get_selected_suite()
    selectors = [
        f"experiment={manifest['experiment']}",
        *([] if suite == PAPER_SUITE else [f"suite={suite}"]),
    ]
    flags = ["-m"] if manifest["overrides"] else []
    return shlex.join(["leaffit", "run", *flags, *selectors, *manifest["overrides"]])


def format_parameters(run: RunEntry, config: dict[str, Any], choices: dict[str, str]) -> dict[str, str]:
    """Return the run's names, its flattened `config` and the tuning `choices` as MLflow parameters."""
    values = dict(zip(RUN_COLUMNS, get_run_name(run), strict=True)) | flatten_config(config) | choices
    return {sanitize_key(key): str(value)[:MAX_VALUE_LENGTH] for key, value in values.items()}


def format_sort_key(role: str, *parts: str) -> str:
    """Return a tag value that sorts by `role` and then by `parts`. The UI sorts by a single column."""
    return " ".join((str(ROLES.index(role)), *parts))


def format_sort_prefix(manifest: Manifest, location: ResultLocation) -> str:
    """Return a prefix that groups the ad-hoc experiment by directory, most recently written first."""
    if not location.is_adhoc:
        return ""
    written_at = int(datetime.fromisoformat(manifest["provenance"]["date"]).timestamp())
    return f"{10**10 - written_at}-{hash_json(location.name)[:4]} "


def _get_role(run: RunEntry, spec: MetricSpec) -> str:
    # A clustering has no test rows, so its scores on all rows are the ones to rank.
    if run["protocol"]["kind"] == "all" and spec.tasks != ("clustering",):
        return TRAIN
    return NESTED if NESTED_TAG.items() <= run["values"].items() else TEST


def _encode_loss(loss: float) -> str:
    """Return 16 hexadecimal digits whose lexicographic order is the numeric order of `loss`."""
    (bits,) = struct.unpack(">Q", struct.pack(">d", loss))
    return f"{bits ^ ((1 << 64) - 1 if bits >> 63 else 1 << 63):016x}"


def _collect_tuned_values(scores: pd.DataFrame) -> dict[tuple[str, ...], dict[str, list[str]]]:
    """For each run and tuned parameter, the value that each fold chose."""
    rows = scores.loc[scores["metric"].str.startswith(TUNED_PREFIX) & (scores["fold"] >= 0)]
    choices: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for *name, metric, label, value in rows[[*RUN_COLUMNS, "metric", "label", "value"]].to_numpy().tolist():
        choices[tuple(name)][metric.removeprefix(TUNED_PREFIX)].append(label or f"{value:.7g}")
    return choices


def _drop_tuned_values(config: dict[str, Any], tuned_values: dict[str, list[str]]) -> dict[str, Any]:
    """Remove the configured value of each tuned parameter, which no fold used."""
    tuned_paths = {*tuned_values, *config["method"]["tune"]}
    if not tuned_paths:
        return config
    # In reverse, so that a child is deleted before its parent and list indices stay valid.
    paths = [path for path, _ in iter_config_items(config["method"]) if path in tuned_paths][::-1]
    return config | {"method": set_config_values(config["method"], dict.fromkeys(paths, DELETE))}


def _describe_dataset(run: RunEntry, source: dict[str, Any]) -> dict[str, str]:
    return {
        "name": run["dataset"][:500],
        "digest": run["fingerprint"][:8],
        "source_type": "code",
        "source": json.dumps({"tags": {"loader": source.get("_target_")}}),
        "profile": json.dumps({"num_rows": run["rows"], "num_columns": run["columns"]}),
    }


def _get_start_time(run: RunEntry, manifest: Manifest) -> int:
    timestamp = run.get("started") or manifest["provenance"]["date"]
    return round(datetime.fromisoformat(timestamp).timestamp() * 1000)
