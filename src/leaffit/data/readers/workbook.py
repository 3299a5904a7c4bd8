"""Excel workbooks, through calamine."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from leaffit.data import limits
from leaffit.data.inference.grid import extract_table
from leaffit.data.inference.table import Table
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError
from leaffit.messages import format_values

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read the worksheet `options.sheet`, or the first one. Implements `TableReader`."""
    sheet = None if options.sheet is None else str(options.sheet)
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        else:  # An xls file is uncompressed, and its sheets are smaller than the cell limit.
            limits.check_bytes(path.name, path.stat().st_size)
        with CalamineWorkbook.from_path(path) as workbook:
            sheet_names = workbook.sheet_names
            if sheet is not None and sheet not in sheet_names:
                raise UserError(
                    f"{path.name} has no sheet {sheet!r}; set dataset.sheet to "
                    f"one of {format_values(sheet_names)}."
                )
            rows = _read_rows(workbook.get_sheet_by_name(sheet or sheet_names[0], load_merged_cells=True))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path.name} is not a readable workbook ({error}); save it again as .xlsx."
        ) from error
    limits.check_shape(path.name, len(rows) - 1, len(rows[0]) if rows else 0)
    columns = [pa.array(map(_format_cell, cells), pa.string()) for cells in zip(*rows, strict=True)]
    note = f"Read the first sheet of {format_values(sheet_names)}; dataset.sheet chooses another."
    grid = pa.table(columns, [str(index) for index in range(len(columns))])
    table = extract_table(path.name, grid, options.layout)
    return replace(table, notes=(note, *table.notes)) if sheet is None and len(sheet_names) > 1 else table


def _read_rows(sheet: CalamineSheet) -> list[list[Any]]:
    """Return the sheet's rows, repeating a vertically merged cell in each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _format_cell(cell: object) -> str:
    if type(cell) is not float:
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # 1.234 could be taken for grouped thousands, and 1.2340 cannot.
    return text + "0" if text[-4:-3] == "." else text


def _check_size(path: Path) -> None:
    """Calamine allocates a sheet's whole rectangle, so one distant cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(path.name, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with archive.open(name) as member:
                last_cell = _LAST_CELL.search(member.read(4096))
            if (
                last_cell
                and _parse_column_letters(last_cell[1]) * int(last_cell[2]) > limits.MAX_WORKBOOK_CELLS
            ):
                raise UserError(
                    f"A sheet of {path.name} reaches cell {(last_cell[1] + last_cell[2]).decode()}, past the "
                    f"limit of {limits.MAX_WORKBOOK_CELLS:,} cells; clear unused cells or save it as CSV."
                )


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(reversed(letters)))
