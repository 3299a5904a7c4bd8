"""Predicts many rows at once: groups them by leaf, then evaluates each leaf's model on eight at a time.

The results are bit for bit those of `tree_arrays.add_predictions`. Indices are unsigned in the inner loops,
which removes numba's handling of negative ones.
"""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.byte_traversal import MAX_LEAF_COUNT, find_leaf_numbers
from leaffit.kernels.trees.row_vectors import (
    ALL_LANES,
    TILE_ROW_COUNT,
    add_product,
    compare_greater,
    copy_range,
    copy_selected,
    gather,
    load_indices,
    scatter,
)
from leaffit.kernels.trees.simd import LANES, allocate_aligned_zeros, select_if_greater, splat
from leaffit.kernels.trees.state import LEAF
from leaffit.kernels.trees.tree_arrays import goes_right

# The rows of the index buffer. Group i has node _GROUP_NODES[i], and ends at _ROWS[_GROUP_STOPS[i]].
_INDEX_BUFFER_COUNT = 6
_ROWS, _GROUP_NODES, _GROUP_STOPS, _SCRATCH_A, _SCRATCH_B, _SCRATCH_C = range(_INDEX_BUFFER_COUNT)


def allocate_batch_buffers(n_rows: int, n_byte_columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `byte_columns`, `indices` and `values` for blocks of `n_rows` rows, a whole number of tiles."""
    shape = n_rows // TILE_ROW_COUNT, n_byte_columns, TILE_ROW_COUNT // 8
    byte_columns = (allocate_aligned_zeros(*shape) if n_byte_columns else np.empty(shape)).view(np.uint8)
    indices = np.empty((_INDEX_BUFFER_COUNT, max(n_rows, MAX_LEAF_COUNT) + 2 * LANES), np.uint32)
    return byte_columns, indices, np.empty(n_rows)


@inlined
def _group_by_partitioning(
    tree: np.ndarray, subsets: np.ndarray, X: np.ndarray, max_depth: int, indices: np.ndarray
) -> int:
    """Partition the rows at each split, depth first, and return the number of groups."""
    rows, right_rows = indices[_ROWS], indices[_SCRATCH_A]
    stack_nodes, stack_stops = indices[_SCRATCH_B], indices[_SCRATCH_C]
    for i in range(len(X) + LANES):
        rows[i] = min(i, len(X) - 1)
    node_id, start, stop, stack_size, n_groups = 0, 0, len(X), 0, 0
    while True:
        node = tree[node_id]
        if node["feature"] != LEAF and node["depth"] < max_depth:
            feature, threshold, subset = np.uint64(node["feature"]), node["threshold"], node["subset"]
            # Whole vectors extend beyond `stop`, so the rows there are saved first and restored last.
            copy_range(rows, stop, LANES, right_rows, 0)
            middle, right_stop = start, LANES
            for i in range(start, stop, LANES):
                vector_rows, mask = load_indices(rows, i), 0
                if subset == 0:
                    mask = compare_greater(gather(X, vector_rows, feature), splat(threshold))
                else:
                    for lane, row in enumerate(vector_rows):
                        mask |= goes_right(threshold, subset, subsets, X[row, feature]) << lane
                in_range = ALL_LANES >> max(i + LANES - stop, 0)
                right_stop = copy_selected(rows, i, mask & in_range, right_rows, right_stop)
                middle = copy_selected(rows, i, ~mask & in_range, rows, middle)
            copy_range(right_rows, LANES, stop - middle, rows, middle)
            copy_range(right_rows, 0, LANES, rows, stop)
            stack_nodes[stack_size], stack_stops[stack_size] = node_id + node["to_right"], stop
            stack_size += middle < stop
            node_id, stop = node_id + 1, middle
            if start < stop:
                continue
        else:
            indices[_GROUP_NODES, n_groups], indices[_GROUP_STOPS, n_groups] = node_id, stop
            n_groups += 1
        if stack_size == 0:
            return n_groups
        stack_size -= 1
        node_id, start, stop = (
            np.int64(stack_nodes[stack_size]).item(),
            stop,
            np.int64(stack_stops[stack_size]).item(),
        )


@inlined
def _group_by_sorting(tree: np.ndarray, leaves: np.ndarray, n_rows: int, indices: np.ndarray) -> int:
    """Counting-sort the rows by their leaf numbers, and return the number of groups."""
    rows, stops = indices[_ROWS], indices[_GROUP_STOPS]
    starts, ranks = indices[_SCRATCH_B], indices[_SCRATCH_C]
    n_groups = 0
    for node_id in range(len(tree)):
        indices[_GROUP_NODES, np.uint64(n_groups)], stops[np.uint64(n_groups)] = node_id, 0
        n_groups += tree[node_id]["feature"] == LEAF
    # The rows that fill the last vector form one more group.
    stops[n_groups] = 0
    for lane in range(LANES):
        leaves[n_rows + lane] = n_groups
    # Each vector's loads precede its stores, since some processors delay a load until the addresses of all
    # earlier stores are known.
    for first in range(0, n_rows, LANES):
        for lane, leaf in enumerate(load_indices(leaves, first)):
            rank = stops[leaf]
            stops[leaf], ranks[np.uint64(first + lane)] = rank + 1, rank
    stop = 0
    for group in range(n_groups + 1):
        starts[group] = stop
        stop += stops[group]
        stops[group] = stop
    for row in range(n_rows + -n_rows % LANES):
        ranks[row] += starts[leaves[row]]
    for first in range(0, n_rows, LANES):
        for lane, position in enumerate(load_indices(ranks, first)):
            rows[position] = first + lane
    return n_groups


@inlined
def _clip_lanes(values: np.ndarray, bounds: np.void) -> np.ndarray:
    low, high = splat(bounds["low"]), splat(bounds["high"])
    values = select_if_greater(values, low, values, low)
    return select_if_greater(high, values, values, high)


@kernel
def add_batch_predictions(
    nodes: np.ndarray,
    terms: np.ndarray,
    members: np.ndarray,
    subsets: np.ndarray,
    comparisons: np.ndarray,
    comparison_starts: np.ndarray,
    byte_columns: np.ndarray,
    X: np.ndarray,
    max_depth: int,
    out: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add each member's scaled prediction to its column of `out`.

    A member with comparisons finds its leaves in `byte_columns`; the others partition the rows of `X`.
    """
    rows, n_rows = indices[_ROWS], len(X)
    for index in range(len(members)):
        member = members[index]
        tree = nodes[member["root"] : members[index + 1]["root"] if index + 1 < len(members) else len(nodes)]
        tree_comparisons = comparisons[comparison_starts[index] : comparison_starts[index + 1]]
        if len(tree_comparisons):
            find_leaf_numbers(tree_comparisons, byte_columns, n_rows, indices[_SCRATCH_A])
            n_groups = _group_by_sorting(tree, indices[_SCRATCH_A], n_rows, indices)
        else:
            n_groups = _group_by_partitioning(tree, subsets[member["first_subset"] :], X, max_depth, indices)
        # A group's last vector extends into later groups, which then overwrite those values.
        for lane in range(LANES):
            rows[n_rows + lane] = rows[n_rows - 1]
        start = 0
        for group in range(n_groups):
            node, stop = tree[indices[_GROUP_NODES, group]], np.int64(indices[_GROUP_STOPS, group])
            first_term = member["first_term"] + node["first_term"]
            while start < stop:
                vector_rows, total = load_indices(rows, start), splat(node["intercept"])
                for k in range(node["n_terms"]):
                    term = terms[np.uint64(first_term + k)]
                    inputs = _clip_lanes(gather(X, vector_rows, term["feature"]), term)
                    total = add_product(total, splat(term["coef"]), inputs)
                scatter(values, vector_rows, _clip_lanes(total, node))
                start += LANES
            start = int(stop)
        output, scale = np.uint64(member["output"]), member["scale"]
        for row in range(n_rows):
            out[row, output] += scale * values[row]
