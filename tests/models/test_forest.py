import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

from leaffit import ForestClassifier, ForestRegressor

from .support import build_method, make_class_labels, make_regression_data

DETERMINISTIC_PARAMS = {"max_features": 1.0, "random_thresholds": False, "bootstrap": False}


def test_forest_without_subsampling_matches_single_tree():
    X, y = make_regression_data()
    forest = ForestRegressor(
        build_method("tree_slr"), n_estimators=3, max_samples=1.0, **DETERMINISTIC_PARAMS
    ).fit(X, y)
    assert_allclose(forest.predict(-X), build_method("tree_slr").fit(X, y).predict(-X), atol=1e-9)


def test_oob_prediction_with_one_tree_covers_unsampled_rows():
    X, y = make_regression_data()
    forest = ForestRegressor(
        build_method("tree_slr"), n_estimators=1, max_samples=0.6, oob_score=True, **DETERMINISTIC_PARAMS
    )
    is_in_bag = np.isnan(forest.fit(X, y).oob_prediction_)
    expected = build_method("tree_slr").fit(X[is_in_bag], y[is_in_bag]).predict(X[~is_in_bag])
    assert is_in_bag.sum() == 120
    assert_allclose(forest.oob_prediction_[~is_in_bag], expected, atol=1e-9)
    assert forest.oob_score_ == pytest.approx(r2_score(y[~is_in_bag], expected))


@pytest.mark.parametrize("bootstrap", [False, True])
@pytest.mark.parametrize("forest", [ForestRegressor, ForestClassifier])
def test_oob_score_approximates_test_score(forest, bootstrap):
    X, y = make_regression_data(4000, noise=0.7)
    y = make_class_labels(y) if forest is ForestClassifier else y
    model = forest(n_estimators=40, bootstrap=bootstrap, oob_score=True).fit(X[:1500], y[:1500])
    assert model.oob_score_ == pytest.approx(model.score(X[1500:], y[1500:]), abs=0.04)


def test_oob_score_without_oob_rows_raises():
    with pytest.raises(ValueError, match="max_samples"):
        ForestRegressor(max_samples=1.0, bootstrap=False, oob_score=True).fit(*make_regression_data())
