"""Detection of remarks and summary rows below the data in a grid of text cells."""

import re
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.numbers import is_number, parse_numbers
from leaffit.data.inference import numbers
from leaffit.data.inference.table import Column, matches
from leaffit.errors import UserError
from leaffit.messages import format_count, format_values

Row = list[str | None]

_SUM_LABEL = r"(?i)^\s*((grand )?totals?|sum|summe|gesamt|итого|всего):?\s*$"
_MEAN_LABEL = r"(?i)^\s*(average|mean|среднее):?\s*$"
# A data row with the category "Average" can equal the rounded mean of one column by coincidence.
MIN_MATCHING_MEANS = 2


def count_footer_rows(source: str, body: pa.Table, last_rows: list[Row], allow_empty_target: bool) -> int:
    """Count the trailing rows that cannot be data.

    Parameters
    ----------
    source : str
        File name, for error messages.
    body : pyarrow.Table
        All rows below the header, as strings.
    last_rows : list of list of str or None
        The last rows of `body`, stripped. Only these can be footer rows.
    allow_empty_target : bool
        Whether a row with an empty target is a valid sample.

    Returns
    -------
    int

    Raises
    ------
    UserError
        If the trailing rows are plausible both as data and as a footer.
    """
    remarks = list(takewhile(lambda row: _is_remark(row, body), reversed(last_rows)))
    if len(remarks) == len(last_rows):
        return 0
    rows = last_rows[: len(last_rows) - len(remarks)]
    summaries = list(takewhile(lambda row: _find_label_index(row) is not None, reversed(rows)))
    data = body[: body.num_rows - len(remarks) - len(summaries)]
    decisions = {_is_summary(row, data) for row in summaries if data.num_rows}
    if decisions <= {False}:
        summaries = []
    footer_count = len(remarks) + len(summaries)
    may_be_unlabelled_text = allow_empty_target and any(
        cell and not _is_numeric(data.column(index)) for row in remarks for index, cell in enumerate(row)
    )
    if may_be_unlabelled_text or (summaries and decisions != {True}):
        raise UserError(
            f"{source} ends with {format_count(footer_count, 'row')} that may be data or a footer: "
            f"{format_rows(last_rows[-footer_count:])}. Set dataset.skip_footer={footer_count} to skip "
            "a footer, or dataset.skip_footer=0 to read every row as data."
        )
    return footer_count


def format_rows(rows: list[Row]) -> str:
    """Quote the first few of `rows` for a message."""
    return format_values([" ".join(filter(None, row)) for row in rows], 3)


def _is_remark(row: Row, body: pa.Table) -> bool:
    """Whether the row's only value is text that occurs nowhere else in its column."""
    values = [cell for cell in row if cell]
    # With two columns, one value is an ordinary row with a missing value.
    if len(values) != 1 or (len(row) <= 2 and None not in row):
        return False
    if numbers.is_number_in_any_locale(pa.array(values)).any():
        return False
    column = pc.utf8_trim_whitespace(body.column(row.index(values[0])))
    return bool(pc.sum(pc.equal(column, values[0])).as_py() == 1)


def _find_label_index(row: Row) -> int | None:
    """Return the index of the first cell that reads "Total", "Average" or the like."""
    for index, cell in enumerate(row):
        if cell and (re.match(_SUM_LABEL, cell) or re.match(_MEAN_LABEL, cell)):
            return index
    return None


def _is_numeric(column: Column) -> bool:
    return bool(numbers.is_number_in_any_locale(pc.utf8_trim_whitespace(column[:1000])).mean() > 0.5)


def _is_summary(row: Row, data: pa.Table) -> bool | None:
    """Whether a labelled row aggregates `data`; None if its values do not decide that."""
    label_index = _find_label_index(row) or 0
    label_column = data.column(label_index)
    is_sum = bool(re.match(_SUM_LABEL, row[label_index] or ""))
    if matches(label_column, _SUM_LABEL if is_sum else _MEAN_LABEL).any():
        return False
    if _is_numeric(label_column):
        return True
    decimal = numbers.infer_decimal_mark(data.columns) or "point"
    agreements = [
        _equals_aggregate(cell, column, decimal)
        for cell, column in zip(row, data.columns, strict=True)
        if cell and is_number(pa.array([cell]), decimal).all()
    ]
    if all(agreements) and len(agreements) >= (1 if is_sum else MIN_MATCHING_MEANS):
        return True
    return None if is_sum or any(agreements) else False


def _equals_aggregate(cell: str, column: Column, decimal: str) -> bool:
    """Whether `cell` is the sum or the mean of `column`, to the precision that it is written with."""
    cells = pc.utf8_trim_whitespace(column).combine_chunks()
    values = parse_numbers(cells.filter(is_number(cells, decimal)), decimal)
    if not len(values):
        return False
    fraction = cell.partition("," if decimal == "comma" else ".")[2]
    tolerance = 0.5 * 10.0 ** -(sum(map(str.isdigit, fraction)) + 2 * ("%" in cell))
    value = parse_numbers(pa.array([cell]), decimal)[0]
    return bool(np.isclose(value, [values.sum(), values.mean()], rtol=1e-9, atol=tolerance).any())
