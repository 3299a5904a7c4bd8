import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from leaffit import BoostedClassifier, BoostedRegressor, LinearRegressor

from .support import fit_estimator, make_mixed_frame, make_regression_data, predict_output

SMALL_ESTIMATORS = {
    "linear": {},
    "model_tree": {},
    "m5p": {},
    "boosted": {"n_estimators": 2},
    "boosted_classifier": {"n_estimators": 2},
    "forest": {"n_estimators": 2},
    "forest_classifier": {"n_estimators": 2},
}


@pytest.mark.parametrize("name", SMALL_ESTIMATORS)
def test_estimator_with_polars_or_arrow_table_matches_pandas(name):
    frame, y = make_mixed_frame(120)
    expected_model = fit_estimator(name, frame, y, **SMALL_ESTIMATORS[name])
    expected = predict_output(expected_model, frame)
    for table in (pl.from_pandas(frame), pa.table(frame)):
        model = fit_estimator(name, table, y, **SMALL_ESTIMATORS[name])
        assert list(model.feature_names_in_) == list(frame)
        assert_array_equal(predict_output(model, table), expected)
        assert_array_equal(predict_output(expected_model, table), expected)


@pytest.mark.parametrize(
    ("values", "dtype", "pandas_dtype"),
    [
        (["low", "high", None], pl.Enum(["low", "unused", "high"]), "category"),
        (["low", "high", None], pl.Categorical, "str"),
        ([True, False, None], pl.Boolean, "boolean"),
        ([3, 200, None], pl.UInt8, "Int64"),
        ([Decimal("1.5"), Decimal("2.25"), None], pl.Decimal(5, 2), "float64"),
        ([datetime.date(2020, 1, 1), datetime.date(2021, 3, 4), None], pl.Date, "datetime64[s]"),
        ([datetime.timedelta(1), datetime.timedelta(0, 90), None], pl.Duration, "timedelta64[s]"),
    ],
)
def test_fit_with_nullable_column_matches_pandas(values, dtype, pandas_dtype):
    y = np.tile([1.0, 2.0, 7.0], 10)
    frame = pd.DataFrame({"x": pd.Series(values * 10, dtype=pandas_dtype)})
    expected_model = LinearRegressor().fit(frame, y)
    polars_frame = pl.DataFrame({"x": pl.Series(values * 10, dtype=dtype)})
    for table in (polars_frame, polars_frame.to_arrow()):
        model = LinearRegressor().fit(table, y)
        assert model.column_specs_ == expected_model.column_specs_
        assert_array_equal(model.predict(table), expected_model.predict(frame))


def test_fit_with_polars_or_arrow_target_keeps_labels_and_rejects_nulls():
    X, labels = np.arange(20.0)[:, None], pl.Series(["no"] * 10 + ["yes"] * 10, dtype=pl.Categorical)
    for convert in (pl.Series, lambda series: pa.chunked_array([series.to_arrow()])):
        assert list(BoostedClassifier(n_estimators=1).fit(X, convert(labels)).classes_) == ["no", "yes"]
        with pytest.raises(ValueError, match="NaN"):
            BoostedClassifier(n_estimators=1).fit(X, convert(labels.shift(1)))


def test_predict_with_reordered_polars_columns_raises():
    table = pl.DataFrame({"a": [1.0, 2, 3], "b": [2.0, 1, 5]})
    with pytest.raises(ValueError, match="same order"):
        LinearRegressor().fit(table, [1, 2, 3]).predict(table.select("b", "a"))


@pytest.mark.parametrize(
    ("table", "message"),
    [(pl.LazyFrame({"a": [1, 2]}), "collect"), (pa.table({"tags": [[1], [2]]}), "'tags' hold lists")],
)
def test_fit_with_unsupported_table_names_cause(table, message):
    with pytest.raises(ValueError, match=message):
        LinearRegressor().fit(table, [1, 2])


@pytest.mark.parametrize("name", SMALL_ESTIMATORS)
def test_estimator_with_sparse_matrix_matches_dense(name):
    X, y = make_regression_data(120)
    X[X < 0], X[0, 0] = 0, np.nan
    expected = predict_output(fit_estimator(name, X, y, **SMALL_ESTIMATORS[name]), X)
    model = fit_estimator(name, sparse.csc_matrix(X), y, **SMALL_ESTIMATORS[name])
    assert_array_equal(predict_output(model, sparse.coo_array(X)), expected)


def test_fit_with_oversized_sparse_matrix_raises_before_allocating():
    with pytest.raises(ValueError, match=r"sparse matrix.*past the limit"):
        BoostedRegressor().fit(sparse.coo_array((10**6, 10**8)), np.zeros(10**6))
