"""Selects and converts the input columns of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from leaffit.conversion.columns import convert_column
from leaffit.conversion.frames import convert_to_pandas
from leaffit.conversion.spec import ColumnSpec
from leaffit.conversion.strings import name_key
from leaffit.messages import format_values


def select_columns(specs: Sequence[ColumnSpec], X: Any) -> pd.DataFrame:
    """Select a DataFrame's input columns by name, or name the columns of an array.

    Parameters
    ----------
    specs : sequence of ColumnSpec
        The inputs, in training order.
    X : pandas.DataFrame or array-like
        A DataFrame may have other columns, in any order. Any other type must hold exactly the inputs.

    Returns
    -------
    pandas.DataFrame
        One unconverted column per spec.

    Examples
    --------
    >>> list(select_columns([ColumnSpec("age", "number")], pd.DataFrame({"y": [1], "Age": [30]})))
    ['age']
    """
    X = convert_to_pandas(X)
    names = [spec.name for spec in specs]
    if not isinstance(X, pd.DataFrame):
        frame = pd.DataFrame(X)
        if frame.shape[1] != len(names):
            raise ValueError(f"X has {frame.shape[1]} columns, but the inputs are {format_values(names, 12)}")
        return frame.set_axis(names, axis=1)
    if list(X.columns) == list(range(X.shape[1])):  # Read without a header.
        if names[0].startswith("column"):
            X = X.set_axis([f"column{index + 1}" for index in X.columns], axis=1)
        elif X.shape[1] == len(names):
            return X.set_axis(names, axis=1)
    by_name: dict[str, list[int]] = {}
    by_key: dict[str, list[int]] = {}
    for index, label in enumerate(map(str, X.columns)):
        by_name.setdefault(label, []).append(index)
        if label not in names:
            by_key.setdefault(name_key(label), []).append(index)
    indices = {name: by_name.get(name) or by_key.get(name_key(name), []) for name in names}
    if missing := [name for name in names if not indices[name]]:
        raise ValueError(f"X lacks the input columns {format_values(missing, 12)}")
    if ambiguous := [name for name in names if len(indices[name]) > 1]:
        raise ValueError(f"X has more than one column named {format_values(ambiguous, 12)}")
    return X.iloc[:, [indices[name][0] for name in names]].set_axis(names, axis=1)


def convert_table(specs: Sequence[ColumnSpec], X: Any, warn: bool = True) -> pd.DataFrame | pd.Series:
    """Convert a table to the form of `Dataset.X`.

    Parameters
    ----------
    specs : sequence of ColumnSpec
        The inputs, in training order.
    X : pandas.DataFrame or array-like
        As for `select_columns`. A text model also takes a sequence of documents.
    warn : bool, default=True
        Whether unseen categories raise `UnseenCategoryWarning`.

    Returns
    -------
    pandas.DataFrame or pandas.Series
        float64 and category columns, with unseen categories after the known ones; or one document per row.

    Examples
    --------
    >>> convert_table([ColumnSpec("day", "date", unit="days")], [["1970-01-03"]])["day"].tolist()
    [2.0]
    """
    if specs[0].kind == "text":
        return _join_text_columns(specs, X)
    frame = select_columns(specs, X)
    columns = {}
    for spec in specs:
        values = convert_column(spec, frame[spec.name], warn)
        if isinstance(values, pd.Categorical):
            names = dict.fromkeys([*spec.categories, *values.categories])
            values = values.set_categories(pd.Index(list(names), dtype="str"))
        columns[spec.name] = values
    return pd.DataFrame(columns, index=frame.index)


def _join_text_columns(specs: Sequence[ColumnSpec], X: Any) -> pd.Series:
    X = convert_to_pandas(X)
    if isinstance(X, str):
        raise ValueError("X must be a table or a sequence of documents; got a single string")
    if not isinstance(X, pd.DataFrame) and getattr(X, "ndim", 1) == 1:
        specs, X = specs[:1], pd.Series(X)
    frame = select_columns(specs, X)
    parts = [np.asarray(convert_column(spec, frame[spec.name])) for spec in specs]
    documents = ["\n".join(row) for row in zip(*parts, strict=True)]
    return pd.Series(documents, index=frame.index, name=specs[0].name, dtype="str")
