"""Converts the tables and columns of other dataframe libraries, such as polars and Arrow, to pandas."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from leaffit.messages import format_values


def convert_to_pandas(data: Any) -> Any:
    """Convert a table or column that narwhals supports to pandas, and return any other value unchanged.

    Parameters
    ----------
    data : object
        A table, a column or any other value.

    Returns
    -------
    pandas.DataFrame, pandas.Series or object

    Raises
    ------
    ValueError
        If `data` is a lazy table, or has columns of lists or structs.

    Examples
    --------
    >>> import pyarrow as pa
    >>> convert_to_pandas(pa.table({"age": [30, None]}))["age"].tolist()
    [30.0, nan]
    """
    if isinstance(data, np.ndarray | pd.DataFrame | pd.Series):
        return data
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise ValueError(f"The input is a lazy {type(data).__name__}; collect it into a table first")
    if isinstance(wrapped, nw.Series):
        # `Series.to_pandas` replaces the nulls of an Arrow dictionary column with one of its categories.
        return wrapped.to_frame().to_pandas().iloc[:, 0]
    if not isinstance(wrapped, nw.DataFrame):
        return data
    if nested_names := [name for name, dtype in wrapped.schema.items() if dtype.is_nested()]:
        raise ValueError(f"Columns {format_values(nested_names, 12)} hold lists or structs; flatten them")
    return wrapped.to_pandas()
