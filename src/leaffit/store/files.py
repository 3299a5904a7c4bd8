"""Atomic writes, hashing, and text that is safe in paths and CSV files."""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_PENDING_DIRECTORY_NAME = ".pending"


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path`, so that a kill or a full disk leaves the old or the new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = _make_temporary_path(path)
    try:
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def create_directory_atomically(directory: Path) -> Iterator[Path]:
    """Yield an empty temporary directory, which is renamed to `directory` if the block succeeds."""
    temporary_directory = _make_temporary_path(directory)
    temporary_directory.mkdir(parents=True)
    try:
        yield temporary_directory
        temporary_directory.rename(directory)
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def write_files_atomically(directory: Path, contents: dict[str, bytes]) -> None:
    """Write `contents`, a mapping from file name to bytes, to `directory` as one transaction.

    One rename commits all files. If the process is killed after it, `complete_pending_write` applies them.
    """
    complete_pending_write(directory)
    with create_directory_atomically(directory / _PENDING_DIRECTORY_NAME) as staging_directory:
        for filename, content in contents.items():
            (staging_directory / filename).write_bytes(content)
    complete_pending_write(directory)


def complete_pending_write(directory: Path) -> None:
    """Move the files that `write_files_atomically` committed into `directory`. Call it before reading."""
    pending_directory = directory / _PENDING_DIRECTORY_NAME
    # A concurrent reader may be moving the same files.
    with suppress(FileNotFoundError, NotADirectoryError):
        for path in list(pending_directory.iterdir()):
            with suppress(FileNotFoundError):
                path.replace(directory / path.name)
        pending_directory.rmdir()


def hash_json(*parts: Any) -> str:
    """Return a 32-character hash of `parts`, serialised as JSON with sorted keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def slugify(text: str) -> str:
    """Return a file name of at most 60 word characters and hyphens that resembles `text`."""
    return re.sub(r"\W+", "-", text).strip("-")[:60] or "unnamed"


def escape_csv_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text` as a formula, or if it starts with one."""
    return f"'{text}" if re.match(r"'|\s*(?![+-][\d.]+$)[=+@-]", text) else text


def list_visible_files(directory: Path) -> list[Path]:
    """Return the files below `directory` in sorted order, without hidden files and directories."""
    return sorted(
        path
        for path in directory.rglob("*")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(directory).parts)
    )


def _make_temporary_path(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.partial")
