"""The second reading of tsbLR: a loss term on the unlabelled documents."""

from typing import Self

import numpy as np
from scipy import sparse

from leaffit.kernels.text.rows import as_csr_arrays
from leaffit.models import validation
from leaffit.models.text.logistic import SampledLogistic


class TransductiveLossLogistic(SampledLogistic):
    """Minimize the loss of sbLR plus `unlabelled_weight` times the same loss on the unlabelled documents.

    Their labels are variables of the problem, constrained to the training set's positive rate; without the
    constraint a rare label's optimum has no positives. One round of alternating minimization solves it:
    fit sbLR, label the unlabelled documents with the highest scores positive and the others negative, refit.

    Parameters
    ----------
    unlabelled_weight : float, default=1.0
        SGD steps on unlabelled documents per step on a training document, in (0, 1].
    stratified, positive_shift, negative_shift, epochs, learning_rate, random_state
        As in `SampledLogistic`, whose attributes this class has.

    Examples
    --------
    >>> X, Y = sparse.csr_array([[1.0, 0.0], [0.0, 1.0]]), np.array([[1], [0]])
    >>> (TransductiveLossLogistic().fit(X, Y, X_unlabelled=X).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    def __init__(
        self,
        unlabelled_weight: float = 1.0,
        stratified: bool = True,
        positive_shift: float = 1.0,
        negative_shift: float = 1.0,
        epochs: float = 4,
        learning_rate: float = 4.0,
        random_state: int | None = 0,
    ):
        super().__init__(stratified, positive_shift, negative_shift, epochs, learning_rate, random_state)
        self.unlabelled_weight = unlabelled_weight

    def fit(self, X: sparse.csr_array, Y: np.ndarray, X_unlabelled: sparse.csr_array | None = None) -> Self:
        """Fit with a loss term for the rows of `X_unlabelled`.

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
        validation.check_fraction("unlabelled_weight", self.unlabelled_weight)
        super().fit(X, Y)
        if X_unlabelled is None or not X_unlabelled.shape[0] or not self.trainable_mask_.any():
            return self
        Y = np.asarray(Y, dtype=bool)[:, self.trainable_mask_]
        Y_extended = np.vstack([Y, _label_top_scores(self._compute_scores(X_unlabelled), Y.mean(axis=0))])
        X_extended = sparse.vstack([X, X_unlabelled], format="csr")
        rows, order = as_csr_arrays(X_extended), self._initialize_weights(X_extended, Y_extended)
        labelled, unlabelled = order[order < len(Y)], order[order >= len(Y)]
        labelled_step_count = int(np.ceil(self.epochs * len(Y)))
        unlabelled_step_count = int(np.ceil(self.unlabelled_weight * labelled_step_count))
        for label_index, positive in enumerate(np.ascontiguousarray(Y_extended.T)):
            sample_indices = _interleave(
                self._make_sample_indices(positive, labelled, labelled_step_count),
                self._make_sample_indices(positive, unlabelled, unlabelled_step_count),
            )
            self._run_sgd(label_index, rows, positive, sample_indices)
        return self


def _label_top_scores(scores: np.ndarray, positive_rates: np.ndarray) -> np.ndarray:
    """Mark the fraction `positive_rates` of each column with the highest scores; ties are negative."""
    negative_counts = len(scores) - np.round(positive_rates * len(scores)).astype(int)
    cutoffs = [
        np.partition(column, count - 1)[count - 1] if count else -np.inf
        for column, count in zip(scores.T, negative_counts, strict=True)
    ]
    return scores > np.array(cutoffs)


def _interleave(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Merge two sequences so that each is spaced evenly over the result."""
    length = len(first) + len(second)
    is_second = np.zeros(length, dtype=bool)
    is_second[np.arange(len(second)) * length // len(second)] = True
    merged = np.empty(length, dtype=first.dtype)
    merged[is_second], merged[~is_second] = second, first
    return merged
