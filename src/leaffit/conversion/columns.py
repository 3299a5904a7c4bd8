"""Infers column specs from pandas dtypes, and applies specs to columns of any dtype."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from leaffit.conversion import categories, dates, numbers
from leaffit.conversion.spec import ColumnSpec, Kind
from leaffit.conversion.strings import find_missing, matches
from leaffit.messages import format_values

_KIND_BY_DTYPE: dict[str, Kind] = {
    **dict.fromkeys("iufc", "number"),
    "b": "boolean",
    "M": "date",
    "m": "duration",
}
_KIND_BY_INFERRED_TYPE: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "date"),
    "boolean": "boolean",
}


def infer_spec(column: pd.Series) -> ColumnSpec:
    """Infer a spec from a column's dtype. Category, string and mixed columns are categorical.

    Parameters
    ----------
    column : pandas.Series
        Training values.

    Returns
    -------
    ColumnSpec

    Examples
    --------
    >>> infer_spec(pd.Series(["yes", "no"], name="smoker")).categories
    ('no', 'yes')
    """
    name, kind = str(column.name), _infer_kind(column)
    if kind != "category":
        return ColumnSpec(name, kind)
    names = sorted(set(map(categories.format_category, categories.factorize_values(column)[1])))
    # A training fold can lack one of two declared categories that differ only in case.
    declared = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else names
    matching = categories.choose_matching([categories.format_category(value) for value in declared])
    return ColumnSpec(name, kind, categories=tuple(names), matching=matching)


def convert_column(spec: ColumnSpec, column: pd.Series, warn: bool = True) -> np.ndarray | pd.Categorical:
    """Convert a column of strings or typed values to a model input.

    Parameters
    ----------
    spec : ColumnSpec
        The column's description from training.
    column : pandas.Series
        Values to convert.
    warn : bool, default=True
        Whether unseen categories raise `UnseenCategoryWarning`.

    Returns
    -------
    numpy.ndarray or pandas.Categorical
        Category names, strings for a text column, or float64 with NaN for missing values.

    Raises
    ------
    ValueError
        If a value cannot be converted to `spec.kind`.

    Examples
    --------
    >>> convert_column(ColumnSpec("price", "number", decimal="comma"), pd.Series(["1.200,5", None]))
    array([1200.5,    nan])
    """
    if spec.kind == "category":
        return categories.convert_categories(spec, column, warn)
    if spec.kind == "text":
        return column.astype("str").fillna("").to_numpy(object)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = _infer_kind(column)
    if kind in ("number", "boolean") and spec.kind in ("number", "boolean"):
        values = column.to_numpy(np.float64, na_value=np.nan)
    elif kind == spec.kind == "date":
        return dates.convert_dates(column, spec.unit)
    elif kind == spec.kind == "duration":
        return dates.convert_durations(column, spec.unit)
    elif column.isna().all():
        return np.full(len(column), np.nan)
    elif kind == "category" or (kind == "number" and dates.get_digit_count(spec.date_format)):
        values = _parse_column(spec, column)
    else:
        hint = "; pass it as strings or datetimes" if spec.kind == "date" else ""
        raise ValueError(
            f"Column {spec.name!r} held {spec.kind}s in training, but has dtype {column.dtype}{hint}"
        )
    if spec.kind == "boolean" and not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise ValueError(f"Column {spec.name!r} held booleans in training, but has values other than 0 and 1")
    if spec.kind == "number" and spec.missing_values:
        return np.where(numbers.find_missing_codes(values, spec.missing_values), np.nan, values)
    return values


def _infer_kind(column: pd.Series) -> Kind:
    return _KIND_BY_DTYPE.get(column.dtype.kind) or _KIND_BY_INFERRED_TYPE.get(
        infer_dtype(column), "category"
    )


def _parse_column(spec: ColumnSpec, column: pd.Series) -> np.ndarray:
    indices, distinct = categories.factorize_values(column)
    strings = pa.array([categories.format_category(value).strip() for value in distinct], pa.string())
    is_present = ~find_missing(strings, ("", "nan", *spec.missing_values))
    strings = strings.filter(is_present)
    parsed = _PARSERS[spec.kind](spec, strings)
    if (is_invalid := np.isnan(parsed)).any():
        raise ValueError(
            f"Column {spec.name!r} held {spec.kind}s in training, but has values in another type or "
            f"format: {format_values(strings.filter(is_invalid).to_pylist(), 3)}"
        )
    # A null has index -1, which selects the last entry.
    values = np.full(len(distinct) + 1, np.nan)
    values[np.flatnonzero(is_present)] = parsed
    return values[indices]


def _parse_numbers(spec: ColumnSpec, strings: pa.Array) -> np.ndarray:
    decimal = spec.decimal or "point"
    is_valid = numbers.is_number(strings, decimal)
    if spec.decimal is None:
        is_valid = is_valid & ~matches(strings, ",")
    for symbol in set(numbers.find_symbols(strings)) - {spec.symbol}:
        is_valid = is_valid & ~matches(strings, f"[{symbol}]")
    if spec.symbol == "%":
        is_valid = is_valid & matches(strings, "%|^0$")
    values = np.full(len(strings), np.nan)
    values[is_valid] = numbers.parse_numbers(strings.filter(is_valid), decimal)
    return values


def _parse_booleans(spec: ColumnSpec, strings: pa.Array) -> np.ndarray:
    indices = pc.index_in(pc.utf8_lower(strings), pa.array(["false", "true", "0", "1"]))
    return numbers.to_floats(indices) % 2


def _parse_dates(spec: ColumnSpec, strings: pa.Array) -> np.ndarray:
    series = strings.to_pandas()
    values = np.full(len(series), np.nan)
    if spec.date_format:
        values[:] = dates.parse_dates(series, spec.date_format, spec.unit)
    is_iso = np.isnan(values) & matches(strings, r"^\d{4}[-/]\d")
    values[is_iso] = dates.parse_dates(series[is_iso], dates.ISO_FORMAT, spec.unit)
    return values


def _parse_durations(spec: ColumnSpec, strings: pa.Array) -> np.ndarray:
    # pandas would read a number without a unit as nanoseconds.
    series = strings.to_pandas().mask(numbers.is_number(strings, "point"))
    return dates.convert_durations(pd.to_timedelta(series, errors="coerce"), spec.unit)


_PARSERS = {
    "number": _parse_numbers,
    "boolean": _parse_booleans,
    "date": _parse_dates,
    "duration": _parse_durations,
}
