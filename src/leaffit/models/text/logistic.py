"""Logistic regression by stochastic gradient descent: LR, sLR, sbLR and tsbLR."""

from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from leaffit.kernels.text.rows import CsrArrays, as_csr_arrays
from leaffit.kernels.text.sgd import run_sgd
from leaffit.models.text.scorer import BaseMultilabelModel, check_positive

# The intercept is updated at every step and a term's weight rarely, so its learning rate is lower.
INTERCEPT_LEARNING_RATE_FACTOR = 0.1


class SampledLogistic(BaseMultilabelModel):
    """Minimize log(1 + exp(shift_y - y * score)), y = ±1, per label by SGD. The defaults are sbLR.

    Parameters
    ----------
    stratified : bool, default=True
        Alternate between positive and negative documents, whatever the label frequency.
    positive_shift, negative_shift : float, default=1.0
        Margin of each class; 0 gives the logistic loss.
    epochs : float, default=4
        Steps per training document. This is the only regularization.
    learning_rate : float, default=4.0
        Initial step size for rows of unit norm. It decays linearly to zero.
    random_state : int or None, default=0
        Seed of the sample order.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms, n_trainable_labels)
        Term weights.
    intercept_ : ndarray of shape (n_trainable_labels,)
        Intercepts.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> X, Y = csr_array([[1.0, 0.0], [0.0, 1.0]]), np.array([[1], [0]])
    >>> (SampledLogistic().fit(X, Y).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    gives_log_odds = True

    def __init__(
        self,
        stratified: bool = True,
        positive_shift: float = 1.0,
        negative_shift: float = 1.0,
        epochs: float = 4,
        learning_rate: float = 4.0,
        random_state: int | None = 0,
    ):
        self.stratified = stratified
        self.positive_shift = positive_shift
        self.negative_shift = negative_shift
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None:
        rows, order = as_csr_arrays(X), self._initialize_weights(X, Y)
        for label_index, positive in enumerate(Y.T):
            self._fit_label(label_index, rows, positive, order)

    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray:
        return X @ self.coef_ + self.intercept_

    def _initialize_weights(self, X: sparse.csr_array, Y: np.ndarray) -> np.ndarray:
        """Allocate the weights and return the sample permutation that all labels share."""
        check_positive("epochs", self.epochs)
        check_positive("learning_rate", self.learning_rate)
        self.coef_ = np.empty((X.shape[1], Y.shape[1]), dtype=np.float32)
        self.intercept_ = np.empty(Y.shape[1])
        return check_random_state(self.random_state).permutation(X.shape[0]).astype(np.uint32)

    def _fit_label(self, label_index: int, rows: CsrArrays, positive: np.ndarray, order: np.ndarray) -> None:
        positive = np.ascontiguousarray(positive)
        sample_indices = self._make_sample_indices(positive, order, int(np.ceil(self.epochs * len(order))))
        self._run_sgd(label_index, rows, positive, sample_indices)

    def _make_sample_indices(self, positive: np.ndarray, order: np.ndarray, step_count: int) -> np.ndarray:
        """Cycle through `order`; if `stratified`, through its positives and its negatives in turn."""
        is_positive = positive[order]
        groups = [order[is_positive], order[~is_positive]] if self.stratified else [order]
        groups = [group for group in groups if len(group)]
        steps_per_group = -(-step_count // len(groups))
        cycles = [np.tile(group, -(-steps_per_group // len(group)))[:steps_per_group] for group in groups]
        return np.column_stack(cycles).ravel()

    def _run_sgd(
        self, label_index: int, rows: CsrArrays, positive: np.ndarray, sample_indices: np.ndarray
    ) -> None:
        shifts = float(self.negative_shift), float(self.positive_shift)
        rates = float(self.learning_rate), self.learning_rate * INTERCEPT_LEARNING_RATE_FACTOR
        weights = np.zeros(len(self.coef_), dtype=np.float32)
        self.intercept_[label_index] = run_sgd(rows, positive, sample_indices, shifts, rates, weights)
        self.coef_[:, label_index] = weights


class TransductiveLogistic(SampledLogistic):
    """tsbLR: refit each label once, adding the unlabelled documents predicted positive as positives.

    Parameters and attributes are those of `SampledLogistic`.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> X, Y = csr_array([[1.0, 0.0], [0.0, 1.0]]), np.array([[1], [0]])
    >>> (TransductiveLogistic().fit(X, Y, X_unlabelled=X).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    def fit(self, X: sparse.csr_array, Y: np.ndarray, X_unlabelled: sparse.csr_array | None = None) -> Self:
        """Fit, then refit each label with the rows of `X_unlabelled` that are predicted positive.

        Parameters
        ----------
        X : csr_array of shape (n_documents, n_terms)
            The term weights.
        Y : ndarray of shape (n_documents, n_labels)
            The 0/1 indicator matrix of the labels.
        X_unlabelled : csr_array of shape (n_unlabelled, n_terms), default=None
            The term weights of documents without labels.

        Returns
        -------
        self
            The fitted estimator.
        """
        super().fit(X, Y)
        if X_unlabelled is None or not self.trainable_mask_.any():
            return self
        Y_extended = np.vstack(
            [np.asarray(Y, dtype=bool)[:, self.trainable_mask_], self._compute_scores(X_unlabelled) > 0]
        )
        X_extended = sparse.vstack([X, X_unlabelled], format="csr")
        rows, order = as_csr_arrays(X_extended), self._initialize_weights(X_extended, Y_extended)
        for label_index, positive in enumerate(Y_extended.T):
            self._fit_label(label_index, rows, positive, order[(order < X.shape[0]) | positive[order]])
        return self
