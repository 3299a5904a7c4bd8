"""Matches values to the categories seen in training."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from leaffit.conversion.spec import ColumnSpec, Matching
from leaffit.conversion.strings import find_missing, fold_case, is_word, normalize_strings
from leaffit.messages import format_count, format_values

_NUMBER_TYPES = (int, float, np.number, np.bool_)
_BOOLEANS = {"false": 0, "true": 1}


class UnseenCategoryWarning(UserWarning):
    """A column passed for prediction has categories that did not occur in training."""


def format_category(value: Any) -> str:
    """Return a value's category name. 4.0 is "4", because a missing value casts integers to floats."""
    if type(value) is str:
        return value
    is_integral = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if is_integral else value)


def factorize_values(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Return each row's index (-1 if null) into the distinct values, which keep their precision."""
    indices, distinct = pd.factorize(column.array)
    values = np.asarray(distinct)
    return indices, list(values) if values.dtype == np.float32 else distinct.tolist()


def choose_matching(categories: Sequence[str]) -> Matching:
    """Ignore case unless it distinguishes two of `categories`."""
    keys = fold_case(_normalize(categories))
    return "ignore_case" if len(keys.unique()) == len(keys) else "normalized"


def convert_categories(spec: ColumnSpec, column: pd.Series, warn: bool) -> pd.Categorical:
    """Return the name of each value's category. An unseen value keeps its own name."""
    indices, values = factorize_values(column)
    if values:
        _check_categories_distinct(spec, column.dtype)
    names: list[str | None] = [format_category(value) for value in values]
    known = {None, *spec.categories}
    if unmatched := [index for index, name in enumerate(names) if name not in known]:
        if spec.matching != "exact":
            matched = _match_inexactly(spec, [values[index] for index in unmatched])
            for index, name in zip(unmatched, matched, strict=True):
                names[index] = name
        unseen = [index for index in unmatched if names[index] not in known]
        if unseen and warn:
            row_count = int(np.isin(indices, unseen).sum())
            warnings.warn(
                f"Column {spec.name!r} has {format_count(row_count, 'row')} "
                "with a category that was not seen "
                f"in training: {format_values([str(names[index]) for index in unseen], 3)}.",
                UnseenCategoryWarning,
                stacklevel=2,
            )
    # A null has index -1, which selects the last entry.
    codes, categories = pd.factorize(np.array([*names, spec.null_category], dtype=object))
    return pd.Categorical.from_codes(codes[indices], pd.Index(categories, dtype=object), validate=False)


def _check_categories_distinct(spec: ColumnSpec, dtype: Any) -> None:
    """Refuse a numeric column whose categories were distinct only as text, such as 1.1 and 1.10."""
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    if dtype.kind in "iuf" and (duplicates := _find_numeric_duplicates(spec.categories)):
        raise ValueError(
            f"Column {spec.name!r} has dtype {dtype}, which cannot distinguish its categories "
            f"{format_values(list(duplicates), 4)}; read it as strings"
        )


@lru_cache(maxsize=256)
def _find_numeric_duplicates(categories: tuple[str, ...]) -> tuple[str, ...]:
    numbers = {name: _parse_number(name, float) for name in categories if name not in _BOOLEANS}
    counts = Counter(numbers.values())
    return tuple(name for name, number in numbers.items() if number is not None and counts[number] > 1)


def _match_inexactly(spec: ColumnSpec, values: list[Any]) -> list[str | None]:
    """Return each value's category, None if it is missing, or its own name if it is unseen."""
    names = [format_category(value) for value in values]
    strings = _normalize(names)
    by_string, by_key = _index_spellings(spec.categories, spec.matching)
    by_number = {
        number_type: _index_unique(
            (_parse_number(string, number_type) for string in _normalize(spec.categories).to_pylist()),
            spec.categories,
        )
        for number_type in {type(value) for value in values if isinstance(value, _NUMBER_TYPES)}
    }
    matched: list[str | None] = []
    is_missing = find_missing(strings, spec.missing_values)
    for index, (string, key) in enumerate(
        zip(strings.to_pylist(), fold_case(strings).to_pylist(), strict=True)
    ):
        value = values[index]
        word = by_key[key] if key in by_key and is_word(by_key[key]) else None
        category = by_string.get(string) or word or by_number.get(type(value), {}).get(value)
        matched.append(None if is_missing[index] else category or names[index])
    return matched


@lru_cache(maxsize=64)
def _index_spellings(
    categories: tuple[str, ...], matching: Matching
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the categories by normalized string, and by case-folded key if case is ignored."""
    strings = _normalize(categories)
    by_key = _index_unique(fold_case(strings).to_pylist(), categories) if matching == "ignore_case" else {}
    return _index_unique(strings.to_pylist(), categories), by_key


def _normalize(names: Iterable[str]) -> pa.Array:
    return normalize_strings(pa.array([name.strip() for name in names], pa.string()))


def _index_unique(keys: Iterable[Any], categories: Sequence[str]) -> dict[Any, str]:
    """Map keys to categories, omitting any key that two categories share."""
    keys = list(keys)
    counts = Counter(keys)
    return {key: category for key, category in zip(keys, categories, strict=True) if counts[key] == 1}


def _parse_number(category: str, number_type: type) -> Any:
    """Return the number that pandas would parse from `category`, such as 1234 from 01234, or None."""
    if category in _BOOLEANS:
        return _BOOLEANS[category]
    if re.fullmatch(r"[-+]?[0-9]+", category):
        return int(category)
    try:
        return np.float32(category) if number_type is np.float32 else float(category)
    except ValueError:
        return None
