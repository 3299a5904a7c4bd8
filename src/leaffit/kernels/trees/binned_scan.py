"""Runs the exact scan on a binned column, with one candidate position per boundary between its groups."""

import numpy as np

from leaffit.kernels.trees import inlined
from leaffit.kernels.trees.design_matrix import SPLIT_FEATURE_COLUMN
from leaffit.kernels.trees.histogram_state import SLOT_SHIFT, HistogramWorkspace
from leaffit.kernels.trees.regression_state import TIE_TOLERANCE
from leaffit.kernels.trees.scan import ThresholdScan, scan_one_vector
from leaffit.kernels.trees.simd import LANES, load, splat, store
from leaffit.kernels.trees.state import ThreadWorkspace, TreeBuildState, TreeParams
from leaffit.kernels.trees.thresholds import COUNT_TOLERANCE


@inlined
def get_group(search: np.void, groups: np.ndarray, bin_index: int) -> int:
    """Return the group of a bin. A bin beyond a refined range is in the first or the last slot."""
    slot = (bin_index * search["multiplier"] + search["addend"]) >> SLOT_SHIFT
    return groups[
        np.uint64(min(max(slot, search["first_slot"]), search["first_slot"] + search["n_slots"] - 1))
    ]


@inlined
def _fill_split_feature_column(
    values: np.ndarray, rows: np.ndarray, design: np.ndarray, total: np.ndarray, scale: float
) -> float:
    """Write `scale` times the rows' values to their design rows, update `total`, and return the variance."""
    products, square_sum, origin = splat(0.0), 0.0, values[rows[0]]
    for position in range(len(rows)):
        value = (values[rows[position]] - origin) * design[position, 0] * scale
        products = products + splat(value) * load(design, (position, 0))
        square_sum += value * value
        design[position, SPLIT_FEATURE_COLUMN] = value
    store(total, (SPLIT_FEATURE_COLUMN, 0), products)
    column_sum = total[0, SPLIT_FEATURE_COLUMN] = total[SPLIT_FEATURE_COLUMN, 0]
    total[SPLIT_FEATURE_COLUMN, SPLIT_FEATURE_COLUMN] = square_sum
    return (square_sum - column_sum * column_sum / total[0, 0]) / total[0, 0]


@inlined
def _sort_by_group(
    state: TreeBuildState,
    node_id: int,
    column: int,
    min_count: float,
    row_groups: np.ndarray,
    histograms: HistogramWorkspace,
) -> int:
    """Counting-sort the node's positions into `state.split_positions`, and return the number of candidates.

    `histograms.slot_order` receives each candidate's split position, and `slot_keys` its last left group.
    """
    node, search, columns = state.build_nodes[node_id], histograms.searches[column], histograms.columns
    rows, sorted_positions = (
        state.order[-1, node["start"] : node["stop"]],
        state.split_positions[node["start"] :],
    )
    offsets, positions, group_counts = histograms.group_offsets, histograms.slot_order, histograms.slot_keys
    n_groups = 2 if columns.n_codes[column] else search["n_slots"]
    for group in range(n_groups):
        offsets[group + 1], group_counts[group] = 0, 0.0
    for position in range(len(rows)):
        row = rows[position]
        group = row_groups[position] = get_group(
            search, histograms.groups, columns.bins[row, np.uint32(column)]
        )
        offsets[np.uint32(group + 1)] += 1
        group_counts[np.uint32(group)] += state.data.counts[row]
    n_positions, left_count, offsets[0] = 0, 0.0, 0
    for group in range(n_groups):
        is_occupied, left_count = offsets[group + 1] > 0, left_count + group_counts[group]
        offsets[group + 1] += offsets[group]
        positions[n_positions], group_counts[n_positions] = offsets[group + 1], group
        n_positions += is_occupied & (
            min(left_count, node["count"] - left_count) >= min_count - COUNT_TOLERANCE
        )
    for position in range(len(rows)):
        sorted_positions[offsets[row_groups[position]]] = position
        offsets[row_groups[position]] += 1
    return n_positions


@inlined
def score_binned_column(
    state: TreeBuildState,
    node_id: int,
    column: int,
    params: TreeParams,
    workspace: ThreadWorkspace,
    histograms: HistogramWorkspace,
) -> tuple[float, float]:
    """Set the column's boundary by least squares. Return its error, and the rise at adjacent boundaries."""
    node, search, columns = state.build_nodes[node_id], histograms.searches[column], histograms.columns
    start, stop, count = node["start"], node["stop"], node["count"]
    n_positions = _sort_by_group(
        state, node_id, column, params.min_leaf_count, workspace.goes_left, histograms
    )
    if n_positions == 0:
        return np.inf, 0.0
    design, scores, positions = (
        state.design[start:],
        state.scores[start:],
        histograms.slot_order[:n_positions],
    )
    variance = _fill_split_feature_column(
        state.data.X[:, columns.features[column]],
        state.order[-1, start:stop],
        design,
        workspace.total,
        0.0 if columns.n_codes[column] else 1.0,  # A category code is no regressor.
    )
    is_reversed = np.int64(positions[0]) + positions[-1] > stop - start
    scan = ThresholdScan(
        design,
        state.split_positions[start:stop],
        positions,
        scores,
        workspace.total,
        workspace.prefix,
        LANES,
        is_reversed,
    )
    ridge = params.split_ridge
    scan_one_vector(scan, workspace.systems, ridge, ridge * variance if variance > 0.0 else 1.0)
    best, error = 0, np.inf
    for candidate in range(n_positions):
        if -count < scores[candidate] < error - TIE_TOLERANCE * count:
            best, error = candidate, scores[candidate]
    search["boundary"] = int(histograms.slot_keys[best])
    neighbor_error = max(scores[max(best - 1, 0)], scores[min(best + 1, n_positions - 1)])
    return error + search["penalty"], neighbor_error - error
