"""Collects the job results of a plan into the tables and the manifest that are stored."""

import logging
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from leaffit.runner.config.request import Request
from leaffit.runner.execution.scheduler import Scheduler, ScoresOrFailure
from leaffit.runner.execution.worker_pool import WorkerCallError
from leaffit.runner.planning.plan import Plan, Run, get_column_count, list_dataset_notes
from leaffit.runner.planning.rerun_command import RerunCommands
from leaffit.store.job_cache import JobCache
from leaffit.store.layout import ResultLocation
from leaffit.store.manifest import DatasetEntry, DataSummary, Manifest, MethodEntry, RunEntry, SweepEntry
from leaffit.store.results import (
    FAILURE_COLUMNS,
    JOB_TIMING_METRICS,
    POOLED_FOLD,
    SCORE_COLUMNS,
    TIMING_SUFFIX,
    Results,
)

log = logging.getLogger(__name__)
_MAX_LOGGED_CAUSES = 10


def collect_results(plan: Plan, scheduler: Scheduler, request: Request) -> Results:
    """Wait for the jobs of `plan`, log the distinct causes of failure, and return the results."""
    score_rows, failure_rows = [], []
    causes: dict[tuple[str, str], tuple[Run, WorkerCallError]] = {}
    cache, start_times = JobCache(request.output_directory), {}
    for run in plan.runs:
        names = run.names
        start_times[run] = _get_start_time(run, scheduler.wait_for_run(run), cache)
        folds = [
            ((split.repeat, split.fold), result)
            for split, result in zip(run.splits, scheduler.wait_for_run(run), strict=True)
        ]
        folds += [
            ((repeat, POOLED_FOLD), scores) for repeat, scores in scheduler.get_pooled_scores(run).items()
        ]
        for fold, result in folds:
            if isinstance(result, WorkerCallError):
                failure_rows.append((*names, *fold, result.cause))
                causes.setdefault((run.method.name, result.cause), (run, result))
            else:
                score_rows += [(*names, *fold, row.metric, row.label, row.step, row.value) for row in result]
    for run, failure in list(causes.values())[:_MAX_LOGGED_CAUSES]:
        details = f" (see {failure.details})" if failure.details != failure.cause else ""
        log.error("%s failed on %s: %s%s", run.method.name, run.dataset.name, failure.cause, details)
    dtypes = {"metric": "str", "step": float, "value": float}
    table = pd.DataFrame(score_rows, columns=SCORE_COLUMNS).astype(dtypes)
    is_timing = table["metric"].str.endswith(TIMING_SUFFIX)
    failures = pd.DataFrame(failure_rows, columns=FAILURE_COLUMNS)
    return Results(table[~is_timing], table[is_timing], failures, _build_manifest(plan, request, start_times))


def _get_start_time(run: Run, job_results: list[ScoresOrFailure], cache: JobCache) -> str | None:
    """Return when the run's first successful job started: its finish time less its timings."""
    start_times = [
        finish_time - sum(row.value for row in result if row.metric in JOB_TIMING_METRICS)
        for key, result in zip(run.job_keys, job_results, strict=False)
        if isinstance(result, list) and (finish_time := cache.read_finish_time(key))
    ]
    if not start_times:
        return None
    return datetime.fromtimestamp(min(start_times), UTC).isoformat(timespec="milliseconds")


def _build_manifest(plan: Plan, request: Request, start_times: dict[Run, str | None]) -> Manifest:
    commands = RerunCommands(plan, request)
    methods: dict[str, MethodEntry] = {}
    datasets: dict[str, DatasetEntry] = {}
    for run in plan.runs:
        method, dataset = run.method, run.dataset
        if method.name not in methods:
            methods[method.name] = {
                "label": method.label,
                "mark": method.mark,
                "code": run.source_fingerprint.digest[:12],
                "parameters": method.parameters,
                "tune": method.tune,
            }
        if dataset.name not in datasets:
            datasets[dataset.name] = {
                **_summarize_data(run),
                "task": dataset.task,
                "labels": list(dataset.labels),
                "notes": [],
                "source": run.dataset_config,
            }
        entry = datasets[dataset.name]  # Notes depend on the protocol, so every run may add some.
        entry["notes"] = list(dict.fromkeys([*entry["notes"], *list_dataset_notes(dataset, run.protocol)]))
    sweep: SweepEntry | None = {"parameters": plan.swept_parameters} if plan.swept_parameters else None
    if sweep and plan.trial_count is not None:
        sweep["trials"] = plan.trial_count
        sweep["pruned"] = [
            _build_run_entry(run, methods[run.method.name], datasets[run.dataset.name])
            for run in plan.pruned_runs
        ]
    manifest: Manifest = {
        "experiment": plan.name,
        "title": plan.title,
        "suite": ResultLocation.from_directory(plan.result_directory).suite,
        "overrides": request.score_overrides,
        "command": commands.format_plan_command(),
        "methods": methods,
        "datasets": datasets,
        "skipped": plan.skipped_methods,
        "sweep": sweep,
        "runs": [
            _build_run_entry(run, methods[run.method.name], datasets[run.dataset.name])
            | {"command": commands.format_run_command(run), "started": start_times[run]}
            for run in plan.runs
        ],
    }
    if plan.skipped_datasets:
        manifest["skipped_datasets"] = plan.skipped_datasets
    return manifest


def _summarize_data(run: Run) -> DataSummary:
    dataset = run.dataset
    return {"fingerprint": dataset.fingerprint, "rows": len(dataset.y), "columns": get_column_count(dataset)}


def _diff_configs(base: dict[str, Any], actual: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in actual.items() if key not in base or base[key] != value}


def _build_run_entry(run: Run, method: MethodEntry, dataset: DatasetEntry) -> RunEntry:
    base_config = method["parameters"] | {"tune": method["tune"]}
    return {
        "dataset": run.dataset.name,
        "method": run.method.name,
        "setting": run.setting,
        "values": run.setting_values,
        "changes": _diff_configs(
            base_config, run.estimator_spec.estimator | {"tune": run.estimator_spec.tune}
        ),
        "arguments": _diff_configs(dataset["source"], run.dataset_config),
        "protocol": {name: value for name, value in vars(run.protocol).items() if value is not None},
        **_summarize_data(run),
        "jobs": len(run.job_keys),
        "train_rows": round(float(np.mean([len(split.train) for split in run.splits])), 1),
        "test_rows": round(float(np.mean([len(split.test) for split in run.splits])), 1),
        "key": run.key,
    }
