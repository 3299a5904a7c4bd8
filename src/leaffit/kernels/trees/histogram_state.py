"""The binned columns of a histogram search, and its buffers."""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees.simd import LANES, allocate_aligned_zeros

MAX_BIN = 2**16 - 1
MAX_THRESHOLDS = 254  # A row's group is one byte.
# A design row is one vector: 1, the feature being split, the regressors and the residual.
MAX_SPLIT_REGRESSORS = LANES - 3
RESIDUAL_LANE = LANES - 1
# A histogram slot sums the design rows times their residual, except in two lanes that hold these.
WEIGHT_LANE, COUNT_LANE = 1, RESIDUAL_LANE
SLOT_SHIFT = 32  # Fractional bits of the fixed-point map from bins to slots.


class BinnedColumns(NamedTuple):
    """The columns that a tree may split on, as 16-bit integers."""

    bins: np.ndarray  # Shape (n_rows, n_columns padded to the vector width). Ordered like the values.
    features: np.ndarray  # The column of X behind each column.
    n_codes: np.ndarray  # 0 for an ordered column. Otherwise the bins are category codes.


# The state of one column's search in the current node. Its slots partition the node's rows.
COLUMN_SEARCH_DTYPE = np.dtype(
    [
        ("multiplier", np.int64),  # slot = (bin * multiplier + addend) >> SLOT_SHIFT
        ("addend", np.int64),
        ("first_slot", np.int64),
        ("n_slots", np.int64),
        ("boundary", np.int64),  # The best split sends the groups above this one right.
        ("gain", np.float64),
        ("penalty", np.float64),  # The part of the gain that the choice of a subset yields on noise.
    ]
)


class HistogramWorkspace(NamedTuple):
    """The buffers of one thread's histogram search."""

    columns: BinnedColumns
    searches: np.ndarray
    bin_ranges: np.ndarray  # The lowest and the highest bin of each column in the node.
    sampled: np.ndarray  # The columns that the node evaluates.
    histogram: np.ndarray  # Shape (n_slots, LANES). All zero between nodes.
    groups: np.ndarray  # By slot: its index in an ordered column, or the side of its category.
    whitening: np.ndarray  # Row k is the design row of a unit step in regressor k.
    prefixes: np.ndarray  # Axes (statistic, boundary).
    slot_keys: np.ndarray
    slot_order: np.ndarray
    group_offsets: np.ndarray
    positions: np.ndarray  # 0, 1, 2, ...


def allocate_histogram_workspace(columns: BinnedColumns, max_thresholds: int) -> HistogramWorkspace:
    """Allocate the buffers of one thread."""
    n_columns = len(columns.features)
    slot_counts = np.where(columns.n_codes, columns.n_codes, max_thresholds + 1)
    searches = np.zeros(n_columns, COLUMN_SEARCH_DTYPE)
    searches["first_slot"], searches["n_slots"] = np.cumsum(slot_counts) - slot_counts, slot_counts
    max_slots = int(slot_counts.max(initial=0)) + LANES
    return HistogramWorkspace(
        columns=columns,
        searches=searches,
        bin_ranges=np.zeros((2, columns.bins.shape[1])),
        sampled=np.zeros(n_columns, np.uint32),
        histogram=allocate_aligned_zeros(int(slot_counts.sum()), LANES),
        groups=(np.arange(slot_counts.sum()) - searches["first_slot"].repeat(slot_counts)).astype(np.uint8),
        whitening=allocate_aligned_zeros(2 * LANES, LANES),
        prefixes=np.zeros((10, max_thresholds + 1 + LANES)),
        slot_keys=np.zeros(max_slots),
        slot_order=np.zeros(max_slots, np.uint32),
        group_offsets=np.zeros(MAX_THRESHOLDS + 3, np.uint32),
        positions=np.arange(len(columns.bins), dtype=np.uint32),
    )
