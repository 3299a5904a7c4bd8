"""The directory layout under `output=`, as docs/stored-formats.md describes it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from leaffit.store.files import hash_json, slugify

ADHOC = "adhoc"
PAPER_SUITE = "paper"
DEMO_SUITE = "demo"
MANIFEST_FILENAME = "manifest.json"
_USER_SUITES = {PAPER_SUITE: "custom", DEMO_SUITE: "custom-demo"}


@dataclass(frozen=True)
class ResultLocation:
    """The position of one result directory under `output=`.

    Parameters
    ----------
    suite : str
        Name of the parent directory.
    name : str
        Name of the result directory.
    is_adhoc : bool, default=False
        Whether it holds a run given by `method=` and `dataset=`, not an experiment.

    Examples
    --------
    >>> location = ResultLocation("paper", "peers")
    >>> location.with_data_version(2).get_directory(Path("results")).as_posix()
    'results/paper-data-2/peers'
    """

    suite: str
    name: str
    is_adhoc: bool = False

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Return the location of the result directory `directory`."""
        return cls(directory.parent.name, directory.name, directory.parent.name == ADHOC)

    @classmethod
    def for_experiment(cls, suite: str, experiment: str, overrides: list[str], is_builtin: bool) -> Self:
        """Return the location of `experiment`, run in `suite` with `overrides` that affect scores."""
        suite = suite if is_builtin else _USER_SUITES.get(suite, suite)
        return cls(get_suite_directory_name(suite, overrides), slugify(experiment))

    @classmethod
    def for_adhoc_run(cls, names: list[str], overrides: list[str]) -> Self:
        """Return the location of an ad-hoc run; `names` are those of its methods and data sets."""
        return cls(ADHOC, f"{slugify(' '.join(names))}-{_hash_overrides(overrides)}", is_adhoc=True)

    @property
    def relative_path(self) -> str:
        """`SUITE/NAME`."""
        return f"{self.suite}/{self.name}"

    @property
    def mlflow_experiment(self) -> str:
        """Name of the MLflow experiment; ad-hoc runs share one."""
        return ADHOC if self.is_adhoc else self.relative_path

    def get_selected_suite(self) -> str:
        """Return the value of `suite=` that writes an experiment to this location."""
        name = re.sub(r"-changed-[0-9a-f]{6}$", "", self.without_data_version().suite)
        return {directory: suite for suite, directory in _USER_SUITES.items()}.get(name, name)

    def get_directory(self, output: Path) -> Path:
        """Return the result directory under `output`."""
        return output / self.suite / self.name

    def get_history_directory(self, output: Path) -> Path:
        """Return the directory that holds this location's replaced results and failed reruns."""
        return output / "history" / self.suite / self.name

    def with_data_version(self, version: int) -> Self:
        """Return the location for the same command on other data. Versions start at 2."""
        if self.is_adhoc:
            return replace(self, name=f"{self.name}-data-{version}")
        return replace(self, suite=f"{self.suite}-data-{version}")

    def list_data_versions(self, output: Path) -> list[Self]:
        """Return this location and its data versions, as far as they hold results under `output`."""
        stored = (self.from_directory(directory) for directory in list_result_directories(output))
        return [location for location in stored if self in (location, location.without_data_version())]

    def without_data_version(self) -> Self:
        """Invert `with_data_version`."""
        if self.is_adhoc:
            return replace(self, name=re.sub(r"-data-\d+$", "", self.name))
        return replace(self, suite=re.sub(r"-data-\d+$", "", self.suite))


def get_suite_directory_name(suite: str, overrides: list[str]) -> str:
    """Return `suite`, with a hash appended if there are `overrides` that affect scores."""
    return f"{suite}-changed-{_hash_overrides(overrides)}" if overrides else suite


def get_base_suite_name(directory_name: str) -> str:
    """Return the suite of a directory, without the suffixes for overrides and data versions."""
    return re.sub(r"(-changed-[0-9a-f]+)?(-data-\d+)?$", "", directory_name)


def list_result_directories(output: Path) -> list[Path]:
    """Return the result directories under `output` in sorted order, without their history."""
    return sorted(path.parent for path in output.glob(f"[!.]*/*/{MANIFEST_FILENAME}"))


def get_lock_path(output: Path, directory: Path) -> Path:
    """Return the lock file that serialises writes to `directory`, which is under `output`."""
    return output / ".locks" / ".".join(("directory", *directory.relative_to(output).parts))


def get_mlflow_lock_path(output: Path) -> Path:
    """Return the lock file that serialises writes to MLflow."""
    return output / ".locks" / "mlflow"


def get_mlflow_directory(output: Path) -> Path:
    """Return the absolute path of the local MLflow store."""
    return output.resolve() / ".mlflow"


def get_owner_id_path(output: Path) -> Path:
    """Return the file that identifies `output` to a shared MLflow store."""
    return output / ".mlflow-owner"


def _hash_overrides(overrides: list[str]) -> str:
    return hash_json(sorted(overrides))[:6]
