"""Pattern matching and normalization of Arrow strings."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SHORT_NUMBER = r"^-?[0-9]{1,15}(\.[0-9]+)?$"
MIN_WORD_LENGTH = 3
# The content of a character class for the scripts that are written without spaces between words.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


def matches(strings: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Return a mask of the strings in which `pattern` occurs; False for nulls."""
    return np.asarray(pc.match_substring_regex(strings, pattern).fill_null(False))


def find_missing(strings: pa.Array | pa.ChunkedArray, missing_values: Iterable[str]) -> np.ndarray:
    """Return a mask of the nulls and of the strings whose lowercase form is in `missing_values`."""
    return np.asarray(pc.is_in(pc.utf8_lower(strings), pa.array([None, *missing_values], pa.string())))


def name_key(name: str) -> str:
    """Return the form in which column names are compared, without case, padding or Unicode composition."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def normalize_strings(strings: pa.Array) -> pa.Array:
    """Remove the differences that depend on the program that wrote a file: TRUE is true, and 4.0 is 4."""
    lowercase = pc.ascii_lower(strings)
    strings = pc.if_else(pc.is_in(lowercase, pa.array(["true", "false"])), lowercase, strings)
    if not pc.all(pc.string_is_ascii(strings), min_count=0).as_py():
        # Older releases of Arrow cannot compose.
        composed = [string and unicodedata.normalize("NFC", string) for string in strings.to_pylist()]
        strings = pc.replace_substring(pa.array(composed, strings.type), "\xa0", " ")
    return pc.replace_substring_regex(strings, r"^(-?\d+)\.0+$", r"\1")


def fold_case(strings: pa.Array) -> pa.Array:
    """Return keys that are equal for Bonn, BONN and "Bonn."."""
    return pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(strings, "NFKD")), ".")


def is_word(string: str) -> bool:
    """Return False for a short or mixed-case code, such as Aa or aB3x, in which case is significant."""
    key = unicodedata.normalize("NFKD", string).lower().rstrip(".")
    has_regular_case = string in (string.lower(), string.upper(), string.capitalize(), string.title())
    return has_regular_case and (len(key) >= MIN_WORD_LENGTH or key == "no")
