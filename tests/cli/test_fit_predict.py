"""`leaffit fit` and `leaffit predict`, called in the test's process."""

import gzip
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import leaffit
from leaffit.cli.main import create_parser, parse_arguments, run_command
from leaffit.data import files
from leaffit.errors import UserError

ROW_COUNT = 60
RIDGE = "method=ridge_regression"
TOPICS = {"grain": "wheat harvest, corn", "oil": "crude barrel, price", "=ship": "port vessel, cargo"}


def run_cli(command):
    assert run_command(parse_arguments(create_parser(), shlex.split(command)))


def fit(arguments, path="train.csv"):
    run_cli(f"fit {arguments} dataset=file dataset.path={path} model_path=model.leaffit")
    return leaffit.load_model("model.leaffit", ["sklearn.tree._tree.Tree"])


def predict(path, arguments="", **read_options):
    run_cli(f"predict model_path=model.leaffit input_path={path} predictions_path=out.csv {arguments}")
    return pd.read_csv("out.csv", **read_options)


def make_sales():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "größe": rng.uniform(1, 9, ROW_COUNT).round(3),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROW_COUNT), "D"),
            "code": rng.choice(["007", "07", "7"], ROW_COUNT),
            "price": rng.normal(size=ROW_COUNT).round(3),
        }
    )


def write_german_csv(frame, path):
    frame.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", index=False, encoding="cp1252")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def sales_model(tmp_path_factory):
    """The content of a model file, and the predictions for the rows as the loader reads them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("sales"))
        patch.setattr(sys, "path", list(sys.path))
        write_german_csv(make_sales(), "train.csv")
        model = fit(f"{RIDGE} dataset.encoding=cp1252")
        X = files.load("train.csv", encoding="cp1252").X
        return Path("model.leaffit").read_bytes(), model.estimator.predict(model.encoder.transform(X))


@pytest.fixture
def expected(sales_model):
    Path("model.leaffit").write_bytes(sales_model[0])
    write_german_csv(make_sales(), "new.csv")
    return sales_model[1]


def test_predict_with_training_file_matches_loader(expected):
    actual = predict("new.csv")
    assert list(actual) == ["prediction"] and actual["prediction"].tolist() == pytest.approx(expected)


def test_predict_with_ambiguous_values_uses_training_formats(expected):
    # Alone, this row could mean 1 February or 2 January, a decimal or a thousands mark, and the number 7.
    row = make_sales().iloc[[31]].assign(extra="x")
    write_german_csv(row[["extra", "code", "day", "größe"]], "new.csv")
    assert re.search(r";0*7;01\.02\.2024;\d,\d{3}$", Path("new.csv").read_text("cp1252").strip())
    assert predict("new.csv")["prediction"].tolist() == pytest.approx(expected[31:32])


@pytest.mark.parametrize("path", ["new.parquet", "new.jsonl", "new.xlsx", "new.csv.gz"])
def test_predict_with_other_format_gives_same_predictions(expected, path):
    frame = make_sales().drop(columns="price")
    writers = {
        "new.parquet": lambda: frame.to_parquet(path),
        "new.jsonl": lambda: frame.to_json(path, orient="records", lines=True, date_format="iso"),
        "new.xlsx": lambda: frame.to_excel(path, index=False),
        "new.csv.gz": lambda: Path(path).write_bytes(gzip.compress(Path("new.csv").read_bytes())),
    }
    writers[path]()
    assert predict(path)["prediction"].tolist() == pytest.approx(expected)


def test_predict_with_format_settings_replaces_training_formats(expected):
    make_sales().to_csv("new.csv", index=False, date_format="%m/%d/%Y")
    with pytest.raises(UserError, match=r"'6\.096' may be for decimals or thousands"):
        predict("new.csv")
    actual = predict("new.csv", "dataset.decimal=point dataset.date_format=%m/%d/%Y")
    assert actual["prediction"].tolist() == pytest.approx(expected)


def test_predict_with_missing_value_after_complete_training_imputes_median(expected):
    sales = make_sales()
    write_german_csv(sales.iloc[[0, 0]].assign(größe=[np.nan, sales["größe"].median()]), "new.csv")
    missing, median = predict("new.csv")["prediction"]
    assert missing == pytest.approx(median)


def test_predict_with_retyped_columns_names_each_of_them(expected):
    write_german_csv(make_sales().assign(größe="large", day="soon"), "new.csv")
    with pytest.raises(UserError, match=r"(?s)'größe' held numbers.*'large'.*'day' held dates.*'soon'"):
        predict("new.csv")


def test_predict_with_empty_cells_keeps_one_output_row_per_data_row():
    model = fit(RIDGE, write_table_with_missing_values())
    Path("new.csv").write_text("Report\n\na,b,c\n1,2,3\n,,\n\n4,5,6\n,,\n\n")
    rows = pd.DataFrame([[1, 2, 3], [None] * 3, [4, 5, 6], [None] * 3], columns=list("abc"))
    assert predict("new.csv")["prediction"].tolist() == pytest.approx(model.predict(rows))


def write_table_with_missing_values():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=list("abcy"))
    frame.loc[3, "a"] = np.nan
    frame.to_csv("train.csv", index=False)
    return "train.csv"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("input_path=new.csv predictions_path=./new.csv", "would overwrite input_path"),
        ("input_path=new.csv predictions_path=link.csv", "would overwrite model_path"),
        ("input_path=new.csv predictions_path=short.csv", "holds more than predictions"),
        ("input_path=new.csv predictions_path=out.txt", "must end in .csv or .parquet"),
        ("input_path=new.csv predictions_path=new.csv/out.csv", "is inside input_path"),
        ("input_path=short.csv predictions_path=out.csv", "lacks the model's input columns 'größe', 'day'"),
        ("input_path=absent.csv predictions_path=out.csv", "neither a file nor a directory"),
        ("input_path=new.csv", "needs predictions_path=FILE"),
        ("input=new.csv", "did you mean 'input_path'?"),
        ("input_path=new.csv predictions_path=out.csv id_columns=key", "lacks the id_columns 'key'"),
        ("input_path=new.csv predictions_path=out.csv dataset.skip=x", "dataset.skip must be a row count"),
        ("input_path=new.csv predictions_path=out.csv -m", "takes no flag"),
    ],
)
def test_predict_with_invalid_arguments_raises_and_changes_no_file(expected, arguments, message):
    Path("short.csv").write_text("code,prediction\n007,1\n")
    Path("link.csv").symlink_to("model.leaffit")
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(UserError, match=re.escape(message)):
        run_cli(f"predict model_path=model.leaffit {arguments}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents


def test_predict_in_new_process_imports_neither_hydra_nor_mlflow(expected):
    arguments = ["predict", "model_path=model.leaffit", "input_path=new.csv", "predictions_path=out.parquet"]
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "leaffit", *arguments], capture_output=True, text=True
    )
    assert process.returncode == 0 and not re.search("hydra|omegaconf|mlflow", process.stderr)
    assert pd.read_parquet("out.parquet")["prediction"].tolist() == pytest.approx(expected)


def test_predict_with_classes_needs_trust_and_keeps_text(capsys):
    kinds = ["=1+1", "007", "1.10"] * 20
    pd.DataFrame({"id": [f"@{n}" for n in range(60)], "x": [0, 1, 2] * 20, "kind": kinds}).to_csv(
        "train.csv", index=False
    )
    fit("method=cart_classifier dataset.task=classification")
    printed_command = capsys.readouterr().out.split("To predict: leaffit ")[1]
    with pytest.raises(UserError, match=r"add trusted=sklearn\.tree\._tree\.Tree$"):
        predict("train.csv")
    for _ in range(2):  # The second call replaces the first one's file.
        run_cli(printed_command.replace("FILE", "train.csv") + " id_columns=[id]")
    actual = pd.read_csv("predictions.csv", dtype={"prediction": str})
    assert actual["prediction"][:3].tolist() == ["'=1+1", "007", "1.10"] and actual["id"][0] == "'@0"
    probabilities = actual[[f"probability_{kind}" for kind in kinds[:3]]]
    assert probabilities[:3].to_numpy().tolist() == np.eye(3).tolist()


def test_predict_with_text_model_reads_single_column_and_directory():
    pd.DataFrame({"body": list(TOPICS.values()) * 5, "topic": list(TOPICS) * 5}).to_csv(
        "train.csv", index=False
    )
    fit("method=text_svm dataset.text=body")
    Path("new.csv").write_text("body\nthe price, crude\n\ncorn, wheat, harvest\n\n")
    actual = predict("new.csv")
    assert len(actual) == 3 and actual["prediction"][[0, 2]].tolist() == ["oil", "grain"]
    Path("documents").mkdir()
    Path("documents/a.txt").write_text("vessel in port")
    assert predict("documents")[["file", "prediction"]].to_numpy().tolist() == [["a.txt", "'=ship"]]


def test_predict_with_multilabel_model_writes_label_sets_and_indicators():
    tags = ["a", "a;b", "", "b"] * 10
    pd.DataFrame({"x": [0, 1, 2, 3] * 10, "tags": tags}).to_csv("train.csv", index=False)
    fit("method=cart_classifier \"dataset.label_separator=';'\"")
    actual = predict("train.csv", "trusted=sklearn.tree._tree.Tree", keep_default_na=False)
    assert actual["prediction"].tolist() == tags
    assert actual["prediction_b"].tolist() == actual["probability_b"].tolist() == [0, 1, 0, 1] * 10


def test_predict_without_header_aligns_columns_by_width():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)))
    frame.to_csv("train.csv", index=False, header=False)
    model = fit(f"{RIDGE} dataset.header=false dataset.target=column1 dataset.drop=column4")
    for columns in ([0, 1, 2, 3], [1, 2, 3], [1, 2]):
        frame[columns].to_csv("new.csv", index=False, header=False)
        assert predict("new.csv")["prediction"].tolist() == pytest.approx(model.predict(frame))
    Path("new.csv").write_text("1.5,2.5,3.5,\n")
    with pytest.raises(UserError, match="positions of the inputs are ambiguous"):
        predict("new.csv")


def test_predict_with_libsvm_fills_omitted_features_with_zeros():
    Path("train.svm").write_text("".join(f"{n}.5 1:{n % 3} 2:{n}\n" for n in range(9)))
    model = fit(RIDGE, "train.svm")
    Path("new.svm").write_text("0 1:2\n")
    assert predict("new.svm")["prediction"].tolist() == pytest.approx(model.predict([[2, 0]]))


def test_predict_with_model_without_specs_raises(expected):
    leaffit.save_model(Ridge().fit([[0], [1]], [0, 1]), "model.leaffit")
    with pytest.raises(UserError, match="holds a Ridge that does not record"):
        predict("new.csv")


def test_fit_with_tuning_grid_selects_best_value_and_trains_on_all_rows(capsys):
    pd.DataFrame({"x": range(30), "y": np.arange(30) * 1.5}).to_csv("train.csv", index=False)
    model = fit("method=cart method.tune.max_depth=[1,6]")
    assert (model.estimator.max_depth, model.estimator.tree_.n_node_samples[0]) == (6, 30)
    assert "cross-validation: max_depth=6" in capsys.readouterr().out
    assert sorted(path.name for path in Path().iterdir()) == ["model.leaffit", "train.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("method=cart model_path=./train.csv", "would overwrite dataset.path"),
        ("method=cart model_path=notes.txt", "is not a leaffit model"),
        ("method=cart", "and model_path=FILE"),
        ("method=cart model_path=m protocol.folds=3", "trains on all rows"),
        ("method=cart model_path=m protocol.inner_folds=2", "tunes no parameter"),
        ("method=cart model_path=m -m method.max_depth=1,2", "cannot sweep"),
        ("method=cart model_path=m method.max_depth=-1", "cannot fit cart on train"),
        ("method=cart_classifier model_path=m", "is a classifier and train is a regression task"),
    ],
)
def test_fit_with_invalid_arguments_raises_and_changes_no_file(arguments, message):
    write_table_with_missing_values()
    Path("notes.txt").write_text("notes")
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(UserError, match=re.escape(message)):
        run_cli(f"fit dataset=file dataset.path=train.csv {arguments}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents
