"""Builds the spec that repeats, at prediction time, how the loader read a categorical column."""

import pandas as pd

from leaffit.conversion.categories import choose_matching
from leaffit.conversion.spec import ColumnSpec

# Plausible category names that `pandas.read_csv` parses as NaN.
_PANDAS_NA_VALUES = ("None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan")


def build_category_spec(
    name: str, values: pd.Categorical, missing_values: tuple[str, ...], is_case_sensitive: bool
) -> ColumnSpec:
    """Return the spec of a column that was read as `values`."""
    categories = tuple(values.categories.tolist())
    parsed_as_null = [category for category in _PANDAS_NA_VALUES if category in categories]
    is_null_unambiguous = len(parsed_as_null) == 1 and (values.codes >= 0).all()
    return ColumnSpec(
        name,
        "category",
        missing_values=missing_values,
        categories=categories,
        matching="normalized" if is_case_sensitive else choose_matching(categories),
        null_category=parsed_as_null[0] if is_null_unambiguous else None,
    )
