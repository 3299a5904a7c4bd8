"""Carries out a request: plans it, runs its jobs, and stores and publishes the results."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from leaffit.data.dataset import Split
from leaffit.errors import UserError
from leaffit.runner.config.request import Request
from leaffit.runner.config.unused_overrides import reject_overrides, require_protocol_options_used
from leaffit.runner.execution import worker_tasks
from leaffit.runner.execution.committed_scores import reuse_committed_scores
from leaffit.runner.execution.executors import get_cpu_count
from leaffit.runner.execution.prediction_export import check_predictions_path, export_predictions
from leaffit.runner.execution.publisher import Publisher
from leaffit.runner.execution.result_collection import collect_results
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.runner.execution.worker_pool import WorkerCallError
from leaffit.runner.planning.adhoc import plan_adhoc
from leaffit.runner.planning.experiments import find_committed_results, plan_experiments, select_data_version
from leaffit.runner.planning.plan import Plan, Run
from leaffit.runner.planning.planner import Planner
from leaffit.store.committed import CommittedResults
from leaffit.store.job_cache import JobCache
from leaffit.store.layout import ResultLocation
from leaffit.store.manifest import RunEntry, RunName, read_manifest
from leaffit.store.ranking import get_tuned_names, rank_runs
from leaffit.store.results import RUN_COLUMNS, Results
from leaffit.store.setting_format import NESTED_TAG
from leaffit.tracking.client import MlflowStore
from leaffit.tracking.sync import MlflowSync

log = logging.getLogger(__name__)


@dataclass
class RunOutcome:
    """What `run_request` did.

    Attributes
    ----------
    results : dict of Path to Results
        The results of each plan, by result directory.
    reruns : dict of Path to (CommittedResults, Results)
        For each paper experiment among them, its published results and those of this command alone.
    skipped_methods, skipped_datasets : dict of str to str
        Why each method without its library, and each data set that cannot be loaded, was left out.
    failure_counts : dict of Path to int
        Number of failed jobs, by the directory whose failures.csv lists them.
    executed_job_count, reused_job_count : int
        Number of jobs that ran, and that were read from the job cache.
    model_uris : dict of RunName to str
        The URI of each model that ``log_model=true`` logged.
    exported_runs : list of RunName
        The runs whose predictions were written to ``predictions_path``.
    local_tracking_uri : str or None
        The URI of the local MLflow store that holds these models.
    mlflow_hint : str
        How to open the runs in MLflow; empty if none were synced.
    succeeded : bool
        Whether every data set was loaded, and every job, report and sync succeeded.
    """

    results: dict[Path, Results] = field(default_factory=dict)
    reruns: dict[Path, tuple[CommittedResults, Results]] = field(default_factory=dict)
    skipped_methods: dict[str, str] = field(default_factory=dict)
    skipped_datasets: dict[str, str] = field(default_factory=dict)
    failure_counts: dict[Path, int] = field(default_factory=dict)
    executed_job_count: int = 0
    reused_job_count: int = 0
    model_uris: dict[RunName, str] = field(default_factory=dict)
    exported_runs: list[RunName] = field(default_factory=list)
    local_tracking_uri: str | None = None
    mlflow_hint: str = ""
    succeeded: bool = False


def run_request(
    request: Request,
    whole_suite: bool = False,
    stored_only: bool = False,
    on_adhoc_results: Callable[[Results], None] = lambda results: None,
) -> RunOutcome:
    """Run the jobs that are not cached, then store, report and log the results.

    Parameters
    ----------
    request : Request
        The parsed command line.
    whole_suite : bool, default=False
        Whether to run the suite's experiments if the request selects none.
    stored_only : bool, default=False
        Whether to run no job, so that uncached jobs count as failed.
    on_adhoc_results : callable, optional
        Receives the results of an ad-hoc run as soon as they are stored, before they are published.

    Returns
    -------
    RunOutcome
    """
    config, output = request.root_config, request.output_directory
    scheduler = Scheduler(JobCache(output), None if stored_only else config.execution)
    publisher = Publisher(output, config.report, config.mlflow, process_count=1)
    outcome, stored_plans = RunOutcome(), []
    predictions_path = Path(config.predictions_path).expanduser() if config.predictions_path else None
    if predictions_path:
        check_predictions_path(predictions_path)
    with closing(scheduler), closing(publisher):
        plans = plan_and_queue_jobs(request, scheduler, whole_suite, is_launched=stored_only)
        if scheduler.progress.total:
            publisher.preload_libraries()
        for plan in plans:
            outcome.skipped_methods |= plan.skipped_methods
            outcome.skipped_datasets |= plan.skipped_datasets
            if not plan.runs:
                continue
            directory, results = plan.result_directory, collect_results(plan, scheduler, request)
            if plan.committed:
                outcome.reruns[directory] = plan.committed, results
            update = publisher.store_results(directory, results, partial(_is_omitted, request, plan))
            if update.results:
                stored_plans.append(plan)
                publisher.publish_results(directory, plan.report_script)
            if len(results.failures):
                outcome.failure_counts[update.failures_directory] = len(results.failures)
            elif update.results:
                results = update.results  # Includes the stored runs that this command omitted.
            outcome.results[directory] = results
            if ResultLocation.from_directory(directory).is_adhoc:
                scheduler.progress.close()
                on_adhoc_results(results)
            elif update.results:
                log.info("%s: %d runs stored", plan.name, len(plan.runs))
        scheduler.progress.close()
        publisher.wait_until_published()
        if publisher.tracking and stored_plans:
            outcome.mlflow_hint = publisher.describe_how_to_open(
                [plan.result_directory for plan in stored_plans]
            )
        if config.log_model and (tracking := publisher.tracking):
            outcome.local_tracking_uri = None if tracking.remote_uri else tracking.uri
            for plan in stored_plans:
                runs = _select_deployed_runs(plan, outcome.results[plan.result_directory])
                outcome.model_uris |= _log_models(runs, plan.result_directory, scheduler, tracking)
        if predictions_path:
            runs = _select_exported_runs(plans[0], outcome.results[plans[0].result_directory])
            outcome.exported_runs = [
                run.names for run in export_predictions(predictions_path, runs, scheduler)
            ]
    outcome.executed_job_count = scheduler.progress.total
    outcome.reused_job_count = scheduler.reused_job_count
    outcome.succeeded = publisher.succeeded and not outcome.failure_counts and not outcome.skipped_datasets
    return outcome


def plan_and_queue_jobs(
    request: Request, scheduler: Scheduler, whole_suite: bool, is_launched: bool = False
) -> list[Plan]:
    """Plan the request, run its searches and queue its other jobs.

    With `is_launched`, a launcher splits the command, so a part need not use each tuning option.
    """
    config, planner = request.root_config, Planner(request)
    names = request.get_group_choices("experiment") or (config.suite.experiments if whole_suite else [])
    if names and config.search:
        raise UserError("search= works with method= and dataset=, not with an experiment")
    if len(names) > 1 and config.predictions_path:
        raise UserError(
            "predictions_path holds the predictions of one experiment; select it with experiment=NAME"
        )
    plans = (
        plan_experiments(request, names, planner, whole_suite) if names else [plan_adhoc(request, planner)]
    )
    if not any(plan.runs or plan.searches for plan in plans):
        reasons = (
            f"method {name} {reason}" for plan in plans for name, reason in plan.skipped_methods.items()
        )
        raise UserError(next(reasons, "the selected experiments have no runs"))
    if not is_launched:
        _require_tuning_options_used(request, plans)
    if config.search:
        from leaffit.runner.execution.search import SearchRunner  # Imported lazily, because it loads Optuna.

        SearchRunner(config.search, planner, scheduler).run_searches(plans[0], config.sweep.nested)
    require_protocol_options_used(request, [run.protocol.kind for plan in plans for run in plan.runs])
    for plan in plans:
        plan.result_directory = select_data_version(plan, request.output_directory)
        plan.committed = find_committed_results(request, plan.name) if names else None
    # Committed results hold no predictions, and `reproduce` exists to check them.
    if len(plans) == 1 and plans[0].committed and not (whole_suite or config.predictions_path):
        reuse_committed_scores(plans[0], plans[0].committed.results, scheduler)
    scheduler.submit_runs([plan.runs for plan in plans])
    return plans


def _require_tuning_options_used(request: Request, plans: list[Plan]) -> None:
    config = request.root_config
    if not (config.search or any(key.startswith("method.") for key in request.grid)):
        reject_overrides(
            request, "sweep.nested", "it needs search=, or a grid such as -m method.max_depth=2,4"
        )
    is_tuned = any(run.estimator_spec.tune for plan in plans for run in plan.runs) or any(
        config.sweep.nested or search.block.methods[0].tune for plan in plans for search in plan.searches
    )
    # A skipped method or data set may be the one that is tuned.
    if not is_tuned and not any(plan.skipped_methods or plan.skipped_datasets for plan in plans):
        reject_overrides(request, "protocol.inner_folds", "no selected method tunes a parameter")


def render_stored_results(request: Request, directories: list[Path]) -> bool:
    """Render the reports of the result `directories`, and return whether all succeeded."""
    repository = request.config_repository
    publisher = Publisher(request.output_directory, report=True, mlflow=False, process_count=get_cpu_count())
    with closing(publisher):
        for directory in directories:
            name = read_manifest(directory)["experiment"]
            is_adhoc = ResultLocation.from_directory(directory).is_adhoc
            if is_adhoc or name in repository.list_options("experiment"):
                publisher.publish_results(directory, repository.find_report_script(name))
            else:  # The default report would replace the output of the user's script.
                log.warning("%s is left as it is; name its configs with --config-dir to redraw it", directory)
        publisher.wait_until_published()
    return publisher.succeeded


def _is_omitted(request: Request, plan: Plan, entry: RunEntry) -> bool:
    """Return whether a stored run is unplanned only because of `sweep.nested=false` or a skip."""
    if entry["method"] in plan.skipped_methods or entry["dataset"] in plan.skipped_datasets:
        return True
    if request.root_config.sweep.nested or not NESTED_TAG.items() <= entry["values"].items():
        return False
    # The nested score of a search that has since been continued describes a shorter search.
    sweep = read_manifest(plan.result_directory)["sweep"]
    return sweep is not None and sweep.get("trials", plan.trial_count) == plan.trial_count


def _select_best_runs(plan: Plan, results: Results) -> list[Run]:
    """Return the run of rank 1 for each data set and condition."""
    table = rank_runs(results)
    best_names = set(table.loc[table["rank"].isin([1]), RUN_COLUMNS].itertuples(index=False, name=None))
    return [run for run in plan.runs if run.names in best_names]


def _select_deployed_runs(plan: Plan, results: Results) -> list[Run]:
    is_adhoc = ResultLocation.from_directory(plan.result_directory).is_adhoc
    return _select_best_runs(plan, results) if is_adhoc else plan.runs


def _select_exported_runs(plan: Plan, results: Results) -> list[Run]:
    """Return all runs; of a sweep over method parameters, the nested runs or else the best trials."""
    if not get_tuned_names(results):
        return plan.runs
    nested_runs = [run for run in plan.runs if NESTED_TAG.items() <= run.setting_values.items()]
    return nested_runs or _select_best_runs(plan, results)


def _log_models(
    runs: list[Run], directory: Path, scheduler: Scheduler, tracking: MlflowStore
) -> dict[RunName, str]:
    sync = MlflowSync(tracking, directory)
    sync.sync_runs(writable=True)
    return {run.names: sync.log_model(run.names, partial(_fit_on_all_rows, scheduler, run)) for run in runs}


def _fit_on_all_rows(scheduler: Scheduler, planned_run: Run) -> Any:
    rows = np.arange(len(planned_run.dataset.y))
    try:
        return scheduler.run_task(worker_tasks.fit_model, planned_run, Split(0, 0, rows, rows))
    except WorkerCallError as failure:
        raise UserError(
            f"cannot fit {planned_run.method.name} on all rows to log it: {failure.cause}"
        ) from None
