"""Changes to the data that must not change the model."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from .support import (
    ESTIMATORS,
    REGRESSORS,
    fit_estimator,
    make_mixed_frame,
    make_regression_data,
    predict_output,
)

X, Y = make_regression_data(150)
X_TEST = make_regression_data(60, seed=1)[0]
# Multiples of 2^-20 survive a shift by 1e9 exactly, so that any difference is the estimator's doing.
X, Y, X_TEST = (np.round(values * 2**20) / 2**20 for values in (X, Y, X_TEST))


@pytest.fixture(scope="module", params=ESTIMATORS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def expected(name):
    return predict_output(fit_estimator(name, X, Y), X_TEST)


@pytest.mark.parametrize(
    ("scale", "shift"),
    [
        (1e-7, 0),
        (1, 1e9),
        (np.array([1, 1e7, 1, 1e7]), 0),
        (np.array([3e-40, 7e30, 0.2, 11]), [0, 1e31, -5, 40]),
    ],
    ids=["tiny", "far", "mixed", "extreme"],
)
def test_fit_with_rescaled_inputs_predicts_same(name, expected, scale, shift):
    assert_allclose(
        predict_output(fit_estimator(name, X * scale + shift, Y), X_TEST * scale + shift), expected, atol=1e-4
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1, 1e9), (1e40, 0), (1e-40, 0)])
@pytest.mark.parametrize("regressor", REGRESSORS)
def test_fit_with_rescaled_target_rescales_predictions(regressor, scale, shift):
    predictions = fit_estimator(regressor, X, Y * scale + shift).predict(X_TEST)
    assert_allclose((predictions - shift) / scale, fit_estimator(regressor, X, Y).predict(X_TEST), atol=1e-4)


def test_fit_with_shuffled_rows_predicts_same(name, expected):
    order = np.random.default_rng(0).permutation(len(Y))
    assert_allclose(predict_output(fit_estimator(name, X[order], Y[order]), X_TEST), expected, atol=1e-6)


def test_fit_with_shuffled_mixed_frame_predicts_same(name):
    frame, y = make_mixed_frame(200)
    frame, order = frame.assign(age=frame.age.round(1)), np.random.default_rng(0).permutation(200)
    shuffled = fit_estimator(name, frame.iloc[order], y[order])
    assert_allclose(
        predict_output(shuffled, frame), predict_output(fit_estimator(name, frame, y), frame), atol=1e-6
    )


def test_predict_with_other_layout_batching_and_pickling_is_unchanged(name, expected):
    inputs, targets = np.asfortranarray(X), Y.copy()
    inputs.flags.writeable = targets.flags.writeable = False
    model = pickle.loads(pickle.dumps(fit_estimator(name, inputs, targets)))
    assert_allclose(predict_output(model, X_TEST.tolist()), expected, atol=1e-9)
    assert_allclose(np.concatenate([predict_output(model, row[None]) for row in X_TEST]), expected, atol=1e-9)


@pytest.mark.parametrize(
    "name", ["model_tree", "m5p", "boosted", "boosted_classifier", "forest"], scope="module"
)
def test_fit_with_any_thread_count_is_identical(name):
    inputs, y = make_regression_data(
        21_000, 10
    )  # Smaller tables are fitted in one thread whatever n_jobs says.
    size_params = {} if name in ("model_tree", "m5p") else {"n_estimators": 3}
    one, two, four = (
        predict_output(fit_estimator(name, inputs, y, n_jobs=n, **size_params), inputs) for n in (1, 2, 4)
    )
    assert_array_equal(one, two)
    assert_array_equal(one, four)
