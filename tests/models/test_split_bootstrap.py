import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from leaffit.models.ensemble.split_bootstrap import SplitBootstrapForestRegressor


def test_split_bootstrap_forest_with_one_feature_matches_cart():
    rng = np.random.default_rng(0)
    X, y, X_test = rng.random((80, 1)), rng.normal(size=80), rng.random((50, 1))
    expected = DecisionTreeRegressor(min_samples_leaf=3).fit(X, y).predict(X_test)
    assert SplitBootstrapForestRegressor(2).fit(X, y).predict(X_test) == pytest.approx(expected)


def test_split_bootstrap_forest_with_all_features_varies_root_among_informative_ones():
    X = np.random.default_rng(0).random((100, 3))
    forest = SplitBootstrapForestRegressor(30, max_features=1.0, min_samples_leaf=30).fit(
        X, X[:, 0] + X[:, 1]
    )
    assert {nodes[0].feature for nodes in forest.trees_} == {0, 1}


def test_split_bootstrap_forest_passes_sklearn_checks():
    results = check_estimator(SplitBootstrapForestRegressor(3, max_features=1.0), on_skip=None)
    assert "failed" not in {result["status"] for result in results}


def test_split_bootstrap_forest_integer_max_features_is_count():
    X = np.random.default_rng(0).random((40, 4))
    count, fraction = (
        SplitBootstrapForestRegressor(2, max_features=value, random_state=0).fit(X, X[:, 0]).predict(X)
        for value in (1, 0.25)
    )
    assert np.array_equal(count, fraction)
