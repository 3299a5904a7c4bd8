"""Runs jobs on a Dask cluster. Its workers need leaffit installed, but no shared file system.

Each Dask worker passes its jobs to a `LocalExecutor` that lasts for one command. Its processes import the
current code, and can be killed on a timeout, which a Dask thread cannot.
"""

import multiprocessing
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any

from leaffit.data.dataset import Dataset
from leaffit.errors import UserError
from leaffit.evaluation.job import Job
from leaffit.runner.execution.executors import LocalExecutor
from leaffit.runner.execution.worker_pool import WorkerCallError, unwrap_result
from leaffit.runner.planning.source_hash import get_install_command

try:
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
except ModuleNotFoundError:
    raise ImportError(f"Dask is not installed: {get_install_command('dask')}") from None


class DaskExecutor:
    """Runs tasks on a Dask cluster. ``conf/execution/dask.yaml`` describes the parameters."""

    def __init__(
        self, address: str | None = None, time_limit: float | None = None, connect_seconds: float = 10
    ) -> None:
        if not address:
            raise UserError("execution=dask needs the scheduler's address: execution.address=tcp://HOST:8786")
        try:
            self._client = Client(address, timeout=connect_seconds, set_as_default=False)
        except (OSError, ValueError):
            raise UserError(f"no Dask scheduler answers at {address}; check execution.address") from None
        try:
            self._client.wait_for_workers(1, timeout=connect_seconds)
        except TimeoutError:
            self._client.close()
            raise UserError(f"the Dask cluster at {address} has no workers; start some") from None
        self.worker_count = sum(self._client.nthreads().values())
        # Each command has its own plugins, so that one can finish while another runs.
        self._session_name = f"leaffit-{uuid.uuid4().hex}"
        self._plugin_names: set[str] = set()
        self._registration_lock = Lock()
        self._register_plugin(self._session_name, _ExecutorPlugin(time_limit))

    def call(
        self, task: Callable[[Job], Any], job: Job, dataset: Dataset, warmup_row_count: int | None
    ) -> Any:
        dataset_name = f"{self._session_name}-{job.data_key}"
        self._register_plugin(dataset_name, _DatasetPlugin(dataset))
        remote_call = _RemoteCall(self._session_name, dataset_name, task, job, warmup_row_count)
        try:
            return unwrap_result(self._client.submit(remote_call.run_job, pure=False).result())
        except KilledWorker:
            raise WorkerCallError("every worker that was given this job died") from None
        except CancelledError:
            raise ConnectionError("lost the connection to the Dask scheduler") from None

    def close(self) -> None:
        with suppress(OSError), self._registration_lock:
            for name in self._plugin_names if self._client.status == "running" else ():
                self._client.unregister_worker_plugin(name)
        self._client.close()

    def _register_plugin(self, name: str, plugin: WorkerPlugin) -> None:
        """The scheduler sends a plugin to each worker once, also to those that join or restart later."""
        with self._registration_lock:
            if name not in self._plugin_names:
                self._client.register_plugin(plugin, name=name)
                self._plugin_names.add(name)


class _DatasetPlugin(WorkerPlugin):
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset


class _ExecutorPlugin(WorkerPlugin):
    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout

    def setup(self, worker: Any) -> None:
        # A daemonic process may not start children. Ours exit with their parent, so none is orphaned.
        multiprocessing.current_process().daemon = False
        self.executor = LocalExecutor(worker.state.nthreads, self._timeout)

    def teardown(self, worker: Any) -> None:
        self.executor.close()


@dataclass(frozen=True)
class _RemoteCall:
    """Submitted as a bound method, because Dask searches arguments for references to other tasks."""

    session_name: str
    dataset_name: str
    task: Callable[[Job], Any]
    job: Job
    warmup_row_count: int | None

    def run_job(self) -> Any:
        plugins: dict[str, Any] = get_worker().plugins
        executor, dataset = plugins[self.session_name].executor, plugins[self.dataset_name].dataset
        try:
            return executor.call(self.task, self.job, dataset, self.warmup_row_count)
        except (
            WorkerCallError,
            UserError,
        ) as error:  # Returned, so that Dask does not log it as its own error.
            return error
