import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from leaffit import BoostedClassifier, BoostedRegressor
from leaffit.models.ensemble.losses import REGRESSION_LOSSES, SquaredError

from .support import build_method, fit_estimator, make_class_labels, make_regression_data

BOOSTING_PARAMS = {"n_estimators": 8, "learning_rate": 0.3, "subsample": 1.0}
TREE_PARAMS = {"max_depth": 2, "min_samples_leaf": 15}


def make_classic_booster(booster, **arguments):
    tree = build_method("regression_tree", max_thresholds=None, **TREE_PARAMS)
    return booster(tree, update="gradient", **BOOSTING_PARAMS, **arguments)


def make_float32_data(n_rows):
    """scikit-learn's trees round their inputs to float32."""
    X, y = make_regression_data(n_rows, noise=0.4)
    return X.astype(np.float32).astype(np.float64), y


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber"])
def test_regressor_with_constant_leaves_matches_scikit_learn(loss, weighted):
    X, y = make_float32_data(401)  # Odd, so that the median is one of the targets.
    # Signs of residuals tie between splits unless the rows differ in weight.
    weight = np.random.default_rng(0).uniform(0.9, 1.1, 401) if weighted else None
    model = make_classic_booster(BoostedRegressor, loss=loss).fit(X, y, weight)
    expected_model = GradientBoostingRegressor(
        loss=loss, **BOOSTING_PARAMS, **TREE_PARAMS, random_state=0
    ).fit(X, y, weight)
    assert_allclose(list(model.staged_predict(X)), list(expected_model.staged_predict(X)), atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_classifier_with_constant_leaves_matches_scikit_learn(n_classes):
    X, y = make_float32_data(401)
    y = make_class_labels(y, n_classes)
    model = make_classic_booster(BoostedClassifier).fit(X, y)
    expected_model = GradientBoostingClassifier(**BOOSTING_PARAMS, **TREE_PARAMS, random_state=0).fit(X, y)
    assert_allclose(
        list(model.staged_predict_proba(X)), list(expected_model.staged_predict_proba(X)), atol=1e-9
    )


def test_regressor_with_scikit_learn_tree_matches_builtin_tree():
    X, y = make_float32_data(300)
    third_party = BoostedRegressor(
        DecisionTreeRegressor(**TREE_PARAMS), update="gradient", **BOOSTING_PARAMS
    ).fit(X, y)
    assert_allclose(
        third_party.predict(X), make_classic_booster(BoostedRegressor).fit(X, y).predict(X), atol=1e-9
    )


def test_regressor_with_linear_base_converges_geometrically():
    X, y = make_regression_data()
    gap = LinearRegression().fit(X, y).predict(X) - y.mean()
    boosted = BoostedRegressor(LinearRegression(), **BOOSTING_PARAMS).fit(X, y)
    assert_allclose(boosted.predict(X), y.mean() + gap * (1 - 0.7**8))


def test_classifier_with_unweighted_base_fits_but_rejects_sample_weight():
    X, y = make_regression_data(400)
    labels, booster = y > 1.2, BoostedClassifier(KNeighborsRegressor(15), **BOOSTING_PARAMS)
    assert booster.fit(X[:300], labels[:300]).score(X[300:], labels[300:]) > 0.8
    with pytest.raises(ValueError, match="sample_weight"):
        booster.fit(X, labels, np.linspace(1, 2, 400))


@pytest.mark.parametrize("name", ["boosted", "composite_plr", "forest"])
def test_staged_predict_matches_smaller_ensembles(name):
    X, y = make_regression_data()
    stages = list(fit_estimator(name, X, y, n_estimators=5).staged_predict(-X))
    assert_allclose(
        stages, [fit_estimator(name, X, y, n_estimators=n).predict(-X) for n in range(1, 6)], atol=1e-12
    )


@pytest.mark.parametrize("name", ["boosted", "boosted_fast"])
def test_staged_predict_last_stage_matches_predict(name):
    X, y = make_regression_data()
    model = build_method(name).fit(X, y)
    assert_allclose(list(model.staged_predict(-X))[-1], model.predict(-X), atol=1e-12)


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_robust_loss_with_outliers_beats_squared_error(loss):
    X, y = make_regression_data(900)
    contaminated = y[:600] + 30 * (np.arange(600) % 25 == 0)
    robust, squared = (
        np.abs(
            BoostedRegressor(loss=name, learning_rate=0.3).fit(X[:600], contaminated).predict(X[600:])
            - y[600:]
        ).mean()
        for name in (loss, "squared_error")
    )
    assert robust < 0.5 * squared


@pytest.mark.parametrize("name", ["boosted", "forest"])
def test_ensemble_random_state_determines_predictions(name):
    X, y = make_regression_data()
    first, again, other = (
        fit_estimator(name, X, y, n_estimators=4, random_state=s).predict(X) for s in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_early_stopping_with_duplicate_rows_does_not_overfit():
    """A copy of a training row in the validation set would reward memorization."""
    X, y = make_regression_data(2300, noise=1.0)
    labels = y > 1.2
    once, twice = (
        log_loss(labels[300:], model.predict_proba(X[300:]))
        for model in (
            BoostedClassifier(sample_weight_type="frequency").fit(X[:300], labels[:300], np.full(300, n))
            for n in (1, 2)
        )
    )
    assert twice < 1.15 * once


def test_registered_loss_receives_declared_estimator_parameter(monkeypatch):
    class ShiftedError(SquaredError):
        parameter_names = ("shift",)

        def __init__(self, shift):
            self.shift = shift

        def compute_gradients(self, y, scores, counts):
            return super().compute_gradients(y + self.shift, scores, counts)

    class ShiftedRegressor(BoostedRegressor):
        def __init__(self, shift):
            super().__init__(LinearRegression(), loss="shifted", n_estimators=1, learning_rate=1, subsample=1)
            self.shift = shift

    monkeypatch.setitem(REGRESSION_LOSSES, "shifted", ShiftedError)
    X, y = make_regression_data()
    assert_allclose(ShiftedRegressor(shift=3).fit(X, y).predict(X).mean(), y.mean() + 3)
