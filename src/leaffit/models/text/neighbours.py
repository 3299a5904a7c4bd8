"""The vote of the most similar training documents (kNN)."""

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from leaffit.models import validation
from leaffit.models.text.scorer import BaseMultilabelModel

_MAX_SIMILARITIES_PER_BATCH = 4_000_000


class NeighbourVote(BaseMultilabelModel):
    """Score a label by its fraction of the neighbours' votes, minus `quorum`.

    Parameters
    ----------
    n_neighbors : int, default=30
        Number of training documents with the largest dot product that vote.
    power : float, default=1.0
        A vote has weight similarity ** power; 0 gives uniform weights. A document with zero
        similarity never votes.
    quorum : float, default=0.5
        Vote fraction above which a label is predicted.

    Attributes
    ----------
    term_document_matrix_ : sparse array of shape (n_terms, n_documents)
        The transposed training matrix.
    train_labels_ : ndarray of shape (n_documents, n_trainable_labels)
        The training targets.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> X, Y = csr_array([[1.0, 0.0], [0.0, 1.0]]), np.array([[1], [0]])
    >>> (NeighbourVote().fit(X, Y).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    def __init__(self, n_neighbors: int = 30, power: float = 1.0, quorum: float = 0.5):
        self.n_neighbors = n_neighbors
        self.power = power
        self.quorum = quorum

    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None:
        validation.check_integer("n_neighbors", self.n_neighbors)
        validation.check_non_negative("power", self.power)
        validation.check_fraction("quorum", self.quorum)
        self.term_document_matrix_ = sparse.csr_array(X.T)
        self.train_labels_ = Y

    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray:
        batches = gen_batches(X.shape[0], max(1, _MAX_SIMILARITIES_PER_BATCH // len(self.train_labels_)))
        return np.vstack([self._compute_vote_fractions(X[batch]) for batch in batches]) - self.quorum

    def _compute_vote_fractions(self, X: sparse.csr_array) -> np.ndarray:
        similarities = (X @ self.term_document_matrix_).toarray()
        neighbor_count = min(self.n_neighbors, len(self.train_labels_))
        neighbor_indices = np.argpartition(similarities, -neighbor_count, axis=1)[:, -neighbor_count:]
        neighbor_similarities = np.take_along_axis(similarities, neighbor_indices, axis=1).astype(np.float64)
        votes = (neighbor_similarities > 0) * np.abs(neighbor_similarities) ** self.power
        totals = votes.sum(axis=1, keepdims=True)
        return np.einsum("dn,dnt->dt", votes, self.train_labels_[neighbor_indices]) / np.where(
            totals > 0, totals, 1
        )
