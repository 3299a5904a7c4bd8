"""Builds a tree with a split criterion that is a Python function.

The kernels still fit the nodes, list the candidate positions and partition the rows.
"""

import math
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees.builder import apply_split
from leaffit.kernels.trees.node_model import fit_node
from leaffit.kernels.trees.regression_state import TIE_TOLERANCE
from leaffit.kernels.trees.splitter import MIN_REFINEMENT_GAP, list_split_positions
from leaffit.kernels.trees.state import LEAF, TreeBuildState, TreeParams, allocate_workspace

# Maps the X, y and sample_weight of one side of a split to its total error.
CriterionFunction = Callable[[np.ndarray, np.ndarray, np.ndarray], float]


class _Split(NamedTuple):
    feature: int
    position: int
    error: float
    neighbor_counts: tuple[float, float]  # The left counts of the adjacent candidate positions.
    neighbor_gap: float  # The larger of their errors, minus `error`.


def build_with_criterion(
    state: TreeBuildState, params: TreeParams, criterion: CriterionFunction, n_features: int
) -> None:
    """Expand the root in place. `criterion` receives the first `n_features` columns."""
    workspace = allocate_workspace(params, *state.data.X.shape)
    node_ids = [0]
    while node_ids:
        node_id = node_ids.pop()
        node = state.build_nodes[node_id]
        node["feature"], rows = LEAF, state.order[-1, node["start"] : node["stop"]]
        fit_node(state, node_id, rows, params, workspace)
        if node["max_leaves"] == 1 or node["error"] <= params.min_variance * state.data.weight[rows].sum():
            continue
        split = _NodeSearch(state, node_id, params, criterion, n_features).find_best_split()
        if split.feature != LEAF:
            apply_split(state, node_id, split.feature, split.position, params, workspace.goes_left)
            node_ids += [int(node["right"]), node_id + 1]


class _NodeSearch:
    """The search for one node's best split."""

    def __init__(
        self,
        state: TreeBuildState,
        node_id: int,
        params: TreeParams,
        criterion: CriterionFunction,
        n_features: int,
    ) -> None:
        self.state, self.node_id, self.params = state, node_id, params
        self.criterion, self.n_features, self.node = criterion, n_features, state.build_nodes[node_id]
        self.best = _Split(LEAF, 0, math.inf, (0.0, 0.0), 0.0)

    def find_best_split(self) -> _Split:
        params, count, features = self.params, float(self.node["count"]), np.arange(self.n_features)
        if params.max_features < self.n_features:
            np.random.default_rng(self.node["seed"]).shuffle(features)
        min_count, max_count, n_tried = params.min_leaf_count, count - params.min_leaf_count, 0
        for feature in features.tolist():
            n_tried += self._scan_feature(feature, min_count, max_count) > 0
            if n_tried == params.max_features:
                break
        while params.refine_threshold and self.best.neighbor_gap * count > MIN_REFINEMENT_GAP * abs(
            self.best.error
        ):
            self.best = self.best._replace(neighbor_gap=0.0)
            start, stop = self.best.neighbor_counts
            self._scan_feature(self.best.feature, max(start, min_count), min(stop, max_count))
        return self.best

    def _scan_feature(self, feature: int, min_left_count: float, max_left_count: float) -> int:
        """Update `best` from the candidate positions in the given range, and return their number."""
        state, start = self.state, self.node["start"]
        n_positions = list_split_positions(
            state, self.node_id, feature, min_left_count, max_left_count, self.params
        )
        if n_positions == 0:
            return 0
        positions = state.split_positions[start : start + n_positions].tolist()
        rows = state.order[feature, start : self.node["stop"]]
        errors = self._score_positions(feature, rows, positions)
        left_counts = [
            0.0,
            *np.cumsum(state.data.counts[rows])[np.subtract(positions, 1)],
            self.node["count"],
        ]
        for index, error in enumerate(errors):
            if error + TIE_TOLERANCE * abs(error) < self.best.error:
                neighbor_gap = max(errors[max(index - 1, 0) : index + 2]) - error
                neighbor_counts = float(left_counts[index]), float(left_counts[index + 2])
                self.best = _Split(feature, positions[index], error, neighbor_counts, neighbor_gap)
        return n_positions

    def _score_positions(self, feature: int, rows: np.ndarray, positions: list[int]) -> list[float]:
        state = self.state
        arrays = state.data.X[rows, : self.n_features], state.target[rows], state.data.weight[rows]
        for array in arrays:
            array.flags.writeable = False  # All candidates share them.

        def compute_error(side: slice) -> float:
            error = self.criterion(*(array[side] for array in arrays))
            if not isinstance(error, Real) or not float(error) > -math.inf:
                raise ValueError(f"criterion must return a number, or inf to reject a split; got {error!r}")
            return float(error)

        errors = [
            compute_error(slice(position)) + compute_error(slice(position, None)) for position in positions
        ]
        if len(state.gain_scales) and state.gain_scales[feature] < 1:
            node_error, penalty = compute_error(slice(None)), 1 - float(state.gain_scales[feature])
            errors = [error + penalty * max(0.0, node_error - error) for error in errors]
        return errors
