"""Parquet files, through Arrow."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from leaffit.data import limits
from leaffit.data.inference.table import Column, Table
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read a Parquet file. Implements `TableReader`."""
    try:
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream)
            metadata = file.metadata
            limits.check_shape(path.name, metadata.num_rows, metadata.num_columns)
            limits.check_bytes(
                path.name, sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
            )
            cells = file.read()
    except pa.ArrowException as error:
        raise UserError(f"{path.name} is not a readable Parquet file; write or copy it again.") from error

    pandas_metadata = cells.schema.pandas_metadata or {}
    categorical_names = {
        column["field_name"]
        for column in pandas_metadata.get("columns", [])
        if column["pandas_type"] == "categorical"
    }
    # pandas stores the row index last, the default target's position. Drop it if unnamed, else move it first.
    named_columns = zip(cells.column_names, cells.columns, strict=True)
    data_columns = [(name, column) for name, column in named_columns if not name.startswith("__index_level_")]
    data_columns.sort(key=lambda pair: pair[0] not in pandas_metadata.get("index_columns", []))
    columns = [_normalize_column(column, name in categorical_names) for name, column in data_columns]
    return Table(path.name, pa.table(columns, [name.strip() for name, _ in data_columns]))


def _normalize_column(column: Column, is_categorical: bool) -> Column:
    if is_categorical:  # Parquet restores the dictionary type only for strings.
        return column.dictionary_encode()
    if pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type):
        return column.cast(pa.string())
    return column.cast(pa.int64()) if pa.types.is_duration(column.type) else column
