"""Checks, before any work, that a command can write its output file without destroying an input."""

import os
from pathlib import Path

from leaffit.errors import UserError


def check_output_path(key: str, path: Path, input_paths: dict[str, Path]) -> None:
    """Raise UserError if `path`, the value of `key`, is unwritable, or is or lies in one of `input_paths`."""
    resolved_path = path.resolve()
    for input_key, input_path in input_paths.items():
        # `samefile` also detects hard links, and names that differ in case on a case-insensitive disk.
        if input_path.exists() and resolved_path.exists() and resolved_path.samefile(input_path):
            raise UserError(f"{key}={path} would overwrite {input_key}; choose another path")
        if resolved_path.is_relative_to(input_path.resolve()):
            raise UserError(f"{key}={path} is inside {input_key}; choose another path")
    if resolved_path.is_dir():
        raise UserError(f"{key}={path} is a directory; name a file")
    parent = next(parent for parent in resolved_path.parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise UserError(f"cannot write {key}={path}: {parent} is not a writable directory")
