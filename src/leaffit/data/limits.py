"""The largest data that leaffit accepts. Readers check before they allocate."""

from leaffit.errors import UserError

MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 250_000_000
MAX_WORKBOOK_CELLS = 50_000_000
MAX_BYTES = 4_000_000_000
MAX_LINE_BYTES = 16_000_000
MAX_CATEGORIES = 10_000
MAX_CLASSES = 1_000


def get_max_rows(n_columns: int) -> int:
    """Return the row limit for a table of `n_columns` columns."""
    return min(MAX_ROWS, MAX_CELLS // max(n_columns, 1))


def check_shape(source: str, n_rows: int, n_columns: int) -> None:
    """Raise UserError, naming `source`, if the shape exceeds the row, column or cell limit."""
    if n_columns > MAX_COLUMNS:
        raise UserError(f"{source} has {n_columns:,} columns and the limit is {MAX_COLUMNS:,}; keep fewer.")
    if n_rows > get_max_rows(n_columns):
        raise UserError(
            f"{source} has more than {get_max_rows(n_columns):,} rows, the limit for {n_columns:,} columns; "
            "use a sample of the rows."
        )


def check_bytes(source: str, n_bytes: int) -> None:
    """Raise UserError, naming `source`, if the uncompressed size `n_bytes` exceeds `MAX_BYTES`."""
    if n_bytes > MAX_BYTES:
        raise UserError(
            f"{source} unpacks to more than the limit of {MAX_BYTES / 1e9:g} GB; use a sample of it."
        )
