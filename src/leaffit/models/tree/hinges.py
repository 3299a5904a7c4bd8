"""Hinge columns, with which a leaf can bend along a constrained feature without a split on it."""

import copy
from typing import NamedTuple

import numpy as np

from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.models.tree.builder import PresortedMatrix


class Hinges(NamedTuple):
    """The columns `max(X[:, features[i]], knots[i])`, sorted by feature and then by knot."""

    features: np.ndarray
    knots: np.ndarray


class Segments(NamedTuple):
    """The terms `clip(X[:, features[i]], low[i], high[i])`. Those of one feature tile its axis in order."""

    features: np.ndarray
    low: np.ndarray
    high: np.ndarray


def select_hinges(
    presorted: PresortedMatrix, counts: np.ndarray, features: np.ndarray, quantiles: np.ndarray
) -> Hinges:
    """Put a knot at each of the `quantiles` of each of `features`, unless it is the minimum or maximum."""
    knots = []
    for feature in features:
        rows = presorted.order[feature][counts[presorted.order[feature]] > 0]
        cumulative_counts = np.cumsum(counts[rows])
        positions = np.searchsorted(cumulative_counts, quantiles * cumulative_counts[-1] * (1 - 1e-9))
        values = presorted.X[rows[[0, *positions, -1]], feature]
        knots.append(np.unique(values)[1:-1])
    return Hinges(np.repeat(features, [len(values) for values in knots]), np.concatenate(knots))


def append_hinges(presorted: PresortedMatrix, hinges: Hinges) -> PresortedMatrix:
    """Return `presorted` with the hinge columns appended. A hinge has the sort order of its feature."""
    X, extended = presorted.X, copy.copy(presorted)
    extended.X = as_kernel_matrix(np.hstack([X, np.maximum(X[:, hinges.features], hinges.knots)]))
    extended.order = presorted.order[[*range(X.shape[1]), *hinges.features, -1]]
    return extended


def convert_to_segments(coef: np.ndarray, hinges: Hinges) -> tuple[Segments, np.ndarray]:
    """Convert coefficients of the features and `hinges` to slopes, with one column per segment."""
    n_features = coef.shape[1] - len(hinges.knots)
    features = np.concatenate([np.arange(n_features), hinges.features])
    low = np.concatenate([np.full(n_features, -np.inf), hinges.knots])
    is_used = np.asarray(coef.any(axis=0))
    is_used[features[is_used]] = True
    columns = np.flatnonzero(is_used)[np.argsort(features[is_used], kind="stable")]
    features, low, slopes = features[columns], low[columns], coef[:, columns]
    high = np.full(len(columns), np.inf)
    for index in np.flatnonzero(np.isfinite(low)):
        high[index - 1] = low[index]
        slopes[:, index] += slopes[:, index - 1]
    return Segments(features, low, high), slopes
