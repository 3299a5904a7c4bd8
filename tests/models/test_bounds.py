"""The bounded search skips split positions, and must build the same tree as a search of all of them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from leaffit.kernels.trees import design_matrix, node_model, splitter
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.state import allocate_workspace
from leaffit.models.tree.builder import PresortedMatrix, init_build_state, make_unweighted_data

from .support import build_method, make_regression_data

BOUNDED_CRITERIA = ["bslr", "plr", "gblr", "ols"]
CASES = [
    "continuous",
    "wide",
    "noise",
    "exact_fit",
    "tied_values",
    "tied_errors",
    "weights",
    "collinear",
    "constant",
    "outliers",
    "scales",
]
VARIANTS = [
    {},
    {"min_samples_per_parameter": 0, "max_depth": 12},
    {"split_regressors": 2, "leaf_model": "ridge", "ridge": 1.0},
    {"leaf_model": "constant", "n_iter": 1},
]


def make_training_data(case, seed):
    rng, n_rows = np.random.default_rng(seed), 900
    X, y = make_regression_data(
        n_rows, 18 if case == "wide" else 6, seed, 0.0 if case == "exact_fit" else 0.3
    )
    weight = counts = np.ones(n_rows)
    if case == "noise":
        y = rng.normal(size=n_rows)
    elif case == "tied_values":
        X, y = np.round(X * [1, 3, 40, 100, 200, 400]), np.round(y)
    elif case == "tied_errors":
        X[:, 1], X[:, 2] = -X[:, 0], X[:, 0]
        y = np.abs(X[:, 0]) + (X[:, 0] > 0.5)
    elif case == "weights":
        counts = rng.integers(4, size=n_rows).astype(float)
        weight = counts * rng.lognormal(0, 3, n_rows)
    elif case == "collinear":
        X[:, 2], X[:, 3] = X[:, 0] - 2 * X[:, 1], X[:, 0] + 1e-6 * y
    elif case == "constant":
        X[:, 2], X[:, 3], X[:, 4] = 7.0, X[:, 0] > 0, np.maximum(X[:, 1], 0)
    elif case == "outliers":
        # Without its outlier, each column's moment is near CONSTANT_COLUMN_TOLERANCE times the total.
        X[np.arange(4), [0, 1, 2, 5]] = [1e6, 3e6, -1e7, 4e6]
    elif case == "scales":
        X = X * [1e-8, 1e8, 1, 1e-3, 1e3, 1] + [0, 0, 1e6, 0, 0, 0]
    return TrainingData(make_unweighted_data(X, y).X, y, weight, counts)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("criterion", BOUNDED_CRITERIA)
def test_tree_with_bounds_equals_tree_without(criterion, case):
    for seed, variant in enumerate(VARIANTS * 2):
        data, estimator = make_training_data(case, seed), build_method(f"tree_{criterion}", **variant)
        params = estimator.get_tree_params(data.X.shape[1])
        bounded, expected = (
            estimator.fit_prepared(PresortedMatrix(data.X), data, params._replace(skip_thresholds=flag), 0)
            for flag in (True, False)
        )
        assert expected.n_leaves > 1
        assert_array_equal(bounded.nodes, expected.nodes)
        assert_array_equal(bounded.terms, expected.terms)


@pytest.mark.parametrize("criterion", BOUNDED_CRITERIA)
def test_coarse_bounds_on_piecewise_linear_target_exclude_most_blocks(criterion):
    n_rows, n_features = 1024, 4  # 32 blocks of 32 positions per feature.
    data = make_unweighted_data(*make_regression_data(n_rows, n_features))
    params = build_method(f"tree_{criterion}").get_tree_params(n_features)
    state = init_build_state(PresortedMatrix(data.X), data, params, 0)
    rows, workspace = state.order[-1, :n_rows], allocate_workspace(params, n_rows, n_features)
    moment_size = node_model.fit_node(state, 0, rows, params, workspace)
    size = design_matrix.fill_design_matrix(state, 0, rows, params, workspace, moment_size)
    workspace.bounds.coarse_bounds[:] = np.nan
    best = splitter.find_best_split(state, 0, params, workspace, size)
    assert workspace.bounds.coarse_bounds[best.feature].min() <= best.error
    assert np.mean(workspace.bounds.coarse_bounds > best.error) > 0.75
