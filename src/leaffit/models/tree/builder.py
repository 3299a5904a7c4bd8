"""Drives the tree kernels: sorts the columns once, then builds any number of trees on them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.kernels.trees import builder, pruning
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.rng import add_rank_hashes
from leaffit.kernels.trees.simd import allocate_aligned_zeros, pad_to_lanes
from leaffit.kernels.trees.state import (
    CONSTANT_LEAF,
    LEAF,
    RIDGE_LEAF,
    TreeBuildState,
    TreeParams,
    allocate_build_nodes,
    allocate_workspace,
    get_design_width,
)
from leaffit.kernels.trees.tree_arrays import ClipMargin
from leaffit.models.threads import map_threaded, run_task_tree, split_range
from leaffit.models.tree_structure import TreeEnsemble

_MIN_VALUES_FOR_THREADS = 200_000
_MIN_VALUES_FOR_NODE_TASK = 40_000  # Scheduling a smaller node's children costs more than it saves.


def limit_thread_count(X: np.ndarray, n_threads: int) -> int:
    """Return `n_threads`, or 1 if `X` is too small to gain from threads."""
    return n_threads if X.size >= _MIN_VALUES_FOR_THREADS else 1


class PresortedMatrix:
    """An encoded matrix `X`, and in `order` its row indices sorted by each feature and, last, by index."""

    def __init__(self, X: np.ndarray, n_threads: int = 1) -> None:
        self.X = X
        self.n_threads = limit_thread_count(X, n_threads)
        self.n_split_features = self.n_regressors = X.shape[1]
        self.order = np.empty((X.shape[1] + 1, len(X)), np.uint32)
        self.order[-1] = np.arange(len(X))
        map_threaded(self._sort_feature, range(X.shape[1]), self.n_threads)

    def _sort_feature(self, feature: int) -> None:
        self.order[feature] = np.argsort(np.ascontiguousarray(self.X[:, feature]))

    def select_sorted_rows(self, used_rows: np.ndarray, new_indices: np.ndarray) -> np.ndarray:
        """Return `order` restricted to `used_rows` and mapped to `new_indices`, with one extra column."""
        index_map = np.full(len(self.X), -1, np.int32)
        index_map[used_rows] = new_indices
        selected = np.empty((len(self.order), len(used_rows) + 1), np.uint32)

        def select_lists(list_range: slice) -> None:
            builder.select_rows(self.order[list_range], index_map, selected[list_range])

        map_threaded(select_lists, split_range(len(selected), self.n_threads), self.n_threads)
        return selected

    def hash_rows(self, counts: np.ndarray) -> np.ndarray:
        """Return a hash of each row's feature ranks among the rows where `counts > 0`."""
        used_rows = np.flatnonzero(counts)
        order = self.order if counts.all() else self.select_sorted_rows(used_rows, used_rows)[:, :-1]

        def hash_features(first_feature: int) -> np.ndarray:
            hashes = np.zeros(len(counts), np.uint64)
            for feature in range(first_feature, self.X.shape[1], self.n_threads):
                add_rank_hashes(self.X[:, feature].copy(), order[feature], np.uint64(feature), hashes)
            return hashes

        return np.sum(map_threaded(hash_features, range(self.n_threads), self.n_threads), axis=0)

    def build_tree(self, data: TrainingData, params: TreeParams, seed: int) -> TreeBuildState:
        """Return the unpruned tree of the rows where `data.counts > 0`."""
        state = init_build_state(self, data, params, seed)
        build_tree(state, params, self.n_threads)
        return state


def make_unweighted_data(X: ArrayLike, y: ArrayLike) -> TrainingData:
    """Return a numeric matrix and its targets as kernel input, with a weight of 1 for every row."""
    matrix = as_kernel_matrix(X)
    ones = np.ones(len(matrix))
    return TrainingData(matrix, np.array(y, dtype=np.float64), ones, ones)


def init_build_state(
    presorted: PresortedMatrix, data: TrainingData, params: TreeParams, seed: int
) -> TreeBuildState:
    """Allocate the build state, with one root node over the rows where `data.counts > 0`."""
    used_rows = new_indices = np.flatnonzero(data.counts)
    if 2 * len(used_rows) <= len(data.y):
        # Rows are read in random order, so compacting a small subsample improves cache locality.
        data = TrainingData(*(values.take(used_rows, axis=0) for values in data))
        new_indices = np.arange(len(used_rows))
        data = data._replace(X=as_kernel_matrix(data.X))
    order, (n_rows, n_features) = presorted.select_sorted_rows(used_rows, new_indices), data.X.shape
    n_used, total_count = len(used_rows), data.counts.sum()
    max_leaves = builder.get_max_leaves(n_used, total_count, 0, params)
    build_nodes = allocate_build_nodes(n_used, total_count, max_leaves, seed)
    size = get_design_width(params, n_features)
    return TreeBuildState(
        data=data._replace(y=data.y.copy()) if params.leaf_model == RIDGE_LEAF else data,
        target=data.y,
        order=order,
        build_nodes=build_nodes,
        coef=np.zeros((len(build_nodes), 0 if params.leaf_model == CONSTANT_LEAF else n_features)),
        design=allocate_aligned_zeros(n_rows, size if size == 2 else pad_to_lanes(size)),
        split_positions=np.empty(n_used, np.uint32),
        scores=np.empty(n_used),
    )


def build_tree(
    state: TreeBuildState,
    params: TreeParams,
    n_threads: int,
    get_workspaces: Callable[[], tuple[Any, ...]] | None = None,
) -> None:
    """Expand the root in place. A large node is one thread task, and so is each whole subtree below.

    `get_workspaces` returns the calling thread's last arguments of `expand_nodes`.
    """
    build_nodes = state.build_nodes

    def expand_range(first_id: int, n_nodes: int) -> None:
        workspaces = (
            get_workspaces() if get_workspaces else (allocate_workspace(params, *state.data.X.shape),)
        )
        builder.expand_nodes(state, first_id, first_id + n_nodes, params, *workspaces)

    if n_threads == 1:
        expand_range(0, len(build_nodes))
        return
    min_task_rows = _MIN_VALUES_FOR_NODE_TASK // state.data.X.shape[1]
    max_subtree_rows = max(build_nodes[0]["stop"] // (4 * n_threads), min_task_rows)

    def expand_task(node_id: int) -> list[int]:
        node = build_nodes[node_id]
        is_single_node = node["stop"] - node["start"] > max_subtree_rows
        expand_range(node_id, 1 if is_single_node else 2 * int(node["max_leaves"]) - 1)
        return [node_id + 1, int(node["right"])] if is_single_node and node["feature"] != LEAF else []

    run_task_tree(expand_task, 0, n_threads)


def finalize_tree(
    state: TreeBuildState, smoothing: float, clip_margin: ClipMargin, keep_internal_models: bool
) -> TreeEnsemble:
    """Smooth the unpruned nodes, and export them as a fitted tree."""
    build_nodes, node_ids = state.build_nodes, np.empty(len(state.build_nodes), np.int64)
    node_ids = node_ids[: pruning.list_reachable_nodes(build_nodes, node_ids)]
    if smoothing:
        pruning.smooth_models(build_nodes, state.coef, node_ids, smoothing, np.empty(len(build_nodes)))
    data = state.data._replace(y=state.target)
    tree = TreeEnsemble.from_build_nodes(
        data, state.order[-1], build_nodes, state.coef, node_ids, clip_margin, keep_internal_models
    )
    if not state.subsets.size:
        return tree
    subsets = state.subsets[node_ids]
    indices = (subsets.any(axis=1) & (tree.nodes["feature"] != LEAF)).nonzero()[0]
    tree.nodes["subset"][indices] = 1 + subsets.shape[1] * np.arange(len(indices))
    return replace(tree, subsets=subsets[indices].ravel())
