"""Solves one Newton step of a logistic model from its moments, by coordinate descent.

Each coefficient has three penalties: an L1 penalty toward zero, which keeps the equation short, and an L1
and an L2 penalty toward the parent's value.
"""

import numpy as np

from leaffit.kernels.trees import inlined
from leaffit.kernels.trees.logistic_state import (
    IS_EXCLUDED,
    PARENT_L1,
    PARENT_L2,
    ZERO_L1,
    LogisticParams,
    LogisticWorkspace,
)
from leaffit.kernels.trees.regression_state import TIE_TOLERANCE, center_moments

_MAX_SWEEPS = 60
_SWEEP_TOLERANCE = 1e-3  # In units of the summed log-loss.


@inlined
def fill_penalties(
    coef: np.ndarray, parent_coef: np.ndarray, size: int, params: LogisticParams, workspace: LogisticWorkspace
) -> None:
    """Scale the penalties by each column's hessian, which makes them independent of its units."""
    penalties, weight = workspace.penalties, workspace.moment_buffer.moments[0, 0]
    for j in range(1, size - 1):
        feature, sum_of_squares = workspace.moment_buffer.columns[j], workspace.regression.sum_of_squares[j]
        variance, inverse_std_error = sum_of_squares / weight, np.sqrt(sum_of_squares)
        # The added variance keeps the penalty from vanishing with the hessian in a nearly pure node.
        scale = np.sqrt(sum_of_squares + variance)
        # The L1 penalties fade with the distance in standard errors, so that clear effects are not shrunk.
        penalties[ZERO_L1, j] = params.zero_l1 * scale / (1.0 + abs(coef[feature]) * inverse_std_error)
        correction = abs(coef[feature] - parent_coef[feature])
        penalties[PARENT_L1, j] = params.parent_l1 * scale / (1.0 + 0.5 * correction * inverse_std_error)
        penalties[PARENT_L2, j] = params.parent_l2 * variance


@inlined
def compute_penalty(penalties: np.ndarray, j: int, value: float, parent_value: float) -> float:
    correction = abs(value - parent_value)
    return (
        penalties[ZERO_L1, j] * abs(value)
        + (penalties[PARENT_L1, j] + 0.5 * penalties[PARENT_L2, j] * correction) * correction
    )


@inlined
def _soft_threshold(value: float, parent_value: float, zero_l1: float, parent_l1: float) -> float:
    """Return the x that minimizes (x - value)^2 / 2 + zero_l1 |x| + parent_l1 |x - parent_value|."""
    sign = -1.0 if parent_value < 0.0 else 1.0
    value, parent_value = sign * value, sign * parent_value
    between = min(max(value - zero_l1 + parent_l1, 0.0), parent_value)
    return sign * max(min(between, value + zero_l1 + parent_l1), value - zero_l1 - parent_l1)


@inlined
def _run_coordinate_descent(
    parent_coef: np.ndarray, size: int, damping: float, workspace: LogisticWorkspace
) -> None:
    """Minimize the penalized quadratic over `regression.coef`, with the hessian multiplied by `damping`."""
    regression, penalties = workspace.regression, workspace.penalties
    for _ in range(_MAX_SWEEPS):
        largest_gain = 0.0
        for j in range(1, size - 1):
            hessian, value = damping * regression.sum_of_squares[j], 0.0
            if not penalties[IS_EXCLUDED, j]:
                parent_value = parent_coef[workspace.moment_buffer.columns[j]]
                inverse = 1.0 / (hessian + penalties[PARENT_L2, j])
                value = regression.gradient[j] + hessian * regression.coef[j]
                value = _soft_threshold(
                    (value + penalties[PARENT_L2, j] * parent_value) * inverse,
                    parent_value,
                    penalties[ZERO_L1, j] * inverse,
                    penalties[PARENT_L1, j] * inverse,
                )
            step, regression.coef[j] = value - regression.coef[j], value
            if step != 0.0 and hessian > 0.0:
                for i in range(np.uint32(size - 1)):
                    regression.gradient[i] -= damping * step * regression.matrix[j, i]
                largest_gain = max(largest_gain, step * hessian * step)
        if largest_gain < _SWEEP_TOLERANCE:
            break


@inlined
def solve_penalized_step(
    coef: np.ndarray,
    parent_coef: np.ndarray,
    size: int,
    damping: float,
    max_terms: int,
    workspace: LogisticWorkspace,
) -> None:
    """Write the step's coefficients to `regression.coef`, dropping the weakest beyond `max_terms`."""
    regression, is_excluded = workspace.regression, workspace.penalties[IS_EXCLUDED]
    center_moments(workspace.moment_buffer.moments, size, regression)
    for j in range(1, size - 1):
        regression.coef[j] = coef[workspace.moment_buffer.columns[j]]
        is_excluded[j] = regression.sum_of_squares[j] == 0.0
    while True:
        _run_coordinate_descent(parent_coef, size, damping, workspace)
        n_terms, weakest, min_strength = 0, 0, np.inf
        for j in range(1, size - 1):
            is_excluded[j] = regression.coef[j] == 0.0
            n_terms += regression.coef[j] != 0.0
            strength = regression.coef[j] * regression.sum_of_squares[j] * regression.coef[j]
            if not is_excluded[j] and strength < min_strength * (1.0 - TIE_TOLERANCE):
                weakest, min_strength = j, strength
        if n_terms <= max_terms:
            return
        is_excluded[weakest] = True
