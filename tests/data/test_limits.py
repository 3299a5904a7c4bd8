import gzip

import openpyxl
import pandas as pd
import pytest

from leaffit.data import limits
from leaffit.errors import UserError

FRAME = pd.DataFrame({"a": range(30), "b": [f"level{n % 15}" for n in range(30)], "y": list("abc") * 10})


@pytest.fixture(params=["csv", "csv.gz", "parquet", "zip", "csv.xz", "csv.bz2", "jsonl", "xlsx", "arff"])
def path(request, tmp_path):
    path = tmp_path / f"table.{request.param}"
    if request.param == "arff":
        header = "@attribute a real\n@attribute b string\n@attribute y {a,b,c}\n@data\n"
        path.write_text(header + FRAME.to_csv(index=False, header=False))
    elif request.param == "jsonl":
        FRAME.to_json(path, orient="records", lines=True)
    else:
        {"parquet": FRAME.to_parquet, "xlsx": FRAME.to_excel}.get(request.param, FRAME.to_csv)(
            path, index=False
        )
    return path


@pytest.mark.parametrize(
    ("limit", "table_size", "message"),
    [
        ("MAX_ROWS", 30, "more than 29 rows"),
        ("MAX_CELLS", 90, "more than 29 rows"),
        ("MAX_COLUMNS", 3, "3 columns"),
        ("MAX_CATEGORIES", 15, "'b' has 15 categories"),
        ("MAX_CLASSES", 3, "'y' has 3 classes"),
    ],
)
def test_limit_exceeded_by_one_raises(limit, table_size, message, path, load_dataset_config, monkeypatch):
    monkeypatch.setattr(limits, limit, table_size)
    assert len(load_dataset_config("file", path=path).y) == 30
    monkeypatch.setattr(limits, limit, table_size - 1)
    with pytest.raises(UserError, match=message):
        load_dataset_config("file", path=path)


def test_uncompressed_size_over_limit_raises(path, load_dataset_config, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    with pytest.raises(UserError, match="unpacks to more than"):
        load_dataset_config("file", path=path)


def test_line_length_over_limit_raises(load_file_content):
    with pytest.raises(UserError, match="a line of over"):
        load_file_content(gzip.compress(b"1" * 2 * limits.MAX_LINE_BYTES, 1), "a.csv.gz")


def test_workbook_cell_count_over_limit_raises(tmp_path, load_dataset_config):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["CV600000"] = "x"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="CV600000"):
        load_dataset_config("file", path=tmp_path / "a.xlsx")
