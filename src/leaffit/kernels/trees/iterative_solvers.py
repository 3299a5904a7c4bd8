"""The iterations of bslr, plr and gblr (dissertation, section 3.3.2), on a centered `RegressionState`."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.regression_state import RegressionState, fill_covariance_row, find_best_coordinate
from leaffit.kernels.trees.simd import LANES, load, select_if_greater, splat, store, sum_lanes


@inlined
def compute_coordinate_step(regression: RegressionState, j: int) -> tuple[float, float]:
    """Return the optimal change of coefficient `j`, and the resulting error reduction."""
    step = regression.gradient[j] * regression.inverse_squares[j]
    return step, step * regression.gradient[j]


@inlined
def update_gradient(step: float, row: np.ndarray, i: int, regression: RegressionState) -> np.ndarray:
    """Subtract `step * row` from the eight gradient entries at `i`, and return them."""
    gradient = load(regression.gradient, (i,)) - splat(step) * row
    store(regression.gradient, (i,), gradient)
    return gradient


@kernel
def fill_covariance_matrix(moments: np.ndarray, size: int, regression: RegressionState) -> None:
    """Write S to `regression.matrix`, where the step functions read it."""
    for j in range(np.uint32(size - 1)):
        fill_covariance_row(moments, size, regression, j, j)


@kernel
def take_coordinate_step(size: int, regression: RegressionState) -> float:
    """Update the coefficient with the largest gain (bslr, or one plr iteration), and return the gain."""
    j, zero = find_best_coordinate(regression, size), splat(0.0)
    step, gain = compute_coordinate_step(regression, j)
    regression.coef[j] += step
    for i in range(0, size - 1, LANES):
        row = select_if_greater(
            load(regression.sum_of_squares, (i,)), zero, load(regression.matrix, (j, i)), zero
        )
        update_gradient(step, row, i, regression)
    return gain


@inlined
def take_gradient_step(size: int, regression: RegressionState) -> float:
    """Take one steepest-descent step with exact line search (one gblr iteration), and return the gain."""
    target_index, zero = np.uint32(size - 1), splat(0.0)
    gradient, hessian_product = regression.gradient, regression.step
    squared_norms = curvatures = zero
    for i in range(0, target_index, LANES):
        # Independent accumulators hide the latency of addition.
        a = b = c = d = zero
        for j in range(0, target_index, 4):
            a = a + splat(gradient[np.uint32(j)]) * load(regression.matrix, (j, i))
            b = b + splat(gradient[np.uint32(j + 1)]) * load(regression.matrix, (j + 1, i))
            c = c + splat(gradient[np.uint32(j + 2)]) * load(regression.matrix, (j + 2, i))
            d = d + splat(gradient[np.uint32(j + 3)]) * load(regression.matrix, (j + 3, i))
        product = select_if_greater(load(regression.sum_of_squares, (i,)), zero, (a + b) + (c + d), zero)
        gradient_lanes = load(gradient, (i,))
        store(hessian_product, (i,), product)
        squared_norms = squared_norms + gradient_lanes * gradient_lanes
        curvatures = curvatures + gradient_lanes * product
    squared_norm, curvature = sum_lanes(squared_norms), sum_lanes(curvatures)
    if not 0.0 < curvature < np.inf:
        return 0.0
    step = squared_norm / curvature
    for i in range(0, target_index, LANES):
        store(regression.coef, (i,), load(regression.coef, (i,)) + splat(step) * load(gradient, (i,)))
        update_gradient(step, load(hessian_product, (i,)), i, regression)
    return step * squared_norm
