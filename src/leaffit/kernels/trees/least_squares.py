"""Least squares with a ridge penalty and forward selection, on a centered `RegressionState`."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.regression_state import (
    TIE_TOLERANCE,
    RegressionState,
    fill_covariance_row,
    find_best_coordinate,
)
from leaffit.kernels.trees.simd import LANES, load, select_if_greater, splat, store

# The smallest ridge, relative to a column's own moment, that keeps collinear columns solvable.
MIN_RIDGE = 1e-8


@inlined
def _set_unexplained_squares(regression: RegressionState, i: int, values: np.ndarray) -> None:
    store(regression.unexplained_squares, (i,), values)
    store(regression.inverse_squares, (i,), splat(1.0) / values)


@kernel
def solve_least_squares(
    moments: np.ndarray,
    size: int,
    regression: RegressionState,
    error: float,
    ridge: float,
    entry_threshold: float,
    shrinkage: float,
) -> float:
    """Fit ridge regression by forward selection: a Cholesky factorization pivoted on the gain.

    Parameters
    ----------
    moments : ndarray
        The moment matrix, of which `size` columns are used.
    size : int
        The number of features plus 2.
    regression : RegressionState
        Initialized by `center_moments`. Receives the coefficients.
    error : float
        The squared error of the constant model.
    ridge : float
        Added to each S_jj, as a fraction of it.
    entry_threshold : float
        A column is selected if it removes more than this fraction of the error; 0 admits all.
    shrinkage : float
        The step along a column that removes q times the final error is multiplied by the James-Stein
        factor 1 - shrinkage / q. At most `entry_threshold`.

    Returns
    -------
    float
        The penalized squared error.
    """
    target_index = np.uint32(size - 1)
    factor = regression.matrix
    unexplained_squares = regression.unexplained_squares
    gradient = regression.gradient
    for i in range(0, target_index, LANES):
        penalized = load(regression.sum_of_squares, (i,)) * splat(1.0 + ridge)
        _set_unexplained_squares(
            regression,
            i,
            select_if_greater(load(regression.inverse_squares, (i,)), splat(0.0), penalized, splat(np.inf)),
        )
    n_selected = 0
    while True:
        j = find_best_coordinate(regression, size)
        if j == 0:
            break
        pivot = np.sqrt(unexplained_squares[j])
        step = gradient[j] / pivot
        gain = step * step
        if gain <= entry_threshold * error * (1.0 + TIE_TOLERANCE):
            break
        fill_covariance_row(moments, size, regression, j, n_selected)
        for i in range(0, target_index, LANES):
            column = load(factor, (n_selected, i))
            for earlier in range(n_selected):
                column = column - splat(factor[earlier, j]) * load(factor, (earlier, i))
            column = column * splat(1.0 / pivot)
            store(factor, (n_selected, i), column)
            store(gradient, (i,), load(gradient, (i,)) - column * splat(step))
            _set_unexplained_squares(regression, i, load(unexplained_squares, (i,)) - column * column)
        factor[n_selected, j] = pivot
        unexplained_squares[j], regression.inverse_squares[j] = np.inf, 0.0
        regression.selected[n_selected], regression.step[n_selected] = j, step
        error = max(error - gain, 0.0)
        n_selected += 1
    noise = shrinkage * error
    for rank in range(n_selected - 1, -1, -1):
        step_reduction = noise / regression.step[rank]
        error += step_reduction * step_reduction
        value = regression.step[rank] - step_reduction
        for later in range(rank + 1, n_selected):
            value -= factor[rank, regression.selected[later]] * regression.coef[regression.selected[later]]
        regression.coef[regression.selected[rank]] = value / factor[rank, regression.selected[rank]]
    return error
