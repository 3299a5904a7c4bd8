"""Write data/released_output.tar.xz: an output directory of commit 167dd44, with logged models.

Run it with that commit's code: PYTHONPATH=CHECKOUT/src python make_released_output.py

The archive holds `results/`, each data set's inputs as that commit read them, and `expected.json`
with every logged model's outputs on those inputs.
"""

import contextlib
import json
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ARCHIVE = Path(__file__).resolve().parent / "data" / "released_output.tar.xz"
ROW_COUNT = 90
TEXT_METHODS = "nb,nb_unsmoothed,inb,text_knn,lr,stratified_lr,sblr,tsblr,text_svm,text_svm_balanced"
FACTOR_METHODS = "text_svd_composite,text_nmf_composite,text_svd_logistic"
RIDGE = "+method.estimator={_target_:sklearn.linear_model.Ridge}"
CART = "+method.estimator={_target_:sklearn.tree.DecisionTreeRegressor,max_depth:2}"
COMMANDS = [
    ("prices", "method=model_tree,m5p,ols,plr,cart"),
    ("prices", "method=boosted,forest +method.n_estimators=3"),
    ("prices", "method=forest +method.n_estimators=4 +method.oob_score=true"),
    ("prices", f"method=boosted +method.n_estimators=2 {RIDGE}"),
    ("prices", "method=model_tree +method.encode=true"),
    ("grades", "method=boosted_classifier,forest_classifier +method.n_estimators=2"),
    ("grades", f"method=boosted_classifier +method.n_estimators=2 {CART}"),
    ("grades", "method=logistic_regression"),
    ("news", f"method={TEXT_METHODS},text_classifier"),
    ("news", f"method={FACTOR_METHODS} method.factors.n_components=3"),
]


def write_tables():
    rng = np.random.default_rng(0)
    area, days = rng.uniform(20, 90, ROW_COUNT).round(1), rng.integers(0, 900, ROW_COUNT)
    colour = rng.choice(["red", "green", "blue"], ROW_COUNT)
    price = np.abs(area - 50) + 9 * (colour == "red") + days / 90 + rng.normal(size=ROW_COUNT)
    inputs = pd.DataFrame(
        {
            "colour": np.where(rng.random(ROW_COUNT) < 0.1, None, colour),
            "area": np.where(rng.random(ROW_COUNT) < 0.1, np.nan, area),
            "street": [f"street {index % 36}" for index in range(ROW_COUNT)],
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "garden": rng.random(ROW_COUNT) < 0.5,
            "floor": rng.integers(1, 9, ROW_COUNT),
        }
    )
    inputs.assign(price=price.round(2)).to_csv("prices.csv", index=False)
    inputs.assign(grade=pd.qcut(price, 3, ["low", "mid", "high"])).to_csv("grades.csv", index=False)
    words = {"grain": "wheat corn crop", "crude": "oil barrel well", "ship": "port vessel cargo"}
    labels = [rng.choice(list(words), rng.integers(1, 3), replace=False) for _ in range(24)]
    texts = [
        " ".join(rng.choice(" ".join([*map(words.get, row), "price rises today"]).split(), 8))
        for row in labels
    ]
    pd.DataFrame({"text": texts, "labels": map(";".join, labels)}).to_csv("news.csv", index=False)


def run_commands():
    from leaffit.cli import main

    for name, overrides in COMMANDS:
        options = "dataset.text=text dataset.label_separator=';'" if name == "news" else ""
        sys.argv = (
            f"leaffit run -m {overrides} dataset=file dataset.path={name}.csv {options} protocol=holdout "
            "log_model=true report=false execution.workers=1 sweep.nested=false"
        ).split()
        try:
            main()
        except SystemExit as exit_request:
            if exit_request.code:
                raise


def write_expected_outputs():
    import mlflow.sklearn

    from leaffit.data.files import load

    inputs = {name: load(path=f"{name}.csv").X for name in ("prices", "grades")}
    inputs["news"] = load(path="news.csv", text="text", label_separator=";").X
    for name, X in inputs.items():
        pd.DataFrame(X).to_parquet(f"{name}.parquet")
    client, expected = mlflow.MlflowClient("sqlite:///results/.mlflow/mlflow.db"), {}
    for path in sorted(Path("results/.mlflow/artifacts").glob("*/artifacts/model")):
        run = client.get_run(path.parts[-3])
        name = Path(run.data.params["dataset.path"]).stem
        model = mlflow.sklearn.load_model(str(path))
        outputs = {
            method: getattr(model, method)(inputs[name]).tolist()
            for method in ("predict", "predict_proba", "decision_function")
            if hasattr(model, method)
        }
        expected[run.info.run_id] = {"dataset": name, "method": run.data.params["method"], "outputs": outputs}
    Path("expected.json").write_text(json.dumps(expected))


def write_archive(directory):
    """Pack the directory as if it had been moved from /, without this machine's paths and user name."""
    database_path = Path("results/.mlflow/mlflow.db")
    with contextlib.closing(sqlite3.connect(database_path)) as database:
        script = "\n".join(database.iterdump()).replace(str(directory), "")
    for path in database_path.parent.glob("mlflow.db*"):
        path.unlink()
    with contextlib.closing(sqlite3.connect(database_path)) as database:
        database.executescript(script)
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for path in sorted(Path().rglob("*"), key=lambda path: (path.name, path)):
            if path.is_file() and not {".cache", ".locks"}.intersection(path.parts):
                assert str(directory).encode() not in path.read_bytes(), path
                member = tarfile.TarInfo(path.as_posix())
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    archive.addfile(member, file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_tables()
        run_commands()
        write_expected_outputs()
        write_archive(Path(scratch).resolve())
