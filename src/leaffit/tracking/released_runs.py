"""Recognises the runs that commit 167dd44 logged, whose metric keys had other meanings."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from leaffit.store.manifest import RunName, get_run_name, resolve_config
from leaffit.store.results import POOLED_FOLD, Results
from leaffit.tracking import tags
from leaffit.tracking.metric_points import MetricPoint, group_values, sanitize_key
from leaffit.tracking.run_names import join_name_parts
from leaffit.tracking.run_records import MlflowRunData, format_parameters

if TYPE_CHECKING:
    from mlflow.entities import Run


def is_released_run(run: "Run") -> bool:
    """Return whether `run` has not been upgraded; an upgrade sets the role last."""
    return tags.ROLE not in run.data.tags


def build_released_run_data(
    results: Results, run_data: dict[RunName, MlflowRunData]
) -> dict[RunName, MlflowRunData]:
    """Return `run_data` with the names, parameters and metrics that the release logged for `results`."""
    scores, timings = _compute_metric_points(results.scores), _compute_metric_points(results.timings)
    return {
        name: replace(
            run_data[name],
            name=join_name_parts(run["method"], run["dataset"], run["setting"]),
            parameters=format_parameters(run, resolve_config(run, results.manifest), {}),
            scores=scores[name],
            updatable_metrics=timings[name],
        )
        for run in results.manifest["runs"]
        for name in [get_run_name(run)]
    }


def _compute_metric_points(table: pd.DataFrame) -> dict[tuple[str, ...], list[MetricPoint]]:
    """For each run: the pooled `rmse`, `fold/rmse`, and `curve/rmse/test` at integer steps."""
    table = table[np.isfinite(table["value"])]
    scalars = table[table["step"].isna() & (table["label"] == "")]
    fold_values = group_values(scalars[scalars["fold"] != POOLED_FOLD], "metric")
    pooled_values = group_values(scalars[scalars["fold"] == POOLED_FOLD], "metric")
    points: dict[tuple[str, ...], list[MetricPoint]] = defaultdict(list)
    for key, values in (fold_values | pooled_values).items():
        points[key[:3]].append(MetricPoint(sanitize_key(key[3]), fmean(values), 0))
    for key, values in fold_values.items():
        if len(values) > 1:
            metric = sanitize_key("fold", key[3])
            points[key[:3]] += [MetricPoint(metric, value, step) for step, value in enumerate(values)]
    for key, values in group_values(table[table["step"] % 1 == 0], "metric", "label", "step").items():
        points[key[:3]].append(MetricPoint(sanitize_key("curve", key[3], key[4]), fmean(values), int(key[5])))
    return points
