"""Reads the target columns and infers the task."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from leaffit.data import limits
from leaffit.data.dataset import Task
from leaffit.data.inference.categories import argsort_categories, cast_to_string
from leaffit.data.inference.classes import check_numeric_target, read_class_names
from leaffit.data.inference.columns import ColumnParser
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Column
from leaffit.errors import UserError
from leaffit.messages import format_values

MAX_INFERRED_CLASSES = 10
MIN_ROWS_PER_INFERRED_CLASS = 5
_INDICATOR_VALUES = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}


@dataclass(frozen=True)
class Target:
    """`task`, `y` and `labels` as in `Dataset`, for all rows. `is_present` masks those with a target."""

    task: Task
    y: np.ndarray
    is_present: np.ndarray
    labels: tuple[str, ...] = ()


def read_target(columns: dict[str, Column], settings: ColumnSettings, parser: ColumnParser) -> Target:
    """Parse the target `columns`, inferring the task unless `settings.task` is set."""
    name, column = next(iter(columns.items()))
    is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
    if len(columns) > 1 or is_list or settings.label_separator:
        if settings.task not in (None, "multilabel"):
            raise UserError(f"dataset.task={settings.task} takes one dataset.target and no label_separator.")
        if len(columns) > 1:
            return _build_indicator_target(columns, parser)
        if is_list:
            return _build_label_list_target(name, [row or [] for row in column.to_pylist()])
        strings = cast_to_string(name, column).to_pylist()
        return _build_label_list_target(name, [string.split(settings.label_separator) for string in strings])
    if settings.task == "multilabel":
        raise UserError("A multilabel task needs dataset.label_separator, or several 0/1 columns as target.")
    if settings.task == "classification" or (settings.task is None and name in settings.nominal):
        return _build_class_target(name, _read_classes(name, column, settings, parser))
    is_regression = settings.task == "regression"
    if is_regression and pa.types.is_dictionary(column.type):
        column = cast_to_string(name, column)

    allow_codes = not is_regression and name not in settings.numeric
    values = parser.read_numbers(name, column, "dataset.task=classification", allow_codes)
    if values is None:
        if is_regression:
            examples = format_values(list(parser.read_categories(name, column).categories), 3)
            raise UserError(
                f"The target {name!r} holds {examples}, not numbers; set dataset.task=classification."
            )
        classes = _read_classes(name, column, settings, parser)
        if any(mark in label for label in classes.categories for mark in "|;,"):
            parser.notes.append(
                f"Each value of {name!r} is one class; dataset.label_separator would split it."
            )
        return _build_class_target(name, classes)
    if pa.types.is_string(column.type) and np.isnan(values).any():
        check_numeric_target(name, column, settings)
    is_present = ~np.isnan(values)
    if settings.task is None and _are_class_codes(values[is_present]):
        parser.notes.append(
            f"The target {name!r} has few integer values, read as classes; dataset.task=regression overrides."
        )
        return _build_class_target(name, parser.read_categories(name, pa.chunked_array([values])))
    return Target("regression", values, is_present)


def _read_classes(
    name: str, column: Column, settings: ColumnSettings, parser: ColumnParser
) -> pd.Categorical:
    if pa.types.is_string(column.type):
        return read_class_names(name, column, settings, parser.notes)
    return parser.read_categories(name, column)


def _are_class_codes(values: np.ndarray) -> bool:
    if (values != np.round(values)).any():
        return False
    count = len(pd.unique(values))
    return count == 2 or 2 < count <= min(MAX_INFERRED_CLASSES, len(values) / MIN_ROWS_PER_INFERRED_CLASS)


def _build_class_target(name: str, values: pd.Categorical) -> Target:
    labels = tuple(values.categories)
    _check_label_count(name, len(labels))
    if len(labels) == 1:
        raise UserError(f"The target {name!r} is {labels[0]!r} in every row; choose another dataset.target.")
    return Target("classification", values.codes.astype(np.int64), values.codes >= 0, labels)


def _build_indicator_target(columns: dict[str, Column], parser: ColumnParser) -> Target:
    indicators = []
    for name, column in columns.items():
        values = parser.read_categories(name, column)
        if invalid_values := [
            category for category in values.categories if category.lower() not in _INDICATOR_VALUES
        ]:
            raise UserError(
                f"Several targets must each hold 0 and 1, but {name!r} holds "
                f"{format_values(invalid_values, 3)}; name one column in dataset.target."
            )
        # A missing value has code -1, which selects the last entry.
        indicators.append(
            np.array([*(_INDICATOR_VALUES[category.lower()] for category in values.categories), -1], np.int8)[
                values.codes
            ]
        )
    y = np.column_stack(indicators)
    return Target("multilabel", y, y.min(axis=1) >= 0, tuple(columns))


def _build_label_list_target(name: str, rows: list[list[object]]) -> Target:
    """Build a multilabel target. An empty list is a sample without labels, not a missing target."""
    label_sets = [{str(label).strip() for label in row if label is not None} - {""} for row in rows]
    distinct_labels = pa.array(set().union(*label_sets), pa.string())
    labels = distinct_labels.take(argsort_categories(distinct_labels)).to_pylist()
    _check_label_count(name, len(labels))
    limits.check_shape(f"The label matrix of {name!r}", len(rows), len(labels))
    label_indices = {label: index for index, label in enumerate(labels)}
    y = np.zeros((len(rows), len(labels)), np.int8)
    for row, label_set in enumerate(label_sets):
        y[row, [label_indices[label] for label in label_set]] = 1
    return Target("multilabel", y, np.full(len(rows), bool(labels)), tuple(labels))


def _check_label_count(name: str, count: int) -> None:
    if count > limits.MAX_CLASSES:
        raise UserError(
            f"The target {name!r} has {count:,} classes and the limit is {limits.MAX_CLASSES:,}; "
            "check dataset.target, dataset.task and dataset.label_separator."
        )
