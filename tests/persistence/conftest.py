import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DATA_DIRECTORY = Path(__file__).parent / "data"


class ReleasedOutput:
    """An extracted copy of the archive that make_released_output.py writes."""

    def __init__(self, directory):
        with tarfile.open(DATA_DIRECTORY / "released_output.tar.xz") as archive:
            archive.extractall(directory, filter="data")
        self.directory, self.output = directory, directory / "results"
        self.tracking_uri = f"sqlite:///{self.output}/.mlflow/mlflow.db"
        self.expected = json.loads((directory / "expected.json").read_text())

    def get_model_directory(self, run_id):
        return self.output / ".mlflow" / "artifacts" / run_id / "artifacts" / "model"

    def find_run_id(self, method):
        return next(run_id for run_id, entry in self.expected.items() if entry["method"] == method)

    def read_inputs(self, dataset):
        X = pd.read_parquet(self.directory / f"{dataset}.parquet")
        return X.iloc[:, 0] if dataset == "news" else X

    def keep_models(self, *methods):
        """Delete the other models, to shorten a test; return the remaining run ids."""
        run_ids = [self.find_run_id(method) for method in methods]
        for run_id in self.expected.keys() - run_ids:
            for path in self.get_model_directory(run_id).iterdir():
                path.unlink()
        return run_ids

    def delete_result_directories(self):
        """Leave only the MLflow store, so that a test of the models does not upgrade every run too."""
        shutil.rmtree(self.output / "adhoc")

    def assert_same_outputs(self, model, run_id, methods=None):
        entry = self.expected[run_id]
        for method in methods or entry["outputs"]:
            actual = getattr(model, method)(self.read_inputs(entry["dataset"]))
            expected = np.array(entry["outputs"][method])
            if expected.dtype.kind == "f":
                # Allows for another CPU's rounding; the text models compute in float32.
                tolerance = 1e-4 if entry["dataset"] == "news" else 1e-9
                np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=entry["method"])
            else:
                assert actual.tolist() == expected.tolist(), entry["method"]


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A copy that the test may modify."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return ReleasedOutput(tmp_path)


@pytest.fixture(scope="session")
def shared_released(tmp_path_factory):
    """A read-only copy."""
    return ReleasedOutput(tmp_path_factory.mktemp("released"))
