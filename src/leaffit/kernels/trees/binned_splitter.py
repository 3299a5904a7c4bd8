"""Finds one node's best split on binned columns: histograms rank them, and the exact scan decides."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.binned_scan import score_binned_column
from leaffit.kernels.trees.design_matrix import select_strongest_regressors
from leaffit.kernels.trees.histogram_scan import scan_category_slots, scan_ordered_slots
from leaffit.kernels.trees.histogram_state import SLOT_SHIFT, HistogramWorkspace
from leaffit.kernels.trees.histograms import (
    FIRST_REGRESSOR_LANE,
    accumulate_histograms,
    compute_bin_ranges,
    fill_whitened_design,
)
from leaffit.kernels.trees.moments import add_rows, clear_moments
from leaffit.kernels.trees.regression_state import TIE_TOLERANCE
from leaffit.kernels.trees.rng import draw_uniform, splitmix64
from leaffit.kernels.trees.simd import LANES
from leaffit.kernels.trees.splitter import MIN_REFINEMENT_GAP
from leaffit.kernels.trees.state import LEAF, ThreadWorkspace, TreeBuildState, TreeParams

_SLOT_UNIT = 1 << SLOT_SHIFT
# Gains are in units of the node's error per sample. A subset costs this, times the logarithm of the number of
# categories, for each category that it assigns.
_SUBSET_PENALTY = 0.4
_NOISE_GAIN = 30.0  # The best split of pure noise rarely gains more.


@inlined
def _map_bins_to_slots(search: np.void, low: float, high: float, phase: float) -> None:
    """Space the boundaries of the slots evenly between the bins `low` and `high`, shifted by `phase`."""
    search["multiplier"] = int((search["n_slots"] - 1) * _SLOT_UNIT / (high - low))
    offset = int((search["first_slot"] + phase) * _SLOT_UNIT)
    search["addend"] = offset - int(low) * search["multiplier"]


@inlined
def _sample_columns(seed: np.uint64, params: TreeParams, histograms: HistogramWorkspace) -> int:
    """Fill `histograms.sampled` with columns that vary in the node, map their slots, and count them."""
    sampled, ranges, n_varying = histograms.sampled, histograms.bin_ranges, 0
    for column in range(len(sampled)):
        sampled[n_varying] = column
        n_varying += ranges[0, column] < ranges[1, column]
    for i in range(min(n_varying, params.max_features)):
        if params.max_features < n_varying:
            swap_index = i + int(draw_uniform(splitmix64(seed, 3), i) * (n_varying - i))
            sampled[i], sampled[swap_index] = sampled[swap_index], sampled[i]
        column = sampled[i]
        search = histograms.searches[column]
        if histograms.columns.n_codes[column]:
            search["multiplier"], search["addend"] = _SLOT_UNIT, search["first_slot"] * _SLOT_UNIT
        else:
            phase = draw_uniform(splitmix64(seed, 2), np.int64(column)) if params.random_thresholds else 0.5
            _map_bins_to_slots(search, ranges[0, column], ranges[1, column], 0.01 + 0.98 * phase)
    return min(n_varying, params.max_features)


@inlined
def _score_histogram(column: int, params: TreeParams, histograms: HistogramWorkspace) -> None:
    search = histograms.searches[column]
    slot_range = slice(search["first_slot"], search["first_slot"] + search["n_slots"])
    slots = histograms.histogram[slot_range]
    if histograms.columns.n_codes[column]:
        gain, n_effective = scan_category_slots(
            slots,
            params.min_leaf_count,
            params.split_ridge,
            histograms.slot_keys,
            histograms.slot_order,
            histograms.groups[slot_range],
        )
        search["penalty"] = _SUBSET_PENALTY * np.log(search["n_slots"]) * max(n_effective - 2.0, 0.0)
        search["gain"] = gain - search["penalty"]
    else:
        search["gain"], search["boundary"] = scan_ordered_slots(
            slots, params.min_leaf_count, params.split_ridge, histograms.prefixes
        )


@inlined
def _pop_best_column(sampled: np.ndarray, searches: np.ndarray, count: float) -> tuple[int, float]:
    """Zero the highest positive gain, and return its column and value. The column is LEAF if none is."""
    best, best_gain = LEAF, 0.0
    for column in sampled:
        if searches[column]["gain"] > best_gain + TIE_TOLERANCE * count:
            best, best_gain = np.int64(column).item(), searches[column]["gain"]
    if best != LEAF:
        searches[best]["gain"] = 0.0
    return best, best_gain


@inlined
def _narrow_slots(search: np.void) -> bool:
    """Spread the slots over the two that adjoin the boundary. Return False if they cannot be narrower."""
    if search["multiplier"] >= _SLOT_UNIT or search["n_slots"] < 5:
        return False
    boundary = (search["first_slot"] + search["boundary"] + 1) * _SLOT_UNIT - search["addend"]
    # An integer factor keeps the boundary exactly, so the error cannot rise.
    factor = (search["n_slots"] - 1) // 2
    search["multiplier"] *= factor
    search["boundary"] = search["n_slots"] // 2 - 1
    search["addend"] = (search["first_slot"] + search["boundary"] + 1) * _SLOT_UNIT - boundary * factor
    return True


@kernel
def find_binned_split(
    state: TreeBuildState,
    node_id: int,
    params: TreeParams,
    workspace: ThreadWorkspace,
    histograms: HistogramWorkspace,
    moment_size: int,
) -> tuple[int, float]:
    """Return the best column, or LEAF, and its error. The split is left in `histograms.searches`."""
    node, searches, bins = state.build_nodes[node_id], histograms.searches, histograms.columns.bins
    rows, count = state.order[-1, node["start"] : node["stop"]], node["count"]
    design = state.design[node["start"] : node["stop"]]
    compute_bin_ranges(bins, rows, histograms.bin_ranges)
    sampled = histograms.sampled[: _sample_columns(node["seed"], params, histograms)]
    stop_lane = select_strongest_regressors(
        state, node_id, params.split_regressors, workspace, moment_size, FIRST_REGRESSOR_LANE
    )
    fill_whitened_design(
        state.data,
        rows,
        count,
        node["error"],
        workspace.moment_buffer,
        workspace.regression,
        stop_lane,
        histograms.whitening,
        design,
    )
    accumulate_histograms(
        design, state.data.counts, bins, rows, stop_lane, sampled, searches, histograms.histogram
    )
    for column in sampled:
        _score_histogram(column, params, histograms)
    best, gain = _pop_best_column(sampled, searches, count)
    if best == LEAF or (params.min_exact_gain > 0.0 and gain < params.min_exact_gain * count + _NOISE_GAIN):
        return best, count - gain
    clear_moments(workspace.total, LANES)
    add_rows(workspace.total, design, histograms.positions[: len(rows)], LANES, False)
    candidate, best_error, best_gap, n_scored = best, np.inf, 0.0, 0
    while (
        True
    ):  # One loop covers the candidates and the refinement, so `score_binned_column` is inlined once.
        error, gap = score_binned_column(state, node_id, candidate, params, workspace, histograms)
        if candidate == best or error < best_error - TIE_TOLERANCE * count:
            best, best_error, best_gap = candidate, error, gap
        n_scored += 1
        candidate = (
            _pop_best_column(sampled, searches, count)[0] if n_scored < params.n_exact_features else LEAF
        )
        if candidate == LEAF:
            # The error rises sharply next to the best boundary, as at a discontinuity: rescan that range.
            is_sharp = params.refine_threshold and best_gap * count > MIN_REFINEMENT_GAP * max(
                best_error, 0.0
            )
            if not (is_sharp and _narrow_slots(searches[best])):
                return best if best_error < np.inf else LEAF, best_error
            candidate, n_scored = best, params.n_exact_features
