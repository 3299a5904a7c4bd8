"""Per-label measurements of a multilabel classifier on one fold."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from leaffit.evaluation.job import Fold, Score


def count_outcomes(estimator: Any, fold: Fold) -> Iterator[Score]:
    """Yield each label's nonzero counts `tp`, `fp` and `fn`, from which intervals over folds are computed.

    Parameters
    ----------
    estimator : classifier
        Fitted on the fold's training rows.
    fold : Fold
        Its test rows are counted.
    """
    actual, predicted = fold.y_test, np.asarray(estimator.predict(fold.X_test))
    if actual.ndim == 1:
        actual, predicted = (np.equal.outer(y, range(len(fold.dataset.labels))) for y in (actual, predicted))
    actual, predicted = actual.astype(bool), predicted.astype(bool)
    outcomes = {"tp": actual & predicted, "fp": ~actual & predicted, "fn": actual & ~predicted}
    for metric, mask in outcomes.items():
        for label, count in zip(fold.dataset.labels, mask.sum(axis=0), strict=True):
            if count:
                yield Score(metric, count, label)


def get_tuned_parameters(estimator: Any, fold: Fold) -> Iterator[Score]:
    """Yield the median over the labels of each numeric value that a `TunedScorer` selected.

    Parameters
    ----------
    estimator : classifier
        Fitted; one whose `scorer_` is not a `TunedScorer` yields nothing.
    fold : Fold
        Unused.
    """
    scorer: Any = getattr(estimator, "scorer_", None)
    if not hasattr(scorer, "estimator_indices_"):
        return
    yield Score("tuned.threshold", np.median(scorer.thresholds_))
    for name in scorer.param_grid or {}:
        values = np.array([member.get_params()[name] for member in scorer.estimators_])
        if values.dtype.kind in "iuf":
            yield Score(f"tuned.{name}", np.median(values[scorer.estimator_indices_]))
