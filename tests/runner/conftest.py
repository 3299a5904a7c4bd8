import copy
import shutil
import sys
from pathlib import Path

import pytest

from leaffit.cli import commands
from leaffit.evaluation import instantiate
from leaffit.runner.config.repository import CONFIG_GROUPS, ConfigRepository
from leaffit.runner.config.request import parse_requests
from leaffit.runner.execution import scheduler
from leaffit.runner.execution.orchestration import run_request
from leaffit.runner.planning import source_hash
from leaffit.store.layout import list_result_directories
from leaffit.store.results import read_results

from .inline_executor import InlineExecutor


class Study:
    """A user's directory, in which commands run inside the test's process."""

    def __init__(self, directory):
        self.directory = directory

    def make_request(self, *overrides):
        source_hash.compute_source_fingerprint.cache_clear()
        (request,) = parse_requests(["report=false", "mlflow=false", *overrides], True, Path("conf"))
        return request

    def run(self, *overrides):
        return commands.run_experiments(self.make_request(*overrides))

    def run_request(self, *overrides):
        return run_request(self.make_request(*overrides))

    def get_latest_directory(self):
        return max(
            list_result_directories(Path("results")),
            key=lambda directory: (directory / "manifest.json").stat().st_mtime_ns,
        )

    def run_and_read_results(self, *overrides):
        assert self.run(*overrides)
        return read_results(self.get_latest_directory())

    def pop_fit_count(self):
        """The number of fits of the toy model since the last call."""
        log = Path("fits.log")
        count = len(log.read_text().splitlines()) if log.exists() else 0
        log.unlink(missing_ok=True)
        return count

    @staticmethod
    def unload_modules():
        """Make the next in-process job import the study's code again, like a new worker."""
        for name in ("toy_models", "toy_helpers"):
            sys.modules.pop(name, None)
        instantiate.locate_target.cache_clear()

    def edit_file(self, name, old, new):
        text = Path(name).read_text()
        assert old in text
        Path(name).write_text(text.replace(old, new))


@pytest.fixture(scope="session")
def compose_config_cached():
    """`ConfigRepository.compose_config` with a cache, since Hydra takes 0.1 s per call."""
    compose_config, cache = ConfigRepository.compose_config, {}

    def compose_cached(repository, overrides, name="config"):
        # Only the choice of a group's option can make Hydra read a file of the test's study.
        if any(override.lstrip("+~").partition("=")[0] in CONFIG_GROUPS for override in overrides):
            return compose_config(repository, overrides, name)
        if (key := (name, *overrides)) not in cache:
            cache[key] = compose_config(repository, overrides, name)
        return copy.deepcopy(cache[key])

    return compose_cached


@pytest.fixture
def real_study(tmp_path, monkeypatch, compose_config_cached):
    monkeypatch.setattr(ConfigRepository, "compose_config", compose_config_cached)
    directory = shutil.copytree(Path(__file__).parent / "study", tmp_path / "study")
    monkeypatch.chdir(directory)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Study(directory)
    Study.unload_modules()


@pytest.fixture
def study(real_study, monkeypatch):
    monkeypatch.setattr(scheduler, "make_executor", lambda options: InlineExecutor())
    return real_study
