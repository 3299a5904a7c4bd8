"""The fitted form of a single tree, a forest or a boosted ensemble."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from leaffit.kernels.inspection.contributions import add_tree_contributions
from leaffit.kernels.trees import tree_arrays
from leaffit.kernels.trees.batch_prediction import add_batch_predictions, allocate_batch_buffers
from leaffit.kernels.trees.byte_traversal import encode_columns
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.row_vectors import TILE_ROW_COUNT
from leaffit.kernels.trees.state import LEAF, allocate_build_nodes
from leaffit.kernels.trees.tree_arrays import MEMBER_DTYPE, NODE_DTYPE, TERM_DTYPE, ClipMargin
from leaffit.models.threads import map_threaded, split_range
from leaffit.models.tree_comparisons import (
    ComparisonTable,
    build_comparison_table,
    concatenate_ranges,
    make_empty_table,
)

UNLIMITED_DEPTH = 2**31
_MIN_BATCH_ROWS = 48
# In rows times trees. Less work does not repay allocating the buffers, or waking a thread.
_MIN_BATCH_WORK, _MIN_THREAD_WORK = 1_000, 20_000
# A block of rows fits the L2 cache, unless large trees need more rows to fill their leaves' vectors.
_BLOCK_VALUE_COUNT, _BLOCK_ROWS_PER_NODE = 2**15, 8
_SINGLE_MEMBER = np.array([(0, 0, 0, 0, 1.0)], MEMBER_DTYPE)


@dataclass(frozen=True)
class TreeEnsemble:
    """A sum of scaled trees over the encoded columns.

    Attributes
    ----------
    nodes, terms, members : ndarray
        Record arrays of the nodes, the terms of their linear models, and the trees. The dtypes are declared
        with the prediction kernels. Do not modify the splits after predicting: batches cache a table of them.
    subsets : ndarray of uint64
        The bitsets of the splits on subsets of categories. A node's bitset starts at word
        ``member["first_subset"] + node["subset"] - 1``. A row goes right if the bit of its code is set.
    """

    nodes: np.ndarray
    terms: np.ndarray
    members: np.ndarray
    subsets: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    @classmethod
    def from_build_nodes(
        cls,
        data: TrainingData,
        rows: np.ndarray,
        build_nodes: np.ndarray,
        coef: np.ndarray,
        node_ids: np.ndarray,
        clip_margin: ClipMargin,
        keep_internal_models: bool,
    ) -> Self:
        """Export the build nodes in `node_ids` as one tree."""
        nodes, terms = (
            np.zeros(len(node_ids), NODE_DTYPE),
            np.empty(len(node_ids) * coef.shape[1], TERM_DTYPE),
        )
        n_terms = tree_arrays.export_nodes(
            data, rows, build_nodes, coef, node_ids, nodes, terms, clip_margin, keep_internal_models
        )
        terms.resize(n_terms, refcheck=False)
        return cls(nodes, terms, _SINGLE_MEMBER)

    @classmethod
    def from_linear_model(
        cls, data: TrainingData, intercept: float, coef: np.ndarray, clip_margin: ClipMargin
    ) -> Self:
        """Return a tree whose only leaf holds the given linear model."""
        rows = np.flatnonzero(data.counts).astype(np.uint32)
        build_nodes = allocate_build_nodes(len(rows), data.counts.sum(), max_leaves=1)
        build_nodes["intercept"] = intercept
        return cls.from_build_nodes(
            data, rows, build_nodes, coef[None], np.zeros(1, np.int64), clip_margin, True
        )

    @classmethod
    def concatenate(cls, trees: Sequence[Self], outputs: Sequence[int], scales: Sequence[float]) -> Self:
        """Combine single trees; tree i adds `scales[i]` times its prediction to column `outputs[i]`."""
        members = np.zeros(len(trees), MEMBER_DTYPE)
        members["root"][1:] = np.cumsum([len(tree.nodes) for tree in trees[:-1]])
        members["first_term"][1:] = np.cumsum([len(tree.terms) for tree in trees[:-1]])
        members["first_subset"][1:] = np.cumsum([len(tree.subsets) for tree in trees[:-1]])
        members["output"], members["scale"] = outputs, scales
        # Concatenate as bytes, because NumPy compares the fields of every pair of record arrays.
        nodes = np.concatenate([tree.nodes.view(np.uint8) for tree in trees]).view(NODE_DTYPE)
        terms = np.concatenate([tree.terms.view(np.uint8) for tree in trees]).view(TERM_DTYPE)
        return cls(nodes, terms, members, np.concatenate([tree.subsets for tree in trees]))

    def __getitem__(self, members: slice) -> Self:
        selected = self.members[members].copy()
        sizes = np.diff(self.members["root"], append=len(self.nodes))[members]
        nodes = self.nodes.take(concatenate_ranges(selected["root"], sizes))
        selected["root"] = np.cumsum(sizes) - sizes
        return replace(self, nodes=nodes, members=selected)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def n_leaves(self) -> int:
        """The number of leaves in all trees."""
        return int(np.count_nonzero(self.nodes["feature"] == LEAF))

    @property
    def n_parameters(self) -> int:
        """The number of thresholds, leaf intercepts and leaf coefficients."""
        return len(self.nodes) + int(self.nodes["n_terms"][self.nodes["feature"] == LEAF].sum())

    def predict(
        self, X: np.ndarray, n_outputs: int = 1, max_depth: int = UNLIMITED_DEPTH, n_threads: int = 1
    ) -> np.ndarray:
        """Return predictions of shape (n_rows, n_outputs), with the trees truncated at `max_depth`."""
        predictions, n_trees = np.zeros((len(X), n_outputs)), len(self.members)
        add_predictions = self._select_predictor(len(X), X.shape[1], max_depth)
        if n_threads == 1:
            add_predictions(X, max_depth, predictions)
        else:
            slices = split_range(len(X), n_threads, min_length=1 + _MIN_THREAD_WORK // n_trees)
            map_threaded(
                lambda rows: add_predictions(X[rows], max_depth, predictions[rows]), slices, n_threads
            )
        return predictions

    def _select_predictor(
        self, n_rows: int, n_columns: int, max_depth: int
    ) -> Callable[[np.ndarray, int, np.ndarray], None]:
        """Return the fastest method for this size. All give the same result."""
        n_trees = len(self.members)
        if n_rows < _MIN_BATCH_ROWS or n_rows * n_trees < max(_MIN_BATCH_WORK, len(self.nodes) // 2):
            return self._add_row_predictions
        # Encoding a column costs up to half of what comparing bytes saves in one tree.
        if max_depth == UNLIMITED_DEPTH and n_trees >= 8 + n_columns // 2:
            return partial(self._add_batch_predictions, self._comparison_table)
        return partial(self._add_batch_predictions, make_empty_table(n_trees))

    @cached_property
    def _comparison_table(self) -> ComparisonTable:
        return build_comparison_table(self.nodes, self.members, self.subsets)

    def _add_row_predictions(self, X: np.ndarray, max_depth: int, out: np.ndarray) -> None:
        current_nodes = np.empty(tree_arrays.TRAVERSAL_GROUP_SIZE, np.uint32)
        tree_arrays.add_predictions(
            self.nodes, self.terms, self.members, self.subsets, X, max_depth, out, current_nodes
        )

    def _add_batch_predictions(
        self, table: ComparisonTable, X: np.ndarray, max_depth: int, out: np.ndarray
    ) -> None:
        """Evaluate all trees on one block of rows after another, so that the block stays in cache."""
        max_rows = max(_BLOCK_VALUE_COUNT // X.shape[1], _BLOCK_ROWS_PER_NODE * len(self.nodes) // len(self))
        block_rows = math.ceil(min(len(X), max_rows) / TILE_ROW_COUNT) * TILE_ROW_COUNT
        byte_columns, indices, values = allocate_batch_buffers(block_rows, len(table.columns))
        arrays = self.nodes, self.terms, self.members, self.subsets, table.comparisons, table.starts
        for start in range(0, len(X), block_rows):
            block = X[start : start + block_rows]
            if len(table.columns):
                encode_columns(table.columns, table.thresholds, block, values, indices[0], byte_columns)
            add_batch_predictions(*arrays, byte_columns, block, max_depth, out[start:], indices, values)

    def find_leaves(self, X: np.ndarray, member: int = 0) -> np.ndarray:
        """Return the leaf that each row reaches in tree `member`, as an offset from its root."""
        leaves = np.empty(len(X), np.uint32)
        tree_arrays.find_leaves(*self._get_splits(member), X, leaves)
        return leaves

    def goes_right(self, member: int, node_index: int, values: ArrayLike) -> np.ndarray:
        """Return whether a split sends each value right. `node_index` is an offset from the tree's root."""
        nodes, subsets = self._get_splits(member)
        is_right = np.empty(np.shape(values), bool)
        tree_arrays.evaluate_split(
            nodes[node_index], subsets, np.array(values, np.float64).ravel(), is_right.ravel()
        )
        return is_right

    def add_contributions(
        self, X: np.ndarray, center: np.ndarray, sources: np.ndarray, out: np.ndarray
    ) -> None:
        """Add the contribution of column j, relative to `center`, to `out[output, row, sources[j]]`."""
        add_tree_contributions(self.nodes, self.terms, self.members, self.subsets, X, center, sources, out)

    def _get_splits(self, member: int) -> tuple[np.ndarray, np.ndarray]:
        """Return `nodes` and `subsets` from the start of tree `member`."""
        record = self.members[member]
        return self.nodes[record["root"] :], self.subsets[record["first_subset"] :]
