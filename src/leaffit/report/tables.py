"""Tables as Markdown, CSV and LaTeX."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from leaffit.report.metric_scales import Best
from leaffit.report.rendering import escape
from leaffit.store.csv_format import format_csv

MISSING_TEXT = "missing"
_LOSS_SIGNS = {"min": 1.0, "max": -1.0, None: np.nan}


@dataclass(frozen=True)
class Table:
    """A table of numbers or text for `Report.table`.

    Parameters
    ----------
    values : DataFrame
        NaN is shown as "missing".
    std : DataFrame, default=None
        Standard deviations of some or all values.
    best : {"min", "max"} or list, default=None
        Which value to mark, for the whole table or for each row or column. None marks nothing.
    within : {"row", "column"}, default="row"
        The axis along which values are compared.

    Examples
    --------
    >>> Table(pd.DataFrame({"a": [2.0], "b": [1.0]}), best="min").format_cells()[1][2]
    ('1.000', True)
    """

    values: pd.DataFrame
    std: pd.DataFrame | None = None
    best: Best | list[Best | None] | None = None
    within: Literal["row", "column"] = "row"

    def _get_stds(self) -> np.ndarray:
        std = pd.DataFrame() if self.std is None else self.std
        return std.reindex(index=self.values.index, columns=self.values.columns).to_numpy(float)

    def _find_best_cells(self) -> np.ndarray:
        if self.best is None:
            return np.zeros(self.values.shape, dtype=bool)
        numbers = self.values.to_numpy(float)
        lines = numbers if self.within == "row" else numbers.T
        directions = self.best if isinstance(self.best, list) else [self.best]
        losses = lines * np.array([[_LOSS_SIGNS[best]] for best in directions])
        lowest = np.fmin.reduce(losses, axis=1, initial=np.inf, keepdims=True)
        marks = np.isclose(losses, lowest, rtol=1e-9, atol=0)
        marks[marks.all(axis=1)] = False  # Where all tie, none is best.
        return marks if self.within == "row" else marks.T

    def format_cells(self) -> list[list[tuple[str, bool]]]:
        """Return the header and then each row, as a list of (text, whether it is the best value)."""
        lines = [[(str(name), False) for name in (self.values.index.name or "", *self.values.columns)]]
        for (name, *values), stds, marks in zip(
            self.values.itertuples(), self._get_stds(), self._find_best_cells().tolist(), strict=True
        ):
            lines.append([(str(name), False), *zip(map(_format_value, values, stds), marks, strict=True)])
        return lines

    def to_csv(self) -> str:
        """Return CSV with eight significant digits, and extra columns for `std` and `best`."""
        frame = self.values.copy()
        if self.std is not None:
            frame[[f"{name} sd" for name in self.values.columns]] = self._get_stds()
        if self.best is not None:
            names = self.values.columns.astype(str)
            title = "best" if self.within == "row" else "best in"
            frame.insert(
                frame.shape[1], title, ["; ".join(names[row]) for row in self._find_best_cells()], True
            )
        return to_csv([[frame.index.name or "", *frame.columns], *frame.itertuples()])

    def to_latex(self, caption: str, label: str = "", math: bool = False) -> str:
        """Return a LaTeX float for the booktabs and graphicx packages, scaled down if it exceeds the line."""
        quote = escape.escape_latex_outside_math if math else escape.escape_latex
        header, *rows = (
            " & ".join(line) + r" \\" for line in _escape_cells(self.format_cells(), quote, r"\textbf{%s}")
        )
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{quote(caption)}}}",
            *([rf"\label{{{escape.sanitize_latex_label(label)}}}"] if label else []),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * self.values.shape[1]}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}%",
            "}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def to_markdown(cells: list[list[tuple[str, bool]]]) -> str:
    """Format the output of `Table.format_cells` as a Markdown table, with the best values in bold."""
    header, *rows = _escape_cells(cells, escape.escape_markdown, "**%s**")
    alignment = [":--"] + ["--:"] * (len(header) - 1)
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, alignment, *rows))


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    """Format a header and the rows after it as CSV, with eight significant digits."""
    header, *records = map(list, rows)
    return format_csv(pd.DataFrame(records, columns=pd.Index(header, dtype=object), dtype=object), digits=8)


def _escape_cells(
    cells: list[list[tuple[str, bool]]], quote: Callable[[str], str], bold: str
) -> list[list[str]]:
    return [[bold % quote(text) if best else quote(text) for text, best in line] for line in cells]


def _format_value(value: object, std: float) -> str:
    if pd.isna(value):
        return MISSING_TEXT
    if not isinstance(value, float) or math.isinf(value):
        return str(value)
    # Four significant digits, and the standard deviation to the same decimal.
    exponent = math.floor(math.log10(abs(value))) if value else 0
    spec = f".{max(0, 3 - exponent)}f" if -5 < exponent < 9 else ".2e"
    return f"{value:{spec}}" if math.isnan(std) else f"{value:{spec}} ± {std:{spec}}"
