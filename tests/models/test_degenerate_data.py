"""Degenerate inputs: extreme values, redundant columns and very few rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from .support import (
    CLASSIFIERS,
    ESTIMATORS,
    REGRESSORS,
    build_estimator,
    fit_estimator,
    make_regression_data,
    predict_output,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
X, Y = make_regression_data(200)


def assert_predictions_in_range(predictions, y):
    """Check that predictions are finite and near the range of `y`, or are valid probabilities."""
    assert np.isfinite(predictions).all()
    if predictions.ndim == 2:
        assert predictions.min() >= 0
        assert_allclose(predictions.sum(axis=1), 1)
    else:
        assert np.abs(predictions - y.mean()).max() <= 3 * np.ptp(y) + 1e-9 * np.abs(y).max()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_predict_with_extreme_or_missing_values_stays_in_range(name):
    model = fit_estimator(name, X, Y)
    for value in (1e6, -1e6, 1.7e308, -1.7e308, np.nan):
        for columns in (0, 3, slice(None)):
            X_test = X[:20].copy()
            X_test[:, columns] = value
            assert_predictions_in_range(predict_output(model, X_test), Y)


DEGENERATE_COLUMNS = {
    "missing values": lambda X: np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X),
    "empty column": lambda X: np.column_stack([X, np.full(len(X), np.nan)]),
    "duplicate columns": lambda X: np.column_stack([X, X, X.sum(axis=1)]),
    "constant columns": lambda X: np.column_stack([np.zeros(len(X)), X, np.full(len(X), 0.1)]),
}


@pytest.mark.parametrize("change", DEGENERATE_COLUMNS)
@pytest.mark.parametrize("name", REGRESSORS)
def test_fit_with_degenerate_columns_keeps_accuracy(name, change):
    inputs, y = make_regression_data(600, noise=0.5)
    baseline_error, degenerate_error = (
        np.std(fit_estimator(name, rows[:300], y[:300]).predict(rows[300:]) - y[300:])
        for rows in (inputs, DEGENERATE_COLUMNS[change](inputs))
    )
    assert degenerate_error < (1.5 if change == "missing values" else 1.2) * baseline_error


@pytest.mark.parametrize("shape", [(19, 4), (30, 100), (3, 2), (2, 5)], ids=str)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_fit_with_few_rows_predicts_in_range(name, shape):
    inputs, y = make_regression_data(shape[0] + 50, shape[1])
    y = y[: shape[0]] + np.resize([-2, 2], shape[0])
    assert_predictions_in_range(predict_output(fit_estimator(name, inputs[: shape[0]], y), inputs), y)


@pytest.mark.parametrize("name", REGRESSORS)
def test_fit_without_signal_predicts_mean(name):
    assert_allclose(fit_estimator(name, X, np.full(200, 0.1)).predict(-X), 0.1)
    assert_allclose(fit_estimator(name, X[:1], Y[:1]).predict(X), Y[0])
    assert_allclose(fit_estimator(name, np.ones((200, 2)), Y).predict(X[:, :2]), Y.mean(), atol=0.05)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifier_with_string_rare_or_single_class_predicts_labels(name):
    labels = np.where(Y > 1.2, "высокий", "low").astype(object)
    labels[0] = "rare"
    model = build_estimator(name).fit(X, labels)
    assert model.score(X, labels) > 0.85
    assert_predictions_in_range(model.predict_proba(X), Y)
    assert set(build_estimator(name).fit(X, ["only"] * 200).predict(X)) == {"only"}


def make_random_column(rng, n_rows):
    base = [
        rng.normal(size=n_rows),
        rng.integers(2, size=n_rows),
        rng.standard_cauchy(n_rows) ** 3,
        np.arange(n_rows) == 0,
        1 + np.finfo(float).eps * rng.integers(3, size=n_rows),
    ][rng.integers(5)]
    return base * 10.0 ** rng.choice([-300, -150, -20, 0, 0, 0, 20, 80])


@pytest.mark.parametrize("name", [*ESTIMATORS, "tree_gblr", "tree_ols"])
def test_predict_with_finite_inputs_is_finite(name):
    rng = np.random.default_rng(0)
    for _ in range(12):
        n_rows = rng.integers(2, 90)
        inputs = np.column_stack([make_random_column(rng, n_rows) for _ in range(rng.integers(1, 7))])
        y = rng.integers(3, size=n_rows) if name in CLASSIFIERS else make_random_column(rng, n_rows)
        model = build_estimator(name).fit(inputs, y)
        assert np.isfinite(
            predict_output(model, np.vstack([inputs, rng.permuted(inputs, axis=0) * -1e30]))
        ).all()
