"""Leak-free target statistics of categorical columns, and the selection of pairs of such columns."""

from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from leaffit.kernels.target_statistics import compute_ordered_means
from leaffit.models.encoding import round_means

PRIOR_COUNT = 3.0
# A row's own target is a negligible part of the mean of a category with this many rows.
MIN_ROWS_FOR_FULL_MEAN = 200
_MIN_SAMPLES_PER_REGRESSOR = 20
MAX_PAIRS = 32
_MAX_PAIRED_COLUMNS = 12
_MIN_PAIR_COMBINATIONS = 100  # A tree finds an interaction of fewer combinations by itself.
_MIN_PAIR_GAIN = 1e-3  # As a fraction of the residual sum of squares.
_MIN_PAIR_Z_SCORE = 2.0


class CategoryCodes(NamedTuple):
    """The category index of each row, below `n_codes`."""

    codes: np.ndarray
    n_codes: int


def combine_codes(first: CategoryCodes, second: CategoryCodes) -> np.ndarray:
    """Return one integer per row that identifies its pair of categories."""
    return first.codes * second.n_codes + second.codes


class TargetStatistics:
    """Encodes categories by their shrunken mean target, so that no training row sees its own target.

    The target is taken net of a linear model of the numeric regressors, which makes the means less noisy.
    """

    def __init__(
        self, regressors: np.ndarray, columns: list[CategoryCodes], targets: np.ndarray, counts: np.ndarray
    ) -> None:
        self._columns, self._counts = columns, counts
        self._sort_keys = (
            *regressors.T[:3].copy(),
            targets[:, 0] if targets.shape[1] == 1 else targets.argmax(axis=1),
        )
        self._targets = np.ascontiguousarray((targets - np.average(targets, axis=0, weights=counts)).T)
        self._scale = np.abs(self._targets[:, counts > 0]).max() or 1.0
        if regressors.shape[1] * _MIN_SAMPLES_PER_REGRESSOR <= counts.sum():
            self._targets = np.ascontiguousarray(self._compute_residuals(regressors) * self._scale)

    @cached_property
    def _random_order(self) -> np.ndarray:
        """A permutation of the rows of positive weight that depends on their content, not on their order."""
        hashes = np.zeros(len(self._counts), np.uint64)
        for codes, _ in self._columns:
            hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + codes.astype(np.uint64)
        order = np.lexsort((*self._sort_keys, hashes))
        return np.random.default_rng(0).permutation(order[self._counts[order] > 0])

    def compute_means(self, column: CategoryCodes) -> np.ndarray:
        """Return the means of all training rows, with shape (n_codes, n_outputs)."""
        codes, n_codes = column
        sums = np.column_stack([np.bincount(codes, self._counts * y, n_codes) for y in self._targets])
        sizes = np.bincount(codes, self._counts, n_codes)
        return round_means(sums / (sizes + PRIOR_COUNT)[:, None], self._scale)

    def compute_training_means(self, column: CategoryCodes, means: np.ndarray) -> np.ndarray:
        """Return each row's entry of `means` if its category is frequent, and otherwise its ordered mean."""
        codes, n_codes = column
        values = np.zeros(self._targets.shape)
        for target, output in zip(self._targets, values, strict=True):
            sums, sizes = np.zeros(n_codes), np.full(n_codes, PRIOR_COUNT)
            compute_ordered_means(codes, target, self._counts, self._random_order, sums, sizes, output)
        # Rows are counted as well as weights, so that one heavy row cannot leak its target.
        row_counts = np.bincount(codes, self._counts > 0, n_codes)
        is_frequent = np.minimum(sizes, row_counts) >= MIN_ROWS_FOR_FULL_MEAN
        return np.where(is_frequent[codes, None], means[codes], round_means(values.T, self._scale))

    def select_pairs(self, regressors: list[np.ndarray]) -> list[tuple[int, int]]:
        """Return the pairs of columns that best explain what a linear model of `regressors` does not."""
        columns = self._columns
        largest = sorted(range(len(columns)), key=lambda index: -columns[index].n_codes)[:_MAX_PAIRED_COLUMNS]
        pairs = [
            (first, second)
            for first, second in combinations(largest, 2)
            if (columns[first].n_codes - 2) * (columns[second].n_codes - 2) >= _MIN_PAIR_COMBINATIONS
        ]
        if not pairs:
            return []
        residuals = self._compute_residuals(np.column_stack(regressors))
        gains = [
            self._compute_pair_gain(columns[first], columns[second], residuals) for first, second in pairs
        ]
        best = np.argsort(-np.round(gains, 9), kind="stable")[:MAX_PAIRS]
        return [pairs[index] for index in best if gains[index] >= _MIN_PAIR_GAIN]

    def _compute_residuals(self, X: np.ndarray) -> np.ndarray:
        X[self._counts == 0] = X[self._counts.argmax()]  # Their values could overflow below.
        X -= np.average(X, axis=0, weights=self._counts)
        X /= np.maximum(np.abs(X).max(axis=0), np.finfo(float).tiny)
        weighted = X * self._counts[:, None]
        coef = np.linalg.solve(weighted.T @ X + 1e-3 * np.eye(X.shape[1]), (self._targets @ weighted).T)
        return (self._targets - (X @ coef).T) / self._scale

    def _compute_pair_gain(self, first: CategoryCodes, second: CategoryCodes, residuals: np.ndarray) -> float:
        """Estimate the explained fraction from products of distinct rows; 0 if it is within the noise."""
        codes, counts = pd.factorize(combine_codes(first, second))[0], self._counts
        shrinkage, gain, variance = 1.0 / (np.bincount(codes, counts) + PRIOR_COUNT), 0.0, 0.0
        for weighted in residuals * counts:
            squares = np.bincount(codes, weighted**2)
            gain += (np.bincount(codes, weighted) ** 2 - squares) @ shrinkage
            variance += 2 * (squares**2 - np.bincount(codes, weighted**2 * weighted**2)) @ shrinkage**2
        is_significant = gain > _MIN_PAIR_Z_SCORE * np.sqrt(max(variance, 0.0)) + 1e-9
        return gain / np.sum(residuals**2 * counts) if is_significant else 0.0
