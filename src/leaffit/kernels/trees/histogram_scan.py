"""Scores the splits of one column from its histogram, and clears the histogram.

The gain of a side is its score statistic: the squared sum of residual times regressor, over the weight. It
equals the least-squares gain if the regressors are as uncorrelated in the side as in the node.
"""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.histogram_state import COUNT_LANE, WEIGHT_LANE
from leaffit.kernels.trees.regression_state import TIE_TOLERANCE
from leaffit.kernels.trees.simd import LANES, load, splat, store, sum_lanes
from leaffit.kernels.trees.thresholds import COUNT_TOLERANCE

_CATEGORY_RIDGE = 3.0  # In samples. It keeps rare categories away from both ends of the order.
_SCORE_MASK = np.array([float(lane not in (WEIGHT_LANE, COUNT_LANE)) for lane in range(LANES)])
# The rows of `prefixes`. The last three sums treat the slot index as the value of the feature being split.
_LEFT_SQUARES, _RIGHT_SQUARES, _COUNT, _WEIGHT, _RESIDUAL, _INDEX, _INDEX_SQUARES, _CROSS, _GAIN = range(9)


@inlined
def _sum_slots(slots: np.ndarray) -> np.ndarray:
    total = splat(0.0)
    for slot in range(len(slots)):
        total = total + load(slots, (slot, 0))
    return total


@inlined
def _sum_squared_scores(sums: np.ndarray) -> float:
    return sum_lanes(sums * sums * load(_SCORE_MASK, (0,)))


@inlined
def _compute_side_gain(
    squares: np.ndarray,
    weight: np.ndarray,
    residual: np.ndarray,
    index: np.ndarray,
    index_squares: np.ndarray,
    cross: np.ndarray,
    ridge: float,
    slope_ridge: float,
) -> np.ndarray:
    mean = index / weight
    covariance = cross - mean * residual
    slope_gain = covariance * covariance / (index_squares - mean * index + splat(slope_ridge))
    return squares / (weight + splat(ridge)) + slope_gain


@kernel
def scan_ordered_slots(
    slots: np.ndarray, min_count: float, ridge: float, prefixes: np.ndarray
) -> tuple[float, int]:
    """Return the highest gain, or 0, and the last slot to the left of that split."""
    total, prefix, last = _sum_slots(slots), splat(0.0), len(slots) - 1
    count = weight = residual = index = index_squares = cross = 0.0
    for slot in range(len(slots)):
        prefix = prefix + load(slots, (slot, 0))
        count, weight = count + slots[slot, COUNT_LANE], weight + slots[slot, WEIGHT_LANE]
        residual, cross = residual + slots[slot, 0], cross + slots[slot, 0] * slot
        index += slots[slot, WEIGHT_LANE] * slot
        index_squares += slots[slot, WEIGHT_LANE] * slot * slot
        store(slots, (slot, 0), splat(0.0))
        prefixes[_LEFT_SQUARES, slot] = _sum_squared_scores(prefix)
        prefixes[_RIGHT_SQUARES, slot] = _sum_squared_scores(total - prefix)
        prefixes[_COUNT, slot], prefixes[_WEIGHT, slot], prefixes[_RESIDUAL, slot] = count, weight, residual
        prefixes[_INDEX, slot], prefixes[_INDEX_SQUARES, slot] = index, index_squares
        prefixes[_CROSS, slot] = cross
    slope_ridge = ridge * (index_squares - index * index / weight) / weight
    for slot in range(0, last, LANES):
        weights, residuals = load(prefixes, (_WEIGHT, slot)), load(prefixes, (_RESIDUAL, slot))
        indices, squares = load(prefixes, (_INDEX, slot)), load(prefixes, (_INDEX_SQUARES, slot))
        crosses = load(prefixes, (_CROSS, slot))
        left_gain = _compute_side_gain(
            load(prefixes, (_LEFT_SQUARES, slot)),
            weights,
            residuals,
            indices,
            squares,
            crosses,
            ridge,
            slope_ridge,
        )
        right_gain = _compute_side_gain(
            load(prefixes, (_RIGHT_SQUARES, slot)),
            splat(weight) - weights,
            splat(residual) - residuals,
            splat(index) - indices,
            splat(index_squares) - squares,
            splat(cross) - crosses,
            ridge,
            slope_ridge,
        )
        store(prefixes, (_GAIN, slot), left_gain + right_gain)
    best_gain, boundary = 0.0, 0
    for slot in range(last):
        smaller_count = min(prefixes[_COUNT, slot], count - prefixes[_COUNT, slot])
        gain = prefixes[_GAIN, slot]
        if (smaller_count >= min_count - COUNT_TOLERANCE) & (gain > best_gain + TIE_TOLERANCE * count):
            best_gain, boundary = gain, slot
    return best_gain, boundary


@inlined
def _sort_slots(order: np.ndarray, keys: np.ndarray) -> None:
    """Shell sort by key, then by slot. NumPy's sorts allocate."""
    gap = 1
    while gap < len(order) // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for stop in range(gap, len(order)):
            slot, position = order[stop], stop
            while position >= gap:
                other = order[np.uint32(position - gap)]
                if keys[other] < keys[slot] or (keys[other] == keys[slot] and other < slot):
                    break
                order[np.uint32(position)] = other
                position -= gap
            order[np.uint32(position)] = slot
        gap //= 3


@kernel
def scan_category_slots(
    slots: np.ndarray,
    min_count: float,
    ridge: float,
    keys: np.ndarray,
    order: np.ndarray,
    sides: np.ndarray,
) -> tuple[float, float]:
    """Write the best subset to `sides`. Return its gain, or 0, and the effective number of categories.

    Categories are ordered by their shrunken effect on the intercept or on one slope, whichever varies most.
    A category without rows goes where a zero effect would.
    """
    n_present, total, variation = 0, splat(0.0), splat(0.0)
    for slot in range(len(slots)):
        order[np.uint32(n_present)] = slot
        n_present += slots[slot, COUNT_LANE] > 0.0
    order, count, weight, n_effective = order[:n_present], 0.0, 0.0, 0.0
    for slot in order:
        sums, inverse = load(slots, (slot, 0)), 1.0 / (slots[slot, WEIGHT_LANE] + _CATEGORY_RIDGE)
        total, variation = total + sums, variation + sums * sums * splat(inverse)
        count, weight = count + slots[slot, COUNT_LANE], weight + slots[slot, WEIGHT_LANE]
        n_effective += slots[slot, WEIGHT_LANE] * inverse
    store(keys, (0,), variation * load(_SCORE_MASK, (0,)))
    lane = 0
    for other in range(LANES):
        if keys[other] > keys[lane] + TIE_TOLERANCE * count:
            lane = other
    for slot in order:
        # Rounded, so that categories with equal effects keep their order in any units.
        keys[slot] = np.rint(slots[slot, lane] / (slots[slot, WEIGHT_LANE] + _CATEGORY_RIDGE) * 2.0**26)
    _sort_slots(order, keys)
    prefix, left_count, left_weight, best_gain, n_left = splat(0.0), 0.0, 0.0, 0.0, 0
    for rank in range(len(order)):
        slot = order[rank]
        prefix = prefix + load(slots, (slot, 0))
        left_count, left_weight = left_count + slots[slot, COUNT_LANE], left_weight + slots[slot, WEIGHT_LANE]
        store(slots, (slot, 0), splat(0.0))
        left_gain = _sum_squared_scores(prefix) / (left_weight + ridge)
        gain = left_gain + _sum_squared_scores(total - prefix) / (weight - left_weight + ridge)
        is_allowed = min(left_count, count - left_count) >= min_count - COUNT_TOLERANCE
        if is_allowed & (gain > best_gain + TIE_TOLERANCE * count):
            best_gain, n_left = gain, rank + 1
    if n_left > 0:
        absent_side = keys[order[n_left - 1]] + keys[order[n_left]] < 0.0
        for slot in range(len(sides)):
            sides[slot] = absent_side
        for rank in range(len(order)):
            sides[order[rank]] = rank >= n_left
    return best_gain, n_effective
