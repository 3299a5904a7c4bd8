import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from leaffit import LinearRegressor, ModelTreeRegressor

from .export_support import DIALECTS, build_trees, evaluate_sql, make_leaf, make_split
from .support import fit_estimator, make_mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore:.*not seen in training")


@pytest.fixture(params=DIALECTS)
def dialect(request):
    return request.param


def assert_query_matches_predict(model, frame, dialect, **options):
    actual = evaluate_sql(model, frame, dialect, **options)["prediction"]
    assert_allclose(actual, model.predict(frame), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", ["linear", "model_tree", "m5p", "m5p_unguarded", "regression_tree"])
def test_to_sql_nulls_unseen_categories_and_outliers_match_predict(name, dialect):
    model = fit_estimator(name, *make_mixed_frame(400))
    frame = make_mixed_frame(100, seed=1)[0].assign(
        length=lambda frame: 3 * frame.length,
        weight=lambda frame: 50 * frame.weight.where(frame.age > -0.7),
        Sex=lambda frame: frame.Sex.astype(object).where(frame.age < 0.7, "f"),
        town=lambda frame: frame.town.where(frame.age.abs() > 0.1, "new"),
    )
    assert_query_matches_predict(model, frame, dialect)


def test_to_sql_typed_columns_match_predict(dialect):
    rng = np.random.default_rng(0)
    integers = pd.DataFrame(rng.integers(0, 1000, (200, 8)))
    frame = pd.DataFrame(
        {
            "count": integers[0],
            "large": integers[1].astype("Int64") * 2**52,
            "single": (integers[2] / 7).astype(np.float32),
            "flag": (integers[3] > 500).astype("boolean"),
            "time": pd.Timestamp("1969-12-20") + pd.to_timedelta(integers[4] * 3_600_125, unit="ms"),
            "duration": pd.to_timedelta(integers[5] * 1234.5, unit="s"),
            "floor": pd.Categorical(integers[6] % 4),
            "answer": pd.Categorical(integers[7] > 500),
        }
    )
    frame = frame.assign(zoned=frame.time[::-1].reset_index(drop=True).dt.tz_localize("Asia/Tokyo"))
    y = integers.sum(axis=1) + 300 * (integers[6] % 4)
    model = LinearRegressor().fit(frame, y)
    assert model.feature_importances_.min() > 0
    assert_query_matches_predict(model, frame, dialect)
    with_nulls = frame.assign(floor=frame.floor.astype(float)).mask(rng.random(frame.shape) < 0.1)
    assert_query_matches_predict(model, with_nulls, dialect)


def test_to_sql_quotes_and_case_in_names_and_values_match_predict(dialect):
    categories = ["O'Brien", 'say "hi"', "'); DROP TABLE x; --", "a\\", "50%\n{0}", "", "Köln", "ÉVRY", "aB"]
    frame = pd.DataFrame({'it\'s "a" {0}': categories * 10, "select": np.arange(90), "source": 1.0})
    model = LinearRegressor().fit(frame, np.arange(90) % 9 * 10 + frame["select"])
    frame.iloc[:5, 0] = ["o'brien", " Köln ", "ab", "KöLN", "unknown"]
    assert_query_matches_predict(model, frame, dialect, table='my "data"')


def test_to_sql_file_specs_apply_missing_codes_null_category_and_days(dialect):
    days = np.arange(60.0) % 7
    frame = pd.DataFrame({"size": np.arange(60.0), "region": ["NA", "EU", "AS", "AS"] * 15, "day": days})
    model = LinearRegressor().fit(frame, frame["size"] + np.arange(60) % 4 * 10 + days)
    size, region, day = model.column_specs_
    model.column_specs_ = (
        replace(size, missing_values=("-999", "-inf")),
        replace(region, missing_values=("?",), null_category="NA"),
        replace(day, kind="date", unit="days"),
    )
    rows = {
        "size": [-999, -np.inf, 3],
        "region": [None, "?", "EU"],
        "day": pd.to_datetime([1, 2, 3], unit="D"),
    }
    assert_query_matches_predict(model, pd.DataFrame(rows), dialect)


def test_to_sql_sqlite_text_columns_are_parsed_and_empty_text_is_missing():
    frame = pd.DataFrame({"size": np.arange(40.0), "flag": [True, False] * 20})
    model = LinearRegressor().fit(frame, frame["size"] + 5 * frame.flag)
    text = pd.DataFrame({"size": ["9", "", "1.5e1"], "flag": ["True", "0", ""]})
    assert_allclose(evaluate_sql(model, text, "sqlite")["prediction"], model.predict(text))


def make_balanced_tree(start, stop):
    if stop - start == 1:
        return make_leaf(start, (0, 0.5, 0, 900), low=5, high=1400)
    middle = (start + stop) // 2
    return make_split(0, middle - 0.5, make_balanced_tree(start, middle), make_balanced_tree(middle, stop))


def make_zigzag_tree(depth):
    tree = make_leaf(-1)
    for level in range(depth):
        leaf = make_leaf(level)
        tree = make_split(0, 500 + level, tree, leaf) if level % 2 else make_split(0, 500 - level, leaf, tree)
    return tree


@pytest.mark.parametrize(
    "nodes", [make_balanced_tree(0, 1024), make_zigzag_tree(150)], ids=["balanced", "zigzag"]
)
def test_to_sql_deep_tree_matches_predict(nodes, dialect):
    frame = pd.DataFrame({"x": np.arange(1024)})
    model = ModelTreeRegressor(max_depth=1).fit(frame, frame.x)
    model.trees_ = build_trees(nodes)
    assert_query_matches_predict(model, frame, dialect)


def test_to_sql_sum_beyond_expression_depth_limit_matches_predict(dialect):
    frame = pd.DataFrame({"x": np.arange(20.0)})
    model = LinearRegressor().fit(frame, frame.x)
    model.trees_ = build_trees(make_leaf(1, *[(0, 0.25)] * 1100))
    assert_query_matches_predict(model, frame, dialect)


def test_to_sql_constant_model_returns_kept_columns_and_one_prediction_per_row(dialect):
    model = ModelTreeRegressor().fit(pd.DataFrame({"same": ["a"] * 30}), np.arange(30.0))
    frame = pd.DataFrame({"id": [7, 8], "same": "a"})
    assert evaluate_sql(model, frame, dialect).to_dict("list") == {"prediction": [14.5, 14.5]}
    result = evaluate_sql(model, frame, dialect, keep_columns=["id"])
    assert result.to_dict("list") == {"id": [7, 8], "prediction": [14.5, 14.5]}


def test_to_sql_sqlite_qualified_table_without_input_column_raises():
    model = LinearRegressor().fit(np.arange(20.0)[:, None], np.arange(20.0))
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE data (other REAL)")
    with pytest.raises(sqlite3.OperationalError, match=r"no such column: source\.x0"):
        connection.execute(model.to_sql(("main", "data"), "sqlite"))
    connection.close()


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ("ab", {"dialect": "oracle"}, "dialect must be one of duckdb, sqlite"),
        ("ab", {"table": ()}, "table must be a name"),
        ("ab", {"keep_columns": [1]}, "keep_columns must be a name"),
        ("ab", {"keep_columns": "Prediction"}, r"result columns \['Prediction', 'prediction'\]"),
        ("aA", {}, r"inputs \['a', 'A'\]"),
    ],
)
def test_to_sql_invalid_argument_or_ambiguous_name_raises(names, options, message):
    model = LinearRegressor().fit(pd.DataFrame(np.eye(2), columns=list(names)), [0, 1])
    with pytest.raises(ValueError, match=message):
        model.to_sql(**options)
