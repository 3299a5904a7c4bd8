"""The array layout that tree kernels are compiled for."""

import numpy as np
from numpy.typing import ArrayLike


def as_kernel_matrix(X: ArrayLike) -> np.ndarray:
    """Return `X` as a read-only, C-contiguous float64 array. Any other layout would compile again."""
    matrix = np.ascontiguousarray(X, dtype=np.float64).view()
    matrix.flags.writeable = False
    return matrix
