import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor

from leaffit import ForestClassifier, ForestRegressor, ModelTreeRegressor

from .support import make_mixed_frame, make_regression_data

SIGNS = [1, -1, 0, 1]


def compute_squared_error(X, y, sample_weight):
    return sample_weight @ (y - np.average(y, weights=sample_weight)) ** 2


def make_nonmonotone_data(n_rows=400):
    X, y = make_regression_data(n_rows)
    return X, y + 2 * np.sin(4 * X[:, 0] * X[:, 1]) + np.sin(5 * X[:, 2]) * X[:, 3]


def count_violations(model, signs):
    """Count the steps against `signs` along lines inside and far outside the training range.

    The lines pass through both sides of the thresholds, one ulp apart.
    """
    rng, nodes = np.random.default_rng(0), model.trees_.nodes
    origins = rng.uniform(-1, 1, (60, len(signs))) * rng.choice([1, 1, 3, 1e6], (60, len(signs)))
    violation_count = 0
    for feature in np.flatnonzero(signs):
        thresholds = nodes["threshold"][nodes["feature"] == feature][:100]
        values = np.sort([-1e9, 1e9, *np.linspace(-2, 2, 30), *thresholds, *np.nextafter(thresholds, np.inf)])
        X = np.repeat(origins, len(values), axis=0)
        X[:, feature] = np.tile(values, len(origins))
        predictions = model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)
        assert np.isfinite(predictions).all()
        violation_count += np.sum(signs[feature] * np.diff(predictions.reshape(len(origins), -1)) < 0)
    return violation_count


def check_constraints_hold(model, X, y):
    assert count_violations(clone(model).fit(X, y), SIGNS) > 0
    constrained = clone(model).set_params(monotonic_cst=SIGNS).fit(X, y)
    assert count_violations(constrained, SIGNS) == 0
    assert constrained.score(X, y) > 0.1  # A constant model is monotone too.


@pytest.mark.parametrize(
    "model",
    [
        ModelTreeRegressor(),
        ModelTreeRegressor(guard=False),
        ModelTreeRegressor(prune=False, smoothing=10.0),
        ModelTreeRegressor("plr", leaf_model="ols", max_thresholds=None, min_samples_leaf=20, guard=False),
        ModelTreeRegressor("deviation", leaf_model="constant"),
        ModelTreeRegressor(compute_squared_error, leaf_model=Ridge(), max_depth=2, prune=False),
        ForestRegressor(n_estimators=3, bootstrap=True),
    ],
)
def test_monotonic_cst_nonmonotone_target_holds_for_every_input(model):
    check_constraints_hold(model, *make_nonmonotone_data())


@pytest.mark.parametrize("model", [ForestClassifier(n_estimators=3)])
def test_monotonic_cst_two_classes_constrains_second_class_probability(model):
    X, y = make_nonmonotone_data()
    check_constraints_hold(model, X, y > np.median(y))


@pytest.mark.parametrize("guard", [True, False])
def test_monotonic_cst_interacting_constrained_columns_holds_across_splits(guard):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 4))
    y = 3 * (X[:, 0] > 0) * (X[:, 1] < 0.3) + np.maximum(X[:, 0], X[:, 3]) + np.sin(4 * X[:, 2])
    model = ModelTreeRegressor(monotonic_cst=SIGNS, guard=guard).fit(X, y + rng.normal(0, 0.1, len(y)))
    assert {0, 1} <= set(model.trees_.nodes["feature"])
    assert count_violations(model, SIGNS) == 0


@pytest.mark.parametrize(
    "model",
    [
        ModelTreeRegressor(monotonic_cst={"weight": -1, "length": 1}),
        ForestRegressor(n_estimators=2, monotonic_cst=[0, 0, 1, -1, 0, 0]),
        ForestRegressor(ModelTreeRegressor(monotonic_cst={"weight": -1, "length": 1}), n_estimators=2),
    ],
)
def test_monotonic_cst_missing_values_and_categories_holds(model):
    X, y = make_mixed_frame()
    X = X[["Sex", "town", "length", "weight", "age", "day"]]
    model.fit(X, y)
    for name, sign in (("weight", -1), ("length", 1)):
        predictions = [model.predict(X.assign(**{name: value})) for value in np.linspace(-2, 2, 9)]
        assert (sign * np.diff(predictions, axis=0) >= 0).all()


@pytest.mark.parametrize("model", [ModelTreeRegressor(), ForestRegressor(n_estimators=4)])
def test_monotonic_cst_monotone_target_costs_under_ten_percent(model):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (4000, 4))
    y = np.tanh(6 * X[:, 0] - 3) - X[:, 1] ** 2 + np.sin(6 * X[:, 2]) + X[:, 0] * X[:, 3]
    y += rng.normal(0, 0.2, len(y))
    errors = [
        root_mean_squared_error(
            y[2000:], clone(model).set_params(monotonic_cst=signs).fit(X[:2000], y[:2000]).predict(X[2000:])
        )
        for signs in (SIGNS, None)
    ]
    assert errors[0] < 1.1 * errors[1]


def test_monotonic_cst_opposite_slope_equals_least_squares_without_that_column():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2)) @ [[1, 0.8], [0, 0.6]]
    y = 2 * X[:, 1] - X[:, 0]
    model = ModelTreeRegressor(leaf_model="ols", max_depth=0, guard=False, monotonic_cst=[1, 0]).fit(X, y)
    expected = np.polyval(np.polyfit(X[:, 1], y, 1), X[:, 1])
    np.testing.assert_allclose(model.predict(X), expected, atol=0.01)


@pytest.mark.parametrize("X", [np.zeros((30, 2)), np.ones((1, 2)), np.arange(60.0).reshape(30, 2)])
def test_monotonic_cst_constant_target_predicts_it(X):
    model = ModelTreeRegressor(monotonic_cst=[1, -1]).fit(X, np.full(len(X), 3.0))
    np.testing.assert_allclose(model.predict(X), 3.0)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ModelTreeRegressor(monotonic_cst={"town": 1}), "categorical column 'town'"),
        (ModelTreeRegressor(monotonic_cst={"aera": 1}), r"does not have: \['aera'\]"),
        (ModelTreeRegressor(monotonic_cst={"area": 2}), "must be -1, 0 or 1; got 2"),
        (ModelTreeRegressor(monotonic_cst=[1]), "each of the 2 columns"),
        (ModelTreeRegressor(monotonic_cst=[1, 0], leaf_model=KNeighborsRegressor()), "linear in the inputs"),
        (ForestClassifier(monotonic_cst={"area": 1}), "needs two classes, but y has 3"),
    ],
)
def test_monotonic_cst_invalid_value_raises(model, message):
    X = pd.DataFrame({"area": np.arange(12.0), "town": list("ab" * 6)})
    with pytest.raises(ValueError, match=message):
        model.fit(X, np.arange(12) % 3)


def test_monotonic_cst_dict_without_column_names_raises():
    with pytest.raises(ValueError, match="X has no column names"):
        ModelTreeRegressor(monotonic_cst={"x0": 1}).fit(*make_regression_data(20))
