"""OpenML data sets, tasks and suites, kept in leaffit's own cache.

The `openml` client has no timeouts and caches pickles, so it runs once per item, in a child process with a
timeout and a temporary cache. Each item is stored as one Parquet file whose name holds its checksum.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from leaffit.cache_directory import get_cache_directory
from leaffit.data import cache
from leaffit.data.dataset import Dataset, Split
from leaffit.data.inference.builder import build_dataset
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Table
from leaffit.errors import UserError
from leaffit.messages import format_values

DEFAULT_SERVER = "https://www.openml.org/api/v1/xml"
# Part of the cache path: increment it when the stored format changes.
CACHE_FORMAT = 1
_WORKER_COMMAND = (sys.executable, "-P", "-m", "leaffit.data.openml_worker")


def load_dataset(id: int | None, name: str | None = None, **column_settings: Any) -> Dataset:
    """Load an OpenML data set, by default with OpenML's target.

    Parameters
    ----------
    id : int
        OpenML data set id.
    name : str, default=None
        Name of the data set. By default, OpenML's name followed by `id`.
    **column_settings
        Fields of `ColumnSettings`.

    Returns
    -------
    Dataset
    """
    settings = ColumnSettings.from_config(**column_settings)
    table = load_table(
        _validate_id(id), required_columns=settings.target + settings.group + settings.time + settings.keep
    )
    return build_dataset(str(name or f"{table.source}-{id}"), table, settings)


def load_task(id: int | None, name: str | None = None, **column_settings: Any) -> Dataset:
    """Load the data set of an OpenML task, with the task's target and splits.

    Parameters
    ----------
    id : int
        OpenML task id.
    name : str, default=None
        Name of the data set. By default, OpenML's name followed by `id`.
    **column_settings
        Fields of `ColumnSettings` other than `target` and `task`.

    Returns
    -------
    Dataset
    """
    split_table, task = _read_cached_item("task", _validate_id(id))
    settings = ColumnSettings.from_config(**column_settings, target=task["target"], task=task["task"])
    table = load_table(task["dataset_id"], required_columns=settings.target + settings.keep)
    splits = tuple(
        Split(repeat.as_py(), fold.as_py(), np.array(train.values), np.array(test.values))
        for repeat, fold, train, test in zip(*split_table.columns, strict=True)
    )
    return build_dataset(str(name or f"{table.source}-task{id}"), table, settings, splits)


def load_suite(id: int | str | None, task: str | None = None) -> list[Dataset]:
    """Load the tasks of an OpenML benchmark suite.

    Parameters
    ----------
    id : int or str
        Suite id (99) or alias ("OpenML-CC18").
    task : {"regression", "classification"}, default=None
        Load only the tasks of this type. All if None.

    Returns
    -------
    list of Dataset
    """
    if task not in (None, "regression", "classification"):
        raise UserError(f"dataset.task of a suite must be regression, classification or null, not {task!r}.")
    return [
        load_task(task_id)
        for task_id in list_suite_task_ids(id or "")
        if task is None or _read_cached_item("task", task_id)[1]["task"] == task
    ]


def list_suite_task_ids(suite: int | str) -> list[int]:
    """Return the task ids of a benchmark suite, given by id (99) or alias (OpenML-CC18)."""
    if not re.fullmatch(r"\w[\w-]*", str(suite)):
        raise UserError(f"dataset.id must name a suite, such as 99 or OpenML-CC18, not {suite!r}.")
    return _read_cached_item("suite", suite)[0]["task_id"].to_pylist()


def load_table(dataset_id: int, required_columns: tuple[str, ...] = ()) -> Table:
    """Load a data set's table. Columns marked as row ids or ignored are dropped unless required."""
    data, metadata = _read_cached_item("dataset", _validate_id(dataset_id))
    table = Table(metadata["name"], data, default_target=tuple(metadata["target"]))
    if ignored := [
        name for name in data.column_names if name in metadata["ignored"] and name not in required_columns
    ]:
        note = f"Left out {format_values(ignored, len(ignored))}, as OpenML's description asks."
        return replace(table, data=data.drop_columns(ignored), notes=(note,))
    return table


def get_server() -> str:
    """Return OpenML's API address, from LEAFFIT_OPENML_SERVER."""
    return os.environ.get("LEAFFIT_OPENML_SERVER") or DEFAULT_SERVER


def is_dataset_cached(dataset_id: int) -> bool:
    """Return whether `load_table` needs no download."""
    return _find_cached_item("dataset", _validate_id(dataset_id)) is not None


def _validate_id(value: object) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", str(value)):
        raise UserError(f"dataset.id must be a number from openml.org, such as dataset.id=61, not {value!r}.")
    return int(str(value))


def _read_cached_item(kind: str, key: int | str) -> tuple[pa.Table, dict[str, Any]]:
    with pq.ParquetFile(_find_cached_item(kind, key) or _download_item(kind, key)) as file:
        table = file.read()
    return table, json.loads(table.schema.metadata[b"leaffit"])


def _find_cached_item(kind: str, key: int | str) -> Path | None:
    paths = _get_item_directory().glob(f"{kind}-{key}.*.parquet")
    return next((path for path in paths if path.name == _get_cache_file_name(kind, key, path)), None)


def _get_item_directory() -> Path:
    return get_cache_directory() / f"openml-v{CACHE_FORMAT}" / quote(urlsplit(get_server()).netloc, safe="")


def _get_cache_file_name(kind: str, key: int | str, path: Path) -> str:
    return f"{kind}-{key}.{cache.compute_sha256(path)}.parquet"


def _download_item(kind: str, key: int | str) -> Path:
    server, directory = get_server(), _get_item_directory()
    description, timeout = f"OpenML {kind} {key}", cache.get_download_timeout()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory, prefix="partial-") as temporary_directory:
            output_path = Path(temporary_directory, "result.parquet")
            process = subprocess.run(
                [*_WORKER_COMMAND, server, kind, str(key), str(output_path)],
                env={**os.environ, "OPENML_CACHE_DIR": temporary_directory, "PYTHONUTF8": "1"},
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
            )
            if process.returncode != 0:
                last_error_line = process.stderr.strip().rpartition("\n")[2].rstrip(".")
                raise cache.DataUnavailableError(
                    description, last_error_line or f"the client ended with code {process.returncode}"
                )
            return output_path.replace(directory / _get_cache_file_name(kind, key, output_path))
    except subprocess.TimeoutExpired as error:
        cause = f"OpenML took over {timeout:g} s (LEAFFIT_DOWNLOAD_SECONDS allows more)"
        raise cache.DataUnavailableError(description, cause) from error
    except OSError as error:
        raise UserError(f"Cannot write to {directory} ({error.strerror}); set LEAFFIT_CACHE.") from error
