"""The table type that every reader returns, and column lookup by name."""

from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from leaffit.conversion.strings import matches as matches
from leaffit.conversion.strings import name_key as name_key
from leaffit.errors import UserError
from leaffit.messages import find_closest_name, format_values

Column: TypeAlias = pa.ChunkedArray


@dataclass(frozen=True)
class Table:
    """Named columns with the types that the source declares.

    Attributes
    ----------
    source : str
        Name of the file or data set, for messages.
    data : pyarrow.Table
        The type of a string column is yet to be inferred. A dictionary column was declared as text
        or categorical.
    notes : tuple of str, default=()
        Messages on what the reader skipped or converted.
    default_target : tuple of str, default=()
        The columns that the source marks as targets.
    """

    source: str
    data: pa.Table
    notes: tuple[str, ...] = ()
    default_target: tuple[str, ...] = ()


def find_column(requested_name: str, names: list[str], setting: str) -> str:
    """Return the one name that matches exactly, or else by `name_key`. Errors name dataset.`setting`."""
    candidates = [name for name in names if name == requested_name] or [
        name for name in names if name_key(name) == name_key(requested_name)
    ]
    if len(candidates) > 1:
        raise UserError(
            f"dataset.{setting}={requested_name!r} fits {len(candidates)} columns; rename all but one."
        )
    if not candidates:
        closest_name = find_closest_name(requested_name, names, min_similarity=0.6)
        hint = (
            f"Did you mean {closest_name!r}?"
            if closest_name
            else f"The columns are {format_values(names, 12)}."
        )
        raise UserError(f"dataset.{setting} names {requested_name!r}, but there is no such column. {hint}")
    return candidates[0]
