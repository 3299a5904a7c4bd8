"""The state shared by the linear solvers, each of which is a function of the moments alone.

With S, c and s the centered moments of x with x, x with y and y with y, the gradient is g = c - S coef.
Every solver starts from `center_moments` and writes its coefficients to `RegressionState.coef`.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.moments import CROSS, SQUARES, SUMS, read_marginals
from leaffit.kernels.trees.simd import (
    LANES,
    allocate_aligned_zeros,
    find_tagged_argmax,
    load,
    pad_to_lanes,
    select_if_greater,
    splat,
    store,
    tag_with_indices,
)

# A column is constant up to rounding if its centered moment is at most this fraction of its raw moment.
CONSTANT_COLUMN_TOLERANCE = 1e-11
# Gains within this relative tolerance tie and the first is selected, so rounding does not affect selection.
TIE_TOLERANCE = 1e-9
_UNDERFLOW_LIMIT = 1e-200


class RegressionState(NamedTuple):
    """The state of one regression, indexed by design column."""

    mean: np.ndarray
    sum_of_squares: np.ndarray  # S_jj, or 0 for an excluded column.
    unexplained_squares: np.ndarray  # The part of S_jj that the selected columns do not explain.
    inverse_squares: np.ndarray  # Its inverse, or 0 for a column that cannot be selected.
    gradient: np.ndarray
    coef: np.ndarray
    step: np.ndarray
    min_squares: np.ndarray  # A column is excluded unless S_jj exceeds this.
    marginals: np.ndarray
    matrix: np.ndarray
    selected: np.ndarray


def allocate_regression_state(n_columns: int) -> RegressionState:
    """Allocate the state of a regression on `n_columns` features."""
    return view_regression_state(
        allocate_regression_buffer(n_columns), np.zeros(pad_to_lanes(n_columns + 2), np.uint32)
    )


def allocate_regression_buffer(n_columns: int, *leading_shape: int) -> np.ndarray:
    """Allocate the single array that `view_regression_state` slices, with optional leading axes."""
    width = pad_to_lanes(n_columns + 2)
    return allocate_aligned_zeros(*leading_shape, 11 + width, width)


@register_jitable(_nrt=False, forceinline=True)
def view_regression_state(buffer: np.ndarray, selected: np.ndarray) -> RegressionState:
    """Return a state whose arrays are views of `buffer`; one array is cheaper to pass between kernels."""
    return RegressionState(
        buffer[0],
        buffer[1],
        buffer[2],
        buffer[3],
        buffer[4],
        buffer[5],
        buffer[6],
        buffer[7],
        buffer[8:11],
        buffer[11:],
        selected,
    )


@inlined
def set_min_squares(
    total_marginals: np.ndarray, size: int, regression: RegressionState, tolerance: float
) -> None:
    """Set the constant-column cutoffs from the marginals of the fitted rows, or of a superset of them."""
    store(regression.min_squares, ((size - 2) & -LANES,), splat(np.inf))
    for j in range(1, np.uint32(size - 1)):
        regression.min_squares[j] = tolerance * total_marginals[SQUARES, j] + _UNDERFLOW_LIMIT
    regression.min_squares[0] = np.inf


@inlined
def center_marginals(size: int, regression: RegressionState) -> float:
    """Initialize the constant model from `regression.marginals`, and return its squared error."""
    marginals, target_index, zero = regression.marginals, np.uint32(size - 1), splat(0.0)
    inverse_weight = 1.0 / marginals[SUMS, 0]
    mean = marginals[SUMS, target_index] * inverse_weight
    for j in range(0, target_index, LANES):
        sums, min_squares = load(marginals, (SUMS, j)), load(regression.min_squares, (j,))
        means = sums * splat(inverse_weight)
        sum_of_squares = load(marginals, (SQUARES, j)) - sums * means
        store(regression.mean, (j,), means)
        store(
            regression.sum_of_squares,
            (j,),
            select_if_greater(sum_of_squares, min_squares, sum_of_squares, zero),
        )
        store(
            regression.inverse_squares,
            (j,),
            select_if_greater(sum_of_squares, min_squares, splat(1.0) / sum_of_squares, zero),
        )
        gradient = load(marginals, (CROSS, j)) - sums * splat(mean)
        store(regression.gradient, (j,), select_if_greater(sum_of_squares, min_squares, gradient, zero))
    return max(marginals[SQUARES, target_index] - marginals[SUMS, target_index] * mean, 0.0)


@kernel
def center_moments(moments: np.ndarray, size: int, regression: RegressionState) -> float:
    """Initialize the constant model from `moments`, and return its squared error."""
    read_marginals(moments, size, regression.marginals)
    set_min_squares(regression.marginals, size, regression, CONSTANT_COLUMN_TOLERANCE)
    error = center_marginals(size, regression)
    for j in range(0, size - 1, LANES):
        store(regression.coef, (j,), splat(0.0))
    regression.mean[size - 1] = moments[0, size - 1] * (1.0 / moments[0, 0])
    return error


@inlined
def center_products(products: np.ndarray, i: int, j: int, regression: RegressionState) -> np.ndarray:
    """Return S[j, i:i + LANES], given the same entries of the uncentered moments."""
    return products - load(regression.marginals, (SUMS, i)) * splat(regression.mean[j])


@inlined
def fill_covariance_row(
    moments: np.ndarray, size: int, regression: RegressionState, j: int, output_row: int
) -> None:
    """Write row `j` of S to `regression.matrix[output_row]`."""
    # Only the upper triangle is stored, so entries left of the diagonal tile are read from column j.
    tile_start = np.uint32(j - j % LANES)
    for i in range(tile_start, size - 1, LANES):
        store(regression.matrix, (output_row, i), center_products(load(moments, (j, i)), i, j, regression))
    for i in range(tile_start):
        regression.matrix[output_row, i] = moments[i, j] - moments[0, i] * regression.mean[j]


@inlined
def update_best_gains(
    best: np.ndarray, gradient: np.ndarray, i: int, regression: RegressionState
) -> np.ndarray:
    """Return the lane-wise maximum of `best` and the tagged gains g_j^2 / S_jj from column `i` on."""
    gains = tag_with_indices(gradient * load(regression.inverse_squares, (i,)) * gradient, i)
    return select_if_greater(gains, best, gains, best)


@inlined
def find_best_coordinate(regression: RegressionState, size: int) -> np.uint32:
    """Return the first column with the largest gain, or 0 if no gain is positive."""
    best = splat(0.0)
    for i in range(0, size - 1, LANES):
        best = update_best_gains(best, load(regression.gradient, (i,)), i, regression)
    return np.uint32(find_tagged_argmax(best))


@inlined
def compute_intercept(origin: np.ndarray, size: int, regression: RegressionState) -> float:
    """Return the intercept in the units of the unshifted data."""
    value = origin[size - 1] + regression.mean[size - 1]
    for j in range(1, size - 1):
        value -= regression.coef[j] * (origin[j] + regression.mean[j])
    return value
