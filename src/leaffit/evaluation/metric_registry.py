"""The name, direction and role of every metric. `leaffit.evaluation.metrics` computes the values."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from leaffit.errors import UserError
from leaffit.messages import require_known_names

# The value of `protocol.metric`: the name of a builtin metric, or a user's `_target_` config.
MetricConfig = str | dict[str, Any]
# The keys of a user's metric config that are not passed to its `_target_`.
USER_METRIC_OPTIONS = ("name", "greater_is_better", "response_method")


@dataclass(frozen=True)
class MetricSpec:
    """The properties of a metric that tuning, ranking and reports depend on.

    Parameters
    ----------
    name : str
        The value of the ``metric`` column in scores.csv.
    tasks : tuple of str, default=()
        The tasks for which it can be ``protocol.metric``: "regression", "classification", "multilabel" or
        "clustering". Empty for sizes, times, per-label scores and the metrics of probes.
    greater_is_better : bool or None, default=None
        None if the direction is unknown; no value is then marked as the best.
    title : str, default=""
        The name in captions and on axes. By default, `name` with spaces for underscores.
    is_ratio_scale : bool, default=False
        Whether values are positive and lower is better, so that methods are compared by ratios and
        geometric means. Otherwise they are compared by differences and arithmetic means.
    in_summary : bool, default=False
        Whether the default report has a column for it.

    Examples
    --------
    >>> MetricSpec("hit_rate", greater_is_better=True).to_loss(0.75)
    -0.75
    """

    name: str
    tasks: tuple[str, ...] = ()
    greater_is_better: bool | None = None
    title: str = ""
    is_ratio_scale: bool = False
    in_summary: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.title or self.name.replace("_", " "))

    def get_loss_sign(self) -> int:
        """Return the factor that makes lower values better. Raise UserError if the direction is unknown."""
        if self.greater_is_better is None:
            raise UserError(
                f"cannot rank by the metric {self.name}, whose direction is unknown; first call "
                f"report.register_metric({self.name!r}, greater_is_better=True or False)"
            )
        return -1 if self.greater_is_better else 1

    def to_loss(self, value: float) -> float:
        """Convert `value` so that lower is better. NaN becomes infinity."""
        return math.inf if math.isnan(value) else self.get_loss_sign() * value


_REGRESSION, _LABELS, _CLUSTERING = ("regression",), ("classification", "multilabel"), ("clustering",)
_SPECS = (
    MetricSpec("rmse", _REGRESSION, False, "RMSE", is_ratio_scale=True, in_summary=True),
    MetricSpec("mae", _REGRESSION, False, "MAE", is_ratio_scale=True, in_summary=True),
    MetricSpec("r2", _REGRESSION, True, "R²", in_summary=True),
    MetricSpec("accuracy", _LABELS, True, in_summary=True),
    MetricSpec("log_loss", _LABELS, False, "log-loss", is_ratio_scale=True, in_summary=True),
    MetricSpec("auc", _LABELS, True, "AUC", in_summary=True),
    MetricSpec("break_even", _LABELS, True, "break-even"),
    MetricSpec("macro_break_even", _LABELS, True, "macro break-even"),
    MetricSpec("micro_precision", _LABELS, True, "micro-precision"),
    MetricSpec("micro_recall", _LABELS, True, "micro-recall"),
    MetricSpec("micro_f1", _LABELS, True, "micro-F1", in_summary=True),
    MetricSpec("macro_precision", _LABELS, True, "macro-precision"),
    MetricSpec("macro_recall", _LABELS, True, "macro-recall"),
    MetricSpec("macro_f1", _LABELS, True, "macro-F1", in_summary=True),
    MetricSpec("ari", _CLUSTERING, True, "adjusted Rand index", in_summary=True),
    MetricSpec("silhouette", _CLUSTERING, True, in_summary=True),
    MetricSpec("objective", _CLUSTERING, False, is_ratio_scale=True),
    # Per label.
    MetricSpec("precision", (), True),
    MetricSpec("recall", (), True),
    MetricSpec("f1", (), True, "F1"),
    MetricSpec("tp", (), True, "true positives"),
    MetricSpec("fp", (), False, "false positives"),
    MetricSpec("fn", (), False, "false negatives"),
    # Model sizes and times.
    MetricSpec("size", (), False, "number of parameters", is_ratio_scale=True),
    MetricSpec("leaves", (), False, "number of leaves", is_ratio_scale=True),
    MetricSpec("fit_seconds", (), False, "fit time in seconds", is_ratio_scale=True),
    MetricSpec("predict_seconds", (), False, "prediction time in seconds", is_ratio_scale=True),
    MetricSpec("tune_seconds", (), False, "tuning time in seconds", is_ratio_scale=True),
    # Builtin probes.
    MetricSpec("train_rmse", (), False, "training RMSE", is_ratio_scale=True),
    MetricSpec("forest_rmse", (), False, "forest RMSE", is_ratio_scale=True),
    MetricSpec("clean_rmse", (), False, "RMSE on clean targets", is_ratio_scale=True),
    MetricSpec("split_error", (), False, is_ratio_scale=True),
    MetricSpec("agreement", (), True),
)
METRICS = {spec.name: spec for spec in _SPECS}

# In order of preference. "silhouette" applies when the methods are clusterers.
PRIMARY_METRICS = {
    "regression": ("rmse", "silhouette"),
    "classification": ("log_loss", "accuracy", "silhouette"),
    "multilabel": ("macro_f1",),
}
# Printed beside a primary metric.
SECONDARY_METRICS = {"rmse": "r2", "log_loss": "accuracy", "macro_f1": "micro_f1", "silhouette": "ari"}
# Recorded at each step of `staged_predict`.
STAGED_METRICS = {
    "regression": ("rmse",),
    "classification": ("accuracy", "log_loss"),
    "multilabel": ("micro_f1", "macro_f1"),
}


def get_metric_spec(metric: MetricConfig) -> MetricSpec:
    """Return the spec of a metric's name or config. An unknown name has no direction, unless it is a time."""
    if isinstance(metric, dict):
        name = metric.get("name") or metric["_target_"].rpartition(".")[2]
        return MetricSpec(name, (*_REGRESSION, *_LABELS), metric["greater_is_better"])
    if metric in METRICS:
        return METRICS[metric]
    if metric.endswith("_seconds"):
        return MetricSpec(metric, greater_is_better=False, is_ratio_scale=True)
    return MetricSpec(metric)


def list_metric_names(task: str) -> list[str]:
    """Return the builtin values of `protocol.metric` for `task`."""
    return [spec.name for spec in _SPECS if task in spec.tasks]


def select_primary_metric(task: str, metric_names: Iterable[str]) -> str:
    """Return the default metric for tuning and ranking: the preferred one that most methods have.

    `metric_names` lists each name once per method that recorded it.
    """
    return max(PRIMARY_METRICS[task], key=Counter(metric_names).__getitem__)


def aggregate_folds(
    fold_values: Sequence[float], pooled_values: Sequence[float], task: str, test_row_count: float
) -> float:
    """Return a run's overall score: the mean of `fold_values`, or of `pooled_values` (one per repeat).

    Pooled values are used where a mean over folds would misrepresent the metric: for multi-label data, whose
    rare labels are absent from some folds; for folds of a single row, where RMSE would equal MAE; and if
    the metric is undefined in a fold.
    """
    needs_pooling = task == "multilabel" or test_row_count < 2 or any(map(math.isnan, fold_values))
    values = pooled_values if needs_pooling and pooled_values else fold_values
    return fmean(values) if values else math.nan


def validate_metric_config(metric: object) -> None:
    """Raise UserError unless `metric` is a valid value of `protocol.metric`."""
    if not isinstance(metric, dict):
        require_known_names("protocol.metric", [str(metric)], [spec.name for spec in _SPECS if spec.tasks])
        return
    if not isinstance(metric.get("_target_"), str) or not isinstance(metric.get("greater_is_better"), bool):
        raise UserError(
            "protocol.metric needs both _target_, a function of (y_true, y_pred), and "
            f"greater_is_better, true or false; got {metric}"
        )
    response_method = str(metric.get("response_method", "predict"))
    require_known_names("protocol.metric.response_method", [response_method], ("predict", "predict_proba"))
    name = get_metric_spec(metric).name
    if not isinstance(name, str) or not name.isidentifier() or name in METRICS or name.endswith("_seconds"):
        raise UserError(
            "protocol.metric.name must be an identifier that is not a builtin metric's name "
            f"and does not end in _seconds; got {name!r}"
        )
