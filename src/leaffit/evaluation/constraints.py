"""Keeps splits consistent with a data set's groups and time order."""

import numpy as np

from leaffit.data.dataset import Dataset, Split
from leaffit.errors import UserError

# ModApte, a published split, shares a group with training in under 0.3% of its test rows.
MAX_GIVEN_OVERLAP_FRACTION = 0.01


def has_groups_and_time(dataset: Dataset) -> bool:
    """Whether every split must keep groups whole and also train on the past only.

    False for a benchmark such as Reuters, which has its own splits and whose `order` only repeats the
    row order: its protocols stay as published.
    """
    if dataset.groups is None or dataset.order is None:
        return False
    return not (dataset.splits and np.array_equal(dataset.order, np.arange(len(dataset.y))))


def has_groups_in_time_splits(dataset: Dataset) -> bool:
    """Whether time splits must keep groups apart. Without `dataset.order`, the row order is the time."""
    return has_groups_and_time(dataset) or (dataset.groups is not None and dataset.order is None)


def find_group_overlap(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Return a mask of the `test` rows whose group also has a row in `train`."""
    if dataset.groups is None:
        return np.zeros(len(test), dtype=bool)
    return np.isin(dataset.groups[test], dataset.groups[train])


def drop_trained_groups(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Return the `test` rows whose group has no row in `train`. Raises UserError if there are none."""
    remaining = test[~find_group_overlap(dataset, train, test)]
    if not len(remaining) and dataset.order is None:
        raise UserError(
            f"{dataset.name}: protocol=time cannot keep groups apart, because every group in a test period "
            "also has earlier rows. To score new groups, use protocol=cv; to score later rows of known "
            "groups, remove dataset.group and list its column in dataset.drop"
        )
    if not len(remaining):
        raise UserError(
            f"{dataset.name}: cannot honour both dataset.group and dataset.time, because every group in a "
            "test period also has earlier rows. To score new groups, remove dataset.time; to score later "
            "rows of known groups, remove dataset.group. List the freed column in dataset.drop"
        )
    return remaining


def check_given_split(dataset: Dataset, split: Split) -> None:
    """Raise UserError if one of the data set's own splits contradicts its groups or time order."""
    overlap_count = int(find_group_overlap(dataset, split.train, split.test).sum())
    if overlap_count > MAX_GIVEN_OVERLAP_FRACTION * len(split.test):
        raise UserError(
            f"{dataset.name}: {overlap_count:,} of {len(split.test):,} test rows of its own split share a "
            "group with training rows; use another protocol than protocol=given, or remove the groups"
        )
    order = dataset.order
    if (
        order is not None
        and has_groups_and_time(dataset)
        and order[split.train].max() > order[split.test].min()
    ):
        raise UserError(
            f"{dataset.name}: its own split trains on rows later than its test rows; "
            "use protocol=time, or remove the time order"
        )
