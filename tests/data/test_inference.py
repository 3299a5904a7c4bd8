"""Column types, roles and targets."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from leaffit.data.dataset import Split
from leaffit.data.inference.builder import build_dataset
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Table
from leaffit.errors import UserError

ROW_COUNT = 20
INTEGERS = list(range(ROW_COUNT))
DAYS = pd.date_range("2024-01-05", periods=ROW_COUNT)
SENTENCES = [f"report number {row} on grain" for row in range(ROW_COUNT)]


@pytest.fixture
def load_columns(load_file_content):
    def load(columns, **settings):
        frame = pd.DataFrame({"base": np.arange(ROW_COUNT) % 7, "y": np.arange(ROW_COUNT) * 3} | columns)
        return load_file_content(frame.to_csv(index=False), **{"target": "y", **settings})

    return load


def has_note(data, *words):
    return any(all(word in note for word in words) for note in data.notes)


@pytest.mark.parametrize("variant", ["BAD EMS", "bad ems", "Bad ems", " Bad Ems.", "Ｂａｄ Ems"])
@pytest.mark.parametrize(
    "roles", [{}, {"target": "town", "ignore_case": "town", "missing": "NA"}, {"group": "town"}]
)
def test_category_case_variant_is_merged(variant, roles, load_columns):
    towns = ["Bad Ems", "Köln", "NA", "Bonn"] * 5
    clean, with_variant = (
        load_columns({"town": towns}, **roles),
        load_columns({"town": [variant, *towns[1:]]}, **roles),
    )
    assert with_variant.fingerprint == clean.fingerprint
    assert has_note(with_variant, "'town'", "merged", variant.strip())
    assert not has_note(clean, "merged")


def test_category_no_break_space_is_normalized_without_note(load_columns):
    data = load_columns({"phone": ["iPhone 12", "iPhone\xa012", "Nokia", "Nokia", "NOKIA"] * 4})
    assert set(data.X["phone"]) == {"iPhone 12", "Nokia"}
    assert not has_note(data, "iPhone")


def test_target_lowercase_no_with_ignore_case_is_merged(load_columns):
    assert load_columns({"y": ["no", "Yes", *["No", "Yes"] * 9]}, ignore_case="y").labels == ("No", "Yes")


def test_nominal_setting_keeps_case_variants(load_columns):
    chords = {"chord": ["III", "iii", "VII", "vii"] * 5}
    assert load_columns(chords).X["chord"].nunique() == 2
    assert load_columns(chords, nominal="chord").X["chord"].nunique() == 4


@pytest.mark.parametrize(
    "codes", [["AA", "Aa", "aa", "b"], ["AaBb", "aabb", "AABB", "Aabb"], ["Aa", "aa", "Other", "other"]]
)
def test_category_codes_are_case_sensitive(codes, load_columns):
    data = load_columns({"code": codes * 5})
    assert set(data.X["code"]) == set(codes)
    assert has_note(data, "'code'", "stay different")


def test_numeric_column_one_invalid_value_raises(load_columns):
    column = {"x": [*INTEGERS[:4], "ca. 4", *INTEGERS[5:]]}
    with pytest.raises(UserError, match=r"'x' holds numbers, but also 'ca. 4' \(first in data row 5\)"):
        load_columns(column)
    assert np.flatnonzero(load_columns(column, missing=["ca. 4"]).X["x"].isna()).tolist() == [4]
    assert load_columns(column, nominal="x").X["x"].dtype == "category"


@pytest.mark.parametrize(
    "raw_values",
    [
        [f"{n} kg" for n in INTEGERS],
        [f"~{n}.50" if n % 3 == 0 else n for n in INTEGERS],
        [1] * 19 + ["one"],
        ["void"] * 15 + INTEGERS[:5],
    ],
)
def test_numeric_column_units_or_words_raises(raw_values, load_columns):
    with pytest.raises(UserError, match="holds numbers"):
        load_columns({"x": raw_values})


def test_decimal_ambiguous_comma_requires_setting(load_columns):
    column = {"x": [f"1,{n:03}" for n in INTEGERS]}
    with pytest.raises(UserError, match=r"dataset\.decimal"):
        load_columns(column)
    assert load_columns(column, decimal="point").X["x"][1] == 1001
    assert load_columns(column, decimal="comma").X["x"][1] == 1.001


def test_missing_markers_depend_on_column_type(load_columns):
    columns = {"x": ["none", "-", "#DIV/0!", "inf", -999, *INTEGERS[5:]], "c": ["none", "-", "NA", "a"] * 5}
    data = load_columns(columns, missing=-999)
    assert data.X["x"].isna().sum() == 5
    assert list(data.X["c"].cat.categories) == ["-", "a", "none"]
    assert has_note(data, "'c'", "'NA'") and has_note(data, "'x'", "'inf'")
    assert "NA" in load_columns(columns, not_missing=["NA"]).X["c"].cat.categories


@pytest.mark.parametrize(
    "date_format", ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y-%m-%dT%H:%MZ"]
)
def test_dates_each_format_parses_to_days(date_format, load_columns):
    data = load_columns({"sold": DAYS.strftime(date_format)})
    assert data.X["sold"].tolist() == [19727 + n for n in INTEGERS]
    assert has_note(data, "'sold'", "days since")


def test_dates_typed_column_matches_strings(load_file_content, tmp_path, load_dataset_config):
    frame = pd.DataFrame({"sold": DAYS, "flag": [True, False] * 10, "y": INTEGERS})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    typed = {
        load_dataset_config("file", path=tmp_path / name).fingerprint for name in ("a.parquet", "a.xlsx")
    }
    assert typed == {load_file_content(frame.to_csv(index=False)).fingerprint}


def test_dates_ambiguous_order_requires_format(load_columns):
    column = {"sold": ["01/02/2024", "03/02/2024"] * 10}
    with pytest.raises(UserError, match=r"'01/02/2024' may have the day or the month first.*date_format"):
        load_columns(column)
    assert np.ptp(load_columns(column, date_format="%d/%m/%Y").X["sold"]) == 2
    with pytest.raises(UserError, match="'soon' cannot be read"):
        load_columns({"sold": [*DAYS[1:].strftime("%Y-%m-%d"), "soon"]})


def test_date_format_leaves_numeric_columns_unchanged(load_columns):
    data = load_columns(
        {"sold": DAYS.strftime("%Y%m%d"), "x": [202411 + n for n in INTEGERS]}, date_format="%Y%m%d"
    )
    assert (data.X["sold"][0], data.X["x"][0]) == (19727, 202411)


def test_identifier_columns_are_dropped_unless_kept(load_columns):
    columns = {
        "code": [f"A{n}" for n in INTEGERS],
        "user_id": INTEGERS,
        "paid": INTEGERS,
        "blank": [None] * ROW_COUNT,
    }
    data = load_columns(columns)
    assert list(data.X) == ["base", "paid"]
    assert has_note(data, "'code'", "'user_id'", "dataset.keep") and has_note(data, "'blank'", "no values")
    assert list(load_columns(columns, keep=["code"], drop=["base"]).X) == ["code", "paid"]


@pytest.mark.parametrize(
    ("raw_values", "task", "expected", "labels"),
    [
        (["b", "a"] * 10, None, "classification", ("a", "b")),
        ([10, 2.0] * 10, None, "classification", ("2", "10")),
        ([10, 2.0] * 10, "classification", "classification", ("2", "10")),
        ([10, 2] * 10, "regression", "regression", ()),
        ([0.5, 1.5] * 10, None, "regression", ()),
        (INTEGERS, None, "regression", ()),
    ],
)
def test_task_inferred_or_set_gives_expected_labels(raw_values, task, expected, labels, load_columns):
    data = load_columns({"y": raw_values}, task=task)
    assert (data.task, data.labels) == (expected, labels)


def test_build_dataset_missing_target_drops_row_from_arrays_and_splits():
    raw_values = pa.table(
        {"x": [1, 2, 3, 4], "g": list("abab"), "t": [9, 8, 7, 6], "y": [0.5, None, 2.5, 3.5]}
    )
    split = Split(0, 0, train=np.array([0, 1, 3]), test=np.array([2]))
    data = build_dataset(
        "a", Table("a", raw_values), ColumnSettings.from_config(target="y", group="g", time="t"), (split,)
    )
    assert data.X.to_dict("list") == {"x": [1, 3, 4]}
    assert data.source_indices.tolist() == [0, 2, 3]
    assert (data.groups.tolist(), data.order.tolist()) == ([0, 0, 1], [9, 7, 6])
    assert (data.y[data.splits[0].train].tolist(), data.y[data.splits[0].test].tolist()) == (
        [0.5, 3.5],
        [2.5],
    )
    assert has_note(data, "1 row without a target", "data row 2")


def test_group_missing_values_are_separate_groups(load_columns):
    assert len(set(load_columns({"g": ["a"] * 18 + [None] * 2}, group="g").groups)) == 3


def test_multilabel_each_target_format_gives_same_dataset(load_columns, tmp_path, load_dataset_config):
    lists = [["corn", "wheat"], [], ["wheat"], ["corn"]] * 5
    joined = load_columns(
        {"body": SENTENCES, "y": [" | ".join(row) for row in lists]}, text="body", label_separator="|"
    )
    assert (joined.task, joined.labels, joined.X.tolist()) == ("multilabel", ("corn", "wheat"), SENTENCES)
    assert joined.y[:4].tolist() == [[1, 1], [0, 0], [0, 1], [1, 0]]
    indicators = {"body": SENTENCES, "corn": joined.y[:, 0], "wheat": joined.y[:, 1].astype(bool)}
    assert load_columns(indicators, text="body", target=["corn", "wheat"]).fingerprint == joined.fingerprint
    pd.DataFrame({"id": INTEGERS, "body": SENTENCES, "y": lists}).to_parquet(tmp_path / "a.parquet")
    assert load_dataset_config("file", path=tmp_path / "a.parquet").fingerprint == joined.fingerprint


def test_text_columns_are_joined_and_may_be_empty(load_columns):
    data = load_columns({"title": ["NA", None] * 10, "body": SENTENCES}, text=["title", "body"])
    assert data.X[:2].tolist() == [f"NA\n{SENTENCES[0]}", f"\n{SENTENCES[1]}"]


def test_column_names_duplicated_get_suffixes(load_file_content):
    assert list(load_file_content("a,a,a (2),y\n1,2,3,4.5\n5,6,7,8.5\n").X) == ["a", "a (3)", "a (2)"]
    with pytest.raises(UserError, match="fits 2 columns"):
        load_file_content("a,a,y\n1,2,3\n4,5,6\n", target="a")


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"price": INTEGERS}, {"target": "prize"}, "Did you mean 'price'"),
        ({}, {"task": "ranking"}, "dataset.task must be"),
        ({}, {"task": "multilabel"}, "label_separator"),
        ({}, {"target": ["y", "base"]}, "0 and 1"),
        ({}, {"drop": "base"}, "no input column"),
        ({}, {"text": "y"}, "both"),
        ({}, {"targte": "y"}, "did you mean 'target'"),
        ({"y": ["a"] * ROW_COUNT}, {}, "in every row"),
        ({"y": [None] * ROW_COUNT}, {}, "0 usable rows"),
        ({"y": ["a", "b"] * 10}, {"task": "regression"}, "not numbers"),
        ({"t": ["early", "late"] * 10}, {"time": "t"}, "dates or numbers"),
    ],
)
def test_load_invalid_column_setting_error_names_cause(columns, settings, message, load_columns):
    with pytest.raises(UserError, match=message):
        load_columns(columns, **settings)


@pytest.mark.parametrize(
    ("raw_values", "values", "note"),
    [
        (["5%", "12.5 %"], [0.05, 0.125], "5% is 0.05"),
        (["$1,200.50", "($3.00)", "-$4", "$-2", "0"], [1200.5, -3, -4, -2, 0], "without the $"),
        (["1.200,50 €", "3,00\xa0€"], [1200.5, 3], "without the €"),
    ],
)
def test_numeric_column_currency_or_percent_symbol_is_parsed(raw_values, values, note, load_columns):
    data = load_columns({"x": raw_values * (ROW_COUNT // len(raw_values))})
    assert data.X["x"][: len(values)].tolist() == values
    assert has_note(data, "'x'", note)


@pytest.mark.parametrize("raw_values", [["5%", "0.3"], ["$1", "€2"]])
def test_numeric_column_mixed_units_raises(raw_values, load_columns):
    with pytest.raises(UserError, match="one unit"):
        load_columns({"x": raw_values * 10})


def test_quantities_few_distinct_are_categories_with_note(load_columns):
    assert has_note(load_columns({"x": ["5 kg", "6 kg"] * 10}), "'x'", "categories")


def test_decimal_ambiguous_point_requires_setting(load_columns):
    column = {"x": ["1.234", "987"] * 10}
    with pytest.raises(UserError, match=r"'1.234'.*dataset\.decimal"):
        load_columns(column)
    assert load_columns(column, decimal="comma").X["x"][0] == 1234


def test_type_inference_uses_rows_beyond_sample(load_file_content):
    rows = "x;y\n" + "1;7\n2;8\n" * 6000
    data = load_file_content(rows + "2,5;9\nNA;9\n")
    np.testing.assert_array_equal(data.X["x"][-3:], [2, 2.5, np.nan])
    assert has_note(data, "'x'", "'NA'")
    with pytest.raises(UserError, match="'x' holds numbers, but also 'two'"):
        load_file_content(rows + "two;9\n")


def test_dates_twelve_hour_clock_is_parsed(load_columns):
    assert load_columns({"t": ["1/13/1970 6:00 PM", "1/2/1970 6:00 AM"] * 10}).X["t"][:2].tolist() == [
        12.75,
        1.25,
    ]


def test_identifier_sample_of_long_table_keeps_other_columns():
    rows = pd.Series(range(25_000)).astype(str)
    date_strings = ["01/02/2024"] * 24_999 + ["13/02/2024"]
    columns = {"code": "A" + rows, "x": rows + ".5", "sold": date_strings, "c": "c" + rows.str[-1], "y": rows}
    table = Table("a", pa.table({name: list(raw_values) for name, raw_values in columns.items()}))
    data = build_dataset("a", table, ColumnSettings())
    assert (list(data.X), data.X["x"].iloc[-1], np.ptp(data.X["sold"])) == (["x", "sold", "c"], 24_999.5, 12)
    assert has_note(data, "identifiers", "'code'")


def test_target_na_among_uppercase_codes_is_class(load_columns):
    data = load_columns({"y": ["NA", "EU", "APAC", "EU"] * 5})
    assert (data.labels, len(data.y)) == (("APAC", "EU", "NA"), ROW_COUNT)


@pytest.mark.parametrize("marker", ["NA", "null", "n/a"])
@pytest.mark.parametrize("classes", [["YES", "NO"], ["oak", "elm"]])
def test_target_ambiguous_missing_marker_requires_setting(marker, classes, load_columns):
    column = {"y": [*classes, *classes, marker] * 4}
    with pytest.raises(UserError, match=r"dataset\.not_missing.*dataset\.missing"):
        load_columns(column)
    assert len(load_columns(column, missing=marker).y) == 16
    assert marker in load_columns(column, not_missing=marker).labels
    assert marker in load_columns(column, nominal="y").labels


@pytest.mark.parametrize("values", [["a", "b", "?", ""], [0, 1, "NA", ""], [True, False, "NA", ""]])
@pytest.mark.parametrize("task", [None, "classification"])
def test_target_unambiguous_missing_marker_drops_rows(values, task, load_columns):
    assert len(load_columns({"y": values * 5}, task=task).y) == 10


def test_target_none_among_numbers_requires_setting(load_columns):
    column = {"y": ["none", 1, 2, 3] * 5}
    with pytest.raises(UserError, match=r"'none'.*dataset\.missing"):
        load_columns(column)
    assert len(load_columns(column, missing="none").y) == 15
    assert len(load_columns(column, task="classification").labels) == 4


def test_target_case_variants_require_setting(load_columns):
    column = {"y": ["AAA", "Aaa", "BBB", "AAA"] * 5}
    with pytest.raises(UserError, match=r"'AAA', 'Aaa'.*dataset\.ignore_case.*dataset\.nominal"):
        load_columns(column)
    assert load_columns(column, nominal="y").labels == ("AAA", "Aaa", "BBB")
    assert load_columns(column, ignore_case="y").labels == ("AAA", "BBB")


def test_group_named_na_is_one_group(load_columns):
    assert len(set(load_columns({"g": ["NA", "EU"] * 10}, group="g").groups)) == 2


def test_leading_zeros_are_categories_unless_numeric(load_columns):
    codes = ["01234", "1234", "90210", ""] * 5
    assert list(load_columns({"zip": codes}).X["zip"].cat.categories) == ["01234", "1234", "90210"]
    assert load_columns({"zip": codes}, numeric="zip").X["zip"][0] == 1234
    assert load_columns({"y": codes}).labels == ("01234", "1234", "90210")
    assert load_columns({"y": codes}, task="regression").y[0] == 1234


@pytest.mark.parametrize(
    ("times", "date_format"),
    [
        (["2020.1", "2020.2", "2020.10", "2021.1"], "%Y.%m"),
        (["11.2020", "12.2020", "01.2021", "02.2021"], "%m.%Y"),
        (["15012020", "01022020", "20032020", "02012021"], "%d%m%Y"),
        ([15012020, 1022020, 20032020, 2012021], "%d%m%Y"),
        (["150120", "010220", "200320", "020121"], "%d%m%y"),
    ],
)
def test_time_dates_written_as_numbers_require_format(times, date_format, load_columns):
    column = {"t": times * 5}
    with pytest.raises(UserError, match=r"dataset\.date_format.*dataset\.numeric"):
        load_columns(column, time="t")
    assert (np.diff(load_columns(column, time="t", date_format=date_format).order[:4]) > 0).all()
    assert load_columns(column, time="t", numeric="t").order[0] == float(times[0])


@pytest.mark.parametrize("times", [[20200115, 20210102], [2020.25, 2020.5], ["2020.01", "2020.10"], [1, 2]])
def test_time_unambiguous_numbers_need_no_format(times, load_columns):
    assert load_columns({"t": times * 10}, time="t").order[:2].tolist() == list(map(float, times))


def test_row_counter_is_not_input_by_default(load_file_content):
    rows = "".join(f"{row + 1},{row % 3}.5,{'oak' if row < 10 else 'elm'}\n" for row in range(ROW_COUNT))
    assert list(load_file_content(rows, header=False).X) == ["column2"]
    assert list(load_file_content(rows, header=False, keep="column1").X) == ["column1", "column2"]
    with pytest.raises(UserError, match=r"'obs' counts the rows.*dataset\.drop"):
        load_file_content("obs,x,tree\n" + rows)
    assert list(load_file_content("obs,x,tree\n" + rows, keep="obs").X) == ["obs", "x"]


def test_row_counter_in_shuffled_file_raises_only_if_it_orders_classes(load_file_content):
    def make_content(get_class):
        return "".join(f"{row + 1},{row % 3}.5,{get_class(row)}\n" for row in np.arange(20) * 7 % 20)

    with pytest.raises(UserError, match=r"'column1' counts the rows.*dataset\.drop"):
        load_file_content(
            make_content(lambda row: "" if row == 3 else "oak" if row < 10 else "elm"), header=False
        )
    dataset = load_file_content(make_content(lambda row: "oak" if row % 2 else "elm"), header=False)
    assert list(dataset.X) == ["column1", "column2"]


def test_time_unpadded_week_numbers_raise(load_columns):
    weeks = {"t": ["2020.2", "2020.9", "2020.20", "2020.35"] * 5}
    with pytest.raises(UserError, match=r"'2020\.20'.*dataset\.numeric"):
        load_columns(weeks, time="t")
    assert load_columns(weeks, time="t", numeric="t").order[2] == 2020.2
    padded = load_columns({"t": ["2020.02", "2020.09", "2020.20", "2020.35"] * 5}, time="t")
    assert (np.diff(padded.order[:4]) > 0).all()


@pytest.mark.parametrize("settings", [{"label_separator": True}, {"date_format": ["a"]}, {"drop": {"a": 1}}])
def test_settings_wrong_type_is_rejected(settings):
    with pytest.raises(UserError, match=f"dataset.{next(iter(settings))} must be"):
        ColumnSettings.from_config(**settings)


@pytest.mark.parametrize("date_format", [None, "%d/%m/%Y"])
def test_dotted_times_are_categories_like_colon_times(date_format, load_columns):
    times = [f"{hour:02}.{minute:02}.00" for hour in (0, 7, 13, 18, 23) for minute in (0, 10)] * 2
    dotted = load_columns({"clock": times}, date_format=date_format)
    assert dotted.X["clock"].tolist() == times
    with_colons = load_columns({"clock": [time.replace(".", ":") for time in times]}, date_format=date_format)
    assert dotted.X["clock"].cat.codes.equals(with_colons.X["clock"].cat.codes)


def test_dotted_dates_with_one_invalid_value_are_not_times(load_columns):
    dates = [*DAYS[1:].strftime("%d.%m.%y"), "00.00.00"]
    with pytest.raises(UserError, match=r"'00.00.00' cannot be read"):
        load_columns({"sold": dates}, date_format="%d.%m.%y")


@pytest.mark.parametrize("sentence", ["今天的小麦价格上涨了", "きょうは小麦がたかい", "วันนี้ข้าวสาลีแพง"])
def test_documents_in_script_without_spaces_are_detected(sentence, load_columns):
    documents = [f"{sentence}{row}" for row in INTEGERS]
    names = [f"王小{chr(ord('明') + row)}" for row in INTEGERS]
    assert load_columns({"name": names, "review": documents}, drop="base").X.tolist() == documents
