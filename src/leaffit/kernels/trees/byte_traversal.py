"""Finds the leaves of many rows at once, by comparing bytes.

Each value is replaced by its rank among the ensemble's thresholds, or by its category code. A byte column
holds one page of those: 255 ranks, or eight codes as bits. Every row starts at a tree's first leaf. The
splits are applied in preorder to all rows: a row at the split's first leaf that goes right moves to the
first leaf of the right child. That is more comparisons than a descent, but 32 take one instruction.
"""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.row_vectors import (
    TILE_ROW_COUNT,
    load_bytes,
    replace_if_any_bit,
    replace_if_less,
    splat_byte,
    store_widened,
)
from leaffit.kernels.trees.simd import select_branchless
from leaffit.kernels.trees.tree_arrays import to_category_code

RANKS_PER_PAGE = 255
# A rank is stored as rank ^ RANK_FLIP, the signed byte 127 - rank. AVX2 compares only signed bytes.
RANK_FLIP = 127
MAX_LEAF_COUNT = 256

BYTE_COLUMN_DTYPE = np.dtype(
    [
        ("feature", np.int64),
        ("first_threshold", np.int64),  # Start of the feature's sorted thresholds.
        ("n_thresholds", np.int64),  # 0 for category codes.
        ("page", np.int64),
        ("is_first_page", np.bool_),  # The pages of a feature are consecutive.
    ],
    align=True,
)
# A threshold split, or one nonzero byte of a subset split's bitset. Leaves are numbered from the left.
COMPARISON_DTYPE = np.dtype(
    [
        ("column", np.uint32),
        ("is_subset", np.bool_),
        ("operand", np.uint8),  # The bitset's byte, or the threshold's flipped rank within its page.
        ("first_leaf", np.uint8),
        ("right_leaf", np.uint8),
    ]
)


@kernel
def encode_columns(
    columns: np.ndarray,
    thresholds: np.ndarray,
    X: np.ndarray,
    values: np.ndarray,
    keys: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the byte columns of `X` to `out[tile, column]`. `values` and `keys` are buffers for one tile."""
    for tile in range(-(-len(X) // TILE_ROW_COUNT)):
        first_row = tile * TILE_ROW_COUNT
        n_rows = min(TILE_ROW_COUNT, len(X) - first_row)
        for index in range(len(columns)):
            column = columns[index]
            feature, first, length = (
                np.uint64(column["feature"]),
                column["first_threshold"],
                column["n_thresholds"],
            )
            is_subset, page = length == 0, column["page"]
            if column["is_first_page"]:
                for i in range(n_rows):
                    values[i] = X[np.uint64(first_row + i), feature]
                    keys[i] = to_category_code(values[i]) if is_subset else first
                # One binary search per row, in lockstep, so that no step waits for the previous one.
                while length > 0:
                    step = (length + 1) >> 1
                    for i in range(n_rows):
                        key = keys[i]
                        is_above = values[i] > thresholds[np.uint64(key + step - 1)]
                        keys[i] = select_branchless(is_above, key + step, key)
                    length -= step
            if is_subset:
                for i in range(n_rows):
                    out[tile, index, i] = (keys[i] >> 3 == page) << (keys[i] & 7)
            else:
                for i in range(n_rows):
                    rank = np.int32(keys[i] - first - page * RANKS_PER_PAGE)
                    out[tile, index, i] = (
                        np.int32(min(max(rank, np.int32(0)), np.int32(RANKS_PER_PAGE))) ^ RANK_FLIP
                    )


@inlined
def _load_comparison(comparisons: np.ndarray, index: int, byte_columns: np.ndarray, tile: int) -> tuple:
    comparison = comparisons[np.uint64(index)]
    values = load_bytes(byte_columns, (tile, comparison["column"], 0))
    return comparison["first_leaf"], comparison["right_leaf"], values, comparison["operand"]


@inlined
def find_leaf_numbers(
    comparisons: np.ndarray, byte_columns: np.ndarray, n_rows: int, leaves: np.ndarray
) -> None:
    """Write the number of each row's leaf to `leaves`, in whole tiles."""
    for tile in range(-(-n_rows // TILE_ROW_COUNT)):
        current, index = splat_byte(0), 0
        while index < len(comparisons):
            # A loop per kind. LLVM would merge the arms of an `if`, and keep their masks in scalar registers.
            while index < len(comparisons) and not comparisons[np.uint64(index)]["is_subset"]:
                old, new, values, operand = _load_comparison(comparisons, index, byte_columns, tile)
                current, index = replace_if_less(current, old, new, values, operand), index + 1
            while index < len(comparisons) and comparisons[np.uint64(index)]["is_subset"]:
                old, new, values, operand = _load_comparison(comparisons, index, byte_columns, tile)
                current, index = replace_if_any_bit(current, old, new, values, operand), index + 1
        store_widened(leaves, tile * TILE_ROW_COUNT, current)
