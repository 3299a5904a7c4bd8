"""Formats split conditions in terms of the input columns and their categories."""

from collections import defaultdict

import numpy as np
import pandas as pd

from leaffit.models.inspection.columns import CategoricalColumn, EncodedColumn, NumericColumn
from leaffit.models.inspection.equation import find_reachable_cases, find_split_cases
from leaffit.models.inspection.node import DecisionPath, TreeNode

MAX_LISTED_CATEGORIES = 8
_SIGNIFICANT_DIGITS = 5
_UNIT_SECONDS = {"seconds": 1, "days": 86_400}
_SPECIAL_LABELS = ("(unseen)", "(missing)")


class CategoryLabels:
    """The labels of one categorical input: each category, then an unseen and a missing value.

    Attributes
    ----------
    labels : ndarray of str
        One per element of a column's `values`.
    equivalents : dict of str to str
        Maps "(missing)" and "(unseen)" to the label that has the same value in all `columns`, if any.
    is_listed : ndarray of bool
        False for the keys of `equivalents`, which a note explains in place of every list.
    """

    def __init__(self, columns: list[CategoricalColumn]) -> None:
        self.labels = np.array([*map(format_label, columns[0].encoding.categories), *_SPECIAL_LABELS], object)
        self.equivalents: dict[str, str] = {}
        self.is_listed = np.ones(len(self.labels), bool)
        table = np.column_stack([column.values for column in columns])
        categories = [*range(len(table) - 2)]
        for special_index, candidate_indices in ((-1, categories), (-2, [*categories, -1])):
            matches = np.flatnonzero((table[candidate_indices] == table[special_index]).all(axis=1))
            if len(matches):
                self.equivalents[self.labels[special_index]] = self.labels[candidate_indices[matches[0]]]
                self.is_listed[special_index] = False

    def select_labels(self, mask: np.ndarray) -> list[str]:
        """Return the listed labels that `mask` selects."""
        return self.labels[mask & self.is_listed].tolist()


class ConditionFormatter:
    """Formats conditions. With `exact`, it writes full precision and all categories."""

    def __init__(self, columns: list[EncodedColumn], exact: bool) -> None:
        self.columns, self.exact = columns, exact
        self.columns_by_source: dict[int, list] = defaultdict(list)
        for column in columns:
            self.columns_by_source[column.source_index].append(column)
        self.category_labels = {
            source_index: CategoryLabels(source_columns)
            for source_index, source_columns in self.columns_by_source.items()
            if isinstance(source_columns[0], CategoricalColumn)
        }

    def format_last_split(self, path: DecisionPath) -> str:
        """Format the last split of `path`, for the values that can reach it."""
        column = self._get_split_column(path[-1][0])
        selected, rejected = find_split_cases(self.columns, path)
        if isinstance(column, CategoricalColumn):
            return self._format_categories(column, selected, rejected, path[-1:])
        return self._format_range(column, selected, path[-1:])

    def format_path(self, path: DecisionPath) -> str:
        """Format the conjunction of the splits on `path`, as one condition per input."""
        splits_by_source: dict[int, DecisionPath] = defaultdict(tuple)
        for split in path:
            splits_by_source[self._get_split_column(split[0]).source_index] += (split,)
        conditions = []
        for splits in splits_by_source.values():
            column = self._get_split_column(splits[0][0])
            selected = find_reachable_cases(self.columns, column, splits)
            conditions.append(
                self._format_categories(column, selected, ~selected, splits)
                if isinstance(column, CategoricalColumn)
                else self._format_range(column, selected, splits, is_operand=len(splits_by_source) > 1)
            )
        return " and ".join(conditions)

    def is_left_negated(self, node: TreeNode, path: DecisionPath) -> bool:
        """Return whether the condition of the left child of `node` is written with "not in"."""
        column, left_path = self._get_split_column(node), (*path, (node, False))
        return isinstance(column, CategoricalColumn) and self._is_negated(
            column, *find_split_cases(self.columns, left_path), left_path[-1:]
        )

    def has_missing_columns(self, column: EncodedColumn) -> bool:
        """Return whether this numeric input has further encoded columns for its missing values."""
        return len(self.columns_by_source[column.source_index]) > 1

    def format_membership(self, column: EncodedColumn, mask: np.ndarray, operator: str = "in") -> str:
        """Format the test for the categories in `mask`."""
        labels = self.category_labels[column.source_index].select_labels(mask)
        if len(labels) > MAX_LISTED_CATEGORIES + 1 and not self.exact:
            labels = [*labels[:MAX_LISTED_CATEGORIES], f"... {len(labels) - MAX_LISTED_CATEGORIES} more"]
        return f"{column.name} {operator} {{{', '.join(labels)}}}"

    def format_number(self, value: float) -> str:
        """Format `value` with five significant digits, or with all if `exact`."""
        return repr(float(value)) if self.exact else f"{value:.{_SIGNIFICANT_DIGITS}g}"

    def format_input_value(self, column: NumericColumn, value: float) -> str:
        """Format a value of `column`, as a date or duration if it is one, unless `exact`."""
        if not column.is_time or self.exact:
            return self.format_number(value)
        duration = pd.Timedelta(np.timedelta64(round(value * _UNIT_SECONDS[column.spec.unit]), "s"))
        return str(pd.Timestamp("1970-01-01") + duration if column.spec.kind == "date" else duration)

    def _get_split_column(self, node: TreeNode) -> EncodedColumn:
        return self.columns[node.record["feature"]]

    def _is_negated(
        self, column: EncodedColumn, selected: np.ndarray, rejected: np.ndarray, splits: DecisionPath
    ) -> bool:
        is_listed = self.category_labels[column.source_index].is_listed
        n_selected, n_rejected = int((selected & is_listed).sum()), int((rejected & is_listed).sum())
        is_subset_split = any(node.is_subset_split for node, _ in splits)
        return 0 < n_rejected < n_selected and (is_subset_split or n_selected > MAX_LISTED_CATEGORIES)

    def _format_categories(
        self, column: EncodedColumn, selected: np.ndarray, rejected: np.ndarray, splits: DecisionPath
    ) -> str:
        if self._is_negated(column, selected, rejected, splits):
            return self.format_membership(column, rejected, "not in")
        return self.format_membership(column, selected)

    def _format_range(
        self, column: EncodedColumn, selected: np.ndarray, splits: DecisionPath, is_operand: bool = False
    ) -> str:
        """Format `splits` of one numeric input. `selected` masks its cases, of which missing is the last."""
        if not selected[:-1].any():
            return f"{column.name} is missing"
        # A later split on the same side is not always tighter, because it may fill missing values otherwise.
        bounds: dict[bool, tuple[float, str]] = {}
        for node, is_right in splits:
            split_column, threshold = self._get_split_column(node), node.record["threshold"]
            if isinstance(split_column, NumericColumn):
                comparison = f"{'>' if is_right else '<='} {self.format_input_value(split_column, threshold)}"
                bound = (-threshold if is_right else threshold, f"{column.name} {comparison}")
                bounds[is_right] = min(bound, bounds.get(is_right, bound))
        if not bounds:
            return f"{column.name} is known"
        text = " and ".join(comparison for _, comparison in bounds.values())
        if not (selected[-1] and self.has_missing_columns(column)):
            return text
        text = f"({text}) or missing" if len(bounds) > 1 else f"{text} or missing"
        return f"({text})" if is_operand else text


def format_label(value: object) -> str:
    """Format a category or class, in quotes if it could be misread in a list."""
    text = str(value)
    is_plain = text.isprintable() and text == text.strip() and not any(mark in text for mark in ",{}")
    return text if is_plain and text not in ("", *_SPECIAL_LABELS) else repr(text)
