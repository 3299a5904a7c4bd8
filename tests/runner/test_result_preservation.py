"""A rerun never loses stored results, and different data never shares a result directory."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from leaffit.runner.execution.orchestration import plan_and_queue_jobs
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.runner.planning.experiments import list_report_directories
from leaffit.store.layout import list_result_directories
from leaffit.store.results import read_results

OUTPUT = Path("results")
STUDY_DIRECTORY = OUTPUT / "custom/my_study"
ADHOC_RUN = ("method=shifted", "dataset=friedman1", "protocol.folds=2")
CODE_EDIT = ("toy_helpers.py", "y.mean()", "y.mean() + 1")


def edit_and_unload(study, filename, old, new):
    study.edit_file(filename, old, new)
    study.unload_modules()


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def list_history(reason):
    return sorted(OUTPUT.glob(f"history/*/*/*-{reason}"))


def write_table(slope):
    pd.DataFrame({"x": range(30), "y": [slope * x for x in range(30)]}).to_csv("train.csv", index=False)


def test_adhoc_run_on_edited_file_gets_one_directory_per_content(study):
    overrides = ("method=shifted", "dataset=file", "dataset.path=train.csv")
    write_table(slope=1.5)
    study.run(*overrides)
    (first,) = list_result_directories(OUTPUT)
    expected = read_files(first)
    for slope in (2.5, 3.5, 2.5, 1.5):
        write_table(slope)
        assert study.run(*overrides)
    names = [directory.name for directory in list_result_directories(OUTPUT)]
    assert names == [first.name, f"{first.name}-data-2", f"{first.name}-data-3"]
    assert read_files(first) == expected and not list_history("replaced")


@pytest.mark.parametrize("selector", [(), ("experiment=my_study",), ("suite=paper", "experiment=my_study")])
def test_report_finds_every_data_version(study, selector):
    study.edit_file("conf/experiment/my_study.yaml", "[friedman1]", "[{dataset: file, path: train.csv}]")
    for slope in (1.5, 2.5):
        write_table(slope)
        assert study.run("experiment=my_study")
    expected = [STUDY_DIRECTORY, OUTPUT / "custom-data-2/my_study"]
    assert list_report_directories(study.make_request(*selector)) == expected


def test_paper_experiment_on_other_data_is_redirected_before_any_fit(study, monkeypatch, caplog):
    write_table(slope=1.5)
    monkeypatch.setattr(
        "leaffit.runner.planning.experiments.get_experiment_directory", lambda *_: OUTPUT / "paper/my_study"
    )
    study.edit_file(
        "conf/experiment/my_study.yaml", "friedman1", "{dataset: file, path: train.csv, name: cpu_act}"
    )
    logs_before_fit = []
    monkeypatch.setattr(Scheduler, "submit_runs", lambda *_: logs_before_fit.append(caplog.text))
    (plan,) = plan_and_queue_jobs(study.make_request("experiment=my_study"), Scheduler(None, None), False)
    assert plan.result_directory == OUTPUT / "paper-data-2/my_study"
    assert "'cpu_act' differ from the paper's data" in logs_before_fit[0]


@pytest.mark.parametrize("edits_code", [False, True])
def test_failed_rerun_keeps_stored_files_and_records_failures_in_history(study, edits_code):
    overrides = (*ADHOC_RUN, "method.fault=raise")
    study.run(*overrides)
    expected = read_files(study.get_latest_directory())
    shutil.rmtree(OUTPUT / ".jobs")
    Path("faulty").touch()
    if edits_code:
        edit_and_unload(study, *CODE_EDIT)
    assert not study.run(*overrides)
    assert read_files(study.get_latest_directory()) == expected
    (attempt,) = list_history("failed")
    assert len(read_results(attempt).failures) == 2


def test_partly_failed_rerun_with_new_keys_mixes_no_scores(study):
    overrides = (*ADHOC_RUN, "method.fault=raise,none", "sweep.nested=false")
    expected = study.run_and_read_results(*overrides).scores
    Path("faulty").touch()
    edit_and_unload(study, *CODE_EDIT)
    assert not study.run(*overrides)
    assert read_results(study.get_latest_directory()).scores.equals(expected)
    assert set(read_results(*list_history("failed")).scores["setting"]) == {"fault=none"}


def test_rerun_without_nested_keeps_nested_scores_until_they_are_outdated(study):
    overrides = (*ADHOC_RUN, "method.shift=0,1")
    study.run(*overrides)
    expected = read_files(study.get_latest_directory())
    assert b"tuning=nested" in expected["scores.csv"]
    assert study.run(*overrides, "sweep.nested=false")
    assert read_files(study.get_latest_directory()) == expected
    edit_and_unload(study, *CODE_EDIT)
    assert set(study.run_and_read_results(*overrides, "sweep.nested=false").scores["setting"]) == {
        "shift=0",
        "shift=1",
    }
    assert read_files(*list_history("replaced")) == expected


@pytest.mark.parametrize(
    "edit",
    [
        ("conf/method/shifted.yaml", "shift: 0.0", "shift: 1.0"),
        ("conf/experiment/my_study.yaml", "shifted, ", ""),
        CODE_EDIT,
    ],
)
def test_rerun_after_edit_archives_previous_results(study, edit):
    study.run("experiment=my_study")
    (STUDY_DIRECTORY / "table.md").write_text("a table")
    expected = read_files(STUDY_DIRECTORY)
    edit_and_unload(study, *edit)
    assert study.run("experiment=my_study")
    assert read_files(STUDY_DIRECTORY)["scores.csv"] != expected["scores.csv"]
    assert read_files(*list_history("replaced")) == expected


@pytest.mark.parametrize("replace_count", [0, 1, 2])
def test_kill_between_files_reads_as_complete_new_results(study, monkeypatch, replace_count):
    study.run("experiment=my_study")
    study.edit_file("conf/experiment/my_study.yaml", "folds: 2", "folds: 3")
    remaining, replace = iter(range(replace_count)), Path.replace

    def replace_until_killed(path, target):
        if path.parent.name == ".pending" and next(remaining, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_killed)
        study.run("experiment=my_study")
    results = read_results(STUDY_DIRECTORY)
    assert results.manifest["runs"][0]["jobs"] == 3
    assert results.scores["fold"].max() == results.timings["fold"].max() == 2
