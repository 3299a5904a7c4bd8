import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaffit.store.results import FAILURE_COLUMNS, SCORE_COLUMNS, Results, write_results

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.fixture(scope="session")
def write_fake_results():
    """Write synthetic results. RMSE on the n-th data set is n * `rmse_by_method`, with 1% noise."""

    def write(
        directory, rmse_by_method, datasets=("a", "b"), failed=(), missing=(), settings=({},), marks=None
    ):
        rng = np.random.default_rng(0)
        runs, scores, timings, failures = [], [], [], []
        for size, dataset in enumerate(datasets, start=1):
            for method, rmse in rmse_by_method.items():
                for values in settings:
                    setting = ",".join(f"{name}={value}" for name, value in values.items())
                    run = (dataset, method, setting)
                    runs.append(
                        dict(zip(SCORE_COLUMNS, run, strict=False), values=values, jobs=5, protocol={})
                        | {"train_rows": 80, "test_rows": 20, "fingerprint": "f00"}
                    )
                    for fold in range(5):
                        if fold == 3 and (dataset, method) in failed:
                            failures.append((*run, 0, fold, "ValueError: <no luck>"))
                        elif fold != 3 or (dataset, method) not in missing:
                            error = size * rmse * rng.normal(1, 0.01)
                            scores.append((*run, 0, fold, "rmse", "", np.nan, error))
                            timings.append((*run, 0, fold, "fit_seconds", "", np.nan, 1 / rmse))
        manifest = {
            "experiment": directory.name,
            "title": directory.name.capitalize(),
            "suite": directory.parent.name,
            "overrides": [],
            "methods": {
                name: {"label": name, "mark": (marks or {}).get(name, "ours")}
                | {"parameters": {"_target_": "user.Estimator"}, "tune": {}}
                for name in rmse_by_method
            },
            "datasets": {
                name: {"task": "regression", "rows": 100, "fingerprint": "f00", "notes": []}
                for name in datasets
            },
            "runs": runs,
            "skipped": {},
        }
        tables = [pd.DataFrame(rows, columns=SCORE_COLUMNS) for rows in (scores, timings)]
        write_results(directory, Results(*tables, pd.DataFrame(failures, columns=FAILURE_COLUMNS), manifest))
        return directory

    return write


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "study.py"
    path.write_text(
        '''"""A study."""
from leaffit.report import claims, sections

def build(report):
    good, bad = report.scores.list_values("method")[:2]
    errors = sections.score_table(report, "rmse", report.scores, "rmse")
    sections.write_comparison_table(report, "tests", report.scores, "rmse", bad)
    sections.write_time_figure(report, "time", report.scores, "rmse", bad)
    report.claim("C1", "The first is better", claims.better(errors, [(good, bad)]))
'''
    )
    return path


@pytest.fixture(scope="session")
def load_rule():
    """Return a function that loads a global of an experiment's script."""
    return lambda experiment, name: runpy.run_path(str(EXPERIMENTS / f"{experiment}.py"))[name]


@pytest.fixture(scope="session")
def run_demo(tmp_path_factory):
    """Return a function that runs experiments of the demo suite and returns the suite's directory."""

    def run(experiments):
        output = tmp_path_factory.mktemp("results")
        overrides = [f"suite.experiments=[{','.join(experiments)}]", "mlflow=false", "execution.workers=1"]
        command = [sys.executable, "-m", "leaffit", "reproduce", "suite=demo", f"output={output}", *overrides]
        subprocess.run(command, check=True)
        return output / "demo"

    return run
