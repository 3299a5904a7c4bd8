"""Size limits of the tabular estimators. Each is checked before the memory is allocated."""

import numpy as np

MAX_MATRIX_SIZE = 500_000_000  # Rows times encoded columns, or times classes: 4 GB of float64.
MAX_REGRESSORS = 2_000  # Columns in one least-squares fit, whose time is cubic in them.
MAX_CLASSES = 1_000
MAX_MAGNITUDE = 1e100  # Sums of squares must stay finite.


def check_matrix_size(n_rows: int, n_columns: int, column_description: str) -> None:
    """Raise ValueError if a matrix of this shape has more than `MAX_MATRIX_SIZE` values."""
    if n_rows * n_columns > MAX_MATRIX_SIZE:
        raise ValueError(
            f"{n_rows:,} rows by {n_columns:,} {column_description} is past "
            f"the limit of {MAX_MATRIX_SIZE:,} values"
        )


def check_regressors(n_columns: int) -> int:
    """Return `n_columns`, or raise ValueError if it exceeds `MAX_REGRESSORS`."""
    if n_columns > MAX_REGRESSORS:
        raise ValueError(
            f"A linear model on {n_columns:,} columns is past the limit of {MAX_REGRESSORS:,}; "
            "select columns, or use ModelTreeRegressor(), which screens them"
        )
    return n_columns


def check_classes(n_rows: int, n_classes: int) -> None:
    """Raise ValueError if there are too many classes, or too many rows times classes."""
    if n_classes > MAX_CLASSES:
        raise ValueError(
            f"y has {n_classes:,} classes, past the limit of {MAX_CLASSES:,}; is it an identifier?"
        )
    check_matrix_size(n_rows, n_classes, "classes")


def check_magnitude(name: str, values: np.ndarray) -> None:
    """Raise ValueError if an absolute value exceeds `MAX_MAGNITUDE`. NaN is ignored."""
    if values.size and max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > MAX_MAGNITUDE:
        raise ValueError(f"{name} has absolute values above {MAX_MAGNITUDE:g}; rescale or remove them")
