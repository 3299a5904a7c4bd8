"""The threshold scan of the iterative criteria: bslr, plr and gblr."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.iterative_solvers import (
    compute_coordinate_step,
    take_coordinate_step,
    take_gradient_step,
    update_gradient,
)
from leaffit.kernels.trees.moments import add_rows, add_rows_to_marginals, read_marginals
from leaffit.kernels.trees.regression_state import (
    RegressionState,
    center_marginals,
    center_products,
    find_best_coordinate,
    set_min_squares,
    update_best_gains,
    view_regression_state,
)
from leaffit.kernels.trees.scan import ThresholdScan, get_nth_position, get_row_slice
from leaffit.kernels.trees.simd import LANES, find_tagged_argmax, load, splat, store


@inlined
def _load_covariances(
    scan: ThresholdScan, regression: RegressionState, is_remainder: bool, j: int, i: int
) -> np.ndarray:
    prefix = load(scan.prefix, (j, i))
    return center_products(load(scan.total, (j, i)) - prefix if is_remainder else prefix, i, j, regression)


@inlined
def _take_side_step(
    scan: ThresholdScan, regression: RegressionState, is_remainder: bool, j: np.uint32
) -> tuple[float, np.uint32]:
    """Take a coordinate step along column `j`; return its gain and the next best column."""
    (step, gain), best = compute_coordinate_step(regression, j), splat(0.0)
    for i in range(0, scan.size - 1, LANES):
        best = update_best_gains(
            best,
            update_gradient(step, _load_covariances(scan, regression, is_remainder, j, i), i, regression),
            i,
            regression,
        )
    return gain, np.uint32(find_tagged_argmax(best))


@inlined
def _compute_coordinate_gain(
    scan: ThresholdScan, prefix: RegressionState, remainder: RegressionState, n_steps: int
) -> float:
    """Return the gain of `n_steps` steps on each side. Interleaving the sides hides instruction latency."""
    prefix_best = find_best_coordinate(prefix, scan.size)
    remainder_best = find_best_coordinate(remainder, scan.size)
    gain = 0.0
    for _ in range(n_steps - 1):
        prefix_gain, prefix_best = _take_side_step(scan, prefix, False, prefix_best)
        remainder_gain, remainder_best = _take_side_step(scan, remainder, True, remainder_best)
        gain += prefix_gain + remainder_gain
    return (
        gain
        + compute_coordinate_step(prefix, prefix_best)[1]
        + compute_coordinate_step(remainder, remainder_best)[1]
    )


@inlined
def _compute_gradient_gain(
    scan: ThresholdScan, prefix: RegressionState, remainder: RegressionState, n_steps: int
) -> float:
    for j in range(1, np.uint32(scan.size - 1)):
        for i in range(0, scan.size - 1, LANES):
            store(prefix.matrix, (j, i), _load_covariances(scan, prefix, False, j, i))
            store(remainder.matrix, (j, i), _load_covariances(scan, remainder, True, j, i))
    gain = take_coordinate_step(scan.size, prefix) + take_coordinate_step(scan.size, remainder)
    for _ in range(n_steps):
        gain += take_gradient_step(scan.size, prefix) + take_gradient_step(scan.size, remainder)
    return gain


@kernel
def scan_iterative(
    scan: ThresholdScan,
    side_buffers: np.ndarray,
    total_marginals: np.ndarray,
    n_steps: int,
    uses_gradient_steps: bool,
    column_tolerance: float,
    prefix_errors: np.ndarray,
) -> None:
    """Score each position after `n_steps` solver steps. One coordinate step (bslr) costs O(d) per row.

    Unless `prefix_errors` is empty, it receives the prefix's error after one coordinate step.
    """
    prefix = view_regression_state(side_buffers[0], scan.positions)
    remainder = view_regression_state(side_buffers[1], scan.positions)
    size = scan.size
    position = 0
    needs_matrix = n_steps > 1 or uses_gradient_steps
    read_marginals(scan.total, size, total_marginals)
    set_min_squares(total_marginals, size, prefix, column_tolerance)
    set_min_squares(total_marginals, size, remainder, column_tolerance)
    for marginal in range(3):
        for i in range(0, size, LANES):
            store(prefix.marginals, (marginal, i), splat(0.0))
    # The solvers read whole rows, so these moments are stored as full symmetric matrices.
    for j in range(np.uint32((size + 3) & -4 if needs_matrix else 0)):
        for i in range(0, size, LANES):
            store(scan.prefix, (j, i), splat(0.0))
            store(prefix.matrix, (j, i), splat(0.0))
            store(remainder.matrix, (j, i), splat(0.0))
        for i in range(j):
            scan.total[j, i] = scan.total[i, j]
    for rank in range(len(scan.positions)):
        previous, (index, position) = position, get_nth_position(scan, rank)
        rows = scan.rows[get_row_slice(scan, previous, position)]
        add_rows_to_marginals(prefix.marginals, scan.design, rows, size)
        if needs_matrix:
            add_rows(scan.prefix, scan.design, rows, size - 1, True)
        for marginal in range(3):
            for i in range(0, size, LANES):
                store(
                    remainder.marginals,
                    (marginal, i),
                    load(total_marginals, (marginal, i)) - load(prefix.marginals, (marginal, i)),
                )
        prefix_error = center_marginals(size, prefix)
        error = prefix_error + center_marginals(size, remainder)
        if len(prefix_errors):
            _, gain = compute_coordinate_step(prefix, find_best_coordinate(prefix, size))
            prefix_errors[index] = prefix_error - gain
        if uses_gradient_steps:
            scan.scores[index] = error - _compute_gradient_gain(scan, prefix, remainder, n_steps)
        else:
            scan.scores[index] = error - _compute_coordinate_gain(scan, prefix, remainder, n_steps)
