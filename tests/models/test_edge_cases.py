"""Data on which an estimator could degenerate to a constant, and inputs above the size limits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from leaffit import (
    BoostedClassifier,
    BoostedRegressor,
    ForestClassifier,
    LinearRegressor,
    M5PRegressor,
    ModelTreeRegressor,
)
from leaffit.models import limits

from .support import make_regression_data

X, Y_NOISELESS = make_regression_data(1500, noise=0)
TRAIN, TEST = slice(1000), slice(1000, None)


def compute_test_rmse(model, y, y_true):
    return root_mean_squared_error(y_true[TEST], model.fit(X[TRAIN], y[TRAIN]).predict(X[TEST]))


@pytest.mark.parametrize(("y", "n_leaves"), [(X @ [1, 2, 3, 4], 1), (1.0 * (X[:, 0] > 0.2), 2)])
def test_tree_on_noiseless_data_is_exact(y, n_leaves):
    tree = ModelTreeRegressor().fit(X, y)
    assert tree.n_leaves_ == n_leaves
    assert tree.predict(X) == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_robust_loss_with_huge_outliers_does_not_stop_early(loss):
    contaminated = np.where(np.arange(len(X)) < 10, 999_999, Y_NOISELESS)
    assert compute_test_rmse(BoostedRegressor(loss=loss), contaminated, Y_NOISELESS) < 0.2 * Y_NOISELESS.std()


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
@pytest.mark.parametrize(
    "y", [np.round(Y_NOISELESS / 2), np.where(X[:, 0] > 0.86, Y_NOISELESS, 0)], ids=["ratings", "zeros"]
)
def test_robust_loss_with_tied_targets_beats_constant(loss, y):
    assert compute_test_rmse(BoostedRegressor(loss=loss), y, y) < 0.75 * y.std()


@pytest.mark.parametrize("seed", range(3))
def test_classifier_with_six_positive_rows_ranks_them(seed):
    inputs = np.random.default_rng(seed).normal(size=(20_000, 6))
    score = inputs[:, 0] + inputs[:, 1]
    y = score >= np.sort(score[:4000])[-6]
    model = BoostedClassifier().fit(inputs[:4000], y[:4000])
    assert roc_auc_score(y[4000:], model.decision_function(inputs[4000:])) > 0.8


def test_boosting_on_tiny_data_beats_constant():
    y = X[:, 0] + X[:, 1]
    assert BoostedRegressor().fit(X[:12], y[:12]).score(X[TEST], y[TEST]) > 0.6
    assert BoostedClassifier().fit(X[:24], y[:24] > 0).score(X[TEST], y[TEST] > 0) > 0.75


def test_tree_after_failed_refit_is_unfitted():
    tree = ModelTreeRegressor().fit(X, Y_NOISELESS)
    with pytest.raises(ValueError, match="max_depth"):
        tree.set_params(max_depth=-1).fit(X[:, :2], Y_NOISELESS)
    with pytest.raises(NotFittedError):
        tree.predict(X[:3, :2])


def test_staged_predict_after_pruned_fit_raises():
    tree = ModelTreeRegressor().fit(X, Y_NOISELESS).set_params(prune=False)
    with pytest.raises(ValueError, match="prune=False"):
        next(tree.staged_predict(X))


@pytest.mark.parametrize(
    "model", [LinearRegressor(), M5PRegressor(), ModelTreeRegressor(max_regressors=None)]
)
def test_fit_with_too_many_regressors_raises(model):
    with pytest.raises(ValueError, match="past the limit of 2,000"):
        model.fit(np.eye(5, 2001), np.arange(5))


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_fit_with_too_many_classes_raises():
    with pytest.raises(ValueError, match="1,500 classes"):
        ForestClassifier().fit(X, np.arange(len(X)))


def test_fit_with_too_many_encoded_values_raises(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MATRIX_SIZE", 1000)
    frame = pd.DataFrame({"level": [f"l{k % 20}" for k in range(100)]})
    with pytest.raises(ValueError, match="100 rows by 21 encoded columns"):
        ModelTreeRegressor().fit(frame, np.arange(100))
