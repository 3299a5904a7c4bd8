"""The job cache: one file per finished job, named by its key.

Plain files, so that any number of commands, also on a network file system, can share it without locks.
"""

import io
import json
import time
from pathlib import Path

import numpy as np

from leaffit.evaluation.job import JobResult, Score
from leaffit.store.files import write_atomically


class JobCache:
    """Stores job results and failure tracebacks under `output_directory`."""

    def __init__(self, output_directory: Path) -> None:
        self.directory = output_directory / ".jobs" / "v1"

    def save(self, key: str, outcome: JobResult) -> None:
        arrays = io.BytesIO()
        for values in outcome.predictions.values():
            np.save(arrays, values, allow_pickle=False)
        header = {"scores": outcome.scores, "arrays": list(outcome.predictions), "bytes": arrays.tell()}
        header["finished"] = time.time()
        write_atomically(self._get_path(key), json.dumps(header).encode() + b"\n" + arrays.getvalue())

    def load(self, key: str, predictions: bool = False) -> JobResult | None:
        """Return the cached result, or None if it is missing or truncated."""
        try:
            with self._get_path(key).open("rb") as file:
                header = json.loads(file.readline())
                arrays_offset = file.tell()
                arrays = {name: np.load(file) for name in header["arrays"] if predictions}
                if file.seek(0, io.SEEK_END) != arrays_offset + header["bytes"]:
                    return None
                return JobResult([Score(*row) for row in header["scores"]], arrays)
        except (FileNotFoundError, EOFError, KeyError, TypeError, ValueError):
            return None

    def read_finish_time(self, key: str) -> float | None:
        """Return the Unix time at which the job's result was saved, or None if it is not cached."""
        try:
            with self._get_path(key).open("rb") as file:
                return json.loads(file.readline()).get("finished")
        except (FileNotFoundError, ValueError):
            return None

    def save_traceback(self, key: str, text: str) -> Path:
        path = self._get_path(key).with_suffix(".log")
        write_atomically(path, text.encode())
        return path

    def read_failure_cause(self, key: str) -> str | None:
        """Return the last line of the job's failure log, or None if there is no log."""
        path = self._get_path(key).with_suffix(".log")
        return path.read_text("utf-8").rpartition("\n")[2] if path.exists() else None

    def _get_path(self, key: str) -> Path:
        return self.directory.joinpath(key[:2], key)
