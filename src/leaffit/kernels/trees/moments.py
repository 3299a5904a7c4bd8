"""Weighted moments: the sufficient statistic of every regressor and split criterion.

A design row is sqrt(weight) * (1, x_1 ... x_k, y), shifted to lie near zero and padded to the vector
width. The moments are the upper triangle of the sum of the rows' outer products; `size` is k + 2.
Moments are additive over disjoint sets of rows.
"""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.simd import LANES, allocate_aligned_zeros, load, pad_to_lanes, splat, store

CHUNK_ROW_COUNT = 64  # Rows that stay in the L1 cache while every tile is accumulated.
# The marginals of a moment matrix: each column's products with 1, with itself and with the target.
SUMS, SQUARES, CROSS = range(3)


class TrainingData(NamedTuple):
    """Training rows. `weight` scales a row's squared error; `counts` is the number of samples in it."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    counts: np.ndarray


class MomentBuffer(NamedTuple):
    """The moments of some rows and columns, and the buffers to accumulate them. Indexed by design column."""

    columns: np.ndarray  # The column of X at each of the design columns 1 ... k.
    origin: np.ndarray  # Subtracted from each row before accumulation.
    moments: np.ndarray
    chunk: np.ndarray
    chunk_rows: np.ndarray


def allocate_moment_buffer(n_columns: int) -> MomentBuffer:
    """Allocate a buffer for the moments of up to `n_columns` features and the target."""
    width = pad_to_lanes(n_columns + 2)
    return MomentBuffer(
        columns=np.zeros(width, np.uint32),
        origin=np.zeros(width),
        moments=allocate_aligned_zeros(width, width),
        chunk=allocate_aligned_zeros(CHUNK_ROW_COUNT, width),
        chunk_rows=np.arange(CHUNK_ROW_COUNT, dtype=np.uint32),
    )


@inlined
def clear_moments(moments: np.ndarray, size: int) -> None:
    """Zero the tiles of the upper triangle."""
    for i in range((size + 3) & -4):
        for j in range(i & -LANES, size, LANES):
            store(moments, (i, j), splat(0.0))


@inlined
def read_marginals(moments: np.ndarray, size: int, marginals: np.ndarray) -> None:
    """Copy the SUMS, SQUARES and CROSS entries of `moments` to `marginals`."""
    for j in range(np.uint32(size)):
        marginals[SUMS, j], marginals[SQUARES, j] = moments[0, j], moments[j, j]
        marginals[CROSS, j] = moments[j, size - 1]


@inlined
def add_rows_to_marginals(marginals: np.ndarray, design: np.ndarray, rows: np.ndarray, size: int) -> None:
    """Add `design[rows]` to `marginals`, in O(size) per row."""
    for j in range(0, size, LANES):
        sums = load(marginals, (SUMS, j))
        squares = load(marginals, (SQUARES, j))
        cross = load(marginals, (CROSS, j))
        for row in rows:
            values = load(design, (row, j))
            sums = sums + values * splat(design[row, 0])
            squares = squares + values * values
            cross = cross + values * splat(design[row, np.uint32(size - 1)])
        store(marginals, (SUMS, j), sums)
        store(marginals, (SQUARES, j), squares)
        store(marginals, (CROSS, j), cross)


@inlined
def add_rows(moments: np.ndarray, design: np.ndarray, rows: np.ndarray, size: int, full_matrix: bool) -> None:
    """Add `design[rows]` to `moments` in 4 x 8 tiles: the upper triangle, or all if `full_matrix`."""
    for start in range(0, len(rows), CHUNK_ROW_COUNT):
        stop = min(start + CHUNK_ROW_COUNT, len(rows))
        for i in range(0, size, 4):
            tile = np.uint32(i)
            for j in range(0 if full_matrix else i & -LANES, size, LANES):
                a, b = load(moments, (i, j)), load(moments, (i + 1, j))
                c, d = load(moments, (i + 2, j)), load(moments, (i + 3, j))
                for position in range(start, stop):
                    row = rows[np.uint32(position)]
                    values = load(design, (row, j))
                    a = a + splat(design[row, tile]) * values
                    b = b + splat(design[row, tile + 1]) * values
                    c = c + splat(design[row, tile + 2]) * values
                    d = d + splat(design[row, tile + 3]) * values
                store(moments, (i, j), a)
                store(moments, (i + 1, j), b)
                store(moments, (i + 2, j), c)
                store(moments, (i + 3, j), d)


@inlined
def _accumulate_moments(data: TrainingData, rows: np.ndarray, moment_buffer: MomentBuffer, size: int) -> None:
    X, y, weight = data.X, data.y, data.weight
    columns, origin, chunk = moment_buffer.columns, moment_buffer.origin, moment_buffer.chunk
    target_index = np.uint32(size - 1)
    for j in range(1, target_index):
        origin[j] = X[rows[0], columns[j]]
    origin[target_index] = y[rows[0]]
    clear_moments(moment_buffer.moments, size)
    for start in range(0, len(rows), CHUNK_ROW_COUNT):
        n_rows = min(CHUNK_ROW_COUNT, len(rows) - start)
        for i in range(n_rows):
            row = rows[np.uint32(start + i)]
            scale = np.sqrt(weight[row])
            chunk[i, 0] = scale
            for j in range(1, target_index):
                chunk[i, j] = (X[row, columns[j]] - origin[j]) * scale
            chunk[i, target_index] = (y[row] - origin[target_index]) * scale
        add_rows(moment_buffer.moments, chunk, moment_buffer.chunk_rows[:n_rows], size, False)


@kernel
def compute_moments(data: TrainingData, rows: np.ndarray, moment_buffer: MomentBuffer, size: int) -> None:
    """Compute `moment_buffer.moments` over `rows`, for the columns in `moment_buffer.columns`.

    The origin is the first row, which avoids cancellation and gives a constant column exact zeros.
    """
    # Passing a common size as a constant lets LLVM unroll the loops.
    if size == LANES:
        _accumulate_moments(data, rows, moment_buffer, np.int64(LANES))
    else:
        _accumulate_moments(data, rows, moment_buffer, size)


@kernel(reassociate=True)
def compute_weighted_variance(values: np.ndarray, weight: np.ndarray) -> float:
    """Return the weighted population variance of `values`."""
    total = weighted_sum = square_sum = 0.0
    for i in range(len(values)):
        total += weight[i]
        weighted_sum += weight[i] * values[i]
    for i in range(len(values)):
        square_sum += weight[i] * (values[i] - weighted_sum / total) ** 2
    return square_sum / total
