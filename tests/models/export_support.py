"""Runs exported formulas and queries, and builds trees from explicit nodes."""

import sqlite3
from contextlib import closing

import duckdb
import formualizer
import numpy as np
import openpyxl
import pandas as pd

from leaffit.kernels.trees.state import LEAF
from leaffit.kernels.trees.tree_arrays import MEMBER_DTYPE, NODE_DTYPE, TERM_DTYPE
from leaffit.models.tree_structure import TreeEnsemble

DIALECTS = ["duckdb", "sqlite"]


def evaluate_formulas(model, frame, directory, header="prediction"):
    """Return the value under `header` for each row, as a spreadsheet engine computes it."""
    workbook, headers = openpyxl.Workbook(), [*frame.columns, *model.to_formulas()]
    workbook.active.append(headers)
    for row, cells in enumerate(frame.astype(object).where(frame.notna(), None).to_numpy(), start=2):
        workbook.active.append([*cells, *model.to_formulas(row).values()])
    workbook.save(directory / "model.xlsx")
    engine = formualizer.load_workbook(str(directory / "model.xlsx"))
    return [engine.evaluate_cell("Sheet", row + 2, headers.index(header) + 1) for row in range(len(frame))]


def evaluate_sql(model, frame, dialect, table="data", **options):
    """Return the result of the model's query on `frame`, stored with each database's own types."""
    query = model.to_sql(table, dialect, **options)
    if dialect == "duckdb":
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
            connection.register(table, frame)
            return connection.sql(query).df()
    seconds = {name: column.dt.total_seconds() for name, column in frame.select_dtypes("timedelta").items()}
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.assign(**seconds).to_sql(table, connection, index=False)
        return pd.read_sql(query, connection)


def make_leaf(intercept, *terms, low=-np.inf, high=np.inf):
    """A term is (feature, coef) or (feature, coef, low, high)."""
    records = [(*term, -np.inf, np.inf)[:4] for term in terms]
    fields = {"feature": LEAF, "threshold": -np.inf, "intercept": intercept, "low": low, "high": high}
    return [fields | {"count": 10, "terms": records}]


def make_split(feature, test, left, right):
    """`test` is a threshold, or the set of codes that go right."""
    fields = {"feature": feature, "to_right": len(left) + 1, "count": left[0]["count"] + right[0]["count"]}
    fields |= {"low": -np.inf, "high": np.inf, "codes" if isinstance(test, set) else "threshold": test}
    return [fields, *left, *right]


def build_trees(*outputs):
    """Return an ensemble with one member for each result of `make_leaf` or `make_split`."""
    trees = []
    for node_fields in outputs:
        nodes, terms, subsets = np.zeros(len(node_fields), NODE_DTYPE), [], []
        for node, fields in zip(nodes, node_fields, strict=True):
            for name in set(fields) - {"terms", "codes"}:
                node[name] = fields[name]
            node["first_term"], node["n_terms"] = len(terms), len(fields.get("terms", ()))
            terms += fields.get("terms", ())
            if "codes" in fields:
                node["subset"] = len(subsets) + 1
                subsets += [
                    sum(1 << code % 64 for code in fields["codes"] if code // 64 == word)
                    for word in range(64)
                ]
        members = np.zeros(1, MEMBER_DTYPE)
        trees.append(TreeEnsemble(nodes, np.array(terms, TERM_DTYPE), members, np.array(subsets, np.uint64)))
    return TreeEnsemble.concatenate(trees, range(len(trees)), [1.0] * len(trees))
