"""M5's node models and pruning (Quinlan 1992; Wang and Witten 1997), as Weka's M5P behaves."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.least_squares import solve_least_squares
from leaffit.kernels.trees.moments import MomentBuffer, compute_moments
from leaffit.kernels.trees.pruning import convert_to_leaf, sum_child_statistics
from leaffit.kernels.trees.regression_state import (
    CONSTANT_COLUMN_TOLERANCE,
    TIE_TOLERANCE,
    RegressionState,
    center_moments,
    compute_intercept,
)
from leaffit.kernels.trees.state import LEAF, TreeBuildState

_RIDGE = 1e-8
_MAX_STANDARDIZED_COEF = 1.5  # A larger standardized coefficient marks its feature as collinear.


@kernel
def _refit_used_columns(
    moment_buffer: MomentBuffer, size: int, regression: RegressionState, is_used: np.ndarray, count: float
) -> float:
    error = center_moments(moment_buffer.moments, size, regression)
    for j in range(1, size - 1):
        if not is_used[j]:
            regression.inverse_squares[j] = 0.0
    return solve_least_squares(
        moment_buffer.moments,
        size,
        regression,
        error,
        max(_RIDGE / count, CONSTANT_COLUMN_TOLERANCE),
        0.0,
        0.0,
    )


@inlined
def _find_extreme_coef(
    regression: RegressionState, size: int, is_used: np.ndarray, sign: float
) -> tuple[int, float]:
    """Return the index and value of the largest (`sign` 1) or smallest (-1) coef_j^2 * S_jj."""
    best, best_value = 0, 0.0
    for j in range(1, size - 1):
        value = regression.coef[j] * regression.sum_of_squares[j] * regression.coef[j]
        if is_used[j] and (best == 0 or sign * (value - best_value) > TIE_TOLERANCE * best_value):
            best, best_value = j, value
    return best, best_value


@inlined
def _fit_and_simplify(
    moment_buffer: MomentBuffer, size: int, regression: RegressionState, is_used: np.ndarray, count: float
) -> float:
    """Drop collinear features, then the weakest feature while Akaike's criterion decreases."""
    total_error = center_moments(moment_buffer.moments, size, regression)
    n_parameters = 1
    for j in range(1, size - 1):
        is_used[j] = regression.sum_of_squares[j] > 0.0
        n_parameters += is_used[j]
    while True:
        error = _refit_used_columns(moment_buffer, size, regression, is_used, count)
        j, value = _find_extreme_coef(regression, size, is_used, 1.0)
        if value <= _MAX_STANDARDIZED_COEF**2 * total_error:
            break
        is_used[j] = False
        n_parameters -= 1
    # The floor keeps the rounding error of an exact fit from deciding which feature is dropped.
    error_floor = TIE_TOLERANCE * total_error
    noise = (error + error_floor) / (count - n_parameters) if count != n_parameters else np.inf
    for _ in range(n_parameters - 1):
        j, value = _find_extreme_coef(regression, size, is_used, -1.0)
        is_used[j] = False
        reduced_error = _refit_used_columns(moment_buffer, size, regression, is_used, count)
        if (reduced_error - error) / noise >= 2.0:
            is_used[j] = True
            return _refit_used_columns(moment_buffer, size, regression, is_used, count)
        error = reduced_error
    return error


@inlined
def _compute_adjusted_error(error: float, count: float, n_parameters: float) -> float:
    factor = (count + 2.0 * n_parameters) / (count - n_parameters) if count > n_parameters else 10.0
    return np.sqrt(error) * factor


@kernel
def fit_and_prune(
    state: TreeBuildState,
    moment_buffer: MomentBuffer,
    regression: RegressionState,
    is_tested: np.ndarray,
    is_used: np.ndarray,
    prune: bool,
) -> None:
    """Fit each internal node on the features tested in its subtree; prune if that model is no worse."""
    build_nodes = state.build_nodes
    for node_id in range(len(build_nodes) - 1, -1, -1):
        node = build_nodes[node_id]
        if node["stop"] == 0:
            continue
        if node["feature"] == LEAF:
            convert_to_leaf(build_nodes, node_id)
            continue
        size, total_error = 2, node["error"]
        for feature in range(is_tested.shape[1]):
            if (
                feature == node["feature"]
                or is_tested[node_id + 1, feature]
                or is_tested[node["right"], feature]
            ):
                is_tested[node_id, feature] = True
                moment_buffer.columns[size - 1] = feature
                size += 1
        compute_moments(state.data, state.order[-1, node["start"] : node["stop"]], moment_buffer, size)
        node["error"] = _fit_and_simplify(moment_buffer, size, regression, is_used, node["count"])
        node["intercept"] = compute_intercept(moment_buffer.origin, size, regression)
        for j in range(1, size - 1):
            state.coef[node_id, moment_buffer.columns[j]] = regression.coef[j]
            node["n_parameters"] += is_used[j]
        sum_child_statistics(build_nodes, node_id, 1.0)
        error_floor = TIE_TOLERANCE * total_error
        model_error = _compute_adjusted_error(
            node["error"] + error_floor, node["count"], node["n_parameters"]
        )
        subtree_error = _compute_adjusted_error(
            node["subtree_error"] + error_floor, node["count"], node["subtree_n_parameters"]
        )
        if prune and model_error <= subtree_error * (1.0 + TIE_TOLERANCE):
            convert_to_leaf(build_nodes, node_id)
