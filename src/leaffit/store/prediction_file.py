"""Reads the header of a prediction file, and writes the file of `leaffit predict`."""

import csv
from pathlib import Path

import pyarrow as pa

from leaffit.errors import UserError
from leaffit.store.csv_format import format_arrow_csv
from leaffit.store.files import escape_csv_formula, write_atomically

PREDICTION_COLUMN = "prediction"
_LABEL_PREFIXES = ("prediction_", "probability_", "score_")


def check_suffix(path: str) -> None:
    """Raise UserError unless `path` names a format that predictions can be written in."""
    if not path.lower().endswith((".csv", ".parquet")):
        raise UserError(f"predictions_path must end in .csv or .parquet; got {path!r}")


def is_parquet(path: Path) -> bool:
    """Return whether the suffix of `path` selects Parquet."""
    return path.suffix.lower() == ".parquet"


def read_column_names(path: Path) -> list[str]:
    """Return the file's column names, or an empty list if it cannot be read."""
    from pyarrow import parquet

    try:
        if is_parquet(path):
            return parquet.read_schema(path).names
        with path.open(encoding="utf-8", newline="") as file:
            return next(csv.reader(file), [])
    except (OSError, ValueError, csv.Error):
        return []


def check_replaceable(path: Path, id_names: list[str]) -> None:
    """Raise UserError if `path` has content other than predictions and the columns `id_names`."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    names = read_column_names(path)
    known_names = {PREDICTION_COLUMN, *id_names, *map(escape_csv_formula, id_names)}
    if PREDICTION_COLUMN not in names or not all(
        name in known_names or name.startswith(_LABEL_PREFIXES) for name in names
    ):
        raise UserError(
            f"predictions_path={path} exists and holds more than predictions; "
            "choose another path, or remove it"
        )


def write_predictions(path: Path, table: pa.Table) -> None:
    """Write `table` atomically, in the format of the suffix of `path`."""
    from pyarrow import parquet

    if is_parquet(path):
        stream = pa.BufferOutputStream()
        parquet.write_table(table, stream)
        write_atomically(path, stream.getvalue().to_pybytes())
    else:
        write_atomically(path, format_arrow_csv(table))
