"""A missing optional library or an unloadable data set stops only its own jobs."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from leaffit.cli import commands
from leaffit.errors import UserError
from leaffit.report.builders.run_status import list_incomplete_runs
from leaffit.runner.planning import planner, source_hash
from leaffit.store.results import read_results

DIRECTORY = Path("results/custom/trial")
FILE_DATASET = {"dataset": "file", "path": "train.csv"}
CODE_EDIT = ("toy_helpers.py", "y.mean()", "y.mean() + 1")


def write_experiment(name, methods, datasets):
    block = {"methods": methods, "datasets": datasets, "protocol": "holdout"}
    Path(f"conf/experiment/{name}.yaml").write_text(yaml.safe_dump({"blocks": [block]}))


def write_table():
    pd.DataFrame({"x": range(30), "y": [1.5 * x for x in range(30)]}).to_csv("train.csv", index=False)


def reproduce(study, *overrides, experiments="trial"):
    request = study.make_request(f"suite.experiments=[{experiments}]", *overrides)
    return commands.run_experiments(request, whole_suite=True)


def uninstall_peer(monkeypatch):
    """Make the library of `cart` look like a missing package of the `peers` extra."""

    def compute_fingerprint(targets):
        is_peer = "sklearn.tree.DecisionTreeRegressor" in targets
        return source_hash.compute_source_fingerprint(("catboost.CatBoostRegressor",) if is_peer else targets)

    monkeypatch.setattr(source_hash, "is_installed", lambda package: package != "catboost")
    monkeypatch.setattr(planner, "compute_source_fingerprint", compute_fingerprint)


def test_reproduce_without_peer_succeeds_and_names_it(study, monkeypatch, caplog):
    write_experiment("trial", ["shifted", "cart"], ["friedman1"])
    uninstall_peer(monkeypatch)
    assert reproduce(study)
    assert list(read_results(DIRECTORY).manifest["skipped"]) == ["cart"]
    assert "Left out method cart, which needs catboost" in caplog.text
    with pytest.raises(UserError, match="needs catboost"):
        reproduce(study, "method=cart")


def test_reproduce_without_peer_keeps_its_scores_until_splits_change(study, monkeypatch):
    write_experiment("trial", ["shifted", "cart"], ["friedman1"])
    reproduce(study)
    expected = read_results(DIRECTORY).scores
    uninstall_peer(monkeypatch)
    study.edit_file(*CODE_EDIT)
    study.unload_modules()
    assert reproduce(study)
    actual = read_results(DIRECTORY).scores
    assert not actual.equals(expected)
    assert actual.query("method == 'cart'").equals(expected.query("method == 'cart'"))
    study.edit_file("conf/experiment/trial.yaml", "holdout", "{name: holdout, seed: 1}")
    assert reproduce(study)
    assert set(read_results(DIRECTORY).scores["method"]) == {"shifted"}


def test_reproduce_with_unloadable_dataset_runs_others_and_fails(study, caplog):
    write_experiment("trial", ["shifted"], [FILE_DATASET, "friedman1"])
    write_experiment("empty", ["shifted"], [FILE_DATASET])
    assert not reproduce(study, experiments="empty,trial")
    results = read_results(DIRECTORY)
    assert set(results.scores["dataset"]) == {"friedman1"} and not DIRECTORY.with_name("empty").exists()
    assert list_incomplete_runs(results)[0][:4] == ["train", "", "", "skipped"]
    assert "Left out data set train: There is no file" in caplog.text
    with pytest.raises(UserError, match="There is no file"):
        reproduce(study, experiments="empty")


@pytest.mark.parametrize("edits_code", [False, True])
def test_rerun_with_unloadable_dataset_keeps_stored_scores(study, edits_code):
    write_experiment("trial", ["shifted"], [FILE_DATASET, "friedman1"])
    write_table()
    assert reproduce(study)
    expected = shutil.copytree(DIRECTORY, Path("expected"))
    Path("train.csv").unlink()
    if edits_code:
        study.edit_file(*CODE_EDIT)
        study.unload_modules()
    assert not reproduce(study)
    for filename in ("scores.csv", "manifest.json"):
        assert (DIRECTORY / filename).read_bytes() == (expected / filename).read_bytes()


def test_sweep_with_unloadable_dataset_runs_others(study):
    outcome = study.run_request("method=shifted", "dataset=file,friedman1", "protocol=holdout")
    assert (list(outcome.skipped_datasets), outcome.executed_job_count) == (["file"], 1)
