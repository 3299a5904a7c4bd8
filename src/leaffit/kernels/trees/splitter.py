"""Finds one node's best split."""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.bounds import (
    FULL_PASS,
    MIN_BOUNDED_POSITIONS,
    PRUNED_PASS,
    SEED_PASS,
    add_safety_margin,
    select_positions,
)
from leaffit.kernels.trees.criteria import CONSTANT_SCAN, LEAST_SQUARES_SCAN
from leaffit.kernels.trees.design_matrix import fill_split_feature_column, has_split_feature_column
from leaffit.kernels.trees.iterative_scan import scan_iterative
from leaffit.kernels.trees.regression_state import CONSTANT_COLUMN_TOLERANCE, TIE_TOLERANCE
from leaffit.kernels.trees.rng import draw_uniform, splitmix64
from leaffit.kernels.trees.scan import ThresholdScan, replace_positions, scan_constant, scan_least_squares
from leaffit.kernels.trees.state import LEAF, ThreadWorkspace, TreeBuildState, TreeParams
from leaffit.kernels.trees.thresholds import (
    is_nonconstant,
    list_all_positions,
    list_quantile_positions,
    sum_counts,
)

MIN_REFINEMENT_GAP = 4.0  # In units of the remaining error per sample; noise alone rarely causes this gap.


@inlined
def list_split_positions(
    state: TreeBuildState,
    node_id: int,
    feature: int,
    min_left_count: float,
    max_left_count: float,
    params: TreeParams,
) -> int:
    """Write the candidates of `feature` to `state.split_positions`, from the node's start; count them."""
    data, node = state.data, state.build_nodes[node_id]
    rows = state.order[feature, node["start"] : node["stop"]]
    positions = state.split_positions[node["start"] : node["stop"]]
    is_excluded = len(state.gain_scales) > 0 and state.gain_scales[feature] == 0.0
    if is_excluded or not is_nonconstant(data.X, rows, feature):
        return 0
    if params.max_thresholds == 0:
        return list_all_positions(
            data, rows, feature, min_left_count, max_left_count, positions, params.has_unit_counts
        )
    phase = draw_uniform(splitmix64(node["seed"], 2), feature) if params.random_thresholds else 0.5
    return list_quantile_positions(
        data,
        rows,
        feature,
        min_left_count,
        max_left_count,
        positions,
        params.max_thresholds,
        phase,
        params.has_unit_counts,
    )


@inlined
def score_feature(
    state: TreeBuildState,
    node_id: int,
    feature: int,
    min_left_count: float,
    max_left_count: float,
    params: TreeParams,
    workspace: ThreadWorkspace,
    size: int,
    search_pass: int,
    cutoff: float,
) -> int:
    """Score the positions of `feature` whose left count is in the given range, and return their number.

    Positions are written to `state.split_positions` and errors to `state.scores`, from the node's start.
    Unless `search_pass` is FULL_PASS, only the positions that `select_positions` keeps are scored.
    """
    data, node = state.data, state.build_nodes[node_id]
    start, stop = node["start"], node["stop"]
    rows = state.order[feature, start:stop]
    positions = state.split_positions[start:stop]
    scores = state.scores[start:]
    n_positions = list_split_positions(state, node_id, feature, min_left_count, max_left_count, params)
    if n_positions == 0:
        return 0
    is_reversed = np.int64(positions[0]) + positions[n_positions - 1] > len(rows)
    scan = ThresholdScan(
        state.design,
        rows,
        positions[:n_positions],
        scores,
        workspace.total,
        workspace.prefix,
        size,
        is_reversed,
    )
    ridge = split_feature_ridge = max(params.split_ridge, CONSTANT_COLUMN_TOLERANCE * node["count"])
    if has_split_feature_column(params, data.X.shape[1]):
        split_feature_ridge *= fill_split_feature_column(
            scan, data.X, feature, params.criterion.scales_features
        )
    if search_pass != FULL_PASS:
        n_positions = select_positions(
            scan, feature, search_pass, cutoff, params, workspace, ridge, split_feature_ridge
        )
        if n_positions == 0:
            return 0
        scan = replace_positions(scan, positions[:n_positions], scores)
    if params.criterion.scan == CONSTANT_SCAN:
        scan_constant(scan, params.criterion.uses_fifth_root)
    elif params.criterion.scan == LEAST_SQUARES_SCAN:
        scan_least_squares(scan, workspace.systems, ridge, split_feature_ridge, 0.0, scores[:0])
    else:
        n_steps = 1 if params.criterion.is_single_step else params.n_iter
        scan_iterative(
            scan,
            workspace.side_buffers,
            workspace.total_marginals,
            n_steps,
            params.criterion.uses_gradient_steps,
            CONSTANT_COLUMN_TOLERANCE,
            scores[:0],
        )
    if len(state.gain_scales):
        for candidate in range(n_positions):
            gain = node["count"] - scores[candidate]
            scores[candidate] += (1.0 - state.gain_scales[feature]) * max(gain, 0.0)
    return n_positions


class SplitInfo(NamedTuple):
    """A candidate split. Errors are scaled so that the node's own error equals its count."""

    feature: int
    split_position: np.int64
    error: float
    previous_position: np.int64  # The adjacent candidate positions.
    next_position: np.int64
    neighbor_gap: float  # The larger of their errors, minus `error`.


@inlined
def _update_best_split(
    best: SplitInfo, state: TreeBuildState, node_id: int, feature: int, n_positions: int
) -> SplitInfo:
    """Return the better of `best` and the positions just scored. Ties go to the first evaluated."""
    node = state.build_nodes[node_id]
    positions = state.split_positions[node["start"] :]
    scores = state.scores[node["start"] :]
    count = node["count"]
    best_index, error = -1, best.error
    for candidate in range(n_positions):
        if -count < scores[candidate] < error - TIE_TOLERANCE * count:
            best_index, error = candidate, scores[candidate]
    if best_index >= 0:
        previous_position = np.int64(positions[best_index - 1]) if best_index > 0 else np.int64(0)
        next_position = (
            np.int64(positions[best_index + 1])
            if best_index + 1 < n_positions
            else node["stop"] - node["start"]
        )
        neighbor_gap = (
            max(scores[max(best_index - 1, 0)], scores[min(best_index + 1, n_positions - 1)]) - error
        )
        best = SplitInfo(
            feature, np.int64(positions[best_index]), error, previous_position, next_position, neighbor_gap
        )
    return best


@kernel
def find_best_split(
    state: TreeBuildState, node_id: int, params: TreeParams, workspace: ThreadWorkspace, size: int
) -> SplitInfo:
    """Return the node's best split; its `feature` is LEAF if no position is allowed."""
    node, features = state.build_nodes[node_id], workspace.features
    count, min_left_count = node["count"], params.min_leaf_count
    if params.min_child_fraction:
        min_left_count = max(
            min_left_count, np.floor(count * params.min_child_fraction + TIE_TOLERANCE) + 1.0
        )
        if count == params.min_split_count:  # M5 halves the smallest node that it splits.
            min_left_count = count / 2
    no_position = np.int64(0)
    max_left_count = count - min_left_count
    best = no_split = SplitInfo(LEAF, no_position, np.inf, no_position, no_position, 0.0)
    feature_bounds, search_pass, seed_error, cutoff = (
        workspace.bounds.feature_bounds,
        FULL_PASS,
        np.inf,
        np.inf,
    )
    if len(feature_bounds) and max_left_count - min_left_count >= MIN_BOUNDED_POSITIONS:
        search_pass, workspace.bounds.seed_error[0] = SEED_PASS, np.inf
        feature_bounds[:] = np.inf
    n_tried = 0
    for i in range(len(features)):
        features[i] = i
    i = 0
    while True:  # One loop covers all passes and refinement, so `score_feature` is inlined once.
        if i < len(features) and n_tried < params.max_features:
            if params.max_features < len(features):
                swap_index = i + int(draw_uniform(splitmix64(node["seed"], 3), i) * (len(features) - i))
                features[i], features[swap_index] = features[swap_index], features[i]
            feature, i = np.int64(features[i]).item(), i + 1
            range_start, range_stop = min_left_count, max_left_count
            if search_pass == PRUNED_PASS:
                cutoff = add_safety_margin(min(seed_error, best.error), workspace.total, size)
                if feature_bounds[feature] > cutoff:
                    continue
        elif search_pass == SEED_PASS and workspace.bounds.seed_error[0] < np.inf:
            # The seed is only a cutoff: ties must go to the first position in the order of a full pass.
            search_pass, seed_error, best, i, n_tried = PRUNED_PASS, best.error, no_split, 0, 0
            continue
        elif params.refine_threshold and best.neighbor_gap * count > MIN_REFINEMENT_GAP * max(
            best.error, 0.0
        ):
            # The error rises sharply next to the best position, as at a discontinuity: rescan that range.
            feature, rows = best.feature, state.order[best.feature, node["start"] : node["stop"]]
            range_start = max(
                min_left_count,
                sum_counts(state.data, rows, 0, best.previous_position, params.has_unit_counts),
            )
            range_stop = min(
                max_left_count, sum_counts(state.data, rows, 0, best.next_position, params.has_unit_counts)
            )
            best = SplitInfo(
                feature, best.split_position, best.error, best.previous_position, best.next_position, 0.0
            )
        else:
            return best
        n_positions = score_feature(
            state, node_id, feature, range_start, range_stop, params, workspace, size, search_pass, cutoff
        )
        if search_pass == SEED_PASS:
            for score in state.scores[node["start"] : node["start"] + n_positions]:
                if score < feature_bounds[feature]:
                    feature_bounds[feature] = score
        best = _update_best_split(best, state, node_id, feature, n_positions)
        n_tried = n_tried + (n_positions > 0)
