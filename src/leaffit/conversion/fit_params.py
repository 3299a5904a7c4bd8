"""Declares categorical columns to the libraries that do not read them from the dtypes."""

import inspect
from functools import cache
from typing import Any

import pandas as pd


@cache
def has_fit_parameter(estimator_class: Any, name: str) -> bool:
    """Whether the `fit` method of `estimator_class` declares the parameter `name`."""
    return name in inspect.signature(estimator_class.fit).parameters


def get_category_fit_params(estimator: Any, X: Any) -> dict[str, list[int]]:
    """Return ``cat_features``, the indices of the category columns, if `estimator.fit` takes it.

    CatBoost and ChimeraBoost do. A value given to the constructor takes precedence.
    """
    if not (isinstance(X, pd.DataFrame) and has_fit_parameter(estimator.__class__, "cat_features")):
        return {}
    if hasattr(estimator, "get_params") and estimator.get_params().get("cat_features") is not None:
        return {}
    indices = [index for index, dtype in enumerate(X.dtypes) if isinstance(dtype, pd.CategoricalDtype)]
    return {"cat_features": indices} if indices else {}
