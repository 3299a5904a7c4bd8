"""The first level of TextClassifier: a linear SVM per label, with supervised term weights."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from leaffit.kernels.text.rows import CsrArrays, as_csr_arrays
from leaffit.kernels.text.svm import RowScaling, multiply_rows, run_dual_descent
from leaffit.models import validation
from leaffit.models.text.relevance import RELEVANCE_FUNCTIONS, SQUARED_NORM_OFFSET, compute_squared_scales
from leaffit.models.text.scorer import BaseMultilabelModel, check_positive

# An intercept near the negative margin leaves most negative documents inactive from the first step.
PRIOR_INTERCEPT, INTERCEPT_VARIANCE = -1.0, 0.05
# Converts margins to approximate log-odds.
LOG_ODDS_PER_MARGIN = 5.0


class RelevanceSVM(BaseMultilabelModel):
    """Scale the columns per label, renormalize the rows, and minimize the squared hinge loss.

    Parameters
    ----------
    relevance : {"frequency", "correlation"} or None, default=None
        The supervised term weight. None leaves the rows unchanged; they must have unit norm.
    C : float, default=1.0
        Cost of a negative document. That of a positive one is C * sqrt(negatives / positives).
    epochs : int, default=3
        Passes of dual coordinate descent.
    random_state : int or None, default=0
        Seed of the sample order.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms, n_trainable_labels)
        Term weights, which apply to unscaled rows.
    intercept_ : ndarray of shape (n_trainable_labels,)
        Intercepts.
    squared_scales_ : ndarray of shape (n_terms, n_trainable_labels) or None
        Squares of the supervised term weights; None if `relevance` is None.

    Examples
    --------
    >>> X, Y = sparse.csr_array([[1.0, 0.0], [0.0, 1.0]]), np.array([[1], [0]])
    >>> (RelevanceSVM("frequency").fit(X, Y).decision_function(X) > 0).tolist()
    [[True], [False]]
    """

    def __init__(
        self, relevance: str | None = None, C: float = 1.0, epochs: int = 3, random_state: int | None = 0
    ):
        self.relevance = relevance
        self.C = C
        self.epochs = epochs
        self.random_state = random_state

    def _fit(self, X: sparse.csr_array, Y: np.ndarray) -> None:
        check_positive("C", self.C)
        validation.check_integer("epochs", self.epochs)
        rows, Y, rng = as_csr_arrays(X), np.ascontiguousarray(Y), check_random_state(self.random_state)
        row_order = np.concatenate([rng.permutation(len(Y)) for _ in range(self.epochs)])
        scaling = self._fit_scaling(X, rows, Y)
        costs = self.C * np.sqrt([np.ones(Y.shape[1]), (~Y).sum(axis=0) / Y.sum(axis=0)])
        self.coef_ = np.zeros((X.shape[1], Y.shape[1]), np.float32)
        self.intercept_ = np.full(Y.shape[1], PRIOR_INTERCEPT)
        run_dual_descent(rows, Y, row_order, scaling, costs, INTERCEPT_VARIANCE, self.coef_, self.intercept_)
        self.coef_ *= LOG_ODDS_PER_MARGIN
        self.intercept_ *= LOG_ODDS_PER_MARGIN

    def _fit_scaling(self, X: sparse.csr_array, rows: CsrArrays, Y: np.ndarray) -> RowScaling:
        if self.relevance is None:
            self.squared_scales_, ones = None, np.ones(Y.shape, np.float32)
            return RowScaling(np.empty((0, Y.shape[1]), np.float32), ones, ones)
        validation.check_choice("relevance", self.relevance, RELEVANCE_FUNCTIONS)
        self.squared_scales_ = squared_scales = compute_squared_scales(X, Y, self.relevance)
        squared_norms = _multiply(rows._replace(values=rows.values**2), squared_scales)
        # Positive documents get a mean norm of 1, the scale that SQUARED_NORM_OFFSET assumes.
        divisors = np.sqrt(squared_norms).mean(axis=0, where=Y) ** 2
        divisors[divisors == 0] = 1
        squared_scales /= divisors
        squared_norms /= divisors
        padded_norms = squared_norms + SQUARED_NORM_OFFSET
        return RowScaling(squared_scales, 1 / np.sqrt(padded_norms), squared_norms / padded_norms)

    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray:
        expected_shape = X.shape[1], len(self.intercept_)
        # The kernel has no bounds checks, and the weights can come from a file.
        for weights in (self.coef_, self.squared_scales_):
            if weights is not None and weights.shape != expected_shape:
                raise ValueError(f"X needs weights of shape {expected_shape}; got {weights.shape}")
        rows = as_csr_arrays(X)
        scores = _multiply(rows, self.coef_)
        if self.squared_scales_ is not None:
            squared_norms = _multiply(rows._replace(values=rows.values**2), self.squared_scales_)
            scores /= np.sqrt(squared_norms + SQUARED_NORM_OFFSET)
        return scores + self.intercept_


def _multiply(rows: CsrArrays, weights: np.ndarray) -> np.ndarray:
    products = np.empty((len(rows.starts) - 1, weights.shape[1]), np.float32)
    multiply_rows(rows, weights, products)
    return products
