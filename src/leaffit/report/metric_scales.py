"""The scale on which methods are compared by a metric."""

from typing import Literal

import pandas as pd

from leaffit.evaluation.metric_registry import MetricSpec
from leaffit.report import statistics

Best = Literal["min", "max"]


def get_best_direction(spec: MetricSpec) -> Best | None:
    """Return the `best` argument of a `Table` of this metric; None if its direction is unknown."""
    return None if spec.greater_is_better is None else "max" if spec.greater_is_better else "min"


def get_average_name(spec: MetricSpec) -> str:
    """Return the name of the average that `average_over_datasets` computes."""
    return "geometric mean" if spec.is_ratio_scale else "mean"


def average_over_datasets(spec: MetricSpec, values: pd.DataFrame) -> pd.Series:
    """Average each column of `values`. A column with a missing value gives NaN."""
    return statistics.geometric_mean(values) if spec.is_ratio_scale else values.mean(skipna=False)


def convert_to_losses(spec: MetricSpec, values: pd.DataFrame) -> pd.DataFrame:
    """Convert `values` so that lower is better and differences are comparable between data sets."""
    return statistics.compute_log_errors(values) if spec.is_ratio_scale else spec.get_loss_sign() * values
