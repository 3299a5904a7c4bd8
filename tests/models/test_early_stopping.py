import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.utils.class_weight import compute_sample_weight

from leaffit import BoostedClassifier, BoostedRegressor, load_model, save_model

from .support import make_mixed_frame, make_regression_data

X, Y = make_regression_data(200, noise=0.5)
X_VAL, Y_VAL, X_TRAIN, Y_TRAIN = X[:80], Y[:80], X[80:], Y[80:]


@pytest.mark.filterwarnings("ignore:.*not seen in training")
def test_fit_with_validation_set_stops_at_its_best_round():
    frame, y = make_mixed_frame()
    weight = np.arange(100) % 3
    model = BoostedRegressor(learning_rate=0.5).fit(
        frame[100:], y[100:], X_val=frame[:100], y_val=y[:100], sample_weight_val=weight
    )
    losses = [mean_squared_error(y[:100], p, sample_weight=weight) for p in model.staged_predict(frame[:100])]
    assert model.n_estimators_ == model.validation_score_.argmax() < len(model.validation_score_) - 1
    assert_allclose(-model.validation_score_[1 : model.n_estimators_ + 1], losses)
    fixed_model = BoostedRegressor(learning_rate=0.5, n_estimators=model.n_estimators_).fit(
        frame[100:], y[100:]
    )
    assert_array_equal(model.predict(frame), fixed_model.predict(frame))


def test_validation_score_with_fixed_rounds_is_class_weighted_log_loss():
    labels = np.array(["a", "b", "c"])[np.digitize(Y, [0.3, 1.0])]
    model = BoostedClassifier(n_estimators=4, class_weight="balanced")
    model.fit(X_TRAIN, labels[80:], X_val=X_VAL, y_val=labels[:80])
    weight = compute_sample_weight("balanced", labels[:80])
    expected = [log_loss(labels[:80], p, sample_weight=weight) for p in model.staged_predict_proba(X_VAL)]
    assert_allclose(-model.validation_score_[1:], expected)


def test_validation_score_without_validation_is_empty():
    assert BoostedRegressor(n_estimators=2).fit(X, Y).validation_score_.shape == (0,)


def test_load_model_restores_validation_score_and_link(tmp_path):
    model = BoostedRegressor(loss="gamma", learning_rate=0.5).fit(X, np.exp(Y))
    save_model(model, tmp_path / "model.leaffit")
    loaded = load_model(tmp_path / "model.leaffit")
    assert model.validation_score_.max() > model.validation_score_[0]
    assert_array_equal(loaded.validation_score_, model.validation_score_)
    assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X_val": X_VAL}, "together"),
        ({"sample_weight_val": np.ones(80)}, "together"),
        ({"X_val": X_VAL[:, :2], "y_val": Y_VAL > 1}, "X_val.*2 features"),
        ({"X_val": X_VAL, "y_val": Y_VAL[1:] > 1}, "80 rows, but y_val has 79"),
        ({"X_val": X_VAL, "y_val": Y_VAL * np.nan}, "y_val contains NaN"),
        ({"X_val": X_VAL, "y_val": np.full(80, 7)}, "not in y: '7'"),
        ({"X_val": X_VAL, "y_val": Y_VAL > 1, "sample_weight_val": -np.ones(80)}, "sample_weight_val"),
    ],
)
def test_fit_with_invalid_validation_set_names_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        BoostedClassifier().fit(X_TRAIN, Y_TRAIN > 1, **arguments)


@pytest.mark.parametrize("verbose", [0, 1, True])
def test_fit_shows_progress_bar_only_if_verbose(verbose, capsys):
    BoostedRegressor(n_estimators=3, verbose=verbose).fit(X_TRAIN, Y_TRAIN, X_val=X_VAL, y_val=Y_VAL)
    output = capsys.readouterr()
    assert not output.out
    assert ("3/3" in output.err and "validation_loss=" in output.err) == bool(verbose)
