"""Detects numbers written as text, and their decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.numbers import DIGIT_SEPARATORS, is_number
from leaffit.data.inference.table import Column, matches

HEAD_ROW_COUNT = 100
# Spreadsheets put ' or =" before a number to keep it as text.
_PREFIX = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|RUB|'|=\x22"
_WITH_UNIT = rf"^[-+−]?({_PREFIX})? ?[-+−]?\p{{Nd}}[\p{{Nd}}.,{DIGIT_SEPARATORS}]*\D{{0,8}}$"


def is_number_in_any_locale(strings: pa.Array) -> np.ndarray:
    """Return a mask of the strings that are numbers with a decimal point or a decimal comma."""
    return is_number(strings, "point") | is_number(strings, "comma")


def is_quantity(strings: pa.Array) -> np.ndarray:
    """Return a mask of the strings that are numbers, optionally with a currency symbol or a unit."""
    return matches(strings, _WITH_UNIT)


def infer_decimal_mark(columns: list[Column]) -> str | None:
    """Return the decimal mark of most unambiguous values (12,5 but not 12 or 1,234), or None on a tie."""
    candidates = [column for column in columns if has_point_or_comma(column)]
    for row_count in (HEAD_ROW_COUNT, None):
        chunks = [chunk for column in candidates for chunk in column[:row_count].chunks]
        # Arrow would compile the pattern again for each chunk.
        strings = pa.chunked_array(chunks, pa.string()).cast(pa.large_string()).combine_chunks()
        sample = pc.utf8_trim_whitespace(strings)
        if point_margin := int(is_number(sample, "point").sum()) - int(is_number(sample, "comma").sum()):
            return "point" if point_margin > 0 else "comma"
    return None


def has_leading_zeros(column: Column) -> bool:
    """Return whether the column has no decimals in its first rows, and a value such as 01234."""
    if matches(column[:HEAD_ROW_COUNT], r"\d[.,]\d").any():
        return False
    return bool(matches(column.filter(pc.starts_with(column, "0")).unique(), r"^0\d+$").any())


def has_point_or_comma(column: Column) -> bool:
    """Return whether a point or a comma occurs in the column, by a fast scan of its raw bytes."""
    buffers = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk))
    return any(b"." in buffer or b"," in buffer for buffer in buffers)
