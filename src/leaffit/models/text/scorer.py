"""Scorers: K labels as K binary problems over one feature matrix."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from leaffit.models import validation
from leaffit.pickling import PickleMixin

# The score of a label that is positive in every training document; negated if positive in none.
CONSTANT_LABEL_LOGIT = 20.0
# Linear scorers keep a float32 weight for each term and label.
MAX_WEIGHTS = 500_000_000


class BaseMultilabelModel(PickleMixin, BaseEstimator, ABC):
    """Base class of the scorers: one score per document and label, positive to predict the label.

    Subclasses are fitted only on the trainable labels, which have positive and negative documents.
    """

    gives_log_odds = False

    def fit(self, X: sparse.csr_array, Y: np.ndarray) -> Self:
        """Fit a scorer for each label.

        Parameters
        ----------
        X : csr_array of shape (n_documents, n_terms)
            The term weights.
        Y : ndarray of shape (n_documents, n_labels)
            The 0/1 indicator matrix of the labels.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit_trainable_labels(X, Y)

    def _fit_trainable_labels(self, X: sparse.csr_array, Y: np.ndarray, **fit_parameters: Any) -> Self:
        if X.shape[1] * Y.shape[1] > MAX_WEIGHTS:
            raise ValueError(
                f"{X.shape[1]:,} terms by {Y.shape[1]:,} labels exceed the limit of "
                f"{MAX_WEIGHTS:,} weights; drop the rarest labels or shorten the texts"
            )
        Y = np.asarray(Y, dtype=bool)
        self.always_positive_mask_ = Y.all(axis=0)
        self.trainable_mask_ = Y.any(axis=0) & ~self.always_positive_mask_
        if self.trainable_mask_.any():
            self._fit(X, Y[:, self.trainable_mask_], **fit_parameters)
        return self

    def decision_function(self, X: sparse.csr_array) -> np.ndarray:
        """Score each label of each document.

        Parameters
        ----------
        X : csr_array of shape (n_documents, n_terms)
            The term weights.

        Returns
        -------
        ndarray of shape (n_documents, n_labels)
            A positive score predicts the label.
        """
        scores = np.tile(
            np.where(self.always_positive_mask_, CONSTANT_LABEL_LOGIT, -CONSTANT_LABEL_LOGIT), (X.shape[0], 1)
        )
        if self.trainable_mask_.any() and X.shape[0]:
            scores[:, self.trainable_mask_] = self._compute_scores(X)
        return scores

    @abstractmethod
    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None: ...

    @abstractmethod
    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray: ...


class PerTopic(BaseMultilabelModel):
    """One-vs-rest scorer that fits a clone of a binary classifier per label.

    Parameters
    ----------
    estimator : classifier
        Must implement `decision_function`.
    gives_log_odds : bool, default=False
        Whether its scores are log-odds, which enables `TextModel.predict_proba`.

    Attributes
    ----------
    estimators_ : list of classifiers
        One per trainable label.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> from sklearn.linear_model import RidgeClassifier
    >>> X, Y = csr_array([[1.0, 0.0], [0.0, 1.0]]), np.array([[1], [0]])
    >>> (PerTopic(RidgeClassifier()).fit(X, Y).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    def __init__(self, estimator: Any, gives_log_odds: bool = False):
        self.estimator = estimator
        self.gives_log_odds = gives_log_odds

    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None:
        self.estimators_ = [clone(self.estimator).fit(X, label_index.astype(np.int64)) for label_index in Y.T]

    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray:
        return np.column_stack([estimator.decision_function(X) for estimator in self.estimators_])


def binarize_terms(X: sparse.csr_array) -> sparse.csr_array:
    """Return 1 where a document contains a term."""
    return sparse.csr_array(X != 0, dtype=np.float32)


def check_positive(name: str, value: Any) -> None:
    if validation.check_non_negative(name, value) == 0:
        raise ValueError(f"{name} must be above 0; got {value!r}")
