"""Syncing an MLflow store that commit 167dd44 wrote."""

import shutil

import pytest

from leaffit.store.layout import list_result_directories
from leaffit.store.results import read_results
from leaffit.tracking.client import MlflowStore
from leaffit.tracking.migration import migrate_output
from leaffit.tracking.sync import MlflowSync

USER_TAGS = {"mlflow.note.content": "a note", "team": "a tag"}


def list_runs(client):
    experiment_ids = [experiment.experiment_id for experiment in client.search_experiments()]
    return {run.info.run_id: run for run in client.search_runs(experiment_ids)}


def annotate_run(client, run_id):
    for key, value in USER_TAGS.items():
        client.set_tag(run_id, key, value)
    client.log_metric(run_id, "cost", 2.0)


def test_sync_released_store_upgrades_every_run_in_place(released):
    tracking = MlflowStore(released.output)
    client, run_id = tracking.open_client(), released.find_run_id("ols")
    annotate_run(client, run_id)
    before = list_runs(client)
    for directory in list_result_directories(released.output):
        MlflowSync(tracking, directory).sync_runs()
    runs = list_runs(client)
    assert runs.keys() == before.keys() >= released.expected.keys()
    assert {run.data.tags["leaffit.role"] for run in runs.values()} == {"summary", "test"}
    run = runs[run_id]
    assert USER_TAGS.items() <= run.data.tags.items() and run.data.metrics["cost"] == 2.0
    assert client.list_artifacts(run_id, "model") and run.inputs.dataset_inputs[0].dataset.name == "prices"
    assert [point.value for point in client.get_metric_history(run_id, "rmse")] == [run.data.metrics["rmse"]]
    assert run.data.metrics["pooled/rmse"] == before[run_id].data.metrics["rmse"]
    timings = read_results(released.output / run.data.tags["leaffit.folder"]).timings.query("method == 'ols'")
    assert run.info.end_time - run.info.start_time == pytest.approx(1000 * timings["value"].sum(), abs=1)


def test_migrate_shared_store_upgrades_own_runs_in_place(released, monkeypatch, tmp_path):
    own_id, other_id = released.keep_models("ols", "plr")
    client = MlflowStore(released.output).open_client()
    annotate_run(client, own_id)
    client.log_metric(other_id, "fit_seconds", 1.5, step=1)  # A colleague's run has its own times.
    expected = client.get_run(other_id).to_dictionary()
    directory = client.get_run(own_id).data.tags["leaffit.folder"]
    shutil.copytree(released.output / directory, tmp_path / "own_results" / directory)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", released.tracking_uri)
    assert migrate_output(tmp_path / "own_results")
    run = client.get_run(own_id)
    assert (USER_TAGS | {"leaffit.role": "test"}).items() <= run.data.tags.items()
    assert "pooled/rmse" in run.data.metrics and client.get_run(other_id).to_dictionary() == expected
