"""The functions that worker processes run.

The parent imports this module only to reference them, so they import scikit-learn lazily.
"""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

from filelock import FileLock

from leaffit.cache_directory import get_cache_directory
from leaffit.conversion.categories import UnseenCategoryWarning
from leaffit.data.dataset import Dataset
from leaffit.errors import UserError
from leaffit.evaluation.config_paths import flatten_config, set_config_values
from leaffit.evaluation.job import EstimatorSpec, Job, JobResult
from leaffit.evaluation.metric_registry import USER_METRIC_OPTIONS, get_metric_spec, list_metric_names
from leaffit.runner.config.validation import check_arguments

COMPILE_TIMEOUT_SECONDS = 300
_datasets: dict[str, Dataset] = {}
_warmup_keys: set[tuple[Any, ...]] = set()


def register_dataset(key: str, dataset: Dataset) -> None:
    _datasets[key] = dataset


def validate_method(job: Job, method_name: str) -> None:
    check_method(job, _datasets[job.data_key], method_name)


def check_method(job: Job, dataset: Dataset, method_name: str) -> None:
    """Raise UserError if the estimator cannot be built or is incompatible with the data or metric."""
    from leaffit.evaluation.compatibility import find_incompatibility
    from leaffit.evaluation.estimators import build_estimator, get_estimator_type

    estimator_spec = job.estimator_spec
    check_arguments(
        set_config_values(estimator_spec.estimator, dict.fromkeys(estimator_spec.tune)),
        f"method {method_name}",
    )
    for probe in estimator_spec.probes:
        check_arguments(probe, "a probe")
    estimator = build_estimator(estimator_spec.estimator, job.seed)
    if incompatibility := find_incompatibility(estimator, dataset, estimator_spec.encode):
        raise UserError(f"{method_name} {incompatibility}")
    metric = job.protocol.metric
    if isinstance(metric, dict):
        check_arguments(
            {key: metric[key] for key in metric if key not in USER_METRIC_OPTIONS}, "protocol.metric"
        )
    task = "clustering" if get_estimator_type(estimator) == "clusterer" else dataset.task
    if metric and task not in (spec := get_metric_spec(metric)).tasks:
        raise UserError(
            f"{method_name} on {dataset.name} gives no {spec.name}; "
            f"set protocol.metric to one of {', '.join(list_metric_names(task))}"
        )


def get_warmup_key(job: Job, row_count: int) -> tuple[Any, ...]:
    """Return a key that is equal for jobs assumed to call the same kernels."""
    choices = [
        item
        for item in flatten_config(job.estimator_spec.estimator).items()
        if isinstance(item[1], str | bool)
    ]
    return (*choices, row_count)


def warm_up_kernels(job: Job, row_count: int) -> None:
    """Import the estimator and fit `row_count` rows, if nonzero, so that timings exclude compilation.

    A file lock makes one process per machine compile; the others then load its cache.
    """
    from leaffit.evaluation.estimators import build_estimator
    from leaffit.evaluation.evaluate import evaluate_job

    if get_warmup_key(job, row_count) in _warmup_keys:
        return
    _warmup_keys.add(get_warmup_key(job, row_count))
    build_estimator(job.estimator_spec.estimator, job.seed)
    if row_count:
        sample_indices = job.split.train[:: max(1, len(job.split.train) // row_count)]
        estimator_config = set_config_values(
            job.estimator_spec.estimator,
            {name: values[0] for name, values in job.estimator_spec.tune.items()},
        )
        warmup_job = replace(
            job,
            estimator_spec=EstimatorSpec(estimator_config, encode=job.estimator_spec.encode),
            split=replace(job.split, train=sample_indices, test=sample_indices),
        )
        lock = FileLock(
            get_cache_directory() / "kernels.lock", timeout=COMPILE_TIMEOUT_SECONDS, poll_interval=0.01
        )
        # A persistent error recurs in the job itself, where it is recorded.
        with suppress(Exception), warnings.catch_warnings(action="ignore"), lock:
            evaluate_job(warmup_job, _datasets[job.data_key])


def execute_job(job: Job) -> JobResult:
    from leaffit.evaluation.evaluate import evaluate_job

    # A test fold normally has rare categories that its training rows lack.
    with warnings.catch_warnings(action="ignore", category=UnseenCategoryWarning):
        return evaluate_job(job, _datasets[job.data_key])


def fit_model(job: Job) -> Any:
    from leaffit.evaluation.final_model import fit_model

    return fit_model(job, _datasets[job.data_key])
