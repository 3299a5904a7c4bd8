import numpy as np
import pytest
from mapie.regression import ConformalizedQuantileRegressor, SplitConformalRegressor
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import mean_gamma_deviance, mean_pinball_loss, mean_poisson_deviance
from sklearn.neighbors import KNeighborsRegressor

from leaffit import BoostedRegressor

from .support import make_regression_data

X, Y = make_regression_data(300, noise=0.3)
POSITIVE_Y = np.exp(Y)


@pytest.mark.parametrize("update", ["newton", "gradient"])
@pytest.mark.parametrize(
    ("params", "metric"),
    [
        ({"loss": "poisson"}, mean_poisson_deviance),
        ({"loss": "gamma"}, mean_gamma_deviance),
        ({"loss": "quantile", "quantile": 0.8}, lambda y, p: mean_pinball_loss(y, p, alpha=0.8)),
    ],
)
def test_validation_score_matches_scikit_learn_metric_and_improves(params, metric, update):
    model = BoostedRegressor(n_estimators=12, learning_rate=0.3, update=update, **params)
    model.fit(X[100:], POSITIVE_Y[100:], X_val=X[:100], y_val=POSITIVE_Y[:100])
    stages = list(model.staged_predict(X[:100]))
    assert_allclose(-model.validation_score_[1:], [metric(POSITIVE_Y[:100], stage) for stage in stages])
    assert_allclose(stages[-1], model.predict(X[:100]))
    assert model.validation_score_[-1] > 0.6 * model.validation_score_[0]


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_contributions_with_log_link_sum_to_log_prediction(loss):
    model = BoostedRegressor(loss=loss, n_estimators=3).fit(X, POSITIVE_Y)
    assert_allclose(model.contributions(X).sum(axis=1), np.log(model.predict(X)), atol=1e-9)


def test_predict_after_set_params_keeps_fitted_link():
    model = BoostedRegressor(loss="poisson", n_estimators=1).fit(X, POSITIVE_Y)
    expected = model.predict(X)
    assert_allclose(model.set_params(loss="huber").predict(X), expected)


@pytest.mark.parametrize(
    ("params", "y", "y_val", "message"),
    [
        ({"loss": "poisson"}, [1, -2], [1, 1], "y >= 0.*-2"),
        ({"loss": "poisson"}, [0, 0], [1, 1], "positive value"),
        ({"loss": "poisson"}, [0, 1], [1, -1], "y_val >= 0"),
        ({"loss": "gamma"}, [0, 1], [1, 1], "y > 0"),
        ({"loss": "quantile", "quantile": 1}, [0, 1], [1, 1], "below 1"),
        ({"quantile": 0.9}, [0, 1], [1, 1], 'needs loss="quantile"'),
    ],
)
def test_fit_with_invalid_target_or_quantile_names_cause(params, y, y_val, message):
    with pytest.raises(ValueError, match=message):
        BoostedRegressor(**params).fit(X[:2], y, X_val=X[:2], y_val=y_val)


def make_heteroscedastic_data(row_count):
    X, mean = make_regression_data(row_count, noise=0)
    return X, mean + (0.6 + 0.5 * X[:, 1]) * np.random.default_rng(1).normal(size=row_count)


@pytest.mark.parametrize("quantile", [0.1, 0.9])
def test_quantile_loss_is_calibrated_and_beats_histogram_boosting(quantile):
    X, y = make_heteroscedastic_data(5000)
    predictions, histogram_predictions = (
        model_class(loss="quantile", quantile=quantile).fit(X[:1000], y[:1000]).predict(X[1000:])
        for model_class in (BoostedRegressor, HistGradientBoostingRegressor)
    )
    assert np.mean(y[1000:] <= predictions) == pytest.approx(quantile, abs=0.035)
    assert mean_pinball_loss(y[1000:], predictions, alpha=quantile) < mean_pinball_loss(
        y[1000:], histogram_predictions, alpha=quantile
    )


def test_quantile_loss_with_mostly_tied_targets_leaves_baseline():
    y = np.where(X[:, 0] > 0.4, 5 + X[:, 1], 0)
    model = BoostedRegressor(loss="quantile", learning_rate=0.4).fit(X, y)
    assert np.abs(model.predict(X) - y).mean() < 0.1 * y.mean()


@pytest.mark.parametrize("loss", ["quantile", "poisson", "gamma"])
def test_loss_with_constant_target_predicts_it(loss):
    assert_allclose(BoostedRegressor(loss=loss).fit(X[:30], np.full(30, 3.0)).predict(X), 3)


@pytest.mark.parametrize("loss", ["quantile", "poisson", "gamma"])
def test_loss_is_invariant_to_target_unit_and_row_order(loss):
    model = BoostedRegressor(loss=loss, n_estimators=5)
    expected = model.fit(X, POSITIVE_Y).predict(-X)
    assert_allclose(model.fit(X[::-1], 1e-9 * POSITIVE_Y[::-1]).predict(-X), 1e-9 * expected, rtol=1e-6)


def test_quantile_loss_with_unweighted_base_regressor_reaches_quantile():
    model = BoostedRegressor(KNeighborsRegressor(30), loss="quantile", quantile=0.8, n_estimators=15)
    predictions = model.fit(X, Y).predict(X)
    assert np.mean(predictions >= Y) == pytest.approx(0.8, abs=0.07)
    assert np.corrcoef(Y, predictions)[0, 1] > 0.8


def test_mapie_intervals_reach_coverage_and_quantile_widths_follow_noise():
    X, y = make_heteroscedastic_data(6000)
    models = [
        BoostedRegressor(loss="quantile", quantile=quantile, learning_rate=0.3).fit(X[:800], y[:800])
        for quantile in (0.05, 0.95, 0.5)
    ]
    for conformal in (
        SplitConformalRegressor(models[2], confidence_level=0.9, prefit=True),
        ConformalizedQuantileRegressor(models, confidence_level=0.9, prefit=True),
    ):
        conformal.conformalize(X[800:2500], y[800:2500])
        lower, upper = conformal.predict_interval(X[2500:])[1][:, :, 0].T
        assert np.mean((lower <= y[2500:]) & (y[2500:] <= upper)) == pytest.approx(0.9, abs=0.025)
    is_noisy = X[2500:, 1] > 0
    assert (upper - lower)[is_noisy].mean() > 1.3 * (upper - lower)[~is_noisy].mean()
