"""Threshold scans: the estimated squared error of both children, for each split position of one feature."""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.moments import add_rows, clear_moments
from leaffit.kernels.trees.regression_state import CONSTANT_COLUMN_TOLERANCE
from leaffit.kernels.trees.simd import LANES, approximate_power, load, select_if_greater, splat, store


class ThresholdScan(NamedTuple):
    """The candidate splits of one feature in one node."""

    design: np.ndarray
    rows: np.ndarray  # Sorted by the feature.
    positions: np.ndarray
    scores: np.ndarray  # Output: the error of each position.
    total: np.ndarray  # The moments of all rows.
    prefix: np.ndarray  # The moments of the rows scanned so far.
    size: int
    # The remainder is `total - prefix`, so rows beyond the last position in scan order are never read.
    is_reversed: bool


@inlined
def replace_positions(scan: ThresholdScan, positions: np.ndarray, scores: np.ndarray) -> ThresholdScan:
    """Return a scan of a subset of the positions. The direction is kept, so every sum rounds identically."""
    return ThresholdScan(
        scan.design, scan.rows, positions, scores, scan.total, scan.prefix, scan.size, scan.is_reversed
    )


@inlined
def get_nth_position(scan: ThresholdScan, rank: int) -> tuple[np.uint32, int]:
    """Return the index in `scan.positions` of the `rank`-th position in scan order, and its prefix length."""
    index = np.uint32(len(scan.positions) - 1 - rank if scan.is_reversed else rank)
    split_position: int = np.int64(scan.positions[index]).item()
    return index, len(scan.rows) - split_position if scan.is_reversed else split_position


@inlined
def get_row_slice(scan: ThresholdScan, start: int, stop: int) -> slice:
    """Return the slice of `scan.rows` for the range [start, stop) in scan order."""
    offset = len(scan.rows) - stop if scan.is_reversed else start
    return slice(np.uint32(offset), np.uint32(offset + stop - start))


@inlined
def _compute_fifth_root(value: np.ndarray) -> np.ndarray:
    """pow has no vector form, so two series steps refine an approximate inverse root to full precision."""
    inverse = approximate_power(value, -0.2)
    for _ in range(2):
        square = inverse * inverse
        residual = splat(1.0) - value * inverse * (square * square)
        series = splat(1 / 5) + residual * (splat(3 / 25) + residual * splat(11 / 125))
        inverse = inverse + inverse * residual * series
    square = inverse * inverse
    return value * square * square


@inlined
def _compute_impurity(
    weight: np.ndarray, first_moment: np.ndarray, second_moment: np.ndarray, uses_fifth_root: bool
) -> np.ndarray:
    inverse_weight = splat(1.0) / weight
    error = second_moment - first_moment * first_moment * inverse_weight
    if not uses_fifth_root:
        return error
    # `min_variance` keeps the root from magnifying the rounding error of a constant target.
    variance, min_variance = error * inverse_weight, splat(CONSTANT_COLUMN_TOLERANCE)
    return weight * _compute_fifth_root(select_if_greater(variance, min_variance, variance, min_variance))


@inlined
def scan_constant(scan: ThresholdScan, uses_fifth_root: bool) -> None:
    """Score the deviation or M5 criterion, which need only three running sums."""
    design, rows, positions, total, sums = scan.design, scan.rows, scan.positions, scan.total, scan.prefix
    position, weight, first_moment, second_moment = 0, 0.0, 0.0, 0.0
    for batch in range(0, len(positions), LANES):
        n_lanes = np.uint32(min(LANES, len(positions) - batch))
        for lane in range(n_lanes):
            while position < positions[np.uint32(batch + lane)]:
                row = rows[np.uint32(position)]
                weight += design[row, 0] * design[row, 0]
                first_moment += design[row, 0] * design[row, 1]
                second_moment += design[row, 1] * design[row, 1]
                position += 1
            sums[0, lane], sums[1, lane], sums[2, lane] = weight, first_moment, second_moment
        weights, firsts, seconds = load(sums, (0, 0)), load(sums, (1, 0)), load(sums, (2, 0))
        right = _compute_impurity(
            splat(total[0, 0]) - weights,
            splat(total[0, 1]) - firsts,
            splat(total[1, 1]) - seconds,
            uses_fifth_root,
        )
        store(sums, (3, 0), _compute_impurity(weights, firsts, seconds, uses_fifth_root) + right)
        for lane in range(n_lanes):
            scan.scores[np.uint32(batch + lane)] = sums[3, lane]


@inlined
def _eliminate_systems(
    systems: np.ndarray, total: np.ndarray, size: int, ridge: float, first_ridge: float, relative_ridge: float
) -> None:
    """Run Gaussian elimination on both sides of eight positions; the last pivot is the squared error.

    Elimination proceeds by row, so each sum stays in registers. Multipliers are stored below the diagonal.
    """
    for i in range(size):
        prefix_scale = remainder_scale = splat(0.0)
        for j in range(i, size):
            prefix = load(systems, (i, j, 0, 0))
            remainder = splat(total[np.uint32(i), np.uint32(j)]) - prefix
            for k in range(i):
                prefix = prefix - load(systems, (i, k, 0, 0)) * load(systems, (k, j, 0, 0))
                remainder = remainder - load(systems, (i, k, 1, 0)) * load(systems, (k, j, 1, 0))
            store(systems, (i, j, 0, 0), prefix)
            store(systems, (i, j, 1, 0), remainder)
            if j == i:
                penalty = splat(
                    0.0 if i == 0 else (first_ridge if i == 1 else ridge) + relative_ridge * total[i, i]
                )
                prefix_scale = splat(1.0) / (prefix + penalty)
                remainder_scale = splat(1.0) / (remainder + penalty)
            else:
                store(systems, (j, i, 0, 0), prefix * prefix_scale)
                store(systems, (j, i, 1, 0), remainder * remainder_scale)


@inlined
def _scan_systems(
    scan: ThresholdScan,
    size: int,
    systems: np.ndarray,
    ridge: float,
    first_ridge: float,
    relative_ridge: float,
    prefix_errors: np.ndarray,
) -> None:
    clear_moments(scan.prefix, size)
    position, target_index = 0, np.uint32(size - 1)
    for batch in range(0, len(scan.positions), LANES):
        n_lanes = np.uint32(min(LANES, len(scan.positions) - batch))
        for lane in range(n_lanes):
            previous, (_, position) = position, get_nth_position(scan, batch + lane)
            add_rows(
                scan.prefix, scan.design, scan.rows[get_row_slice(scan, previous, position)], size, False
            )
            for i in range(np.uint32(size)):
                for j in range(np.uint32(i), np.uint32(size)):
                    systems[i, j, 0, lane] = scan.prefix[i, j]
        _eliminate_systems(systems, scan.total, size, ridge, first_ridge, relative_ridge)
        for lane in range(n_lanes):
            index, _ = get_nth_position(scan, batch + lane)
            scan.scores[index] = (
                systems[target_index, target_index, 0, lane] + systems[target_index, target_index, 1, lane]
            )
            if len(prefix_errors):
                prefix_errors[index] = systems[target_index, target_index, 0, lane]


@kernel
def scan_least_squares(
    scan: ThresholdScan,
    systems: np.ndarray,
    ridge: float,
    first_ridge: float,
    relative_ridge: float,
    prefix_errors: np.ndarray,
) -> None:
    """Score the ols or slr criterion. The first regressor's penalty is `first_ridge`, the others' `ridge`.

    `relative_ridge` times a column's total moment is added to its penalty. Unless `prefix_errors` is empty,
    it receives the prefix's part of each score.
    """
    # Passing a common size as a constant lets LLVM unroll the loops.
    if scan.size == 3:
        _scan_systems(scan, 3, systems, ridge, first_ridge, relative_ridge, prefix_errors)
    elif scan.size == LANES:
        _scan_systems(scan, LANES, systems, ridge, first_ridge, relative_ridge, prefix_errors)
    else:
        _scan_systems(scan, scan.size, systems, ridge, first_ridge, relative_ridge, prefix_errors)


@kernel
def scan_one_vector(scan: ThresholdScan, systems: np.ndarray, ridge: float, first_ridge: float) -> None:
    """Like `scan_least_squares` for design rows of `LANES` columns, at a third of its compilation time."""
    _scan_systems(scan, LANES, systems, ridge, first_ridge, 0.0, scan.scores[:0])
