import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from leaffit.store.csv_format import format_arrow_csv, format_csv


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_format_csv_any_text_dtype_escapes_header_and_values(dtype):
    table = pd.DataFrame({"=name": pd.Series(["=1+1", None, "a,b"], dtype=dtype), "count": [-1, 2, 3]})
    assert format_csv(table) == "'=name,count\n'=1+1,-1\n,2\n\"a,b\",3\n"


@pytest.mark.parametrize("dtype", ["float64", "object"])
@pytest.mark.parametrize(("digits", "expected"), [(3, "-1.23e-09"), (None, "-1.23456789e-09")])
def test_format_csv_floats_get_requested_digits_and_nan_is_empty(dtype, digits, expected):
    table = pd.DataFrame([[-1.23456789e-9, np.nan]], columns=["value", "value"], dtype=dtype)
    assert format_csv(table, digits) == f"value,value\n{expected},\n"


def test_format_csv_mixed_column_keeps_integers_and_input():
    table = pd.DataFrame({"a": [123456789, None, 0.125], "b": "=x"}, dtype=object)
    assert format_csv(table, 2) == "a,b\n123456789,'=x\n,'=x\n0.12,'=x\n"
    assert table["b"].tolist() == ["=x"] * 3


@pytest.mark.parametrize(("text", "expected"), [("=a", "'=a,0.1"), ('a,"b"', '"a,""b""",0.1')])
def test_format_arrow_csv_escapes_formulas_and_quotes_only_if_needed(text, expected):
    assert format_arrow_csv(pa.table({"@name": [text], "x": [0.1]})).decode() == f"'@name,x\n{expected}\n"
