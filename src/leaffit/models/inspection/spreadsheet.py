"""Exports a tree as a row of spreadsheet formulas, one cell per node to stay within Excel's limits."""

import math
from typing import Any

from leaffit.models.inspection.columns import CategoricalColumn, EncodedColumn, NumericColumn
from leaffit.models.inspection.expressions import Branches, ExpressionBuilder, Stage, list_missing_numbers
from leaffit.models.inspection.node import TreeNode

MAX_COLUMNS = 16_384
MAX_FORMULA_LENGTH = 8192
_MAX_PART_LENGTH = 7000  # Leaves room for the calls around a sum or a chain of IFs.
_MAX_SUMMANDS = 150  # Some spreadsheet engines limit an expression's depth to 256.
_MAX_NESTED_IFS = 50  # Excel allows 64 nested calls.
_MAX_STRING_LENGTH = 127  # Excel allows 255 UTF-16 code units in a literal; a character takes up to two.
_EPOCH_OFFSET_DAYS = {"date": 25_569, "duration": 0}  # The spreadsheet epoch is 1899-12-30.


class FormulaRowBuilder(ExpressionBuilder):
    """Builds the cells to the right of `n_inputs` inputs in row `row_number`."""

    min_function, max_function = "MIN", "MAX"

    def __init__(self, columns: list[EncodedColumn], n_inputs: int, row_number: int) -> None:
        super().__init__(columns)
        self.n_inputs, self.row_number = n_inputs, row_number
        self._formulas: dict[str, str] = {}

    def build_formulas(self, root: TreeNode, classes: list[Any]) -> dict[str, str]:
        """Return the formula under each header. The last one is the prediction."""
        for header, formula in self._format_outputs(root, classes).items():
            self._add_cell(header, formula)
        return self._formulas

    def _add_cell(self, header: str, formula: str) -> str:
        column_index = self.n_inputs + len(self._formulas)
        if column_index >= MAX_COLUMNS:
            raise ValueError(
                f"This tree needs more than a sheet's {MAX_COLUMNS:,} columns; lower max_depth or use to_sql"
            )
        if len(formula) >= MAX_FORMULA_LENGTH:
            raise ValueError(
                f"The formula for {header!r} is longer than a cell's {MAX_FORMULA_LENGTH:,} characters; "
                "shorten the names of categories and classes, or use to_sql"
            )
        self._formulas[header] = f"={formula}"
        return self._format_address(column_index)

    def _add_partial_result(self, formula: str) -> str:
        return self._add_cell(f"partial result {len(self._formulas)}", formula)

    def _define_variable(self, name: str, expression: str, stage: Stage) -> str:
        return self._add_cell(name, expression)

    def _format_address(self, column_index: int) -> str:
        letters = ""
        while column_index >= 0:
            letters, column_index = chr(ord("A") + column_index % 26) + letters, column_index // 26 - 1
        return f"{letters}{self.row_number}"

    def _format_tree(self, root: TreeNode) -> str:
        addresses: dict[int, str] = {}
        suffix = f", output {root.member}" if len(root.trees) > 1 else ""
        for node, path in reversed(list(root.iter_subtree())):
            if node.is_leaf:
                formula = self._format_equation(node, path)
            else:
                left, right = (addresses[child.node_id] for child in node.children)
                formula = f"IF({self._format_condition((*path, (node, False)))}, {left}, {right})"
            if path:
                header = f"{'leaf' if node.is_leaf else 'node'} {node.node_id}{suffix}"
                addresses[node.node_id] = self._add_cell(header, formula)
        return formula

    def _format_is_missing(self, column: EncodedColumn) -> str:
        address = self._format_address(column.source_index)
        numbers = filter(math.isfinite, list_missing_numbers(column.spec))
        values = ['""', *map(self._format_number, numbers)]
        conditions = [f"{address} = {value}" for value in values]
        return f"OR({', '.join(conditions)})" if len(conditions) > 1 else conditions[0]

    def _format_imputed(self, column: NumericColumn) -> str:
        address, spec = self._format_address(column.source_index), column.spec
        scale = " * 86400" if spec.unit == "seconds" else ""
        value = (
            f"({address} - {_EPOCH_OFFSET_DAYS[spec.kind]}){scale}" if column.is_time else f"1 * {address}"
        )
        return f"IF({self._format_is_missing(column)}, {self._format_number(column.fill_value)}, {value})"

    def _format_text_match(self, column: CategoricalColumn, text: str, ignore_case: bool) -> str:
        address = self._format_address(column.source_index)
        if ignore_case:
            return f"EXACT(LOWER({address}), {self._format_string(text.lower())})"
        return f"EXACT({address}, {self._format_string(text)})"

    def _format_is_in(self, reference: str, codes: list[int]) -> str:
        if len(codes) == 1:
            return f"{reference} = {codes[0]}"
        return f"{self._format_sum([f'({reference} = {code})' for code in codes])} > 0"

    def _format_branches(self, branches: Branches, default: str) -> str:
        formula, depth = default, 0
        for condition, value in reversed(branches):
            if depth == _MAX_NESTED_IFS or len(formula) + len(condition) + len(value) > _MAX_PART_LENGTH:
                formula, depth = self._add_partial_result(formula), 0
            formula, depth = f"IF({condition}, {value}, {formula})", depth + 1
        return formula

    def _format_sum(self, summands: list[str]) -> str:
        total, *others = summands
        for n_added, summand in enumerate(others, start=1):
            if n_added % _MAX_SUMMANDS == 0 or len(total) + len(summand) > _MAX_PART_LENGTH:
                total = self._add_partial_result(total)
            total += f" - {summand[1:]}" if summand.startswith("-") else f" + {summand}"
        return total

    def _format_number(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0").upper()

    def _format_string(self, text: str) -> str:
        starts = range(0, len(text) or 1, _MAX_STRING_LENGTH)
        chunks = (text[start : start + _MAX_STRING_LENGTH].replace('"', '""') for start in starts)
        return " & ".join(f'"{chunk}"' for chunk in chunks)
