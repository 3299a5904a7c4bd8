"""Row operations on a CSR matrix."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from leaffit.kernels.jit import kernel


class CsrArrays(NamedTuple):
    """The arrays of a CSR matrix. Indices are unsigned, so numba omits its negative-index check."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def as_csr_arrays(matrix: sparse.sparray) -> CsrArrays:
    """Convert a sparse matrix to the dtypes that the kernels are compiled for."""
    matrix = sparse.csr_array(matrix)
    return CsrArrays(
        matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data.astype(np.float32)
    )


@kernel(reassociate=True, inline=True)
def dot_row(rows: CsrArrays, row: int, vector: np.ndarray) -> np.float32:
    """Return the dot product of one row with `vector`."""
    total = np.float32(0)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        total += rows.values[entry] * vector[rows.columns[entry]]
    return total


@kernel(reassociate=True, inline=True)
def add_row(rows: CsrArrays, row: int, factor: np.float32, vector: np.ndarray) -> None:
    """Add `factor` times one row to `vector`, in place."""
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        vector[rows.columns[entry]] += factor * rows.values[entry]


@kernel(reassociate=True)
def scale_columns(rows: CsrArrays, scales: np.ndarray, padding: float, values: np.ndarray) -> None:
    """Write to `values` each row times `scales`, divided by sqrt(its squared norm + `padding`)."""
    for row in range(len(rows.starts) - 1):
        start, stop = rows.starts[row], rows.starts[row + 1]
        squared_norm = np.float32(padding)
        for entry in range(start, stop):
            value = rows.values[entry] * scales[rows.columns[entry]]
            values[entry] = value
            squared_norm += value * value
        factor = np.float32(1) / np.sqrt(squared_norm)
        for entry in range(start, stop):
            values[entry] *= factor
