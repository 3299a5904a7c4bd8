"""Parses numbers from strings: a decimal point or comma, grouped thousands, currency and percent signs."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.strings import SHORT_NUMBER, matches

DIGIT_SEPARATORS = r" '’\x{a0}\x{2009}\x{202f}"
_MARKS = {"point": (".", ","), "comma": (",", ".")}


def _build_pattern(mark: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{DIGIT_SEPARATORS}]\d{{3}})+"
    digits = rf"(({grouped}|\d+)([{mark}]\d*)?|[{mark}]\d+)"
    currency = rf"[{DIGIT_SEPARATORS}]*\p{{Sc}}[{DIGIT_SEPARATORS}]*"
    amount = rf"({currency})?{digits}|{digits}({currency}|[{DIGIT_SEPARATORS}]?%)"
    # Accounts write a negative amount in brackets.
    return (
        rf"(?i)^([-+−]?(inf|infinity|{digits}e[-+]?\d+|{amount})"
        rf"|{currency}[-−]{digits}|({currency})?\(({amount})\))$"
    )


_PATTERNS = {decimal: _build_pattern(*marks) for decimal, marks in _MARKS.items()}


def is_number(strings: pa.Array | pa.ChunkedArray, decimal: str) -> np.ndarray:
    """Return a mask of the strings that are numbers with the decimal mark `decimal`."""
    return matches(strings, _PATTERNS[decimal])


def find_symbols(strings: pa.Array) -> list[str]:
    """Return the currency and percent signs that the strings have."""
    symbols = pc.extract_regex(strings, r"(?P<sign>[\p{Sc}%])").drop_null()
    return sorted(symbols.field("sign").unique().to_pylist())


def parse_numbers(strings: pa.Array, decimal: str) -> np.ndarray:
    """Return the values of strings that `is_number` accepts."""
    mark, thousands = _MARKS[decimal]
    strings = pc.replace_substring_regex(strings, rf"[{thousands}{DIGIT_SEPARATORS}\p{{Sc}})]", "")
    for written, plain in ((mark, "."), ("−", "-"), ("(", "-"), ("%", "e-2")):
        strings = pc.replace_substring(strings, written, plain)
    return to_floats(strings)


def parse_plain_numbers(column: pa.ChunkedArray, decimal: str | None) -> np.ndarray | None:
    """Return the values of a column that holds nothing but plain numbers, else None."""
    try:
        return to_floats(_swap_marks(column) if decimal == "comma" else column)
    except pa.ArrowInvalid:
        return None


def _swap_marks(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Swap points and commas in the raw bytes, which is faster than replacing in each string."""
    swap = bytes.maketrans(b".,", b",.")
    chunks = []
    for chunk in column.chunks:
        validity, offsets, characters = chunk.buffers()
        buffers = [validity, offsets, pa.py_buffer(characters.to_pybytes().translate(swap))]
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset))
    return pa.chunked_array(chunks, column.type)


def to_floats(strings: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Cast to float64, with NaN for nulls."""
    return np.asarray(strings.cast(pa.float64(), safe=False))


def find_missing_codes(values: np.ndarray, missing_values: Iterable[str]) -> np.ndarray:
    """Return a mask of the values that equal a number in `missing_values`, such as -999 or inf."""
    codes = [float(code) for code in missing_values if re.match(f"{SHORT_NUMBER}|-?inf$", code)]
    return np.isin(values, codes)
