"""The classification loss."""

import numpy as np
from scipy.special import expit, logsumexp, softmax

from leaffit.models.ensemble.losses.base import MAX_NEWTON_STEP, Loss

_MIN_HESSIAN = 1e-6


class CrossEntropy(Loss):
    """Logistic loss on one output for two classes; otherwise softmax cross-entropy on one per class."""

    def __init__(self, n_classes: int) -> None:
        self._is_binary = n_classes == 2
        self.n_outputs = n_classes - self._is_binary
        self._fitted_classes = np.arange(n_classes)[-self.n_outputs :]

    def compute_baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        class_fractions = np.bincount(y, counts, self._fitted_classes[-1] + 1) / counts.sum()
        log_priors = np.log(np.maximum(class_fractions, 1e-9))
        return np.diff(log_priors) if self._is_binary else log_priors - log_priors.mean()

    def get_effective_sample_count(self, y: np.ndarray, counts: np.ndarray) -> float:
        """Return 10 per sample outside the majority class, because a rare class limits the information."""
        return 10 * (counts.sum() - np.bincount(y, counts).max())

    def compute_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Convert scores to class probabilities of shape (n_rows, n_classes)."""
        return expit(np.hstack([-scores, scores])) if self._is_binary else softmax(scores, axis=1)

    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if self._is_binary:
            return np.logaddexp(0.0, scores[:, 0] * (1 - 2 * y))
        return logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        probabilities = expit(scores) if self._is_binary else softmax(scores, axis=1)
        # All K outputs are updated together, so each takes (K - 1) / K of its Newton step (Friedman 2001, eq.
        # 32).
        multiclass_factor = self.n_outputs / max(self.n_outputs - 1, 1)
        return (y[:, None] == self._fitted_classes) - probabilities, probabilities * (
            1 - probabilities
        ) * multiclass_factor

    def get_newton_problem(
        self, negative_gradient: np.ndarray, hessian: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        hessian = np.maximum(hessian, np.maximum(np.abs(negative_gradient) / MAX_NEWTON_STEP, _MIN_HESSIAN))
        return negative_gradient / hessian, hessian * counts
