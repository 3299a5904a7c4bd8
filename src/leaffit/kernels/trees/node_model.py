"""Fits one node's model."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.least_squares import MIN_RIDGE, solve_least_squares
from leaffit.kernels.trees.moments import CHUNK_ROW_COUNT, TrainingData, compute_moments
from leaffit.kernels.trees.regression_state import (
    TIE_TOLERANCE,
    RegressionState,
    center_moments,
    compute_intercept,
)
from leaffit.kernels.trees.simd import LANES, load, load_partial, splat, store
from leaffit.kernels.trees.state import OLS_LEAF, RIDGE_LEAF, ThreadWorkspace, TreeBuildState, TreeParams
from leaffit.kernels.trees.thresholds import is_nonconstant

_CANCELLATION_TOLERANCE = (
    1e-6  # A coefficient is zeroed if a correction cancels it to this relative tolerance.
)


@inlined
def pop_argmax(gains: np.ndarray, size: int) -> int:
    """Zero the largest of `gains[:size]` and return its index, or -1 if none is positive."""
    best, required_gain = -1, 0.0
    for j in range(size):
        if gains[j] > required_gain:
            best, required_gain = j, gains[j] * (1.0 + TIE_TOLERANCE)
    if best >= 0:
        gains[best] = 0.0
    return best


@kernel
def screen_features(
    data: TrainingData, rows: np.ndarray, n_features: int, parent_coef: np.ndarray, sums: np.ndarray
) -> None:
    """Write to `sums[0]` each feature's univariate gain plus the variation of its term in `parent_coef`."""
    X, origin = data.X, rows[0]
    for j in range(0, n_features, LANES):
        for statistic in range(4):
            store(sums, (statistic, j), splat(0.0))
    weight = target = 0.0
    for start in range(0, len(rows), CHUNK_ROW_COUNT):
        chunk_rows = rows[start : start + CHUNK_ROW_COUNT]
        for row in chunk_rows:
            weight += data.weight[row]
            target += data.weight[row] * (data.y[row] - data.y[origin])
        for j in range(0, n_features, LANES):
            first, second, cross = load(sums, (1, j)), load(sums, (2, j)), load(sums, (3, j))
            origin_x, origin_y = load_partial(X, (origin, j), n_features - j), data.y[origin]
            for row in chunk_rows:
                x = load_partial(X, (row, j), n_features - j) - origin_x
                weighted = splat(data.weight[row]) * x
                first, second = first + weighted, second + weighted * x
                cross = cross + weighted * splat(data.y[row] - origin_y)
            store(sums, (1, j), first)
            store(sums, (2, j), second)
            store(sums, (3, j), cross)
    for j in range(n_features):
        sum_of_squares = sums[2, j] - sums[1, j] * sums[1, j] / weight
        if sum_of_squares > 0.0:
            covariance = sums[3, j] - sums[1, j] * target / weight
            sums[0, j] = covariance / sum_of_squares * covariance
            if len(parent_coef):
                sums[0, j] += parent_coef[j] * sum_of_squares * parent_coef[j]


@inlined
def _select_columns(
    state: TreeBuildState, node_id: int, rows: np.ndarray, params: TreeParams, workspace: ThreadWorkspace
) -> int:
    """Write the node's candidate regressors to `moment_buffer.columns`, and return the moment size."""
    X, order, node = state.data.X, state.order, state.build_nodes[node_id]
    columns, size = workspace.moment_buffer.columns, 1
    if params.max_regressors == 0:
        return 2
    # A terminal node's sorted lists are not partitioned, and binned columns have none.
    has_sorted_lists = node["max_leaves"] > 1 and len(order) > 1
    n_features = state.coef.shape[1] or X.shape[1]
    for feature in range(n_features):
        if not has_sorted_lists or is_nonconstant(X, order[feature, node["start"] : node["stop"]], feature):
            if size > params.max_regressors:
                break
            columns[size] = feature
            size += 1
    else:
        return size + 1
    screen_features(state.data, rows, n_features, state.coef[node_id], workspace.gains)
    for size in range(1, params.max_regressors + 1):
        feature = pop_argmax(workspace.gains[0], n_features)
        if feature < 0:
            return size + 1
        columns[size] = feature
    return params.max_regressors + 2


@inlined
def _fit_ridge(
    moments: np.ndarray, size: int, regression: RegressionState, count: float, params: TreeParams
) -> float:
    """Fit iteratively, scaling the ridge by the unexplained variance (the noise-to-signal ratio)."""
    ridge = params.ridge / count
    entry_threshold = params.entry_threshold / count
    shrinkage = params.shrinkage / count
    error, unexplained = 0.0, 1.0
    for _ in range(8):
        total, penalty = center_moments(moments, size, regression), max(ridge * unexplained, MIN_RIDGE)
        error = solve_least_squares(moments, size, regression, total, penalty, entry_threshold, shrinkage)
        if error <= 10.0 * MIN_RIDGE * total:
            return 0.0  # Only the penalty term remains, which must not trigger a split.
        residual, n_varying = error, 0
        for j in range(1, size - 1):
            residual -= penalty * regression.coef[j] * regression.sum_of_squares[j] * regression.coef[j]
            n_varying += regression.sum_of_squares[j] > 0.0
        # With few samples per feature, the residual underestimates the noise.
        if residual >= 0.7 * unexplained * total or count < 3 * (n_varying + 2):
            break
        unexplained = residual / total
    return error


@inlined
def _is_pure(target: np.ndarray, rows: np.ndarray) -> bool:
    position = 1
    while position < len(rows) and target[rows[position]] == target[rows[0]]:
        position += 1
    return position == len(rows)


@kernel
def fit_node(
    state: TreeBuildState, node_id: int, rows: np.ndarray, params: TreeParams, workspace: ThreadWorkspace
) -> int:
    """Store the node's model and error, and return the size of the moments left in `workspace`.

    A ridge node fits a shrunken correction to its parent's model, so a small or noisy node stays close to
    the model that its ancestors fitted on more rows.
    """
    data, node, coef = state.data, state.build_nodes[node_id], state.coef[node_id]
    moment_buffer, regression = workspace.moment_buffer, workspace.regression
    inherits = params.leaf_model == RIDGE_LEAF and node_id > 0
    if inherits and _is_pure(state.target, rows):
        node["intercept"], node["n_parameters"] = state.target[rows[0]], 1.0
        return 0
    for feature in range(len(coef)):
        coef[feature] = state.coef[node["parent"], feature] if inherits else 0.0
    size = _select_columns(state, node_id, rows, params, workspace)
    compute_moments(data, rows, moment_buffer, size)
    if params.leaf_model == RIDGE_LEAF:
        error = _fit_ridge(moment_buffer.moments, size, regression, node["count"], params)
    else:
        error = center_moments(moment_buffer.moments, size, regression)
        if params.leaf_model == OLS_LEAF:
            error = solve_least_squares(moment_buffer.moments, size, regression, error, MIN_RIDGE, 0.0, 0.0)
    intercept, n_terms = compute_intercept(moment_buffer.origin, size, regression), 0
    for j in range(1, size - 1):
        if regression.coef[j] != 0.0:
            total = coef[moment_buffer.columns[j]] + regression.coef[j]
            coef[moment_buffer.columns[j]] = (
                0.0 if abs(total) < _CANCELLATION_TOLERANCE * abs(regression.coef[j]) else total
            )
            regression.selected[n_terms] = moment_buffer.columns[j]
            regression.step[n_terms] = regression.coef[j]
            n_terms += 1
    if inherits:
        mean = moment_buffer.origin[size - 1] + regression.mean[size - 1]
        ridge = (
            params.ridge * error / (error + moment_buffer.moments[0, 0] * mean * mean) if error > 0.0 else 0.0
        )
        mean_reduction = mean * ridge / (node["count"] + ridge)
        intercept -= mean_reduction
        error += moment_buffer.moments[0, 0] * mean_reduction * mean_reduction
    if params.leaf_model == RIDGE_LEAF and node["max_leaves"] > 1:
        for row in rows:
            value = intercept
            for term in range(n_terms):
                value += regression.step[term] * data.X[row, regression.selected[term]]
            data.y[row] -= value
    node["intercept"] = intercept + (state.build_nodes[node["parent"]]["intercept"] if inherits else 0.0)
    node["error"], node["n_parameters"] = error, n_terms + 1
    return size
