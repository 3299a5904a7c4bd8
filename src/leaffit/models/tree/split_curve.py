"""A criterion's estimated error as a function of the root's threshold."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_X_y

from leaffit.kernels.trees import bounds, design_matrix, node_model, splitter
from leaffit.kernels.trees.state import allocate_workspace
from leaffit.models.tree.builder import PresortedMatrix, init_build_state, make_unweighted_data
from leaffit.models.tree.regressor import ModelTreeRegressor


def compute_split_curve(
    X: ArrayLike, y: ArrayLike, feature: int, criterion: str, min_samples_leaf: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return every allowed midpoint of column `feature`, and the estimated mean squared error at each."""
    data = make_unweighted_data(*check_X_y(X, y, dtype=np.float64, y_numeric=True))
    n_rows, n_features = data.X.shape
    if not 0 <= feature < n_features:
        raise ValueError(f"feature must be a column index below n_features={n_features}; got {feature}")
    params = ModelTreeRegressor(
        criterion,
        leaf_model="constant",
        max_depth=1,
        min_samples_leaf=min_samples_leaf,
        max_thresholds=None,
        split_regressors=None,
        max_regressors=None,
    ).get_tree_params(n_features)
    state = init_build_state(PresortedMatrix(data.X), data, params, 0)
    rows, workspace = state.order[-1, :n_rows], allocate_workspace(params, n_rows, n_features)
    size = design_matrix.fill_design_matrix(
        state, 0, rows, params, workspace, node_model.fit_node(state, 0, rows, params, workspace)
    )
    min_left_count, max_left_count = params.min_leaf_count, n_rows - params.min_leaf_count
    n_positions = splitter.score_feature(
        state, 0, feature, min_left_count, max_left_count, params, workspace, size, bounds.FULL_PASS, np.inf
    )
    values, positions = np.sort(data.X[:, feature]), state.split_positions[:n_positions]
    # The scan scales the target to unit variance, which gives NaN for a constant target.
    errors = np.nan_to_num(state.scores[:n_positions]) * data.y.var() / n_rows
    return (values[positions - 1] + values[positions]) / 2, errors
