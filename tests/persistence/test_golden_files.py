"""Committed files of every format version. A failure means that users' saved models no longer load."""

import io
import pickle
import re
import tarfile
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import leaffit
from leaffit.models.persistence.schema import FORMAT_VERSION, OBJECT_TYPES, RECORD_ARRAY_TYPES

DATA_DIRECTORY = Path(__file__).parent / "data"


def read_golden_files(version, suffix):
    with tarfile.open(DATA_DIRECTORY / f"format_{version}.tar.xz") as archive:
        members = [member for member in archive if member.name.endswith(suffix)]
        assert members
        return {Path(member.name).stem: archive.extractfile(member).read() for member in members}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_load_model_golden_file_gives_expected_outputs(version, shared_released):
    for run_id, content in read_golden_files(version, ".leaffit").items():
        model = leaffit.load_model(content, trusted=["sklearn.tree._tree.Tree"])
        shared_released.assert_same_outputs(model, run_id)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_unpickle_golden_file_gives_expected_outputs(version, shared_released):
    for run_id, content in read_golden_files(version, ".pickle").items():
        shared_released.assert_same_outputs(pickle.loads(content), run_id)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_load_model_golden_encoder_gives_expected_names(version):
    encoder = leaffit.load_model(read_golden_files(version, ".encoder")["neutral_names"])
    assert encoder.transform(pd.DataFrame({"site": ["west", "east"]})).to_dict("list") == {"x0": ["c1", "c0"]}


def test_load_model_golden_tuned_scorer_gives_expected_scores():
    model = leaffit.load_model(DATA_DIRECTORY / "format_1_tuned_scorer.leaffit")
    assert model.decision_function(["wheat"])[0] == pytest.approx([-3.6517, 2.7293], abs=1e-3)


def test_load_model_golden_estimator_trees_gives_expected_predictions():
    # One split on x, with a quadratic leaf on each side, fitted to x ** 2 + 5 * (x > 0) on [-1, 1].
    model = leaffit.load_model(DATA_DIRECTORY / "format_1_estimator_trees.leaffit")
    assert model.predict([[-0.5], [0.5]]) == pytest.approx([0.25, 5.25])


def test_load_model_golden_native_encoder_gives_expected_predictions():
    model = leaffit.load_model(DATA_DIRECTORY / "format_1_native_encoder.leaffit")
    X = pd.DataFrame(
        {"shop": ["c1", "c2"], "size": [0.5, None], "item": ["c3", "c30"], "income": [1.0, 90.0]}
    )
    assert model.predict(X) == pytest.approx([0.0746238, 1.1909607], abs=1e-6)


def test_golden_files_cover_every_stored_type():
    # A type that is added to a format version has a file of its own beside the archive.
    contents = [path.read_bytes() for path in DATA_DIRECTORY.glob(f"format_{FORMAT_VERSION}_*.leaffit")]
    contents += read_golden_files(FORMAT_VERSION, (".leaffit", ".encoder")).values()
    manifests = b"".join(ZipFile(io.BytesIO(content)).read("model.json") for content in contents)
    type_names = set(re.findall(r'"type": "(\w+)"', manifests.decode()))
    assert (OBJECT_TYPES | RECORD_ARRAY_TYPES).keys() <= type_names
