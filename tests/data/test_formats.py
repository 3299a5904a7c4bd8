"""Each file format gives the values of the reference table."""

import bz2
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaffit.data import limits
from leaffit.errors import UserError

FRAME = pd.DataFrame(
    {"load": [100.5, 9.5, 20.25, 3.5], "speed": [1, 0, 30, 2], "wear": [7.25, -12.5, 0.5, 41.75]}
)
CSV = FRAME.to_csv(index=False)
LIBSVM = "7.25 1:100.5 2:1\n-12.5 1:9.5\n0.5 1:20.25 2:30\n41.75 1:3.5 2:2\n"
R_TABLE = '"load" "speed" "wear"\n"1" 100.5 1 7.25\n"2" 9.5 0 -12.5\n"3" 20.25 30 0.5\n"4" 3.5 2 41.75\n'
TAGGED_ARFF = (
    "@attribute tag unknown\n"
    + "".join(f"@attribute {name} real\n" for name in FRAME)
    + "@data\n"
    + FRAME.to_csv(header=False)
)


def create_zip(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


FILES = {
    "aligned.dat": (FRAME.to_string(index=False), {}),
    "aligned_headerless.dat": (FRAME.to_string(index=False, header=False), {"header": False}),
    "aligned_explicit.dat": (FRAME.to_string(index=False), {"delimiter": "space"}),
    "r_spaces.txt": (R_TABLE, {}),
    "r_tabs.tsv": (R_TABLE.replace(" ", "\t"), {}),
    "r_unquoted.txt": (R_TABLE.replace('"', ""), {"row_names": True}),
    "sparse.txt": (LIBSVM, {}),
    "commented.libsvm": ("# parts\n" + LIBSVM, {}),
    "sparse.bz2": (bz2.compress(LIBSVM.encode()), {}),
    "parts.csv.xz": (lzma.compress(CSV.encode()), {}),
    "single.zip": (create_zip({"data/parts.csv": CSV, "__MACOSX/data/._parts.csv": "x"}), {}),
    "several.zip": (create_zip({"parts.names": "x", "parts.data": CSV}), {"member": "parts.data"}),
    "parts.jsonl": (FRAME.to_json(orient="records", lines=True), {}),
    # Written by xlwt from the values of FRAME.
    "parts.xls": (Path(__file__).with_name("parts.xls").read_bytes(), {}),
    "tagged.arff": (TAGGED_ARFF, {"drop": "tag"}),
}


@pytest.mark.parametrize("file_name", FILES)
def test_load_each_format_matches_reference(file_name, load_file_content):
    content, settings = FILES[file_name]
    dataset = load_file_content(content, file_name, **settings)
    np.testing.assert_array_equal(np.column_stack([dataset.X, dataset.y]), FRAME)


@pytest.mark.parametrize(
    ("file_name", "setting"),
    [("r_unquoted.txt", "row_names"), ("several.zip", "member"), ("tagged.arff", "drop")],
)
def test_load_without_required_setting_error_names_it(file_name, setting, load_file_content):
    with pytest.raises(UserError, match=rf"dataset\.{setting}"):
        load_file_content(FILES[file_name][0], file_name)


@pytest.mark.parametrize(
    ("file_name", "setting", "value"),
    [
        ("sparse.txt", "delimiter", "space"),
        ("parts.jsonl", "header", False),
        ("aligned.dat", "sheet", "parts"),
        ("aligned.dat", "member", "parts.csv"),
        ("aligned.dat", "row_names", True),
    ],
)
def test_load_inapplicable_setting_raises(file_name, setting, value, load_file_content):
    with pytest.raises(UserError, match=rf"dataset\.{setting}"):
        load_file_content(FILES[file_name][0], file_name, **{setting: value})


def test_aligned_quoted_last_column_after_tab_is_split(load_file_content):
    content = '18.0   8   307.5\t"big  car"\n9.5    4   98.0 \t"small car"\n15.0   6   120.5\t"big  car"\n'
    dataset = load_file_content(content, "cars.data", header=False, target="column1")
    assert dataset.X["column3"].tolist() == [307.5, 98, 120.5]
    assert dataset.X["column4"].tolist() == ["big  car", "small car", "big  car"]


def test_csv_one_long_row_error_omits_row_names_hint(load_file_content):
    with pytest.raises(UserError, match="more cells") as error:
        load_file_content(CSV + "1,2,3,4\n")
    assert "row_names" not in str(error.value)


def test_aligned_blank_value_raises(load_file_content):
    with pytest.raises(UserError, match=r"row 2 .* fewer than 3"):
        load_file_content(
            "  a   b    y\n  1   2  0.5\n  3      1.5\n  5   6  2.5\n", "a.dat", delimiter="space"
        )


def test_single_spaces_empty_value_is_missing(load_file_content):
    dataset = load_file_content("a b y\n1 2 0.5\n3  1.5\n5 6 2.5\n", delimiter="space")
    np.testing.assert_array_equal(dataset.X["b"], [2, np.nan, 6])


def test_libsvm_label_lists_give_multilabel_target(load_file_content):
    dataset = load_file_content("1,3 0:0.5 2:1\n3 1:2\n", "a.txt")
    assert (list(dataset.X), dataset.labels) == (["x0", "x1", "x2"], ("1", "3"))
    assert dataset.y.tolist() == [[1, 1], [0, 1]]


def test_libsvm_query_ids_give_groups(load_file_content):
    dataset = load_file_content("0.5 qid:7 1:2\n1.5 qid:7 1:3\n2.5 qid:9 1:4\n", "a.txt", group="qid")
    assert (list(dataset.X), dataset.groups.tolist()) == (["x1"], [0, 0, 1])


def test_libsvm_index_over_column_limit_raises(load_file_content):
    with pytest.raises(UserError, match="columns and the limit"):
        load_file_content("1 1:2 2000000000:1\n", "a.txt")


def test_jsonl_nested_and_absent_keys_become_columns(load_file_content):
    dataset = load_file_content(
        '{"a": {"b": 1}, "y": 0.5}\n{"c": "x", "d": null, "y": 1.5}\n', "a.jsonl", target="y"
    )
    assert list(dataset.X) == ["a.b", "c"]
    np.testing.assert_array_equal(dataset.X["a.b"], [1, np.nan])


def test_zip_member_with_parent_path_is_not_written_there(load_file_content, tmp_path):
    dataset = load_file_content(create_zip({f"../..{tmp_path}/outside.csv": CSV}), "a.zip")
    assert dataset.name == "outside"
    assert not (tmp_path / "outside.csv").exists()


@pytest.fixture
def corpus_directory(tmp_path):
    documents = {"2/a.txt": "rain", "10/a.txt": "ship", "10/b": "port", "10/.DS_Store": "x", "README": "x"}
    for name, content in documents.items():
        path = tmp_path / "corpus" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    return tmp_path / "corpus"


def test_directory_per_class_gives_labelled_documents(corpus_directory, load_dataset_config):
    dataset = load_dataset_config("file", path=corpus_directory)
    assert dataset.X.tolist() == ["ship", "port", "rain"]
    assert [dataset.labels[code] for code in dataset.y] == ["10", "10", "2"]
    assert "'README'" in dataset.notes[0]


def test_directory_nested_subdirectory_raises(corpus_directory, load_dataset_config):
    (corpus_directory / "2" / "more").mkdir()
    with pytest.raises(UserError, match="CLASS/DOCUMENT"):
        load_dataset_config("file", path=corpus_directory)


def test_directory_size_over_limit_raises(corpus_directory, load_dataset_config, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 11)
    with pytest.raises(UserError, match="more than the limit"):
        load_dataset_config("file", path=corpus_directory)
