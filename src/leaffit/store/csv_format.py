"""The CSV dialect of every file that leaffit writes."""

import math
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from leaffit.store.files import escape_csv_formula


def format_csv(table: pd.DataFrame, digits: int | None = 7) -> str:
    """Format `table` without its index, escaping spreadsheet formulas in the header and the values.

    Floats get `digits` significant digits, or with None as many as reproduce them. NaN is an empty field.
    """
    float_format = None if digits is None else f"%.{digits}g"

    def format_value(value: object) -> object:
        if isinstance(value, float) and float_format and not math.isnan(value):
            return float_format % value
        return escape_csv_formula(value) if isinstance(value, str) else value

    formatted = table.set_axis(range(table.shape[1]), axis="columns")  # Column names may repeat.
    for index, values in formatted.select_dtypes(exclude="number").items():
        if values.dtype == object:  # Series.map would convert integers to floats beside a missing value.
            formatted[index] = pd.Series(map(format_value, values), values.index, dtype=object)
        else:
            formatted[index] = values.map({value: format_value(value) for value in values.dropna().unique()})
    header = [format_value(name) for name in table.columns]
    return formatted.to_csv(header=header, index=False, float_format=float_format, lineterminator="\n")


def format_arrow_csv(table: pa.Table) -> bytes:
    """Format a large `table` as `format_csv` does with ``digits=None`` but through Arrow."""
    header = format_csv(pd.DataFrame(columns=table.column_names)).encode()
    columns = [
        _escape_strings(column)
        if pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)
        else column
        for column in table.columns
    ]
    escaped = pa.table(columns, table.column_names)
    # Arrow quotes either all strings or none, and raises if a string needs the quotes.
    with suppress(pa.ArrowInvalid):
        return header + _format_rows(escaped, "none")
    return header + _format_rows(escaped, "needed")


def _format_rows(table: pa.Table, quoting_style: str) -> bytes:
    stream = pa.BufferOutputStream()
    pyarrow.csv.write_csv(
        table, stream, pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting_style)
    )
    return stream.getvalue().to_pybytes()


def _escape_strings(column: pa.ChunkedArray) -> pa.Array:
    encoded = column.cast(pa.string()).combine_chunks().dictionary_encode()
    escaped = pa.array(map(escape_csv_formula, encoded.dictionary.to_pylist()), pa.string())
    return escaped.take(encoded.indices)
