"""A node's design matrix: the weighted, standardized columns that the split criterion regresses on."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.criteria import CONSTANT_SCAN
from leaffit.kernels.trees.moments import add_rows, clear_moments
from leaffit.kernels.trees.node_model import pop_argmax
from leaffit.kernels.trees.scan import ThresholdScan, get_nth_position, get_row_slice
from leaffit.kernels.trees.simd import LANES, load, prefetch, splat, store
from leaffit.kernels.trees.state import RIDGE_LEAF, ThreadWorkspace, TreeBuildState, TreeParams

SPLIT_FEATURE_COLUMN = 1  # The design column of the feature being split, unless all features are regressors.
_PREFETCH_DISTANCE = 24  # Rows are accessed in random order, so each is prefetched this many rows early.


@inlined
def has_split_feature_column(params: TreeParams, n_features: int) -> bool:
    """Return whether the design matrix reserves `SPLIT_FEATURE_COLUMN` for the feature being split."""
    uses_all_features = params.criterion.uses_other_features and params.split_regressors + 1 >= n_features
    return params.criterion.uses_split_feature and not uses_all_features


@inlined
def select_strongest_regressors(
    state: TreeBuildState,
    node_id: int,
    n_regressors: int,
    workspace: ThreadWorkspace,
    moment_size: int,
    size: int,
) -> int:
    """Write their moment indices to `regression.selected[size:]`, and return the end of that range."""
    regression, gains = workspace.regression, workspace.gains[0]
    gains[0] = 0.0
    for j in range(1, moment_size - 1):
        gains[j] = 0.0
        if regression.sum_of_squares[j] > 0.0:
            coef = state.coef[node_id, workspace.moment_buffer.columns[j]] if state.coef.shape[1] else 0.0
            gains[j] = (
                coef * regression.sum_of_squares[j] * coef
                + regression.gradient[j] / regression.sum_of_squares[j] * regression.gradient[j]
            )
    for _ in range(n_regressors):
        j = pop_argmax(gains, moment_size - 1)
        if j > 0:
            regression.selected[size] = j
            size += 1
    return size


@inlined
def _select_regressors(
    state: TreeBuildState, node_id: int, params: TreeParams, workspace: ThreadWorkspace, moment_size: int
) -> int:
    """Write each design column's moment index to `regression.selected`; return the design width."""
    regression, size = workspace.regression, 1
    if has_split_feature_column(params, state.data.X.shape[1]):
        n_regressors = params.split_regressors if params.criterion.uses_other_features else 0
        size = select_strongest_regressors(state, node_id, n_regressors, workspace, moment_size, size + 1)
    elif params.criterion.uses_other_features:
        for j in range(1, moment_size - 1):
            if regression.sum_of_squares[j] > 0.0:
                regression.selected[size] = j
                size += 1
    return size + 1


@kernel
def fill_design_matrix(
    state: TreeBuildState,
    node_id: int,
    rows: np.ndarray,
    params: TreeParams,
    workspace: ThreadWorkspace,
    moment_size: int,
) -> int:
    """Write the node's standardized design rows and their total moments. Return the design width."""
    data, design, node = state.data, state.design, state.build_nodes[node_id]
    moment_buffer, regression = workspace.moment_buffer, workspace.regression
    size = _select_regressors(state, node_id, params, workspace, moment_size)
    first_regressor = np.uint32(1 + has_split_feature_column(params, data.X.shape[1]))
    target_index = np.uint32(size - 1)
    weight, means, scales = moment_buffer.moments[0, 0], workspace.gains[1], workspace.gains[2]
    for i in range(first_regressor, target_index):
        j = regression.selected[i]
        regression.selected[i] = moment_buffer.columns[j]
        means[i] = moment_buffer.origin[j] + regression.mean[j]
        scales[i] = (
            np.sqrt(weight / regression.sum_of_squares[j]) if params.criterion.scales_features else 1.0
        )
    mean = moment_buffer.origin[moment_size - 1] + regression.mean[moment_size - 1]
    if params.leaf_model == RIDGE_LEAF:
        mean = 0.0
    count_per_weight, inverse_std = node["count"] / weight, np.sqrt(weight / node["error"])
    for row in rows:
        scale = np.sqrt(data.weight[row] * count_per_weight)
        design[row, 0] = scale
        for i in range(first_regressor, target_index):
            design[row, i] = (data.X[row, regression.selected[i]] - means[i]) * scales[i] * scale
        design[row, target_index] = (data.y[row] - mean) * inverse_std * scale
    if params.criterion.scan != CONSTANT_SCAN:
        clear_moments(workspace.total, size)
        add_rows(workspace.total, design, rows, size, False)
    else:
        first_moment = second_moment = 0.0
        for row in rows:
            first_moment += design[row, 0] * design[row, 1]
            second_moment += design[row, 1] * design[row, 1]
        total = workspace.total
        total[0, 0], total[0, 1], total[1, 1] = node["count"], first_moment, second_moment
    return size


@inlined
def fill_split_feature_column(scan: ThresholdScan, X: np.ndarray, feature: int, normalize: bool) -> float:
    """Write `feature` to `SPLIT_FEATURE_COLUMN`, update `scan.total`, and return the column's variance."""
    design, rows, total = scan.design, scan.rows, scan.total
    scale = 1.0 / (X[rows[-1], feature] - X[rows[0], feature]) if normalize else 1.0
    origin, square_sum = X[rows[len(rows) // 2], feature], 0.0
    _, prefix_length = get_nth_position(scan, len(scan.positions) - 1)
    remainder_rows = scan.rows[get_row_slice(scan, prefix_length, len(rows))]
    if X[remainder_rows[0], feature] == origin == X[remainder_rows[-1], feature]:
        # The remaining rows equal the origin, so they contribute zero.
        rows = scan.rows[get_row_slice(scan, 0, prefix_length)]
    for j in range(0, scan.size, LANES):
        products, square_sum = splat(0.0), 0.0
        for position in range(len(rows)):
            row = rows[position]
            prefetch_row = rows[np.uint32(min(position + _PREFETCH_DISTANCE, len(rows) - 1))]
            prefetch(X, (prefetch_row, feature))
            prefetch(design, (prefetch_row, j))
            value = (X[row, np.uint32(feature)] - origin) * scale * design[row, 0]
            products = products + splat(value) * load(design, (row, j))
            design[row, SPLIT_FEATURE_COLUMN] = value
            square_sum += value * value
        store(total, (SPLIT_FEATURE_COLUMN, j), products)
    column_sum = total[0, SPLIT_FEATURE_COLUMN] = total[SPLIT_FEATURE_COLUMN, 0]
    total[SPLIT_FEATURE_COLUMN, SPLIT_FEATURE_COLUMN] = square_sum
    return (square_sum - column_sum * column_sum / total[0, 0]) / total[0, 0]
