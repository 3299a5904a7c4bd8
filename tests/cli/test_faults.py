import os
import signal

import pytest

from leaffit.store.layout import list_result_directories
from leaffit.store.results import read_results
from leaffit.tracking.client import MlflowStore

RUN = ("run", "method=shifted", "dataset=friedman1", "report=false", "execution.workers=1")


def get_run_statuses(cli_runner):
    tracking = MlflowStore(cli_runner.directory / "results")
    experiment_id = tracking.get_or_create_experiment("adhoc")
    return [run.info.status for run in tracking.client.search_runs([experiment_id])]


def read_scores(output):
    return read_results(*list_result_directories(output)).scores


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_run_after_signal_resumes_with_equal_scores(cli_runner, signal_number):
    arguments = (*RUN, "protocol.folds=12", "method.pause=0.1", "mlflow=false")
    process = cli_runner.start(*arguments)
    cli_runner.wait_until(lambda: cli_runner.count_fits() >= 4, process)
    if signal_number == signal.SIGINT:
        os.killpg(process.pid, signal.SIGINT)
        assert "finished jobs are kept" in cli_runner.finish(process, status=130)
    else:
        process.kill()
        process.communicate(timeout=20)  # The pipes close only when the worker has exited too.
    cli_runner.run(*arguments)
    assert cli_runner.count_fits() <= 12 + 1
    cli_runner.run(*RUN, "protocol.folds=12", "mlflow=false", "output=uninterrupted")
    assert read_scores(cli_runner.directory / "results").equals(
        read_scores(cli_runner.directory / "uninterrupted")
    )


def test_run_after_kill_during_store_creation_recreates_store(cli_runner):
    process = cli_runner.start(*RUN)
    wal_path = cli_runner.directory / "results/.mlflow/mlflow.db-wal"
    cli_runner.wait_until(lambda: wal_path.exists() and wal_path.stat().st_size > 200_000, process)
    process.kill()
    process.communicate(timeout=20)
    assert (wal_path.parent / "being-created").exists()
    cli_runner.run(*RUN)
    assert get_run_statuses(cli_runner) == ["FINISHED"] * 2


def test_eight_concurrent_runs_in_empty_directory_all_succeed(cli_runner):
    cli_runner.run_concurrently([(*RUN, f"method.shift={index % 4}") for index in range(8)])
    assert len(list_result_directories(cli_runner.directory / "results")) == 4
    assert get_run_statuses(cli_runner) == ["FINISHED"] * 8
