"""Exports out-of-fold predictions from the job cache, as ``predictions_path=`` requests."""

from pathlib import Path

import numpy as np
import pandas as pd

from leaffit.data.dataset import Dataset
from leaffit.errors import UserError
from leaffit.evaluation.job import Predictions
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.runner.planning.plan import Run
from leaffit.store.csv_format import format_csv
from leaffit.store.files import write_atomically
from leaffit.store.prediction_file import is_parquet, read_column_names
from leaffit.store.results import FOLD_COLUMNS

_KEY_COLUMNS = [*FOLD_COLUMNS, "row"]
_COLUMN_PREFIXES = {"probabilities": "probability", "scores": "score"}


def check_predictions_path(path: Path) -> None:
    """Raise UserError if `path` exists and is not an earlier export, such as the user's data."""
    if path.exists() and read_column_names(path)[: len(_KEY_COLUMNS)] != _KEY_COLUMNS:
        raise UserError(
            f"predictions_path={path} exists and does not hold exported predictions; "
            "choose another path, or remove it"
        )


def export_predictions(path: Path, runs: list[Run], scheduler: Scheduler) -> list[Run]:
    """Write a row per run, fold and test row to `path`, and return the runs that it holds.

    Runs that failed, that cluster, or that test on their training rows are left out.
    """
    tables = {}
    for run in runs:
        if run.protocol.kind != "all" and all(isinstance(job, list) for job in scheduler.wait_for_run(run)):
            fold_predictions = [result.predictions for result in scheduler.load_results(run.job_keys)]
            if all(fold_predictions):
                tables[run] = _tabulate_run(run, fold_predictions, is_typed=is_parquet(path))
    if not tables:
        raise UserError(
            f"predictions_path={path} was not written: no run has out-of-fold predictions. "
            "Failed runs, clusterers and protocol=all give none"
        )
    check_predictions_path(path)
    table = pd.concat(tables.values(), ignore_index=True)
    write_atomically(
        path, _format_parquet(table) if is_parquet(path) else format_csv(table, digits=None).encode()
    )
    return list(tables)


def _tabulate_run(run: Run, fold_predictions: list[Predictions], is_typed: bool) -> pd.DataFrame:
    dataset = run.dataset
    indices = np.concatenate([split.test for split in run.splits])
    sizes = [len(split.test) for split in run.splits]
    predictions = {
        kind: np.concatenate([fold[kind] for fold in fold_predictions])
        for kind in ("predicted", *_COLUMN_PREFIXES)
        if all(kind in fold for fold in fold_predictions)
    }
    repeats = np.repeat([split.repeat for split in run.splits], sizes)
    folds = np.repeat([split.fold for split in run.splits], sizes)
    rows = indices if dataset.source_indices is None else dataset.source_indices[indices]
    columns = dict(zip(_KEY_COLUMNS, (*run.names, repeats, folds, rows), strict=True))
    for name, values in (("target", dataset.y[indices]), ("prediction", predictions.pop("predicted"))):
        if dataset.task == "multilabel":
            columns |= _split_by_label(name, values.astype(np.int8), dataset)
        else:
            columns[name] = (
                values if dataset.task == "regression" else _get_classes(dataset, is_typed)[values]
            )
    for kind, values in predictions.items():
        columns |= _split_by_label(_COLUMN_PREFIXES[kind], values, dataset)
    return pd.DataFrame(columns).sort_values(["repeat", "row"], kind="stable")


def _split_by_label(prefix: str, values: np.ndarray, dataset: Dataset) -> dict[str, np.ndarray]:
    return {f"{prefix}_{label}": column for label, column in zip(dataset.labels, values.T, strict=True)}


def _get_classes(dataset: Dataset, is_typed: bool) -> np.ndarray:
    """Return the labels as text, or with the type that a logged model predicts."""
    if not is_typed:
        return np.array(dataset.labels, dtype=object)
    # Imported lazily, because it loads scikit-learn.
    from leaffit.evaluation.final_model import parse_classes

    return parse_classes(dataset)


def _format_parquet(table: pd.DataFrame) -> bytes:
    # A Parquet column has one type, but the targets of several data sets may be both numbers and text.
    return table.astype(dict.fromkeys(table.columns[table.dtypes == "object"], "str")).to_parquet(index=False)
