import io
import json
import pickle
import sys
from zipfile import ZipFile

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

import leaffit
from leaffit.models.text.features import TextFeatures

X = np.random.default_rng(0).normal(size=(200, 2))
Y = np.abs(X[:, 0]) * 5 + X[:, 1]


class ModelFile:
    """A saved model whose manifest and members a test can edit."""

    def __init__(self, model, path):
        leaffit.save_model(model, path)
        with ZipFile(path) as archive:
            self.members = {name: archive.read(name) for name in archive.namelist()}
        self.path, self.manifest = path, json.loads(self.members["model.json"])

    def edit_array(self, name, edit):
        buffer = io.BytesIO()
        np.save(buffer, edit(np.load(io.BytesIO(self.members[name]))))
        self.members[name] = buffer.getvalue()

    def load(self, trusted=()):
        with ZipFile(self.path, "w") as archive:
            for name, content in (self.members | {"model.json": json.dumps(self.manifest)}).items():
                archive.writestr(name, content)
        return leaffit.load_model(self.path, trusted)


@pytest.fixture
def forest_file(tmp_path):
    return ModelFile(leaffit.ForestRegressor(n_estimators=2).fit(X, Y), tmp_path / "model.leaffit")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:100] + bytes(20) + data[120:],
        lambda data: pickle.dumps([1]),
        lambda data: data.replace(b"model.json", b"other.json"),
    ],
    ids=["empty", "truncated", "overwritten", "pickle", "other zip"],
)
def test_load_model_damaged_or_foreign_file_raises_with_path(forest_file, damage):
    forest_file.path.write_bytes(damage(forest_file.path.read_bytes()))
    with pytest.raises(ValueError, match=r"model\.leaffit is damaged or is not a leaffit model"):
        leaffit.load_model(forest_file.path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest.update(version=99),
        lambda manifest: manifest["model"].update(type="future_regressor"),
        lambda manifest: manifest["model"]["parameters"].update(future_parameter=1),
    ],
)
def test_load_model_newer_file_raises_with_upgrade_hint(forest_file, edit):
    edit(forest_file.manifest)
    with pytest.raises(ValueError, match="upgrade leaffit"):
        forest_file.load()


@pytest.mark.parametrize(
    ("array", "column", "offset", "message"),
    [
        ("nodes", "right_offset", 1000, "right_offset"),
        ("nodes", "right_offset", -1, "right_offset"),
        ("nodes", "threshold", np.nan, "threshold -inf"),
        ("nodes", "term_count", 1000, "term index"),
        ("nodes", "first_term", 10_000, "term index"),
        ("nodes", "feature", 2, "right_offset"),
        ("nodes", "subset", 1, "a leaf must have subset 0"),
        ("nodes", "depth", np.int64(2**40), "depth"),
        ("members", "first_subset", 1, "first_subset"),
        ("terms", "feature", 2, "term feature"),
        ("members", "root", 10_000, "tree root"),
        ("members", "first_term", -1, "first_term"),
        ("members", "output", 1, "tree output"),
    ],
)
def test_load_model_out_of_range_tree_array_raises(forest_file, array, column, offset, message):
    columns = forest_file.manifest["model"]["fields"]["ensemble"]["fields"][array]["columns"]
    forest_file.edit_array(columns[column], lambda values: values + offset)
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        forest_file.load()


def test_load_model_out_of_range_split_feature_raises(forest_file):
    columns = forest_file.manifest["model"]["fields"]["ensemble"]["fields"]["nodes"]["columns"]
    forest_file.edit_array(columns["feature"], lambda values: np.where(values < 0, values, 2))
    with pytest.raises(ValueError, match="split feature"):
        forest_file.load()


def test_load_model_bitset_beyond_subsets_raises(forest_file):
    columns = forest_file.manifest["model"]["fields"]["ensemble"]["fields"]["nodes"]["columns"]
    forest_file.edit_array(columns["subset"], lambda values: (np.arange(len(values)) == 0).astype(np.uint32))
    with pytest.raises(ValueError, match="subset is out of range"):
        forest_file.load()


def test_load_model_stored_cache_raises(forest_file):
    forest_file.manifest["model"]["fields"]["ensemble"]["attributes"] = {"_comparison_table": None}
    with pytest.raises(ValueError, match=r"damaged.*must not store"):
        forest_file.load()


def test_load_model_short_idf_raises(tmp_path):
    file = ModelFile(TextFeatures().fit(["a b"]), tmp_path / "model.leaffit")
    file.edit_array(file.manifest["model"]["fields"]["idf"]["data"], lambda values: values[:1])
    with pytest.raises(ValueError, match="one value per term"):
        file.load()


def test_load_model_array_of_pickles_raises(forest_file):
    forest_file.edit_array("arrays/0.npy", lambda values: values.astype(object))
    with pytest.raises(ValueError, match="allow_pickle=False"):
        forest_file.load()


def test_save_model_out_of_range_histogram_tree_fails_load_check(tmp_path):
    model = HistGradientBoostingRegressor(max_iter=1).fit(X, Y)
    model._predictors[0][0].nodes["left"][0] = 10_000
    with pytest.raises(ValueError, match="histogram tree child"):
        leaffit.save_model(model, tmp_path / "model.leaffit")


def test_load_model_untrusted_type_raises_until_trusted(tmp_path):
    model = leaffit.BoostedRegressor(DecisionTreeRegressor(max_depth=1), n_estimators=1).fit(X, Y)
    file = ModelFile(model, tmp_path / "model.leaffit")
    with pytest.raises(ValueError, match=r"pass trusted=\['sklearn.tree._tree.Tree'\]"):
        file.load()
    np.testing.assert_array_equal(file.load(["sklearn.tree._tree.Tree"]).predict(X), model.predict(X))
    file.manifest["required_trust"] = []
    with pytest.raises(ValueError, match=r"sklearn\.tree\._tree\.Tree"):
        file.load()


def test_load_model_untrusted_subclass_is_not_imported(forest_file, tmp_path, monkeypatch):
    (tmp_path / "untrusted_module.py").write_text("class Forest: ...")
    monkeypatch.syspath_prepend(tmp_path)
    forest_file.manifest["model"]["subclass"] = "untrusted_module.Forest"
    with pytest.raises(ValueError, match="pass trusted="):
        forest_file.load()
    assert "untrusted_module" not in sys.modules


def test_save_model_unserializable_part_keeps_existing_file(forest_file):
    content = forest_file.path.read_bytes()
    with pytest.raises(ValueError, match="cannot save FunctionTransformer"):
        leaffit.save_model(FunctionTransformer(lambda X: X), forest_file.path)
    assert forest_file.path.read_bytes() == content


def test_save_model_failed_write_keeps_existing_file(forest_file, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError("No space left on device")

    content = forest_file.path.read_bytes()
    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        leaffit.save_model(leaffit.LinearRegressor(), forest_file.path)
    assert [path.read_bytes() for path in forest_file.path.parent.iterdir()] == [content]
