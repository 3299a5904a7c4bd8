"""Creates, compares and updates single MLflow runs."""

import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from leaffit.store.manifest import RunName
from leaffit.store.results import RUN_COLUMNS
from leaffit.tracking import database, tags
from leaffit.tracking.client import MlflowStore
from leaffit.tracking.markdown import extract_user_text
from leaffit.tracking.metric_points import MetricPoint, get_latest_points
from leaffit.tracking.run_records import SUMMARY, MlflowRunData

if TYPE_CHECKING:
    from mlflow.entities import Run
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

_GENERATED_MLFLOW_TAGS = {tags.PARENT, tags.COMMIT, tags.RUN_NAME, tags.SOURCE, tags.USER, tags.DESCRIPTION}
_GENERATED_PARAMETER_GROUPS = (*RUN_COLUMNS, "protocol", "tuned")
_CONFIG_FILENAME = "config.yaml"
_YAML_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def get_logged_run_name(run: "Run") -> RunName:
    """Return `(dataset, method, setting)` from the run's parameters, which a user cannot change."""
    dataset, method, setting = (run.data.params.get(column, "") for column in RUN_COLUMNS)
    return dataset, method, setting


def is_summary_run(run: "Run") -> bool:
    """Return whether `run` holds the files of a result directory."""
    return run.data.tags.get(tags.KEY) == SUMMARY


def has_same_results(run: "Run", run_data: MlflowRunData) -> bool:
    """Return whether `run` is completely logged, with the data, parameters and scores of `run_data`.

    Timings and code hashes are ignored, so a refit that reproduces the scores keeps its MLflow run.
    """
    return (
        bool(run.info.end_time)
        and run.data.tags.get(tags.FINGERPRINT) == run_data.tags[tags.FINGERPRINT]
        and (tags.FAILURE in run.data.tags) == (tags.FAILURE in run_data.tags)
        and _get_generated_parameters(run).items() <= run_data.parameters.items()
        and _has_metrics(run, run_data.scores)
    )


def has_user_content(tracking: MlflowStore, run: "Run", run_data: MlflowRunData) -> bool:
    """Return whether `run` has a name, note, tag, value, model or artifact that a sync cannot recreate."""
    input_names = [entry.dataset.name for entry in run.inputs.dataset_inputs] if run.inputs else []
    return (
        run.info.run_name != run_data.name
        or bool(extract_user_text(run.data.tags.get(tags.DESCRIPTION, "")))
        or any(not key.startswith("leaffit.") for key in run.data.tags.keys() - _GENERATED_MLFLOW_TAGS)
        or run.data.params != _get_generated_parameters(run)
        or not run.data.metrics.keys() <= list_metric_keys(run_data)
        or input_names not in ([], [run_data.dataset["name"]])
        or bool(run.outputs and run.outputs.model_outputs)
        or any(
            file.path != _CONFIG_FILENAME for file in get_artifact_repository(tracking, run).list_artifacts()
        )
    )


def list_metric_keys(run_data: MlflowRunData) -> set[str]:
    """Return the keys of all metrics of `run_data`."""
    return {point.key for point in (*run_data.scores, *run_data.updatable_metrics)}


def create_run(tracking: MlflowStore, experiment_id: str, run_data: MlflowRunData) -> "Run":
    """Log a new run. It is terminated last, so a run without an end time is incomplete."""
    run = tracking.client.create_run(experiment_id, run_data.start_time, run_data.tags, run_data.name)
    _log_dataset(tracking, run, run_data)
    _log_config(tracking, run, run_data)
    points = [*run_data.scores, *run_data.updatable_metrics]
    if tracking.remote_uri:
        _log_batch(tracking, run, points, run_data.parameters, {})
        terminate_run(tracking, run, run_data)
    else:
        database.complete_run(
            tracking.connection,
            run.info.run_id,
            points,
            run_data.parameters,
            run_data.status,
            run_data.end_time,
        )
    return run


def update_run(tracking: MlflowStore, run: "Run", run_data: MlflowRunData) -> None:
    """Write the timings, parameters and tags that differ. Provenance tags and the user's note are kept."""
    kept_tags = tags.PROVENANCE & run.data.tags.keys()
    if extract_user_text(run.data.tags.get(tags.DESCRIPTION, "")):
        kept_tags |= {tags.DESCRIPTION}
    new_tags = {
        key: value
        for key, value in run_data.tags.items()
        if key not in kept_tags and run.data.tags.get(key) != value
    }
    parameters = {key: value for key, value in run_data.parameters.items() if key not in run.data.params}
    points = [] if _has_metrics(run, run_data.updatable_metrics) else run_data.updatable_metrics
    _log_batch(tracking, run, points, parameters, new_tags)
    if tags.SUPERSEDED in run.data.tags:
        tracking.client.delete_tag(run.info.run_id, tags.SUPERSEDED)


def upgrade_run(
    tracking: MlflowStore, run: "Run", released_data: MlflowRunData, run_data: MlflowRunData
) -> "Run | None":
    """Rewrite a run with the content `released_data` as `run_data`, keeping its ID and the user's additions.

    Return None, and change nothing, if that needs a value to be deleted from a remote store.
    """
    run_id, released_keys = run.info.run_id, list_metric_keys(released_data)
    stale_parameters = _get_generated_parameters(run).keys() - run_data.parameters.keys()
    if not tracking.remote_uri:
        database.reset_run(tracking.connection, run_id, run_data.start_time, released_keys, stale_parameters)
    elif stale_parameters or not released_keys <= list_metric_keys(run_data):
        return None
    # In a remote store the earlier points remain, and the later timestamp makes these the latest values.
    _log_batch(
        tracking,
        run,
        run_data.scores if not tracking.remote_uri else _list_changed_points(run, run_data),
        {},
        {},
    )
    _log_dataset(tracking, run, run_data)
    if run.info.run_name == released_data.name:
        tracking.client.update_run(run_id, name=run_data.name)
    terminate_run(tracking, tracking.client.get_run(run_id), run_data)
    return tracking.client.get_run(run_id)


def terminate_run(tracking: MlflowStore, run: "Run", run_data: MlflowRunData) -> None:
    """Set the status of `run`, and the end time that gives it the duration of `run_data`."""
    end_time = run.info.start_time + run_data.end_time - run_data.start_time
    tracking.client.set_terminated(run.info.run_id, run_data.status, end_time)


def get_artifact_repository(tracking: MlflowStore, run: "Run") -> "ArtifactRepository":
    """Return the run's artifact repository. The client's artifact methods refetch the run, a third slower."""
    from mlflow.store.artifact import artifact_repository_registry

    return artifact_repository_registry.get_artifact_repository(
        run.info.artifact_uri, tracking_uri=tracking.uri
    )


def _get_generated_parameters(run: "Run") -> dict[str, str]:
    return {
        key: value
        for key, value in run.data.params.items()
        if key.partition(".")[0] in _GENERATED_PARAMETER_GROUPS
    }


def _get_latest_values(points: list[MetricPoint]) -> dict[str, float]:
    return {point.key: point.value for point in get_latest_points(points)}


def _has_metrics(run: "Run", points: list[MetricPoint]) -> bool:
    """Compare each metric's last step, which is all that a search returns."""
    return _get_latest_values(points).items() <= run.data.metrics.items()


def _list_changed_points(run: "Run", run_data: MlflowRunData) -> list[MetricPoint]:
    latest = _get_latest_values(run_data.scores)
    return [point for point in run_data.scores if run.data.metrics.get(point.key) != latest[point.key]]


def _log_dataset(tracking: MlflowStore, run: "Run", run_data: MlflowRunData) -> None:
    from mlflow.entities import Dataset, DatasetInput

    if run_data.dataset:
        tracking.client.log_inputs(run.info.run_id, [DatasetInput(Dataset(**run_data.dataset))])


def _log_config(tracking: MlflowStore, run: "Run", run_data: MlflowRunData) -> None:
    if run_data.config:
        with tempfile.TemporaryDirectory() as temporary_directory:
            path = Path(temporary_directory, _CONFIG_FILENAME)
            text = yaml.dump(run_data.config, Dumper=_YAML_DUMPER, allow_unicode=True, sort_keys=False)
            path.write_text(text, "utf-8")
            get_artifact_repository(tracking, run).log_artifact(str(path))


def _log_batch(
    tracking: MlflowStore,
    run: "Run",
    points: list[MetricPoint],
    parameters: dict[str, str],
    run_tags: dict[str, str],
) -> None:
    from mlflow.entities import Metric, Param, RunTag

    timestamp = int(time.time() * 1000)
    tracking.client.log_batch(
        run.info.run_id,
        [Metric(key, value, timestamp, step) for key, value, step in points],
        [Param(key, value) for key, value in parameters.items()],
        [RunTag(key, value) for key, value in run_tags.items()],
    )
