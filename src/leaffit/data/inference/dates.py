"""Infers the format of date strings and parses them as days since 1970-01-01."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from leaffit.conversion.dates import ISO_FORMAT, get_digit_count, parse_dates
from leaffit.conversion.strings import matches
from leaffit.errors import UserError
from leaffit.messages import format_values

SAMPLE_SIZE = 1000
_YEAR_FIRST = r"^\d{4}([-/.]\d\d?[-/.]\d\d?([ T]|$)|-(0\d|1[0-2])$)"
_YEAR_LAST = (
    r"^(\d\d?[-/.]\d\d?[-/.]|\d\d?[ -][A-Za-z]{3,9}\.?[ -]|[A-Za-z]{3,9}\.? \d\d?,? )(\d{4}|\d\d)([ T,]|$)"
)
_DOTTED_TIME = r"^([01]?\d|2[0-3])\.[0-5]\d\.[0-5]\d$"
# Strings that are dates in one of the orders day.month.year, month.day.year and year.month.day.
_DOTTED_DATE = r"^(\d\d?\.(0[1-9]|1[0-2])|(0?[1-9]|1[0-2])\.(0[1-9]|[12]\d|3[01]))\."
# About 65% of uniformly distributed times are not dates; a few such values may be invalid dates instead.
MIN_NON_DATE_FRACTION = 0.25
_FIELD_PATTERNS = {"Y": r"(1[6-9]|2[01])\d\d", "m": r"(0[1-9]|1[0-2])", **dict.fromkeys("ydHMS", r"\d\d")}
_UNPADDED_FIELD_PATTERNS = _FIELD_PATTERNS | {"m": r"(0?[1-9]|1[0-2])", "d": r"\d\d?"}


def match_numeric_dates(strings: pa.Array | pa.ChunkedArray, date_format: str | None) -> np.ndarray:
    """Return a mask of the strings that fit a format whose dates look like numbers, such as %Y.%m."""
    if not date_format or "%m" not in date_format or not re.fullmatch(r"(%[YymdHMS]\.?)+", date_format):
        return np.zeros(len(strings), bool)
    first, *others = re.findall(r"%(.)", date_format)
    # Without separators, only the first field can have lost its leading zero.
    patterns, separator = (
        (_FIELD_PATTERNS, "") if get_digit_count(date_format) else (_UNPADDED_FIELD_PATTERNS, r"\.")
    )
    fields = [_UNPADDED_FIELD_PATTERNS[first], *(patterns[field] for field in others)]
    return matches(strings, f"^{separator.join(fields)}$")


def are_dotted_times(strings: pa.Array, date_format: str | None) -> bool:
    """Return whether the strings are times of day, such as 18.00.00, that `date_format` does not describe."""
    if (date_format or "").startswith("%H.") or not matches(strings[:1], _DOTTED_TIME).all():
        return False
    non_date_fraction = 1 - matches(strings, _DOTTED_DATE).mean()
    return bool(non_date_fraction > MIN_NON_DATE_FRACTION and matches(strings, _DOTTED_TIME).all())


def infer_and_parse(name: str, strings: pa.Array, date_format: str | None) -> tuple[np.ndarray, str] | None:
    """Return the days since 1970 and the format of distinct, non-null strings; None if most are not dates."""
    series = strings.to_pandas()
    sample = strings[:: 1 + len(strings) // SAMPLE_SIZE]
    if date_format and not np.isnan(days := _parse_days(series, date_format)).all():
        days_by_format = {date_format: days}
    elif matches(sample, _YEAR_FIRST).mean() > 0.5:
        days_by_format = {ISO_FORMAT: _parse_days(series, ISO_FORMAT)}
    elif (is_date := matches(sample, _YEAR_LAST)).mean() > 0.5:
        candidate_formats = _guess_formats(sample.filter(is_date)[0].as_py())
        days_by_format = {
            candidate_format: _parse_days(series, candidate_format) for candidate_format in candidate_formats
        }
    else:
        return None

    valid_parses = [
        (days, candidate_format)
        for candidate_format, days in days_by_format.items()
        if not np.isnan(days).any()
    ]
    hint = "the format, as in dataset.date_format=%d/%m/%Y"
    if not valid_parses:
        is_unparsed = min(
            map(np.isnan, days_by_format.values()), key=np.sum, default=np.ones(len(series), bool)
        )
        raise UserError(
            f"Column {name!r} holds dates, but {format_values(list(series[is_unparsed]), 3)} "
            "cannot be read as one. "
            f"Correct the values, list them in dataset.missing, or set {hint}."
        )
    if (is_different := valid_parses[0][0] != valid_parses[-1][0]).any():
        example = series[is_different].iloc[0]
        raise UserError(f"In column {name!r}, {example!r} may have the day or the month first; set {hint}.")
    return valid_parses[0]


def _guess_formats(example: str) -> list[str]:
    example = example.replace("PM", "AM")  # pandas recognises a 12-hour clock only in the morning.
    with warnings.catch_warnings(action="ignore"):  # pandas warns when only the other order fits.
        candidate_formats = [guess_datetime_format(example, dayfirst=dayfirst) for dayfirst in (True, False)]
    return [candidate_format for candidate_format in dict.fromkeys(candidate_formats) if candidate_format]


def _parse_days(strings: pd.Series, date_format: str) -> np.ndarray:
    try:
        return parse_dates(strings, date_format, "days")
    except ValueError as error:
        raise UserError(f"dataset.date_format={date_format!r} is not a strptime format: {error}.") from error
