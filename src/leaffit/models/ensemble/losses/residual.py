"""The squared, absolute and Huber losses of the residual."""

import numpy as np

from leaffit.models.ensemble.losses.base import Loss
from leaffit.models.ensemble.losses.quantile import SmoothedQuantileLoss
from leaffit.models.quantiles import compute_weighted_quantile

_QUADRATIC_FRACTION = 0.9


class SquaredError(Loss):
    """Squared error."""

    def compute_baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return np.array([np.average(y, weights=counts)])

    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return (y - scores[:, 0]) ** 2

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return y[:, None] - scores, np.ones_like(scores)


class SmoothedAbsoluteError(SmoothedQuantileLoss):
    """Absolute error, minimized as the smoothed pinball loss of the median."""

    def __init__(self) -> None:
        super().__init__(0.5)

    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.abs(y - scores[:, 0])


class AbsoluteError(Loss):
    """Absolute error."""

    has_hessian = False

    def get_newton_surrogate(self) -> Loss:
        # The exact line search stalls on tied targets; a loss that is smooth at zero does not.
        return SmoothedAbsoluteError()

    def compute_baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return np.array([compute_weighted_quantile(y, counts, 0.5)])

    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.abs(y - scores[:, 0])

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        residual = y[:, None] - scores
        return np.where(residual < 0, -1.0, 1.0), residual

    def compute_step_size(
        self, direction: np.ndarray, negative_gradient: np.ndarray, step_data: np.ndarray, counts: np.ndarray
    ) -> float:
        """Exact line search: a weighted median of residual / direction (Friedman 2001, eq. 14)."""
        is_active = (direction != 0) & (counts > 0)
        if not is_active.any():
            return 0.0
        return compute_weighted_quantile(
            step_data[is_active] / direction[is_active], (counts * np.abs(direction))[is_active], 0.5
        )


class HuberLoss(AbsoluteError):
    """Huber loss: quadratic for the smallest nine tenths of each round's residuals, else linear."""

    def __init__(self) -> None:
        self._delta = np.inf  # The transition point, set for each round by `compute_gradients`.

    def get_newton_surrogate(self) -> Loss:
        return self

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        residual = y[:, None] - scores
        magnitudes = np.abs(residual[:, 0])
        # With tied targets the quantile can be zero, and delta=0 would make every gradient zero.
        self._delta = compute_weighted_quantile(
            magnitudes, counts, _QUADRATIC_FRACTION
        ) or compute_weighted_quantile(magnitudes, counts * (magnitudes > 0), _QUADRATIC_FRACTION)
        return np.clip(residual, -self._delta, self._delta), residual

    def compute_step_size(
        self, direction: np.ndarray, negative_gradient: np.ndarray, step_data: np.ndarray, counts: np.ndarray
    ) -> float:
        """Take the absolute error's step, then one Huber iteration (Friedman 2001, section 4.4)."""
        median = super().compute_step_size(direction, negative_gradient, step_data, counts)
        clipped_residual = np.clip(step_data - median * direction, -self._delta, self._delta)
        return median + Loss.compute_step_size(self, direction, clipped_residual, np.ones(1), counts)
