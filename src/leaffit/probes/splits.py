"""Measurements of the split search: its error curve, its duration, and the fitted function."""

from collections.abc import Iterator
from time import process_time
from timeit import repeat
from typing import Any

import numpy as np
from sklearn.base import clone

from leaffit.evaluation.job import Fold, Score
from leaffit.models.tree.builder import PresortedMatrix, build_tree, init_build_state, make_unweighted_data
from leaffit.models.tree.split_curve import compute_split_curve

MAX_CURVE_POINTS = 200


def measure_split_curve(estimator: Any, fold: Fold, feature: str | None = None) -> Iterator[Score]:
    """Yield the criterion's estimated error at each threshold of `feature`, by default the first.

    Only numeric columns are used, with missing values imputed by the mean.
    """
    numeric_columns = fold.X_train.select_dtypes("number").dropna(axis="columns", how="all")
    names = list(numeric_columns)
    feature = names[0] if feature is None else feature
    if feature not in names:
        raise ValueError(
            f"{fold.dataset.name} has no numeric column {feature!r}; use one of {', '.join(names)}"
        )
    X = numeric_columns.fillna(numeric_columns.mean())
    thresholds, errors = compute_split_curve(X, fold.y_train, names.index(feature), estimator.criterion)
    for point in np.union1d(_subsample_indices(len(errors)), [np.argmin(errors)]):
        yield Score("split_error", errors[point], feature, thresholds[point])


def measure_fitted_function(estimator: Any, fold: Fold) -> Iterator[Score]:
    """Yield the target and the prediction against the feature, if there is exactly one feature."""
    if fold.X_train.shape[1] > 1:
        return
    x, predicted = fold.X_train.iloc[:, 0].to_numpy(), estimator.predict(fold.X_train)
    for row in np.argsort(x)[_subsample_indices(len(x))]:
        yield Score("target", fold.y_train[row], step=x[row])
        yield Score("fit", predicted[row], step=x[row])


def measure_search_time(estimator: Any, fold: Fold) -> Iterator[Score]:
    """Yield the minimum of five CPU timings of the root's split search, excluding the presorting."""
    data = make_unweighted_data(fold.X_train, fold.y_train)
    presorted = PresortedMatrix(data.X)
    params = clone(estimator).set_params(max_depth=1, leaf_model="constant").get_tree_params(data.X.shape[1])
    times = repeat(
        lambda: build_tree(init_build_state(presorted, data, params, 0), params, 1),
        timer=process_time,
        repeat=5,
        number=1,
    )
    yield Score("search_seconds", min(times))


def _subsample_indices(n_points: int) -> np.ndarray:
    return np.linspace(0, n_points - 1, min(n_points, MAX_CURVE_POINTS)).round().astype(int)
