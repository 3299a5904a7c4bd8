"""Selects the input columns, dropping empty columns and identifiers."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.strings import UNSPACED_SCRIPTS
from leaffit.data import limits
from leaffit.data.inference.categories import cast_to_string
from leaffit.data.inference.columns import ColumnParser, ColumnValues
from leaffit.data.inference.row_order import is_unnamed_counter
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Column
from leaffit.errors import UserError
from leaffit.messages import format_values

MIN_IDENTIFIER_ROWS = 10
# A sample of this many identifiers already exceeds the category limit.
IDENTIFIER_SAMPLE_ROWS = 2 * limits.MAX_CATEGORIES
MIN_IDENTIFIER_UNIQUE_FRACTION = 0.9
MIN_DOCUMENT_WORDS = 8
CHARACTERS_PER_UNSPACED_WORD = 2
_IDENTIFIER_NAME = re.compile(r"(?i:id|index|row|rownames|no\.?|№|#|unnamed.*|.*[ _.-]id)|.*[a-z](Id|ID)")
# A nameless first column, as leaffit, pandas and R's readr call it.
_ROW_INDEX_NAME = re.compile(r"unnamed 1|Unnamed: 0(\.\d+)*|\.\.\.1")


def read_inputs(
    columns: dict[str, Column], settings: ColumnSettings, parser: ColumnParser
) -> pd.DataFrame | pd.Series:
    """Return the inputs as a table of numeric and categorical columns, or as a Series of documents."""
    if settings.text:
        if unused_names := [name for name in columns if name not in settings.text]:
            parser.notes.append(f"Only the text is used as input, not {format_values(unused_names)}.")
        return _join_text_columns({name: columns[name] for name in settings.text})

    inputs: dict[str, ColumnValues] = {}
    empty_names: list[str] = []
    identifier_names: list[str] = []
    text_names: list[str] = []
    for name, column in columns.items():
        if name in settings.nominal:
            values: ColumnValues = parser.read_categories(name, column)
        elif (
            name not in settings.keep
            and (head := _read_identifier_sample(name, column, settings)) is not None
        ):
            values = head
        else:
            values = parser.infer_and_read(
                name, column, categorical_setting="dataset.nominal (dataset.drop leaves it out)"
            )
        if name in settings.keep or name in settings.nominal:
            inputs[name] = values
        elif pd.isna(values).all():
            empty_names.append(name)
        elif _is_identifier(name, values) or (len(columns) > 1 and is_unnamed_counter(name, values)):
            (text_names if _compute_mean_word_count(values) >= 2 else identifier_names).append(name)
        elif _compute_mean_word_count(values) >= MIN_DOCUMENT_WORDS and len(columns) == 1:
            text_names.append(name)
        else:
            inputs[name] = values

    is_corpus = not inputs and len(text_names) == 1
    if empty_names:
        parser.notes.append(f"Left out for having no values: {format_values(empty_names, len(empty_names))}.")
    if dropped_names := identifier_names + ([] if is_corpus else text_names):
        parser.notes.append(
            f"Left out as identifiers or free text: {format_values(dropped_names, len(dropped_names))}. "
            "dataset.keep keeps a column, and dataset.text reads it as documents."
        )
    if is_corpus:
        parser.notes.append(f"Column {text_names[0]!r} is read as documents.")
        return _join_text_columns({text_names[0]: columns[text_names[0]]})
    if not inputs:
        detail = (
            f" besides {format_values(empty_names + dropped_names)}" if empty_names or dropped_names else ""
        )
        raise UserError(f"There is no input column{detail}; see dataset.text, dataset.keep and dataset.drop.")
    _check_category_counts(inputs)
    return pd.DataFrame(inputs)


def _read_identifier_sample(name: str, column: Column, settings: ColumnSettings) -> pd.Categorical | None:
    """Return the first rows of a long string column if they are identifiers, to avoid sorting them all."""
    head = column[:IDENTIFIER_SAMPLE_ROWS]
    if pa.types.is_string(column.type) and len(head) < len(column):
        with suppress(UserError):  # An error in the sample may not hold for the whole column.
            values = ColumnParser(settings, [head]).infer_and_read(name, head, categorical_setting="")
            if isinstance(values, pd.Categorical) and len(
                values.categories
            ) > MIN_IDENTIFIER_UNIQUE_FRACTION * len(head):
                return values
    return None


def _join_text_columns(columns: dict[str, Column]) -> pd.Series:
    parts = [cast_to_string(name, column) for name, column in columns.items()]
    return pc.binary_join_element_wise(*parts, "\n").to_pandas().rename(next(iter(columns)))


def _is_identifier(name: str, values: ColumnValues) -> bool:
    if isinstance(values, pd.Categorical):
        present_count = int((values.codes >= 0).sum())
        return (
            present_count >= MIN_IDENTIFIER_ROWS
            and len(values.categories) > MIN_IDENTIFIER_UNIQUE_FRACTION * present_count
        )
    if _ROW_INDEX_NAME.fullmatch(name):  # Its numbers repeat where tables were joined.
        return _are_integers(values)
    # Distinct integers may be measurements, so the name must also suggest an identifier.
    return bool(
        len(values) >= MIN_IDENTIFIER_ROWS
        and _IDENTIFIER_NAME.fullmatch(name)
        and _are_integers(values)
        and len(pd.unique(values)) == len(values)
    )


def _are_integers(values: np.ndarray) -> bool:
    return bool((values == np.round(values)).all())


def _compute_mean_word_count(values: ColumnValues) -> float:
    if not isinstance(values, pd.Categorical):
        return 0.0
    sample = values.categories[:100].tolist()
    unspaced_lengths = pc.count_substring_regex(pa.array(sample, pa.string()), f"[{UNSPACED_SCRIPTS}]")
    word_counts = [len(category.split()) for category in sample]
    return float(np.maximum(word_counts, np.asarray(unspaced_lengths) / CHARACTERS_PER_UNSPACED_WORD).mean())


def _check_category_counts(inputs: dict[str, ColumnValues]) -> None:
    for name, values in inputs.items():
        if isinstance(values, pd.Categorical) and len(values.categories) > limits.MAX_CATEGORIES:
            raise UserError(
                f"Column {name!r} has {len(values.categories):,} categories and the limit is "
                f"{limits.MAX_CATEGORIES:,}; name it in dataset.drop, dataset.group or dataset.text."
            )
