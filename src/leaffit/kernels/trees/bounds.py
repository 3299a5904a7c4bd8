"""Lower bounds that let the exact search skip blocks of split positions and still select the same split.

A least-squares error never decreases when rows are added, and no criterion's estimate is below it. The left
error at a block's first position plus the right error at its end therefore bounds the whole block. The
ols and bslr errors are monotonic themselves, so they are their own bounds.

A node is searched in two passes. `SEED_PASS` bounds coarse blocks of every feature and scores a few
positions, whose lowest error is the cutoff. `PRUNED_PASS` scores the positions whose bound is within it.
"""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.criteria import LEAST_SQUARES_SCAN
from leaffit.kernels.trees.iterative_scan import scan_iterative
from leaffit.kernels.trees.scan import ThresholdScan, replace_positions, scan_least_squares
from leaffit.kernels.trees.state import MAX_COARSE_BLOCKS, BoundBuffers, ThreadWorkspace, TreeParams

FULL_PASS, SEED_PASS, PRUNED_PASS = range(3)
MIN_BOUNDED_POSITIONS = 48  # Fewer positions are cheaper to score than to bound.
_MIN_COARSE_STRIDE = 16
_ROW_COST = 0.06  # The time to accumulate one row, relative to scoring one position.
# Replaces CONSTANT_COLUMN_TOLERANCE in a bound, which must use every column that the criterion can use.
_BOUND_COLUMN_TOLERANCE = 1e-14
# The cutoff's margin for rounding and ties, relative to the node's error and to the target's sum of squares.
_ERROR_MARGIN, _TARGET_MARGIN = 1e-5, 1e-7


@inlined
def add_safety_margin(error: float, total: np.ndarray, size: int) -> float:
    """Return the cutoff: a position with a larger bound can neither beat `error` nor tie with it."""
    return error + _ERROR_MARGIN * total[0, 0] + _TARGET_MARGIN * total[size - 1, size - 1]


@inlined
def _estimate_bound_cost(params: TreeParams, size: int) -> float:
    """Return the approximate time of one bound, relative to scoring one position."""
    if params.criterion.scan == LEAST_SQUARES_SCAN or params.criterion.is_single_step:
        return 1.0
    return size / (params.n_iter + 1) * (0.25 if params.criterion.uses_gradient_steps else 1.0)


@inlined
def _get_coarse_stride(n_positions: int, bound_cost: float) -> int:
    stride = _MIN_COARSE_STRIDE
    while stride * MAX_COARSE_BLOCKS < n_positions or stride < _MIN_COARSE_STRIDE * bound_cost:
        stride *= 2
    return stride


@inlined
def _compute_block_bounds(
    scan: ThresholdScan,
    stride: int,
    params: TreeParams,
    workspace: ThreadWorkspace,
    ridge: float,
    first_ridge: float,
) -> int:
    """Bound each block of `stride` positions in `workspace.bounds`, and return the number of blocks."""
    buffers, n_blocks = workspace.bounds, (len(scan.positions) + stride - 1) // stride
    for block in range(n_blocks + 1):
        buffers.edges[block] = scan.positions[min(block * stride, len(scan.positions) - 1)]
    edge_scan = replace_positions(scan, buffers.edges[: n_blocks + 1], buffers.edge_errors)
    errors, prefix_errors = buffers.edge_errors, buffers.block_bounds
    if params.criterion.is_single_step:
        n_steps, uses_gradient_steps = np.int64(1), np.bool_(False)
        scan_iterative(
            edge_scan,
            workspace.side_buffers,
            workspace.total_marginals,
            n_steps,
            uses_gradient_steps,
            _BOUND_COLUMN_TOLERANCE,
            prefix_errors,
        )
    else:
        relative_ridge = 0.0
        if params.criterion.scan != LEAST_SQUARES_SCAN:
            ridge, first_ridge, relative_ridge = 0.0, 0.0, _BOUND_COLUMN_TOLERANCE
        scan_least_squares(edge_scan, workspace.systems, ridge, first_ridge, relative_ridge, prefix_errors)
    for block in range(n_blocks):
        inner, outer = (block + 1, block) if scan.is_reversed else (block, block + 1)
        bound = prefix_errors[inner] + (errors[outer] - prefix_errors[outer])
        buffers.block_bounds[block] = bound if bound < np.inf else -np.inf  # NaN bounds nothing.
    return n_blocks


@inlined
def _keep_blocks(positions: np.ndarray, stride: int, block_bounds: np.ndarray, cutoff: float) -> int:
    """Move the positions of the blocks within `cutoff` to the front, and return their number."""
    n_kept = 0
    for start in range(0, len(positions), stride):
        if block_bounds[start // stride] <= cutoff:
            for index in range(start, min(start + stride, len(positions))):
                positions[n_kept] = positions[index]
                n_kept += 1
    return n_kept


@inlined
def _choose_fine_stride(
    scan: ThresholdScan, buffers: BoundBuffers, feature: int, stride: int, bound_cost: float, cutoff: float
) -> int:
    """Return the stride with the largest predicted saving in the kept blocks, or 0 if none saves time.

    A bound's distance below the error at its block's edges is about proportional to the stride.
    """
    n_blocks = (len(scan.positions) + stride - 1) // stride
    best_stride, best_saving, fine_stride = 0, _ROW_COST * len(scan.rows), stride // 2
    while fine_stride >= 2:
        saving = 0.0
        for block in range(n_blocks):
            bound, error = buffers.coarse_bounds[feature, block], buffers.coarse_errors[feature, block]
            if bound <= cutoff:
                is_pruned = (error - cutoff) * stride > 1.5 * (error - bound) * fine_stride
                saving += stride * (is_pruned - bound_cost / fine_stride)
        if saving > best_saving:
            best_stride, best_saving = fine_stride, saving
        fine_stride //= 2
    return best_stride


@inlined
def _store_coarse_bounds(buffers: BoundBuffers, feature: int, n_blocks: int, positions: np.ndarray) -> int:
    """Store the feature's bounds. If it is the most promising so far, select its block edges as seeds."""
    min_bound = min_error = np.inf
    for block in range(n_blocks):
        bound = buffers.coarse_bounds[feature, block] = buffers.block_bounds[block]
        error = 0.5 * (buffers.edge_errors[block] + buffers.edge_errors[block + 1])
        buffers.coarse_errors[feature, block] = error
        min_bound, min_error = min(min_bound, bound), min(min_error, error if error < np.inf else 0.0)
    buffers.feature_bounds[feature] = min_bound
    if min_error >= buffers.seed_error[0]:
        return 0
    buffers.seed_error[0] = min_error
    for block in range(n_blocks + 1):
        positions[block] = buffers.edges[block]
    return n_blocks + 1


@kernel
def select_positions(
    scan: ThresholdScan,
    feature: int,
    search_pass: int,
    cutoff: float,
    params: TreeParams,
    workspace: ThreadWorkspace,
    ridge: float,
    first_ridge: float,
) -> int:
    """Move the positions that `search_pass` must score to the front of `scan.positions`; return the count."""
    buffers, n_positions = workspace.bounds, len(scan.positions)
    bound_cost = _estimate_bound_cost(params, scan.size)
    stride = _get_coarse_stride(n_positions, bound_cost)
    if n_positions < max(MIN_BOUNDED_POSITIONS, stride, 3 * _ROW_COST * len(scan.rows)):
        return n_positions
    if search_pass == PRUNED_PASS:
        fine_stride = _choose_fine_stride(scan, buffers, feature, stride, bound_cost, cutoff)
        n_positions = _keep_blocks(scan.positions, stride, buffers.coarse_bounds[feature], cutoff)
        if fine_stride == 0:
            return n_positions
        scan, stride = replace_positions(scan, scan.positions[:n_positions], scan.scores), fine_stride
    n_blocks = _compute_block_bounds(scan, stride, params, workspace, ridge, first_ridge)
    if search_pass == SEED_PASS:
        return _store_coarse_bounds(buffers, feature, n_blocks, scan.positions)
    return _keep_blocks(scan.positions, stride, buffers.block_bounds, cutoff)
