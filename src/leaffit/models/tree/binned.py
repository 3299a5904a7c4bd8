"""Drives the histogram search: bins the columns once, then builds any number of trees on them."""

import threading
from typing import Any

import numpy as np

from leaffit.kernels.trees import builder
from leaffit.kernels.trees.binning import assign_bins, hash_bin_rows
from leaffit.kernels.trees.histogram_state import BinnedColumns, allocate_histogram_workspace
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.simd import LANES, allocate_aligned_zeros, pad_to_lanes
from leaffit.kernels.trees.state import TreeBuildState, TreeParams, allocate_build_nodes, allocate_workspace
from leaffit.models.native_encoding import NativeEncoder
from leaffit.models.threads import map_threaded
from leaffit.models.tree.builder import PresortedMatrix, build_tree, limit_thread_count


class BinnedMatrix:
    """The output `X` of a `NativeEncoder`, and in `columns` the bins of the columns that splits may use.

    Only the rows where `counts > 0` are binned. All trees built on one matrix share their buffers' sizes.
    """

    def __init__(self, X: np.ndarray, counts: np.ndarray, encoder: NativeEncoder, n_threads: int = 1) -> None:
        self.X, self.n_threads = X, limit_thread_count(X, n_threads)
        features, n_codes, self.n_regressors = encoder.describe_splits()
        self.n_split_features = max(len(features), 1)
        bins = np.zeros((len(X), pad_to_lanes(len(features))), np.uint16)
        self.columns = BinnedColumns(bins, features.astype(np.uint32), n_codes)
        used_rows = slice(None) if counts.all() else np.flatnonzero(counts)
        used_counts = counts[used_rows]

        def bin_column(column: int) -> None:
            values = np.array(X[used_rows, features[column]])
            if not n_codes[column]:
                column_bins = np.empty(len(values), np.uint16)
                assign_bins(values, np.argsort(values), used_counts, column_bins)
                values = column_bins
            bins[used_rows, column] = values

        map_threaded(bin_column, range(len(features)), self.n_threads)
        self._thread_buffers = threading.local()

    def hash_rows(self, counts: np.ndarray) -> np.ndarray:
        """Return a hash of each row that does not depend on the units of the columns."""
        hashes = np.empty(len(counts), np.uint64)
        hash_bin_rows(self.columns.bins, hashes)
        return hashes

    def build_tree(self, data: TrainingData, params: TreeParams, seed: int) -> TreeBuildState:
        """Return the unpruned tree of the rows where `data.counts > 0`."""
        # Fresh buffers would cost a page fault for every few rows of every tree.
        buffers = vars(self._thread_buffers)
        if "rows" not in buffers:
            n_rows = len(self.X)
            buffers["rows"] = (
                allocate_aligned_zeros(n_rows, LANES),
                np.empty(n_rows, np.uint32),
                np.empty(n_rows),
            )
        design, split_positions, scores = buffers["rows"]
        rows, total_count = (data.counts > 0).nonzero()[0].astype(np.uint32), data.counts.sum()
        max_leaves = builder.get_max_leaves(len(rows), total_count, 0, params)
        build_nodes = allocate_build_nodes(len(rows), total_count, max_leaves, seed)
        state = TreeBuildState(
            data._replace(y=data.y.copy()),
            data.y,
            rows[None],
            build_nodes,
            np.zeros((len(build_nodes), self.n_regressors)),
            design,
            split_positions,
            scores,
            subsets=np.zeros((len(build_nodes), -(-self.columns.n_codes.max(initial=0) // 64)), np.uint64),
        )
        build_tree(state, params, self.n_threads, lambda: self._get_workspaces(params))
        return state

    def _get_workspaces(self, params: TreeParams) -> tuple[Any, ...]:
        buffers = vars(self._thread_buffers)
        if "workspaces" not in buffers:
            buffers["workspaces"] = (
                allocate_workspace(params, len(self.X), self.n_regressors, LANES),
                allocate_histogram_workspace(self.columns, params.max_thresholds),
            )
        return buffers["workspaces"]


TrainingMatrix = PresortedMatrix | BinnedMatrix


def prepare_matrix(X: np.ndarray, counts: np.ndarray, encoder: Any, n_threads: int) -> TrainingMatrix:
    """Return `X` prepared for the split search that `encoder` encodes for."""
    if isinstance(encoder, NativeEncoder):
        return BinnedMatrix(X, counts, encoder, n_threads)
    return PresortedMatrix(X, n_threads)
