"""Supervised term weights per label (ours).

A rare label depends on a few terms, which contribute little to the norm of a tf-idf row.
After scaling they dominate the row, whatever the document length.
"""

import numpy as np
from scipy import sparse

from leaffit.models.text.logistic import SampledLogistic

# Added to a row's squared norm, so that a document with no relevant term is not scaled to unit norm.
SQUARED_NORM_OFFSET = 0.25


def _compute_squared_relevance_frequency(
    positive_df: np.ndarray, total_df: np.ndarray, positive_rates: np.ndarray, n_documents: int
) -> np.ndarray:
    return np.log2(2 + positive_df / np.maximum(total_df - positive_df, 1)) ** 2


def _compute_correlation(
    positive_df: np.ndarray, total_df: np.ndarray, positive_rates: np.ndarray, n_documents: int
) -> np.ndarray:
    """|phi| between term presence and the label, up to a constant factor per label."""
    return np.abs(positive_df - positive_rates * total_df) / np.sqrt(total_df * (n_documents - total_df) + 1)


RELEVANCE_FUNCTIONS = {"frequency": _compute_squared_relevance_frequency, "correlation": _compute_correlation}


def compute_squared_scales(X: sparse.csr_array, Y: np.ndarray, relevance: str) -> np.ndarray:
    """Return the squared weight of each term for each label, as a C-contiguous float32 matrix."""
    X_binary = sparse.csr_array((np.ones(X.nnz, np.float32), X.indices, X.indptr), X.shape)
    total_df, positive_rates = X_binary.sum(axis=0), Y.mean(axis=0, dtype=np.float32)
    compute_scales = RELEVANCE_FUNCTIONS[relevance]
    # Most terms occur in no positive document. Their scales depend only on the few distinct total_df.
    unique_df, inverse = np.unique(total_df, return_inverse=True)
    squared_scales = compute_scales(
        np.zeros_like(positive_rates), unique_df[:, None], positive_rates, len(Y)
    ).take(inverse, axis=0)
    positive_df = (sparse.csr_array(Y.T, dtype=np.float32) @ X_binary).tocoo()
    labels, terms = positive_df.coords
    squared_scales[terms, labels] = compute_scales(
        positive_df.data, total_df[terms], positive_rates[labels], len(Y)
    )
    return squared_scales


class RelevanceLogistic(SampledLogistic):
    """The scorer of stored TextClassifier models whose first level is sbLR. It predicts but does not fit."""

    squared_scales_: np.ndarray

    def __init__(
        self,
        relevance: str = "frequency",
        epochs: float = 3,
        learning_rate: float = 6.0,
        random_state: int | None = 0,
    ):
        super().__init__(epochs=epochs, learning_rate=learning_rate, random_state=random_state)
        self.relevance = relevance

    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None:
        raise TypeError("RelevanceLogistic cannot be fitted; use leaffit.models.text.svm.RelevanceSVM")

    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray:
        return (
            X @ self.coef_ / np.sqrt(X.power(2) @ self.squared_scales_ + SQUARED_NORM_OFFSET)
            + self.intercept_
        )
