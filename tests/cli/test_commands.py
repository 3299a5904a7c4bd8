import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from leaffit import ModelTreeRegressor
from leaffit.store.layout import list_result_directories
from leaffit.store.results import read_results

FAST_OVERRIDES = ("report=false", "mlflow=false", "execution.workers=1")


def test_help_imports_no_library():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "leaffit", "--help"], capture_output=True, text=True
    )
    assert "reproduce" in process.stdout and not re.search("numpy|hydra|pandas", process.stderr)


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["reprodce"], "unknown command 'reprodce'; did you mean 'reproduce'?"),
        (["run", "method=shiftd", "dataset=iris"], "unknown method 'shiftd'; did you mean 'shifted'?"),
        (
            ["run", "-m", "method=cart,ols", "--cfg", "job"],
            "--cfg and --info show one config; give each key one value",
        ),
        (["report"], "no results under results; run `leaffit reproduce suite=demo` first"),
    ],
)
def test_cli_with_invalid_input_prints_one_line(cli_runner, arguments, line):
    assert cli_runner.run(*arguments, status=2) == f"leaffit: {line}\n"


def test_version_flag_prints_version(cli_runner):
    assert re.match(r"leaffit \d+\.\d+", cli_runner.run("--version"))


@pytest.mark.parametrize("is_unbuffered", ["", "1"])
def test_cli_with_closed_pipe_ends_quietly(is_unbuffered):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "w") as pipe:
        process = subprocess.run(
            [sys.executable, "-m", "leaffit", "--version"],
            stdout=pipe,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": is_unbuffered},
        )
    assert (process.returncode, process.stderr) == (0, b"")


def test_cfg_flag_prints_composed_config(cli_runner):
    assert "shift: 2" in cli_runner.run("run", "method=shifted", "method.shift=2", "--cfg", "job")


def test_run_with_failed_job_exits_nonzero(cli_runner):
    (cli_runner.directory / "faulty").touch()
    assert "out of luck" in cli_runner.run(
        "run", "method=shifted", "dataset=friedman1", "method.fault=raise", *FAST_OVERRIDES, status=1
    )


def test_report_fits_nothing_and_writes_only_to_output(cli_runner):
    before = set(cli_runner.directory.iterdir())
    cli_runner.run("reproduce", "suite.experiments=[my_study]", "output=out", *FAST_OVERRIDES)
    assert cli_runner.run("report", "output=out").split() == ["out/custom/index.html"]
    assert (cli_runner.directory / "out/custom/my_study/note.txt").exists() and cli_runner.count_fits() == 2
    assert {path.name for path in set(cli_runner.directory.iterdir()) - before} <= {
        "out",
        "fits.log",
        "__pycache__",
    }


def test_submitit_launcher_matches_serial_scores(cli_runner):
    pytest.importorskip("submitit")
    sweep = ("run", "-m", "method=shifted", "dataset=friedman1", "method.shift=0,1", *FAST_OVERRIDES)
    assert "0 jobs run, 10 reused" in cli_runner.run(*sweep, "hydra/launcher=submitit_local")
    cli_runner.run(*sweep, "sweep.nested=false", "output=serial")
    launched, serial = (
        read_results(*list_result_directories(cli_runner.directory / name)) for name in ("results", "serial")
    )
    assert launched.scores.equals(serial.scores)


def test_logged_model_in_other_process_matches_refit(cli_runner):
    import mlflow.sklearn

    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"площадь": rng.normal(size=200).round(3), "район": pd.Categorical(rng.choice(["а", "б"], 200))}
    )
    y = (X["площадь"].abs() + (X["район"] == "а")).round(3)
    X.assign(цена=y).to_csv(cli_runner.directory / "дома.csv", index=False)
    data = ("dataset=file", "dataset.path=дома.csv", "dataset.target=цена")
    output = cli_runner.run(
        "run", "method=model_tree", *data, "log_model=true", "report=false", "execution.workers=1"
    )
    (run,) = re.findall(r"runs:/(\w+)/model", output)
    model = mlflow.sklearn.load_model(
        str(cli_runner.directory / f"results/.mlflow/artifacts/{run}/artifacts/model")
    )
    expected = ModelTreeRegressor(**model.estimator.get_params()).fit(X, y).predict(X)
    assert model.predict(X) == pytest.approx(expected)
