"""The encoders for ``encode: neutral``."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from leaffit.pickling import PickleMixin


class NeutralNameEncoder(PickleMixin, TransformerMixin, BaseEstimator):
    """Rename columns to ``x0, x1, ...`` and categories to ``c0, c1, ...``.

    For libraries that write names into a text format without escaping them.
    Categories that are absent from the training rows become missing values.

    Attributes
    ----------
    columns_ : list
        The input columns, in training order.
    categories_ : dict
        The categories of each categorical column that occur in the training rows.

    Examples
    --------
    >>> X = pd.DataFrame({"size: m²": [1.5, 2.0], "site": pd.Categorical(["St. Anne", "Dock 1, east"])})
    >>> NeutralNameEncoder().fit_transform(X).to_dict("list")
    {'x0': [1.5, 2.0], 'x1': ['c1', 'c0']}
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Record the columns and categories of `X`. `y` is ignored."""
        self.columns_ = list(X.columns)
        self.categories_ = {
            name: X[name].cat.remove_unused_categories().cat.categories
            for name in X.select_dtypes("category")
        }
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return `X` with the generated column and category names."""
        columns = {f"x{index}": self._encode_column(X[name]) for index, name in enumerate(self.columns_)}
        return pd.DataFrame(columns, index=X.index)

    def _encode_column(self, column: pd.Series) -> Any:
        categories = self.categories_.get(column.name)
        if categories is None:
            return column.array
        names = [f"c{code}" for code in range(len(categories))]
        return pd.Categorical.from_codes(categories.get_indexer(column), names)


class CompleteCategoryEncoder(NeutralNameEncoder):
    """A `NeutralNameEncoder` whose categorical columns have no missing values and a bounded cardinality.

    Missing values get the category ``missing``. Infrequent and unseen categories get ``other``.
    A numeric column without a training value becomes 0, because histogram boosting cannot bin it.

    Parameters
    ----------
    max_categories : int, default=None
        Maximum number of categories in an output column, including those two. The most frequent are kept.

    Attributes
    ----------
    columns_ : list
        The input columns, in training order.
    categories_ : dict
        The categories of each categorical column that are kept.
    empty_columns_ : list
        The numeric columns without a training value.

    Examples
    --------
    >>> X = pd.DataFrame({"site": pd.Categorical(["dock", "mill", "mill", None])})
    >>> CompleteCategoryEncoder(max_categories=3).fit_transform(X).to_dict("list")
    {'x0': ['other', 'c0', 'c0', 'missing']}
    """

    def __init__(self, max_categories: int | None = None) -> None:
        self.max_categories = max_categories

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Record the columns and most frequent categories of `X`. `y` is ignored."""
        super().fit(X)
        self.empty_columns_ = [name for name in X.columns[X.isna().all()] if name not in self.categories_]
        if self.max_categories is not None:
            for name, categories in self.categories_.items():
                frequent = X[name].value_counts(sort=False).nlargest(self.max_categories - 2).index
                self.categories_[name] = categories[categories.isin(frequent)]
        return self

    def _encode_column(self, column: pd.Series) -> Any:
        if column.name in self.empty_columns_:
            return np.zeros(len(column))
        values = super()._encode_column(column)
        if column.name not in self.categories_:
            return values
        values = values.add_categories(["other", "missing"])
        values[column.isna().to_numpy()] = "missing"
        return values.fillna("other")
