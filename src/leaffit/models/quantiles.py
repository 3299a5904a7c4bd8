"""Weighted quantiles that do not depend on the rounding of the weights."""

import numpy as np
from numpy.typing import ArrayLike


def compute_weighted_quantiles(values: np.ndarray, weight: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """Return, for each of `levels`, the smallest value whose cumulative weight fraction reaches it."""
    order = np.argsort(values)
    cumulative_weight = np.cumsum(weight[order])
    thresholds = np.asarray(levels) * cumulative_weight[-1] * (1 - 1e-12)
    return values[order[np.searchsorted(cumulative_weight, thresholds)]]


def compute_weighted_quantile(values: np.ndarray, weight: np.ndarray, quantile: float) -> float:
    """Return `compute_weighted_quantiles` at one level."""
    return float(compute_weighted_quantiles(values, weight, quantile))
