"""The code, libraries and hardware that produced a result, without paths or host names."""

import json
import platform
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypedDict

from leaffit.store.project_root import PROJECT_ROOT, is_git_checkout

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "hydra-core", "mlflow")


class Provenance(TypedDict):
    """The `provenance` entry of a manifest."""

    version: str
    commit: str | None
    python: str
    platform: str
    cpu: str
    libraries: dict[str, str]
    date: str


@cache
def get_provenance() -> Provenance:
    """Return the provenance of results that this process writes."""
    return {
        "version": metadata.version("leaffit"),
        "commit": _get_commit(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "cpu": _get_cpu_name(),
        "libraries": {name: metadata.version(name) for name in _LIBRARIES},
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _get_commit() -> str | None:
    """Return the checkout's commit, with `-edited` if src/ or conf/ differ, or the installed commit."""
    if not is_git_checkout():
        origin = json.loads(metadata.distribution("leaffit").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id", "")[:12] or None

    def run_git(*arguments: str) -> str:
        return subprocess.check_output(
            ["git", *arguments], cwd=PROJECT_ROOT, text=True, stderr=subprocess.DEVNULL
        )

    try:
        changed_files = run_git("status", "--porcelain", "--", "src", "conf")
        return run_git("rev-parse", "--short=12", "HEAD").strip() + ("-edited" if changed_files else "")
    except (OSError, subprocess.CalledProcessError):
        return None


def _get_cpu_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor()
