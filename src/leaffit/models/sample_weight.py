"""Converts `sample_weight` to the row counts that kernels read."""

import math

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from leaffit.models import validation

SAMPLE_WEIGHT_TYPES = ("relative", "frequency")
MAX_TOTAL_FREQUENCY = 2**53  # Above this, float64 sums of counts are inexact.
_RATIO_MANTISSA_BITS = 32


def get_row_counts(estimator: BaseEstimator, sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    """Return the number of samples that each row represents under `estimator.sample_weight_type`."""
    validation.check_choice("sample_weight_type", estimator.sample_weight_type, SAMPLE_WEIGHT_TYPES)
    if sample_weight is None:
        return np.ones(n_rows)
    weights = _validate_sample_weight(sample_weight, n_rows)
    if estimator.sample_weight_type == "relative":
        return _normalize_weights(weights)
    if weights.max() > MAX_TOTAL_FREQUENCY or weights.sum() > MAX_TOTAL_FREQUENCY:
        raise ValueError(
            f'sample_weight must sum to at most {MAX_TOTAL_FREQUENCY:.3g} with sample_weight_type="frequency"'
        )
    return weights


def _validate_sample_weight(sample_weight: ArrayLike, n_rows: int) -> np.ndarray:
    weights = np.array(np.asarray(sample_weight), dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected {(n_rows,)}")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError("sample_weight must be finite and non-negative")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    return weights


def _normalize_weights(weights: np.ndarray) -> np.ndarray:
    """Scale the positive weights to a mean of 1."""
    # Multiplying by a constant perturbs the last bits of each ratio, so those bits are rounded off.
    mantissas, exponents = np.frexp(weights / weights.max())
    ratios = np.ldexp(np.round(np.ldexp(mantissas, _RATIO_MANTISSA_BITS)), exponents - _RATIO_MANTISSA_BITS)
    # fsum is exact, so the scale depends on neither the row order nor the rows of weight zero.
    return ratios * (np.count_nonzero(ratios) / math.fsum(ratios))
