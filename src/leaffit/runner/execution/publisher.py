"""Stores results, renders their reports and syncs them to MLflow, while the workers keep fitting."""

import logging
import shlex
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from leaffit.errors import UserError
from leaffit.report.builders.build import build_experiment_report, is_report_current
from leaffit.report.builders.ranking import render_sweep
from leaffit.report.builders.suite import build_suite
from leaffit.runner.execution.worker_pool import WorkerCallError, WorkerPool
from leaffit.store.layout import ResultLocation, get_lock_path
from leaffit.store.manifest import RunEntry, read_manifest
from leaffit.store.results import Results
from leaffit.store.update import UpdateOutcome, update_results
from leaffit.tracking.client import ExperimentDeletedError, MlflowStore
from leaffit.tracking.sync import MlflowSync

log = logging.getLogger(__name__)


class Publisher:
    """Renders reports in worker processes, and writes to MLflow from one thread of this process.

    Parameters
    ----------
    output : pathlib.Path
        The value of `output=`.
    report, mlflow : bool
        Whether to render reports, and whether to sync to MLflow.
    process_count : int
        Maximum number of reports rendered at once.

    Attributes
    ----------
    tracking : MlflowStore or None
        The MLflow store; None if it is disabled or has failed.
    succeeded : bool
        False once a report or a sync has failed.
    """

    def __init__(self, output: Path, report: bool, mlflow: bool, process_count: int) -> None:
        self.output, self._renders_reports = output, report
        self.tracking = MlflowStore(output) if mlflow else None
        self._worker_pool = WorkerPool(process_count)
        self._render_threads, self._sync_thread = ThreadPoolExecutor(process_count), ThreadPoolExecutor(1)
        self._futures: list[Future[Any]] = []
        self._suite_directories: dict[Path, None] = {}
        self._view_paths: dict[Path, str] = {}
        self._is_closed = False
        self.succeeded = True

    def preload_libraries(self) -> None:
        """Load MLflow and matplotlib while jobs run. An error here recurs, and is reported, later."""
        if self.tracking:
            self._sync_thread.submit(self.tracking.open_client)
        if self._renders_reports:
            self._render_threads.submit(self._call_in_worker, _import_plotting)

    def store_results(
        self, directory: Path, results: Results, is_omitted: Callable[[RunEntry], bool]
    ) -> UpdateOutcome:
        """Call `update_results` under the lock of `directory`."""
        with self._lock_directory(directory):
            return update_results(self.output, ResultLocation.from_directory(directory), results, is_omitted)

    def publish_results(self, directory: Path, script: Path | None) -> None:
        """Queue the report, by `script` or the default one, and the MLflow sync of `directory`."""
        report_future = None
        if self._renders_reports:
            report_future = self._render_threads.submit(self._render_report, directory, script)
            self._futures.append(report_future)
            if not ResultLocation.from_directory(directory).is_adhoc:
                self._suite_directories[directory.parent] = None
        self._futures.append(self._sync_thread.submit(self._sync_to_mlflow, directory, report_future))

    def wait_until_published(self) -> None:
        """Wait for all queued work, and build the pages of each suite."""
        self._render_threads.shutdown()
        for directory in self._suite_directories:
            with self._lock_and_log_errors(directory):
                build_suite(directory)
        for future in self._futures:
            future.result()

    def describe_how_to_open(self, directories: list[Path]) -> str:
        """Return the links to the runs of `directories` on a remote server, or else the command to type."""
        if not self.tracking or not self.tracking.server_url:
            output = [] if self.output == Path("results") else [f"output={self.output}"]
            return f"To open the runs in MLflow: {shlex.join(['leaffit', 'ui', *output])}"
        return "\n".join(
            f"Runs in MLflow: {self.tracking.server_url}/{self._view_paths[directory]}"
            for directory in directories
            if directory in self._view_paths
        )

    def close(self) -> None:
        """Cancel the queued work and stop the worker processes."""
        self._is_closed = True
        for executor in (self._render_threads, self._sync_thread):
            executor.shutdown(wait=False, cancel_futures=True)
        self._worker_pool.close()

    def _lock_directory(self, directory: Path) -> FileLock:
        return FileLock(get_lock_path(self.output, directory))

    @contextmanager
    def _lock_and_log_errors(self, directory: Path) -> Iterator[None]:
        try:
            with self._lock_directory(directory):
                yield
        except (WorkerCallError, UserError) as error:
            self._record_failure(f"cannot draw the report of {directory}: {getattr(error, 'details', error)}")

    def _render_report(self, directory: Path, script: Path | None) -> None:
        with self._lock_and_log_errors(directory):
            if read_manifest(directory)["sweep"]:
                self._call_in_worker(render_sweep, directory)
                return
            if not is_report_current(script, directory):  # Checked here to avoid starting a process.
                self._call_in_worker(build_experiment_report, script, directory)
            if ResultLocation.from_directory(directory).is_adhoc:
                build_suite(directory)

    def _call_in_worker(self, task: Callable[..., None], *arguments: Any) -> None:
        with self._worker_pool.acquire_worker() as worker:
            worker.call(task, *arguments)

    def _sync_to_mlflow(self, directory: Path, report_future: Future[None] | None) -> None:
        if self.tracking is None:
            return
        sync = MlflowSync(self.tracking, directory)
        try:
            # Runs are synced while the report renders, unless the store may be current already.
            if report_future and sync.was_synced():
                report_future.result()
            if not sync.is_current():
                sync.sync_runs(self._raise_if_closed)
                if report_future:
                    report_future.result()
                sync.sync_files()
                self._view_paths[directory] = sync.view_path
        except ExperimentDeletedError as error:
            self._record_failure(str(error))
        except UserError as error:
            self.tracking = None  # Do not wait for the same timeout for every directory.
            self._record_failure(str(error))

    def _raise_if_closed(self) -> None:
        if self._is_closed:
            raise UserError("the MLflow sync was cancelled")

    def _record_failure(self, message: str) -> None:
        self.succeeded = False
        if not self._is_closed:
            log.error("%s", message)


def _import_plotting() -> None:
    import_module("leaffit.report.sections")
