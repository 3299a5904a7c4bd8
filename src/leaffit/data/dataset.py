"""The in-memory representation of a data set."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from leaffit.conversion.spec import ColumnSpec

Task = Literal["regression", "classification", "multilabel"]


@dataclass(frozen=True)
class Split:
    """One train/test split.

    Parameters
    ----------
    repeat, fold : int
        Zero-based indices of the cross-validation repetition and of the fold within it.
    train, test : ndarray of int
        Row indices.

    Examples
    --------
    >>> Split(repeat=0, fold=0, train=np.array([0, 1]), test=np.array([2])).test
    array([2])
    """

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs and targets, with the metadata that splitting them needs.

    Parameters
    ----------
    name : str
        Name of the data set in results and reports.
    task : {"regression", "classification", "multilabel"}
        The type of the target.
    X : DataFrame or Series
        A table of float64 (NaN where missing) and category columns, or a Series of documents.
    y : ndarray of shape (n_samples,) or (n_samples, n_labels)
        float64 for regression, int64 indices into `labels` for classification, or a 0/1 indicator
        matrix for a multilabel task.
    labels : tuple of str, default=()
        Names of the classes or labels.
    groups : ndarray of shape (n_samples,), default=None
        Integer codes. Rows with the same code stay in the same fold.
    order : ndarray of shape (n_samples,), default=None
        Sort key of the rows for time-ordered splits.
    splits : tuple of Split, default=()
        Predefined splits, such as ModApte or those of an OpenML task.
    notes : tuple of str, default=()
        Messages on what the loader converted or dropped, which a run prints and records.
    column_specs : tuple of ColumnSpec, default=()
        How the source's columns were converted to `X`. If empty, the dtypes of `X` decide.
    string_labels : bool, default=False
        Whether the source declares the classes as strings, even if they look like numbers.
    source_indices : ndarray of shape (n_samples,), default=None
        Zero-based index of each row among the source's data rows; None if no row was dropped.

    Attributes
    ----------
    fingerprint : str
        Hash of the values, independent of the machine and the file format.

    Examples
    --------
    >>> X = pd.DataFrame({"length": [1.5, 4.5, 5.0]})
    >>> dataset = Dataset("trees", "classification", X, np.array([0, 1, 1]), labels=("elm", "oak"))
    >>> [dataset.labels[index] for index in dataset.y]
    ['elm', 'oak', 'oak']
    """

    name: str
    task: Task
    X: pd.DataFrame | pd.Series
    y: np.ndarray
    labels: tuple[str, ...] = ()
    groups: np.ndarray | None = None
    order: np.ndarray | None = None
    splits: tuple[Split, ...] = ()
    notes: tuple[str, ...] = ()
    column_specs: tuple[ColumnSpec, ...] = ()
    string_labels: bool = False
    source_indices: np.ndarray | None = None

    @cached_property
    def fingerprint(self) -> str:
        """Hash of the values, independent of the machine and the file format."""
        digest = hashlib.sha256("\0".join([self.task, *self.labels]).encode())
        digest.update(pd.util.hash_pandas_object(self.X, index=False).to_numpy().tobytes())
        split_indices = [rows for split in self.splits for rows in (split.train, split.test)]
        for values in (self.y, self.groups, self.order, *split_indices):
            digest.update(b"|" if values is None else np.asarray(values, dtype="<f8").tobytes())
        return digest.hexdigest()[:16]
