"""Formats a tree and its leaf equations as text."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from leaffit.models.inspection.columns import (
    CategoricalColumn,
    EncodedColumn,
    MissingIndicator,
    NumericColumn,
)
from leaffit.models.inspection.conditions import MAX_LISTED_CATEGORIES, ConditionFormatter, format_label
from leaffit.models.inspection.equation import find_reachable_cases, simplify_equation
from leaffit.models.inspection.node import DecisionPath, TreeNode

_LISTED_EXTREME_EFFECTS = 3


class TreeTextFormatter:
    """Text formatter. With `exact`, it writes full precision, all categories and the clipping bounds.

    `classes` is empty for a regressor. The terms of the inputs in `constrained_sources` always show their
    bounds, because under a monotonic constraint each term covers only a segment of its input.
    """

    def __init__(
        self,
        root: TreeNode,
        columns: list[EncodedColumn],
        classes: list[Any],
        exact: bool,
        constrained_sources: set[int],
    ) -> None:
        self.constrained_sources = constrained_sources
        self.root, self.columns, self.classes, self.exact = root, columns, classes, exact
        self.conditions = ConditionFormatter(columns, exact)
        self._format_number = self.conditions.format_number

    @property
    def output_labels(self) -> list[Any]:
        """The class of each output, or None for a regressor's."""
        return self.classes[1:] if len(self.classes) == 2 else self.classes or [None]

    def format_tree(self) -> str:
        """Format the tree as nested if-else statements, followed by notes on the encoding."""
        lines, visited_parents = [], set()
        for node, path in self.root.iter_subtree(is_right_first=self.conditions.is_left_negated):
            indent = "    " * len(path)
            if path:
                condition, parent_id = self.conditions.format_last_split(path), path[-1][0].node_id
                statement = f"else:  # {condition}" if parent_id in visited_parents else f"if {condition}:"
                lines.append(indent[4:] + statement)
                visited_parents.add(parent_id)
            if node.is_leaf:
                first, *others = (indent + " ".join(parts) for parts in self.format_equations(node, path))
                lines += [f"{first}  # {format_row_count(node)}", *others]
        notes = self._list_notes()
        return "\n".join([*lines, "", *notes] if notes else lines)

    def format_equations(self, leaf: TreeNode, path: DecisionPath) -> list[list[str]]:
        """Format each output's model in `leaf` as parts to join with spaces, one per term."""
        equations = []
        for label, output in zip(self.output_labels, leaf.outputs, strict=True):
            intercept, terms = simplify_equation(self.columns, output, path)
            parts = [self._format_number(intercept), *self._format_terms(terms, path)]
            prefix, suffix = self._format_clipping(output.record, self.exact)
            parts[0] = f"{self._format_output_name(label)} = {prefix}{parts[0]}"
            parts[-1] += suffix
            equations.append(parts)
        return equations

    @cached_property
    def _leaf_terms(self) -> np.ndarray:
        return np.concatenate(
            [
                simplify_equation(self.columns, output, path).terms
                for node, path in self.root.iter_subtree()
                if node.is_leaf
                for output in node.outputs
            ]
        )

    @cached_property
    def _fill_value_counts(self) -> Counter[int]:
        """For each numeric input, the number of fill values that the equations use."""
        features = np.unique(self._leaf_terms["feature"])
        columns = (self.columns[feature] for feature in features)
        return Counter(column.source_index for column in columns if isinstance(column, NumericColumn))

    def _format_output_name(self, label: Any) -> str:
        if not self.classes:
            return "y"
        return f"{'log_odds' if len(self.classes) == 2 else 'score'}({format_label(label)})"

    def _format_terms(self, terms: np.ndarray, path: DecisionPath) -> list[str]:
        parts = []
        effects: dict[int, np.ndarray] = {}
        for term in terms:
            column = self.columns[term["feature"]]
            if isinstance(column, CategoricalColumn) and not np.isin(column.values, (0, 1)).all():
                values = term["coef"] * np.clip(column.values, term["low"], term["high"])
                effects[column.source_index] = effects.get(column.source_index, 0.0) + values
            else:
                is_segment = column.source_index in self.constrained_sources
                prefix, suffix = self._format_clipping(term, self.exact or is_segment)
                coef = f"{'-' if term['coef'] < 0 else '+'} {self._format_number(abs(term['coef']))}"
                parts.append(f"{coef} * {prefix}{self._format_feature(column)}{suffix}")
        return parts + [self._format_effects(source, values, path) for source, values in effects.items()]

    def _format_effects(self, source_index: int, effects: np.ndarray, path: DecisionPath) -> str:
        """Format the effect of each category that reaches the leaf, largest first."""
        column = self.conditions.columns_by_source[source_index][0]
        categories = self.conditions.category_labels[source_index]
        indices = np.flatnonzero(find_reachable_cases(self.columns, column, path) & categories.is_listed)
        entries = [
            f"{categories.labels[index]}: {self._format_number(effects[index])}"
            for index in indices[np.argsort(-effects[indices], kind="stable")]
        ]
        if len(entries) > MAX_LISTED_CATEGORIES and not self.exact:
            n_omitted = len(entries) - 2 * _LISTED_EXTREME_EFFECTS
            entries[_LISTED_EXTREME_EFFECTS:-_LISTED_EXTREME_EFFECTS] = [f"... {n_omitted} more"]
        return f"+ {{{', '.join(entries)}}}[{column.name}]"

    def _format_clipping(self, record: np.void, show_bounds: bool) -> tuple[str, str]:
        """Return the text before and after a value that is clipped to the bounds of `record`."""
        if not show_bounds or not _is_clipped(record):
            return "", ""
        return "clip(", f", {self._format_number(record['low'])}, {self._format_number(record['high'])})"

    def _format_feature(self, column: EncodedColumn) -> str:
        if isinstance(column, CategoricalColumn):
            return f"[{self.conditions.format_membership(column, column.values > 0)}]"
        if isinstance(column, MissingIndicator):
            return f"[{column.name} is missing]"
        assert isinstance(column, NumericColumn)
        if self.conditions.has_missing_columns(column) and self._fill_value_counts[column.source_index] > 1:
            return f"fill_missing({column.name}, {self._format_number(column.fill_value)})"
        return column.name

    def _list_notes(self) -> list[str]:
        term_features = set(self._leaf_terms["feature"].tolist())
        split_features = {node.record["feature"] for node, _ in self.root.iter_subtree() if not node.is_leaf}
        notes = self._list_class_notes() + [
            note
            for feature in sorted(term_features | split_features)
            for note in self._list_column_notes(self.columns[feature], feature in term_features)
        ]
        if not self.exact and _is_clipped(self._leaf_terms):
            clipped = "Inputs" if self.classes else "Inputs and y"
            notes.append(f"{clipped} are clamped near each leaf's training range; exact=True shows how.")
        return list(dict.fromkeys(notes))

    def _list_class_notes(self) -> list[str]:
        if len(self.classes) == 2:
            negative, positive = map(format_label, self.classes)
            return [f"P({positive}) = 1 / (1 + exp(-log_odds({positive}))); the other class is {negative}."]
        return ["A class's probability is exp(score) over the sum for all classes."] if self.classes else []

    def _list_column_notes(self, column: EncodedColumn, is_term: bool) -> list[str]:
        if isinstance(column, CategoricalColumn):
            equivalents = self.conditions.category_labels[column.source_index].equivalents
            return [f"{column.name}: {label} counts as {other}." for label, other in equivalents.items()]
        if not isinstance(column, NumericColumn):
            return []
        origin = " since 1970 UTC" if column.spec.kind == "date" else ""
        notes = [f"{column.name} is in {column.spec.unit}{origin}."] if column.is_time else []
        fill_value = self.conditions.format_input_value(column, column.fill_value)
        imputation = f"{column.name} counts as {fill_value} where missing."
        if not self.conditions.has_missing_columns(column):
            notes.append(imputation if self.exact else "A missing number counts as its training mean.")
        elif is_term and self._fill_value_counts[column.source_index] == 1:
            notes.append(f"In equations, {imputation}")
        return notes


def format_row_count(node: TreeNode) -> str:
    """Format the number of training samples in `node`."""
    return f"{node.record['count']:,.0f} rows"


def _is_clipped(records: np.void | np.ndarray) -> bool:
    return bool(np.isfinite([records["low"], records["high"]]).any())
