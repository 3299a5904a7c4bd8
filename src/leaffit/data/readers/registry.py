"""The table of file formats. A new format is a module with `read_table` and an entry in `FORMATS`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from leaffit.data.inference.table import Table
from leaffit.data.readers import arff, delimited, directory, jsonl, libsvm, parquet, workbook
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError


class TableReader(Protocol):
    """A function that reads one file format."""

    def __call__(self, path: Path, options: ReadOptions) -> Table:
        """Read `path`, checking `leaffit.data.limits` before allocating the table.

        Parameters
        ----------
        path : pathlib.Path
        options : ReadOptions

        Returns
        -------
        Table
            Type inference is applied later to string columns; other columns keep their type.

        Raises
        ------
        UserError
            If the file is invalid, ambiguous or too large.
        """


@dataclass(frozen=True)
class FileFormat:
    """One entry of `FORMATS`.

    Attributes
    ----------
    name : str
        Name of the format, for messages.
    read_table : TableReader
    suffixes : tuple of str
        Lower-case suffixes that select the format. `find_format` selects a format that has none.
    settings : tuple of str, default=()
        The fields of `ReadOptions` that the reader applies. Setting any other is an error.
    """

    name: str
    read_table: TableReader
    suffixes: tuple[str, ...]
    settings: tuple[str, ...] = ()


_GRID_SETTINGS = ("header", "skip", "skip_footer", "row_names")
DELIMITED = FileFormat(
    "delimited text",
    delimited.read_table,
    (),
    ("encoding", "delimiter", "quotes", *_GRID_SETTINGS),
)
LIBSVM = FileFormat("LIBSVM", libsvm.read_table, (".libsvm", ".svm", ".svmlight"), ("encoding",))
DIRECTORY = FileFormat("a directory of documents", directory.read_table, (), ("encoding",))
FORMATS = (
    DELIMITED,
    LIBSVM,
    FileFormat("ARFF", arff.read_table, (".arff",), ("encoding",)),
    FileFormat("Excel", workbook.read_table, (".xlsx", ".xlsm", ".xls"), ("sheet", *_GRID_SETTINGS)),
    FileFormat("JSON Lines", jsonl.read_table, (".jsonl", ".ndjson"), ("encoding",)),
    FileFormat("Parquet", parquet.read_table, (".parquet", ".pq")),
)
# These would otherwise be parsed as delimited text. A compression suffix remains if archives are nested.
UNSUPPORTED_SUFFIXES = (".zip", ".gz", ".bz2", ".xz", ".tar", ".tgz", ".7z", ".ods", ".json", ".pkl", ".npy")


def find_format(path: Path) -> FileFormat:
    """Return the format of an uncompressed `path`. An unknown suffix means LIBSVM or delimited text."""
    if path.is_dir():
        return DIRECTORY
    suffix = path.suffix.lower()
    for file_format in FORMATS:
        if suffix in file_format.suffixes:
            return file_format
    if suffix in UNSUPPORTED_SUFFIXES:
        names = ", ".join(file_format.name for file_format in FORMATS)
        raise UserError(f"{suffix} files are not read; unpack {path.name} or convert it to one of: {names}.")
    return LIBSVM if libsvm.has_signature(path) else DELIMITED


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read an uncompressed `path` in its format, refusing `options` that the format does not apply."""
    file_format = find_format(path)
    for setting in options.list_overridden_settings():
        if setting not in file_format.settings:
            raise UserError(
                f"{path.name} is read as {file_format.name}, to which dataset.{setting} does not apply; "
                "remove the setting."
            )
    return file_format.read_table(path, options)
