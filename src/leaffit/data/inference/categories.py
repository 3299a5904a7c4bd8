"""Normalizes and sorts categories, so that every file format gives the same codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.strings import SHORT_NUMBER, matches, normalize_strings
from leaffit.data.inference.table import Column
from leaffit.errors import UserError


@dataclass(frozen=True)
class DistinctValues:
    """A dictionary-encoded column: its distinct strings, stripped, and each row's index into them."""

    strings: pa.Array
    indices: np.ndarray

    @classmethod
    def from_column(cls, name: str, column: Column) -> "DistinctValues":
        """Dictionary-encode `column`. `name` is for error messages."""
        encoded = cast_to_string(name, column).cast(pa.large_string()).combine_chunks().dictionary_encode()
        return cls(pc.utf8_trim_whitespace(encoded.dictionary), np.asarray(encoded.indices))

    def normalize(self) -> "DistinctValues":
        """Return a copy with `normalize_strings` applied."""
        return DistinctValues(normalize_strings(self.strings), self.indices)


def cast_to_string(name: str, column: Column) -> Column:
    """Return the values as strings, with "" where they are missing."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        return column.cast(pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
        raise UserError(f"Column {name!r} is of type {column.type}; list it in dataset.drop.") from error


def build_categorical(distinct: DistinctValues, is_missing: np.ndarray) -> pd.Categorical:
    """Return a Categorical with sorted categories. `is_missing` is a mask of `distinct.strings`."""
    encoded = pc.if_else(is_missing, None, distinct.strings).dictionary_encode()
    order = argsort_categories(encoded.dictionary)
    # A missing value has index -1, which selects the last entry.
    code_by_index = np.full(len(order) + 1, -1)
    code_by_index[order] = np.arange(len(order))
    codes = code_by_index[np.asarray(encoded.indices.fill_null(-1))][distinct.indices]
    categories = pd.Index(encoded.dictionary.take(order), dtype="str")
    return pd.Categorical.from_codes(codes, categories, validate=False)


def argsort_categories(categories: pa.Array) -> np.ndarray:
    """Return the indices that sort `categories`: by value if all are numbers, else lexicographically."""
    order = np.asarray(pc.sort_indices(categories))
    if matches(categories[:1], SHORT_NUMBER).all() and matches(categories, SHORT_NUMBER).all():
        return order[np.argsort(np.asarray(categories.take(order).cast(pa.float64())), kind="stable")]
    return order
