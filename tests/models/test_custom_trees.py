import pickle

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LassoCV, LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from leaffit import BoostedRegressor, ForestRegressor, ModelTreeRegressor, load_model, save_model

from .support import make_mixed_frame, make_regression_data

UNPRUNED = {"max_depth": 2, "min_samples_leaf": 20, "prune": False}


def compute_squared_error(X, y, sample_weight):
    return sample_weight @ (y - np.average(y, weights=sample_weight)) ** 2


def compute_absolute_error(X, y, sample_weight):
    return np.abs(y - np.median(y)).sum()


def make_quadratic_leaf():
    return make_pipeline(PolynomialFeatures(), Ridge(1e-3))


@pytest.mark.parametrize("changes", [{}, {"max_thresholds": None}, {"random_thresholds": True}])
def test_criterion_squared_error_function_equals_deviation(changes):
    X, y = make_regression_data(120)
    weight = np.random.default_rng(0).integers(0, 3, len(y))
    actual, expected = (
        ModelTreeRegressor(criterion, leaf_model="ols", **UNPRUNED, **changes).fit(X, y, weight)
        for criterion in (compute_squared_error, "deviation")
    )
    assert actual.n_leaves_ > 2
    np.testing.assert_array_equal(actual.trees_.nodes["threshold"], expected.trees_.nodes["threshold"])
    np.testing.assert_allclose(actual.predict(X), expected.predict(X))


def test_criterion_absolute_error_ignores_outliers():
    X = np.arange(100.0)[:, None]
    y = (X[:, 0] >= 37) + 1000.0 * (X[:, 0] == 90)
    model = ModelTreeRegressor(compute_absolute_error, max_depth=1, prune=False).fit(X, y)
    assert model.trees_.nodes["threshold"][0] == pytest.approx(36.5, abs=4)


@pytest.mark.parametrize("changes", [{}, {"guard": False}, {"smoothing": 15.0}])
def test_leaf_model_linear_regression_equals_ols(changes):
    X, y = make_regression_data()
    weight = np.random.default_rng(0).integers(0, 3, len(y))
    actual, expected = (
        ModelTreeRegressor(leaf_model=leaf_model, **UNPRUNED, **changes).fit(X, y, weight)
        for leaf_model in (LinearRegression(), "ols")
    )
    np.testing.assert_allclose(actual.predict(3 * X), expected.predict(3 * X), atol=1e-5)


@pytest.mark.parametrize(
    ("leaf_model", "is_linear"),
    [
        (Lasso(0.05), True),
        (make_pipeline(StandardScaler(), MinMaxScaler(), Lasso(0.01)), True),
        (PoissonRegressor(alpha=0.01), False),
        (make_quadratic_leaf(), False),
        (KNeighborsRegressor(), False),
    ],
)
def test_leaf_model_any_regressor_predicts_as_fitted_on_leaf_rows(leaf_model, is_linear):
    X, y = make_regression_data()
    y += 5
    model = ModelTreeRegressor(leaf_model=leaf_model, guard=False, **UNPRUNED).fit(X, y)
    leaves = model.apply(X)
    for leaf in np.unique(leaves):
        rows = leaves == leaf
        np.testing.assert_allclose(model.predict(X[rows]), leaf_model.fit(X[rows], y[rows]).predict(X[rows]))
    assert model.feature_importances_.sum() == pytest.approx(1)
    if is_linear:
        assert model.equations()["equation"].str.contains(" * x", regex=False).all()
    else:
        with pytest.raises(ValueError, match="needs linear leaves"):
            model.to_text()


def test_leaf_model_nonlinear_with_guard_clips_inputs_and_output():
    X = np.linspace(-1, 1, 50)[:, None]
    model = ModelTreeRegressor(leaf_model=make_quadratic_leaf(), max_depth=0)
    assert model.fit(X, X[:, 0] ** 2).predict([[100.0]]) == pytest.approx(1.1, abs=0.01)
    assert model.fit(X, X[:, 0]).predict([[100.0]]) == pytest.approx(1.2, abs=0.01)
    assert model.set_params(guard=False).fit(X, X[:, 0] ** 2).predict([[100.0]]) > 9000


def test_leaf_model_pruning_keeps_only_splits_that_the_regressor_needs():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (150, 1))
    y = 4 * X[:, 0] ** 2 + 3 * (X[:, 0] > 0.2) + rng.normal(0, 0.1, len(X))
    assert ModelTreeRegressor(leaf_model=make_quadratic_leaf()).fit(X, y).n_leaves_ == 2


def test_leaf_model_too_few_rows_for_its_folds_prunes_or_raises():
    X, y = make_regression_data(16, 2)
    model = ModelTreeRegressor(leaf_model=LassoCV(cv=9, alphas=[0.01]))
    assert model.fit(X, y).n_leaves_ == 1
    with pytest.raises(ValueError, match=r"leaf_model failed on a node of \d rows \(min_samples_leaf"):
        model.set_params(prune=False).fit(X, y)


@pytest.mark.parametrize("leaf_model", [Ridge(), KNeighborsRegressor()], ids=repr)
@pytest.mark.parametrize("ensemble_class", [ForestRegressor, BoostedRegressor])
def test_custom_tree_in_ensemble_last_stage_equals_prediction(ensemble_class, leaf_model):
    X, y = make_regression_data()
    tree = ModelTreeRegressor(compute_squared_error, leaf_model=leaf_model, **UNPRUNED)
    model = ensemble_class(tree, n_estimators=3).fit(X, y)
    first, _, last = model.staged_predict(X)
    np.testing.assert_allclose(last, model.predict(X))
    assert np.std(y - last) < 0.9 * np.std(y)
    assert not np.allclose(first, last)


@pytest.mark.parametrize("leaf_model", [Ridge(), make_quadratic_leaf()], ids=repr)
def test_custom_tree_saved_and_loaded_predicts_the_same(leaf_model, tmp_path):
    X, y = make_mixed_frame(100)
    X = X.drop(columns="day")
    model = ModelTreeRegressor(compute_absolute_error, leaf_model=leaf_model, **UNPRUNED).fit(X, y)
    save_model(model, tmp_path / "model.leaffit")
    loaded = load_model(tmp_path / "model.leaffit", trusted=[f"{__name__}.compute_absolute_error"])
    assert loaded.criterion is compute_absolute_error
    for restored in (loaded, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(restored.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"criterion": lambda y: 0.0}, r"function of \(X, y, sample_weight\)"),
        ({"criterion": 3}, r"function of \(X, y, sample_weight\)"),
        ({"criterion": lambda X, y, weight: np.nan}, "criterion must return a number"),
        ({"criterion": lambda X, y, weight: y}, "criterion must return a number"),
        ({"leaf_model": Lasso}, "regressor instance"),
        ({"leaf_model": LogisticRegression()}, "regressor instance"),
        ({"leaf_model": Lasso(alpha=-1)}, "'alpha' parameter"),
        ({"leaf_model": KNeighborsRegressor()}, "takes no sample_weight"),
        (
            {"leaf_model": make_quadratic_leaf(), "smoothing": 5.0},
            "smoothing needs a leaf_model that is linear",
        ),
    ],
)
def test_custom_tree_invalid_parameter_raises(changes, message):
    X, y = make_regression_data(30)
    with pytest.raises(ValueError, match=message):
        ModelTreeRegressor(**changes).fit(X, y, np.arange(1, 31))
