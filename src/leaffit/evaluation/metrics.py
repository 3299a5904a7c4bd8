"""Scores of predictions.

Written in NumPy because scikit-learn's input checks cost more than a small fit, and far more
over 90 labels; the tests compare every figure with scikit-learn's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leaffit.data.dataset import Task
from leaffit.errors import UserError
from leaffit.evaluation.instantiate import instantiate_config
from leaffit.evaluation.job import Predictions, Score
from leaffit.evaluation.metric_registry import (
    USER_METRIC_OPTIONS,
    MetricConfig,
    MetricSpec,
    aggregate_folds,
    get_metric_spec,
    select_primary_metric,
)

MIN_PROBABILITY = 1e-15


@dataclass
class LossEvaluator:
    """Converts candidates' scores to losses, by `metric` or else the first candidate's primary metric."""

    task: Task
    metric: MetricConfig | None

    def compute_loss(self, scores: list[Score]) -> float:
        """Return the loss of one fold's `scores`."""
        return self._resolve_metric(scores).to_loss(self._get_value(scores))

    def compute_run_loss(
        self, fold_scores: list[list[Score]], pooled_scores: list[list[Score]], test_row_count: float
    ) -> float:
        """Return the loss of a run's overall score, as `aggregate_folds` defines it."""
        fold_values, pooled_values = (
            list(map(self._get_value, rows)) for rows in (fold_scores, pooled_scores)
        )
        overall_score = aggregate_folds(fold_values, pooled_values, self.task, test_row_count)
        return self._resolve_metric(fold_scores[0]).to_loss(overall_score)

    def _resolve_metric(self, scores: list[Score]) -> MetricSpec:
        self.metric = self.metric or select_primary_metric(
            self.task, {row.metric for row in scores if not row.label}
        )
        return get_metric_spec(self.metric)

    def _get_value(self, scores: list[Score]) -> float:
        values = {row.metric: row.value for row in scores if not row.label and row.step is None}
        name = self._resolve_metric(scores).name
        if name not in values:
            available = ", ".join(key for key in values if get_metric_spec(key).tasks)
            raise UserError(f"a setting gives no {name}; set protocol.metric to one of {available}")
        return values[name]


def compute_scores(
    task: Task,
    y: np.ndarray,
    predictions: Predictions,
    labels: tuple[str, ...],
    metric: MetricConfig | None = None,
) -> list[Score]:
    """Return the overall and per-label scores, and that of `metric` if it is a user's `_target_`."""
    if task == "regression":
        scores = _score_regression(y, predictions["predicted"])
    elif task == "classification":
        scores = _score_classification(y, predictions, labels)
    else:
        scores = _score_multilabel(y.astype(bool), predictions, labels)
    if isinstance(metric, dict):
        scores.append(_score_user_metric(metric, task, y, predictions))
    return scores


def _score_user_metric(config: dict[str, Any], task: Task, y: np.ndarray, predictions: Predictions) -> Score:
    name, y_pred = get_metric_spec(config).name, predictions["predicted"]
    if config.get("response_method") == "predict_proba":
        if "probabilities" not in predictions:
            raise UserError(f"protocol.metric {name} needs predict_proba, which this method does not have")
        y_pred = predictions["probabilities"]
        if task == "classification" and y_pred.shape[1] == 2:  # As scikit-learn's scorers do.
            y_pred = y_pred[:, 1]
    arguments = {key: value for key, value in config.items() if key not in USER_METRIC_OPTIONS}
    # Copies, so that a function that works in place cannot alter the stored predictions.
    return Score(name, float(instantiate_config(arguments | {"_partial_": True})(y.copy(), y_pred.copy())))


def _score_regression(y: np.ndarray, predicted: np.ndarray) -> list[Score]:
    errors = predicted - y
    mse, variance = np.mean(errors**2), y.var()
    return [
        Score("rmse", np.sqrt(mse)),
        Score("mae", np.abs(errors).mean()),
        Score("r2", 1 - mse / variance if variance > 0 else np.nan),
    ]


def _score_classification(y: np.ndarray, predictions: Predictions, labels: tuple[str, ...]) -> list[Score]:
    classes = np.arange(len(labels))
    y_true, y_pred = y[:, None] == classes, predictions["predicted"][:, None] == classes
    overall = [Score("accuracy", np.mean(predictions["predicted"] == y))]
    if "probabilities" in predictions:
        overall.append(Score("log_loss", _compute_log_loss(predictions["probabilities"][y_true]).mean()))
    return overall + _score_labels(y_true, y_pred, predictions, labels, {})


def _score_multilabel(y_true: np.ndarray, predictions: Predictions, labels: tuple[str, ...]) -> list[Score]:
    y_pred = predictions["predicted"].astype(bool)
    means = {"accuracy": (y_true == y_pred).mean(axis=0)}
    if "probabilities" in predictions:
        probabilities = predictions["probabilities"]
        means["log_loss"] = _compute_log_loss(np.where(y_true, probabilities, 1 - probabilities)).mean(axis=0)
    overall = [Score(metric, values.mean()) for metric, values in means.items()]
    return overall + _score_labels(y_true, y_pred, predictions, labels, means)


def _compute_log_loss(probability_of_truth: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(probability_of_truth, MIN_PROBABILITY))


def _score_labels(
    y_true: np.ndarray,
    y_pred: np.ndarray,
    predictions: Predictions,
    labels: tuple[str, ...],
    extra_metrics: dict[str, np.ndarray],
) -> list[Score]:
    """Each label against the rest.

    A label with no positive row has no recall, so macro averages leave it out;
    its false positives still count in the micro averages.
    """
    positives, tp = y_true.sum(axis=0), (y_true & y_pred).sum(axis=0)
    fp, fn = y_pred.sum(axis=0) - tp, positives - tp
    present = positives > 0
    rates, micro = _compute_rates(tp, fp, fn), _compute_rates(tp.sum(), fp.sum(), fn.sum())
    overall = [Score(f"micro_{name}", float(value)) for name, value in micro.items()]
    overall += [Score(f"macro_{name}", _mean_or_nan(values[present])) for name, values in rates.items()]
    ranking = predictions.get("scores", predictions.get("probabilities"))
    if ranking is not None:
        auc, break_even = np.array(
            [_compute_ranking_scores(*column) for column in zip(y_true.T, ranking.T, strict=True)]
        ).T
        rates |= {"auc": auc, "break_even": break_even}
        overall += [
            Score("auc", _mean_or_nan(auc[~np.isnan(auc)])),
            Score("break_even", break_even[present] @ positives[present] / max(positives.sum(), 1)),
            Score("macro_break_even", _mean_or_nan(break_even[present])),
        ]
    rates = {name: np.where(present, values, np.nan) for name, values in rates.items()}
    return overall + [
        Score(metric, value, label)
        for metric, values in ({"tp": tp, "fp": fp, "fn": fn} | rates | extra_metrics).items()
        for label, value in zip(labels, values.tolist(), strict=True)
        if not np.isnan(value)
    ]


def _compute_rates(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "precision": tp / np.maximum(tp + fp, 1),
        "recall": tp / np.maximum(tp + fn, 1),
        "f1": 2 * tp / np.maximum(2 * tp + fp + fn, 1),
    }


def _mean_or_nan(values: np.ndarray) -> float:
    return values.mean() if len(values) else np.nan


def _compute_ranking_scores(y_true: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """AUC, and the precision among as many top rows as there are positives. Ties count fractionally."""
    positive, ordered = scores[y_true], np.sort(scores)
    count, negatives = len(positive), len(scores) - len(positive)
    if count == 0:
        return np.nan, np.nan
    ranks = (ordered.searchsorted(positive, "left") + ordered.searchsorted(positive, "right") + 1) / 2
    auc = (ranks.sum() - count * (count + 1) / 2) / (count * negatives) if negatives else np.nan
    threshold = ordered[-count]
    above, tied = (ordered > threshold).sum(), (ordered == threshold).sum()
    hits = (positive > threshold).sum() + (positive == threshold).sum() * (count - above) / tied
    return auc, hits / count
