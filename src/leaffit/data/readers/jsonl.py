"""JSON Lines, through Arrow."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.json

from leaffit.data import limits
from leaffit.data.inference.table import Table
from leaffit.data.readers import text
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError
from leaffit.messages import collapse_whitespace

_OBJECT_KEY = re.compile(r'[{,]\s*"([^"\\]*+(?:\\.[^"\\]*+)*+)"\s*:')


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read one object per line; a nested key becomes the column `outer.inner`. Implements `TableReader`."""
    content, line_count = bytearray(), 0
    keys: set[str] = set()
    for block in text.iter_blocks(path, options.encoding):
        content += block.encode()
        line_count += block.count("\n")
        # Arrow allocates every row for every key, however few rows have it.
        keys.update(_OBJECT_KEY.findall(block))
        limits.check_shape(path.name, line_count, len(keys))
    try:
        cells = pyarrow.json.read_json(
            pa.BufferReader(content), pyarrow.json.ReadOptions(block_size=limits.MAX_LINE_BYTES)
        )
    except pa.ArrowException as error:
        raise UserError(
            f"{path.name} cannot be read as JSON Lines ({collapse_whitespace(error)}). "
            "Each line must be an object, "
            "and each key must keep one type."
        ) from error
    while any(map(pa.types.is_struct, cells.schema.types)):
        cells = cells.flatten()
    limits.check_shape(path.name, *cells.shape)
    return Table(path.name, cells)
