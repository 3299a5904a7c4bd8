"""Translates an ensemble's splits into the byte comparisons of `kernels.trees.byte_traversal`."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees.byte_traversal import (
    BYTE_COLUMN_DTYPE,
    COMPARISON_DTYPE,
    MAX_LEAF_COUNT,
    RANK_FLIP,
    RANKS_PER_PAGE,
)
from leaffit.kernels.trees.state import LEAF

_MAX_COMPARISON_COUNT = 256  # With more in a tree, partitioning the rows is faster.


class ComparisonTable(NamedTuple):
    """The comparisons of all trees, and the byte columns and sorted thresholds that they refer to.

    Tree i has `comparisons[starts[i] : starts[i + 1]]`. A tree that is too large has none.
    """

    comparisons: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray


def concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the concatenation of ``range(start, start + length)`` for each start and length."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


@lru_cache(maxsize=4)
def make_empty_table(n_trees: int) -> ComparisonTable:
    """Return a table in which no tree has comparisons."""
    return ComparisonTable(
        np.empty(0, COMPARISON_DTYPE),
        np.zeros(n_trees + 1, np.int64),
        np.empty(0, BYTE_COLUMN_DTYPE),
        np.empty(0),
    )


def build_comparison_table(nodes: np.ndarray, members: np.ndarray, subsets: np.ndarray) -> ComparisonTable:
    """Return the comparisons of the trees that have few enough leaves and splits."""
    roots, is_leaf = members["root"], nodes["feature"] == LEAF
    tree_sizes = np.diff(roots, append=len(nodes))
    bitset_bytes = subsets.astype("<u8", copy=False).view(np.uint8)
    subset_ids = np.flatnonzero(nodes["subset"])
    first_words = np.repeat(members["first_subset"], tree_sizes)[subset_ids] + nodes["subset"][subset_ids] - 1
    nonzero_bytes, first_nonzero, nonzero_counts = _find_nonzero_bytes(bitset_bytes, 8 * first_words)

    counts = (~is_leaf).astype(np.int64)
    counts[subset_ids] = nonzero_counts
    is_small = np.add.reduceat(is_leaf, roots) <= MAX_LEAF_COUNT
    is_small &= np.add.reduceat(counts, roots) <= _MAX_COMPARISON_COUNT
    counts *= np.repeat(is_small, tree_sizes)
    node_ids = np.repeat(np.arange(len(nodes)), counts)
    leaf_numbers = np.cumsum(is_leaf) - is_leaf
    leaf_numbers -= np.repeat(leaf_numbers[roots], tree_sizes)

    comparisons = np.empty(len(node_ids), COMPARISON_DTYPE)
    comparisons["first_leaf"] = leaf_numbers[node_ids]
    comparisons["right_leaf"] = leaf_numbers[node_ids + nodes["to_right"][node_ids]]
    comparisons["is_subset"] = is_subset = nodes["subset"][node_ids] != 0
    features, pages = nodes["feature"][node_ids].astype(np.int64), np.empty(len(node_ids), np.int64)
    byte_ids = nonzero_bytes[concatenate_ranges(first_nonzero, counts[subset_ids])]
    pages[is_subset] = byte_ids - np.repeat(8 * first_words, counts[subset_ids])
    comparisons["operand"][is_subset] = bitset_bytes[byte_ids]
    thresholds, threshold_features, ranks = _rank_thresholds(
        features[~is_subset], nodes["threshold"][node_ids[~is_subset]]
    )
    pages[~is_subset] = ranks // RANKS_PER_PAGE
    comparisons["operand"][~is_subset] = (ranks % RANKS_PER_PAGE) ^ RANK_FLIP
    columns, comparisons["column"] = _list_columns(features, is_subset, pages, threshold_features)
    return ComparisonTable(comparisons, np.searchsorted(node_ids, [*roots, len(nodes)]), columns, thresholds)


def _find_nonzero_bytes(
    bitset_bytes: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the indices of nonzero bytes, and each bitset's start and length in that list."""
    nonzero_bytes = np.flatnonzero(bitset_bytes)
    # A bitset ends where the next one starts.
    boundaries = np.append(np.sort(starts), len(bitset_bytes))
    stops = boundaries[np.searchsorted(boundaries, starts, side="right")]
    first, last = np.searchsorted(nonzero_bytes, [starts, stops])
    return nonzero_bytes, first, last - first


def _rank_thresholds(
    features: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct thresholds by feature, their features, and each input's rank in its feature."""
    values, value_ids = np.unique(thresholds, return_inverse=True)
    keys, key_ids = np.unique(features * len(values) + value_ids, return_inverse=True)
    key_features, key_value_ids = np.divmod(keys, len(values))
    ranks = np.arange(len(keys)) - np.searchsorted(key_features, key_features)
    return values[key_value_ids], key_features, ranks[key_ids]


def _list_columns(
    features: np.ndarray, is_subset: np.ndarray, pages: np.ndarray, threshold_features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct byte columns, and the index of each comparison's column."""
    keys, column_ids = np.unique((2 * features + is_subset) << 31 | pages, return_inverse=True)
    columns, sources = np.empty(len(keys), BYTE_COLUMN_DTYPE), keys >> 31
    columns["feature"], columns["page"] = sources // 2, keys % 2**31
    columns["is_first_page"] = np.diff(sources, prepend=-1) != 0
    first, stop = np.searchsorted(threshold_features, [columns["feature"], columns["feature"] + 1])
    columns["first_threshold"], columns["n_thresholds"] = first, np.where(sources % 2, 0, stop - first)
    return columns, column_ids
