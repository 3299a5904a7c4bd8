"""Test error of a regressor that is refitted on transformed or corrupted data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.metrics import root_mean_squared_error
from sklearn.preprocessing import StandardScaler

from leaffit.evaluation.job import Fold, Score

METRIC = "perturbed_rmse"


def measure_monotone_transform(estimator: Any, fold: Fold) -> Iterator[Score]:
    """Yield the test RMSE after mapping every standardised feature z to z + z³, which keeps its order."""
    scaler = StandardScaler().fit(fold.X_train)
    z_train, z_test = scaler.transform(fold.X_train), scaler.transform(fold.X_test)
    yield _refit(estimator, fold, "monotone", z_train + z_train**3, fold.y_train, z_test + z_test**3)


def measure_outliers(estimator: Any, fold: Fold, fraction: float, size: float) -> Iterator[Score]:
    """Yield the test RMSE with outliers in the training features, and with outliers in the training targets.

    A `fraction` of the values is shifted by `size` standard deviations, either way. Test rows are unchanged.
    """
    rng = _create_rng(fold)
    X, y = np.asarray(fold.X_train, dtype=float), fold.y_train
    X_shifted, y_shifted = (
        values
        + rng.choice([-size, size], values.shape) * values.std(axis=0) * (rng.random(values.shape) < fraction)
        for values in (X, y)
    )
    X_test = np.asarray(fold.X_test, dtype=float)
    yield _refit(estimator, fold, "feature_outliers", X_shifted, y, X_test)
    yield _refit(estimator, fold, "target_outliers", X, y_shifted, X_test)


def measure_missing_values(estimator: Any, fold: Fold, fraction: float) -> Iterator[Score]:
    """Yield the test RMSE with a `fraction` of all feature values missing: left as NaN, and mean-imputed."""
    rng = _create_rng(fold)
    X_train, X_test = (
        np.where(rng.random(X.shape) < fraction, np.nan, X) for X in (fold.X_train, fold.X_test)
    )
    yield _refit(estimator, fold, "missing", X_train, fold.y_train, X_test)
    imputer = SimpleImputer(keep_empty_features=True).fit(X_train)
    yield _refit(
        estimator, fold, "imputed", imputer.transform(X_train), fold.y_train, imputer.transform(X_test)
    )


def _create_rng(fold: Fold) -> np.random.Generator:
    """Seed by the split alone, so that every method gets the same corrupted values."""
    return np.random.default_rng([fold.seed, fold.split.fold])


def _refit(
    estimator: Any, fold: Fold, label: str, X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray
) -> Score:
    predicted = clone(estimator).fit(X_train, y_train).predict(X_test)
    return Score(METRIC, root_mean_squared_error(fold.y_test, predicted), label)
