"""Builds a Dataset from a table and the user's settings."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from leaffit.conversion.spec import ColumnSpec
from leaffit.data.dataset import Dataset, Split
from leaffit.data.inference.categories import cast_to_string
from leaffit.data.inference.classes import check_comment_classes
from leaffit.data.inference.columns import ColumnParser
from leaffit.data.inference.inputs import read_inputs
from leaffit.data.inference.missing import AMBIGUOUS_NA_VALUES
from leaffit.data.inference.row_order import check_counters, check_time_order
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Column, Table, find_column, name_key
from leaffit.data.inference.targets import read_target
from leaffit.errors import UserError
from leaffit.messages import format_count

_STRING_TYPES = (pa.string(), pa.large_string())
_COLUMN_SETTINGS = ("target", "text", "group", "time", "nominal", "numeric", "ignore_case", "drop", "keep")


def build_dataset(
    name: str, table: Table, settings: ColumnSettings, splits: tuple[Split, ...] = ()
) -> Dataset:
    """Infer the inputs, target and task of `table`, and drop the rows without a target or a time.

    Parameters
    ----------
    name : str
        Name of the data set.
    table : Table
        The output of a reader.
    settings : ColumnSettings
        Overrides of the inferred roles and types.
    splits : tuple of Split, default=()
        Predefined splits, as row indices into `table`.

    Returns
    -------
    Dataset

    Raises
    ------
    UserError
        If a column has more than one plausible reading. The message names the setting that decides.
    """
    if table.data.num_rows == 0:
        raise UserError(f"{table.source} has no data rows.")
    notes = list(table.notes)
    settings = resolve_column_names(settings, table, notes)
    columns = deduplicate_column_names(table.data, notes)
    non_input_names = {*settings.target, *settings.drop} | {*settings.group, *settings.time} - {
        *settings.keep
    }
    candidates = {
        key: column for key, column in columns.items() if key not in non_input_names or key in settings.text
    }

    non_numeric_names = {*settings.text, *settings.group, *settings.nominal, *settings.drop}
    if settings.label_separator or settings.task == "classification":
        non_numeric_names.update(settings.target)
    parser = ColumnParser(
        settings, (column for key, column in columns.items() if key not in non_numeric_names)
    )
    target = read_target({key: columns[key] for key in settings.target}, settings, parser)
    X = read_inputs(candidates, settings, parser)
    first_name = next(iter(columns))
    if (
        target.task == "classification"
        and settings.target == (first_name,)
        and first_name not in settings.nominal
        and pa.types.is_string(columns[first_name].type)
    ):
        check_comment_classes(first_name, target.labels, target.y, X)
    if isinstance(X, pd.Series):
        specs = tuple(ColumnSpec(key, "text") for key in settings.text or (str(X.name),))
    else:
        specs = tuple(parser.specs[key] for key in X.columns)
        if target.task == "classification":
            check_counters(X, target.y, settings)
    groups = _read_groups({key: columns[key] for key in settings.group}, parser) if settings.group else None
    order = (
        _read_time_order(settings.time[0], columns[settings.time[0]], settings, parser)
        if settings.time
        else None
    )
    notes += dict.fromkeys(parser.notes)

    is_usable = target.is_present
    _note_dropped_rows(~is_usable, "a target", notes)
    if order is not None:
        _note_dropped_rows(is_usable & np.isnan(order), "a time", notes)
        is_usable = is_usable & ~np.isnan(order)
    if is_usable.sum() < 2:
        raise UserError(
            f"{table.source} has {format_count(is_usable.sum(), 'usable row')}; check dataset.target."
        )
    dataset = Dataset(name, target.task, X, target.y, target.labels, groups, order, splits, tuple(notes))
    target_type = columns[settings.target[0]].type
    string_labels = pa.types.is_dictionary(target_type) and target_type.value_type in _STRING_TYPES
    dataset = replace(dataset, column_specs=specs, string_labels=string_labels)
    return dataset if is_usable.all() else _filter_rows(dataset, is_usable)


def resolve_column_names(settings: ColumnSettings, table: Table, notes: list[str]) -> ColumnSettings:
    """Choose the default target, and replace each name in `settings` with the table's spelling."""
    names = table.data.column_names
    if not settings.target:
        used_names = set(map(name_key, settings.text + settings.group + settings.time + settings.drop))
        non_temporal_names = [
            field.name for field in table.data.schema if not pa.types.is_temporal(field.type)
        ]
        candidates = [name for name in non_temporal_names if name_key(name) not in used_names]
        settings = replace(settings, target=table.default_target or ((candidates or names)[-1],))
        if not table.default_target:
            notes.append(f"The target is {settings.target[0]!r}; dataset.target chooses another column.")
    resolved: dict[str, Any] = {
        setting: tuple(
            dict.fromkeys(find_column(name, names, setting) for name in getattr(settings, setting))
        )
        for setting in _COLUMN_SETTINGS
    }
    if overlap := set(resolved["target"]) & set(resolved["text"]):
        raise UserError(f"Column {overlap.pop()!r} cannot be both dataset.target and dataset.text.")
    for setting in ("numeric", "ignore_case"):
        if conflicts := sorted(set(resolved["nominal"]) & set(resolved[setting])):
            raise UserError(
                f"Column {conflicts[0]!r} cannot be in both dataset.nominal and dataset.{setting}."
            )
    return replace(settings, **resolved)


def deduplicate_column_names(data: pa.Table, notes: list[str]) -> dict[str, Column]:
    """Return the columns by name, numbering a repeated name as in `price (2)`."""
    used_names = set(data.column_names)
    name_counts: Counter[str] = Counter()
    columns = {}
    for name, column in zip(data.column_names, data.columns, strict=True):
        unique_name = name
        while name_counts[name] and unique_name in used_names:
            name_counts[name] += 1
            unique_name = f"{name} ({name_counts[name]})"
        if unique_name != name:
            notes.append(f"Another column is also named {name!r}; it is called {unique_name!r} here.")
        name_counts[name] = name_counts[name] or 1
        columns[unique_name] = column
    return columns


def _read_groups(columns: dict[str, Column], parser: ColumnParser) -> np.ndarray:
    # If NA names a group, treating it as missing would put its rows on both sides of a split.
    codes = np.column_stack(
        [parser.read_categories(name, column, AMBIGUOUS_NA_VALUES).codes for name, column in columns.items()]
    )
    groups = np.unique(codes, axis=0, return_inverse=True)[1].astype(np.int64)
    if count := int((is_missing := (codes < 0).any(axis=1)).sum()):
        parser.notes.append(
            f"The group is missing in {format_count(count, 'row')}; each is a group of its own."
        )
        groups[is_missing] = groups.max() + 1 + np.arange(count)
    return groups


def _read_time_order(name: str, column: Column, settings: ColumnSettings, parser: ColumnParser) -> np.ndarray:
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    if pa.types.is_dictionary(column.type) or (is_number and settings.date_format):
        column = cast_to_string(name, column)
    values = parser.read_numbers(name, column, "dataset.nominal, in place of dataset.time", allow_codes=False)
    if values is None:
        raise UserError(
            f"dataset.time needs dates or numbers, and {name!r} has neither; set dataset.date_format."
        )
    if parser.specs[name].kind == "number" and name not in settings.numeric:
        check_time_order(name, cast_to_string(name, column), values)
    return values


def _note_dropped_rows(is_dropped: np.ndarray, missing_field: str, notes: list[str]) -> None:
    if is_dropped.any():
        count, first_row = format_count(int(is_dropped.sum()), "row"), is_dropped.argmax() + 1
        notes.append(f"Left out {count} without {missing_field} (first: data row {first_row}).")


def _filter_rows(dataset: Dataset, mask: np.ndarray) -> Dataset:
    new_indices = np.cumsum(mask) - 1

    def reindex_rows(rows: np.ndarray) -> np.ndarray:
        return new_indices[rows[mask[rows]]]

    return replace(
        dataset,
        X=dataset.X[mask].reset_index(drop=True),
        y=dataset.y[mask],
        source_indices=np.flatnonzero(mask),
        groups=None if dataset.groups is None else dataset.groups[mask],
        order=None if dataset.order is None else dataset.order[mask],
        splits=tuple(
            replace(split, train=reindex_rows(split.train), test=reindex_rows(split.test))
            for split in dataset.splits
        ),
    )
