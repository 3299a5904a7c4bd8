import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from mlflow import MlflowClient

from leaffit.store.results import read_results
from leaffit.tracking.client import MlflowStore
from leaffit.tracking.sync import MlflowSync

RUN = ("experiment=my_study", "mlflow=true")


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    tracking = MlflowStore(tmp_path_factory.mktemp("store"))
    tracking.open_client()
    return tracking.directory


@pytest.fixture
def client(study, empty_store):
    shutil.copytree(empty_store, "results/.mlflow")
    return MlflowStore(Path("results")).client


def list_runs(client, experiment="custom/my_study"):
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def get_runs_by_name(client, experiment="custom/my_study"):
    logged_runs = list_runs(client, experiment)
    assert len({run.info.run_name for run in logged_runs}) == len(logged_runs)
    return {run.info.run_name: run for run in logged_runs}


def test_sync_logs_parameters_scores_config_and_fingerprint(study, client):
    results = study.run_and_read_results(*RUN)
    run = get_runs_by_name(client)["my_ridge · friedman1"]
    rmse = results.scores.query("method == 'my_ridge' and metric == 'rmse'")["value"].tolist()
    history = client.get_metric_history(run.info.run_id, "fold/rmse")
    assert [*(point.value for point in history), run.data.metrics["pooled/rmse"]] == rmse
    assert run.data.metrics["rmse"] == pytest.approx(sum(rmse[:2]) / 2)
    assert run.data.params["method._target_"] == "sklearn.linear_model.Ridge"
    assert run.data.tags["leaffit.fingerprint"] == results.manifest["datasets"]["friedman1"]["fingerprint"]
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["config.yaml"]
    summary = get_runs_by_name(client)["report · A user's study"]
    assert "scores.csv" in [file.path for file in client.list_artifacts(summary.info.run_id)]


def test_sync_after_config_edit_replaces_only_changed_runs(study, client):
    study.run(*RUN)
    before = get_runs_by_name(client)
    study.edit_file("conf/method/shifted.yaml", "shift: 0.0", "shift: 1.0")
    study.run(*RUN)
    changed = [
        name for name, run in get_runs_by_name(client).items() if run.info.run_id != before[name].info.run_id
    ]
    assert changed == ["shifted · friedman1"]


def test_sync_after_interruption_completes_runs(study, client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "log_inputs", lambda *arguments: 1 / 0)
        assert not study.run(*RUN)
    assert study.run(*RUN)
    assert [run.info.status for run in get_runs_by_name(client).values()] == ["FINISHED"] * 3


def test_sync_local_store_restores_deleted_experiment_and_run(study, client):
    study.run(*RUN)
    client.delete_experiment(client.get_experiment_by_name("custom/my_study").experiment_id)
    study.run(*RUN)
    client.delete_run(get_runs_by_name(client)["shifted · friedman1"].info.run_id)
    study.run(*RUN)
    assert len(get_runs_by_name(client)) == 3 and study.pop_fit_count() == 2


def test_sync_after_move_relocates_artifacts(study, client):
    study.run(*RUN)
    before = get_runs_by_name(client)["shifted · friedman1"].info.run_id
    Path("results").rename("moved é")
    assert study.run(*RUN, "output=moved é")
    moved = MlflowStore(Path("moved é")).client
    assert get_runs_by_name(moved)["shifted · friedman1"].info.run_id == before
    assert moved.list_artifacts(before) and study.pop_fit_count() == 2 and not Path("results").exists()


def test_sync_unreachable_server_keeps_results(study, monkeypatch, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert not study.run(*RUN)
    assert "the results are stored" in caplog.text
    assert not read_results("results/custom/my_study").scores.empty


def test_sync_over_one_page_of_trials_creates_no_duplicates(study, client, monkeypatch):
    search_runs, page_sizes = MlflowClient.search_runs, []

    def search_runs_in_small_pages(self, **arguments):
        page = search_runs(self, **arguments | {"max_results": 3})
        page_sizes.append(len(page))
        return page

    study.run(
        "method=shifted", "dataset=friedman1", "method.shift=range(7)", "protocol=all", "sweep.nested=false"
    )
    sync = MlflowSync(MlflowStore(Path("results")), study.get_latest_directory())
    sync.sync_runs()
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "search_runs", search_runs_in_small_pages)
        sync.sync_runs()
    logged_runs = get_runs_by_name(client, "adhoc")
    (parent,) = (logged_runs.pop(name) for name in list(logged_runs) if name.startswith("sweep"))
    assert set(logged_runs) == {f"shift={shift}" for shift in range(7)}
    assert page_sizes == [3, 3, 2]
    assert {run.data.tags["mlflow.parentRunId"] for run in logged_runs.values()} == {parent.info.run_id}


def test_sync_special_characters_in_names_are_logged(study, client):
    Path("conf/method/odd.yaml").write_text(
        '_target_: sklearn.dummy.DummyClassifier\nconstant: null\nname: "../a\'b <c>"\nrandom_state: 0',
        "utf-8",
    )
    assert study.run("method=odd", "dataset=iris", "mlflow=true")
    assert "../a'b <c> · iris" in get_runs_by_name(client, "adhoc")


def test_sync_tags_runs_with_primary_metric(study, client):
    study.run("method=shifted", "dataset=friedman1", "protocol.metric=rmse,mae", "mlflow=true")
    tags = [run.data.tags.get("leaffit.primary_metric") for run in list_runs(client, "adhoc")]
    assert sorted(filter(None, tags)) == ["mae", "rmse"]


def test_sync_keeps_user_text_in_descriptions_and_replaces_generated_text(study, client):
    study.run(*RUN)
    experiment = client.get_experiment_by_name("custom/my_study")
    note = f"Mine\n\n{experiment.tags['mlflow.note.content']}"
    client.set_experiment_tag(experiment.experiment_id, "mlflow.note.content", note)
    run_id = get_runs_by_name(client)["my_ridge · friedman1"].info.run_id
    client.set_tag(run_id, "mlflow.note.content", "Mine too")
    study.edit_file("conf/experiment/my_study.yaml", "A user's study", "<b>Retitled</b>")
    study.run(*RUN)
    text = client.get_experiment(experiment.experiment_id).tags["mlflow.note.content"]
    assert text.startswith("Mine\n") and "&#60;b&#62;Retitled" in text and "user's study" not in text
    assert client.get_run(run_id).data.tags["mlflow.note.content"] == "Mine too"


def test_sync_sweep_parent_has_best_setting_and_nested_score(study, client):
    study.run("method=shifted", "dataset=friedman1", "method.shift=5,0,9", "protocol.folds=2", "mlflow=true")
    runs = get_runs_by_name(client, "adhoc")
    (parent,) = (run for name, run in runs.items() if name.startswith("sweep"))
    assert parent.data.tags["leaffit.best_setting"] == "shift=0"
    assert parent.data.metrics == {
        "best_trial/rmse": runs["shift=0"].data.metrics["rmse"],
        "nested/rmse": runs["nested cross-validation"].data.metrics["rmse"],
    }


def test_local_store_and_mlflow_api_give_equal_runs(study, client, empty_store, monkeypatch):
    def read_runs(client):
        return {
            name: (
                (run.info.status, run.info.start_time, run.info.end_time, run.data.params, run.data.metrics),
                [
                    (point.step, point.value)
                    for point in client.get_metric_history(run.info.run_id, "fold/rmse")
                ],
            )
            for name, run in get_runs_by_name(client).items()
        }

    study.run(*RUN)
    shutil.copytree(empty_store, "other/.mlflow")
    other_client = MlflowStore(Path("other")).client
    monkeypatch.setenv("MLFLOW_TRACKING_URI", other_client.tracking_uri)
    assert study.run(*RUN)
    assert read_runs(client) == read_runs(other_client)


def test_unchanged_rerun_creates_no_mlflow_client(study, client, monkeypatch):
    study.run(*RUN)
    monkeypatch.delattr(MlflowStore, "client")
    assert study.run(*RUN)


def test_refit_with_equal_scores_keeps_runs_and_updates_timings(study, client):
    study.run(*RUN)
    expected = {run.info.run_id for run in list_runs(client)}
    shutil.rmtree("results/.jobs")
    timings = study.run_and_read_results(*RUN).timings.query(
        "method == 'my_ridge' and metric == 'fit_seconds'"
    )
    assert {run.info.run_id for run in list_runs(client)} == expected
    actual = get_runs_by_name(client)["my_ridge · friedman1"].data.metrics["fit_seconds"]
    assert actual == pytest.approx(timings["value"].mean(), rel=1e-5)


@pytest.mark.parametrize(
    "annotate",
    [
        lambda client, run_id: client.set_tag(run_id, "mlflow.note.content", "a note"),
        lambda client, run_id: client.set_tag(run_id, "team", "a tag"),
        lambda client, run_id: client.update_run(run_id, name="a name"),
        lambda client, run_id: client.log_metric(run_id, "cost", 1.0),
        lambda client, run_id: client.log_text(run_id, "weights", "model/MLmodel"),
    ],
    ids=["note", "tag", "name", "metric", "model"],
)
def test_annotated_run_with_outdated_scores_is_kept_as_superseded(study, client, annotate):
    study.run(*RUN)
    run_id = get_runs_by_name(client)["shifted · friedman1"].info.run_id
    annotate(client, run_id)
    study.edit_file("conf/method/shifted.yaml", "shift: 0.0", "shift: 1.0")
    assert study.run(*RUN)
    run = client.get_run(run_id)
    assert (run.info.lifecycle_stage, run.data.tags["leaffit.superseded"]) == ("active", "true")
    assert len(list_runs(client)) == 4


def test_log_model_with_other_job_keys_keeps_first_model(study, client, monkeypatch):
    def write_model(model, directory):
        directory.mkdir()
        (directory / "MLmodel").write_text(model)

    def log_model(model):
        assert study.run(*RUN)
        sync = MlflowSync(MlflowStore(Path("results")), study.get_latest_directory())
        sync.sync_runs(writable=True)
        return sync.log_model(("friedman1", "shifted", ""), lambda: model)

    monkeypatch.setattr("leaffit.tracking.sync.write_mlflow_model", write_model)
    uri = log_model("first")
    assert log_model("same job keys") == uri
    study.edit_file("toy_helpers.py", "y.mean()", "y.mean() + 0")
    study.unload_modules()
    assert log_model("second") == f"{uri}-2"
    models = sorted(Path("results/.mlflow").rglob("MLmodel"))
    assert [path.read_text() for path in models] == ["first", "second"]


def test_shared_store_leaves_other_owners_runs_unchanged(study, client, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    study.run(*RUN, "output=colleague")
    expected = {run.info.run_id: run.to_dictionary() for run in list_runs(client)}
    study.run(*RUN)
    study.edit_file("conf/method/shifted.yaml", "shift: 0.0", "shift: 1.0")
    assert study.run(*RUN)
    assert {run_id: client.get_run(run_id).to_dictionary() for run_id in expected} == expected
    assert len(list_runs(client)) == 6


def test_shared_store_reuses_equal_runs_without_owner_read_only(study, client, monkeypatch):
    study.run(*RUN)
    expected = [run.to_dictionary() for run in list_runs(client)]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    assert study.run(*RUN)
    assert [run.to_dictionary() for run in list_runs(client)] == expected


def test_shared_store_does_not_restore_deleted_experiment(study, client, monkeypatch, caplog):
    client.delete_experiment(client.create_experiment("custom/my_study"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    assert not study.run(*RUN)
    assert client.get_experiment_by_name("custom/my_study").lifecycle_stage == "deleted"
    assert "mlflow experiments restore" in caplog.text


@pytest.mark.parametrize(
    ("status", "body"), [(401, b"<html>no</html>"), (403, b"no"), (401, b'{"error": "Unauthorized"}')]
)
def test_server_that_refuses_credentials_names_their_variables(study, monkeypatch, caplog, status, body):
    class RefusingHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), RefusingHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        try:
            assert not study.run(*RUN)
        finally:
            server.shutdown()
    assert "refused the credentials: check MLFLOW_TRACKING_USERNAME" in caplog.text
