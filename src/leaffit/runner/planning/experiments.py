"""Plans experiments, and selects the directory of their results."""

import json
import logging
from itertools import count
from pathlib import Path

from leaffit.errors import UserError
from leaffit.messages import format_values
from leaffit.report.builders.suite import PAPER_FINGERPRINTS
from leaffit.runner.config.block import require_overrides_used
from leaffit.runner.config.experiment import load_experiment_blocks
from leaffit.runner.config.request import Request
from leaffit.runner.planning.plan import Plan
from leaffit.runner.planning.planner import Planner
from leaffit.runner.planning.unloadable import DatasetFilter
from leaffit.store.committed import CommittedResults, read_committed_results
from leaffit.store.files import slugify
from leaffit.store.layout import (
    PAPER_SUITE,
    ResultLocation,
    get_suite_directory_name,
    list_result_directories,
)
from leaffit.store.manifest import RunName, find_changed_datasets, read_manifest

log = logging.getLogger(__name__)


def plan_experiments(
    request: Request, names: list[str], planner: Planner, skip_extras: bool = False
) -> list[Plan]:
    """Return one plan per experiment in `names`. `skip_extras` is that of `drop_unavailable_methods`."""
    plans, blocks_by_plan = [], []
    for name in names:
        title, blocks = load_experiment_blocks(request, name, planner.is_compatible)
        plans.append(
            Plan(
                name,
                title,
                get_experiment_directory(request, name),
                request.config_repository.find_report_script(name),
            )
        )
        blocks_by_plan.append(
            [planner.drop_unavailable_methods(block, plans[-1], skip_extras) for block in blocks]
        )
    require_overrides_used(request, [block for blocks in blocks_by_plan for block in blocks])
    # Data is loaded last, so that an error in any config is reported before the downloads.
    dataset_filter = DatasetFilter(planner)
    for plan, blocks in zip(plans, blocks_by_plan, strict=True):
        for block in blocks:
            plan.add_runs(planner.expand_block(dataset_filter.drop_unloadable(block, plan)))
    dataset_filter.report_errors()
    return plans


def find_committed_results(request: Request, name: str) -> CommittedResults | None:
    """Return the published results of the experiment `name`, if it is run as part of the paper suite."""
    is_paper = _get_suite_name(request) == PAPER_SUITE and request.config_repository.is_builtin(
        "experiment", name
    )
    return read_committed_results(name) if is_paper else None


def get_experiment_directory(request: Request, name: str) -> Path:
    """Return the result directory of the experiment `name`, before `select_data_version`."""
    return _locate_experiment(request, name).get_directory(request.output_directory)


def select_data_version(plan: Plan, output: Path) -> Path:
    """Return the directory for `plan`: its `result_directory`, unless that belongs to different data."""
    location = ResultLocation.from_directory(plan.result_directory)
    fingerprints = {run.names: run.dataset.fingerprint for run in plan.runs}
    changed_datasets = _find_conflicts(plan.result_directory, fingerprints)
    reference = f"the data of the results in {plan.result_directory}"
    if location.suite == PAPER_SUITE and (unexpected := _find_non_paper_datasets(fingerprints)):
        changed_datasets, reference = unexpected, "the paper's data (check LEAFFIT_DATA)"
    if not changed_datasets:
        return plan.result_directory
    stored = [version.get_directory(output) for version in location.list_data_versions(output)]
    matching = (
        path for path in stored if path != plan.result_directory and not _find_conflicts(path, fingerprints)
    )
    candidates = (location.with_data_version(version).get_directory(output) for version in count(2))
    directory = next(matching, None) or next(path for path in candidates if path not in stored)
    log.warning(
        "The values of %s differ from %s. %s is left unchanged, and the results go to %s",
        *(format_values(changed_datasets), reference, plan.result_directory, directory),
    )
    return directory


def require_result_directories(output: Path, suite: str | None = None) -> list[Path]:
    """Return the result directories under `output`, or those of `suite`; raise UserError if there is none."""
    directories = [
        directory
        for directory in list_result_directories(output)
        if suite in (None, directory.parent.name, _get_unversioned_suite(directory))
    ]
    if not directories:
        raise UserError(
            f"no results under {output / (suite or '')}; run `leaffit reproduce suite=demo` first"
        )
    return directories


def list_report_directories(request: Request) -> list[Path]:
    """Return the result directories that `leaffit report` renders, with all their data versions."""
    output = request.output_directory
    if names := request.get_group_choices("experiment"):
        locations = [_locate_experiment(request, name) for name in names]
        return [
            version.get_directory(output)
            for location in locations
            for version in location.list_data_versions(output) or [location]
        ]
    if request.get_group_choices("suite") or request.score_overrides:
        suite = get_suite_directory_name(_get_suite_name(request), request.score_overrides)
        return require_result_directories(output, suite)
    return require_result_directories(output)


def _get_suite_name(request: Request) -> str:
    return slugify(next(iter(request.get_group_choices("suite")), PAPER_SUITE))


def _get_unversioned_suite(directory: Path) -> str:
    return ResultLocation.from_directory(directory).without_data_version().suite


def _locate_experiment(request: Request, name: str) -> ResultLocation:
    is_builtin = request.config_repository.is_builtin("experiment", name)
    return ResultLocation.for_experiment(_get_suite_name(request), name, request.score_overrides, is_builtin)


def _find_conflicts(directory: Path, fingerprints: dict[RunName, str]) -> list[str]:
    try:
        return find_changed_datasets(read_manifest(directory), fingerprints)
    except UserError:  # No results, or unreadable ones, which `update_results` archives.
        return []


def _find_non_paper_datasets(fingerprints: dict[RunName, str]) -> list[str]:
    expected = json.loads(PAPER_FINGERPRINTS.read_bytes())
    actual = {(dataset, fingerprint) for (dataset, _, _), fingerprint in fingerprints.items()}
    return sorted(
        {name for name, fingerprint in actual if name in expected and fingerprint not in expected[name]}
    )
