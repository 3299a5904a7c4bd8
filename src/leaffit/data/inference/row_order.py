"""Detects columns whose numeric order misleads: row counters, and dates written as numbers."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.dates import parse_dates
from leaffit.conversion.strings import matches
from leaffit.data.inference.dates import match_numeric_dates
from leaffit.data.inference.settings import ColumnSettings
from leaffit.errors import UserError

MIN_COUNTER_ROWS = 10
COUNTER_SAMPLE_ROWS = 1000
_GENERATED_NAME = re.compile(r"column\d+")
_YEAR_AND_PERIOD = r"^\d{4}\.\d{1,3}$"
_NUMERIC_DATE_FORMATS = ("%Y.%m", "%m.%Y", "%d%m%Y", "%m%d%Y", "%m%Y", "%d%m%y", "%m%d%y")


def is_unnamed_counter(name: str, values: object) -> bool:
    """Return whether a column of a file without a header numbers the rows from 0 or 1."""
    return bool(
        isinstance(values, np.ndarray)
        and _GENERATED_NAME.fullmatch(name)
        and _is_counter(values)
        and values[0] in (0, 1)
    )


def check_counters(X: pd.DataFrame, class_codes: np.ndarray, settings: ColumnSettings) -> None:
    """Raise UserError if an input numbers the rows class by class, even if they were shuffled afterwards."""
    if X.shape[1] < 2:
        return
    for name, column in X.select_dtypes("number").items():
        if name not in (*settings.keep, *settings.numeric) and _counts_by_class(column, class_codes):
            raise UserError(
                f"Column {name!r} counts the rows in order of class, so it may leak the target. "
                "List it in dataset.drop, or in dataset.keep if it is a measurement."
            )


def check_time_order(name: str, strings: pa.ChunkedArray, values: np.ndarray) -> None:
    """Raise UserError if the numbers `values` are also valid dates, in a different order."""
    is_present = ~np.isnan(values)
    strings = pc.utf8_trim_whitespace(strings.filter(is_present))
    for date_format in _NUMERIC_DATE_FORMATS:
        if not all(match_numeric_dates(part, date_format).all() for part in (strings[:100], strings)):
            continue
        days = pd.Series(parse_dates(strings.to_pandas(), date_format, "days"))
        if days.notna().all() and not days.rank().equals(pd.Series(values[is_present]).rank()):
            raise UserError(
                f"dataset.time column {name!r} has values such as {strings[0].as_py()!r}, which sort "
                f"differently as dates and as numbers. Set dataset.date_format to their format, which may "
                f"be {date_format}, or list the column in dataset.numeric."
            )
    _check_period_numbers(name, strings, values[is_present])


def _check_period_numbers(name: str, strings: pa.ChunkedArray, values: np.ndarray) -> None:
    """Raise UserError for unpadded week or day numbers after a year, such as 2020.9 before 2020.20."""
    if not all(matches(part, _YEAR_AND_PERIOD).all() for part in (strings[:100], strings)):
        return
    # Decimal years of varying width, such as 2020.25 and 2020.5, have no trailing zeros.
    has_trailing_zero = matches(strings, r"\.\d+0$")
    if not has_trailing_zero.any():
        return
    periods = np.asarray(pc.utf8_slice_codeunits(strings, len("2020.")).cast(pa.int64()))
    if not pd.Series(np.floor(values) * 1000 + periods).rank().equals(pd.Series(values).rank()):
        raise UserError(
            f"dataset.time column {name!r} has values such as "
            f"{strings.filter(has_trailing_zero)[0].as_py()!r}, which sort differently as numbered periods "
            "of a year and as decimals. Pad the periods with zeros to one width, as in 2020.03, or list the "
            "column in dataset.numeric."
        )


def _counts_by_class(column: pd.Series, class_codes: np.ndarray) -> bool:
    """Return whether the sorted `column` is a counter along which each class is contiguous."""
    sample = column.iloc[:COUNTER_SAMPLE_ROWS]
    if not ((sample % 1 == 0).all() and sample.is_unique):  # Avoids sorting every column.
        return False
    values = column.to_numpy()
    order = np.argsort(values)
    codes = class_codes[order]
    codes = codes[codes >= 0]  # A missing class has code -1.
    return _is_counter(values[order]) and bool(np.count_nonzero(np.diff(codes)) < len(pd.unique(codes)))


def _is_counter(values: np.ndarray) -> bool:
    """Return whether the values are integers that increase by 1, apart from occasional deleted rows."""
    if len(values) < MIN_COUNTER_ROWS:
        return False
    steps = np.diff(values)
    return bool((steps > 0).all() and (values % 1 == 0).all() and np.median(steps) == 1)
