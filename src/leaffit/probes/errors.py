"""Regression errors other than the test error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import root_mean_squared_error as rmse

from leaffit.evaluation.job import Fold, Score


def measure_train_rmse(estimator: Any, fold: Fold) -> Iterator[Score]:
    """Yield the RMSE on the training rows."""
    yield Score("train_rmse", rmse(fold.y_train, estimator.predict(fold.X_train)))


def measure_loss_curve(estimator: Any, fold: Fold) -> Iterator[Score]:
    """Yield the training RMSE of an iterative linear regressor after each iteration."""
    for iteration, error in enumerate(estimator.loss_curve_, start=1):
        yield Score("train_rmse", np.sqrt(error), step=iteration)


def measure_rmse_by_forest_size(estimator: Any, fold: Fold, sizes: list[int]) -> Iterator[Score]:
    """Yield the test and out-of-bag RMSE of a scikit-learn forest truncated to each of `sizes` trees.

    The out-of-bag RMSE covers the rows that are out of bag for at least one of those trees.
    """
    test_sum = np.zeros(len(fold.y_test))
    oob_sum, oob_count = np.zeros((2, len(fold.y_train)))
    trees = zip(estimator.estimators_, estimator.estimators_samples_, strict=True)
    for size, (tree, in_bag_rows) in enumerate(trees, start=1):
        is_oob = np.bincount(in_bag_rows, minlength=len(oob_sum)) == 0
        test_sum += tree.predict(fold.X_test)
        oob_sum[is_oob] += tree.predict(fold.X_train[is_oob])
        oob_count += is_oob
        if size in sizes:
            has_oob_prediction = oob_count > 0
            yield Score("forest_rmse", rmse(fold.y_test, test_sum / size), "test", size)
            yield Score(
                "forest_rmse",
                rmse(
                    fold.y_train[has_oob_prediction],
                    oob_sum[has_oob_prediction] / oob_count[has_oob_prediction],
                ),
                "out of bag",
                size,
            )


def measure_rmse_with_outliers(
    estimator: Any, fold: Fold, shares: list[float], size: float
) -> Iterator[Score]:
    """Yield the test RMSE after refitting with fractions of the training targets shifted by `size` std.

    Test targets are unchanged. Each contaminated set contains the smaller ones, and is equal for all methods.
    """
    rng = np.random.default_rng([fold.seed, fold.split.fold])
    n_rows = len(fold.y_train)
    rank = rng.permutation(n_rows)
    shifts = rng.choice([-size, size], n_rows) * fold.y_train.std()
    for fraction in shares:
        contaminated_y = fold.y_train + shifts * (rank < round(fraction * n_rows))
        model = clone(estimator).fit(fold.X_train, contaminated_y) if fraction else estimator
        yield Score("clean_rmse", rmse(fold.y_test, model.predict(fold.X_test)), step=fraction)
