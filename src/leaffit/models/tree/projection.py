"""Exports a built tree as the nearest tree that is monotone in the constrained features.

A leaf group is the subtree of a topmost split on a constrained feature, or a leaf below no such split. A
change of a constrained feature never moves a row out of its group, so each group is solved separately. Its
leaves share their clipping bounds, which makes the difference of two leaves linear in the terms.
"""

from dataclasses import replace

import numpy as np

from leaffit.kernels import monotonic
from leaffit.kernels.monotonic import LeafModels
from leaffit.kernels.trees.state import LEAF, TreeBuildState
from leaffit.kernels.trees.tree_arrays import TERM_DTYPE, ClipMargin
from leaffit.models.tree.hinges import Hinges, convert_to_segments
from leaffit.models.tree_structure import TreeEnsemble

_SCATTER_RIDGE = 1.0  # Samples with the group's variance that are added to each leaf's scatter matrix.
_RELATIVE_MIN_GAP = 8 * np.finfo(np.float64).eps  # Per term: covers the rounding errors of a prediction.
_UNBOUNDED = 1e300  # The open end of a segment. Exported formulas cannot hold an infinite bound.


class MonotonicProjection:
    """The leaves of `tree`, the unclipped export of `state`, as dense arrays by leaf and segment."""

    def __init__(
        self,
        tree: TreeEnsemble,
        state: TreeBuildState,
        hinges: Hinges,
        signs: np.ndarray,
        clip_margin: ClipMargin,
    ) -> None:
        self.tree, self.leaf_indices = tree, np.flatnonzero(tree.nodes["feature"] == LEAF)
        leaf_ids = np.flatnonzero(state.build_nodes["stop"])[self.leaf_indices]
        build_leaves, coef = state.build_nodes[leaf_ids], state.coef[leaf_ids]
        self.segments, self.slopes = convert_to_segments(coef, hinges)
        self.signs, self.counts = signs[self.segments.features], build_leaves["count"]

        boxes = monotonic.compute_boxes(tree.nodes, len(signs))
        pairs = monotonic.list_adjacent_leaves(tree.nodes, *boxes, signs)
        self.pairs = np.searchsorted(self.leaf_indices, pairs)
        self.groups = _find_groups(tree.nodes, boxes, signs)[self.leaf_indices]
        self.group_bounds = np.append(0, np.cumsum(np.bincount(self.groups)))
        self.is_coupled = np.diff(self.group_bounds) > 1
        group_counts = np.bincount(self.groups, self.counts)
        self.margins = clip_margin.margin + clip_margin.small_node_margin / group_counts

        rows, self.row_bounds = (
            state.order[-1, : build_leaves["stop"][-1]],
            np.append(0, build_leaves["stop"]),
        )
        X, self.y, self.weight = state.data.X[rows], state.target[rows], state.data.weight[rows]
        self.leaf_weights = np.add.reduceat(self.weight, self.row_bounds[:-1])
        inputs = X[:, self.segments.features]
        self.term_values = np.clip(inputs, self.segments.low, self.segments.high)
        self.centers = self._compute_leaf_means(self.term_values)
        feature_means = self._compute_leaf_means(X[:, : coef.shape[1]])
        self.values = build_leaves["intercept"] + (coef * feature_means).sum(axis=1)
        # Two different linear models cross on an unbounded face, and a wider face forces them closer.
        input_bounds = self._compute_clip_bounds(inputs, np.where(self.is_coupled, 0.0, self.margins))
        self.clip_low, self.clip_high = (
            np.clip(bounds, self.segments.low, self.segments.high) for bounds in input_bounds
        )
        self.low, self.high = (
            np.clip(box[self.leaf_indices][:, self.segments.features], self.clip_low, self.clip_high)
            for box in boxes
        )

    def solve_groups(self) -> None:
        """Make every group monotone, by changing `values` and `slopes`."""
        pair_bounds = np.searchsorted(self.groups[self.pairs[:, 0]], np.arange(len(self.group_bounds)))
        has_wrong_sign = (self.slopes * self.signs < 0).any(axis=1)
        for group in np.flatnonzero(self.is_coupled | has_wrong_sign[self.group_bounds[:-1]]):
            first, stop = self.group_bounds[group : group + 2]
            self._solve_group(
                slice(first, stop), self.pairs[pair_bounds[group] : pair_bounds[group + 1]] - first
            )

    def export_tree(self) -> TreeEnsemble:
        """Return the tree with the current leaf models and their clipping bounds."""
        is_constant = self.low == self.high
        intercepts = self.values + (self.slopes * (np.where(is_constant, self.low, 0.0) - self.centers)).sum(
            axis=1
        )
        slopes, high = np.where(is_constant, 0.0, self.slopes), self.clip_high.copy()
        for index in np.flatnonzero(np.isfinite(self.segments.low))[::-1]:
            # Adjacent segments with one slope become one term.
            is_merged = (slopes[:, index] == slopes[:, index - 1]) & (slopes[:, index] != 0)
            intercepts[is_merged] += slopes[is_merged, index] * self.segments.low[index]
            high[is_merged, index - 1], slopes[is_merged, index] = high[is_merged, index], 0.0

        leaves, columns = np.nonzero(slopes)
        terms = np.zeros(len(leaves), TERM_DTYPE)
        terms["feature"], terms["coef"] = self.segments.features[columns], slopes[leaves, columns]
        low, high = self.clip_low[leaves, columns], high[leaves, columns]
        limit = np.where(np.isinf(low) & np.isinf(high), np.inf, _UNBOUNDED)
        terms["low"], terms["high"] = np.maximum(low, -limit), np.minimum(high, limit)

        nodes = self.tree.nodes.copy()
        has_terms = np.bincount(self.groups, slopes.any(axis=1)) > 0
        low, high = self._compute_clip_bounds(self.y[:, None], np.where(has_terms, self.margins, np.inf))
        nodes["low"][self.leaf_indices], nodes["high"][self.leaf_indices] = low[:, 0], high[:, 0]
        nodes["intercept"][self.leaf_indices] = intercepts
        nodes["n_terms"][self.leaf_indices] = np.count_nonzero(slopes, axis=1)
        nodes["first_term"] = np.cumsum(nodes["n_terms"]) - nodes["n_terms"]
        return replace(self.tree, nodes=nodes, terms=terms)

    def _compute_leaf_means(self, values: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(values * self.weight[:, None], self.row_bounds[:-1])
        return sums / self.leaf_weights[:, None]

    def _compute_clip_bounds(self, values: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return for each leaf the range of `values` in its group, widened by the group's margin."""
        starts = self.row_bounds[self.group_bounds[:-1]]
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        padding = np.where(np.isinf(margins)[:, None], 1.0, high - low) * margins[:, None]
        return (low - padding)[self.groups], (high + padding)[self.groups]

    def _solve_group(self, leaves: slice, pairs: np.ndarray) -> None:
        rows = slice(self.row_bounds[leaves.start], self.row_bounds[leaves.stop])
        is_free = self.slopes[leaves].any(axis=0) & (np.ptp(self.term_values[rows], axis=0) > 0)
        coef, centers, low, high = (
            np.ascontiguousarray(array[leaves, is_free])
            for array in (self.slopes, self.centers, self.low, self.high)
        )
        values, weights = self.values[leaves], self.leaf_weights[leaves]
        inverse_scatter = self._invert_scatter(leaves, rows, is_free)
        models = LeafModels(values, coef, centers, low, high, weights, inverse_scatter)
        monotonic.project_leaves(models, pairs, self.signs[is_free])
        if len(pairs):
            magnitude = np.max(np.abs(values) + (np.abs(coef) * np.maximum(-low, high)).sum(axis=1))
            min_gap = _RELATIVE_MIN_GAP * (coef.shape[1] + 2) * magnitude
            shifts = monotonic.compute_shifts(models, pairs, min_gap)
            values += shifts - weights @ shifts / weights.sum()
        self.slopes[leaves] = 0.0
        self.slopes[leaves, is_free] = coef

    def _invert_scatter(self, leaves: slice, rows: slice, is_free: np.ndarray) -> np.ndarray:
        """Return the inverse of each leaf's regularized scatter matrix of the terms in `is_free`."""
        term_values, weight = self.term_values[rows, is_free], self.weight[rows]
        bounds, total_weight = self.row_bounds[leaves.start : leaves.stop + 1] - rows.start, weight.sum()
        scale = np.sqrt(weight @ (term_values - weight @ term_values / total_weight) ** 2 / total_weight)
        centers = np.repeat(self.centers[leaves, is_free], np.diff(bounds), axis=0)
        design = (term_values - centers) / scale * np.sqrt(weight)[:, None]
        scatter = np.array([block.T @ block for block in np.split(design, bounds[1:-1])])
        scatter += np.eye(len(scale)) * _SCATTER_RIDGE * total_weight / self.counts[leaves].sum()
        return np.ascontiguousarray(np.linalg.inv(scatter) / scale / scale[:, None])


def _find_groups(nodes: np.ndarray, boxes: tuple[np.ndarray, np.ndarray], signs: np.ndarray) -> np.ndarray:
    """Return for each node the index of the last group that starts at or before it."""
    is_below_constrained_split = np.isfinite(boxes)[:, :, signs != 0].any(axis=(0, 2))
    can_start_group = (nodes["feature"] == LEAF) | (signs[nodes["feature"]] != 0)
    return np.cumsum(can_start_group & ~is_below_constrained_split) - 1
