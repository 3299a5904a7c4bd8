"""`run`, `reproduce` and `report` for a suite that has a `sensitivity` key."""

import logging
from contextlib import closing
from pathlib import Path

from leaffit.errors import UserError
from leaffit.messages import format_count, require_known_names
from leaffit.report.builders.suite import build_suite
from leaffit.report.sensitivity.summary import FIGURE_STEM, TABLE_FILENAME, write_analysis
from leaffit.runner.config.request import Request
from leaffit.runner.config.sensitivity import load_sensitivity_config
from leaffit.runner.config.unused_overrides import reject_overrides
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.store.files import slugify
from leaffit.store.job_cache import JobCache
from leaffit.store.layout import PAPER_SUITE, get_suite_directory_name

log = logging.getLogger(__name__)


def is_analysis_only(request: Request) -> bool:
    """Return whether the suite varies another suite's results, and so runs no experiment of its own."""
    config = load_sensitivity_config(request)
    return config is not None and config.base_suite != _get_suite_name(request)


def run_suite_sensitivity(request: Request) -> bool:
    """Analyse the suite that was just reproduced and rebuild its pages, unless overrides changed it."""
    has_analysis = load_sensitivity_config(request) is not None
    if not has_analysis or _list_score_overrides(request) or not request.root_config.report:
        return True
    succeeded = run_analysis(request)
    build_suite(_get_directory(request))
    return succeeded


def run_analysis(request: Request) -> bool:
    """Judge every variant, write the table and the figure, and return whether every variant was judged."""
    from leaffit.runner.execution.sensitivity import SensitivityAnalysis  # Loads matplotlib.

    config = load_sensitivity_config(request)
    assert config is not None
    if is_analysis_only(request):
        _reject_unused_overrides(request)
    experiments = request.get_group_choices("experiment") or config.experiments
    require_known_names("experiment", experiments, config.experiments, "suite.sensitivity.experiments")
    directory = _get_directory(request)
    with closing(Scheduler(JobCache(request.output_directory), request.root_config.execution)) as scheduler:
        analysis = SensitivityAnalysis(request, config, experiments, scheduler)
        analysis.judge_variants()
    if not analysis.rows and not analysis.errors:
        raise UserError("no variant affects a claim; add a design and a factor to suite.sensitivity")
    write_analysis(directory, analysis.rows, analysis.get_metadata())
    _render_figure(directory)
    log.info(
        "%s run, %d reused. The verdicts of %s are in %s",
        format_count(scheduler.progress.total, "job"),
        scheduler.reused_job_count,
        format_count(len({(row.factor, row.value) for row in analysis.rows}), "variant"),
        directory / TABLE_FILENAME,
    )
    for message in analysis.errors:
        log.error("%s", message)
    return not analysis.errors


def render_analysis(request: Request) -> bool:
    """Render the figure again from the stored table."""
    directory = _get_directory(request)
    _render_figure(directory)
    print(directory / f"{FIGURE_STEM}.png")
    return True


def _render_figure(directory: Path) -> None:
    from leaffit.report.sensitivity.figure import render_sensitivity_figure  # Loads matplotlib.

    render_sensitivity_figure(directory)


def _reject_unused_overrides(request: Request) -> None:
    for key in ("method", "dataset", "protocol", "search"):
        reject_overrides(request, key, "the analysis starts from stored scores; set it in a design or factor")
    if request.root_config.log_model:
        raise UserError("log_model=true has no effect: a sensitivity analysis logs nothing to MLflow")
    for group, allowed_keys in (("suite", ("sensitivity", "experiments")), ("experiment", ())):
        for key in request.get_value_overrides(group):
            if key.partition(".")[0] not in allowed_keys:
                reject_overrides(request, f"{group}.{key}", "the analysis starts from stored scores")


def _get_suite_name(request: Request) -> str:
    return next(iter(request.get_group_choices("suite")), PAPER_SUITE)


def _list_score_overrides(request: Request) -> list[str]:
    """Includes a selection of experiments, so that a partial analysis never replaces a complete one."""
    return [item.text for item in request.overrides if item.affects_scores and item.key != "suite"]


def _get_directory(request: Request) -> Path:
    name = get_suite_directory_name(slugify(_get_suite_name(request)), _list_score_overrides(request))
    return request.output_directory / name
