"""Detection of comment lines among the data rows of a grid of text cells."""

import numpy as np
import pyarrow as pa

from leaffit.data.inference.table import matches

_MARKER = r"^\s*(#+|//|%)"


def find_comment_rows(body: pa.Table, header_width: int | None, allow_empty_target: bool) -> np.ndarray:
    """Find the rows that start with #, // or % and do not have the shape of a data row.

    Parameters
    ----------
    body : pyarrow.Table
        The rows below the header, as strings. A cell past the end of a short row is null.
    header_width : int or None
        Number of cells in the header; None if there is no header.
    allow_empty_target : bool
        Whether a row with an empty target is a valid sample.

    Returns
    -------
    ndarray of bool
        A mask of the comment rows.
    """
    has_marker = matches(body.column(0), _MARKER)
    is_comment = np.zeros(body.num_rows, bool)
    if not has_marker.any():
        return is_comment
    widths = np.sum([np.asarray(column.is_valid()) for column in body.columns], axis=0)
    is_ragged = widths != np.bincount(widths, ~has_marker).argmax()
    if header_width is not None:
        is_ragged &= widths != header_width
    is_single_value = ~np.any([matches(column, r"\S") for column in body.columns[1:]], axis=0)
    # Spreadsheets pad a comment with empty cells. With two columns, that is an ordinary missing value.
    may_be_padded = (widths > 2) & (not allow_empty_target)
    has_spaced_marker = matches(body.column(0), rf"{_MARKER}(\s|$)")
    is_candidate = is_single_value & (is_ragged | may_be_padded) | is_ragged & has_spaced_marker
    for has_prefix in (has_marker, has_spaced_marker):
        # A prefix that data rows have too, as in #FF0000, does not identify a comment.
        if is_candidate[has_prefix].all():
            is_comment |= has_prefix
    return is_comment
