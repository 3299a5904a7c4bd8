"""The Poisson and gamma deviances, with a log link."""

import numpy as np
from scipy.special import xlogy

from leaffit.models.ensemble.losses.base import MAX_NEWTON_STEP, Loss


class LogLinkLoss(Loss):
    """Base class of the deviances whose score is the logarithm of the mean."""

    has_log_link = True

    def compute_baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        # The training part of a validation split can hold only zeros.
        return np.log([np.average(y, weights=counts) or 1e-9 * y.max()])

    def get_newton_problem(
        self, negative_gradient: np.ndarray, hessian: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return negative_gradient / hessian, hessian * counts / np.average(hessian, weights=counts)


class PoissonDeviance(LogLinkLoss):
    """Poisson deviance, for non-negative targets whose variance is proportional to their mean."""

    def validate_range(self, y: np.ndarray, name: str) -> None:
        if y.min() < 0:
            raise ValueError(f'loss="poisson" needs {name} >= 0, but its minimum is {y.min():g}')

    def validate_target(self, y: np.ndarray, counts: np.ndarray) -> None:
        super().validate_target(y, counts)
        if not y[counts > 0].any():
            raise ValueError('loss="poisson" needs a positive value in y, but y is 0 in every weighted row')

    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return 2 * (xlogy(y, y) - y * scores[:, 0] - y + np.exp(scores[:, 0]))

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean = np.exp(scores)
        negative_gradient = y[:, None] - mean
        return negative_gradient, np.maximum(mean, negative_gradient / MAX_NEWTON_STEP)


class GammaDeviance(LogLinkLoss):
    """Gamma deviance, for positive targets whose standard deviation is proportional to their mean."""

    def validate_range(self, y: np.ndarray, name: str) -> None:
        if y.min() <= 0:
            raise ValueError(f'loss="gamma" needs {name} > 0, but its minimum is {y.min():g}')

    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        log_ratio = np.log(y) - scores[:, 0]
        return 2 * (np.expm1(log_ratio) - log_ratio)

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        negative_gradient = y[:, None] * np.exp(-scores) - 1
        return negative_gradient, np.maximum(1.0, negative_gradient / MAX_NEWTON_STEP)
