"""Reads a column of class names, and refuses a guess that would drop or merge a class."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.numbers import is_number
from leaffit.conversion.strings import find_missing
from leaffit.data.inference import case_variants
from leaffit.data.inference.categories import DistinctValues, build_categorical
from leaffit.data.inference.missing import AMBIGUOUS_NA_VALUES, get_missing_values
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Column
from leaffit.errors import UserError
from leaffit.messages import format_values

_UPPERCASE_CODE = re.compile(r"(?!(YES|NO)$)[A-Z]{2,}")
_COMMENT = re.compile(r"(#+|//)(\s*)(.+)")


def read_class_names(name: str, column: Column, settings: ColumnSettings, notes: list[str]) -> pd.Categorical:
    """Return the classes of a target column of strings."""
    values = DistinctValues.from_column(name, column).normalize()
    is_missing = find_missing(values.strings, get_missing_values(settings))
    is_ambiguous = is_missing & ~find_missing(
        values.strings, get_missing_values(settings, AMBIGUOUS_NA_VALUES)
    )
    markers = values.strings.filter(is_ambiguous).unique().to_pylist()
    if markers and _are_markers_classes(name, markers, values.strings.filter(~is_missing), settings):
        notes.append(f"Target {name!r}: read {format_values(markers)} as a class; dataset.missing overrides.")
        is_missing = is_missing & ~is_ambiguous
    if missing := sorted(filter(None, values.strings.filter(is_missing).unique().to_pylist())):
        notes.append(f"Column {name!r}: read {format_values(missing)} as missing.")
    if name in settings.nominal:
        return build_categorical(values, is_missing)
    merge_notes: list[str] = []
    merged = case_variants.merge_case_variants(
        name, values, is_missing, merge_notes, force=name in settings.ignore_case
    )
    if merged is not values and name not in settings.ignore_case:
        is_changed = pc.not_equal(values.strings, merged.strings)
        pair = [strings.filter(is_changed)[0].as_py() for strings in (merged.strings, values.strings)]
        raise UserError(
            f"The target {name!r} has the classes {format_values(pair)}, "
            "which may be one class. List the column "
            "in dataset.ignore_case to merge them, or in dataset.nominal to keep them apart."
        )
    notes += merge_notes
    return build_categorical(merged, is_missing)


def check_numeric_target(name: str, column: Column, settings: ColumnSettings) -> None:
    """Raise UserError if a target of numbers has a word that may mean zero, a class or a missing value."""
    words = {"none", "nil"} - {value.lower() for value in settings.missing}
    strings = pc.utf8_trim_whitespace(column.drop_null())
    if markers := strings.filter(find_missing(strings, words)).unique().to_pylist():
        raise UserError(
            f"The target {name!r} holds numbers and {format_values(markers)}. "
            "List the word in dataset.missing to "
            "drop those rows, replace it with a number, or set dataset.task=classification."
        )


def check_comment_classes(
    name: str, labels: tuple[str, ...], class_codes: np.ndarray, X: pd.DataFrame | pd.Series
) -> None:
    """Raise UserError if a class in the first column may be a comment line or a section heading."""
    has_input = (X.str.strip() != "" if isinstance(X, pd.Series) else X.notna().any(axis=1)).to_numpy()
    input_counts = np.bincount(class_codes[has_input & (class_codes >= 0)], minlength=len(labels))
    comments = [_COMMENT.fullmatch(label) for label in labels]
    suspect_labels = [
        label
        for label, comment, count in zip(labels, comments, input_counts, strict=True)
        if count == 0 or (comment and not all(comments) and (comment[2] or comment[3] in labels))
    ]
    if suspect_labels:
        raise UserError(
            f"In the target {name!r}, {format_values(suspect_labels)} may be a comment rather than a class. "
            "Delete those lines, or list the column in dataset.nominal to keep every class."
        )


def _are_markers_classes(name: str, markers: list[str], classes: pa.Array, settings: ColumnSettings) -> bool:
    """Return whether markers such as NA are classes. Raise UserError if both readings are plausible."""
    names = classes.to_pylist()
    if is_number(classes, "point").all() or set(names) <= {"false", "true"}:
        return False
    if name in settings.nominal or (markers == ["NA"] and all(map(_UPPERCASE_CODE.fullmatch, names))):
        return True
    raise UserError(
        f"In the target {name!r}, {format_values(markers)} may be a class or a missing value. List it in "
        "dataset.not_missing to keep it as a class, or in dataset.missing to drop those rows."
    )
