"""`dataset=file`: a user's own table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from leaffit.data.dataset import Dataset
from leaffit.data.inference.builder import build_dataset
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.readers import directory, registry
from leaffit.data.readers.compression import decompress
from leaffit.data.readers.options import ReadOptions, check_setting_type
from leaffit.errors import UserError


def load(
    path: str | Path | None,
    name: str | None = None,
    *,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    quotes: bool | None = None,
    sheet: str | None = None,
    skip: int | None = None,
    skip_footer: int | None = None,
    header: bool = True,
    row_names: bool | None = None,
    member: str | None = None,
    **column_settings: Any,
) -> Dataset:
    """Load a data set from a file.

    Parameters
    ----------
    path : str or pathlib.Path
        A file, whose suffix selects the format and compression, or a directory per class of documents.
    name : str, default=None
        Name of the data set. The stem of the file name if None.
    encoding : str, default="utf-8"
        Codec of a text file.
    delimiter : str, default=None
        "comma", "semicolon", "tab", "pipe", "space" or an ASCII character. Detected if None.
        "space" matches any run of spaces and tabs.
    quotes : bool, default=None
        Whether quotation marks enclose values. If None they do, and an ambiguous TSV file is refused.
    sheet : str, default=None
        Name of the worksheet. The first if None.
    skip, skip_footer : int, default=None
        Number of non-empty rows above and below the table. Inferred if None.
    header : bool, default=True
        If False, the columns are named column1, column2, ...
    row_names : bool, default=None
        Whether the header omits the name of a first column of row names, as R's write.table does.
        If None, this is detected where the header and the row names are quoted.
    member : str, default=None
        The file to read from a zip archive that holds several.
    **column_settings
        Column roles and value formats, such as `target`; conf/dataset/file.yaml lists them.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = Path(directory, "houses.csv")
    ...     _ = path.write_text("area,price\\n50,1.5\\n80,2.5")
    ...     load(path, target="price").y
    array([1.5, 2.5])
    """
    if path is None or path == "":
        raise UserError("dataset=file needs dataset.path=FILE, and usually dataset.target=COLUMN.")
    # Hydra parses a name such as 2024 as an integer.
    check_setting_type("path", path, (str, Path, int), "one file or directory")
    check_setting_type("name", name, (str, int, type(None)), "a string")
    check_setting_type("member", member, (str, type(None)), "a file name")
    input_path = Path(str(path)).expanduser().absolute()
    if not (input_path.is_file() or input_path.is_dir()):
        raise UserError(f"There is no file {str(input_path)!r}; check dataset.path.")
    settings = ColumnSettings.from_config(**column_settings)
    if input_path.is_dir():
        input_path = input_path.resolve()
        settings = replace(settings, text=settings.text or (directory.TEXT_NAME,))
    options = ReadOptions(encoding, delimiter, quotes, sheet, skip, skip_footer, header, row_names, settings)
    with open_uncompressed(input_path, member) as uncompressed_path:
        table = registry.read_table(uncompressed_path, options)
    return build_dataset(str(name or uncompressed_path.stem), table, settings)


@contextmanager
def open_uncompressed(path: Path, member: str | None) -> Iterator[Path]:
    """`decompress`, with an OSError in its block raised as a UserError that names `path`."""
    try:
        with decompress(path, member) as uncompressed_path:
            yield uncompressed_path
    except OSError as error:
        raise UserError(f"Cannot read {path.name}: {error.strerror or 'the file is damaged'}.") from error
