import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from leaffit.errors import UserError


@pytest.fixture
def user_data_directory(real_data, monkeypatch):
    monkeypatch.setenv("LEAFFIT_DATA", str(real_data))
    return real_data


def test_load_benchmark_dataset_matches_pandas(user_data_directory, load_dataset_config):
    paths = sorted(user_data_directory.glob("*/*.csv.gz"))
    assert len(paths) == 26
    for path in paths:
        data = load_dataset_config(path.name.removesuffix(".csv.gz"))
        expected = pd.read_csv(path, engine="pyarrow")
        target = expected.pop(expected.columns[-1])
        assert (data.task, list(data.X), data.notes) == (path.parent.name, list(expected), ())
        numeric = data.X.select_dtypes(float)
        np.testing.assert_array_equal(numeric, expected[numeric.columns])
        categorical = data.X.select_dtypes("category")
        np.testing.assert_array_equal(categorical.astype(str), expected[categorical.columns].astype(str))
        if data.labels:
            assert [data.labels[code] for code in data.y] == list(target.astype(str))
        else:
            np.testing.assert_array_equal(data.y, target)


def test_load_nominal_override_changes_dtypes(user_data_directory, load_dataset_config):
    assert list(load_dataset_config("autoMpg").X.select_dtypes("category")) == [
        "cylinders",
        "model",
        "origin",
    ]
    assert (load_dataset_config("autoMpg", nominal=[]).X.dtypes == "float64").all()
    assert load_dataset_config("abalone", nominal=[]).X["Sex"].dtype == "category"


def test_load_downloaded_arff_matches_user_csv(real_data, server, load_dataset_config, monkeypatch):
    server.routes["/delta.arff"] = (real_data / "formats" / "delta.ailerons.arff").read_bytes()
    downloaded = load_dataset_config("delta_ailerons", url=f"{server.url}/delta.arff")
    assert server.requests == ["/delta.arff"]
    monkeypatch.setenv("LEAFFIT_DATA", str(real_data))
    assert downloaded.fingerprint == load_dataset_config("delta_ailerons", url=None).fingerprint


def test_load_unavailable_dataset_error_names_expected_path(load_dataset_config, refusing_url):
    with pytest.raises(UserError, match=r"cpu_act is missing.*LEAFFIT_DATA.*regression/cpu_act.csv.gz"):
        load_dataset_config("cpu_act")
    with pytest.raises(UserError, match=r"cal_housing is missing.*regression/cal_housing.csv.gz"):
        load_dataset_config("cal_housing", url=f"{refusing_url}/cal.arff")


def test_load_corrupt_copy_error_names_file(tmp_path, monkeypatch, load_dataset_config):
    (tmp_path / "regression").mkdir()
    (tmp_path / "regression" / "pol.csv.gz").write_bytes(b"not gzip")
    monkeypatch.setenv("LEAFFIT_DATA", str(tmp_path))
    with pytest.raises(UserError, match=r"pol.csv.gz is not a valid"):
        load_dataset_config("pol")


def test_load_user_copy_avoids_slow_imports(user_data_directory):
    script = """
import sys
from leaffit.data import shipped
shipped.load("abalone", "regression")
print(*{"sklearn", "openml", "duckdb", "requests", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
