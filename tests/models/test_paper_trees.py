"""Tie-free data has one best split at each node, so these comparisons are exact."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from . import reference
from .support import CRITERIA, build_method, make_regression_data

X_TEST = make_regression_data(300, 3, seed=9)[0] * 1.5


@pytest.mark.parametrize("criterion", CRITERIA)
def test_model_tree_with_smoothing_and_clipping_matches_reference(criterion):
    X, y = make_regression_data(100, 3)
    expected_tree = reference.build_tree(X, y, criterion, "ols", depth=3, min_leaf=2 * (3 + 1))
    for smoothing, guard in [(0.0, False), (15.0, False), (0.0, True), (4.0, True)]:
        changes = {"max_depth": 3, "max_thresholds": None, "smoothing": smoothing, "guard": guard}
        tree = build_method(f"tree_{criterion}", **changes).fit(X, y)
        assert tree.n_leaves_ == len(expected_tree.list_leaves())
        assert_allclose(
            tree.predict(X_TEST), reference.predict(expected_tree, X_TEST, smoothing, guard), atol=1e-4
        )


@pytest.mark.parametrize("criterion", ["slr", "plr", "ols"])
def test_model_tree_on_wide_data_matches_reference(criterion):
    X, y = make_regression_data(110, 10)
    tree = build_method(f"tree_{criterion}", max_depth=2, max_thresholds=None, guard=False).fit(X, y)
    expected_tree = reference.build_tree(X, y, criterion, "ols", depth=2, min_leaf=2 * (10 + 1))
    assert_allclose(tree.predict(-X), reference.predict(expected_tree, -X), atol=1e-5)


def test_regression_tree_matches_reference():
    X, y = make_regression_data(200, 3)
    tree = build_method("regression_tree", max_thresholds=None).fit(X, y)
    assert_allclose(
        tree.predict(X_TEST),
        reference.predict(reference.build_tree(X, y, "deviation", "constant", 20, 5), X_TEST),
    )


@pytest.mark.parametrize("name", ["regression_tree", *(f"tree_{criterion}" for criterion in CRITERIA)])
@pytest.mark.parametrize("smoothing", [0.0, 15.0])
def test_staged_predict_matches_shallower_trees(name, smoothing):
    X, y = make_regression_data(300, 3)
    X[:, 1] = X[:, 1].round(1)
    stages = list(build_method(name, max_depth=9, smoothing=smoothing).fit(X, y).staged_predict(X_TEST))
    assert len(stages) == 9
    for depth, staged in enumerate(stages, start=1):
        shallower = build_method(name, max_depth=depth, smoothing=smoothing).fit(X, y)
        assert_allclose(staged, shallower.predict(X_TEST), atol=1e-8)


@pytest.mark.parametrize("name", ["regression_tree", "tree_deviation", "tree_plr"])
def test_tree_leaves_respect_minimum_size(name):
    X, y = make_regression_data(600)
    X = X.round(1)
    sizes = np.unique(build_method(name).fit(X, y).apply(X), return_counts=True)[1]
    assert sizes.min() == (5 if name == "regression_tree" else 2 * (4 + 1))


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize(("seed", "noise"), [(0, 0.01), (1, 0.1), (2, 0.5), (3, 0.1)])
def test_m5p_matches_reference(seed, noise, prune):
    X, y = make_regression_data(160, 5, seed, noise)
    X[:, 2] = X[:, 1] + 0.05 * X[:, 2]  # Near collinearity calls on the rule that drops large coefficients.
    expected_tree, X_test = reference.build_m5p(X, y, prune), np.vstack([X, -1.3 * X])
    for name, smoothing in [("m5p_unguarded", 15.0), ("m5p_unguarded", 0.0), ("m5p", 15.0)]:
        tree = build_method(name, prune=prune, smoothing=smoothing).fit(X, y)
        assert tree.n_leaves_ == len(expected_tree.list_leaves())
        assert_allclose(
            tree.predict(X_test),
            reference.predict(expected_tree, X_test, smoothing, name == "m5p"),
            atol=1e-4,
        )


def test_m5p_with_missing_values_and_categories_matches_reference():
    X, y = make_regression_data(150, 2)
    category = np.random.default_rng(1).choice(["a", "b", "c"], 150, p=[0.2, 0.6, 0.2])
    y += 4 * (category == "a") - 4 * (category == "c")
    frame = pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "category": category, "flat": 3.0})
    frame.loc[:9, "u"] = frame.loc[20:24, "category"] = None
    category = frame["category"].fillna("b")
    encoded = np.column_stack([frame.u.fillna(frame.u.mean()), frame.v, category != "c", category == "a"])
    tree = build_method("m5p_unguarded").fit(frame, y)
    assert_allclose(
        tree.predict(frame), reference.predict(reference.build_m5p(encoded, y), encoded, 15.0), atol=1e-5
    )


def test_composite_matches_residual_fitting_with_line_search():
    X, y = make_regression_data(400, 3)
    fitted, expected = np.full(400, y.mean()), np.full(len(X_TEST), y.mean())
    for _ in range(10):
        tree = build_method("tree_plr", max_depth=5, min_samples_per_parameter=4).fit(X, y - fitted)
        direction = tree.predict(X)
        step = 0.4 * direction @ (y - fitted) / (direction @ direction)
        fitted, expected = fitted + step * direction, expected + step * tree.predict(X_TEST)
    assert_allclose(build_method("composite_plr").fit(X, y).predict(X_TEST), expected, atol=1e-7)
