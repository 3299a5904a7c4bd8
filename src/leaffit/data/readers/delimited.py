"""CSV and its dialects: DuckDB detects the dialect, and Arrow parses the cells.

DuckDB could parse them too, but it drops rows silently: those above a row with an extra cell, and
those below an unclosed quote. Arrow reports every ragged row, and is twice as fast.
"""

import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import accumulate, chain, islice
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv

from leaffit.data import limits
from leaffit.data.inference.grid import extract_table
from leaffit.data.inference.table import Table, matches
from leaffit.data.readers import text
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_VALID_DELIMITER = re.compile(r'(?![\n\r"\\])[\x01-\x7f]')
SAMPLE_CHARACTERS = 10_000
MIN_SAMPLE_LINES = 10
_QUOTE_HINT = "correct it, or set dataset.quotes=false if quotation marks are ordinary text"
_SNIFF_QUERY = """SELECT if(len(Columns) > 1, Delimiter, NULL), Escape FROM sniff_csv(
    ?, header=false, all_varchar=true, comment='', quote='"', null_padding=true, ignore_errors=true,
    parallel=false, max_line_size=?
)"""
_ALIGNED_NUMBERS = re.compile(r" *[-+.\d]+ {2,}[-+.\d]+ ")
# The sniffer favours the dialect with most columns, and would split 1,5;2,5 at the commas.
_DECIMAL_COMMA = re.compile(r"(?<![\d,])\d+,\d+(?=[;\t])|(?<=[;\t])-?[\d.]+,\d+")


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read a delimited text file. Implements `TableReader`."""
    remaining_blocks = text.iter_blocks(path, options.encoding)
    first_block = next(remaining_blocks, "")
    sample = _get_sample(first_block)
    delimiter, escape = _select_dialect(path, sample, options)
    layout = options.layout
    blocks: Iterable[str] = chain([first_block], remaining_blocks)
    if delimiter == " ":
        grid = _read_space_separated(path.name, "".join(blocks), options.quotes)
        layout = replace(layout, allow_short_rows=False)
    else:
        if options.quotes is not False:
            blocks = (_normalize_quotes(block, delimiter, escape) for block in blocks)
        grid = _read_grid(path.name, blocks, sample, delimiter, options.quotes, bool(options.inputs))
    if options.row_names is None and options.header and _has_quoted_row_names(sample, grid):
        layout = replace(layout, row_names=True)
    return extract_table(path.name, grid, layout)


def detect_delimiter(path: Path, options: ReadOptions) -> str:
    """Return the character at which `read_table` splits the lines of `path`."""
    return _select_dialect(path, _get_sample(next(text.iter_blocks(path, options.encoding), "")), options)[0]


def _select_dialect(path: Path, sample: str, options: ReadOptions) -> tuple[str, str]:
    """Return the delimiter and the escape character, from `options`, the suffix or else `sample`."""
    delimiter = DELIMITERS.get(str(options.delimiter), options.delimiter)
    if delimiter is not None and not _VALID_DELIMITER.fullmatch(delimiter):
        raise UserError(
            f"dataset.delimiter must be one of {', '.join(DELIMITERS)} or a character such as ':'."
        )
    if not sample:
        raise UserError(f"{path.name} is empty.")
    if delimiter is None and path.suffix.lower() == ".tsv":
        delimiter = "\t"
    return (delimiter, '"') if delimiter else _sniff_dialect(path.name, sample)


def _read_grid(
    source: str,
    blocks: Iterable[str],
    sample: str,
    delimiter: str,
    quotes: bool | None,
    skip_blank_lines: bool = False,
) -> pa.Table:
    """Return every cell as a string, title and header included. Cells past the end of a row are null.

    Without `skip_blank_lines`, a blank line cannot be told from a row of empty cells.
    """
    width = statistics.mode(row.count(delimiter) + 1 for row in _mask_quoted_values(sample).splitlines())
    content, line_count = bytearray(), 0
    for block in blocks:
        content += block.encode()
        line_count += block.count("\n")
        limits.check_shape(source, line_count - 1, width)
    if skip_blank_lines and width == 1:  # Between the values of a single column, it is a missing value.
        content, skip_blank_lines = content.rstrip(b"\n"), False
    if not content.endswith(b"\n"):
        content += b"\n"
        line_count += 1
    is_quoted = quotes is not False and b'"' in content
    if is_quoted:
        _check_quotes_closed(source, content, delimiter)
    try:
        grid = _parse_grid(source, content, width, delimiter, is_quoted, skip_blank_lines)
    except pa.ArrowInvalid as error:
        raise UserError(
            f"{source} has a row of over {limits.MAX_LINE_BYTES:,} bytes; {_QUOTE_HINT}."
        ) from error
    if quotes is None and delimiter == "\t" and len(grid) < line_count:
        _check_rows_not_merged(source, grid)
    return grid


def _read_space_separated(source: str, content: str, quotes: bool | None) -> pa.Table:
    """Split at runs of spaces and tabs, or at each space if only that gives rows of equal length."""
    parts = [content] if quotes is False else content.split('"')
    # The even parts lie outside quotes. Joining them lets one substitution cover them all.
    unquoted = re.sub(r"[ \t]{2,}|\t", " ", '"'.join(parts[::2])).replace("\n ", "\n").replace(" \n", "\n")
    parts[::2] = [unquoted] if quotes is False else unquoted.split('"')
    collapsed = '"'.join(parts).strip(" ")
    grid = _read_grid(source, [collapsed], _get_sample(collapsed), " ", quotes)
    if grid.columns[-1].null_count:
        # pandas writes a missing value as nothing between two spaces.
        literal_grid = _read_grid(source, [content], _get_sample(content), " ", quotes)
        if literal_grid.num_columns == grid.num_columns and not literal_grid.columns[-1].null_count:
            return literal_grid
    return grid


def _mask_quoted_values(sample: str) -> str:
    return re.sub('"[^"]*"', "_", sample)


def _has_quoted_row_names(sample: str, grid: pa.Table) -> bool:
    """Whether the file has the form of R's write.table: quoted, unique row names that the header omits."""
    last_column = grid.columns[-1]
    return (
        all(line.startswith('"') for line in sample.splitlines())
        and last_column.null_count == 1
        and not last_column[0].is_valid
        and grid.columns[-2][0].is_valid
        and len(grid.column(0)[1:].unique()) == len(grid) - 1
    )


def _is_space_separated(sample: str, delimiter: str | None) -> bool:
    """Whether spaces separate the values, given the `delimiter` that DuckDB found, if any."""
    rows = _mask_quoted_values(sample).splitlines()
    rows = rows[len(rows) // 2 :]
    if delimiter is None:
        return all(len(row.split()) > 1 and re.search(r"(?<!\S)[-+.]*\d|_", row) for row in rows)
    # UCI's auto-mpg aligns its numbers with spaces, and has a tab before its last column.
    return delimiter == "\t" and all(_ALIGNED_NUMBERS.match(row) for row in rows)


def _get_sample(block: str) -> str:
    """Return the first non-empty lines of `block`, ending outside a quoted value."""
    n_lines = max(block.count("\n", 0, SAMPLE_CHARACTERS), MIN_SAMPLE_LINES)
    lines = [line[0] + "\n" for line in islice(re.finditer(r"(?m)^.*\S.*", block), n_lines)]
    cumulative_quote_counts = accumulate(line.count('"') for line in lines)
    row_ends = [end for end, count in enumerate(cumulative_quote_counts, start=1) if count % 2 == 0]
    return "".join(lines[: max(row_ends, default=len(lines))])


def _sniff_dialect(source: str, sample: str) -> tuple[str, str]:
    """Return the delimiter and the character that escapes a quotation mark."""
    # DuckDB does not try spaces, and fails on quoted values that they separate.
    if not re.search(r"[,;|\t]", _mask_quoted_values(sample)) and _is_space_separated(sample, None):
        return " ", '"'
    with tempfile.TemporaryDirectory() as directory, _connect_duckdb().cursor() as cursor:
        path = Path(directory, "sample.csv")
        size = path.write_bytes(_DECIMAL_COMMA.sub("0", sample).encode())
        try:
            delimiter, escape = cursor.execute(_SNIFF_QUERY, [str(path), size + 1]).fetchall()[0]
        except duckdb.Error as error:
            raise UserError(
                f"{source} has an unknown dialect; fix any unmatched quote, or set dataset.delimiter."
            ) from error
    if _is_space_separated(sample, delimiter):
        return " ", '"'
    # If no dialect fits, parsing with commas locates the invalid row.
    return delimiter or ",", escape


@cache
def _connect_duckdb() -> duckdb.DuckDBPyConnection:
    """Cached, because connecting is slow. Extension downloads are disabled."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})


def _normalize_quotes(block: str, delimiter: str, escape: str) -> str:
    """Arrow needs an inner quotation mark doubled, and an opening one right after the delimiter."""
    if '"' not in block:
        return block
    if escape == "\\":
        block = re.sub(r'(?<!\\)\\"', '""', block)
    if ' "' in block:
        escaped_delimiter = re.escape(delimiter)
        block = re.sub(rf'{escaped_delimiter} +"(?!"[^{escaped_delimiter}\n])', f'{delimiter}"', block)
    return block


def _parse_grid(
    source: str, content: bytearray, width: int, delimiter: str, is_quoted: bool, skip_blank_lines: bool
) -> pa.Table:
    """Parse `content`. Rows without `width` cells are parsed separately and reinserted in order."""
    ragged_rows: defaultdict[int, dict[int, str]] = defaultdict(dict)

    def collect_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged_rows[row.actual_columns][row.number - 1] = row.text
        return "skip"

    def parse_rows(lines: bytes | bytearray, column_count: int) -> pa.Table:
        names = [str(index) for index in range(column_count)]
        return pyarrow.csv.read_csv(
            pa.BufferReader(lines),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=limits.MAX_LINE_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=is_quoted and '"',
                newlines_in_values=is_quoted,
                ignore_empty_lines=skip_blank_lines,
                invalid_row_handler=collect_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    regular_table = parse_rows(content, width)
    if not ragged_rows:
        return regular_table
    ragged_indices = np.fromiter(chain(*ragged_rows.values()), int)
    n_rows = len(regular_table) + len(ragged_indices)
    limits.check_shape(source, n_rows - 1, max(ragged_rows))
    ragged_tables = [
        parse_rows("\n".join([*rows.values(), ""]).encode(), n) for n, rows in list(ragged_rows.items())
    ]
    order = np.argsort(np.append(np.delete(np.arange(n_rows), ragged_indices), ragged_indices), kind="stable")
    return pa.concat_tables([regular_table, *ragged_tables], promote_options="default").take(order)


def _check_quotes_closed(source: str, content: bytearray, delimiter: str) -> None:
    """Arrow accepts an unclosed quote, and joins all rows up to the next quote."""
    inside_cell = rf"[^{re.escape(delimiter)}\n]"
    quoted_cell = rf'"[^"]*+(?:""[^"]*+)*+" *(?!{inside_cell})'
    pattern = re.compile(rf'(?:[^"]++|(?<={inside_cell})"|{quoted_cell})*+'.encode())
    end = content.find(b"\n", content.rfind(b'"'))
    if (valid_prefix := pattern.match(content, 0, end)) and valid_prefix.end() < end:
        line = content.count(b"\n", 0, valid_prefix.end()) + 1
        raise UserError(f"{source} has a misplaced or unclosed quote in line {line:,}; {_QUOTE_HINT}.")


def _check_rows_not_merged(source: str, cells: pa.Table) -> None:
    """Many TSV files do not quote, and two quotation marks would join the rows between them."""
    for column in cells.columns:
        if (is_merged := matches(column, r"(?s)\t.*\n|\n.*\t")).any():
            raise UserError(
                f"A quoted cell in row {is_merged.argmax() + 1} of {source} spans lines and tabs; set "
                "dataset.quotes=false if quotation marks are ordinary text, or dataset.quotes=true."
            )
