"""Run every docstring example under src/, once."""

import ast
import doctest
import importlib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaffit.report.report import Report
from leaffit.store.results import FAILURE_COLUMNS, POOLED_FOLD, SCORE_COLUMNS, Results

ROOT = Path(__file__).parents[1]
RMSE_BY_METHOD = {"ridge": 4, "tree": 2, "forest": 1}
SCALE_BY_DATASET = {"cars": 1, "houses": 2}


def iter_docstrings():
    """Read the source, because doctest's finder skips descriptors such as `available_if`."""
    for path in sorted((ROOT / "src").rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        if ">>> " not in source:
            continue
        module_name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                docstring = ast.get_docstring(node) or ""
                if ">>> " in docstring:
                    test_id = f"{module_name}.{getattr(node, 'name', '__doc__')}"
                    yield pytest.param(module_name, docstring, node.body[0].lineno - 1, id=test_id)


def make_example_results():
    """The experiment that the module docstrings of `leaffit.report` describe."""
    runs, scores, timings = [], [], []
    for dataset, method in product(SCALE_BY_DATASET, RMSE_BY_METHOD):
        setting, values = ("max_depth=3", {"max_depth": 3}) if method == "tree" else ("", {})
        runs.append(
            {"dataset": dataset, "method": method, "setting": setting, "values": values, "jobs": 3}
            | {"protocol": {}, "train_rows": 60, "test_rows": 30, "fingerprint": "f00"}
        )
        errors = SCALE_BY_DATASET[dataset] * RMSE_BY_METHOD[method] + np.array([-0.5, 0, 0.5])
        run = (dataset, method, setting, 0)
        for fold, error in enumerate(errors):
            scores.append((*run, fold, "rmse", "", np.nan, error))
            timings.append((*run, fold, "fit_seconds", "", np.nan, 1 / error))
        scores.append((*run, POOLED_FOLD, "rmse", "", np.nan, np.sqrt(np.mean(errors**2))))
    manifest = {
        "methods": {name: {"label": name.capitalize(), "mark": None} for name in RMSE_BY_METHOD},
        "datasets": {name: {"task": "regression"} for name in SCALE_BY_DATASET},
        "runs": runs,
    }
    tables = [pd.DataFrame(rows, columns=SCORE_COLUMNS) for rows in (scores, timings)]
    return Results(*tables, pd.DataFrame(columns=FAILURE_COLUMNS), manifest)


@pytest.mark.parametrize(("module_name", "docstring", "line_number"), list(iter_docstrings()))
def test_docstring_example_prints_documented_output(
    tmp_path, monkeypatch, module_name, docstring, line_number
):
    monkeypatch.chdir(ROOT)
    module = importlib.import_module(module_name)
    # An example with its own import of the package must run as it would when pasted.
    namespace = {} if ">>> from leaffit import" in docstring else dict(vars(module))
    if module_name in [f"leaffit.report.{name}" for name in ("report", "scores", "sections", "plots")]:
        report = Report(make_example_results(), tmp_path)
        namespace |= {"report": report, "scores": report.scores}
    example = doctest.DocTestParser().get_doctest(
        docstring, namespace, module_name, module.__file__, line_number
    )
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
