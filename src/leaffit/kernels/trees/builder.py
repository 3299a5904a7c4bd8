"""Builds a tree: fits each node's model, finds its split and partitions its rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from leaffit.kernels.trees import INLINED_OPTIONS, inlined, kernel
from leaffit.kernels.trees.binned_scan import get_group
from leaffit.kernels.trees.binned_splitter import find_binned_split
from leaffit.kernels.trees.design_matrix import fill_design_matrix
from leaffit.kernels.trees.histogram_state import HistogramWorkspace
from leaffit.kernels.trees.node_model import fit_node
from leaffit.kernels.trees.rng import splitmix64
from leaffit.kernels.trees.splitter import find_best_split
from leaffit.kernels.trees.state import LEAF, ThreadWorkspace, TreeBuildState, TreeParams
from leaffit.kernels.trees.thresholds import COUNT_TOLERANCE, compute_threshold, is_nonconstant, sum_counts

# Shallower nodes split regardless of gain: periodic and XOR patterns show a gain only after several splits.
MIN_DEPTH_FOR_GAIN_CHECK = 3


@kernel
def select_rows(order: np.ndarray, new_indices: np.ndarray, selected: np.ndarray) -> None:
    """Copy `order` to `selected` under `new_indices`, except negative ones. `selected` is 1 column wider."""
    for list_index in range(len(order)):
        n_selected = np.uint32(0)
        for row in order[list_index]:
            new_index = selected[list_index, n_selected] = new_indices[row]
            n_selected = np.uint32(n_selected + (new_index >= 0))


@inlined
def _partition_rows(rows: np.ndarray, goes_left: np.ndarray, right_buffer: np.ndarray) -> None:
    """Partition in place. Stable, so both sides stay sorted; branchless, as the side is unpredictable."""
    n_left = n_right = np.uint64(0)
    for position in range(len(rows)):
        row = rows[position]
        rows[n_left] = right_buffer[n_right] = row
        left = np.uint64(goes_left[row])
        n_left += left
        n_right += np.uint64(1) - left
    right = rows[n_left:]
    for position in range(len(right)):
        right[position] = right_buffer[position]


@kernel
def get_max_leaves(n_rows: int, count: float, depth: int, params: TreeParams) -> int:
    """Return an upper bound on the number of leaves below a node."""
    if count < params.min_split_count - COUNT_TOLERANCE:
        return 1
    depth_limit = 1 << min(params.max_depth - depth, 40)
    return max(1, min(n_rows, int(count / params.min_leaf_count + COUNT_TOLERANCE), depth_limit))


@kernel
def _add_children(
    build_nodes: np.ndarray,
    node_id: int,
    split_position: int,
    left_count: float,
    right_count: float,
    params: TreeParams,
) -> int:
    """Initialize the node's children, and return the sum of their `max_leaves`."""
    node = build_nodes[node_id]
    start, stop, depth = node["start"], node["stop"], node["depth"] + 1
    left_leaves = min(get_max_leaves(split_position, left_count, depth, params), node["max_leaves"] - 1)
    right_leaves = min(
        get_max_leaves(stop - start - split_position, right_count, depth, params),
        node["max_leaves"] - left_leaves,
    )
    node["right"] = node_id + 2 * left_leaves
    left, right = build_nodes[node_id + 1], build_nodes[node["right"]]
    left["start"] = start
    left["stop"] = start + split_position
    right["start"] = start + split_position
    right["stop"] = stop
    left["count"], right["count"] = left_count, right_count
    left["max_leaves"], right["max_leaves"] = left_leaves, right_leaves
    left["seed"], right["seed"] = splitmix64(node["seed"], 0), splitmix64(node["seed"], 1)
    left["parent"] = right["parent"] = node_id
    left["depth"] = right["depth"] = depth
    return left_leaves + right_leaves


@inlined
def apply_split(
    state: TreeBuildState,
    node_id: int,
    feature: int,
    split_position: int,
    params: TreeParams,
    goes_left: np.ndarray,
) -> None:
    """Split the node at `split_position` of `feature`: create its children and partition its rows."""
    node, order, X = state.build_nodes[node_id], state.order, state.data.X
    start, stop = node["start"], node["stop"]
    rows = order[feature, start:stop]
    node["feature"] = feature
    node["threshold"] = compute_threshold(
        X[rows[split_position - 1], feature], X[rows[split_position], feature]
    )
    left_count = sum_counts(state.data, rows, 0, split_position, params.has_unit_counts)
    right_count = sum_counts(state.data, rows, split_position, len(rows), params.has_unit_counts)
    max_leaves = _add_children(state.build_nodes, node_id, split_position, left_count, right_count, params)
    for position in range(len(rows)):
        goes_left[rows[position]] = position < split_position
    # Two terminal children need only `order[-1]`.
    for list_index in range(0 if max_leaves > 2 else len(order) - 1, len(order)):
        rows = order[list_index, start:stop]
        # A constant feature's list is not partitioned: it is read only to test that it is constant.
        if list_index == len(order) - 1 or (list_index != feature and is_nonconstant(X, rows, list_index)):
            _partition_rows(rows, goes_left, state.split_positions[start:stop])


@inlined
def _apply_binned_split(
    state: TreeBuildState,
    node_id: int,
    column: int,
    params: TreeParams,
    goes_left: np.ndarray,
    histograms: HistogramWorkspace,
) -> None:
    node, search, columns = state.build_nodes[node_id], histograms.searches[column], histograms.columns
    rows, feature = state.order[-1, node["start"] : node["stop"]], columns.features[column]
    n_left, max_left, min_right = 0, -np.inf, np.inf
    for row in rows:
        is_left = (
            get_group(search, histograms.groups, columns.bins[row, np.uint32(column)]) <= search["boundary"]
        )
        goes_left[row], n_left = is_left, n_left + is_left
    _partition_rows(rows, goes_left, state.split_positions[node["start"] : node["stop"]])
    node["feature"] = feature
    if columns.n_codes[column]:
        # In Mallows' Cp a parameter costs twice the noise variance.
        node["threshold"], node["subset_parameters"] = 0.0, search["penalty"] / 2
        for code in range(columns.n_codes[column]):
            side = np.uint64(histograms.groups[search["first_slot"] + code])
            state.subsets[node_id, code >> 6] |= side << np.uint64(code & 63)
    else:
        for row in rows[:n_left]:
            max_left = state.data.X[row, feature] if state.data.X[row, feature] > max_left else max_left
        for row in rows[n_left:]:
            min_right = state.data.X[row, feature] if state.data.X[row, feature] < min_right else min_right
        node["threshold"] = compute_threshold(max_left, min_right)
    left_count = sum_counts(state.data, rows, 0, n_left, params.has_unit_counts)
    right_count = sum_counts(state.data, rows, n_left, len(rows), params.has_unit_counts)
    _add_children(state.build_nodes, node_id, n_left, left_count, right_count, params)


@inlined
def _is_gain_below_noise(count: float, error: float, depth: int, params: TreeParams) -> bool:
    return (
        params.min_gain > 0.0
        and depth >= MIN_DEPTH_FOR_GAIN_CHECK
        and (count - error) * count < params.min_gain * error
    )


def _split_presorted_node(
    state: TreeBuildState,
    node_id: int,
    params: TreeParams,
    workspace: ThreadWorkspace,
    moment_size: int,
    histograms: Any,
) -> None:
    node = state.build_nodes[node_id]
    rows = state.order[-1, node["start"] : node["stop"]]
    size = fill_design_matrix(state, node_id, rows, params, workspace, moment_size)
    best = find_best_split(state, node_id, params, workspace, size)
    if best.feature != LEAF and not _is_gain_below_noise(node["count"], best.error, node["depth"], params):
        apply_split(state, node_id, best.feature, best.split_position, params, workspace.goes_left)


def _split_binned_node(
    state: TreeBuildState,
    node_id: int,
    params: TreeParams,
    workspace: ThreadWorkspace,
    moment_size: int,
    histograms: Any,
) -> None:
    node = state.build_nodes[node_id]
    column, error = find_binned_split(state, node_id, params, workspace, histograms, moment_size)
    if column != LEAF and not _is_gain_below_noise(node["count"], error, node["depth"], params):
        _apply_binned_split(state, node_id, column, params, workspace.goes_left, histograms)


def _split_node(*args: Any) -> None:
    (_split_presorted_node if args[-1] is None else _split_binned_node)(*args)


@overload(_split_node, jit_options=INLINED_OPTIONS, strict=False)
def _select_search(*argument_types: Any) -> Callable[..., None]:
    """Dispatch on the type of `histograms`, so that only the search in use is compiled."""
    return _split_binned_node if isinstance(argument_types[-1], types.BaseTuple) else _split_presorted_node


@kernel
def expand_nodes(
    state: TreeBuildState,
    first_id: int,
    stop_id: int,
    params: TreeParams,
    workspace: ThreadWorkspace,
    histograms: HistogramWorkspace | None = None,
) -> None:
    """Fit and split the nodes with ids in [first_id, stop_id): one node, or a whole reserved subtree.

    With `histograms`, the search is on binned columns.
    """
    for node_id in range(first_id, stop_id):
        node = state.build_nodes[node_id]
        if node["stop"] == 0:
            continue
        node["feature"] = LEAF
        rows = state.order[-1, node["start"] : node["stop"]]
        moment_size = fit_node(state, node_id, rows, params, workspace)
        weight = workspace.moment_buffer.moments[0, 0]
        if node["max_leaves"] > 1 and node["error"] > params.min_variance * weight:
            _split_node(state, node_id, params, workspace, moment_size, histograms)
