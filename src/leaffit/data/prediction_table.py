"""Reads the file that a model predicts, and finds the model's input columns in it."""

import codecs
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from leaffit.data import files
from leaffit.data.file_description import FileDescription
from leaffit.data.inference.builder import deduplicate_column_names
from leaffit.data.inference.table import Column, Table, name_key
from leaffit.data.readers import delimited, registry, text
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError
from leaffit.messages import find_closest_name, format_count, format_values

# The ASCII unit separator, which leaves each line of ordinary text in one cell.
_NO_DELIMITER = "\x1f"


def read_prediction_table(
    path: Path, inputs: tuple[str, ...], description: FileDescription, settings: dict[str, Any]
) -> tuple[Table, bool]:
    """Read `path` in the dialect of the training file, with one row per data row.

    Parameters
    ----------
    path : pathlib.Path
        A file in any format of `registry.FORMATS`, or a directory of documents.
    inputs : tuple of str
        The model's input names.
    description : FileDescription
        The training file.
    settings : dict
        `member` and fields of `ReadOptions`, which take precedence over `description`.

    Returns
    -------
    table : Table
        The file's columns. Those of a file without a header have their names from training.
    has_training_dialect : bool
        Whether it is delimited text as the training file was, and so shares its decimal mark.
    """
    settings = dict(settings)
    with files.open_uncompressed(path, settings.pop("member", None)) as uncompressed_path:
        file_format = registry.find_format(uncompressed_path)
        dialect = description.get("dialect", {}) if description.get("format") == file_format.name else {}
        inherited = {name: value for name, value in dialect.items() if name not in settings}
        if "encoding" in inherited and _has_utf8_sequences(uncompressed_path):
            del inherited["encoding"]
        options = ReadOptions(**inherited, **settings, inputs=inputs)
        layouts = description.get("layouts", [])
        if file_format is registry.DELIMITED and _is_single_column(uncompressed_path, options, layouts):
            options = replace(options, delimiter=_NO_DELIMITER)
        table = registry.read_table(uncompressed_path, options)
        has_training_dialect = file_format is registry.DELIMITED and (
            "delimiter" in description
            and delimited.detect_delimiter(uncompressed_path, options)
            in (description["delimiter"], _NO_DELIMITER)
        )
    if not table.data.num_rows:
        raise UserError(f"{table.source} has no data rows.")
    if not options.header:
        table = _name_columns(table, inputs, layouts)
    if file_format is registry.LIBSVM:
        table = _add_omitted_features(table, inputs)
    if inherited:
        applied = " ".join(f"dataset.{name}={str(value).lower()}" for name, value in inherited.items())
        table = replace(table, notes=(f"Read as the training file was, with {applied}.", *table.notes))
    return table, has_training_dialect


def select_named_columns(table: Table, names: tuple[str, ...], role: str) -> dict[str, Column]:
    """Return the columns `names`, matched exactly or else by `name_key`. Errors call them `role`."""
    file_names, columns = table.data.column_names, table.data.columns
    numbered_columns = deduplicate_column_names(table.data, [])
    if not set(names).isdisjoint(numbered_columns.keys() - file_names):  # Training repeated a name too.
        file_names = list(numbered_columns)
    by_name: dict[str, list[Column]] = {}
    by_key: dict[str, list[Column]] = {}
    for name, column in zip(file_names, columns, strict=True):
        by_name.setdefault(name, []).append(column)
        if name not in names:
            by_key.setdefault(name_key(name), []).append(column)
    matches = {name: by_name.get(name) or by_key.get(name_key(name), []) for name in names}
    if missing_names := [name for name in names if not matches[name]]:
        other_names = [name for name in file_names if name not in names]
        closest_name = find_closest_name(missing_names[0], other_names, min_similarity=0.8)
        hint = (
            f"Is {closest_name!r} a misspelling of {missing_names[0]!r}?"
            if closest_name
            else f"Its columns are {format_values(file_names, 12)}."
        )
        raise UserError(f"{table.source} lacks the {role} {format_values(missing_names, 50)}. {hint}")
    if repeated_names := [name for name in names if len(matches[name]) > 1]:
        raise UserError(
            f"{table.source} has several columns named {format_values(repeated_names, 12)}; keep one."
        )
    return {name: candidates[0] for name, candidates in matches.items()}


def _has_utf8_sequences(path: Path) -> bool:
    """Whether the file starts with valid non-ASCII UTF-8, which a single-byte codec would misread."""
    if path.is_dir():
        return False
    with path.open("rb") as file:
        sample = file.read(text.BLOCK_CHARACTERS)
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(sample).isascii()
    except UnicodeError:
        return False


def _is_single_column(path: Path, options: ReadOptions, layouts: list[list[str]]) -> bool:
    """Whether the file holds only the model's single input, so that commas belong to the values."""
    if len(options.inputs) > 1:
        return False
    if not options.header:
        return not layouts and options.delimiter is None
    first_line = next(text.iter_blocks(path, options.encoding), "").lstrip().partition("\n")[0]
    return name_key(first_line.strip('"')) == name_key(options.inputs[0])


def _name_columns(table: Table, inputs: tuple[str, ...], layouts: list[list[str]]) -> Table:
    """Name the columns of a file without a header after the one layout that has its width."""
    data = table.data
    # Blank last columns may be missing values, or the result of a delimiter at the end of each line.
    min_width = max(
        number for number, column in enumerate(data.columns, 1) if column.null_count < len(column)
    )
    layouts = [*layouts, list(inputs)]
    candidates = [layout for layout in layouts if min_width <= len(layout) <= data.num_columns]
    if not candidates:
        widths = " or ".join(map(str, dict.fromkeys(map(len, layouts))))
        raise UserError(
            f"{table.source} has {format_count(data.num_columns, 'column')} and no header, but the model "
            f"expects {widths}. Its inputs are, in order, {format_values(list(inputs), 50)}."
        )
    if len({tuple(map(layout.index, inputs)) for layout in candidates}) > 1:
        raise UserError(
            f"The last column of {table.source} is empty, so the positions of the inputs are ambiguous; "
            "write its missing values as NA, or remove the delimiter at the end of each line."
        )
    return replace(table, data=pa.table(data.columns[: len(candidates[0])], candidates[0]))


def _add_omitted_features(table: Table, inputs: tuple[str, ...]) -> Table:
    """LIBSVM omits zeros, so a feature that is zero in every row has no column."""
    data, zeros = table.data, np.zeros(table.data.num_rows)
    stored_names = set(data.column_names)
    names = [name for name in inputs if re.fullmatch(r"x\d+", name) and name not in stored_names]
    return replace(table, data=pa.table([*data.columns, *[zeros] * len(names)], [*data.column_names, *names]))
