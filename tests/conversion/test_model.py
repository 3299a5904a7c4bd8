"""A final model predicts from its training file, however the file is read."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from leaffit.conversion.categories import UnseenCategoryWarning
from leaffit.conversion.model import ConvertingModel
from leaffit.conversion.tables import convert_table
from leaffit.data import files
from leaffit.data.dataset import Split
from leaffit.evaluation.final_model import fit_model
from leaffit.evaluation.job import EstimatorSpec, Job
from leaffit.evaluation.protocol import CrossValidationConfig

pytestmark = pytest.mark.filterwarnings("error::leaffit.conversion.categories.UnseenCategoryWarning")

ROW_COUNT = 120
RNG = np.random.default_rng(0)
DAYS = RNG.integers(0, 400, ROW_COUNT)
TABLE = pd.DataFrame(
    {
        "sold": (pd.Timestamp("2022-01-01") + pd.to_timedelta(DAYS, "D")).strftime("%d/%m/%Y"),
        "renovated": RNG.choice(["TRUE", "FALSE"], ROW_COUNT),
        "town": RNG.choice(["Bonn", "BONN", "Ulm", "?"], ROW_COUNT),
        "garage": RNG.choice(["None", "single"], ROW_COUNT),
        "postcode": RNG.choice(["01234", "90210"], ROW_COUNT),
        "fee": RNG.choice(["$1,200.50", "$3.25", "-"], ROW_COUNT),
        "area": RNG.choice([50.5, 70, -999], ROW_COUNT),
    }
)
PRICE = 0.1 * DAYS + 20.5 * (TABLE.renovated == "TRUE") + 9 * (TABLE.postcode == "01234")
LINEAR = "leaffit.LinearRegressor"
TREE_CLASSIFIER = "sklearn.tree.DecisionTreeClassifier"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "train.csv"


@pytest.fixture
def train(path):
    def fit_file(target_class, y=PRICE, table=TABLE, **settings):
        table.assign(y=y).to_csv(path, index=False)
        dataset = files.load(path, missing=[-999], **settings)
        split = Split(0, 0, np.arange(ROW_COUNT), np.arange(1))
        job = Job(EstimatorSpec({"_target_": target_class}), "", CrossValidationConfig(), split)
        return pickle.loads(pickle.dumps(fit_model(job, dataset))), dataset

    return fit_file


def read_variants(path):
    return [
        pd.read_csv(path, dtype=str, keep_default_na=False),
        pd.read_csv(path).iloc[:, ::-1],
        pd.read_csv(path, parse_dates=["sold"], dayfirst=True),
        pd.read_csv(path, dtype="category").drop(columns="y"),
        pd.read_csv(path, dtype_backend="pyarrow"),
    ]


def test_convert_table_training_file_equals_dataset(train, path):
    _, dataset = train("sklearn.dummy.DummyRegressor")
    for frame in read_variants(path):
        pd.testing.assert_frame_equal(convert_table(dataset.column_specs, frame), dataset.X)


@pytest.mark.parametrize("target_class", [LINEAR, "sklearn.linear_model.LinearRegression"])
def test_predict_training_file_recovers_target(target_class, train, path):
    model, _ = train(target_class)
    for frame in read_variants(path):
        assert_allclose(model.predict(frame), PRICE, atol=0.1)


@pytest.mark.parametrize("classes", [[10, -2], [True, False], ["b", "a"], ["01", "1"], [0.5, 1.5]])
def test_predict_classes_keep_original_type(classes, train):
    y = np.where(DAYS > 200, *classes)
    model, _ = train(TREE_CLASSIFIER, y, task="classification")
    assert [(type(value), value) for value in model.predict(TABLE).tolist()] == [
        (type(value), value) for value in y.tolist()
    ]
    assert_array_equal(model.classes_[model.predict_proba(TABLE).argmax(axis=1)], y)
    assert model.fit(TABLE, y).score(TABLE, y) == 1


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (TABLE.drop(columns=["town", "fee"]), "lacks the input columns 'town', 'fee'"),
        (TABLE.assign(sold=20220101), "'sold' held dates"),
        (TABLE.assign(sold="soon"), "'sold' held dates.*'soon'"),
        (TABLE.assign(fee="€3"), "'fee' held numbers.*'€3'"),
        (TABLE.assign(area=pd.Timestamp(0)), "'area' held numbers"),
    ],
)
def test_predict_missing_or_retyped_column_raises(frame, message, train):
    with pytest.raises(ValueError, match=message):
        train("sklearn.tree.DecisionTreeRegressor")[0].predict(frame)


@pytest.mark.parametrize("target_class", [LINEAR, "sklearn.tree.DecisionTreeRegressor"])
def test_predict_unseen_category_warns_once(target_class, train):
    model, _ = train(target_class)
    with pytest.warns(UnseenCategoryWarning, match="'town' has 2 rows.*'Kiel'") as records:
        model.predict(TABLE[:3].assign(town=["Kiel", "ulm", "Kiel"]))
    assert len(records) == 1


def test_inspection_uses_file_columns_and_class_names(train):
    assert "sold is in days since 1970 UTC." in train(LINEAR)[0].to_text()
    model, _ = train("leaffit.ForestClassifier", np.array(["elm", "fir", "oak"])[DAYS % 3])
    assert list(model.contributions(TABLE).columns.unique(0)) == ["elm", "fir", "oak"]


def test_predict_text_model_accepts_table_or_documents(train):
    table = pd.DataFrame({"title": "report", "body": np.where(DAYS > 200, "wheat harvest", "cargo vessel")})
    y = np.where(DAYS > 200, 7, 3)
    model, _ = train("leaffit.TextClassifier", y, table, text=["title", "body"])
    assert_array_equal(model.predict(table), y)
    assert_array_equal(model.predict(list(table.body)), y)


@pytest.mark.parametrize("codes", [["1.1", "1.10"], ["7", "007"]])
def test_predict_categories_merged_by_numeric_dtype_raises(train, path, codes):
    table = pd.DataFrame({"code": np.resize(codes, ROW_COUNT)})
    y = np.resize([1.5, 9.5], ROW_COUNT)
    model, _ = train("sklearn.linear_model.LinearRegression", y, table, nominal="code")
    assert_allclose(model.predict(pd.read_csv(path, dtype=str)), y)
    with pytest.raises(ValueError, match=r"'code' has dtype .* read it as strings"):
        model.predict(pd.read_csv(path))


def test_predict_arrow_table_selects_columns_by_name(train):
    table = pd.DataFrame({"age": DAYS * 0.5, "size": DAYS % 7 * 0.5})
    model, _ = train("sklearn.linear_model.LinearRegression", DAYS * 1.5, table)
    assert_allclose(model.predict(pa.table(table[["size", "age"]])), DAYS * 1.5, atol=1e-6)


def test_export_method_uses_original_classes_and_leaves_estimator_unchanged():
    class Exporter:
        def to_text(self):
            return " or ".join(self.classes_)

    estimator = Exporter()
    estimator.classes_ = np.array([0, 2])
    model = ConvertingModel(estimator, (), classes=np.array(["no", "maybe", "yes"]))
    assert model.to_text() == "no or yes"
    assert estimator.classes_.tolist() == [0, 2]
