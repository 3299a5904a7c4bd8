import shutil
import subprocess
from pathlib import Path

import pytest

from leaffit.cli import commands
from leaffit.runner.execution import orchestration
from leaffit.store import committed
from leaffit.store.committed import CommittedResults, read_committed_results

EXPERIMENT = "experiment=trial"


@pytest.fixture
def published(study, monkeypatch):
    """The results of a two-fold experiment, published, with an empty job cache."""
    Path("conf/experiment/trial.yaml").write_text(
        "blocks: [{methods: [shifted], datasets: [friedman1], protocol: {name: cv, folds: 2}}]"
    )
    results = study.run_and_read_results(EXPERIMENT)
    shutil.rmtree("results")
    study.pop_fit_count()
    monkeypatch.setattr(orchestration, "find_committed_results", lambda *_: CommittedResults(results, {}))
    return results


def test_added_method_reuses_committed_scores_of_the_others(study, published, capsys):
    results = study.run_and_read_results(EXPERIMENT, "method=my_ridge")
    assert study.pop_fit_count() == 0
    assert "agree" not in capsys.readouterr().out
    assert set(results.scores["method"]) == {"shifted", "my_ridge"}
    for table in ("scores", "timings"):
        reused = getattr(results, table).query("method == 'shifted'").reset_index(drop=True)
        assert reused.equals(getattr(published, table))


def test_added_method_with_changed_key_refits_the_others(study, published):
    study.edit_file("conf/method/shifted.yaml", "shift: 0.0", "shift: 1.0")
    study.run(EXPERIMENT, "method=my_ridge")
    assert study.pop_fit_count() == 2


def test_reproduce_with_added_method_fits_everything(study, published):
    commands.run_experiments(study.make_request(EXPERIMENT, "method=my_ridge"), whole_suite=True)
    assert study.pop_fit_count() == 2


def test_unchanged_rerun_refits_and_reports_agreement(study, published, capsys):
    study.run(EXPERIMENT)
    assert study.pop_fit_count() == 2
    assert f"all {len(published.scores)} scores agree" in capsys.readouterr().out


def test_changed_rerun_reports_difference_and_cause(study, published, capsys):
    study.run(EXPERIMENT, "method.shift=1.5")
    output = capsys.readouterr().out
    assert "scores differ, in 1 of 1 run" in output
    assert "overrides: method.shift 0.0 -> 1.5" in output


def test_read_committed_results_ignores_replaced_working_tree(tmp_path, monkeypatch):
    source = Path(__file__).parents[2] / "results/paper/clustering"
    directory = shutil.copytree(source, tmp_path / "results/paper/clustering")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Add results"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True)
    header, *rows = (directory / "scores.csv").read_text().splitlines()
    (directory / "scores.csv").write_text(f"{header}\n")
    monkeypatch.setattr(committed, "PROJECT_ROOT", tmp_path)
    monkeypatch.setattr(committed, "is_git_checkout", lambda: True)
    assert len(read_committed_results("clustering").results.scores) == len(rows)
    assert read_committed_results("absent") is None
