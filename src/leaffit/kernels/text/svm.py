"""Dual coordinate descent for the linear SVMs of all labels at once.

Weights have shape (n_terms, n_labels), so one pass over a row scores every label with vector instructions.
"""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.jit import kernel
from leaffit.kernels.text.rows import CsrArrays

# A smaller change of a dual variable skips the weight update.
MIN_DUAL_STEP = 3e-3


class RowScaling(NamedTuple):
    """For label k, entry (i, j) is multiplied by sqrt(squared_scales[j, k]) * inverse_norms[i, k].

    `squared_scales` has no rows if all scales are 1. `squared_norms` are those of the scaled rows.
    """

    squared_scales: np.ndarray
    inverse_norms: np.ndarray
    squared_norms: np.ndarray


@kernel(reassociate=True, allocates=False)
def _multiply_row(rows: CsrArrays, row: int, weights: np.ndarray, scores: np.ndarray) -> None:
    columns, values = rows.columns, rows.values
    start, stop = np.int64(rows.starts[row]), np.int64(rows.starts[row + 1])
    unrolled_stop = stop - (stop - start) % 4
    scores[:] = 0
    # Four entries per pass share the loads and stores of `scores`.
    for entry in range(start, unrolled_stop, 4):
        j0, j1, j2, j3 = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
        x0, x1, x2, x3 = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
        for k in range(len(scores)):
            scores[k] += x0 * weights[j0, k] + x1 * weights[j1, k] + x2 * weights[j2, k] + x3 * weights[j3, k]
    for entry in range(unrolled_stop, stop):
        j0, x0 = columns[entry], values[entry]
        for k in range(len(scores)):
            scores[k] += x0 * weights[j0, k]


@kernel(allocates=False)
def multiply_rows(rows: CsrArrays, weights: np.ndarray, products: np.ndarray) -> None:
    """Write the matrix product of `rows` and `weights` to `products`."""
    for row in range(len(products)):
        _multiply_row(rows, row, weights, products[row])


@kernel(reassociate=True)
def run_dual_descent(
    rows: CsrArrays,
    Y: np.ndarray,
    row_order: np.ndarray,
    scaling: RowScaling,
    costs: np.ndarray,
    intercept_variance: float,
    weights: np.ndarray,
    intercepts: np.ndarray,
) -> None:
    """Minimize |w|² / 2 + (b - b0)² / (2 * intercept_variance) + sum of cost * max(0, 1 - y * score)².

    Parameters
    ----------
    rows : CsrArrays
        The unscaled feature matrix.
    Y : ndarray of bool of shape (n_rows, n_labels)
        Whether each row has each label.
    row_order : ndarray of int
        The row index of each step.
    scaling : RowScaling
        The scaling of `rows` for each label.
    costs : ndarray of shape (2, n_labels)
        The costs of negative and of positive rows.
    intercept_variance : float
        Inverse strength of the intercept's penalty.
    weights : ndarray of float32 of shape (n_terms, n_labels)
        Zeros on input. On output w times the scales, which applies to unscaled rows.
    intercepts : ndarray of shape (n_labels,)
        b0 on input, b on output.
    """
    squared_scales, inverse_norms, squared_norms = scaling
    duals, products = np.zeros(Y.shape, np.float32), np.empty(Y.shape[1], np.float32)
    for row in row_order:
        _multiply_row(rows, row, weights, products)
        for k in range(Y.shape[1]):
            sign, dual = 1.0 if Y[row, k] else -1.0, duals[row, k]
            slack = 1 - sign * (products[k] * inverse_norms[row, k] + intercepts[k])
            if slack <= 0 and dual == 0:
                continue
            ridge = 0.5 / costs[1 if Y[row, k] else 0, k]
            step = max((slack - ridge * dual) / (squared_norms[row, k] + intercept_variance + ridge), -dual)
            if abs(step) < MIN_DUAL_STEP:
                continue
            duals[row, k] += step
            intercepts[k] += sign * step * intercept_variance
            factor = np.float32(sign * step * inverse_norms[row, k])
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                column = rows.columns[entry]
                scale = squared_scales[column, k] if len(squared_scales) else np.float32(1)
                weights[column, k] += factor * rows.values[entry] * scale
