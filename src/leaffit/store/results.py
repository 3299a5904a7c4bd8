"""Reads and writes the files of a result directory, as docs/stored-formats.md describes them."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from leaffit.errors import UserError
from leaffit.store.csv_format import format_csv
from leaffit.store.files import complete_pending_write, write_files_atomically
from leaffit.store.layout import MANIFEST_FILENAME
from leaffit.store.manifest import Manifest, format_manifest
from leaffit.store.manifest import read_manifest as read_manifest
from leaffit.store.provenance import get_provenance

RUN_COLUMNS = ["dataset", "method", "setting"]
FOLD_COLUMNS = [*RUN_COLUMNS, "repeat", "fold"]
SCORE_COLUMNS = [*FOLD_COLUMNS, "metric", "label", "step", "value"]
FAILURE_COLUMNS = [*FOLD_COLUMNS, "cause"]
POOLED_FOLD = -1
TIMING_SUFFIX = "_seconds"
# The phases of a job, which do not overlap. Other timings come from probes.
JOB_TIMING_METRICS = ("tune_seconds", "fit_seconds", "predict_seconds")
_NUMERIC_DTYPES = {"repeat": "int64", "fold": "int64", "step": "float64", "value": "float64"}
# Field of `Results` -> its columns and significant digits.
_TABLE_FORMATS = {
    "scores": (SCORE_COLUMNS, 7),
    "timings": (SCORE_COLUMNS, 4),
    "failures": (FAILURE_COLUMNS, 7),
}


@dataclass(frozen=True)
class Results:
    """The content of a result directory.

    Attributes
    ----------
    scores, timings : pandas.DataFrame
        One row per run, fold, metric, label and step, with the columns `SCORE_COLUMNS`.
    failures : pandas.DataFrame
        One row per failed job, with the columns `FAILURE_COLUMNS`.
    manifest : Manifest
        A dictionary that describes the methods, data sets and runs.
    """

    scores: pd.DataFrame
    timings: pd.DataFrame
    failures: pd.DataFrame
    manifest: Manifest


def read_results(directory: Path | str) -> Results:
    """Read a result directory.

    Parameters
    ----------
    directory : pathlib.Path or str
        A directory such as `results/demo/model_trees`.

    Returns
    -------
    Results

    Raises
    ------
    UserError
        If a file is missing, damaged or of another format version.

    Examples
    --------
    >>> read_results("results/paper/model_trees").manifest["title"]
    'Model trees'
    """
    directory = Path(directory)
    manifest = read_manifest(directory)
    tables = {}
    for name, (columns, _) in _TABLE_FORMATS.items():
        path = directory / f"{name}.csv"
        try:
            tables[name] = _parse_table(path, columns)
        except (FileNotFoundError, ValueError) as error:
            raise UserError(f"cannot read {path} ({error}); run the experiment again") from None
    return Results(**tables, manifest=manifest)


def write_results(directory: Path, results: Results) -> None:
    """Write the files that differ, as one transaction. If none does, the stored provenance is kept."""
    complete_pending_write(directory)
    contents = {f"{name}.csv": content for name, content in _format_tables(results).items()}
    changed = {
        name: content for name, content in contents.items() if not _has_content(directory / name, content)
    }
    if changed or not _has_manifest(directory, results.manifest):
        changed[MANIFEST_FILENAME] = format_manifest(results.manifest, get_provenance()).encode()
        write_files_atomically(directory, changed)


def round_results(results: Results) -> Results:
    """Return `results` with the precision and dtypes that `read_results` would give after writing them."""
    tables = {
        name: _parse_table(io.BytesIO(content), _TABLE_FORMATS[name][0])
        for name, content in _format_tables(results).items()
    }
    return replace(results, **tables)


def _format_tables(results: Results) -> dict[str, bytes]:
    return {
        name: format_csv(getattr(results, name), digits).encode()
        for name, (_, digits) in _TABLE_FORMATS.items()
    }


def _unescape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    replacements = {
        column: {text: text[1:] for text in values.dropna().unique() if text.startswith("'")}
        for column, values in table.select_dtypes("str").items()
    }
    return table.replace({column: mapping for column, mapping in replacements.items() if mapping})


def _has_content(path: Path, content: bytes) -> bool:
    return path.exists() and path.read_bytes() == content


def _has_manifest(directory: Path, manifest: Manifest) -> bool:
    try:
        return format_manifest(read_manifest(directory), None) == format_manifest(manifest, None)
    except UserError:
        return False


def _parse_table(source: Path | io.BytesIO, columns: list[str]) -> pd.DataFrame:
    # A label such as "NA" or "007" is text; only an empty number is missing.
    dtypes = {column: _NUMERIC_DTYPES.get(column, "str") for column in columns}
    table = pd.read_csv(
        source, usecols=columns, dtype=dtypes, keep_default_na=False, na_values={"step": "", "value": ""}
    )
    return _unescape_formulas(table)
