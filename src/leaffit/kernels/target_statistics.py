"""Ordered target statistics (Prokhorenkova et al. 2018, section 3.2)."""

import numpy as np

from leaffit.kernels.jit import kernel


@kernel(allocates=False)
def compute_ordered_means(
    codes: np.ndarray,
    target: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    means: np.ndarray,
) -> None:
    """Write to `means` each row's mean target over the rows of its category that precede it in `order`.

    `sums` and `sizes` hold each category's prior on entry, and its totals on return.
    """
    for row in order:
        code = codes[row]
        means[row] = sums[code] / sizes[code]
        sums[code] += counts[row] * target[row]
        sizes[code] += counts[row]
