import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from leaffit.cli.compare import compare_directories
from leaffit.errors import UserError
from leaffit.store.results import read_results, write_results

SOURCE = Path(__file__).parents[2] / "results" / "paper" / "linear_regression"


@pytest.fixture
def directories(tmp_path):
    ignore = shutil.ignore_patterns("figures", "tables")
    return [shutil.copytree(SOURCE, tmp_path / suite / SOURCE.name, ignore=ignore) for suite in "ab"]


def edit_scores(directory, edit):
    manifest_text = (directory / "manifest.json").read_text()
    results = read_results(directory)
    write_results(directory, replace(results, scores=edit(results.scores)))
    (directory / "manifest.json").write_text(manifest_text)


def scale_ols_rmse(directory, factor):
    def edit(scores):
        rows = scores.eval("dataset == 'cpu_act' and method == 'ols' and metric == 'rmse' and setting == ''")
        return scores.assign(value=scores["value"].mask(rows, scores["value"] * factor))

    edit_scores(directory, edit)


def edit_json(path, edit):
    content = json.loads(path.read_text())
    edit(content)
    path.write_text(json.dumps(content))


def test_compare_equal_suites_agree(directories, capsys):
    assert compare_directories(*(directory.parent for directory in directories))
    output = capsys.readouterr().out
    assert f"all {len(read_results(SOURCE).scores):,} scores agree" in output
    assert "No verdict changed" in output


def test_compare_difference_in_last_digit_agrees(directories):
    scale_ols_rmse(directories[1], 1 + 2e-7)
    assert compare_directories(*directories)


def test_compare_changed_score_reports_run_and_size(directories, capsys):
    scale_ols_rmse(directories[1], 0.9)
    assert not compare_directories(*directories)
    output = capsys.readouterr().out
    assert "6 of" in output and "in 1 of" in output
    (row,) = [line.split() for line in output.splitlines() if "pooled" in line]
    assert (row[:3], row[-1]) == (["cpu_act", "ols", "rmse"], "10%")


def test_compare_missing_fold_differs(directories, capsys):
    edit_scores(directories[1], lambda scores: scores.query("not (method == 'ols' and fold == 2)"))
    assert not compare_directories(*directories)
    assert "missing" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (
            lambda manifest: [run.update(fingerprint="0") for run in manifest["runs"]],
            "data: the values of 'cpu_act'",
        ),
        (lambda manifest: manifest["methods"]["ols"].update(code="0"), "code: the source of 'ols'"),
        (lambda manifest: manifest["provenance"]["libraries"].update(numpy="1.0"), "library versions: numpy"),
        (
            lambda manifest: [
                manifest["overrides"].append("method.guard=null"),
                manifest["methods"]["ols"]["parameters"].update(guard=None),
            ],
            "overrides: method.guard",
        ),
    ],
)
def test_compare_changed_input_is_the_only_likely_cause(directories, capsys, edit, expected):
    scale_ols_rmse(directories[1], 0.9)
    edit_json(directories[1] / "manifest.json", edit)
    compare_directories(*directories)
    (cause,) = [line for line in capsys.readouterr().out.splitlines() if "Likely cause" in line]
    assert expected in cause


def test_compare_changed_verdict_is_listed(directories, capsys):
    for directory, verdict in zip(directories, ("holds", "fails"), strict=True):
        edit_json(
            directory / "report.json",
            lambda report, verdict=verdict: report["claims"][0].update(verdict=verdict),
        )
    compare_directories(*directories)
    assert "Verdict changed: D1 holds -> fails" in capsys.readouterr().out


def test_compare_without_shared_runs_raises(directories):
    with pytest.raises(UserError, match="share no run"):
        compare_directories(directories[0], SOURCE.with_name("clustering"))


def test_compare_directory_without_results_raises(directories, tmp_path):
    with pytest.raises(UserError, match="absent does not exist"):
        compare_directories(directories[0], tmp_path / "absent")


@pytest.mark.parametrize(("factor", "name", "exit_code"), [(1, "b", 0), (0.9, "b", 1), (1, "absent", 2)])
def test_compare_command_exit_code_tells_agreement(directories, tmp_path, factor, name, exit_code):
    scale_ols_rmse(directories[1], factor)
    command = [sys.executable, "-m", "leaffit", "compare", "a", name]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert process.returncode == exit_code
    assert "Traceback" not in process.stderr
