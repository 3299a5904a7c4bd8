"""The quantile loss."""

import numpy as np

from leaffit.models.ensemble.losses.base import Loss
from leaffit.models.quantiles import compute_weighted_quantile, compute_weighted_quantiles

_SCALE_BIN_COUNT = 12
_MIN_RELATIVE_SCALE = 0.01  # Bounds the weight of rows that are fitted exactly.
# The fraction of rows within the bandwidth is this factor times the tail probability, up to the maximum.
_BANDWIDTH_TAIL_FACTOR = 5.0
_MAX_BANDWIDTH_FRACTION = 0.3
# A residual counts as at most this factor times this quantile, so that outliers do not set the scale.
_OUTLIER_FACTOR, _OUTLIER_LEVEL = 20.0, 0.95


class QuantileLoss(Loss):
    """Pinball loss, whose minimizer is the conditional `quantile`."""

    has_hessian = False
    parameter_names = ("quantile",)

    def __init__(self, quantile: float) -> None:
        self.quantile = float(quantile)
        self._tail_probability = min(self.quantile, 1 - self.quantile)

    def get_newton_surrogate(self) -> Loss:
        return SmoothedQuantileLoss(self.quantile)

    def get_effective_sample_count(self, y: np.ndarray, counts: np.ndarray) -> float:
        """Return 10 per sample in the tail, because only those locate an extreme quantile."""
        return 10 * self._tail_probability * counts.sum()

    def compute_calibration_offset(self, y: np.ndarray, scores: np.ndarray, weight: np.ndarray) -> float:
        """Undo overfitting, which moves a quantile toward the median of unseen rows."""
        offset = compute_weighted_quantile(y - scores[:, 0], weight, self.quantile)
        # An offset toward the median indicates underfitting, which the final rounds would correct again.
        return offset if offset * (self.quantile - 0.5) > 0 else 0.0

    def compute_baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return np.array([compute_weighted_quantile(y, counts, self.quantile)])

    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        residual = y - scores[:, 0]
        return residual * (self.quantile - (residual < 0))

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        residual = y[:, None] - scores
        return self.quantile - (residual < 0), residual

    def compute_step_size(
        self, direction: np.ndarray, negative_gradient: np.ndarray, step_data: np.ndarray, counts: np.ndarray
    ) -> float:
        """Exact line search: a weighted quantile of residual / direction."""
        is_active = (direction != 0) & (counts > 0)
        if not is_active.any():
            return 0.0
        direction, weight = direction[is_active], (counts * np.abs(direction))[is_active]
        level = np.average(np.where(direction > 0, self.quantile, 1 - self.quantile), weights=weight)
        return compute_weighted_quantile(step_data[is_active] / direction, weight, level)


class SmoothedQuantileLoss(QuantileLoss):
    """Pinball loss, minimized by reweighted least squares on a gradient that is linear around zero.

    The exact gradient has two values, so a tree fitted to it cannot tell a large error from a small one.
    """

    has_hessian = True
    _curvature: np.ndarray  # Each row's weight in the least-squares fit, set by `compute_gradients`.

    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        residual = y - scores[:, 0]
        magnitude = np.abs(residual)
        # Tied targets are excluded, because they would make the bandwidth zero.
        rows = np.flatnonzero((counts > 0) & (magnitude > 0))
        if len(rows) == 0:
            self._curvature = np.ones(len(y))
            return np.zeros_like(scores), residual[:, None]
        typical = compute_weighted_quantile(magnitude[rows], counts[rows], _OUTLIER_LEVEL)
        magnitude = np.minimum(magnitude, _OUTLIER_FACTOR * typical)
        scale = _estimate_residual_scale(scores[:, 0], magnitude, counts)
        fraction = min(_BANDWIDTH_TAIL_FACTOR * self._tail_probability, _MAX_BANDWIDTH_FRACTION)
        bandwidth, median = compute_weighted_quantiles(
            magnitude[rows] / scale[rows], counts[rows], [fraction, 0.5]
        )
        self._curvature = 1 / (magnitude + median * scale)
        negative_gradient = self.quantile - 0.5 + 0.5 * np.clip(residual / (bandwidth * scale), -1, 1)
        return negative_gradient[:, None], residual[:, None]

    def get_newton_problem(
        self, negative_gradient: np.ndarray, hessian: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        curvature = self._curvature
        return negative_gradient / curvature, counts * curvature / np.average(curvature, weights=counts)

    def compute_newton_step_size(
        self, direction: np.ndarray, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> float:
        """Line-search the exact loss, with a minimum of 1 because the search stalls on tied targets."""
        return max(self.compute_step_size(direction, direction, y - scores[:, 0], counts), 1.0)


def _estimate_residual_scale(scores: np.ndarray, magnitude: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the mean `magnitude` in each row's quantile bin of `scores`, as noise often varies with them."""
    rows = np.flatnonzero(counts)
    levels = np.arange(1, _SCALE_BIN_COUNT) / _SCALE_BIN_COUNT
    bins = np.searchsorted(compute_weighted_quantiles(scores[rows], counts[rows], levels), scores)
    sizes, sums = np.bincount(bins, counts), np.bincount(bins, counts * magnitude)
    means = sums / np.where(sizes > 0, sizes, 1)
    return means[bins] + _MIN_RELATIVE_SCALE * sums.sum() / sizes.sum()
