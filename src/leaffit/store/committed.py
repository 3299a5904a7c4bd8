"""Reads the paper results that are committed in the checkout, or packaged in the wheel."""

import io
import subprocess
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from leaffit.store.layout import MANIFEST_FILENAME, PAPER_SUITE
from leaffit.store.project_root import PROJECT_ROOT, is_git_checkout
from leaffit.store.report_file import read_verdicts
from leaffit.store.results import Results, read_results


@dataclass(frozen=True)
class CommittedResults:
    """One experiment's published results, and its verdict for each claim id."""

    results: Results
    verdicts: dict[str, str]


def read_committed_results(experiment: str) -> CommittedResults | None:
    """Return the published results of the paper experiment `experiment`, or None if it has none."""
    relative_path = f"results/{PAPER_SUITE}/{experiment}"
    if not is_git_checkout():
        return _read_directory(PROJECT_ROOT / relative_path)
    # An earlier rerun may have replaced the files in the working tree.
    try:
        archive = subprocess.run(
            ["git", "archive", "--format=zip", "-0", "HEAD", relative_path],
            cwd=PROJECT_ROOT,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    with tempfile.TemporaryDirectory() as directory:
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(directory)
        return _read_directory(Path(directory, relative_path))


def _read_directory(directory: Path) -> CommittedResults | None:
    if not (directory / MANIFEST_FILENAME).exists():
        return None
    return CommittedResults(read_results(directory), read_verdicts(directory))
