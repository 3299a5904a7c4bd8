"""Converts rows of scores.csv and timings.csv to MLflow metrics. A key has one meaning in every run."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leaffit.store.manifest import RunName
from leaffit.store.results import POOLED_FOLD, RUN_COLUMNS, TIMING_SUFFIX

MAX_KEY_LENGTH = 240
TUNED_PREFIX = "tuned."


class MetricPoint(NamedTuple):
    """One value of an MLflow metric."""

    key: str
    value: float
    step: int


class Measurement(NamedTuple):
    """A value of `metric` before it has a key. `series` is "fold", "pooled", "curve", "curve_x" or empty."""

    series: str
    metric: str
    label: str
    value: float
    step: int


def compute_measurements(table: pd.DataFrame, aggregates: pd.DataFrame) -> dict[RunName, list[Measurement]]:
    """Return each run's finite measurements, from `table` and the result of `aggregate_scores`."""
    table = table[np.isfinite(table["value"])]
    scalars = table[table["step"].isna() & (table["label"] == "")]
    is_pooled = scalars["fold"] == POOLED_FOLD
    measurements: dict[Any, list[Measurement]] = defaultdict(list)
    for *name, metric, score in aggregates[[*RUN_COLUMNS, "metric", "score"]].to_numpy().tolist():
        if np.isfinite(score) and not metric.startswith(
            TUNED_PREFIX
        ):  # No fold used the mean of the choices.
            measurements[tuple(name)].append(Measurement("", metric, "", round_mean(score, metric), 0))
    for key, values in group_values(scalars[is_pooled], "metric").items():
        measurements[key[:3]].append(Measurement("pooled", key[3], "", round_mean(fmean(values), key[3]), 0))
    for key, values in group_values(scalars[~is_pooled], "metric").items():
        if len(values) > 1:
            measurements[key[:3]] += [
                Measurement("fold", key[3], "", value, step) for step, value in enumerate(values)
            ]
    for name, measurement in _iter_curve_measurements(table[table["step"].notna()]):
        measurements[name].append(measurement)
    return measurements


def get_latest_points(points: list[MetricPoint]) -> list[MetricPoint]:
    """Return the point of each key that MLflow displays and sorts by: the one at the last step."""
    return list(
        {point.key: point for point in sorted(points, key=lambda point: (point.step, point.value))}.values()
    )


def group_values(table: pd.DataFrame, *columns: str) -> dict[tuple[Any, ...], list[float]]:
    """Return the `value` column of `table`, grouped by run and `columns`."""
    groups = defaultdict(list)
    for *key, value in table[[*RUN_COLUMNS, *columns, "value"]].to_numpy().tolist():
        groups[tuple(key)].append(value)
    return groups


def round_mean(value: float, metric: str) -> float:
    """Keep two digits more than the result files do. The UI would print all 17."""
    return float(f"{value:.{6 if metric.endswith(TIMING_SUFFIX) else 9}g}")


@lru_cache(maxsize=4096)
def sanitize_key(*parts: str) -> str:
    """Join `parts` into a valid key. MLflow rejects a whole batch for one invalid character or `..`."""
    key = "/".join(re.sub(r"[^\w\-. ]|^\.+", "_", part) for part in parts if part)
    return key[:MAX_KEY_LENGTH].rstrip("/")


def _iter_curve_measurements(table: pd.DataFrame) -> Iterator[tuple[Any, Measurement]]:
    """MLflow's steps are integers, so a metric with any other x is logged by point index, with `curve_x`."""
    indexed_metrics = set(table.loc[table["step"] % 1 != 0, "metric"])
    curves = defaultdict(list)
    for key, values in group_values(table, "metric", "label", "step").items():
        curves[key[:3], key[3], key[4]].append((key[5], fmean(values)))
    for (name, metric, label), points in curves.items():
        for index, (x, y) in enumerate(sorted(points)):
            is_indexed = metric in indexed_metrics
            yield name, Measurement("curve", metric, label, y, index if is_indexed else int(x))
            if is_indexed:
                yield name, Measurement("curve_x", metric, label, x, index)
