"""The LIBSVM (SVMlight) format, through scikit-learn."""

import re
from io import BytesIO
from pathlib import Path

import numpy as np
import pyarrow as pa

from leaffit.data import limits
from leaffit.data.inference.table import Table
from leaffit.data.readers import text
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError

TARGET_NAME = "label"
SAMPLE_BYTES = 10_000
_NUMBER = r"[-+]?+[\d.]++(?:[eE][-+]?\d++)?+"
_LABELS = rf"(?:{_NUMBER}(?:,{_NUMBER})*+)?+"
# Blank lines, comments and rows without features, then a row with an index:value pair.
_FIRST_ROWS = re.compile(
    rf"(?:{_LABELS}[ \t]*+(?:#.*+)?\r?\n)*+"
    rf"{_LABELS}[ \t]++(?:qid:\d++[ \t]++)?(?:0|[1-9]\d*+):{_NUMBER}(?:[ \t]++\d++:|[ \t]*+[#\r\n])".encode()
)


def has_signature(path: Path) -> bool:
    """Return whether `path` starts like a LIBSVM file, which usually has no distinctive suffix."""
    with path.open("rb") as file:
        return bool(_FIRST_ROWS.match(file.read(SAMPLE_BYTES).removeprefix(b"\xef\xbb\xbf")))


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read feature `i` as the column `xi`, 0 where omitted. Implements `TableReader`."""
    from sklearn.datasets import load_svmlight_file  # Deferred: the import takes over a second.

    content, line_count = BytesIO(), 0
    for block in text.iter_blocks(path, options.encoding):
        content.write(block.encode())
        line_count += block.count("\n")
        limits.check_shape(path.name, line_count, 1)
    content.seek(0)
    try:
        X, label_sets, query_ids = load_svmlight_file(
            content, zero_based=True, multilabel=True, query_id=True
        )
    except (ValueError, OverflowError) as error:
        raise UserError(f"{path.name} cannot be read as LIBSVM: {error}") from error
    first_index = 0 if (X.indices == 0).any() else 1
    limits.check_shape(path.name, X.shape[0], X.shape[1] - first_index + 1)
    features = X.toarray(order="F")
    columns = {f"x{index}": features[:, index] for index in range(first_index, X.shape[1])}
    notes: tuple[str, ...] = ()
    if len(query_ids):
        if len(query_ids) != X.shape[0]:
            raise UserError(f"{path.name} has a qid in {len(query_ids):,} of its {X.shape[0]:,} rows.")
        columns["qid"] = query_ids
        notes = ("The query ids are the column 'qid'; dataset.group=qid keeps each query in one fold.",)
    if all(len(labels) == 1 for labels in label_sets):
        columns[TARGET_NAME] = np.ravel(label_sets)
    else:
        columns[TARGET_NAME] = pa.array([[f"{label:.15g}" for label in labels] for labels in label_sets])
    return Table(path.name, pa.table(columns), notes, default_target=(TARGET_NAME,))
