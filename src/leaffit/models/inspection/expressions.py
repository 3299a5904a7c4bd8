"""Builds the expressions that compute a tree's prediction, for spreadsheet formulas and for SQL."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from leaffit.conversion.spec import ColumnSpec
from leaffit.conversion.strings import SHORT_NUMBER, is_word
from leaffit.models.inspection.columns import CategoricalColumn, EncodedColumn, NumericColumn
from leaffit.models.inspection.equation import find_split_cases, simplify_equation
from leaffit.models.inspection.node import DecisionPath, TreeNode

PREDICTION_COLUMN = "prediction"
_MAX_OPERANDS = 100  # SQLite allows 127 arguments in a call, and Excel 255.

# Pairs of a condition and the value that it selects.
Branches = list[tuple[str, str]]


class Stage(IntEnum):
    """The order in which variables are evaluated. Each refers only to those of earlier stages."""

    SOURCE = 0
    CODES = 1
    INPUTS = 2
    SCORES = 3
    MAXIMUM = 4
    ODDS = 5
    TOTAL = 6


class ExpressionBuilder(ABC):
    """Translates the encoding, the splits, the equations and the softmax. Subclasses supply the syntax."""

    min_function: str
    max_function: str

    def __init__(self, columns: list[EncodedColumn]) -> None:
        self.columns = columns
        self._inputs: dict[int, str] = {}
        self._category_codes: dict[int, str] = {}

    @abstractmethod
    def _define_variable(self, name: str, expression: str, stage: Stage) -> str:
        """Store `expression` so that it is written once, and return a reference to it."""

    @abstractmethod
    def _format_tree(self, root: TreeNode) -> str:
        """Return the output of one member, built from `_format_condition` and `_format_equation`."""

    @abstractmethod
    def _format_is_missing(self, column: EncodedColumn) -> str:
        """Return the condition that the input of `column` is missing."""

    @abstractmethod
    def _format_imputed(self, column: NumericColumn) -> str:
        """Return the input of `column` as a float, or its fill value where it is missing."""

    @abstractmethod
    def _format_text_match(self, column: CategoricalColumn, text: str, ignore_case: bool) -> str:
        """Return the condition that the input of `column` is `text`."""

    @abstractmethod
    def _format_is_in(self, reference: str, codes: list[int]) -> str:
        """Return the condition that `reference` is one of `codes`, of which there is at least one."""

    @abstractmethod
    def _format_branches(self, branches: Branches, default: str) -> str:
        """Return the value of the first branch whose condition holds, or `default`."""

    @abstractmethod
    def _format_sum(self, summands: list[str]) -> str:
        """Return the sum of `summands`."""

    @abstractmethod
    def _format_number(self, value: float) -> str:
        """Return a floating-point literal."""

    @abstractmethod
    def _format_string(self, text: str) -> str:
        """Return a string literal."""

    def _format_outputs(self, root: TreeNode, classes: list[Any]) -> dict[str, str]:
        """Return the expression of each result column, by name. `classes` is empty for a regressor."""
        if not classes:
            return {PREDICTION_COLUMN: self._format_tree(root)}
        # Two classes have one output, the log-odds, which is the softmax input beside a constant 0.
        scores = [self._format_number(0)] * (len(classes) - len(root.outputs))
        for label, output in zip(classes[len(scores) :], root.outputs, strict=True):
            scores.append(self._define_variable(f"score: {label}", self._format_tree(output), Stage.SCORES))
        maximum = reduce_in_groups(scores, lambda group: f"{self.max_function}({', '.join(group)})")
        maximum = self._define_variable("maximum score", maximum, Stage.MAXIMUM)
        odds = [
            self._define_variable(f"odds: {label}", f"EXP({score} - {maximum})", Stage.ODDS)
            for label, score in zip(classes, scores, strict=True)
        ]
        total = self._define_variable("total odds", self._format_sum(odds), Stage.TOTAL)
        outputs = {
            f"probability_{label}": f"{odd} / {total}" for label, odd in zip(classes, odds, strict=True)
        }
        *branches, (_, last_label) = (
            (f"{score} >= {maximum}", self._format_class(label))
            for label, score in zip(classes, scores, strict=True)
        )
        return outputs | {PREDICTION_COLUMN: self._format_branches(branches, last_label)}

    def _format_class(self, label: Any) -> str:
        if isinstance(label, int):  # Also a bool, as TRUE or FALSE.
            return str(label).upper()
        return self._format_number(label) if isinstance(label, float) else self._format_string(str(label))

    def _format_condition(self, path: DecisionPath) -> str:
        """Return the last split of `path`, for the rows that reach it."""
        node, is_right = path[-1]
        feature = node.record["feature"]
        column = self.columns[feature]
        if not isinstance(column, CategoricalColumn):
            threshold = self._format_number(node.record["threshold"])
            return f"{self._get_or_add_input(feature)} {'>' if is_right else '<='} {threshold}"
        selected, rejected = (np.flatnonzero(mask).tolist() for mask in find_split_cases(self.columns, path))
        if not selected or not rejected:
            return "TRUE" if selected else "FALSE"
        code = self._get_or_add_category_code(column)
        if len(selected) > len(rejected):
            return f"NOT({self._format_is_in(code, rejected)})"
        return self._format_is_in(code, selected)

    def _format_equation(self, leaf: TreeNode, path: DecisionPath) -> str:
        intercept, terms = simplify_equation(self.columns, leaf, path)
        summands = [self._format_number(intercept)]
        for term in terms:
            value = self._format_clipped(self._get_or_add_input(term["feature"]), term)
            summands.append(f"{self._format_number(term['coef'])} * {value}")
        return self._format_clipped(self._format_sum(summands), leaf.record)

    def _format_clipped(self, expression: str, record: np.void) -> str:
        for function, bound in ((self.max_function, record["low"]), (self.min_function, record["high"])):
            if np.isfinite(bound):
                expression = f"{function}({expression}, {self._format_number(bound)})"
        return expression

    def _get_or_add_input(self, feature: int) -> str:
        if feature not in self._inputs:
            column = self.columns[feature]
            if isinstance(column, CategoricalColumn):
                expression, stage = self._format_category_values(column), Stage.INPUTS
            elif isinstance(column, NumericColumn):
                expression, stage = self._format_imputed(column), Stage.SOURCE
            else:
                expression = self._format_branches([(self._format_is_missing(column), "1")], "0")
                stage = Stage.SOURCE
            self._inputs[feature] = self._define_variable(
                f"input {feature}: {column.name}", expression, stage
            )
        return self._inputs[feature]

    def _format_category_values(self, column: CategoricalColumn) -> str:
        codes_by_value = defaultdict(list)
        for code, value in enumerate(column.values.tolist()):
            codes_by_value[self._format_number(value)].append(code)
        default = max(codes_by_value, key=lambda value: len(codes_by_value[value]))
        reference = self._get_or_add_category_code(column)
        branches = [
            (self._format_is_in(reference, codes), value)
            for value, codes in codes_by_value.items()
            if value != default
        ]
        return self._format_branches(branches, default)

    def _get_or_add_category_code(self, column: CategoricalColumn) -> str:
        """Return a reference to the index into `column.values`, which all columns of one input share."""
        if column.source_index not in self._category_codes:
            spec, categories = column.spec, column.encoding.categories.tolist()
            unseen_code, missing_code = len(categories), len(categories) + 1
            null_code = missing_code
            if spec.null_category is not None:
                null_code = [*categories, spec.null_category].index(spec.null_category)
            # Each text, whether its case is ignored, and its code, in the order that `predict` tries.
            matches = [
                (category, spec.matching == "ignore_case" and is_word(category), code)
                for code, category in enumerate(categories)
            ]
            if spec.matching != "exact":
                matches += [(text, True, missing_code) for text in spec.missing_values]
                matches += [(text, True, code) for text, code in _list_typed_spellings(categories)]
            branches = [(self._format_is_missing(column), str(null_code))] + [
                (self._format_text_match(column, text, ignore_case), str(code))
                for text, ignore_case, code in matches
            ]
            self._category_codes[column.source_index] = self._define_variable(
                f"code {column.source_index}: {column.name}",
                self._format_branches(branches, str(unseen_code)),
                Stage.CODES,
            )
        return self._category_codes[column.source_index]


def list_missing_numbers(spec: ColumnSpec) -> list[float]:
    """Return the numbers, such as -999, that stand for a missing value in a number column."""
    codes = spec.missing_values if spec.kind == "number" else ()
    return [float(code) for code in codes if re.match(f"{SHORT_NUMBER}|-?inf$", code)]


def reduce_in_groups(operands: list[str], combine: Callable[[list[str]], str]) -> str:
    """Combine `operands` as a tree of groups, within the limits on argument counts and expression depth."""
    while len(operands) > 1:
        groups = (operands[start : start + _MAX_OPERANDS] for start in range(0, len(operands), _MAX_OPERANDS))
        operands = [combine(group) if len(group) > 1 else group[0] for group in groups]
    return operands[0]


def _list_typed_spellings(categories: list[str]) -> list[tuple[str, int]]:
    """Return the text and code of each integer or boolean category when stored as another type."""
    spellings = []
    for code, category in enumerate(categories):
        if match := re.fullmatch(r"(-?\d+)(\.0+)?", category):
            spellings += [(text, code) for text in (match[1], f"{match[1]}.0") if text != category]
        elif category.lower() in ("false", "true"):
            spellings.append((str(int(category.lower() == "true")), code))
    return spellings
