"""Multilabel scores with jackknife intervals over both the documents and the labels.

A count array has shape (n_repeats, n_folds, n_labels, 3); its last axis is `COUNT_METRICS`. The folds of
a repeat are disjoint blocks of documents: test documents, or training documents in inverted folds.
"""

import numpy as np
import pandas as pd
import scipy

from leaffit.report.scores import Scores
from leaffit.report.statistics import ALPHA, TIE_TOLERANCE, Estimate
from leaffit.store.results import POOLED_FOLD

COUNT_METRICS = ["tp", "fp", "fn"]
# A rate is tp / (these weights · counts).
_DENOMINATOR_WEIGHTS = {"f1": (1, 0.5, 0.5), "recall": (1, 0, 1), "precision": (1, 1, 0)}


def get_counts(scores: Scores, method: str) -> np.ndarray | None:
    """Return the count array of `method` on one data set and setting, or None if a job is missing."""
    rows = scores.where(method=method).rows
    rows = rows[rows["metric"].isin(COUNT_METRICS) & rows["fold"].ne(POOLED_FOLD)]
    if rows.empty:
        return None
    values = rows.set_index(["repeat", "fold", "label", "metric"])["value"]
    if not values.index.is_unique:
        raise ValueError(f"{method} has counts for several data sets or settings; select one with where()")
    labels = sorted(scores.rows.loc[scores.rows["metric"].isin(COUNT_METRICS), "label"].unique())
    axes = [sorted(rows["repeat"].unique()), sorted(rows["fold"].unique()), labels, COUNT_METRICS]
    counts = values.reindex(pd.MultiIndex.from_product(axes), fill_value=0)
    return counts.to_numpy(dtype=float).reshape([len(axis) for axis in axes])


def estimate_score(counts: np.ndarray, metric: str) -> Estimate:
    """Estimate `metric`, such as "macro_f1", pooled over folds and averaged over repeats."""
    score = _make_estimate(*_compute_replicates(counts, metric))
    return score.map(lambda value: np.clip(value, 0, 1))


def estimate_gain(counts: np.ndarray, baseline_counts: np.ndarray, metric: str) -> Estimate:
    """Estimate the relative gain in `metric` from paired count arrays, on the scale of the log ratio."""
    log_ratios = (
        np.log(np.maximum(values, TIE_TOLERANCE) / np.maximum(baseline_values, TIE_TOLERANCE))
        for values, baseline_values in zip(
            _compute_replicates(counts, metric), _compute_replicates(baseline_counts, metric), strict=True
        )
    )
    return _make_estimate(*log_ratios).map(np.expm1)


def estimate_method_score(scores: Scores, method: str, metric: str) -> Estimate | None:
    """Apply `estimate_score` to the stored counts; return None if they are missing."""
    counts = get_counts(scores, method)
    return None if counts is None else estimate_score(counts, metric)


def estimate_method_gain(scores: Scores, method: str, baseline: str, metric: str) -> Estimate | None:
    """Apply `estimate_gain` to the stored counts; return None if they are missing or from different folds."""
    counts, baseline_counts = get_counts(scores, method), get_counts(scores, baseline)
    if counts is None or baseline_counts is None:
        return None
    if not scores.where(method=[method, baseline]).has_shared_folds():
        return None
    return estimate_gain(counts, baseline_counts, metric)


def _compute_rate(counts: np.ndarray, rate: str) -> np.ndarray:
    return counts[..., 0] / np.maximum(counts @ _DENOMINATOR_WEIGHTS[rate], TIE_TOLERANCE)


def _compute_metric(counts: np.ndarray, metric: str) -> np.ndarray:
    """Reduce the last two axes. As in the stored scores, macro averages skip labels without positives."""
    average, _, rate = metric.partition("_")
    if average == "micro":
        return _compute_rate(counts.sum(axis=-2), rate)
    label_count = (counts[..., 0] + counts[..., 2] > 0).sum(axis=-1)
    return _compute_rate(counts, rate).sum(axis=-1) / np.maximum(label_count, 1)


def _compute_replicates(counts: np.ndarray, metric: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the score, the scores without each (repeat, fold), and the scores without each label."""
    pooled = counts.sum(axis=1, keepdims=True)
    label_masks = ~np.eye(counts.shape[2], dtype=bool)[:, :, None]
    return (
        _compute_metric(pooled, metric).mean(),
        _compute_metric(pooled - counts, metric),
        _compute_metric(pooled * label_masks, metric).mean(axis=0),
    )


def _make_estimate(value: np.ndarray, without_fold: np.ndarray, without_label: np.ndarray) -> Estimate:
    """Student's interval from the summed jackknife variances, with Satterthwaite's degrees of freedom."""
    degrees = np.array([without_fold.shape[1], len(without_label)]) - 1
    if degrees.min() < 1:
        return Estimate(float(value), np.nan, np.nan)
    # Repeats reuse the documents, so their variances are averaged and not divided by the repeat count.
    variances = degrees * np.array([without_fold.var(axis=1).mean(), without_label.var()]) + TIE_TOLERANCE**2
    total_degrees = variances.sum() ** 2 / (variances**2 / degrees).sum()
    margin = scipy.special.stdtrit(total_degrees, 1 - ALPHA / 2) * np.sqrt(variances.sum())
    return Estimate(float(value), float(value - margin), float(value + margin))
