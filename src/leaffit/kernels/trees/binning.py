"""Maps a column's values to 16-bit bins."""

import numpy as np

from leaffit.kernels.trees import kernel
from leaffit.kernels.trees.histogram_state import MAX_BIN
from leaffit.kernels.trees.rng import splitmix64


@kernel
def assign_bins(values: np.ndarray, rows: np.ndarray, counts: np.ndarray, bins: np.ndarray) -> None:
    """Write the bin of each of `rows`, which must be sorted by `values`.

    A bin is the mean of a value's quantile and its relative rank among the distinct values. The first
    leaves a gap around a frequent value, and the second keeps rare values apart.
    """
    n_distinct, total_count, previous = 0, 0.0, -np.inf
    for row in rows:
        n_distinct += values[row] > previous
        previous = values[row]
        total_count += counts[row]
    start, rank, left_count = 0, 0, 0.0
    while start < len(rows):
        stop, run_count = start, 0.0
        while stop < len(rows) and values[rows[stop]] == values[rows[start]]:
            run_count += counts[rows[stop]]
            stop += 1
        position = (left_count + 0.5 * run_count) / total_count + (rank + 0.5) / n_distinct
        for index in range(start, stop):
            # The irrational offset keeps simple fractions away from the boundaries of truncation.
            bins[rows[index]] = np.uint16(0.5 * position * MAX_BIN + 0.1 * np.pi)
        start, rank, left_count = stop, rank + 1, left_count + run_count


@kernel
def hash_bin_rows(bins: np.ndarray, hashes: np.ndarray) -> None:
    """Write a hash of each row of `bins`."""
    for row in range(len(bins)):
        value = np.uint64(0)
        for column in range(bins.shape[1]):
            value = value * np.uint64(0x9E3779B97F4A7C15) + np.uint64(bins[row, column])
        hashes[row] = splitmix64(value, 0)
