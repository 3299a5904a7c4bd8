"""Converts dates and durations to numbers."""

import re

import numpy as np
import pandas as pd

from leaffit.conversion.spec import TimeUnit

ISO_FORMAT = "ISO8601"
_DIGITS_ONLY_FORMAT = re.compile(r"(%[YymdHMS])+")


def convert_dates(dates: pd.Series, unit: TimeUnit) -> np.ndarray:
    """Return the time since 1970-01-01 UTC in `unit`. Naive dates are taken as UTC."""
    return convert_durations(pd.to_datetime(dates, utc=True) - pd.Timestamp(0, unit="s", tz="UTC"), unit)


def convert_durations(durations: pd.Series, unit: TimeUnit) -> np.ndarray:
    """Return the durations in `unit`, with NaN for missing values."""
    values = durations.dt.total_seconds() if unit == "seconds" else durations / np.timedelta64(1, "D")
    return values.to_numpy(np.float64, na_value=np.nan)


def parse_dates(strings: pd.Series, date_format: str, unit: TimeUnit) -> np.ndarray:
    """Parse strings as `convert_dates` counts them, with NaN where `date_format` does not match."""
    if width := get_digit_count(date_format):
        # Stored as an integer, 01022020 loses its zero, and strptime would read 1022020 as 10 February.
        strings = strings.str.zfill(width)
    return convert_dates(pd.to_datetime(strings, format=date_format, errors="coerce", utc=True), unit)


def get_digit_count(date_format: str | None) -> int:
    """Return the width of a format without separators, such as 8 for %Y%m%d, and 0 for any other."""
    if date_format is None or not _DIGITS_ONLY_FORMAT.fullmatch(date_format):
        return 0
    return len(date_format) + 2 * date_format.count("Y")
