"""Lets a command finish its work after the reader of its output, such as `head`, has exited."""

import os
import sys
from typing import Any, TextIO


class _PipeSafeStream:
    """Redirects `stream` to the null device once its pipe is broken."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except BrokenPipeError:
            self._discard_output()
            return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except BrokenPipeError:
            self._discard_output()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _discard_output(self) -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


def ignore_broken_pipes() -> None:
    """Wrap stdout and stderr. Exiting instead would skip the report, MLflow and the export of a run."""
    # A stream is None if the shell closed its descriptor.
    sys.stdout, sys.stderr = (stream and _PipeSafeStream(stream) for stream in (sys.stdout, sys.stderr))
