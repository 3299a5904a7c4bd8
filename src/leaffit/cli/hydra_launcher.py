"""Calls Hydra's own entry point, for its launchers and for flags such as --cfg."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException

from leaffit.errors import UserError
from leaffit.messages import collapse_whitespace
from leaffit.runner.config.overrides import quote_override
from leaffit.runner.config.repository import BUILTIN_CONFIG_DIRECTORY
from leaffit.runner.config.request import parse_requests
from leaffit.runner.execution.orchestration import plan_and_queue_jobs
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.store.job_cache import JobCache


def call_hydra(flags: list[str], overrides: list[str], config_dir: Path | None, whole_suite: bool) -> None:
    """Run ``hydra.main`` with `flags` and `overrides`; each launched task fills the job cache."""
    overrides = [quote_override(text, "--multirun" in flags) for text in overrides]
    if "--multirun" in flags and any(text.lstrip("+").startswith("search.timeout=") for text in overrides):
        raise UserError("search.timeout cannot bound the tasks of a launcher; set search.trials instead")
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then passes errors on instead of printing them.
    sys.argv[1:] = [*flags, *(["--config-dir", str(config_dir)] if config_dir else []), *overrides]

    def run_task(config: Any) -> None:
        _fill_job_cache(config_dir, whole_suite)

    try:
        hydra.main(str(BUILTIN_CONFIG_DIRECTORY), "config", version_base="1.3")(run_task)()
    except HydraException as error:
        raise UserError(collapse_whitespace(error)) from None
    GlobalHydra.instance().clear()


def _fill_job_cache(config_dir: Path | None, whole_suite: bool) -> None:
    """Run one launched task's jobs. The launching command writes the results and MLflow."""
    overrides = list(HydraConfig.get().overrides.task)
    GlobalHydra.instance().clear()  # The request is composed afresh, as any command's is.
    for request in parse_requests(overrides, False, config_dir):
        with closing(
            Scheduler(JobCache(request.output_directory), request.root_config.execution)
        ) as scheduler:
            for plan in plan_and_queue_jobs(request, scheduler, whole_suite, is_launched=True):
                for run in plan.runs:
                    scheduler.wait_for_run(run)
