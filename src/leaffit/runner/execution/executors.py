"""The executor interface, and the executor for local worker processes."""

from collections.abc import Callable
from typing import Any, Protocol

from leaffit.data.dataset import Dataset
from leaffit.evaluation.instantiate import instantiate_config
from leaffit.evaluation.job import Job
from leaffit.runner.config.schema import ExecutionConfig
from leaffit.runner.execution import worker_tasks
from leaffit.runner.execution.worker_pool import WorkerCrashedError, WorkerPool


class Executor(Protocol):
    """Runs tasks in worker processes, up to `worker_count` at a time."""

    worker_count: int

    def call(
        self, task: Callable[[Job], Any], job: Job, dataset: Dataset, warmup_row_count: int | None
    ) -> Any:
        """Run `task(job)` in a worker that has `dataset`; block, and raise WorkerCallError or UserError.

        Unless `warmup_row_count` is None, `worker_tasks.warm_up_kernels` runs first and the timeout applies.
        May be called from `worker_count` threads at once.
        """

    def close(self) -> None: ...


class LocalExecutor:
    """Runs tasks in a pool of child processes. A task whose worker crashes is retried once.

    Parameters
    ----------
    workers : int, optional
        Number of processes; by default one per core.
    time_limit : float, optional
        Timeout of one job, in seconds.
    """

    def __init__(self, workers: int | None = None, time_limit: float | None = None) -> None:
        self.worker_count, self._timeout = workers or get_cpu_count(), time_limit
        self._pool = WorkerPool(self.worker_count)

    def call(
        self, task: Callable[[Job], Any], job: Job, dataset: Dataset, warmup_row_count: int | None
    ) -> Any:
        try:
            return self._call_once(task, job, dataset, warmup_row_count)
        except WorkerCrashedError:
            return self._call_once(task, job, dataset, warmup_row_count)

    def _call_once(
        self, task: Callable[[Job], Any], job: Job, dataset: Dataset, warmup_row_count: int | None
    ) -> Any:
        with self._pool.acquire_worker() as worker:
            if job.data_key not in worker.cached_keys:
                worker.call(worker_tasks.register_dataset, job.data_key, dataset)
                worker.cached_keys.add(job.data_key)
            if warmup_row_count is None:
                return worker.call(task, job)
            if (warmup_key := worker_tasks.get_warmup_key(job, warmup_row_count)) not in worker.cached_keys:
                worker.cached_keys.add(warmup_key)
                worker.call(
                    worker_tasks.warm_up_kernels,
                    job,
                    warmup_row_count,
                    timeout=self._get_warmup_timeout(warmup_row_count),
                )
            return worker.call(task, job, timeout=self._timeout)

    def close(self) -> None:
        self._pool.close()

    def _get_warmup_timeout(self, row_count: int) -> float | None:
        return self._timeout + worker_tasks.COMPILE_TIMEOUT_SECONDS if self._timeout and row_count else None


def get_cpu_count() -> int:
    from joblib import cpu_count  # Unlike os.cpu_count, it knows affinity masks and container quotas.

    return cpu_count()


def make_executor(config: ExecutionConfig) -> Executor:
    """Instantiate the executor that `config` names."""
    return instantiate_config(config.to_dict())
