"""The benchmark data sets that have a config in conf/dataset."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.csv

from leaffit.cache_directory import get_cache_directory
from leaffit.data import cache, mirrors, openml
from leaffit.data.dataset import Dataset, Task
from leaffit.data.inference.builder import build_dataset
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Table
from leaffit.data.readers import arff
from leaffit.errors import UserError

# OpenML servers that failed in this process, so that an outage delays only the first data set.
_failed_servers: set[str] = set()


def load(
    name: str,
    task: Task,
    nominal: Sequence[str] = (),
    openml_id: int | None = None,
    url: str | None = None,
    sha256: str | None = None,
) -> Dataset:
    """Load TASK/NAME.csv.gz from LEAFFIT_DATA, else the OpenML data set, else the ARFF file at `url`.

    Parameters
    ----------
    name : str
        Name of the data set.
    task : {"regression", "classification"}
    nominal : sequence of str, default=()
        Numeric columns to read as categorical. The source's declarations are ignored, so that all
        sources give the same data set. Text columns are always categorical.
    openml_id : int, default=None
        OpenML data set id. If OpenML fails, its entry in `mirrors.OPENML_MIRRORS` is downloaded.
    url, sha256 : str, default=None
        Address and checksum of an ARFF file.

    Returns
    -------
    Dataset
    """
    relative_path = f"{task}/{name}.csv.gz"
    try:
        if user_copy := cache.find_user_file(relative_path):
            table = _read_csv(user_copy)
        elif openml_id is not None:
            table = _load_openml_or_mirror(openml_id)
        elif url and sha256:
            table = arff.parse_arff(
                cache.fetch_cached_file(f"{task}/{PurePosixPath(url).name}", url, sha256), "utf-8"
            )
        else:
            raise cache.DataUnavailableError(name, "its config gives neither openml_id nor url and sha256")
    except cache.DataUnavailableError as error:
        raise cache.DataUnavailableError(f"The data set {name}", error.cause, relative_path) from error
    return _build_benchmark_dataset(name, table, task, nominal)


def _load_openml_or_mirror(openml_id: int) -> Table:
    server, mirror = openml.get_server(), mirrors.OPENML_MIRRORS.get(openml_id)
    # Another server has its own ids, and setting it must not lead to requests to public hosts.
    if mirror is None or (server != openml.DEFAULT_SERVER and not mirrors.get_download_server()):
        return openml.load_table(openml_id)

    loaders = [partial(_load_openml, openml_id), partial(_load_mirror, mirror)]
    prefers_mirror = server in _failed_servers or (get_cache_directory() / mirror.cache_path).is_file()
    if prefers_mirror and not openml.is_dataset_cached(openml_id):
        loaders.reverse()
    causes = []
    for load_table in loaders:
        try:
            return load_table()
        except cache.DataUnavailableError as error:
            causes.append(error.cause)
    raise cache.DataUnavailableError(f"OpenML dataset {openml_id}", "; ".join(causes))


def _load_openml(openml_id: int) -> Table:
    try:
        return openml.load_table(openml_id)
    except cache.DataUnavailableError:
        _failed_servers.add(openml.get_server())
        raise


def _load_mirror(mirror: mirrors.Mirror) -> Table:
    path = cache.fetch_verified_file(mirror.cache_path, mirror.url, partial(_matches_mirror, mirror))
    return _read_mirror_file(mirror, path)


def _matches_mirror(mirror: mirrors.Mirror, path: Path) -> bool:
    if mirror.sha256 and cache.compute_sha256(path) != mirror.sha256:
        return False
    try:
        dataset = _build_benchmark_dataset(path.name, _read_mirror_file(mirror, path), mirror.task)
    except (UserError, pa.ArrowInvalid):
        return False
    return dataset.fingerprint == mirror.fingerprint


def _read_mirror_file(mirror: mirrors.Mirror, path: Path) -> Table:
    if mirror.column_names:
        options = pyarrow.csv.ReadOptions(column_names=mirror.column_names)
        return Table(path.name, pyarrow.csv.read_csv(path, options))
    return arff.parse_arff(path, "latin-1")  # Latin-1 accepts any byte in a comment.


def _build_benchmark_dataset(name: str, table: Table, task: Task, nominal: Sequence[str] = ()) -> Dataset:
    names = table.data.column_names
    columns = [
        column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
        for column in table.data.columns
    ]
    table = replace(table, data=pa.table(columns, names), default_target=table.default_target or (names[-1],))
    return build_dataset(name, table, ColumnSettings.from_config(task=task, nominal=nominal, decimal="point"))


def _read_csv(path: Path) -> Table:
    """Read a file of the known benchmark dialect, several times faster than the general reader."""
    try:
        return Table(path.name, pyarrow.csv.read_csv(path))
    except (pa.ArrowInvalid, OSError) as error:
        raise UserError(
            f"{path} is not a valid gzipped CSV file; replace it, or remove it to download."
        ) from error
