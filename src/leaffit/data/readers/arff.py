"""Weka's ARFF format, dense and sparse.

The Python libraries for it refuse files that Weka reads: dates, values separated by spaces, trailing commas.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.data import limits
from leaffit.data.inference.table import Table, name_key
from leaffit.data.readers import text
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError
from leaffit.messages import format_values

_QUOTED_STRING = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
# As in Weka, commas and white space both separate values.
_TOKEN = re.compile(rf"{_QUOTED_STRING}|%.*|[^\s,{{}}%]+")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED_STRING}|[^\s{{]+)\s*(\{{|\w+)(.*)")
_DATA_MARKER = re.compile(r"(?im)^[ \t]*@data\b.*\n?")
_MEKA_LABEL_COUNT = re.compile(r"(?im)^\s*@relation.*-C (-?\d+)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d",
    "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p", "Z": "%z", "'": "",
}  # fmt: skip


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    # The categories of a nominal attribute or the format of a date attribute, still quoted.
    arguments: list[str]

    @property
    def sparse_default(self) -> str:
        return "0" if self.kind == "numeric" else self.arguments[0] if self.kind == "nominal" else "?"


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read an ARFF file. Implements `TableReader`."""
    return parse_arff(path, options.encoding, options.columns.drop)


def parse_arff(path: Path, encoding: str, dropped_names: tuple[str, ...] = ()) -> Table:
    """Parse an ARFF file.

    Parameters
    ----------
    path : pathlib.Path
    encoding : str
        Name of a Python codec.
    dropped_names : tuple of str, default=()
        Attributes that the caller will drop. They may have an unknown type.

    Returns
    -------
    Table
        Columns of the declared types. MEKA's labels are the default target.
    """
    try:
        header, blocks = _split_at_data(text.iter_blocks(path, encoding))
        attributes = [
            _parse_attribute(line.strip(), dropped_names)
            for line in re.findall(r"(?im)^[ \t]*@attribute.*", header)
        ]
        if not attributes:
            raise ValueError("it declares no @attribute")
        names = [attribute.name for attribute in attributes]
        tables, n_rows = [], 0
        for block in blocks:
            lines = [line for line in map(str.strip, block.split("\n")) if line and line[0] != "%"]
            limits.check_shape(path.name, n_rows + len(lines), len(attributes))
            if lines:
                tables.append(pa.table(_parse_rows(lines, attributes, first_row=n_rows + 1), names))
            n_rows += len(lines)
    except ValueError as error:
        raise UserError(f"{path.name} cannot be read as ARFF: {error}. Correct the file.") from error
    cells = pa.concat_tables(tables) if tables else pa.table({})
    return Table(path.name, cells, default_target=_get_meka_labels(header, names))


def _split_at_data(blocks: Iterator[str]) -> tuple[str, Iterator[str]]:
    header = ""
    for block in blocks:
        if marker := _DATA_MARKER.search(block):
            return header + block[: marker.start()], chain([block[marker.end() :]], blocks)
        header += block
        if len(header) > limits.MAX_LINE_BYTES:
            break
    raise ValueError("it has no @data line")


def _get_meka_labels(header: str, names: list[str]) -> tuple[str, ...]:
    """MEKA writes `-C n` in the relation's name: the first n attributes are labels (the last, if n < 0)."""
    match = _MEKA_LABEL_COUNT.search(header)
    # Weka appends its filters' options to the name, where -C has another meaning.
    count = int(match[1]) if match and "weka.filters" not in match[0] else 0
    return tuple(names[:count] if count >= 0 else names[count:])


def _parse_attribute(line: str, dropped_names: tuple[str, ...]) -> _Attribute:
    declaration = _ATTRIBUTE.match(line)
    if not declaration:
        raise ValueError(f"{format_values([line])} lacks a name or a type")
    name, kind, arguments = (
        _unquote(declaration[1]).strip(),
        declaration[2].lower(),
        _split_line(declaration[3]),
    )
    kind = {"real": "numeric", "integer": "numeric", "{": "nominal" if arguments else "string"}.get(
        kind, kind
    )
    if kind == "relational":
        raise ValueError(f"attribute {name!r} has the unsupported type relational")
    if kind not in ("numeric", "nominal", "string", "date"):
        if name_key(name) not in map(name_key, dropped_names):
            raise ValueError(f"attribute {name!r} has the unknown type {kind} and is not in dataset.drop")
        kind = "string"
    return _Attribute(name, kind, arguments)


def _split_line(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _split_lines(lines: list[str]) -> pa.ListArray:
    array = pa.array(lines, pa.string())
    if pc.any(pc.match_substring_regex(array, "['\"%]")).as_py():
        return pa.array(map(_split_line, lines), pa.list_(pa.string()))
    # Without quotes or comments, Arrow can split the whole block at once.
    for separator in ",{}":
        array = pc.replace_substring(array, separator, " ")
    trimmed = pc.ascii_trim_whitespace(array)
    return pc.ascii_split_whitespace(pc.if_else(pc.equal(trimmed, ""), None, trimmed))


def _parse_rows(lines: list[str], attributes: list[_Attribute], first_row: int) -> list[pa.Array]:
    rows = _split_lines(lines)
    tokens, offsets = rows.values, np.asarray(rows.offsets)
    token_counts, width = np.diff(offsets), len(attributes)
    is_sparse = np.array([line[0] == "{" for line in lines])
    if (is_ragged := np.where(is_sparse, token_counts % 2 == 1, token_counts != width)).any():
        row = is_ragged.argmax()
        raise ValueError(
            f"data row {first_row + row}, {format_values([lines[row]])}, does not fit {width} attributes"
        )

    # token_positions[column, row] indexes the tokens, which are followed by each column's sparse default.
    columns = np.arange(width, dtype=np.int32)[:, None]
    token_positions = columns + np.where(is_sparse, len(tokens), offsets[:-1]).astype(np.int32)
    if is_sparse.any():
        row_of_token = np.repeat(np.arange(len(lines)), token_counts)
        index_tokens = np.flatnonzero(is_sparse[row_of_token])[::2]
        indices = np.asarray(tokens.take(index_tokens).cast(pa.uint32()))
        if (indices >= width).any():
            raise ValueError(f"a sparse row has index {indices.max()}, but there are {width} attributes")
        token_positions[indices, row_of_token[index_tokens]] = index_tokens + 1
        tokens = pa.concat_arrays([tokens, pa.array([attribute.sparse_default for attribute in attributes])])
    is_missing = np.asarray(pc.equal(tokens, "?"))
    return [
        _convert_tokens(attribute, tokens.take(pa.array(token_indices, mask=is_missing[token_indices])))
        for attribute, token_indices in zip(attributes, token_positions, strict=True)
    ]


def _convert_tokens(attribute: _Attribute, tokens: pa.Array) -> pa.Array:
    if attribute.kind == "numeric":
        try:
            return tokens.cast(pa.float64())
        except pa.ArrowInvalid:
            return _parse_quoted_numbers(attribute, tokens)
    encoded = tokens.dictionary_encode()
    values = [_unquote(token) for token in encoded.dictionary.to_pylist()]
    if attribute.kind == "date":
        timestamps = pd.to_datetime(values, format=_get_date_format(attribute), errors="coerce", utc=True)
        _raise_if_invalid(
            attribute,
            [value for value, is_invalid in zip(values, timestamps.isna(), strict=True) if is_invalid],
        )
        return pa.array(timestamps.as_unit("us")).take(encoded.indices)
    if attribute.kind == "nominal":
        _raise_if_invalid(attribute, sorted(set(values) - set(map(_unquote, attribute.arguments))))
    return pa.DictionaryArray.from_arrays(encoded.indices, pa.array(values, pa.string()))


def _parse_quoted_numbers(attribute: _Attribute, tokens: pa.Array) -> pa.Array:
    unquoted = pc.utf8_trim(tokens, "'\" ")
    texts = unquoted.drop_null().to_pandas()
    _raise_if_invalid(attribute, list(texts[pd.to_numeric(texts, errors="coerce").isna()]))
    return unquoted.cast(pa.float64())


def _get_date_format(attribute: _Attribute) -> str:
    java_format = " ".join(map(_unquote, attribute.arguments))
    fields = "|".join(_JAVA_DATE_FIELDS)
    return re.sub(fields, lambda field: _JAVA_DATE_FIELDS[field[0]], java_format) or "ISO8601"


def _raise_if_invalid(attribute: _Attribute, invalid_values: list[str]) -> None:
    if invalid_values:
        raise ValueError(
            f"the {attribute.kind} attribute {attribute.name!r} does not "
            f"allow {format_values(invalid_values, 3)}"
        )
