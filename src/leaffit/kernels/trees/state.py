"""The parameters and arrays of tree building. Kernels never allocate, so every buffer is declared here."""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees.criteria import Criterion
from leaffit.kernels.trees.moments import MomentBuffer, TrainingData, allocate_moment_buffer
from leaffit.kernels.trees.regression_state import (
    RegressionState,
    allocate_regression_buffer,
    allocate_regression_state,
)
from leaffit.kernels.trees.simd import LANES, allocate_aligned_zeros, pad_to_lanes

CONSTANT_LEAF, OLS_LEAF, RIDGE_LEAF = range(3)
LEAF_MODELS = {"constant": CONSTANT_LEAF, "ols": OLS_LEAF, "ridge": RIDGE_LEAF}
LEAF = -1  # The `feature` of a node that has no split.
MAX_COARSE_BLOCKS = 32  # Per feature, in the first pass of a bounded search.


class TreeParams(NamedTuple):
    """The parameters of one tree. Sizes are sums of `TrainingData.counts`."""

    criterion: Criterion
    leaf_model: int
    max_depth: int
    min_leaf_count: float
    max_thresholds: int  # Per feature; 0 scans every midpoint.
    max_features: int  # Features evaluated at each node.
    split_regressors: int  # Regressors in the criterion, in addition to the feature being split.
    max_regressors: int  # Columns that a node's model may select from.
    min_split_count: float = 0.0
    min_child_fraction: float = 0.0  # Each child must hold more than this fraction of the node.
    min_variance: float = 0.0  # A node is a leaf if its error per unit weight is at most this.
    refine_threshold: bool = False  # Rescan between the neighbors of the best threshold.
    random_thresholds: bool = False
    n_iter: int = 10
    ridge: float = 0.0  # This and the next three are divided by the node's count.
    split_ridge: float = 0.0
    entry_threshold: float = 0.0
    shrinkage: float = 0.0
    min_gain: float = 0.0  # Minimum error reduction of a split, in units of the remaining error per sample.
    has_unit_counts: bool = False  # Every count is 1, so a position equals a cumulative count.
    # Binned columns: the exact scan rescores the best few, if the best removes this fraction of the error.
    n_exact_features: int = 0
    min_exact_gain: float = 0.0
    skip_thresholds: bool = True  # False scores every position, which selects the same splits more slowly.


# Node ids are in preorder. Each node reserves the ids of a subtree with `max_leaves` leaves, so subtrees are
# built independently and the ids do not depend on thread scheduling.
BUILD_NODE_DTYPE = np.dtype(
    [
        ("start", np.int64),  # The node's rows are `TreeBuildState.order[:, start:stop]`.
        ("stop", np.int64),  # 0 marks an unused id.
        ("parent", np.int64),
        ("right", np.int64),
        ("feature", np.int64),
        ("depth", np.int64),
        ("max_leaves", np.int64),
        ("fitted_index", np.int64),  # The node's index in the fitted tree.
        ("seed", np.uint64),
        ("threshold", np.float64),
        ("count", np.float64),
        ("intercept", np.float64),
        ("error", np.float64),  # Sum of squared errors of the node's own model.
        ("n_parameters", np.float64),
        ("subset_parameters", np.float64),  # What pruning charges for the choice of a subset of categories.
        ("subtree_error", np.float64),
        ("subtree_n_parameters", np.float64),
    ]
)


class TreeBuildState(NamedTuple):
    """A tree under construction. Threads share it; each writes only its own nodes and their rows."""

    data: TrainingData  # With ridge leaves, `y` is the residual of the deepest fitted node.
    target: np.ndarray  # The original `y`.
    order: np.ndarray  # Row indices: `order[f]` is sorted by feature f, `order[-1]` by index.
    build_nodes: np.ndarray
    coef: np.ndarray  # Shape (n_nodes, n_features), or (n_nodes, 0) with constant leaves.
    design: np.ndarray  # By row: the design matrix of the node being split.
    split_positions: np.ndarray  # Candidate positions; reused as the partition buffer.
    scores: np.ndarray  # The estimated error of each candidate position.
    # Empty, or by feature: the factor in [0, 1] on the gain of its splits. 0 excludes the feature.
    gain_scales: np.ndarray = np.empty(0)
    # By node: the bitset of the categories that go right, or zeros. Only binned columns have categories.
    subsets: np.ndarray = np.zeros((0, 0), np.uint64)


class BoundBuffers(NamedTuple):
    """The lower bounds of one node's split positions. `feature_bounds` is empty if bounds are not used."""

    feature_bounds: np.ndarray  # The lowest bound of each feature.
    coarse_bounds: np.ndarray  # Axes (feature, block).
    coarse_errors: np.ndarray  # The mean of `edge_errors` at both ends of each coarse block.
    seed_error: np.ndarray  # One element: the lowest of `coarse_errors` so far.
    edges: np.ndarray  # The split positions that delimit the blocks of the current feature.
    edge_errors: np.ndarray
    block_bounds: np.ndarray


class ThreadWorkspace(NamedTuple):
    """The buffers of one thread."""

    moment_buffer: MomentBuffer
    regression: RegressionState
    total: np.ndarray
    prefix: np.ndarray
    side_buffers: np.ndarray  # A regression buffer for each side of a split.
    total_marginals: np.ndarray  # The marginals of `total`.
    systems: np.ndarray  # Axes (row, column, side, lane): the moments of eight candidates.
    gains: np.ndarray
    features: np.ndarray
    goes_left: np.ndarray  # By row. Private to the thread, to avoid false sharing.
    bounds: BoundBuffers


def allocate_build_nodes(n_rows: int, count: float, max_leaves: int, seed: int = 0) -> np.ndarray:
    """Allocate the nodes of a tree with up to `max_leaves` leaves. The root is a leaf over `n_rows` rows."""
    build_nodes = np.zeros(2 * max_leaves - 1, BUILD_NODE_DTYPE)
    root = build_nodes[0]
    root["feature"], root["stop"], root["count"] = LEAF, n_rows, count
    root["max_leaves"], root["seed"] = max_leaves, seed
    return build_nodes


def get_design_width(params: TreeParams, n_features: int) -> int:
    """Return the maximum number of design-matrix columns that `params.criterion` needs."""
    if not params.criterion.uses_split_feature:
        return 2
    return min(params.split_regressors + 1, n_features) + 2 if params.criterion.uses_other_features else 3


def _allocate_bound_buffers(params: TreeParams, n_rows: int, n_features: int) -> BoundBuffers:
    # The deviation, m5 and slr criteria score a position about as fast as a bound accumulates its row.
    is_exact = params.max_thresholds == 0 and params.max_features == n_features
    if not (params.skip_thresholds and is_exact and params.criterion.uses_other_features):
        n_rows = n_features = 0
    max_edges = n_rows // 2 + 2
    return BoundBuffers(
        feature_bounds=np.empty(n_features),
        coarse_bounds=np.empty((n_features, MAX_COARSE_BLOCKS)),
        coarse_errors=np.empty((n_features, MAX_COARSE_BLOCKS)),
        seed_error=np.empty(1),
        edges=np.empty(max_edges, np.uint32),
        edge_errors=np.empty(max_edges),
        block_bounds=np.empty(max_edges),
    )


def allocate_workspace(params: TreeParams, n_rows: int, n_features: int, size: int = 0) -> ThreadWorkspace:
    """Allocate the buffers that one thread needs to build a tree. `size` overrides the design width."""
    size = size or get_design_width(params, n_features)
    total, prefix, total_marginals = allocate_aligned_zeros(3, pad_to_lanes(size), pad_to_lanes(size))
    return ThreadWorkspace(
        moment_buffer=allocate_moment_buffer(params.max_regressors),
        regression=allocate_regression_state(max(params.max_regressors, size)),
        total=total,
        prefix=prefix,
        side_buffers=allocate_regression_buffer(size - 2, 2),
        total_marginals=total_marginals,
        systems=allocate_aligned_zeros(size, size, 2, LANES),
        gains=np.zeros((4, pad_to_lanes(n_features + 2))),
        features=np.zeros(n_features, np.uint32),
        goes_left=np.empty(n_rows, np.uint8),
        bounds=_allocate_bound_buffers(params, n_rows, n_features),
    )
