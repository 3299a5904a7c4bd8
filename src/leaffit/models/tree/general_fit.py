"""Fits a tree that has a user's criterion, a user's leaf model or monotonic constraints."""

from typing import Any, NamedTuple

import numpy as np

from leaffit.kernels.trees import pruning
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.state import RIDGE_LEAF, TreeBuildState, TreeParams
from leaffit.kernels.trees.tree_arrays import ClipMargin
from leaffit.models.tree.builder import PresortedMatrix, build_tree, finalize_tree, init_build_state
from leaffit.models.tree.custom_criterion import CriterionFunction, build_with_criterion
from leaffit.models.tree.custom_leaves import LeafFitter
from leaffit.models.tree.estimator_trees import EstimatorTrees
from leaffit.models.tree.monotonic import MonotonicTreeFitter
from leaffit.models.tree_structure import TreeEnsemble


class GeneralTreeFitter(NamedTuple):
    """The options of one tree that `TreeParams` cannot hold."""

    criterion: CriterionFunction | None
    leaf_estimator: Any
    signs: np.ndarray  # By encoded column: 1, -1 or 0.
    penalty: float  # The cost of one parameter in pruning; 0 disables it.
    split_parameters: float
    smoothing: float
    clip_margin: ClipMargin

    def fit_tree(
        self,
        presorted: PresortedMatrix,
        data: TrainingData,
        params: TreeParams,
        seed: int,
        keep_internal_models: bool,
    ) -> TreeEnsemble | EstimatorTrees:
        """Return the fitted tree: a `TreeEnsemble`, unless the leaf estimator is not linear."""
        if self.signs.any():

            def grow(state: TreeBuildState, params: TreeParams) -> TreeBuildState:
                self._grow_tree(state, params, presorted.n_threads)
                return state

            fitter = MonotonicTreeFitter(self.signs, grow, self.smoothing, self.clip_margin, self.penalty)
            return fitter.fit_tree(presorted, data, params, seed)
        state = init_build_state(presorted, data, params, seed)
        if nonlinear_leaves := self._grow_tree(state, params, presorted.n_threads):
            return EstimatorTrees.from_build_state(state, nonlinear_leaves, self.clip_margin)
        return finalize_tree(state, self.smoothing, self.clip_margin, keep_internal_models)

    def _grow_tree(self, state: TreeBuildState, params: TreeParams, n_threads: int) -> dict[int, Any]:
        """Build and prune in place. Return the fitted leaf estimators if `state` cannot hold them."""
        if self.criterion is None:
            build_tree(state, params, n_threads)
        else:
            build_with_criterion(state, params, self.criterion, len(self.signs))
        if self.leaf_estimator is None:
            if self.penalty:
                inherits = params.leaf_model == RIDGE_LEAF
                pruning.prune_tree(state.build_nodes, self.penalty, self.split_parameters, inherits)
            return {}
        leaf_fitter = LeafFitter(self.leaf_estimator, state)
        if self.penalty:
            leaf_fitter.prune_tree(self.penalty, self.split_parameters)
        estimators = leaf_fitter.fit_nodes(include_internal=self.smoothing > 0)
        if leaf_fitter.store_linear_models(estimators):
            return {}
        if self.smoothing or self.signs.any():
            raise ValueError(
                f"{'smoothing' if self.smoothing else 'monotonic_cst'} needs a leaf_model that is linear in "
                f"the inputs; got {self.leaf_estimator!r}"
            )
        return estimators
