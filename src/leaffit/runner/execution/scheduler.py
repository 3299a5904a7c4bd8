"""Runs the jobs that are not cached, and caches each result as it arrives."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property, partial
from itertools import cycle, islice
from typing import Any, cast

from leaffit.data.dataset import Split
from leaffit.errors import UserError
from leaffit.evaluation.config_paths import flatten_config
from leaffit.evaluation.job import Job, JobResult, Score
from leaffit.evaluation.pooling import compute_pooled_scores
from leaffit.runner.config.schema import ExecutionConfig
from leaffit.runner.config.validation import check_arguments
from leaffit.runner.execution import worker_tasks
from leaffit.runner.execution.executors import Executor, make_executor
from leaffit.runner.execution.progress import Progress
from leaffit.runner.execution.worker_pool import WorkerCallError
from leaffit.runner.planning.dependencies import run_verified
from leaffit.runner.planning.plan import Run, get_column_count
from leaffit.store.files import hash_json
from leaffit.store.job_cache import JobCache

ScoresOrFailure = list[Score] | WorkerCallError
PendingJob = tuple[Run, Split, str]
_WARMUP_ROW_COUNT, _TIMING_WARMUP_ROW_COUNT = 150, 2000


class Scheduler:
    """Dispatches jobs to an executor. With `execution=None` nothing runs, and uncached jobs fail."""

    def __init__(self, cache: JobCache, execution: ExecutionConfig | None) -> None:
        if execution:
            check_arguments(execution.to_dict(), "execution")
        self._cache, self._execution = cache, execution
        self._results: dict[str, ScoresOrFailure | Future[ScoresOrFailure]] = {}
        self._preloaded_pooled_scores: dict[Run, dict[int, list[Score]]] = {}
        self._validated_signatures: set[str] = set()
        self._is_stopping = False
        self.progress = Progress("job")
        self.reused_job_count = 0

    def preload_scores(
        self, run: Run, job_scores: list[list[Score]], pooled_scores: dict[int, list[Score]]
    ) -> None:
        """Before `submit_runs`, supply the scores of each job and repeat of `run`, so that none runs."""
        self._results.update(zip(run.job_keys, job_scores, strict=True))
        self._preloaded_pooled_scores[run] = pooled_scores
        self.reused_job_count += len(job_scores)

    def submit_runs(self, batches: list[list[Run]]) -> None:
        """Run the exclusive jobs serially, then queue each batch in order of decreasing estimated cost."""
        queue = [
            job
            for runs in batches
            for job in sorted(self._iter_uncached_jobs(runs), key=_estimate_cost, reverse=True)
        ]
        if not queue:
            return
        self._validate_methods([run for run, _, _ in queue])
        self.progress.total += len(queue)
        for run, split, key in queue:
            if run.is_exclusive:
                self._results[key] = self._execute_job(run, split, key)
        for run, split, key in queue:
            if not run.is_exclusive:
                self._results[key] = self._threads.submit(self._execute_job, run, split, key)

    def wait_for_run(self, run: Run) -> list[ScoresOrFailure]:
        """Block until the run's jobs finish; return each one's scores or failure."""
        for key in run.job_keys:
            if isinstance(result := self._results[key], Future):
                self._results[key] = result.result()
        results = [cast(ScoresOrFailure, self._results[key]) for key in run.job_keys]
        for index, selection in enumerate(run.fold_selections):
            if isinstance(scores := results[index], list):
                results[index] = _add_tuning_scores(scores, selection.tuning_scores)
        return results

    def execute_until(self, runs: list[Run], deadline: float | None) -> bool:
        """Run the jobs of `runs`, and return whether all finished by `deadline`, a `time.monotonic` value.

        Otherwise the jobs that have not started are cancelled. Cached jobs count as finished at any time.
        """
        keys = [key for run in runs for key in run.job_keys]
        is_expired = deadline is not None and time.monotonic() >= deadline
        if is_expired and not all(key in self._results or self._cache.load(key) for key in keys):
            return False
        self.submit_runs([runs])
        futures = {key: result for key in keys if isinstance(result := self._results[key], Future)}
        timeout = None if deadline is None else max(0, deadline - time.monotonic())
        if not wait(futures.values(), timeout).not_done:
            return True
        for key, future in futures.items():
            if future.cancel():
                del self._results[key]
                self.progress.total -= 1
        return False

    @property
    def worker_count(self) -> int:
        """Number of jobs that can run at once."""
        return self._executor.worker_count

    def load_results(self, keys: list[str]) -> list[JobResult]:
        """Return the scores and predictions of the finished jobs with `keys`."""
        job_results = [result for key in keys if (result := self._cache.load(key, predictions=True))]
        if len(job_results) < len(keys):
            raise UserError(
                f"files in {self._cache.directory} were removed or damaged during the run; run again"
            )
        return job_results

    def get_pooled_scores(self, run: Run) -> dict[int, list[Score]]:
        """Return the pooled scores of each repeat without a failed job."""
        if run in self._preloaded_pooled_scores:
            return self._preloaded_pooled_scores[run]
        failed_repeats = {
            split.repeat
            for split, result in zip(run.splits, self.wait_for_run(run), strict=True)
            if isinstance(result, WorkerCallError)
        }
        repeats = sorted({split.repeat for split in run.splits} - failed_repeats)
        return {repeat: self._pool_repeat(run, repeat) for repeat in repeats}

    def run_task(self, task: Callable[[Job], Any], run: Run, split: Split) -> Any:
        """Run `task` in a worker, which verifies its code and files against the run's key."""
        warmup_row_count = (
            (_TIMING_WARMUP_ROW_COUNT if run.is_exclusive else _WARMUP_ROW_COUNT)
            if run.source_fingerprint.uses_numba
            else 0
        )
        verified_task = partial(run_verified, task, run.dependencies)
        return self._executor.call(verified_task, run.make_job(split), run.dataset, warmup_row_count)

    def close(self) -> None:
        self._is_stopping = True
        initialized_attributes = vars(self)
        if "_threads" in initialized_attributes:
            self._threads.shutdown(wait=False, cancel_futures=True)
        if "_executor" in initialized_attributes:
            self._executor.close()
        self.progress.close()

    @cached_property
    def _executor(self) -> Executor:
        if self._execution is None:
            raise UserError("this step needs workers; run it without a launcher")
        return make_executor(self._execution)

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._executor.worker_count)

    def _iter_uncached_jobs(self, runs: list[Run]) -> Iterable[PendingJob]:
        for run in runs:
            if run.fold_selections:
                yield from self._iter_uncached_jobs([selection.run for selection in run.fold_selections])
                continue
            for split, key in zip(run.splits, run.job_keys, strict=True):
                if key in self._results:
                    continue
                if cached_result := self._cache.load(key):
                    self._results[key] = cached_result.scores
                    self.reused_job_count += 1
                elif self._execution is None:
                    self._results[key] = WorkerCallError(
                        self._cache.read_failure_cause(key) or "the launcher did not finish it"
                    )
                else:
                    self._results[key] = Future()
                    yield run, split, key

    def _validate_methods(self, runs: list[Run]) -> None:
        """Validate each new method signature in a worker, so that a config error precedes any fit."""
        unvalidated_runs = []
        for run in dict.fromkeys(runs):
            signature = hash_json(
                run.method.name,
                [*flatten_config(run.estimator_spec.estimator), *run.estimator_spec.tune],
                run.source_fingerprint.digest,
                run.dataset.task,
                run.dataset.X.ndim,
                run.protocol.metric,
            )
            if signature not in self._validated_signatures:
                self._validated_signatures.add(signature)
                unvalidated_runs.append(run)
        # Spare workers repeat a validation, so that all import their libraries in parallel.
        call_count = max(len(unvalidated_runs), min(self._executor.worker_count, len(runs)))
        list(self._threads.map(self._validate_method, islice(cycle(unvalidated_runs), call_count)))

    def _validate_method(self, run: Run) -> None:
        task = partial(
            run_verified, partial(worker_tasks.validate_method, method_name=run.method.name), run.dependencies
        )
        with suppress(WorkerCallError):  # The method's jobs will fail too, and be recorded.
            self._executor.call(task, run.make_job(run.splits[0]), run.dataset, None)

    def _execute_job(self, run: Run, split: Split, key: str) -> ScoresOrFailure:
        result: ScoresOrFailure
        try:
            job_result = self.run_task(worker_tasks.execute_job, run, split)
        except (WorkerCallError, UserError) as error:
            result = error if isinstance(error, WorkerCallError) else WorkerCallError(str(error))
            if not self._is_stopping:
                result = WorkerCallError(result.cause, str(self._cache.save_traceback(key, result.details)))
        else:
            self._cache.save(key, job_result)
            result = job_result.scores
        self.progress.advance()
        return result

    def _pool_repeat(self, run: Run, repeat: int) -> list[Score]:
        keys = {
            key: split for split, key in zip(run.splits, run.job_keys, strict=True) if split.repeat == repeat
        }
        pooled_key = hash_json("pooled", list(keys))
        if cached_result := self._cache.load(pooled_key):
            return cached_result.scores
        job_results = self.load_results(list(keys))
        scores = compute_pooled_scores(run.dataset, list(keys.values()), job_results, run.protocol.metric)
        self._cache.save(pooled_key, JobResult(scores, {}))
        return scores


def _add_tuning_scores(scores: list[Score], tuning_scores: list[Score]) -> list[Score]:
    """Prepend `tuning_scores`. A job that tunes further parameters has a `tune_seconds` of its own to add."""
    job_seconds = sum(row.value for row in scores if row.metric == "tune_seconds")
    return [
        *(
            row._replace(value=row.value + job_seconds) if row.metric == "tune_seconds" else row
            for row in tuning_scores
        ),
        *(row for row in scores if row.metric != "tune_seconds"),
    ]


def _estimate_cost(pending_job: PendingJob) -> float:
    """Estimate relative run time as rows * columns * estimators per fit * fits."""
    run, split, _ = pending_job
    estimator_spec = run.estimator_spec
    fit_count = math.prod(map(len, estimator_spec.tune.values()))
    estimator_count = estimator_spec.estimator.get("n_estimators")
    return (
        len(split.train)
        * get_column_count(run.dataset)
        * (estimator_count if isinstance(estimator_count, int) else 1)
        * fit_count
    )
