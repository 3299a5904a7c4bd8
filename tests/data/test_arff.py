import gzip

import arff as liac
import numpy as np
import pandas as pd
import pytest

from leaffit.data.readers import arff, text
from leaffit.errors import UserError

LIAC_READABLE_SHAPES = {
    "weather.numeric": (14, 5),
    "iris": (150, 5),
    "labor": (57, 17),
    "ReutersGrain-test": (604, 2),
    "autompg": (398, 8),
    "abalone": (4177, 9),
    "titanic": (1309, 14),
    "Enron": (1702, 1054),
}
SHAPES = LIAC_READABLE_SHAPES | {
    "airline": (144, 2),
    "appleStocks2011": (153, 7),
    "FilterTest": (21, 7),
    "delta.ailerons": (7129, 6),
    "bank8FM": (8192, 9),
}
HEADER = (
    "@relation r\n@attribute 'a b' real\n@attribute c{x,'y, z','?'}\n@attribute y numeric % note\n@data\n"
)


@pytest.mark.parametrize("name", SHAPES)
def test_arff_real_file_keeps_all_rows(name, real_data, load_dataset_config):
    path = real_data / "formats" / f"{name}.arff"
    assert arff.parse_arff(path, "utf-8").data.shape == SHAPES[name]
    dataset = load_dataset_config("file", path=path, target={"titanic": "survived"}.get(name))
    missing_target_count = 1 if name == "FilterTest" else 0
    assert len(dataset.y) == SHAPES[name][0] - missing_target_count


@pytest.mark.parametrize("name", LIAC_READABLE_SHAPES)
def test_arff_real_file_matches_liac_arff(name, real_data):
    path = real_data / "formats" / f"{name}.arff"
    columns = [column.to_pylist() for column in arff.parse_arff(path, "utf-8").data.columns]
    assert [list(row) for row in zip(*columns, strict=True)] == liac.loads(path.read_text("utf-8"))["data"]


def test_arff_meka_labels_and_single_text_column_are_detected(real_data, load_dataset_config):
    enron = load_dataset_config("file", path=real_data / "formats" / "Enron.arff")
    assert (enron.task, enron.X.shape, enron.y.shape) == ("multilabel", (1702, 1001), (1702, 53))
    assert isinstance(
        load_dataset_config("file", path=real_data / "formats" / "ReutersGrain-test.arff").X, pd.Series
    )


@pytest.mark.parametrize("block_size", [120, 1 << 20])
def test_arff_mixed_dense_and_sparse_rows_parse_exactly(block_size, load_file_content, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block_size)
    rows = "1,x,1.5,\n% a comment\n\n'2' 'y, z' 2.5 % more\n?,?,3.5\n{1 '?', 2 4.5}\n{}\n" * 10
    data = load_file_content(gzip.compress((HEADER + rows).encode()), "a.arff.gz")
    np.testing.assert_array_equal(data.X["a b"], [1, 2, np.nan, 0, 0] * 10)
    assert data.X["c"].cat.add_categories("").fillna("").tolist() == ["x", "y, z", "", "?", "x"] * 10
    assert data.y.tolist() == [1.5, 2.5, 3.5, 4.5, 0] * 10


def test_arff_empty_sparse_row_gets_defaults(load_file_content):
    assert load_file_content(HEADER + "{2 1.5}\n{}\n1,x,2.5\n{0 1,2 3.5}\n", "a.arff").y.tolist() == [
        1.5,
        0,
        2.5,
        3.5,
    ]


def test_arff_dates_use_declared_format(load_file_content):
    header = "@attribute y real\n@attribute d date \"dd.MM.yyyy'T'HH:mm\"\n@data\n"
    assert load_file_content(header + "0.5,03.01.1970T12:00\n1.5,01.02.1970T00:00\n", "a.arff").X[
        "d"
    ].tolist() == [
        2.5,
        31,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,x,2\n1,x\n", "data row 2, '1,x', does not fit 3"),
        (HEADER + "1,w,2\n", "'c' does not allow 'w'"),
        (HEADER + "one,x,2\n", "'a b' does not allow 'one'"),
        (HEADER + "{5 1}\n", "index 5"),
        (HEADER, "no data rows"),
        ("@attribute bag relational\n@data\n", "relational"),
    ],
)
def test_arff_invalid_content_error_names_cause(content, message, load_file_content):
    with pytest.raises(UserError, match=message):
        load_file_content(content, "a.arff")
