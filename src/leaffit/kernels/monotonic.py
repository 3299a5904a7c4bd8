"""Kernels that make the linear leaves of a tree monotone.

Two leaves are adjacent if their boxes share a face on a split of a constrained feature. The tree is monotone
if every slope has the required sign and, on every such face, the lower leaf is nowhere above the upper one.
"""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.jit import kernel
from leaffit.kernels.trees.state import LEAF

_DUAL_SWEEPS = 100
_FEASIBILITY_SWEEPS = 100


class LeafModels(NamedTuple):
    """Leaves that share their terms. Leaf i predicts `values[i] + coef[i] @ (terms - centers[i])`."""

    values: np.ndarray
    coef: np.ndarray
    centers: np.ndarray  # The weighted mean of each term over the leaf's rows.
    low: np.ndarray  # The range of each term over the leaf's box.
    high: np.ndarray
    weights: np.ndarray
    inverse_scatter: np.ndarray  # Axes (leaf, term, term).


@kernel
def compute_boxes(nodes: np.ndarray, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `low` and `high` by node and feature: a row reaches a node if `low < row <= high`."""
    low, high = np.full((len(nodes), n_features), -np.inf), np.full((len(nodes), n_features), np.inf)
    for index in range(len(nodes)):
        node = nodes[index]
        if node["feature"] != LEAF:
            left, right = index + 1, index + node["to_right"]
            for feature in range(n_features):
                low[left, feature] = low[right, feature] = low[index, feature]
                high[left, feature] = high[right, feature] = high[index, feature]
            high[left, node["feature"]] = low[right, node["feature"]] = node["threshold"]
    return low, high


@kernel
def list_adjacent_leaves(
    nodes: np.ndarray, low: np.ndarray, high: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Return the node indices (lower, upper) of all adjacent leaves, in the preorder of their splits."""
    indices = []
    for split_index in range(len(nodes)):
        split = nodes[split_index]
        if split["feature"] == LEAF or signs[split["feature"]] == 0:
            continue
        left, right = split_index + 1, split_index + split["to_right"]
        stack = [(left, right) if signs[split["feature"]] > 0 else (right, left)]
        while stack:
            lower, upper = stack.pop()
            descends_lower = nodes[lower]["feature"] != LEAF
            parent, other = (lower, upper) if descends_lower else (upper, lower)
            feature = nodes[parent]["feature"]
            if feature == LEAF:
                indices.append(lower)
                indices.append(upper)
                continue
            for child in (parent + 1, parent + nodes[parent]["to_right"]):
                start = max(low[child, feature], low[other, feature])
                stop = min(high[child, feature], high[other, feature])
                if start < stop or (start == stop and feature == split["feature"]):
                    stack.append((child, upper) if descends_lower else (lower, child))
    return np.array(indices).reshape(-1, 2)


@kernel(inline=True, allocates=False)
def _find_worst_point(leaves: LeafModels, lower: int, upper: int, point: np.ndarray) -> None:
    """Write to `point` the point of the shared face at which `upper` minus `lower` is smallest."""
    for k in range(len(point)):
        start = max(leaves.low[lower, k], leaves.low[upper, k])
        stop = min(leaves.high[lower, k], leaves.high[upper, k])
        point[k] = start if leaves.coef[upper, k] > leaves.coef[lower, k] else stop


@kernel(reassociate=True, allocates=False)
def _compute_gap(leaves: LeafModels, lower: int, upper: int, point: np.ndarray) -> float:
    gap = leaves.values[upper] - leaves.values[lower]
    for k in range(len(point)):
        gap += leaves.coef[upper, k] * (point[k] - leaves.centers[upper, k])
        gap -= leaves.coef[lower, k] * (point[k] - leaves.centers[lower, k])
    return gap


@kernel(reassociate=True, allocates=False)
def _close_gap(
    leaves: LeafModels, lower: int, upper: int, point: np.ndarray, min_step: float, directions: np.ndarray
) -> float:
    """Move both leaves to be equal at `point`, by a dual step of at least `min_step`; return the step."""
    curvature = 0.0
    for side, leaf in enumerate((lower, upper)):
        curvature += 1.0 / leaves.weights[leaf]
        for j in range(len(point)):
            direction = 0.0
            for k in range(len(point)):
                direction += leaves.inverse_scatter[leaf, j, k] * (point[k] - leaves.centers[leaf, k])
            directions[side, j] = direction
            curvature += direction * (point[j] - leaves.centers[leaf, j])
    step = max(-_compute_gap(leaves, lower, upper, point) / curvature, min_step)
    leaves.values[lower] -= step / leaves.weights[lower]
    leaves.values[upper] += step / leaves.weights[upper]
    for k in range(len(point)):
        leaves.coef[lower, k] -= step * directions[0, k]
        leaves.coef[upper, k] += step * directions[1, k]
    return step


@kernel(inline=True, allocates=False)
def _step_coefficient(leaves: LeafModels, leaf: int, term: int, step: float) -> None:
    for k in range(leaves.coef.shape[1]):
        leaves.coef[leaf, k] += step * leaves.inverse_scatter[leaf, term, k]


@kernel(allocates=False)
def _move_point(leaves: LeafModels, lower: int, upper: int, point: np.ndarray, multiplier: float) -> None:
    """Move the point at which `multiplier` acts along each axis of the face, to equalize the slopes."""
    for k in range(len(point)):
        curvature = leaves.inverse_scatter[lower, k, k] + leaves.inverse_scatter[upper, k, k]
        value = point[k] + (leaves.coef[lower, k] - leaves.coef[upper, k]) / (curvature * multiplier)
        value = max(value, leaves.low[lower, k], leaves.low[upper, k])
        value = min(value, leaves.high[lower, k], leaves.high[upper, k])
        if value != point[k]:
            _step_coefficient(leaves, lower, k, multiplier * (point[k] - value))
            _step_coefficient(leaves, upper, k, multiplier * (value - point[k]))
            point[k] = value


@kernel(allocates=False)
def _step_signs(leaves: LeafModels, signs: np.ndarray, multipliers: np.ndarray) -> None:
    for leaf in range(len(leaves.values)):
        for k in range(len(signs)):
            step = -signs[k] * leaves.coef[leaf, k] / leaves.inverse_scatter[leaf, k, k]
            step = max(step, -multipliers[leaf, k])
            if step != 0.0:
                multipliers[leaf, k] += step
                _step_coefficient(leaves, leaf, k, signs[k] * step)


@kernel
def project_leaves(leaves: LeafModels, pairs: np.ndarray, signs: np.ndarray) -> None:
    """Move the leaves close to the nearest monotone ones, in squared distance on the training rows.

    This is dual coordinate ascent (Hildreth's method). The dual variables of a pair are one multiplier and
    the point of its face at which that acts. The later sweeps only remove violations, because the dual
    converges slowly. The slopes get their `signs` exactly; `compute_shifts` removes the remaining violations.
    """
    n_terms = len(signs)
    sign_multipliers, multipliers = np.zeros(leaves.coef.shape), np.zeros(len(pairs))
    points, worst_point = np.empty((len(pairs), n_terms)), np.empty(n_terms)
    directions = np.empty((2, n_terms))
    for sweep in range(_DUAL_SWEEPS + _FEASIBILITY_SWEEPS):
        for pair in range(len(pairs)):
            lower, upper = pairs[pair, 0], pairs[pair, 1]
            if multipliers[pair] > 0.0 and sweep < _DUAL_SWEEPS:
                _move_point(leaves, lower, upper, points[pair], multipliers[pair])
                multipliers[pair] += _close_gap(
                    leaves, lower, upper, points[pair], -multipliers[pair], directions
                )
                continue
            _find_worst_point(leaves, lower, upper, worst_point)
            if _compute_gap(leaves, lower, upper, worst_point) < 0.0:
                multipliers[pair] = _close_gap(leaves, lower, upper, worst_point, 0.0, directions)
                for k in range(n_terms):
                    points[pair, k] = worst_point[k]
        _step_signs(leaves, signs, sign_multipliers)
    for leaf in range(len(leaves.values)):
        for k in range(n_terms):
            if sign_multipliers[leaf, k] > 0.0 or signs[k] * leaves.coef[leaf, k] < 0.0:
                leaves.coef[leaf, k] = 0.0


@kernel
def compute_shifts(leaves: LeafModels, pairs: np.ndarray, min_gap: float) -> np.ndarray:
    """Return a shift of each leaf that leaves a gap of at least `min_gap` on every face.

    It is the mean of the smallest upward and the smallest downward solution.
    """
    deficits, point = np.empty(len(pairs)), np.empty(leaves.coef.shape[1])
    for pair in range(len(pairs)):
        _find_worst_point(leaves, pairs[pair, 0], pairs[pair, 1], point)
        deficits[pair] = min_gap - _compute_gap(leaves, pairs[pair, 0], pairs[pair, 1], point)
    upward, downward = np.zeros(len(leaves.values)), np.zeros(len(leaves.values))
    has_changed = True
    while has_changed:  # Terminates, because the pairs form no cycle.
        has_changed = False
        for pair in range(len(pairs)):
            lower, upper = pairs[pair, 0], pairs[pair, 1]
            if upward[upper] < upward[lower] + deficits[pair]:
                upward[upper], has_changed = upward[lower] + deficits[pair], True
            if downward[lower] < downward[upper] + deficits[pair]:
                downward[lower], has_changed = downward[upper] + deficits[pair], True
    for leaf in range(len(upward)):
        upward[leaf] = 0.5 * (upward[leaf] - downward[leaf])
    return upward
