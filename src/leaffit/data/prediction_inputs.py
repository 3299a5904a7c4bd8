"""Converts the columns of a file to the table that a model takes. Types come from the model's specs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.columns import convert_column
from leaffit.conversion.dates import ISO_FORMAT
from leaffit.conversion.numbers import find_missing_codes, parse_plain_numbers
from leaffit.conversion.spec import ColumnSpec
from leaffit.conversion.strings import find_missing, matches
from leaffit.data.inference.missing import NUMERIC_NA_VALUES
from leaffit.data.inference.numbers import HEAD_ROW_COUNT, has_point_or_comma, infer_decimal_mark
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Column
from leaffit.errors import UserError

_MICROSECONDS = {"seconds": 1e6, "days": 86_400e6}
_MAX_REPORTED_COLUMNS = 20


def convert_inputs(
    columns: dict[str, Column],
    specs: tuple[ColumnSpec, ...],
    settings: ColumnSettings,
    has_training_dialect: bool,
) -> pd.DataFrame:
    """Parse numbers and dates, and leave categories and texts for the model to match.

    Parameters
    ----------
    columns : dict of str to Column
        The file's column for each spec.
    specs : tuple of ColumnSpec
        The model's inputs.
    settings : ColumnSettings
        `decimal` and `date_format` replace those of the specs, and `missing` extends theirs.
    has_training_dialect : bool
        Whether the decimal mark of the specs applies. Otherwise the values must determine it.

    Returns
    -------
    pandas.DataFrame

    Raises
    ------
    UserError
        Naming every column with a value that does not fit its spec.
    """
    if not (has_training_dialect or settings.decimal):
        settings = replace(settings, decimal=_infer_decimal_mark(columns, specs))
    values, errors = {}, []
    for spec in specs:
        try:
            values[spec.name] = _convert_column(spec, columns[spec.name], settings)
        except (ValueError, TypeError) as error:
            errors.append(f"{error}{_format_hint(spec, settings)}.")
    if errors:
        omitted_count = len(errors) - _MAX_REPORTED_COLUMNS
        omitted = [f"{omitted_count:,} more columns have such values."] if omitted_count > 0 else []
        raise UserError("\n".join([*errors[:_MAX_REPORTED_COLUMNS], *omitted]))
    return pd.DataFrame(values, copy=False)


def _infer_decimal_mark(columns: dict[str, Column], specs: tuple[ColumnSpec, ...]) -> str | None:
    """Return the mark that the values show. Refuse 1.234 if only the training file suggests 1234."""
    specs = tuple(
        spec for spec in specs if spec.kind == "number" and pa.types.is_string(columns[spec.name].type)
    )
    if decimal := infer_decimal_mark([columns[spec.name] for spec in specs]):
        return decimal
    for spec in specs:
        column = columns[spec.name]
        pattern = r"\d\.\d{3}" if spec.decimal == "comma" else r"\d,\d{3}"
        if has_point_or_comma(column) and (is_ambiguous := matches(column, pattern)).any():
            raise UserError(
                f"In column {spec.name!r}, the mark in {column[is_ambiguous.argmax()].as_py()!r} may be for "
                "decimals or thousands; set dataset.decimal=comma or dataset.decimal=point."
            )
    return None


def _convert_column(spec: ColumnSpec, column: Column, settings: ColumnSettings) -> Any:
    if pa.types.is_nested(column.type):
        raise ValueError(f"Column {spec.name!r} holds lists or records, not single values")
    extra_markers = tuple(marker.lower() for marker in settings.missing)
    if spec.kind == "text":
        return _to_series(column)
    if spec.kind == "category":
        return _convert_categories(spec, column, extra_markers)
    # A model that was not trained on a file has no markers of its own.
    markers = (*(spec.missing_values or NUMERIC_NA_VALUES), *extra_markers)
    spec = replace(
        spec,
        missing_values=markers,
        decimal=settings.decimal or spec.decimal,
        date_format=settings.date_format or spec.date_format,
    )
    if spec.kind == "number" and (numbers := _parse_plain_numbers(spec, column)) is not None:
        return np.where(find_missing_codes(numbers, markers), np.nan, numbers)
    values = np.asarray(convert_column(spec, _to_series(column)))
    if spec.kind in ("date", "duration"):  # The model refuses plain numbers for these.
        microseconds = np.round(values * _MICROSECONDS[spec.unit])
        return microseconds.astype("datetime64[us]" if spec.kind == "date" else "timedelta64[us]")
    return values


def _convert_categories(spec: ColumnSpec, column: Column, extra_markers: tuple[str, ...]) -> pd.Series:
    if extra_markers:
        column = pc.if_else(
            find_missing(pc.utf8_trim_whitespace(column.cast(pa.string())), extra_markers), None, column
        )
    if spec.null_category:  # The readers keep that category's name, so a null is a missing value.
        column = column.cast(pa.string()).fill_null("")
    if pa.types.is_string(column.type):
        return column.dictionary_encode().to_pandas()
    return _to_series(column)


def _parse_plain_numbers(spec: ColumnSpec, column: Column) -> np.ndarray | None:
    """Fast path for unformatted numbers and missing values; None for any other column."""
    if not pa.types.is_string(column.type) or spec.symbol == "%":
        return None
    # A failing cast still scans the whole column, so the first rows are tried before the rest.
    if parse_plain_numbers(column[:HEAD_ROW_COUNT], spec.decimal) is not None and (
        (numbers := parse_plain_numbers(column, spec.decimal)) is not None
    ):
        return numbers
    return parse_plain_numbers(
        pc.if_else(find_missing(column, spec.missing_values), None, column), spec.decimal
    )


def _to_series(column: Column) -> pd.Series:
    # As floats, long integer codes would lose digits.
    return column.to_pandas(date_as_object=False, integer_object_nulls=True)


def _format_hint(spec: ColumnSpec, settings: ColumnSettings) -> str:
    format_settings = {
        "number": f"dataset.decimal, which is {settings.decimal or spec.decimal or 'point'}",
        "date": f"dataset.date_format, which is {settings.date_format or spec.date_format or ISO_FORMAT}",
    }
    setting = format_settings.get(spec.kind)
    return f". Correct them, list them in dataset.missing, or check {setting}" if setting else ""
