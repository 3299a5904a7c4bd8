import socket
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

from leaffit.errors import UserError
from leaffit.runner.execution import executors, scheduler
from leaffit.store.results import read_results

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
OVERRIDES = ("method=shifted", "dataset=friedman1")


def start_cluster(worker_count):
    return distributed.LocalCluster(
        n_workers=worker_count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


def get_dask_overrides(cluster):
    return "execution=dask", f"execution.address={cluster.scheduler_address}"


def read_fit_pids():
    log = Path("fits.log")
    return [int(pid) for pid in log.read_text().split()] if log.exists() else []


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition not met within {timeout} s"
        time.sleep(0.02)


def test_dask_executor_losing_worker_matches_serial_scores(study, monkeypatch):
    overrides = (*OVERRIDES, "dataset.noise=1,2", "method.shift=0,1,2", "method.pause=0.1")
    expected = study.run_and_read_results(*overrides).scores
    study.pop_fit_count()
    monkeypatch.setattr(scheduler, "make_executor", executors.make_executor)
    with start_cluster(2) as cluster, ThreadPoolExecutor(1) as thread:
        plugin_names, register = [], cluster.scheduler.handlers["register_worker_plugin"]
        cluster.scheduler.handlers["register_worker_plugin"] = lambda name, **message: (
            plugin_names.append(name) or register(None, name=name, **message)
        )
        future = thread.submit(study.run, *overrides, "output=dask", *get_dask_overrides(cluster))
        wait_until(lambda: future.done() or len(set(read_fit_pids())) == 2)
        dask_worker = psutil.Process(read_fit_pids()[-1]).parent()
        assert dask_worker.pid in [nanny.pid for nanny in cluster.workers.values()]
        dask_worker.kill()
        assert future.result(timeout=120)
        assert len(plugin_names) == 3  # The executor, and each data set once.
        assert not set(plugin_names) & set(cluster.scheduler.worker_plugins)
    assert read_results(Path("dask/adhoc") / study.get_latest_directory().name).scores.equals(expected)


def test_dask_timeout_kills_job_and_excludes_queueing_time(real_study, monkeypatch):
    from leaffit.runner.execution.dask_executor import DaskExecutor

    overrides = (*OVERRIDES, "protocol=holdout", "method.fault=hang,none", "sweep.nested=false")
    real_study.make_request()  # Puts the study on sys.path, which the workers inherit.
    Path("faulty").touch()
    start_time = time.monotonic()
    with start_cluster(1) as cluster, distributed.Client(cluster) as client:
        # Starting the cluster takes several times the CPU time of a job, so this scales with the load.
        timeout = max(1.5, time.monotonic() - start_time)
        call, blockers = DaskExecutor.call, []

        def call_behind_blocker(executor, task, job, dataset, warmup_row_count):
            """Queue the fit that must succeed behind another client's task, which outlasts `timeout`."""
            if warmup_row_count is not None and job.estimator_spec.estimator["fault"] == "none":
                blockers.append(client.submit(time.sleep, timeout + 0.5, priority=1))
                wait_until(lambda: blockers[0].key in cluster.scheduler.tasks)
            return call(executor, task, job, dataset, warmup_row_count)

        monkeypatch.setattr(DaskExecutor, "call", call_behind_blocker)
        assert not real_study.run(*overrides, f"execution.time_limit={timeout}", *get_dask_overrides(cluster))
        assert [blocker.done() for blocker in blockers] == [True]
        assert not psutil.pid_exists(read_fit_pids()[0])
    results = read_results(real_study.get_latest_directory())
    assert results.failures["setting"].tolist() == ["fault=hang"]
    assert "execution.time_limit" in results.failures["cause"].item()
    assert set(results.scores["setting"]) == {"fault=none"}


def test_dask_worker_with_stale_module_never_stores_its_scores(real_study):
    overrides = (*OVERRIDES, "protocol=holdout")
    real_study.make_request()
    with start_cluster(1) as cluster, distributed.Client(cluster) as client:
        client.run(lambda: import_module("toy_helpers").__name__)
        real_study.edit_file("toy_helpers.py", "y.mean()", "y.mean() + 1000")
        scores = real_study.run_and_read_results(*overrides, *get_dask_overrides(cluster)).scores
        assert scores.query("metric == 'rmse'")["value"].min() > 900

        Path("outdated").mkdir()
        Path("outdated/toy_helpers.py").write_text("def centre(y): return 0")
        client.run(lambda path: import_module("sys").path.insert(0, path), str(Path("outdated").resolve()))
        real_study.pop_fit_count()
        with pytest.raises(UserError, match=r"result rejected.*module toy_helpers"):
            real_study.run(*overrides, "method.shift=1", *get_dask_overrides(cluster))
        assert real_study.pop_fit_count() == 0


def test_dask_executor_without_scheduler_raises(real_study):
    with socket.socket() as unused_socket, pytest.raises(UserError, match="no Dask scheduler answers"):
        unused_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}"
        real_study.run(
            *OVERRIDES, "execution=dask", f"execution.address={address}", "execution.connect_seconds=0.3"
        )
