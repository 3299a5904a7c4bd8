"""Stores pandas objects, which skops cannot, as plain values. Cubist keeps DataFrames, for example."""

from typing import Any

import pandas as pd

PANDAS_TYPES = (pd.DataFrame, pd.Series, pd.Index)


def split_pandas_object(value: pd.DataFrame | pd.Series | pd.Index) -> dict[str, Any]:
    """Return the parts of `value`; they may be pandas objects themselves."""
    if isinstance(value, pd.DataFrame):
        arrays = [_split_array(column) for _, column in value.items()]
        return {"kind": "frame", "index": value.index, "columns": value.columns, "arrays": arrays}
    if isinstance(value, pd.Series):
        return {"kind": "series", "index": value.index, "name": value.name, "array": _split_array(value)}
    if isinstance(value, pd.MultiIndex):
        levels = [value.get_level_values(level) for level in range(value.nlevels)]
        return {"kind": "multi_index", "levels": levels}
    return {"kind": "index", "name": value.name, "array": _split_array(value)}


def build_pandas_object(parts: dict[str, Any]) -> Any:
    """The inverse of `split_pandas_object`."""
    if parts["kind"] == "frame":
        arrays = dict(enumerate(map(_build_array, parts["arrays"])))
        frame = pd.DataFrame(arrays, index=range(len(parts["index"])))
        return frame.set_axis(parts["index"]).set_axis(parts["columns"], axis=1)
    if parts["kind"] == "series":
        return _build_array(parts["array"]).set_axis(parts["index"]).rename(parts["name"])
    if parts["kind"] == "multi_index":
        return pd.MultiIndex.from_arrays(parts["levels"])
    return pd.Index(_build_array(parts["array"]), name=parts["name"], tupleize_cols=False)


def _split_array(value: pd.Series | pd.Index) -> dict[str, Any]:
    if isinstance(value.dtype, pd.CategoricalDtype):
        return {
            "codes": value.array.codes,
            "categories": value.dtype.categories,
            "ordered": value.dtype.ordered,
        }
    return {"values": value.to_numpy(), "dtype": str(value.dtype)}


def _build_array(parts: dict[str, Any]) -> pd.Series:
    if "codes" in parts:
        return pd.Series(pd.Categorical.from_codes(parts["codes"], parts["categories"], parts["ordered"]))
    return pd.Series(parts["values"], dtype=parts["dtype"])
