import copy
import io
import json
import pickle
import threading
from pkgutil import resolve_name
from zipfile import ZipFile

import joblib
import mlflow
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import leaffit
from leaffit.conversion.model import ConvertingModel
from leaffit.conversion.spec import ColumnSpec
from leaffit.evaluation.neutral_names import NeutralNameEncoder
from leaffit.models.persistence.schema import OBJECT_TYPES, RECORD_ARRAY_TYPES
from leaffit.models.text.bayes import NaiveBayes, ReweightedNaiveBayes
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.logistic import SampledLogistic, TransductiveLogistic
from leaffit.models.text.model import TextModel, TransductiveTextModel
from leaffit.models.text.neighbours import NeighbourVote
from leaffit.models.text.scorer import PerTopic
from leaffit.models.text.transductive_loss import TransductiveLossLogistic
from leaffit.models.text.tuning import TunedScorer
from leaffit.store.sources import collect_sources
from leaffit.tracking.logged_model import write_mlflow_model

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "area": np.where(RNG.random(80) < 0.1, np.nan, RNG.normal(size=80)),
        "colour": RNG.choice(["red", "green", None], 80),
        "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 900, 80), "D"),
    }
)
TARGET = FRAME["area"].fillna(0).abs() + 3 * (FRAME["colour"] == "red")
MATRIX = RNG.normal(size=(80, 2))
TEXTS = ["wheat crop grows", "oil price falls", "wheat crop exports", "oil price rises", "port", "ship"]
REGRESSION, CLASSIFICATION = (FRAME, TARGET), (FRAME, pd.qcut(TARGET, 3, ["a", "b", "c"]))
NUMERIC, TEXT = (MATRIX, TARGET), (TEXTS, [{"grain"}, {"crude"}, {"grain"}, {"crude"}, {"ship"}, set()])
CASES = {
    "linear": (leaffit.LinearRegressor(), REGRESSION),
    "tree": (leaffit.ModelTreeRegressor(prune=False), REGRESSION),
    "m5p": (leaffit.M5PRegressor(), NUMERIC),
    "forest": (leaffit.ForestRegressor(n_estimators=3, oob_score=True), REGRESSION),
    "model_tree_classifier": (leaffit.ModelTreeClassifier(), CLASSIFICATION),
    "forest_classifier": (leaffit.ForestClassifier(n_estimators=3, oob_score=True), CLASSIFICATION),
    "boosted": (leaffit.BoostedRegressor(leaffit.M5PRegressor(), n_estimators=2), REGRESSION),
    "boosted_ridge": (leaffit.BoostedRegressor(Ridge(), n_estimators=2), NUMERIC),
    "boosted_classifier": (leaffit.BoostedClassifier(n_estimators=2), CLASSIFICATION),
    "pipeline": (make_pipeline(StandardScaler(), leaffit.ModelTreeRegressor()), NUMERIC),
    "neutral_names": (
        make_pipeline(NeutralNameEncoder(), leaffit.LinearRegressor()),
        (FRAME.astype({"colour": "category"}), TARGET),
    ),
    "grid_search": (GridSearchCV(leaffit.LinearRegressor(), {"method": ["ols", "plr"]}, cv=2), NUMERIC),
    "converting": (
        ConvertingModel(Ridge(), (ColumnSpec("a", "number"), ColumnSpec("b", "number")), StandardScaler()),
        NUMERIC,
    ),
    "text_classifier": (leaffit.TextClassifier(folds=2), TEXT),
    "nb": (TextModel(TextFeatures(), NaiveBayes()), TEXT),
    "inb": (TextModel(TextFeatures(), ReweightedNaiveBayes()), TEXT),
    "knn": (TextModel(TextFeatures(pairs=True), NeighbourVote()), TEXT),
    "sblr": (TextModel(TextFeatures(), SampledLogistic()), TEXT),
    "tsblr": (TransductiveTextModel(TextFeatures(), TransductiveLogistic()), TEXT),
    "tuned": (TextModel(TextFeatures(), TunedScorer(TransductiveLossLogistic(), {"epochs": [1, 2]})), TEXT),
    "factors": (TextModel(TextFeatures(), PerTopic(LogisticRegression()), TruncatedSVD(2)), TEXT),
}


class ShiftedRegressor(leaffit.LinearRegressor):
    def __init__(self, shift=1.0):
        super().__init__()
        self.shift = shift

    def predict(self, X):
        return super().predict(X) + self.shift


class LockedRegressor(leaffit.LinearRegressor):
    def __getstate__(self):
        state = super().__getstate__()
        del state["lock"]
        return state


class MeanRegressor(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = float(np.mean(y))
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    """A fitted model that has predicted once, which fills its caches, and its inputs."""
    estimator, (X, y) = CASES[request.param]
    model = clone(estimator).fit(X, y)
    model.predict(X)
    return model, X


@pytest.fixture(params=["file", "pickle"])
def round_trip(request, tmp_path):
    def copy_through_file(model):
        trusted = leaffit.save_model(model, tmp_path / "model.leaffit")
        return leaffit.load_model(tmp_path / "model.leaffit", trusted)

    return copy_through_file if request.param == "file" else lambda model: pickle.loads(pickle.dumps(model))


def assert_same_outputs(actual, expected, X):
    assert type(actual) is type(expected)
    assert repr(actual) == repr(expected)
    assert vars(actual).keys() == vars(expected).keys()
    for method in ("predict", "predict_proba", "decision_function"):
        if hasattr(expected, method):
            np.testing.assert_array_equal(
                getattr(actual, method)(X), getattr(expected, method)(X), strict=True
            )


def read_members(data):
    """Return the contents of a zip archive and of the archives in it, by name."""
    with ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name, content in list(members.items()):
        if content.startswith(b"PK"):
            members |= {f"{name}/{inner}": value for inner, value in read_members(content).items()}
            del members[name]
    return members


def assert_no_internal_path(content):
    for path in (b"leaffit.models", b"leaffit.conversion", b"leaffit.evaluation", b"leaffit.kernels"):
        assert path not in content


def test_save_model_fitted_model_loads_with_same_outputs_and_only_schema_names(fitted, tmp_path):
    model, X = fitted
    path = tmp_path / "model.leaffit"
    trusted = leaffit.save_model(model, path)
    assert trusted == [] or isinstance(model, GridSearchCV)
    assert_same_outputs(leaffit.load_model(path, trusted), model, X)
    members = read_members(path.read_bytes())
    assert_no_internal_path(b"".join(members.values()))
    uncovered = []
    json.loads(members["model.json"], object_hook=lambda node: uncovered.extend(node.get("attributes", ())))
    assert not uncovered, "add these attributes to models/persistence/schema.py"


def test_pickle_fitted_model_loads_with_same_outputs_and_no_internal_path(fitted, tmp_path):
    model, X = fitted
    assert_no_internal_path(pickle.dumps(model))
    joblib.dump(model, tmp_path / "model.joblib")
    memory_mapped = joblib.load(tmp_path / "model.joblib", mmap_mode="r")
    for restored in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), memory_mapped):
        assert_same_outputs(restored, model, X)


def test_schema_covers_every_public_estimator_and_record_field():
    classes = {resolve_name(stored_type.path) for stored_type in OBJECT_TYPES.values()}
    assert {getattr(leaffit, name) for name in leaffit.__all__ if name[0].isupper()} <= classes
    assert sorted(leaffit.__all__) == sorted(leaffit._HOMES)
    for stored_type in RECORD_ARRAY_TYPES.values():
        assert set(stored_type.fields.values()) == set(resolve_name(stored_type.path).names)


def test_round_trip_tree_keeps_inspection_outputs(round_trip):
    model = leaffit.ModelTreeRegressor().fit(*REGRESSION)
    restored = round_trip(model)
    assert restored.to_text() == model.to_text()
    pd.testing.assert_frame_equal(restored.contributions(FRAME), model.contributions(FRAME))
    np.testing.assert_array_equal(restored.feature_importances_, model.feature_importances_)


def test_round_trip_unfitted_estimator_keeps_parameters(round_trip):
    tree = leaffit.ModelTreeRegressor(ridge=np.float32(2), selection=float("inf"))
    restored = round_trip(leaffit.ForestRegressor(tree, random_state=np.random.RandomState(3)))
    assert restored.estimator.get_params() == tree.get_params()
    assert restored.random_state.randint(1000) == np.random.RandomState(3).randint(1000)
    with pytest.raises(NotFittedError):
        restored.predict(MATRIX)


@pytest.mark.parametrize("estimator", [ShiftedRegressor(5.0), MeanRegressor()])
def test_round_trip_user_class_keeps_class_and_attributes(round_trip, estimator):
    model = make_pipeline(StandardScaler(), clone(estimator)).fit(*NUMERIC)
    assert_same_outputs(round_trip(model), model, MATRIX)


def test_round_trip_external_object_keeps_pandas_attributes(round_trip):
    model = MeanRegressor()
    model.frame_ = FRAME.assign(grade=CLASSIFICATION[1], note="a", flag=True).set_index(["note", "flag"])
    model.series_ = pd.Series([1, "a"], index=["x", "y"], name="mixed")
    restored = round_trip(model)
    pd.testing.assert_frame_equal(restored.frame_, model.frame_)
    pd.testing.assert_series_equal(restored.series_, model.series_)


def test_pickle_subclass_can_drop_its_own_attribute():
    model = LockedRegressor().fit(*NUMERIC)
    model.lock = threading.Lock()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(MATRIX), model.predict(MATRIX))


def test_round_trip_keeps_set_output_and_metadata_requests(round_trip):
    features = round_trip(TextFeatures().set_output(transform="pandas"))
    with pytest.raises(ValueError, match="Pandas output"):
        features.fit_transform(TEXTS)
    with sklearn.config_context(enable_metadata_routing=True):
        model = round_trip(leaffit.LinearRegressor().set_fit_request(sample_weight="exposure"))
        assert clone(model).get_metadata_routing().fit.requests == {"sample_weight": "exposure"}


@pytest.mark.parametrize("estimator", [leaffit.M5PRegressor(), ShiftedRegressor(), Ridge()])
def test_write_mlflow_model_loads_in_both_flavors(estimator, tmp_path):
    specs = (ColumnSpec("a", "number"), ColumnSpec("b", "number"))
    model = ConvertingModel(clone(estimator), specs).fit(*NUMERIC)
    write_mlflow_model(model, tmp_path / "model")
    assert_same_outputs(mlflow.sklearn.load_model(str(tmp_path / "model")), model, MATRIX)
    predictions = mlflow.pyfunc.load_model(str(tmp_path / "model")).predict(MATRIX)
    np.testing.assert_array_equal(predictions, model.predict(MATRIX))
    assert_no_internal_path(b"".join(read_members((tmp_path / "model/model.skops").read_bytes()).values()))


def test_load_model_logged_file_uses_only_the_callers_trust(tmp_path):
    model = ShiftedRegressor().fit(*NUMERIC)
    write_mlflow_model(model, tmp_path / "model")
    with pytest.raises(ValueError, match=r"trusted=.*ShiftedRegressor"):
        leaffit.load_model(tmp_path / "model/model.skops")
    assert_same_outputs(leaffit.load_model(tmp_path / "model/model.skops", [ShiftedRegressor]), model, MATRIX)


def test_job_key_sources_exclude_the_persistence_package():
    modules = collect_sources(["leaffit.BoostedRegressor", "leaffit.TextClassifier"])
    assert "leaffit.pickling" in modules
    assert not [name for name in modules if name.startswith("leaffit.models.persistence")]
