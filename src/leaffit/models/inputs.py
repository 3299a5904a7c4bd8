"""Validates the `X` and `y` of a tabular estimator, and converts them to arrays."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from leaffit.conversion.columns import convert_column, infer_spec
from leaffit.conversion.frames import convert_to_pandas
from leaffit.conversion.spec import ColumnSpec
from leaffit.models import limits


class InputColumns(NamedTuple):
    """The numeric columns of `X` as one float64 matrix, and its categorical columns."""

    numeric: np.ndarray
    categoricals: list[pd.Categorical]


def convert_inputs(estimator: Any, X: Any, reset: bool) -> InputColumns:
    """Validate and convert `X`. With `reset`, record its columns on `estimator`; else compare with them."""
    if sparse.issparse(X):
        limits.check_matrix_size(X.shape[0], X.shape[-1], "columns of a sparse matrix, stored as dense,")
        X = X.toarray()
    X = convert_to_pandas(X)
    is_frame = isinstance(X, pd.DataFrame)
    if reset:
        estimator.column_specs_ = tuple(infer_spec(column) for _, column in X.items()) if is_frame else ()
    if not is_frame:
        if all(spec.kind != "category" for spec in estimator.column_specs_):
            return InputColumns(_convert_array(estimator, X, reset), [])
        names = getattr(estimator, "feature_names_in_", None)
        X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False), columns=names)
    if X.empty:
        raise ValueError(f"X has shape {X.shape}, but needs at least one row and one column")
    if reset or list(X.columns) != list(getattr(estimator, "feature_names_in_", ())):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return _convert_frame(estimator.column_specs_, X)


def convert_numeric_target(y: ArrayLike, name: str = "y") -> np.ndarray:
    """Return a regression target as a finite float64 vector. Errors refer to it as `name`."""
    target = np.array(_convert_vector(y, name), dtype=np.float64)
    limits.check_magnitude(name, target)
    return target


def encode_labels(y: ArrayLike, name: str = "y") -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's index into them. Errors refer to `y` as `name`."""
    labels = _convert_vector(y, name)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    limits.check_classes(len(codes), len(classes))
    return classes, codes


def _convert_vector(y: ArrayLike, name: str) -> np.ndarray:
    target = np.asarray(convert_to_pandas(y))
    if target.ndim != 1 or target.dtype.kind == "c":
        target = column_or_1d(target, warn=True)
    if pd.isna(target).any():
        raise ValueError(f"Input {name} contains NaN: drop the rows that have no target")
    if target.dtype.kind == "f" and np.isinf(target).any():
        raise ValueError(f"Input {name} contains infinity")
    return target


def _convert_array(estimator: Any, X: Any, reset: bool) -> np.ndarray:
    if not reset and _is_valid_array(estimator, X):
        return X
    return validate_data(
        estimator, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite="allow-nan"
    )


def _is_valid_array(estimator: Any, X: Any) -> bool:
    """Return whether validation, which is slower than predicting one row, would leave `X` unchanged."""
    return (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and X.shape[1:] == (estimator.n_features_in_,)
        and len(X) > 0
        and not hasattr(estimator, "feature_names_in_")
        and not np.isinf(X).any()
    )


def _convert_frame(specs: tuple[ColumnSpec, ...], X: pd.DataFrame) -> InputColumns:
    if all(spec.kind == "number" and not spec.missing_values for spec in specs) and all(
        isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in X.dtypes
    ):
        return InputColumns(_check_no_infinity(np.ascontiguousarray(X.to_numpy(np.float64)), X.columns), [])
    specs = specs or tuple(ColumnSpec(str(name), "number") for name in X.columns)
    numeric_names = [spec.name for spec in specs if spec.kind != "category"]
    X_numeric = np.empty((len(X), len(numeric_names)))
    categoricals: list[pd.Categorical] = []
    for index, (spec, (_, column)) in enumerate(zip(specs, X.items(), strict=True)):
        values = convert_column(spec, column)
        if isinstance(values, pd.Categorical):
            categoricals.append(values)
        else:
            X_numeric[:, index - len(categoricals)] = values
    return InputColumns(_check_no_infinity(X_numeric, numeric_names), categoricals)


def _check_no_infinity(X_numeric: np.ndarray, names: Any) -> np.ndarray:
    if np.isinf(X_numeric).any():
        raise ValueError(f"Column {names[np.isinf(X_numeric).any(axis=0).argmax()]!r} contains infinity")
    return X_numeric
