import csv
import io

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from markupsafe import escape

from leaffit.report.tables import Table, to_markdown

VALUES = pd.DataFrame({"x": [2.0, 0.00012346, np.nan], "y": [1.0, 0.5, 31234.5]}, ["a", "b", "c"])


def make_named_table(name):
    return Table(pd.DataFrame({name: [-1.5]}, [name]))


def test_table_cells_show_mean_std_best_and_missing():
    assert Table(VALUES, VALUES / 10, "min").format_cells()[1:] == [
        [("a", False), ("2.000 ± 0.200", False), ("1.000 ± 0.100", True)],
        [("b", False), ("0.0001235 ± 0.0000123", True), ("0.5000 ± 0.0500", False)],
        [("c", False), ("missing", False), ("31234 ± 3123", True)],
    ]


def test_table_with_direction_per_column_marks_best_of_each():
    marks = [
        [best for _, best in row[1:]] for row in Table(VALUES, None, ["min", "max"], "column").format_cells()
    ]
    assert marks[1:] == [[False, False], [True, False], [False, True]]


def test_table_csv_contains_values_stds_and_best_column():
    table = pd.read_csv(io.StringIO(Table(VALUES, VALUES / 10, "min").to_csv()), index_col=0)
    assert table.loc["b"].tolist() == [0.00012346, 0.5, 0.000012346, 0.05, "x"]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-a", "@sum", "\t=1"])
def test_table_csv_escapes_formulas(name):
    assert list(csv.reader(io.StringIO(make_named_table(name).to_csv()))) == [
        ["", f"'{name}"],
        [f"'{name}", "-1.5"],
    ]


@pytest.mark.parametrize("name", ["a|b", "<b>x</b>", "*x* _y_ a_b", "[x](y)", "`x` \\ &amp;", "цена $1$"])
def test_table_markdown_escapes_markup(name):
    html = MarkdownIt("commonmark").enable("table").render(to_markdown(make_named_table(name).format_cells()))
    assert html.count(f">{escape(name)}<") == 2


def test_table_latex_escapes_markup():
    source = make_named_table(r"[a]_b & 5% \input{x}").to_latex("cost in $")
    assert r"{[}a]\_b \& 5\% \textbackslash{}input\{x\} & -1.500 \\" in source
    assert r"\caption{cost in \$}" in source


def test_table_row_with_all_tied_marks_no_best():
    _, tied, won = Table(pd.DataFrame({"a": [0.0, 1.0], "b": [0.0, 0.5]}), best="max").format_cells()
    assert [best for _, best in tied + won] == [False, False, False, False, True, False]
