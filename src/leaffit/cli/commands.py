"""`run`, `reproduce`, `report` and `list`. Each returns whether it succeeded."""

import logging
import textwrap
from functools import partial

from leaffit.cli.compare import print_agreement
from leaffit.cli.summary import format_summary
from leaffit.messages import format_count
from leaffit.runner.config.repository import CONFIG_GROUPS
from leaffit.runner.config.request import Request
from leaffit.runner.execution.orchestration import RunOutcome, render_stored_results, run_request
from leaffit.runner.planning.experiments import list_report_directories
from leaffit.store.layout import ResultLocation
from leaffit.store.report_file import read_verdicts
from leaffit.store.results import Results

log = logging.getLogger(__name__)


def run_experiments(request: Request, whole_suite: bool = False, stored_only: bool = False) -> bool:
    """Call `run_request`, and print its scores, models and failures."""
    outcome = run_request(request, whole_suite, stored_only, partial(_print_summary, request))
    _print_models(outcome)
    if names := outcome.exported_runs:
        subject = " ".join(names[0]).strip() if len(names) == 1 else format_count(len(names), "run")
        print(f"Out-of-fold predictions of {subject}: {request.root_config.predictions_path}")
    for directory, results in outcome.results.items():
        if results.manifest["sweep"] and (directory / "index.html").exists():
            print(f"Tables, tests and figures that compare the methods: {directory / 'index.html'}")
    directories = dict.fromkeys(
        str(directory if len(outcome.results) == 1 else directory.parent) for directory in outcome.results
    )
    jobs = format_count(outcome.executed_job_count, "job")
    log.info(
        "%s run, %d reused. Results are in %s", jobs, outcome.reused_job_count, " and ".join(directories)
    )
    for directory, (committed, results) in outcome.reruns.items():
        verdicts = read_verdicts(directory) if request.root_config.report else {}
        print_agreement(committed, results, verdicts)
    if outcome.mlflow_hint:
        print(outcome.mlflow_hint)
    for directory, job_count in outcome.failure_counts.items():
        failures_path = directory / "failures.csv"
        log.error(
            "%s failed; %s says why, and a rerun tries again", format_count(job_count, "job"), failures_path
        )
    _log_skipped(outcome)
    return outcome.succeeded


def render_reports(request: Request) -> bool:
    """Render reports from stored scores: of the chosen experiment or suite, or else of all `output`."""
    directories = list_report_directories(request)
    succeeded = render_stored_results(request, directories)
    pages = (parent / "index.html" for directory in directories for parent in (directory.parent, directory))
    for page in dict.fromkeys(pages):
        if page.exists():
            print(page)
    return succeeded


def list_configs(request: Request) -> bool:
    """Print the options of each config group."""
    for group in CONFIG_GROUPS:
        names = " ".join(request.config_repository.list_options(group))
        print(f"{group}:\n{textwrap.indent(textwrap.fill(names, 100, break_on_hyphens=False), '  ')}")
    return True


def _print_summary(request: Request, results: Results) -> None:
    print(format_summary(results, request))


def _log_skipped(outcome: RunOutcome) -> None:
    for name, reason in outcome.skipped_methods.items():
        log.warning("Left out method %s, which %s", name, reason)
    for name, reason in outcome.skipped_datasets.items():
        log.error("Left out data set %s: %s", name, reason)
    if outcome.skipped_methods or outcome.skipped_datasets:
        log.info("Stored scores and timings of what was left out are kept, unless their splits changed.")


def _print_models(outcome: RunOutcome) -> None:
    if not outcome.model_uris:
        return
    for directory, results in outcome.results.items():
        is_adhoc = ResultLocation.from_directory(directory).is_adhoc
        if is_adhoc and len(results.manifest["runs"]) > len(outcome.model_uris):
            print("The model to deploy is the setting with the best score, refitted on all rows.")
    for name, uri in outcome.model_uris.items():
        print(f"Model of {' '.join(name).strip()}: {uri}")
    if outcome.local_tracking_uri:
        print(f"mlflow.sklearn.load_model finds it with MLFLOW_TRACKING_URI={outcome.local_tracking_uri}")
