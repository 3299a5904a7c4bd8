"""Stores and result directories written by commit 167dd44."""

import importlib
import shutil
import subprocess
import sys

import mlflow
import pytest
import skops.io
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

import leaffit
from leaffit import released_paths
from leaffit.errors import UserError
from leaffit.store.results import read_results
from leaffit.tracking.client import MlflowStore
from leaffit.tracking.migration import migrate_output


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def load_logged_model(released, run_id):
    return mlflow.sklearn.load_model(str(released.get_model_directory(run_id)))


def test_migrate_released_store_preserves_outputs_and_original_files(released, monkeypatch):
    artifacts = released.output / ".mlflow" / "artifacts"
    original_files = read_files(artifacts)
    assert migrate_output(released.output)
    migrated_files = read_files(artifacts)
    for path, content in original_files.items():
        assert content in (migrated_files[path], migrated_files.get(path.with_name("MLmodel.original")))
    assert len(released.expected) == 28
    for run_id in released.expected:
        released.assert_same_outputs(load_logged_model(released, run_id), run_id)

    monkeypatch.setattr("mlflow.tracking._tracking_service.utils._tracking_uri", released.tracking_uri)
    run_id = released.find_run_id("m5p")
    for flavor in (mlflow.sklearn, mlflow.pyfunc):
        released.assert_same_outputs(flavor.load_model(f"runs:/{run_id}/model"), run_id)


def test_migrate_second_run_changes_nothing(released):
    released.keep_models("ols", "cart")
    migrate_output(released.output)
    migrated_files = read_files(released.output / ".mlflow" / "artifacts")
    assert migrate_output(released.output)
    assert read_files(released.output / ".mlflow" / "artifacts") == migrated_files


@pytest.mark.parametrize("file_name", ["MLmodel.original", "migrated.skops", "MLmodel"])
def test_migrate_interrupted_upload_completes_on_rerun(released, monkeypatch, file_name):
    (run_id,) = released.keep_models("ols")
    released.delete_result_directories()
    directory = released.get_model_directory(run_id)
    original_metadata = (directory / "MLmodel").read_bytes()
    log_artifact = LocalArtifactRepository.log_artifact

    def log_truncated_artifact(self, path, artifact_path):
        log_artifact(self, path, artifact_path)
        if path.endswith(file_name):
            (directory / file_name).write_bytes((directory / file_name).read_bytes()[:200])
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LocalArtifactRepository, "log_artifact", log_truncated_artifact)
        migrate_output(released.output)
    assert migrate_output(released.output)
    released.assert_same_outputs(load_logged_model(released, run_id), run_id)
    assert (directory / "MLmodel.original").read_bytes() == original_metadata


def test_migrate_damaged_model_fails_and_migrates_the_others(released):
    damaged_id, intact_id = released.keep_models("ols", "nb")
    (released.get_model_directory(damaged_id) / "model.skops").write_bytes(b"")
    assert not migrate_output(released.output)
    released.assert_same_outputs(load_logged_model(released, intact_id), intact_id)


def test_migrate_shared_store_skips_runs_of_other_users(released, monkeypatch, tmp_path):
    own_id, other_id = released.keep_models("ols", "plr")
    # A colleague's run has the same name and scores, and its own measured times.
    MlflowStore(released.output).client.log_metric(other_id, "fit_seconds", 1.5, step=1)
    output = tmp_path / "own_results"
    shutil.copytree(released.output / "adhoc", output / "adhoc")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", released.tracking_uri)
    other_files = read_files(released.get_model_directory(other_id))
    assert migrate_output(output)
    released.assert_same_outputs(load_logged_model(released, own_id), own_id)
    assert read_files(released.get_model_directory(other_id)) == other_files


def test_migrate_missing_output_raises(tmp_path):
    with pytest.raises(UserError, match="set output="):
        migrate_output(tmp_path / "missing")


def test_mlflow_load_unmigrated_model_names_migrate_or_predicts_alike(shared_released):
    for run_id, entry in shared_released.expected.items():
        if entry["method"] in ("cart", "logistic_regression"):
            shared_released.assert_same_outputs(load_logged_model(shared_released, run_id), run_id)
        else:
            with pytest.raises(Exception, match="leaffit migrate"):
                load_logged_model(shared_released, run_id)


def test_load_model_released_file_gets_default_for_new_parameter(shared_released):
    run_id = shared_released.find_run_id("m5p")
    model = leaffit.load_model(shared_released.get_model_directory(run_id) / "model.skops")
    shared_released.assert_same_outputs(model, run_id)
    assert model.get_params() == leaffit.M5PRegressor(sample_weight_type="relative").get_params()


class CustomRegressor(leaffit.LinearRegressor):
    pass


def test_load_model_untrusted_class_in_skops_file_raises():
    with pytest.raises(ValueError, match=r"trusted=.*CustomRegressor"):
        leaffit.load_model(skops.io.dumps(CustomRegressor()))


@pytest.mark.parametrize("source", [None, "class Renamed: ..."], ids=["module moved", "class renamed"])
def test_import_hook_missing_released_class_names_migrate(tmp_path, monkeypatch, source):
    name = "leaffit.models.encoding"
    assert f"{name}.Encoding" in released_paths.RELEASED_TYPES
    package = importlib.import_module("leaffit.models")
    if source:
        (tmp_path / "encoding.py").write_text(source)
    monkeypatch.setattr(package, "__path__", [str(tmp_path)])
    monkeypatch.setattr(package, "encoding", None, raising=False)
    monkeypatch.setitem(sys.modules, name, None)
    del sys.modules[name]
    with pytest.raises((ImportError, AttributeError), match="leaffit migrate"):
        _ = importlib.import_module(name).Encoding


def test_report_released_result_directories_are_read_and_rendered(released):
    directories = sorted((released.output / "adhoc").iterdir())
    for directory in directories:
        results = read_results(directory)
        assert set(results.scores["method"]) == {run["method"] for run in results.manifest["runs"]}
    for directory in directories[1:]:
        shutil.rmtree(directory)
    scores = (directories[0] / "scores.csv").read_bytes()
    command = [sys.executable, "-c", "from leaffit.cli.main import main; main()", "report"]
    subprocess.run([*command, f"output={released.output}"], check=True, timeout=120)
    assert "leaffit forest" in (directories[0] / "index.html").read_text("utf-8")
    assert (directories[0] / "scores.csv").read_bytes() == scores
