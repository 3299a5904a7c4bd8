"""Fits a tree under monotonic constraints.

A split on a constrained feature couples the leaves on its two sides, which costs accuracy where they
approximate the other features differently. Hinge terms avoid such splits, but fit steps and interactions of
constrained features poorly. So one tree is built for each of a few strategies, and the best is kept.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.regression_state import TIE_TOLERANCE
from leaffit.kernels.trees.state import RIDGE_LEAF, TreeBuildState, TreeParams
from leaffit.kernels.trees.tree_arrays import NO_CLIPPING, ClipMargin
from leaffit.models.tree.builder import PresortedMatrix, finalize_tree, init_build_state
from leaffit.models.tree.hinges import append_hinges, select_hinges
from leaffit.models.tree.projection import MonotonicProjection
from leaffit.models.tree_structure import TreeEnsemble

_KNOT_COUNT = 6  # Per constrained feature.
_RANDOM_KNOT_COUNT = 3  # The trees of an ensemble have different knots, so each needs fewer.


class _Strategy(NamedTuple):
    uses_hinges: bool
    gain_scale: float  # The factor on the gain of a split on a constrained feature.


_ENSEMBLE_STRATEGIES = (_Strategy(True, 0.5), _Strategy(False, 1.0))
# A tree with no constrained split cannot fit interactions of constrained features. In an ensemble it would
# win by overfitting, and averaging would not remove its bias.
_STRATEGIES = (_Strategy(True, 0.0), *_ENSEMBLE_STRATEGIES)


class MonotonicTreeFitter(NamedTuple):
    """Fits monotone trees. `grow` builds and prunes a tree from its initial state."""

    signs: np.ndarray  # By encoded column: 1, -1 or 0.
    grow: Callable[[TreeBuildState, TreeParams], TreeBuildState]
    smoothing: float
    clip_margin: ClipMargin
    penalty: float  # The cost of one parameter in Mallows' Cp.

    def fit_tree(
        self, presorted: PresortedMatrix, data: TrainingData, params: TreeParams, seed: int
    ) -> TreeEnsemble:
        """Return the monotone tree with the lowest penalized training error. Ties go to the first."""
        weight = data.weight * (data.counts > 0)

        def compute_error(tree: TreeEnsemble, X: np.ndarray, state: TreeBuildState) -> float:
            squared_error = weight @ (tree.predict(X)[:, 0] - data.y) ** 2
            root = state.build_nodes[0]
            factor = 1 + self.penalty * root["subtree_n_parameters"] / root["count"]
            return max(squared_error, params.min_variance * weight.sum()) * factor

        trees, best_error = [], np.inf
        for strategy in _ENSEMBLE_STRATEGIES if params.random_thresholds else _STRATEGIES:
            hinges = select_hinges(
                presorted, data.counts, np.flatnonzero(self.signs), _list_quantiles(strategy, params, seed)
            )
            extended = append_hinges(presorted, hinges)
            # The bounds of the exact search do not account for scaled gains.
            extended_params = params._replace(
                max_regressors=params.max_regressors + len(hinges.knots), skip_thresholds=False
            )
            state = init_build_state(extended, data._replace(X=extended.X), extended_params, seed)
            gain_scales = np.pad(np.where(self.signs, strategy.gain_scale, 1.0), (0, len(hinges.knots)))
            state = self.grow(state._replace(gain_scales=gain_scales), extended_params)
            tree = finalize_tree(state, self.smoothing, NO_CLIPPING, keep_internal_models=False)
            # The projection is the slow step, and seldom lowers the training error.
            if compute_error(tree, extended.X, state) < best_error:
                projection = MonotonicProjection(tree, state, hinges, self.signs, self.clip_margin)
                projection.solve_groups()
                tree = projection.export_tree()
                if (error := compute_error(tree, data.X, state)) < best_error:
                    trees.append(tree)
                    best_error = error * (1 - TIE_TOLERANCE)
        return trees[-1]


def _list_quantiles(strategy: _Strategy, params: TreeParams, seed: int) -> np.ndarray:
    """Return the quantiles at which each constrained feature gets a knot."""
    # Only ridge leaves select their terms; any other leaf would fit every hinge.
    if not strategy.uses_hinges or params.leaf_model != RIDGE_LEAF:
        return np.zeros(0)
    if params.random_thresholds:
        return (np.arange(_RANDOM_KNOT_COUNT) + np.random.default_rng(seed).random()) / _RANDOM_KNOT_COUNT
    return (np.arange(_KNOT_COUNT) + 0.5) / _KNOT_COUNT
