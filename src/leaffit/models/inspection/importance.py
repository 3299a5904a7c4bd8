"""Total-effect feature importances, which include interactions."""

from collections.abc import Callable

import numpy as np

from leaffit.kernels.arrays import as_kernel_matrix

_SAMPLE_SIZE = 1000


def compute_quantiles(X: np.ndarray, counts: np.ndarray, source_indices: np.ndarray) -> np.ndarray:
    """Subsample the rows by weight and sort each input, so that a fitted model stores no training row.

    The encoded columns of one input are sorted as a tuple, which keeps a category's code with its effect.
    """
    cumulative_counts, n_quantiles = np.cumsum(counts), min(len(counts), _SAMPLE_SIZE)
    ranks = (np.arange(n_quantiles) + 0.5) * cumulative_counts[-1] / n_quantiles
    sample = X[np.searchsorted(cumulative_counts, ranks)]
    quantiles = np.sort(sample, axis=0)
    for source_index in np.flatnonzero(np.bincount(source_indices) > 1):
        is_selected = source_indices == source_index
        values = sample[:, is_selected]
        quantiles[:, is_selected] = values[np.lexsort(values.T[::-1])]
    return quantiles


def compute_total_effects(
    predict: Callable[[np.ndarray], np.ndarray],
    quantiles: np.ndarray,
    source_indices: np.ndarray,
    n_sources: int,
) -> np.ndarray:
    """Return the root mean square change in the prediction when each input column is resampled.

    Inputs are sampled independently. The encoded columns of one input share a quantile index, which keeps
    them consistent.
    """
    indices = np.tile(np.linspace(0, len(quantiles), _SAMPLE_SIZE, endpoint=False, dtype=int), (n_sources, 1))
    shuffled = np.random.default_rng(0).permuted(indices, axis=1)
    rows = np.take_along_axis(quantiles, shuffled[source_indices].T, axis=0)
    resampled_rows = np.roll(rows, 1, axis=0)

    def predict_resampled(is_resampled: np.ndarray | bool) -> np.ndarray:
        return predict(as_kernel_matrix(np.where(is_resampled, resampled_rows, rows)))

    baseline = predict_resampled(False)
    return np.sqrt(
        [
            np.mean((predict_resampled(source_indices == source) - baseline) ** 2)
            for source in range(n_sources)
        ]
    )
