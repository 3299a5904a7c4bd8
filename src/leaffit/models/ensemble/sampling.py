"""Row subsampling and validation folds that depend only on the content of the training data."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from leaffit.models.tree.binned import TrainingMatrix

# A larger subsample of repeated rows is drawn as one count per row, not as one index per sample.
MAX_INDEXED_SAMPLES = 1_000_000
_MIN_IMPORTANCE_SAMPLES = 2000  # Importance sampling does not shrink a smaller set.

BernoulliSampler = Callable[[np.ndarray, np.random.Generator], np.ndarray]


class CanonicalRowSampler:
    """Samples the training rows in a canonical order: by target, then by a hash of the feature ranks.

    The order makes an ensemble independent of the row order. A subset is an integer array with the
    number of copies of each row, in canonical order, so memory does not grow with frequency weights.

    Attributes
    ----------
    copies : ndarray of int
        The subset that holds every sample: one copy of each row of positive weight, or under frequency
        weights as many as the weight.
    n_samples : int
        The sum of `copies`.
    """

    def __init__(self, matrix: TrainingMatrix, y: np.ndarray, counts: np.ndarray, is_frequency: bool) -> None:
        hashes = matrix.hash_rows(counts)
        # One key that packs the target's rank and the hash sorts several times faster than two keys.
        ranks = np.unique(y, return_inverse=True)[1].astype(np.uint64)
        rank_bits = len(y).bit_length()
        keys = ranks << (64 - rank_bits) | hashes >> rank_bits
        rows = np.argsort(keys) if (counts == 1).all() else np.lexsort((counts, keys))
        self._rows = rows = rows[counts[rows] > 0]
        copies = np.maximum(np.round(counts[rows]), 1) if is_frequency else np.ones(len(rows))
        self.copies, self.n_samples = copies.astype(np.int64), int(copies.sum())
        self._copy_weights = counts[rows] / copies
        self._y, self._hashes = y, hashes

    def get_row_counts(self, subset: np.ndarray) -> np.ndarray:
        """Return the count of each training row in `subset`, in the original row order."""
        counts = np.zeros(len(self._y))
        counts[self._rows] = subset * self._copy_weights
        return counts

    def get_rows_and_weights(self, subset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of the rows in `subset`, and their counts."""
        present = np.flatnonzero(subset)
        return self._rows[present], subset[present] * self._copy_weights[present]

    def create_bernoulli_sampler(self, subset: np.ndarray) -> BernoulliSampler:
        """Return a function that draws the row counts of `subset`, given each row's probability."""
        n_rows = len(self._y)
        if subset.max() > 1 and subset.sum() > MAX_INDEXED_SAMPLES:
            return lambda probabilities, rng: self.get_row_counts(
                rng.binomial(subset, probabilities[self._rows])
            )
        rows, weights = self._rows.repeat(subset), self._copy_weights.repeat(subset)
        return lambda probabilities, rng: np.bincount(
            rows, (rng.random(len(rows)) < probabilities.take(rows)) * weights, n_rows
        )

    @property
    def n_duplicate_groups(self) -> int:
        """The number of groups that `split_fold` assigns to folds."""
        return -(-int(self._copy_offsets[-1] + self.copies[-1]) // self._group_size)

    def split_fold(self, fold_index: int, n_folds: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the training and validation subsets. Round-robin assignment stratifies by target."""
        size, residue = self._group_size, (fold_index + n_folds // 2) % n_folds

        def count_held_out(stop: np.ndarray) -> np.ndarray:
            n_cycles, remainder = np.divmod(stop, size * n_folds)
            return n_cycles * size + np.clip(remainder - residue * size, 0, size)

        validation = count_held_out(self._copy_offsets + self.copies) - count_held_out(self._copy_offsets)
        return self.copies - validation, validation

    @property
    def _group_size(self) -> int:
        return max(8, self.n_samples // 200)

    @cached_property
    def _copy_offsets(self) -> np.ndarray:
        """Each row's first position on an axis where `position // _group_size` is the duplicate group."""
        # Duplicates share a group, because a copy of a training row cannot validate it. A long run of
        # duplicates spans several groups: holding it out whole would hide a region of a discrete table.
        y, hashes = self._y[self._rows], self._hashes[self._rows]
        is_run_start = np.append(True, (y[1:] != y[:-1]) | (hashes[1:] != hashes[:-1]))
        padding = -np.add.reduceat(self.copies, np.flatnonzero(is_run_start)) % self._group_size
        padding_before = (np.cumsum(padding) - padding)[np.cumsum(is_run_start) - 1]
        return np.cumsum(self.copies) - self.copies + padding_before


def draw_subsample(
    subset: np.ndarray, fraction: float, rng: np.random.Generator, replace: bool = False
) -> np.ndarray:
    """Return a random subset that holds `fraction` of the samples in `subset`."""
    n_samples = int(subset.sum())
    n_drawn = max(1, round(fraction * n_samples))
    has_repeats = subset.max() > 1
    if has_repeats and n_drawn > MAX_INDEXED_SAMPLES:
        return rng.multinomial(n_drawn, subset / n_samples) if replace else rng.binomial(subset, fraction)
    drawn = rng.choice(n_samples, n_drawn, replace=replace, shuffle=False)
    if has_repeats:
        return np.diff(np.searchsorted(np.sort(drawn), np.cumsum(subset)), prepend=0)
    return np.bincount(np.flatnonzero(subset > 0)[drawn], minlength=len(subset))


def compute_sampling_probabilities(importance: np.ndarray, counts: np.ndarray, fraction: float) -> np.ndarray:
    """Return probabilities proportional to the positive `importance`, but at most 1.

    The expected sample is about `fraction` of the effective sample size under those weights.
    """
    weighted = importance * counts
    total = weighted.sum()
    size = fraction * max(total * total / (weighted @ importance), min(counts.sum(), _MIN_IMPORTANCE_SAMPLES))
    probabilities = np.minimum(importance * (size / total), 1.0)
    for _ in range(2):  # Redistribute what the limit of 1 removed.
        probabilities = np.minimum(probabilities * (size / (probabilities @ counts)), 1.0)
    return probabilities
