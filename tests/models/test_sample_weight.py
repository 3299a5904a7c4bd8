import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from leaffit import BoostedRegressor, ForestRegressor, ModelTreeRegressor

from .support import ESTIMATORS, fit_estimator, make_mixed_frame, make_regression_data, predict_output

X, Y = make_regression_data(150)
X_TEST = make_regression_data(60, seed=1)[0]
INTEGER_WEIGHTS = np.random.default_rng(0).integers(0, 4, len(Y))
REAL_WEIGHTS = np.random.default_rng(0).uniform(0.2, 2, len(Y))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_relative_weights_constant_give_unweighted_model(name):
    expected = predict_output(fit_estimator(name, X, Y), X_TEST)
    for weight in (0.1, 5, 1e308):
        assert_array_equal(
            predict_output(fit_estimator(name, X, Y, np.full(len(Y), weight)), X_TEST), expected
        )


@pytest.mark.parametrize("weights", [INTEGER_WEIGHTS, REAL_WEIGHTS], ids=["integer", "real"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_relative_weights_rescaled_give_identical_model(name, weights):
    expected = predict_output(fit_estimator(name, X, Y, weights), X_TEST)
    for factor in (0.1, 7, 1e-200):
        assert_array_equal(predict_output(fit_estimator(name, X, Y, weights * factor), X_TEST), expected)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_relative_weights_zero_equal_dropped_rows(name):
    kept = INTEGER_WEIGHTS > 0
    expected = predict_output(fit_estimator(name, X[kept], Y[kept], INTEGER_WEIGHTS[kept]), X_TEST)
    assert_allclose(predict_output(fit_estimator(name, X, Y, INTEGER_WEIGHTS), X_TEST), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["boosted", "forest"])
def test_relative_weights_on_duplicate_rows_ignore_row_order(name):
    rows = np.arange(len(Y)) // 2
    forward = fit_estimator(name, X[rows], Y[rows], REAL_WEIGHTS)
    backward = fit_estimator(name, X[rows[::-1]], Y[rows[::-1]], REAL_WEIGHTS[::-1])
    assert_allclose(forward.predict(X_TEST), backward.predict(X_TEST), atol=1e-6)


def assert_frequency_equals_repetition(name, counts, **params):
    repeated = fit_estimator(name, X.repeat(counts, axis=0), Y.repeat(counts), **params)
    weighted = fit_estimator(name, X, Y, counts, sample_weight_type="frequency", **params)
    assert_allclose(predict_output(weighted, X_TEST), predict_output(repeated, X_TEST), atol=1e-6)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_frequency_weights_small_equal_repeated_rows(name):
    assert_frequency_equals_repetition(name, INTEGER_WEIGHTS)


@pytest.mark.parametrize("name", ["model_tree", "boosted", "boosted_classifier", "forest"])
def test_frequency_weights_large_equal_repeated_rows(name):
    # Leaves need more distinct rows than coefficients, or several exact fits tie and rounding picks one.
    tree_params = {"max_depth": 3, "min_samples_leaf": 200}
    params = tree_params if name == "model_tree" else {"estimator": ModelTreeRegressor(**tree_params)}
    assert_frequency_equals_repetition(name, np.random.default_rng(0).integers(0, 31, len(Y)), **params)


@pytest.mark.parametrize(
    "model",
    [BoostedRegressor(learning_rate=0.5), ForestRegressor(n_estimators=3), ForestRegressor(bootstrap=True)],
)
def test_frequency_weights_of_millions_fit_in_bounded_memory(model):
    model.set_params(sample_weight_type="frequency").fit(X, Y)  # Loads the kernels before tracing starts.
    tracemalloc.start()
    model.fit(X, Y, 1e6 * (1 + INTEGER_WEIGHTS))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 30e6
    assert model.score(X, Y) > 0.95


def test_frequency_weights_above_exact_range_raise():
    with pytest.raises(ValueError, match="sample_weight must sum to at most"):
        ModelTreeRegressor(sample_weight_type="frequency").fit(X, Y, 1e15)


def test_relative_weights_rescaled_give_identical_third_party_base_model():
    booster = BoostedRegressor(Ridge(30), n_estimators=3)
    expected = booster.fit(X, Y, INTEGER_WEIGHTS).predict(X_TEST)
    assert_array_equal(booster.fit(X, Y, 0.1 * INTEGER_WEIGHTS).predict(X_TEST), expected)


def test_frequency_weights_reach_nested_ensemble():
    booster = BoostedRegressor(
        ForestRegressor(n_estimators=2), n_estimators=1, sample_weight_type="frequency"
    )
    expected = booster.fit(X.repeat(INTEGER_WEIGHTS, axis=0), Y.repeat(INTEGER_WEIGHTS)).predict(X_TEST)
    assert_allclose(booster.fit(X, Y, INTEGER_WEIGHTS).predict(X_TEST), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["model_tree", "boosted", "forest_classifier"])
def test_zero_weights_on_mixed_frame_equal_dropped_rows(name):
    frame, y = make_mixed_frame()
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    kept = weights > 0
    expected = predict_output(fit_estimator(name, frame[kept], y[kept], weights[kept]), frame[kept])
    assert_allclose(predict_output(fit_estimator(name, frame, y, weights), frame[kept]), expected, atol=1e-6)
