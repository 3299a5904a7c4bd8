"""Categories that only text distinguishes, such as 1.1 and 1.10."""

import numpy as np
import pandas as pd
import pytest

from leaffit.conversion.columns import convert_column, infer_spec

SPEC = infer_spec(pd.Series(["1.1", "1.10", "2"], name="version"))


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "category"])
def test_convert_column_with_numeric_dtype_for_equal_numbers_raises(dtype):
    with pytest.raises(ValueError, match=r"'version' has dtype .* '1\.1', '1\.10'; read it as strings"):
        convert_column(SPEC, pd.Series([1.1], dtype=dtype))


def test_convert_column_with_only_missing_values_returns_missing():
    assert convert_column(SPEC, pd.Series([np.nan])).isna().all()


@pytest.mark.parametrize("values", [[2**53, 2**53 + 1], [0.3, 0.1 + 0.2]])
def test_convert_column_with_adjacent_numbers_keeps_them_distinct(values):
    column = pd.Series(values, dtype="category")
    assert convert_column(infer_spec(column), column).tolist() == list(map(str, values))
