"""Stochastic gradient descent for one label's logistic regression."""

import numpy as np

from leaffit.kernels.jit import kernel
from leaffit.kernels.text.rows import CsrArrays, add_row, dot_row

# Most documents soon have a large margin. A gradient below this value skips the weight update.
MIN_UPDATE_GRADIENT = 1e-3


@kernel(reassociate=True)
def run_sgd(
    rows: CsrArrays,
    is_positive: np.ndarray,
    row_order: np.ndarray,
    margins: tuple[float, float],
    learning_rates: tuple[float, float],
    weights: np.ndarray,
) -> float:
    """Minimize log(1 + exp(margin - y * score)) with one step per entry of `row_order`.

    Parameters
    ----------
    rows : Rows
        The feature matrix.
    is_positive : ndarray of bool
        Whether each row has the label.
    row_order : ndarray of int
        The row index of each step.
    margins : tuple of float
        The margins of negative and of positive rows.
    learning_rates : tuple of float
        Initial step sizes of the weights and of the intercept. Both decay linearly to zero.
    weights : ndarray of float32
        The coefficients, updated in place.

    Returns
    -------
    float
        The intercept.
    """
    intercept = 0.0
    for step, row in enumerate(row_order):
        sign, margin = (1.0, margins[1]) if is_positive[row] else (-1.0, margins[0])
        gradient = 1 / (1 + np.exp(sign * (dot_row(rows, row, weights) + intercept) - margin))
        if gradient > MIN_UPDATE_GRADIENT:
            update = sign * gradient * (1 - step / len(row_order))
            add_row(rows, row, np.float32(learning_rates[0] * update), weights)
            intercept += learning_rates[1] * update
    return intercept
