"""A leaf's equation, without the terms that are constant for every row that reaches the leaf."""

from typing import NamedTuple

import numpy as np

from leaffit.models.inspection.columns import (
    CategoricalColumn,
    EncodedColumn,
    MissingIndicator,
    NumericColumn,
)
from leaffit.models.inspection.node import DecisionPath, TreeNode


class Equation(NamedTuple):
    """The intercept, and the records of the remaining terms."""

    intercept: float
    terms: np.ndarray


def simplify_equation(columns: list[EncodedColumn], leaf: TreeNode, path: DecisionPath) -> Equation:
    """Fold each term that `path` or clipping makes constant into the intercept."""
    intercept, is_variable = float(leaf.record["intercept"]), np.ones(len(leaf.terms), bool)
    for index, term in enumerate(leaf.terms):
        values = np.clip(
            _get_possible_values(columns, columns[term["feature"]], path), term["low"], term["high"]
        )
        if len(values) and values.min() == values.max():
            intercept += term["coef"] * values[0]
            is_variable[index] = False
    return Equation(intercept, leaf.terms[is_variable])


def find_reachable_cases(
    columns: list[EncodedColumn], column: EncodedColumn, path: DecisionPath
) -> np.ndarray:
    """Return a mask of the cases of `column` (see `_get_case_values`) that satisfy every split on `path`."""
    is_reachable = np.ones(len(_get_case_values(column)), bool)
    for node, is_right in path:
        split_column = columns[node.record["feature"]]
        if split_column.source_index == column.source_index:
            values = _get_case_values(split_column)
            is_reachable &= np.isnan(values) | (node.goes_right(values) == is_right)
    return is_reachable


def find_split_cases(columns: list[EncodedColumn], path: DecisionPath) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the cases that reach the last split of `path` and follow it, or take the other side."""
    node, is_right = path[-1]
    column = columns[node.record["feature"]]
    return (
        find_reachable_cases(columns, column, path),
        find_reachable_cases(columns, column, (*path[:-1], (node, not is_right))),
    )


def _get_possible_values(
    columns: list[EncodedColumn], column: EncodedColumn, path: DecisionPath
) -> np.ndarray:
    values = _get_case_values(column)[find_reachable_cases(columns, column, path)]
    return np.array([-np.inf, np.inf]) if np.isnan(values).any() else values


def _get_case_values(column: EncodedColumn) -> np.ndarray:
    """Return the encoded value for each category, boolean or any number (NaN), then for a missing value."""
    if isinstance(column, CategoricalColumn):
        return column.values
    present = [0.0, 1.0] if column.spec.kind == "boolean" else [np.nan]
    if isinstance(column, MissingIndicator):
        return np.array([0.0] * len(present) + [1.0])
    assert isinstance(column, NumericColumn)
    return np.array([*present, column.fill_value])
