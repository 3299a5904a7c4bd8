"""A text corpus with one subdirectory per class and one file per document."""

from pathlib import Path

import pyarrow as pa

from leaffit.data import limits
from leaffit.data.inference.table import Table
from leaffit.data.readers import text
from leaffit.data.readers.options import ReadOptions
from leaffit.errors import UserError
from leaffit.messages import format_values

TEXT_NAME, TARGET_NAME, FILE_NAME = "text", "label", "file"


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read each `CLASS/FILE` under `path`, except hidden ones. Implements `TableReader`."""
    if options.inputs:
        return _read_unlabelled(path, options)
    # scikit-learn's load_files would read .DS_Store as a document and .git as a class.
    entries = _list_visible(path)
    files = [file for entry in entries if entry.is_dir() for file in _list_visible(entry)]
    invalid_names = [str(file.relative_to(path)) for file in files if not file.is_file()]
    if invalid_names or not files:
        raise UserError(
            f"dataset.path must be a file, or a directory laid out as CLASS/DOCUMENT; {path.name} has "
            + (
                f"subdirectories or special files: {format_values(invalid_names, 3)}."
                if files
                else "no documents."
            )
        )
    documents = _read_documents(path.name, files, options.encoding)
    labels = pa.array([file.parent.name for file in files]).dictionary_encode()
    ignored_names = [entry.name for entry in entries if not entry.is_dir()]
    notes = (
        (f"Skipped files outside the class directories: {format_values(ignored_names)}.",)
        if ignored_names
        else ()
    )
    cells = pa.table({TEXT_NAME: documents, TARGET_NAME: labels})
    return Table(path.name, cells, notes, default_target=(TARGET_NAME,))


def _read_unlabelled(path: Path, options: ReadOptions) -> Table:
    """Read each `FILE` and `CLASS/FILE` as the model's first input, beside its relative path."""
    entries = _list_visible(path)
    files = [file for entry in entries for file in (_list_visible(entry) if entry.is_dir() else [entry])]
    if invalid_names := [str(file.relative_to(path)) for file in files if not file.is_file()]:
        raise UserError(
            f"{path.name} has nested directories or special files: {format_values(invalid_names, 3)}."
        )
    names = pa.array([file.relative_to(path).as_posix() for file in files], pa.string())
    documents = _read_documents(path.name, files, options.encoding)
    return Table(path.name, pa.table([names, documents], [FILE_NAME, options.inputs[0]]))


def _read_documents(source: str, files: list[Path], encoding: str) -> pa.Array:
    limits.check_shape(source, len(files), 2)
    limits.check_bytes(source, sum(file.stat().st_size for file in files))
    return pa.array(["".join(text.iter_blocks(file, encoding)) for file in files], pa.string())


def _list_visible(directory: Path) -> list[Path]:
    return sorted(entry for entry in directory.iterdir() if not entry.name.startswith("."))
