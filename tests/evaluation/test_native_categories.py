"""The boosting libraries receive categorical columns as categories."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaffit import load_model, save_model
from leaffit.conversion.fit_params import get_category_fit_params
from leaffit.data.dataset import Dataset, Split
from leaffit.evaluation.final_model import fit_model
from leaffit.evaluation.job import EstimatorSpec, Job
from leaffit.evaluation.neutral_names import CompleteCategoryEncoder
from leaffit.evaluation.protocol import CrossValidationConfig
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.repository import ConfigRepository


def make_dataset(category_count):
    """The target is 10 in odd categories and 20 where the category is missing; the last row's is unseen."""
    codes = np.append(np.tile(np.arange(-1, category_count), 120), category_count)
    sites = pd.Categorical.from_codes(codes, [f"site [{code}]" for code in range(category_count + 1)])
    X = pd.DataFrame({"size: m²": np.random.default_rng(0).normal(size=len(codes)), "site": sites})
    return Dataset("sites", "regression", X, np.where(codes < 0, 20.0, 10.0 * (codes % 2)))


def fit_method(name, dataset, **overrides):
    method = MethodConfig.from_config(name, ConfigRepository(None).load_config("method", name))
    spec = EstimatorSpec(method.parameters | overrides, encode=method.encode)
    rows = np.arange(len(dataset.y))
    return fit_model(Job(spec, "", CrossValidationConfig(), Split(0, 0, rows[:-1], rows[-1:])), dataset)


@pytest.mark.parametrize(
    ("name", "overrides", "is_native"),
    [
        ("catboost", {"iterations": 40, "learning_rate": 0.5}, lambda m: m.get_cat_feature_indices() == [1]),
        ("lightgbm", {}, lambda model: len(model.booster_.pandas_categorical) == 1),
        ("xgboost", {}, lambda model: model.get_booster().feature_types == ["float", "c"]),
        ("histogram_boosting", {}, lambda model: model.is_categorical_.tolist() == [False, True]),
    ],
)
def test_peer_with_missing_and_unseen_categories_fits_them_natively(name, overrides, is_native):
    pytest.importorskip("sklearn" if name == "histogram_boosting" else name)
    dataset = make_dataset(6)
    model = fit_method(name, dataset, **overrides)
    assert is_native(model.estimator)
    predicted = model.predict(dataset.X)
    assert np.isfinite(predicted).all()
    assert np.abs(predicted - dataset.y)[:-1].mean() < 0.5 * dataset.y.std()


def test_converting_model_refit_declares_categories_again():
    pytest.importorskip("catboost")
    dataset = make_dataset(2)
    model = fit_method("catboost", dataset, iterations=2).fit(dataset.X, dataset.y)
    assert model.estimator.get_cat_feature_indices() == [1]


def test_histogram_boosting_with_more_categories_than_bins_fits():
    model = fit_method("histogram_boosting", make_dataset(12), max_bins=8, max_iter=2)
    assert len(model.encoder.categories_["site"]) == 6


def test_histogram_boosting_with_empty_columns_fits():
    dataset = make_dataset(2)
    X = dataset.X.assign(number=np.nan, category=pd.Categorical([None] * len(dataset.y)))
    model = fit_method("histogram_boosting", Dataset("empty", "regression", X, dataset.y), max_iter=2)
    assert model.encoder.empty_columns_ == ["number"]


def test_complete_category_encoder_after_save_and_load_gives_same_output(tmp_path):
    X = make_dataset(6).X
    encoder = CompleteCategoryEncoder(max_categories=5).fit(X)
    save_model(encoder, tmp_path / "encoder.leaffit")
    loaded = load_model(tmp_path / "encoder.leaffit")
    assert loaded.max_categories == 5
    pd.testing.assert_frame_equal(loaded.transform(X), encoder.transform(X))


def test_complete_category_encoder_from_golden_file_gives_expected_output():
    path = Path(__file__).parents[1] / "persistence/data/format_1_complete_category_encoder.leaffit"
    encoded = load_model(path).transform(pd.DataFrame({"site": ["west", "east", None], "depth": 1.0}))
    assert encoded.to_dict("list") == {"x0": ["c0", "other", "missing"], "x1": [0.0, 0.0, 0.0]}


def test_complete_category_encoder_separates_missing_from_unseen():
    X = pd.DataFrame({"site": pd.Categorical(["dock", None, "mill"])})
    assert CompleteCategoryEncoder().fit(X[:2]).transform(X)["x0"].tolist() == ["c0", "missing", "other"]


def test_category_fit_params_with_constructor_value_are_empty():
    catboost = pytest.importorskip("catboost")
    X = make_dataset(2).X
    assert get_category_fit_params(catboost.CatBoostRegressor(), X) == {"cat_features": [1]}
    assert get_category_fit_params(catboost.CatBoostRegressor(cat_features=["site"]), X) == {}
