import gzip
import hashlib

import numpy as np
import pytest

from leaffit.data import tabular
from leaffit.errors import UserError

CONTENT = b"size,region,class\n1.5,NA,yes\n,,no\n2,EU,yes\n"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFFIT_DATA", str(tmp_path))
    path = tmp_path / "tables" / "classification" / "shops.csv.gz"
    path.parent.mkdir(parents=True)
    path.write_bytes(gzip.compress(CONTENT))
    return path


def test_load_reads_only_empty_cells_as_missing(path):
    dataset = tabular.load("shops", "classification", hashlib.sha256(CONTENT).hexdigest())
    np.testing.assert_array_equal(dataset.X["size"], [1.5, np.nan, 2])
    assert dataset.X["region"].cat.categories.tolist() == ["EU", "NA"]
    assert dataset.X["region"].cat.codes.tolist() == [1, -1, 0]
    assert (dataset.labels, dataset.y.tolist()) == (("no", "yes"), [1, 0, 1])


def test_load_with_other_checksum_raises(path):
    with pytest.raises(UserError, match=r"checksum .* dataset\.sha256=null"):
        tabular.load("shops", "classification", "0" * 64)


@pytest.mark.parametrize(
    ("content", "message"),
    [(gzip.compress(CONTENT)[:-9], "Cannot decompress"), (gzip.compress(b"x,y\n1,a\n2,\n"), "empty cells")],
    ids=["truncated", "missing target"],
)
def test_load_with_invalid_file_raises(path, content, message):
    path.write_bytes(content)
    with pytest.raises(UserError, match=message):
        tabular.load("shops", "classification")


def test_load_without_file_names_expected_path(load_dataset_config):
    with pytest.raises(UserError, match=r"LEAFFIT_DATA .* tables/regression/socmob\.csv\.gz"):
        load_dataset_config("socmob")
