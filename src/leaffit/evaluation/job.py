"""The inputs and results of a job."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from leaffit.data.dataset import Dataset, Split
from leaffit.evaluation.protocol import CrossValidationConfig

Predictions = dict[str, np.ndarray]
"""`predicted`, and `probabilities` and `scores` (one column per label) where the estimator gives them."""


class Score(NamedTuple):
    """One measurement of a job: a row of scores.csv without the columns that identify the job.

    Parameters
    ----------
    metric : str
        Name of the measurement. A name that ends in ``_seconds`` is stored with the timings.
    value : float
        The measured value.
    label : str, default=""
        The class, label or series that the value belongs to; empty for the whole fold.
    step : float or None, default=None
        Position on a curve, such as a boosting iteration.

    Examples
    --------
    >>> from leaffit.evaluation.job import Score
    >>> Score("rmse", 0.5, label="train", step=10)
    Score(metric='rmse', value=0.5, label='train', step=10)
    """

    metric: str
    value: float
    label: str = ""
    step: float | None = None


def list_tuned_scores(parameters: dict[str, Any]) -> list[Score]:
    """Return a ``tuned.NAME`` score per selected parameter. A value that is no number goes in the label."""
    return [
        Score(f"tuned.{name}", float(value))
        if isinstance(value, int | float)
        else Score(f"tuned.{name}", 1.0, str(value))
        for name, value in parameters.items()
    ]


@dataclass(frozen=True)
class EstimatorSpec:
    """An estimator's config and tuning options, and the extra measurements to take after the fit."""

    estimator: dict[str, Any]
    tune: dict[str, list[Any]] = field(default_factory=dict)
    encode: bool | str | None = None
    staged: bool | list[int] = False
    probes: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """One estimator on one split of the data set that the worker has registered under `data_key`."""

    estimator_spec: EstimatorSpec
    data_key: str
    protocol: CrossValidationConfig
    split: Split

    @property
    def seed(self) -> int:
        return self.protocol.seed + self.split.repeat


@dataclass(frozen=True)
class Fold:
    """The data of one split, encoded as the estimator receives it. Probes get one with the fitted estimator.

    Parameters
    ----------
    dataset : Dataset
        The whole data set, before encoding.
    split : Split
        Row indices of the training and test sets, and the repeat and fold numbers.
    seed : int
        ``protocol.seed`` plus the repeat number.
    X_train : DataFrame, Series or ndarray
        Training inputs, after any imputation and one-hot encoding.
    y_train : ndarray of shape (n_train,) or (n_train, n_labels)
        Training targets. Classes are indices into ``dataset.labels``.
    X_test : DataFrame, Series or ndarray
        Test inputs, transformed by the encoder that was fitted on the training rows.
    y_test : ndarray of shape (n_test,) or (n_test, n_labels)
        Test targets.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from leaffit.data.dataset import Dataset, Split
    >>> from leaffit.evaluation.job import Fold
    >>> X, y = pd.DataFrame({"x": [1.0, 2.0, 3.0]}), np.array([2.0, 4.0, 6.0])
    >>> split = Split(repeat=0, fold=0, train=np.array([0, 1]), test=np.array([2]))
    >>> fold = Fold(Dataset("toy", "regression", X, y), split, 0, X[:2], y[:2], X[2:], y[2:])
    >>> fold.y_test
    array([6.])
    """

    dataset: Dataset
    split: Split
    seed: int
    X_train: Any
    y_train: np.ndarray
    X_test: Any
    y_test: np.ndarray


class JobResult(NamedTuple):
    """The scores and test predictions of a finished job."""

    scores: list[Score]
    predictions: Predictions
