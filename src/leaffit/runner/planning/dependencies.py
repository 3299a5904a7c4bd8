"""The code and files that a job key covers, and the check that a worker uses the same ones."""

import hashlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import iter_config_items, list_targets
from leaffit.evaluation.job import Job
from leaffit.runner.planning.import_recorder import get_loaded_source
from leaffit.runner.planning.source_hash import SourceFingerprint, compute_source_fingerprint, hash_source
from leaffit.store.files import hash_json
from leaffit.store.sources import get_library_version

# scikit-learn's Pipeline and CatBoost write to these paths during a fit.
_OUTPUT_PARAMETERS = {"memory", "train_dir"}


@dataclass(frozen=True)
class JobDependencies:
    """What a job's scores depend on besides its config and data.

    Attributes
    ----------
    method_code, evaluation_code : SourceFingerprint
        Fingerprints of the estimator with its probes, and of leaffit's evaluation modules.
    path_digests : dict of str to str
        Content hash of each file or directory that a parameter names.
    """

    method_code: SourceFingerprint
    evaluation_code: SourceFingerprint
    path_digests: dict[str, str]

    @property
    def digest(self) -> str:
        return hash_json(self.method_code.digest, self.evaluation_code.digest, self.path_digests)


def find_dependencies(configs: list[Any], evaluation_code: SourceFingerprint) -> JobDependencies:
    """Fingerprint the `_target_`s in `configs`, and every existing path among their string values."""
    dotted_names = list_targets(configs)
    path_digests = {}
    for config_path, value in iter_config_items(configs):
        if isinstance(value, dict) and str(value.get("_target_")).startswith("hydra.utils.get_"):
            dotted_names += value.get("_args_") or [str(value.get("path"))]
        is_input = config_path.rpartition(".")[2] not in {"_target_", *_OUTPUT_PARAMETERS}
        # A value such as "/" or "." is a separator, and must not hash a whole file system.
        may_be_path = is_input and isinstance(value, str) and value.strip("./\\~")
        if may_be_path and (path_digest := _hash_path(value)):
            path_digests[value] = path_digest
    return JobDependencies(compute_source_fingerprint(tuple(dotted_names)), evaluation_code, path_digests)


def run_verified(task: Callable[[Job], Any], dependencies: JobDependencies, job: Job) -> Any:
    """Return `task(job)`, or raise UserError if this process's code or files differ from `dependencies`."""
    _verify_dependencies(dependencies)
    result = task(job)
    _verify_dependencies(dependencies)  # The task may import modules and read files.
    return result


def _verify_dependencies(dependencies: JobDependencies) -> None:
    for code in (dependencies.method_code, dependencies.evaluation_code):
        for module_name, expected in code.module_digests.items():
            content = get_loaded_source(module_name)
            if content is not None and hash_source(content, code.reads_exceptions) != expected:
                raise UserError(
                    f"result rejected: the worker loaded a different version of the module {module_name} "
                    "than the job key covers. If it was edited during the run, run again; "
                    "on a cluster, give every worker the same code"
                )
        for package, expected in code.library_versions.items():
            if package in sys.modules and (actual := get_library_version(package)) != expected:
                raise UserError(
                    f"result rejected: the worker has {package} {actual}, but the job key covers "
                    f"{package} {expected}; install the same version on every machine"
                )
    for path, expected in dependencies.path_digests.items():
        # A remote worker may lack the path; a job that reads it then fails by itself.
        if _hash_path(path) not in (None, expected):
            raise UserError(
                f"result rejected: the worker's {path}, which a parameter names, differs from what the job "
                "key covers. If it was edited during the run, run again; "
                "if the method writes it, remove it before the run"
            )


def _hash_path(text: str) -> str | None:
    """Hash a file, or the files below a directory; None if `text` names neither."""
    try:
        path = Path(text).expanduser()
        if not path.is_dir():
            return _hash_file(path) if path.is_file() else None
    except (OSError, RuntimeError, ValueError):  # Text that is too long for a path, or `~unknown`.
        return None
    file_digests = {}
    for directory, subdirectories, filenames in os.walk(path, followlinks=True):
        subdirectories[:] = [name for name in subdirectories if name not in (".git", "__pycache__")]
        for file in filter(os.path.isfile, (Path(directory, name) for name in filenames)):
            file_digests[file.relative_to(path).as_posix()] = _hash_file(file)
    return hash_json(file_digests)


def _hash_file(path: Path) -> str:
    status = path.stat()
    return _hash_file_version(path.absolute(), (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@cache
def _hash_file_version(path: Path, version: tuple[int, int, int]) -> str:
    """`version` is part of the cache key, so an unchanged file is read once per process."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PermissionError:  # The estimator cannot read it either.
        return "unreadable"
