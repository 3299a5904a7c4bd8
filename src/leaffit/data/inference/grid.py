"""Locates the header and the data rows in a grid of text cells from a delimited file or a worksheet."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.data.inference import numbers
from leaffit.data.inference.comments import find_comment_rows
from leaffit.data.inference.footer import Row, count_footer_rows, format_rows
from leaffit.data.inference.table import Column, Table, matches, name_key
from leaffit.errors import UserError
from leaffit.messages import format_count, format_values

# The number of rows at each end of the grid that are searched for a title or a footer.
MAX_MARGIN_ROWS = 100
_EMPTY_STRING = pa.scalar("", pa.string())
_YEAR_PATTERN = r"^(19|20)\d\d$"


@dataclass(frozen=True)
class GridLayout:
    """The position of a table in a grid.

    Attributes
    ----------
    target : tuple of str, default=()
        Target column names, which identify the header row.
    skip, skip_footer : int or None, default=None
        Number of non-empty rows above and below the table. Inferred if None.
    header : bool, default=True
        Whether the table's first row holds the column names.
    row_names : bool, default=False
        Whether the header omits the name of the first column.
    allow_short_rows : bool, default=True
        Whether the values that a short row lacks are known to be the last ones.
    allow_empty_target : bool, default=False
        Whether a row with an empty target is a valid sample.
    inputs : tuple of str, default=()
        A model's input names, if the table is read for prediction. They identify the header row, one
        column suffices, and rows and columns of empty cells are kept, so that none changes its index.
    """

    target: tuple[str, ...] = ()
    skip: int | None = None
    skip_footer: int | None = None
    header: bool = True
    row_names: bool = False
    allow_short_rows: bool = True
    allow_empty_target: bool = False
    inputs: tuple[str, ...] = ()


def extract_table(source: str, grid: pa.Table, layout: GridLayout) -> Table:
    """Name the columns of a grid and remove its title, footer, comments and empty rows.

    Parameters
    ----------
    source : str
        File name, for messages.
    grid : pyarrow.Table
        String columns. An empty cell is "", and a cell past the end of a short row is null.
    layout : GridLayout

    Returns
    -------
    Table
        String columns, with a note for every non-empty row that was skipped.

    Raises
    ------
    UserError
        If a row that would be skipped, or used as the header, is plausible as data.
    """
    full_grid, is_empty = grid, _find_empty_rows(grid)
    grid = grid.filter(~is_empty) if is_empty.any() else grid
    if grid.num_rows <= (layout.skip or 0):
        raise UserError(f"{source} has no data rows.")
    first_rows = _to_rows(grid[: MAX_MARGIN_ROWS + (layout.skip or 0)])
    start = layout.skip if layout.skip is not None else _count_title_rows(source, first_rows, layout)
    notes = [_describe_skipped_rows(first_rows[:start], "above")] if start else []
    header: Row = first_rows[start] if layout.header else [f"column{n + 1}" for n in range(grid.num_columns)]
    body = grid[start + layout.header :]
    if layout.row_names:
        if header[-1]:
            raise UserError(f"dataset.row_names=true, but the header of {source} names every column.")
        header = ["", *header[:-1]]
    if layout.header:
        _check_header_not_repeated(source, header, body)
        if (
            layout.skip is None
            and not _contains_known_name(header, layout)
            and _is_data_row(first_rows[start:])
        ):
            raise UserError(
                f"{source} starts with data, not column names: {format_rows([header])}. Set "
                f"dataset.header=false, or dataset.skip={start} if these are the names."
            )

    footer_count = layout.skip_footer
    if footer_count is None:
        last_rows = _to_rows(body[-MAX_MARGIN_ROWS:])
        footer_count = count_footer_rows(source, body, last_rows, layout.allow_empty_target)
    if footer_count:
        notes.append(_describe_skipped_rows(_to_rows(body[-footer_count:]), "below"))
        body = body[: max(body.num_rows - footer_count, 0)]
    header_width = len(header) - header.count(None) if layout.header else None
    if (is_comment := find_comment_rows(body, header_width, layout.allow_empty_target)).any():
        notes.append(_describe_skipped_rows(_to_rows(body.filter(is_comment)), "of comments inside"))
        body = body.filter(~is_comment)
    if not body.num_rows:
        raise UserError(f"{source} has no data rows.")
    if layout.inputs and is_empty.any():
        body = _restore_empty_rows(full_grid, is_empty, start + layout.header, is_comment, footer_count)

    names, columns = _select_columns(source, header, body, layout)
    if short_row_count := columns[-1].null_count:
        if not layout.allow_short_rows:
            row_number = np.asarray(columns[-1].is_null()).argmax() + 1
            raise UserError(
                f"Data row {row_number} of {source} has fewer than {len(columns)} space-separated values. "
                "Write each missing value as NA, and quote names and values that contain spaces."
            )
        notes.append(f"{format_count(short_row_count, 'row')} ended early; the remaining values are missing.")
    return Table(source, pa.table([_empty_to_null(column) for column in columns], names), tuple(notes))


def _restore_empty_rows(
    grid: pa.Table, is_empty: np.ndarray, body_start: int, is_comment: np.ndarray, footer_count: int
) -> pa.Table:
    """Return the body with its rows of empty cells. `body_start` counts the non-empty rows above it."""
    filled_indices = np.flatnonzero(~is_empty)
    body_indices = filled_indices[body_start : body_start + len(is_comment)]
    # A line of spaces has no second cell.
    is_kept = is_empty & np.asarray(grid.column(min(1, grid.num_columns - 1)).is_valid())
    if body_start:
        is_kept[: filled_indices[body_start - 1]] = False
    if footer_count:
        is_kept[body_indices[-1] :] = False
    is_kept[body_indices[~is_comment]] = True
    return grid.filter(is_kept)


def _select_columns(
    source: str, header: Row, body: pa.Table, layout: GridLayout
) -> tuple[list[str], list[Column]]:
    """Return the names and values of the columns that have a name or a value."""
    names, columns = [], []
    for number, (name, column) in enumerate(zip(header, body.columns, strict=True), start=1):
        is_required = bool(name) if layout.header else bool(layout.inputs)
        if not is_required and _is_blank(column).all():
            continue
        if name is None:
            hint = "quote values that contain the delimiter, or name every column"
            has_one_extra_value = number == len(header) and not column.null_count
            if has_one_extra_value and not layout.row_names and len(body.column(0).unique()) == len(body):
                hint += ". If the first column holds row names, as R writes them, set dataset.row_names=true"
            row_number = _is_blank(column).argmin() + 1
            raise UserError(f"Data row {row_number} of {source} has more cells than the header; {hint}.")
        names.append(name or f"unnamed {number}")
        columns.append(column)
    if len(columns) < 2 and not layout.inputs:
        raise UserError(
            f"Found only one column in {source}, {format_values(names)}, "
            "but an input and a target are needed; "
            "check dataset.delimiter or dataset.sheet."
        )
    return names, columns


def _to_rows(grid: pa.Table) -> list[Row]:
    cells = pa.chunked_array([chunk for column in grid.columns for chunk in column.chunks], pa.string())
    return pc.utf8_trim_whitespace(cells).to_numpy().reshape(grid.num_columns, -1).T.tolist()


def _equals_stripped(column: Column, text: str) -> np.ndarray:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(column), text).fill_null(not text))


def _is_blank(column: Column) -> np.ndarray:
    return _equals_stripped(column, "")


def _empty_to_null(column: Column) -> Column:
    is_empty = pc.equal(column, _EMPTY_STRING)
    return pc.if_else(is_empty, None, column) if pc.any(is_empty).as_py() else column


def _find_empty_rows(grid: pa.Table) -> np.ndarray:
    is_empty = np.ones(grid.num_rows, bool)
    for column in grid.columns:
        is_empty &= _is_blank(column)
        if not is_empty.any():
            break
    return is_empty


def _contains_known_name(row: Row, layout: GridLayout) -> bool:
    known_keys = set(map(name_key, layout.inputs or layout.target[:1]))
    return bool(known_keys) and any(name_key(cell) in known_keys for cell in row if cell)


def _count_title_rows(source: str, rows: list[Row], layout: GridLayout) -> int:
    """Count the rows above the first that names the target or fills most columns."""
    value_counts = [sum(map(bool, row)) for row in rows]
    median_count = np.median(value_counts[len(value_counts) // 2 :])
    dense_indices = [index for index, count in enumerate(value_counts) if count > median_count / 2]
    target_indices = [index for index, row in enumerate(rows) if _contains_known_name(row, layout)]
    start = next(
        (index for index in target_indices if index in dense_indices), (target_indices or dense_indices)[0]
    )
    # A title stops short of the last column, or overshoots it. Without a header, a sparse row may be data.
    table_width = _get_filled_width(rows[start])
    if start and (not layout.header or table_width in map(_get_filled_width, rows[:start])):
        raise UserError(
            f"{source} starts with {format_count(start, 'row')} that may be a title or part of the table: "
            f"{format_rows(rows[:start])}. Set dataset.skip={start} if the table starts at "
            f"{format_rows([rows[start]])}, or dataset.skip=0 if it starts at the first row."
        )
    return start


def _get_filled_width(row: Row) -> int:
    return max(number for number, cell in enumerate(row, start=1) if cell)


def _check_header_not_repeated(source: str, header: Row, body: pa.Table) -> None:
    """Concatenated files repeat the header, which categorical columns would accept as data."""
    is_header = np.ones(body.num_rows, bool)
    for name, column in zip(header, body.columns, strict=True):
        is_header &= _equals_stripped(column, name or "")
        if not is_header.any():
            return
    raise UserError(
        f"Data row {is_header.argmax() + 1} of {source} repeats the header; delete it, "
        "or set dataset.header=false if the file has none."
    )


def _is_data_row(rows: list[Row]) -> bool:
    """Whether `rows[0]` has a value that recurs below it, or a number other than a year used as a name."""
    columns = [(first, below) for first, *below in zip(*rows, strict=True) if first]
    first_values = pa.array([first for first, _ in columns], pa.string())
    second_values = pa.array([below[0] if below else None for _, below in columns], pa.string())
    is_number = numbers.is_number_in_any_locale(first_values)
    is_year_name = matches(first_values, _YEAR_PATTERN) & ~matches(second_values, _YEAR_PATTERN)
    has_recurring_value = any(first in below for first, below in columns)
    return bool(has_recurring_value or is_number.all() or (is_number & ~is_year_name).any())


def _describe_skipped_rows(rows: list[Row], side: str) -> str:
    return f"Skipped {format_count(len(rows), 'row')} {side} the table: {format_rows(rows)}."
