"""The encoder and the split search on binned columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score, root_mean_squared_error

from leaffit import (
    BoostedClassifier,
    BoostedRegressor,
    ForestRegressor,
    ModelTreeRegressor,
    load_model,
    save_model,
)
from leaffit.kernels.trees.binning import assign_bins
from leaffit.models.ensemble.sampling import compute_sampling_probabilities
from leaffit.models.target_statistics import PRIOR_COUNT, CategoryCodes, TargetStatistics


def make_categorical(codes):
    return pd.Categorical([f"c{code}" for code in codes])


def make_mixed_table(row_count=1200):
    """Has a pair effect, a subset effect, informative missing values and a heavy-tailed column."""
    rng = np.random.default_rng(0)
    shop, item = rng.integers(12, size=row_count), rng.integers(40, size=row_count)
    X = pd.DataFrame(
        {
            "shop": make_categorical(shop),
            "size": np.where(rng.random(row_count) < 0.2, np.nan, rng.normal(size=row_count)),
            "item": make_categorical(item),
            "income": rng.lognormal(0, 2, row_count),
        }
    )
    y = rng.normal(size=(12, 40))[shop, item] + X["size"].fillna(2) * (shop % 2) + np.log(X["income"])
    return X, y.to_numpy() + rng.normal(0, 0.1, row_count)


def test_assign_bins_keeps_order_and_separates_rare_values():
    values = np.concatenate([np.zeros(9000), np.random.default_rng(0).lognormal(0, 5, 1000)])
    bins = np.empty(len(values), np.uint16)
    assign_bins(values, np.argsort(values), np.ones(len(values)), bins)
    assert_array_equal(np.unique(bins, return_inverse=True)[1], np.unique(values, return_inverse=True)[1])
    assert bins[9000:].min() - bins[0] > 2**16 // 5


def test_training_mean_uses_only_other_rows_of_category():
    codes, y = np.repeat(np.arange(50), 2), np.random.default_rng(0).normal(size=100)
    column, y = CategoryCodes(codes, 50), y - y.mean()
    statistics = TargetStatistics(np.zeros((100, 0)), [column], y[:, None], np.ones(100))
    values = statistics.compute_training_means(column, statistics.compute_means(column))[:, 0]
    is_second = values != 0
    assert_array_equal(is_second.reshape(50, 2).sum(axis=1), 1)
    assert_allclose(values[is_second], y[~is_second] / (1 + PRIOR_COUNT), atol=1e-8)


def test_tree_splits_on_subset_of_categories_with_equal_means():
    rng = np.random.default_rng(0)
    codes, x = rng.integers(100, size=3000), rng.uniform(-1, 1, 3000)
    X, y = pd.DataFrame({"city": make_categorical(codes), "x": x}), np.where(codes % 3 == 0, 2 * x, -x)
    tree = ModelTreeRegressor().fit(X, y)
    assert tree.n_leaves_ == 2
    assert_allclose(tree.predict(X), y, atol=1e-5)
    assert "city in {" in tree.to_text()


@pytest.mark.parametrize("side", [-1, 1])
def test_tree_learns_side_of_missing_values_in_one_split(side):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(600) < 0.2, np.nan, rng.uniform(-1, 1, 600))
    y = 1.0 * ((side * x > 0.5) | np.isnan(x))
    tree = ModelTreeRegressor().fit(x[:, None], y)
    assert tree.n_leaves_ == 2
    assert_allclose(tree.predict(x[:, None]), y, atol=1e-6)


@pytest.mark.parametrize("category_count", [20, 33, 250])
def test_booster_with_one_slope_per_category_beats_histogram_boosting(category_count):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(category_count, size=8000), rng.normal(size=8000)
    X = pd.DataFrame({"category": make_categorical(codes), "x": x})
    y = rng.normal(size=category_count)[codes] * x + rng.normal(0, 0.3, 8000)
    errors = [
        root_mean_squared_error(y[5000:], model.fit(X[:5000], y[:5000]).predict(X[5000:]))
        for model in (BoostedRegressor(), HistGradientBoostingRegressor(random_state=0))
    ]
    assert errors[0] < errors[1]


@pytest.mark.parametrize("rows_per_category", [1, 4, 30])
@pytest.mark.parametrize(
    ("model", "min_score"),
    # A forest's lightly pruned trees fit some noise in any column.
    [(ModelTreeRegressor(), -0.02), (BoostedRegressor(), -0.02), (ForestRegressor(n_estimators=10), -0.1)],
)
def test_irrelevant_categories_do_not_leak_target(model, min_score, rows_per_category):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {name: make_categorical(rng.integers(1500 // rows_per_category, size=3000)) for name in "ab"}
    )
    y = rng.normal(size=3000)
    assert r2_score(y[1500:], model.fit(X[:1500], y[:1500]).predict(X[1500:])) > min_score


def test_booster_with_many_small_irrelevant_columns_does_not_leak_target():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"x{index}": make_categorical(rng.integers(30, size=600)) for index in range(10)})
    y = rng.normal(size=600)
    assert r2_score(y[300:], BoostedRegressor().fit(X[:300], y[:300]).predict(X[300:])) > -0.05


def test_booster_encodes_only_interacting_pair():
    rng = np.random.default_rng(0)
    codes = rng.integers(25, size=(3, 4000))
    X = pd.DataFrame({name: make_categorical(values) for name, values in zip("abc", codes, strict=True)})
    y = rng.normal(size=(25, 25))[codes[0], codes[2]] + codes[1] / 25 + rng.normal(0, 0.1, 4000)
    model = BoostedRegressor().fit(X[:3000], y[:3000])
    assert [(pair.first, pair.second) for pair in model.encoder_.pair_encodings] == [(0, 2)]
    assert r2_score(y[3000:], model.predict(X[3000:])) > 0.75


def test_booster_on_heavy_tailed_inputs_matches_booster_on_logarithms():
    rng = np.random.default_rng(0)
    logarithms = rng.normal(0, 3, (3000, 4))
    y = logarithms.sum(axis=1) + logarithms[:, 0] * logarithms[:, 1] / 3 + rng.normal(0, 2, 3000)
    errors = [
        root_mean_squared_error(y[2000:], BoostedRegressor().fit(X[:2000], y[:2000]).predict(X[2000:]))
        for X in (np.exp(logarithms), logarithms)
    ]
    assert errors[0] < 1.2 * errors[1]


@pytest.mark.parametrize(
    "model", [ModelTreeRegressor(), BoostedRegressor(n_estimators=5), BoostedClassifier(n_estimators=5)]
)
def test_model_of_mixed_table_ignores_row_order_and_survives_saving(model, tmp_path):
    X, y = make_mixed_table()
    y, method = (y > 0, "decision_function") if hasattr(model, "decision_function") else (y, "predict")
    expected = getattr(model.fit(X, y), method)(X)
    assert_allclose(model.contributions(X).sum(axis=1), expected, atol=1e-9)
    save_model(model, tmp_path / "model.leaffit")
    assert_array_equal(getattr(load_model(tmp_path / "model.leaffit"), method)(X), expected)
    assert_allclose(getattr(model.fit(X[::-1], y[::-1]), method)(X), expected, atol=1e-6)


def test_zero_weight_row_with_extreme_value_does_not_change_category_means():
    X, y = make_mixed_table(300)
    X["constant"], weight = np.where(X.index == 0, 1e9, 0.0), 1.0 * (X.index > 0)
    expected = BoostedRegressor(n_estimators=2).fit(X[1:], y[1:]).predict(X[1:])
    assert_allclose(BoostedRegressor(n_estimators=2).fit(X, y, weight).predict(X[1:]), expected, atol=1e-6)


def test_sampling_probabilities_follow_effective_sample_size():
    counts = np.ones(100_000)
    assert_allclose(compute_sampling_probabilities(np.full(100_000, 0.2), counts, 0.75), 0.75)
    importance = np.where(np.arange(100_000) < 4000, 1.0, 1e-4)
    probabilities = compute_sampling_probabilities(importance, counts, 0.75)
    assert probabilities.sum() == pytest.approx(3000, rel=0.02)
    assert probabilities[0] == pytest.approx(1e4 * probabilities[-1])
