"""Naive Bayes on binary term features (NB), and its reweighted form (iNB)."""

import numpy as np
from scipy import sparse

from leaffit.models import validation
from leaffit.models.text.scorer import BaseMultilabelModel, binarize_terms, check_positive

# Finite substitutes for the log-ratio of a term with zero rate in one class. A zero rate in the
# positive class must dominate one in the negative class, so its magnitude is far larger.
_ZERO_POSITIVE_RATE_LOGIT, _ZERO_NEGATIVE_RATE_LOGIT = -1e12, 1e6
# Weighted document counts of one class: per (term, label), and per label.
_ClassStatistics = tuple[np.ndarray, np.ndarray]


class _BaseNaiveBayes(BaseMultilabelModel):
    gives_log_odds = True
    coef_: np.ndarray
    intercept_: np.ndarray

    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray:
        return binarize_terms(X) @ self.coef_ + self.intercept_


class NaiveBayes(_BaseNaiveBayes):
    """Naive Bayes on document frequencies (NB).

    Parameters
    ----------
    smoothing : float, default=0.01
        P(term | class) = (document frequency + smoothing) / (class size + 2 * smoothing).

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
    >>> (NaiveBayes().fit(X, Y).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    def __init__(self, smoothing: float = 0.01):
        self.smoothing = smoothing

    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None:
        validation.check_non_negative("smoothing", self.smoothing)
        X_binary = binarize_terms(X)
        statistics = [_count_documents(X_binary, mask, np.float64) for mask in (Y, ~Y)]
        with np.errstate(divide="ignore"):
            coef, self.intercept_ = _compute_log_ratios(statistics, 2 * self.smoothing, 0.5)
        self.coef_ = np.nan_to_num(coef, neginf=_ZERO_POSITIVE_RATE_LOGIT, posinf=_ZERO_NEGATIVE_RATE_LOGIT)


class ReweightedNaiveBayes(_BaseNaiveBayes):
    """Naive Bayes with term rates shrunk toward the corpus rates, and reweighted errors (iNB).

    Parameters
    ----------
    prior_weight : float, default=50.0
        Weight of the corpus rate, in documents.
    rounds : int, default=30
        Each round adds 1 to the weight of every misclassified training document, per label.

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
    >>> (ReweightedNaiveBayes().fit(X, Y).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    def __init__(self, prior_weight: float = 50.0, rounds: int = 30):
        self.prior_weight = prior_weight
        self.rounds = rounds

    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None:
        check_positive("prior_weight", self.prior_weight)
        validation.check_integer("rounds", self.rounds, min_value=0)
        X_binary = binarize_terms(X)
        corpus_rates = X_binary.mean(axis=0)[:, None]
        class_masks = Y, ~Y
        statistics = [_count_documents(X_binary, mask, np.float32) for mask in class_masks]
        for _ in range(self.rounds + 1):
            self.coef_, self.intercept_ = _compute_log_ratios(statistics, self.prior_weight, corpus_rates)
            errors = (X_binary @ self.coef_ + self.intercept_ > 0) != Y
            # The counts are integers, so adding those of the few errors is exact and avoids a dense product.
            for (term_counts, class_sizes), mask in zip(statistics, class_masks, strict=True):
                class_errors = sparse.csr_array((errors & mask).T, dtype=np.float32)
                increments = (class_errors @ X_binary).tocoo()
                term_counts[increments.col, increments.row] += increments.data
                class_sizes += class_errors.sum(axis=1)


def _count_documents(X_binary: sparse.csr_array, mask: np.ndarray, dtype: type) -> _ClassStatistics:
    weights: np.ndarray = mask.astype(dtype)
    return X_binary.T @ weights, weights.sum(axis=0)


def _compute_log_ratios(
    statistics: list[_ClassStatistics], prior_weight: float, prior_rates: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Log-ratios of the term rates and of the sizes, from the positive and the negative class."""
    positive_rates, negative_rates = (
        (term_counts + prior_weight * prior_rates) / (class_sizes + prior_weight)
        for term_counts, class_sizes in statistics
    )
    (_, positive_sizes), (_, negative_sizes) = statistics
    return np.log(positive_rates / negative_rates), np.log(positive_sizes / negative_sizes)
