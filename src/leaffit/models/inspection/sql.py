"""Exports a tree as a SQL query, with one common table expression per stage."""

import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from leaffit.models import validation
from leaffit.models.inspection.columns import CategoricalColumn, EncodedColumn, NumericColumn
from leaffit.models.inspection.expressions import (
    Branches,
    ExpressionBuilder,
    Stage,
    list_missing_numbers,
    reduce_in_groups,
)
from leaffit.models.inspection.node import DecisionPath, TreeNode

_MAX_NESTED_CASES = 6  # SQLite's parser has a stack of 100 symbols, and a CASE takes up to six.
_ASCII_LOWERCASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Dialect(NamedTuple):
    """What differs between databases.

    Attributes
    ----------
    min_function, max_function : str
        The scalar minimum and maximum.
    conversions : dict of str to str
        For each kind of numeric column, a template that gives a float, or NULL where it is missing.
        Dates and durations are in seconds.
    infinity : str
        The literal for positive infinity.
    stage_suffix : str
        Ends each common table expression.
    """

    min_function: str
    max_function: str
    conversions: dict[str, str]
    infinity: str
    stage_suffix: str = ""


_DUCKDB_NUMBER = "NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))"
# CAST alone would turn text such as '' or 'NA' into 0.
_SQLITE_NUMBER = "CASE WHEN {0} = CAST({0} AS REAL) THEN CAST({0} AS REAL) END"
DIALECTS = {
    "duckdb": Dialect(
        "LEAST",
        "GREATEST",
        {
            "number": _DUCKDB_NUMBER,
            "boolean": _DUCKDB_NUMBER,
            "date": "EPOCH({0})",
            "duration": "EPOCH({0})",
        },
        infinity="CAST('inf' AS DOUBLE)",
    ),
    "sqlite": Dialect(
        "MIN",
        "MAX",
        {
            "number": _SQLITE_NUMBER,
            "boolean": f"CASE LOWER({{0}}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {_SQLITE_NUMBER} END",
            "date": "ROUND((JULIANDAY({0}, 'auto') - 2440587.5) * 86400, 3)",
            "duration": _SQLITE_NUMBER,
        },
        infinity="9e999",
        # An OFFSET stops SQLite from substituting a variable's expression at each of its uses.
        stage_suffix="\nLIMIT -1 OFFSET 0",
    ),
}


class QueryBuilder(ExpressionBuilder):
    """Builds a SELECT statement in one of `DIALECTS`."""

    def __init__(self, columns: list[EncodedColumn], dialect: str) -> None:
        super().__init__(columns)
        validation.check_choice("dialect", dialect, DIALECTS)
        self.dialect = DIALECTS[dialect]
        self.min_function, self.max_function = self.dialect.min_function, self.dialect.max_function
        self._definitions: dict[Stage, list[str]] = defaultdict(list)
        self._texts: dict[tuple[int, bool], str] = {}

    def build_query(
        self, root: TreeNode, classes: list[Any], table: str | Sequence[str], keep_columns: Sequence[str]
    ) -> str:
        """Return a query of `table` that selects `keep_columns`, any probabilities and the prediction."""
        source = ".".join(map(_quote_identifier, _check_names("table", table, min_count=1))) + " AS source"
        keep_columns = _check_names("keep_columns", keep_columns, min_count=0)
        kept = [
            self._define_variable(name, _format_source_column(name), Stage.SOURCE) for name in keep_columns
        ]
        outputs = [*zip(keep_columns, kept, strict=True), *self._format_outputs(root, classes).items()]
        _check_distinct([name for name, _ in outputs], "result columns")
        _check_distinct(
            list({column.source_index: column.name for column in self.columns}.values()), "inputs"
        )
        stages: list[str] = []
        for stage, definitions in sorted(self._definitions.items()):
            select = _format_select(["*", *definitions] if stages else definitions, source)
            source = f"leaffit_{stage.name.lower()}"
            stages.append(f"{source} AS (\n{select}{self.dialect.stage_suffix}\n)")
        select = _format_select([f"{value} AS {_quote_identifier(name)}" for name, value in outputs], source)
        return "WITH " + ",\n".join(stages) + f"\n{select}" if stages else select

    def _define_variable(self, name: str, expression: str, stage: Stage) -> str:
        # Numbered, because a database may truncate names or ignore their case.
        definitions = self._definitions[stage]
        slug = "_".join("".join(char if char.isascii() and char.isalnum() else " " for char in name).split())
        alias = f"v{stage.value}_{len(definitions)}_{slug[:40]}"
        definitions.append(f"{expression} AS {alias}")
        return alias

    def _format_tree(self, root: TreeNode) -> str:
        return self._format_subtree(root, (), 1)

    def _format_subtree(self, node: TreeNode, path: DecisionPath, nesting_depth: int) -> str:
        *branches, (_, default) = self._list_branches(node, path, nesting_depth)
        joined = [(" AND ".join(conditions), value) for conditions, value in branches]
        return self._format_branches(joined, default, nesting_depth)

    def _list_branches(
        self, node: TreeNode, path: DecisionPath, nesting_depth: int
    ) -> list[tuple[list[str], str]]:
        """List the conditions and value of each WHEN of a subtree, and last of its ELSE.

        The larger child continues the same CASE, so nesting grows with the logarithm of the row count, not
        with the depth. Beyond `_MAX_NESTED_CASES`, the smaller child's branches join that CASE too.
        """
        branches = []
        while not node.is_leaf:
            children = node.children
            is_right = bool(children[1].record["count"] < children[0].record["count"])
            child, child_path = children[is_right], (*path, (node, is_right))
            condition = self._format_condition(child_path)
            if nesting_depth < _MAX_NESTED_CASES:
                branches.append(([condition], self._format_subtree(child, child_path, nesting_depth + 1)))
            else:
                child_branches = self._list_branches(child, child_path, nesting_depth)
                branches += [([condition, *conditions], value) for conditions, value in child_branches]
            node, path = children[not is_right], (*path, (node, not is_right))
        return [*branches, ([], self._format_equation(node, path))]

    def _format_numeric_input(self, column: EncodedColumn) -> str:
        spec = column.spec
        value = self.dialect.conversions[spec.kind].format(_format_source_column(column.name))
        for number in list_missing_numbers(spec):
            value = f"NULLIF({value}, {self._format_number(number)})"
        is_in_days = spec.kind in ("date", "duration") and spec.unit == "days"
        return f"{value} / {self._format_number(86_400)}" if is_in_days else value

    def _get_or_add_text(self, column: CategoricalColumn, ignore_case: bool) -> str:
        key = (column.source_index, ignore_case)
        if key not in self._texts:
            text = f"CAST({_format_source_column(column.name)} AS TEXT)"
            # Padding is significant where training had it, since it may distinguish two categories.
            categories = column.encoding.categories
            if column.spec.matching != "exact" and all(name == name.strip(" ") for name in categories):
                text = f"TRIM({text})"
            text = f"LOWER({text})" if ignore_case else text
            self._texts[key] = self._define_variable(column.name, text, Stage.SOURCE)
        return self._texts[key]

    def _format_is_missing(self, column: EncodedColumn) -> str:
        if isinstance(column, CategoricalColumn):
            return f"{self._get_or_add_text(column, ignore_case=False)} IS NULL"
        return f"{self._format_numeric_input(column)} IS NULL"

    def _format_imputed(self, column: NumericColumn) -> str:
        return f"COALESCE({self._format_numeric_input(column)}, {self._format_number(column.fill_value)})"

    def _format_text_match(self, column: CategoricalColumn, text: str, ignore_case: bool) -> str:
        # The database lowercases both sides, because SQLite's LOWER changes only ASCII letters.
        literal = f"LOWER({self._format_string(text)})" if ignore_case else self._format_string(text)
        return f"{self._get_or_add_text(column, ignore_case)} = {literal}"

    def _format_is_in(self, reference: str, codes: list[int]) -> str:
        return f"{reference} IN ({', '.join(map(str, codes))})"

    def _format_branches(self, branches: Branches, default: str, nesting_depth: int = 1) -> str:
        if not branches:
            return default
        clauses = [*(f"WHEN {condition} THEN {value}" for condition, value in branches), f"ELSE {default}"]
        newline = "\n" + "  " * nesting_depth
        return "CASE" + "".join(f"{newline}  {clause}" for clause in clauses) + f"{newline}END"

    def _format_sum(self, summands: list[str]) -> str:
        return reduce_in_groups(summands, lambda group: f"({' + '.join(group)})")

    def _format_number(self, value: float) -> str:
        # Without an exponent, DuckDB reads a DECIMAL, whose products overflow.
        text = repr(float(value))
        if "inf" in text:
            return text.replace("inf", self.dialect.infinity)
        return text if "e" in text else f"{text.removesuffix('.0')}e0"

    def _format_string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"


def _quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _format_source_column(name: str) -> str:
    # Qualified, because SQLite reads an unqualified name that is not a column as a string.
    return f"source.{_quote_identifier(name)}"


def _format_select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"


def _check_names(parameter: str, value: Any, min_count: int) -> list[str]:
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if len(names) < min_count or not all(isinstance(name, str) and name for name in names):
        raise ValueError(f"{parameter} must be a name or a sequence of names; got {value!r}")
    return names


def _check_distinct(names: list[str], description: str) -> None:
    counts = Counter(name.translate(_ASCII_LOWERCASE) for name in names)
    if duplicates := [name for name in names if counts[name.translate(_ASCII_LOWERCASE)] > 1]:
        raise ValueError(
            f"SQL ignores case in names, so it cannot distinguish the {description} {duplicates}; rename one"
        )
