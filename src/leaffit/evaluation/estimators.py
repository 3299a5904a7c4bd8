"""Builds a scikit-learn estimator from its config, and encodes data as its tags require."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils import get_tags

from leaffit.conversion.fit_params import get_category_fit_params, has_fit_parameter
from leaffit.data.dataset import Dataset, Split
from leaffit.evaluation.instantiate import instantiate_config
from leaffit.evaluation.job import Fold
from leaffit.evaluation.neutral_names import CompleteCategoryEncoder, NeutralNameEncoder
from leaffit.evaluation.seeding import add_seeds

MAX_CATEGORIES = 256


def build_estimator(config: dict[str, Any], seed: int) -> Any:
    """Instantiate `config`, passing `seed` to every part whose config does not fix one."""
    estimator = instantiate_config(add_seeds(config, seed))
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    # Covers parts that are created by a constructor, or that take the seed through **kwargs.
    unseeded = [name for name, value in parameters.items() if name.endswith("random_state") and value is None]
    if unseeded:
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    return estimator


def get_estimator_type(estimator: Any) -> str | None:
    """Return the estimator type of the final step, or None if it has no tags."""
    estimator = get_final_step(estimator)
    if isinstance(estimator, ClusterMixin):  # kmedoids lists its bases in an order that hides the tag.
        return "clusterer"
    return get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None


def get_final_step(estimator: Any) -> Any:
    """Return the final step of a pipeline, or any other estimator unchanged."""
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def apply_transformers(estimator: Any, X: Any) -> Any:
    """Apply a fitted pipeline's transformers to `X`, so that all prediction methods share the result."""
    has_transformers = isinstance(estimator, Pipeline) and len(estimator) > 1
    return estimator[:-1].transform(X) if has_transformers else X


def make_encoder(estimator: Any, X: pd.DataFrame | pd.Series, encode: bool | str | None) -> Any:
    """Return an unfitted transformer for the estimator's input, or None if it accepts `X` unchanged.

    `encode` is the method's key of that name; if it is None, the estimator's tags decide.
    """
    input_tags = get_tags(estimator).input_tags if hasattr(estimator, "__sklearn_tags__") else None
    if encode is None:
        encode = not (input_tags and input_tags.categorical and input_tags.allow_nan)
    if not encode or isinstance(X, pd.Series):
        return None
    if encode == "neutral":
        return _make_neutral_encoder(estimator)
    is_categorical = np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in X.dtypes])
    needs_imputation = not (input_tags and input_tags.allow_nan) and X.isna().to_numpy().any()
    if not is_categorical.any() and not needs_imputation:
        return FunctionTransformer(np.ascontiguousarray)
    numeric_encoder = (
        SimpleImputer(strategy="median", keep_empty_features=True) if needs_imputation else "passthrough"
    )
    categorical_encoder = OneHotEncoder(
        handle_unknown="ignore", sparse_output=False, max_categories=MAX_CATEGORIES
    )
    return ColumnTransformer(
        [("numbers", numeric_encoder, ~is_categorical), ("levels", categorical_encoder, is_categorical)]
    )


def _make_neutral_encoder(estimator: Any) -> NeutralNameEncoder:
    if has_fit_parameter(estimator.__class__, "cat_features"):  # CatBoost refuses a missing category.
        return CompleteCategoryEncoder()
    if hasattr(estimator, "categorical_features") and hasattr(estimator, "max_bins"):
        # scikit-learn's histogram boosting refuses a column with more categories than bins.
        return CompleteCategoryEncoder(max_categories=estimator.max_bins)
    return NeutralNameEncoder()


def make_fold(dataset: Dataset, split: Split, seed: int, encoder: Any) -> Fold:
    """Select the rows of `split`, fitting `encoder` on the training rows only."""
    X_train, X_test = dataset.X.take(split.train), dataset.X.take(split.test)
    if isinstance(encoder, FunctionTransformer):  # Its own checks take as long as a small fit.
        X_train, X_test = encoder.func(X_train), encoder.func(X_test)
    elif encoder is not None:
        X_train, X_test = encoder.fit_transform(X_train), encoder.transform(X_test)
    return Fold(dataset, split, seed, X_train, dataset.y[split.train], X_test, dataset.y[split.test])


def fit_estimator(estimator: Any, fold: Fold) -> Any:
    """Fit `estimator` on the training rows; a transductive one also receives the test inputs."""
    fit_params: dict[str, Any] = get_category_fit_params(estimator, fold.X_train)
    if has_fit_parameter(estimator.__class__, "X_unlabelled"):
        fit_params["X_unlabelled"] = fold.X_test
    estimator.fit(fold.X_train, fold.y_train, **fit_params)
    return estimator
