"""What a model file records about its training file, beyond the specs of its input columns."""

from pathlib import Path
from typing import Any, TypedDict

from leaffit.data import files
from leaffit.data.dataset import Dataset
from leaffit.data.inference.builder import resolve_column_names
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.readers import delimited, registry
from leaffit.data.readers.options import ReadOptions

# `sheet`, `member`, `skip` and `skip_footer` describe one file. Applied to another, they could drop rows.
DIALECT_SETTINGS = ("encoding", "delimiter", "quotes", "header", "row_names")
_FILE_LOADER = f"{files.__name__}.{files.load.__name__}"


class FileDescription(TypedDict, total=False):
    """Plain data that `leaffit fit` stores as a model's `file_description_`.

    Attributes
    ----------
    labels : tuple of str
        The classes or labels, as the file spells them.
    label_separator : str
        The value of `dataset.label_separator`.
    format : str
        Name of the file's format, to which `dialect` applies.
    dialect : dict
        The `DIALECT_SETTINGS` that differ from their defaults.
    delimiter : str
        The delimiter of a text file, set or detected.
    layouts : list of list of str
        For a file without a header, its column names with and without the targets.
    """

    labels: tuple[str, ...]
    label_separator: str
    format: str
    dialect: dict[str, Any]
    delimiter: str
    layouts: list[list[str]]


def describe_training_file(dataset: Dataset, config: dict[str, Any]) -> FileDescription:
    """Describe the file from which `config`, a resolved data set config, loaded `dataset`."""
    description: FileDescription = {"labels": dataset.labels}
    if config["_target_"] != _FILE_LOADER:
        return description
    if separator := config.get("label_separator"):
        description["label_separator"] = str(separator)
    names = [name for name in (*DIALECT_SETTINGS, "sheet", "skip", "skip_footer") if name in config]
    columns = ColumnSettings.from_config(
        **{name: value for name, value in config.items() if name in vars(ColumnSettings())}
    )
    options = ReadOptions(**{name: config[name] for name in names}, columns=columns)
    dialect = {name: config[name] for name in options.list_overridden_settings() if name in DIALECT_SETTINGS}
    with files.open_uncompressed(Path(str(config["path"])).expanduser(), config.get("member")) as path:
        file_format = registry.find_format(path)
        description |= {"format": file_format.name, "dialect": dialect}
        if file_format is registry.DELIMITED:
            description["delimiter"] = delimited.detect_delimiter(path, options)
        if not options.header:
            table = registry.read_table(path, options)
            targets = resolve_column_names(columns, table, []).target
            # The reader omits blank columns, but numbers the others by their position.
            width = int(table.data.column_names[-1].removeprefix("column"))
            layout = [f"column{number}" for number in range(1, width + 1)]
            description["layouts"] = [layout, [name for name in layout if name not in targets]]
    return description
