"""Candidate splits. A split position indexes a feature's sorted rows; the rows before it go left."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.moments import TrainingData

COUNT_TOLERANCE = 1e-9  # Keeps rounding in fractional counts from excluding a position.


@inlined
def is_nonconstant(X: np.ndarray, rows: np.ndarray, feature: int) -> bool:
    """Return whether `feature` has more than one value in `rows`, which must be sorted by it."""
    return X[rows[0], feature] < X[rows[-1], feature]


@inlined
def _count_rows_within(data: TrainingData, rows: np.ndarray, max_count: float, has_unit_counts: bool) -> int:
    """Return the length of the longest prefix of `rows` whose counts sum to at most `max_count`."""
    if has_unit_counts:
        return min(max(int(max_count), 0), len(rows))
    position, left_count = 0, 0.0
    while position < len(rows) and left_count + data.counts[rows[position]] <= max_count:
        position, left_count = position + 1, left_count + data.counts[rows[position]]
    return position


@inlined
def list_all_positions(
    data: TrainingData,
    rows: np.ndarray,
    feature: int,
    min_left_count: float,
    max_left_count: float,
    positions: np.ndarray,
    has_unit_counts: bool,
) -> int:
    """Write to `positions` each boundary between distinct values with a left count in the given range.

    Returns the number of positions.
    """
    first = 1 + _count_rows_within(data, rows, min_left_count - COUNT_TOLERANCE, has_unit_counts)
    last = min(
        _count_rows_within(data, rows, max_left_count + COUNT_TOLERANCE, has_unit_counts), len(rows) - 1
    )
    n_positions, value = np.uint32(0), data.X[rows[min(first, len(rows)) - 1], feature]
    for position in range(first, last + 1):
        previous, value = value, data.X[rows[np.uint32(position)], np.uint32(feature)]
        positions[n_positions] = position
        n_positions = np.uint32(n_positions + (previous < value))
    return int(n_positions)


@inlined
def _find_first_above(X: np.ndarray, rows: np.ndarray, feature: int, value: float, position: int) -> int:
    """Return the first position from `position` on whose value exceeds `value`, or len(rows)."""
    stride = 1
    while position < len(rows) and X[rows[position], feature] <= value:
        probe = position + stride
        if probe < len(rows) and X[rows[probe], feature] <= value:
            position, stride = probe + 1, stride * 2
        else:
            position, stride = position + 1, 1
    return position


@inlined
def sum_counts(data: TrainingData, rows: np.ndarray, start: int, stop: int, has_unit_counts: bool) -> float:
    """Return the sum of the counts of `rows[start:stop]`."""
    if has_unit_counts:
        return float(stop - start)
    total = 0.0
    for position in range(start, stop):
        total += data.counts[rows[position]]
    return total


@kernel
def list_quantile_positions(
    data: TrainingData,
    rows: np.ndarray,
    feature: int,
    min_left_count: float,
    max_left_count: float,
    positions: np.ndarray,
    max_positions: int,
    phase: float,
    has_unit_counts: bool,
) -> int:
    """Write at most `max_positions` evenly spaced quantile positions, and return their number.

    `phase` in [0, 1] shifts the quantiles. A quantile inside a run of equal values moves to the run's end,
    and the remaining quantiles are respaced over the remaining rows, so a frequent value cannot absorb them.
    """
    X = data.X
    n_positions, position, left_count = 0, 0, 0.0
    target_count = min_left_count + (max_left_count - min_left_count) * phase / max_positions
    while n_positions < max_positions:
        previous, previous_count = position, left_count
        if has_unit_counts:
            position = min(max(int(np.ceil(target_count - COUNT_TOLERANCE)), previous + 1), len(rows))
            left_count = float(position)
        else:
            while position < len(rows) and (
                position == previous or left_count < target_count - COUNT_TOLERANCE
            ):
                left_count += data.counts[rows[position]]
                position += 1
        value = X[rows[position - 1], feature]
        run_end = _find_first_above(X, rows, feature, value, position)
        left_count += sum_counts(data, rows, position, run_end, has_unit_counts)
        position = run_end
        if position == len(rows) or left_count > max_left_count + COUNT_TOLERANCE:
            # The run ends beyond `max_left_count`, so its start is the last candidate.
            run_start = _find_first_above(X, rows, feature, np.nextafter(value, -np.inf), previous)
            left_count = previous_count + sum_counts(data, rows, previous, run_start, has_unit_counts)
            positions[n_positions] = run_start
            return n_positions + (
                run_start > previous
                and min_left_count - COUNT_TOLERANCE <= left_count <= max_left_count + COUNT_TOLERANCE
            )
        positions[n_positions] = position
        n_positions += 1
        target_count = left_count + (max_left_count - left_count) / max(
            max_positions - n_positions + 1 - phase, 1.0
        )
    return n_positions


@inlined
def compute_threshold(lower: float, upper: float) -> float:
    """Return the threshold between two adjacent feature values.

    The midpoint is raised by a few ulps, so that a value exactly halfway goes left at any feature scale.
    """
    threshold = 0.5 * (lower + upper) + 1e-15 * max(abs(lower), abs(upper))
    return threshold if threshold < upper else lower
