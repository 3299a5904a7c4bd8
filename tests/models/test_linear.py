import numpy as np
import pytest
from numpy.testing import assert_allclose

from . import reference
from .support import build_method, make_regression_data

COLUMNS = {
    "plain": lambda X: X,
    "unequal scales": lambda X: X * np.geomspace(0.3, 3, X.shape[1]) + 5,
    "constant": lambda X: np.column_stack([np.full(len(X), 0.1), X]),
    "duplicate": lambda X: np.column_stack([X, X[:, 1]]),
    "collinear": lambda X: np.column_stack([X, X[:, 0] - 2 * X[:, 1]]),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("name", ["constant", "bslr", "gblr", "plr", "ols"])
def test_linear_regressor_and_loss_curve_match_reference(name, columns, weighted):
    for n_features in (3, 6, 7, 19):
        X, y = make_regression_data(120, n_features)
        X = COLUMNS[columns](X + 0.5 * X[:, :1])
        weight = np.random.default_rng(1).uniform(-0.3, 3, 120).clip(0) if weighted else np.ones(120)
        model = build_method(name).fit(X, y, weight if weighted else None)
        intercept, coef, errors = reference.fit_linear_model(name, X, y, weight)
        assert_allclose(model.predict(X), intercept + X @ coef, atol=1e-5)
        assert_allclose(model.intercept_ + X @ model.coef_, model.predict(X), atol=1e-9)
        assert_allclose(model.loss_curve_, np.array(errors) / weight.sum(), rtol=1e-5)


def test_gblr_standardized_matches_reference_on_scaled_columns():
    X, y = make_regression_data(120, 9)
    X = (X + X[:, :1]) * np.geomspace(1e-3, 1e3, 9)
    scaled = X / X.std(axis=0)
    intercept, coef, errors = reference.fit_linear_model("gblr", scaled, y)
    model = build_method("gblr_standardized").fit(X, y)
    assert_allclose(model.predict(X), intercept + scaled @ coef, atol=1e-8)
    assert_allclose(model.loss_curve_, np.array(errors) / 120)


def test_plr_matches_bslr_at_one_iteration_and_ols_at_convergence():
    X, y = make_regression_data()
    assert_allclose(build_method("plr", n_iter=1).fit(X, y).coef_, build_method("bslr").fit(X, y).coef_)
    assert_allclose(
        build_method("plr", n_iter=300).fit(X, y).coef_, build_method("ols").fit(X, y).coef_, atol=1e-6
    )
