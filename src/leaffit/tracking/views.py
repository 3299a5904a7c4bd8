"""Saved views of the runs table, and links to them. The format is private to MLflow's UI."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from leaffit.store.files import hash_json
from leaffit.store.layout import ResultLocation
from leaffit.store.manifest import RunName
from leaffit.tracking import tags
from leaffit.tracking.run_records import SUPERSEDED, TRAIN, MlflowRunData

OVERVIEW_KEY = "leaffit"
_VIEW_TAG_PREFIX = "mlflow.sharedViewState."
_IS_CURRENT = f"tags.`{tags.ROLE}` != '{SUPERSEDED}'"
_DATASET_COLUMN = "attributes.`Dataset`"
_MAX_METRIC_COLUMNS = 3


def get_view_key(location: ResultLocation) -> str:
    """Return the key of the view that shows the runs of one result directory."""
    return f"{OVERVIEW_KEY}-{hash_json(location.name)[:8]}" if location.is_adhoc else OVERVIEW_KEY


def format_view_path(experiment_id: str, view_key: str = OVERVIEW_KEY) -> str:
    """Return a view's URL relative to the server. Without `workflowType` the UI shows its GenAI pages."""
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={view_key}"


def format_run_path(experiment_id: str, run_id: str, artifact_path: str | None = None) -> str:
    """Return the URL of a run, or of one of its artifacts, relative to the server."""
    suffix = "" if artifact_path is None else f"/artifacts/{quote(artifact_path)}".rstrip("/")
    return f"#/experiments/{experiment_id}/runs/{run_id}{suffix}?workflowType=machine_learning"


def build_view_tags(
    location: ResultLocation, title: str, runs: dict[RunName, MlflowRunData], stored_tags: dict[str, str]
) -> dict[str, str]:
    """Return the experiment tags that hold the views of a result directory.

    Parameters
    ----------
    location : ResultLocation
        The result directory.
    title : str
        The name of an ad-hoc directory's view.
    runs : dict
        The directory's runs.
    stored_tags : dict of str to str
        The experiment's tags. The ad-hoc overview keeps the metric columns of other directories.

    Returns
    -------
    dict of str to str
    """
    metric_columns = _list_metric_columns(runs.values())
    views = {}
    if location.is_adhoc:
        in_directory = f"{_IS_CURRENT} AND tags.`{tags.DIRECTORY}` = '{location.relative_path}'"
        views[get_view_key(location)] = title, _make_state(metric_columns, in_directory)
        stored_columns = _read_metric_columns(stored_tags.get(_VIEW_TAG_PREFIX + OVERVIEW_KEY))
        metric_columns = sorted({*metric_columns, *stored_columns})
    order = "newest command first" if location.is_adhoc else "best first on each data set"
    views[OVERVIEW_KEY] = f"All runs, {order}", _make_state(metric_columns, _IS_CURRENT)
    runs_by_dataset = defaultdict(list)
    for (dataset, _, _), run in runs.items():
        runs_by_dataset[dataset].append(run)
    for dataset, dataset_runs in runs_by_dataset.items():
        delimiter = '"' if "'" in dataset else "'"
        if delimiter in dataset:  # MLflow's filter grammar cannot quote such a name.
            continue
        search_filter = f"{_IS_CURRENT} AND params.dataset = {delimiter}{dataset}{delimiter}"
        key, is_ascending = _list_rankings(dataset_runs)[0]
        state = _make_state(_list_metric_columns(dataset_runs), search_filter)
        state |= {"orderByKey": f"metrics.`{key}`", "orderByAsc": is_ascending}
        views[f"{OVERVIEW_KEY}-dataset-{hash_json(dataset, key)[:8]}"] = f"{dataset} by {key}", state
    created_at = min((run.start_time for run in runs.values()), default=0)
    return {
        _VIEW_TAG_PREFIX + key: json.dumps(
            {"name": name, "createdAt": created_at, "state": json.dumps(state)}
        )
        for key, (name, state) in views.items()
    }


def _list_rankings(runs: Iterable[MlflowRunData]) -> list[tuple[str, bool]]:
    """Return the primary metric keys and their directions, most frequent first; test scores if any."""
    counts = Counter(run.ranking for run in runs if run.ranking)
    rankings = [ranking for ranking, _ in counts.most_common()]
    return [ranking for ranking in rankings if not ranking[0].startswith(f"{TRAIN}/")] or rankings


def _list_metric_columns(runs: Iterable[MlflowRunData]) -> list[str]:
    return [f"metrics.`{key}`" for key, _ in _list_rankings(runs)[:_MAX_METRIC_COLUMNS]]


def _read_metric_columns(view_tag: str | None) -> list[str]:
    try:
        columns = json.loads(json.loads(view_tag or "")["state"])["selectedColumns"]
    except (KeyError, TypeError, ValueError):  # There is none, or the UI has saved it compressed.
        return []
    return [column for column in columns if column.startswith("metrics.") and "_seconds" not in column]


def _make_state(metric_columns: list[str], search_filter: str) -> dict[str, Any]:
    widths = dict.fromkeys(metric_columns, 100) | {"metrics.`fit_seconds`": 105, "params.`method`": 115}
    widths |= {_DATASET_COLUMN: 180}
    # The first two columns are pinned by the UI.
    all_widths = {"attributes.`Run Name`": 235, "runDateAndNestInfo": 130} | widths | {"duration": 85}
    return {
        "searchFilter": search_filter,
        "orderByKey": f"tags.`{tags.SORT_KEY}`",
        "orderByAsc": True,
        "selectedColumns": list(widths),
        "columnOrder": list(all_widths),
        "columnWidths": all_widths,
    }
