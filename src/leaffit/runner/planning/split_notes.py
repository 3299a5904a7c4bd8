"""Notes on how a data set's splits limit its scores. Job keys do not cover this module."""

from functools import lru_cache

import numpy as np
import pandas as pd

from leaffit.data.dataset import Dataset, Split
from leaffit.evaluation.constraints import find_group_overlap, has_groups_in_time_splits
from leaffit.evaluation.protocol import SHUFFLED_KINDS, CrossValidationConfig
from leaffit.messages import format_values


def describe_splits(dataset: Dataset, protocol: CrossValidationConfig, splits: list[Split]) -> list[str]:
    """Return the notes on `splits`. Row counts are summed over the folds of the first repeat."""
    notes = []
    if protocol.kind == "given":
        notes.append("Its own splits are used; protocol=cv cross-validates instead.")
    if protocol.kind in SHUFFLED_KINDS:
        notes += _describe_cross_validation(dataset, protocol)
    if protocol.single_fold_above is not None and len(dataset.y) > protocol.single_fold_above:
        notes.append(f"Only the first fold is run, because it has over {protocol.single_fold_above:,} rows.")
    if protocol.kind == "all":  # It tests on the training rows by definition.
        return notes
    splits = [split for split in splits if split.repeat == splits[0].repeat]
    test_count = sum(len(split.test) for split in splits)
    if protocol.kind == "time" and has_groups_in_time_splits(dataset):
        notes.append(
            f"Only rows whose group has no row in an earlier period are tested: {test_count:,} rows."
        )
    if overlap_count := sum(find_group_overlap(dataset, split.train, split.test).sum() for split in splits):
        notes.append(f"{overlap_count:,} of {test_count:,} test rows share a group with a training row.")
    row_hashes = _hash_rows(dataset)
    if row_hashes.has_duplicates and (
        copy_count := sum(row_hashes[split.test].isin(row_hashes[split.train]).sum() for split in splits)
    ):
        notes.append(
            f"{copy_count:,} of {test_count:,} test rows have an exact copy (inputs and target) in their "
            "training rows, which can make scores optimistic."
        )
    return notes


def _describe_cross_validation(dataset: Dataset, protocol: CrossValidationConfig) -> list[str]:
    notes = []
    if dataset.order is not None:
        notes.append("Cross-validation ignores the time order; protocol=time trains on the past only.")
    class_counts = np.bincount(dataset.y).tolist() if dataset.task == "classification" else []
    if rare := [
        dataset.labels[code] for code, count in enumerate(class_counts) if 0 < count < protocol.folds
    ]:
        notes.append(
            f"Classes of fewer than {protocol.folds} rows are kept, but "
            f"miss some folds: {format_values(rare)}."
        )
    return notes


@lru_cache(maxsize=1)
def _hash_rows(dataset: Dataset) -> pd.Index:
    """Return a 64-bit hash of each row's inputs and target."""
    parts = (dataset.X, pd.DataFrame(dataset.y))
    hashes = np.column_stack([pd.util.hash_pandas_object(part, index=False) for part in parts])
    return pd.Index(pd.util.hash_pandas_object(pd.DataFrame(hashes), index=False))
