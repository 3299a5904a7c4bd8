"""Builds a tree with logistic leaves by driving the regression tree builder one node at a time.

A node's logistic model defines a weighted least-squares problem, its next Newton step. The builder splits
the node on that problem, and each child then corrects the model on its own rows.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import entr

from leaffit.kernels.trees.builder import expand_nodes
from leaffit.kernels.trees.logistic_model import fit_logistic_node
from leaffit.kernels.trees.logistic_state import LogisticModel, LogisticParams, allocate_logistic_workspace
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.state import LEAF, TreeParams, allocate_workspace
from leaffit.kernels.trees.tree_arrays import NO_CLIPPING, RIDGE_CLIP_MARGIN
from leaffit.models.tree.builder import PresortedMatrix, finalize_tree, init_build_state
from leaffit.models.tree_structure import TreeEnsemble

# The summed log-loss that a split must remove. Tuned on the development sets listed in docs/methods.md.
SPLIT_COST = 3.0
NOISE_COST = 8.0  # Times the node's unexplained fraction: noisy labels offer more spurious splits.
PARAMETER_COST = 0.5  # For each parameter that the children fit.
SELECTION_COST = 0.5  # Times the log of the number of ways to choose their new terms, as in the extended BIC.
# A branch stops after this many consecutive splits that gain less than they cost.
MAX_SPLITS_NO_GAIN = 2


@dataclass
class _FittedNode:
    node_id: int
    model: LogisticModel
    loss: float
    n_parameters: float
    split_output: int
    unexplained_fraction: float  # `loss` divided by that of the class frequencies, and at most 1.
    n_splits_no_gain: int = 0
    children: list["_FittedNode"] = field(default_factory=list)
    split_cost: float = 0.0
    subtree_cost: float = 0.0  # The loss of the pruned subtree, plus the cost of its splits.


def _compute_model_cost(node: _FittedNode, parent: LogisticModel) -> float:
    """Return the summed log-loss that the correction of `parent` must remove."""
    is_candidate = parent.coef == 0
    n_candidates, n_new_terms = is_candidate.sum(axis=1), (is_candidate & (node.model.coef != 0)).sum(axis=1)
    log_choices = sum(map(math.log, map(math.comb, n_candidates, n_new_terms)))
    return PARAMETER_COST * node.n_parameters + SELECTION_COST * log_choices


class LogisticTreeBuilder:
    """Builds one pruned tree.

    Parameters
    ----------
    presorted : PresortedMatrix
        The encoded inputs.
    labels, counts : ndarray of shape (n_samples,)
        Each row's class index and number of samples.
    tree_params : TreeParams
        The parameters of the split search, which must have ridge leaves.
    logistic_params : LogisticParams
        The penalties of the nodes' models.
    prune : float
        The factor on the cost of a split; 0 keeps every split.
    """

    def __init__(
        self,
        presorted: PresortedMatrix,
        labels: np.ndarray,
        counts: np.ndarray,
        tree_params: TreeParams,
        logistic_params: LogisticParams,
        prune: float,
    ) -> None:
        self._tree_params, self._logistic_params, self._prune = tree_params, logistic_params, prune
        # The labels become `state.target`, so the builder does not split a node of one class.
        data = TrainingData(presorted.X, labels.astype(np.float64), counts.copy(), counts)
        self._state = init_build_state(presorted, data, tree_params, seed=0)

    def build(self, baseline_scores: np.ndarray, guard: bool) -> TreeEnsemble:
        """Return one tree per output, all of the same structure. The root corrects `baseline_scores`."""
        n_rows, n_features = self._state.data.X.shape
        baseline = LogisticModel(baseline_scores, np.zeros((len(baseline_scores), n_features)))
        self._split_workspace = allocate_workspace(self._tree_params, n_rows, n_features)
        self._workspace = allocate_logistic_workspace(baseline, n_rows, self._logistic_params.max_terms)
        nodes = [self._fit_node(0, baseline)]
        for node in nodes:
            nodes.extend(self._split_node(node))
        for node in reversed(nodes):
            self._prune_node(node)
        trees = [self._export_output(nodes, output, guard) for output in range(len(baseline_scores))]
        return TreeEnsemble.concatenate(trees, range(len(trees)), [1.0] * len(trees))

    def _fit_node(self, node_id: int, parent: LogisticModel) -> _FittedNode:
        state, record = self._state, self._state.build_nodes[node_id]
        record["feature"] = LEAF
        rows = state.order[-1, record["start"] : record["stop"]]
        model = LogisticModel(parent.intercept.copy(), parent.coef.copy())
        loss, n_parameters, split_output = fit_logistic_node(
            state.data, state.target, rows, model, parent.coef, self._logistic_params, self._workspace
        )
        class_counts = np.bincount(state.target[rows].astype(np.intp), state.data.counts[rows])
        null_loss = record["count"] * entr(class_counts / class_counts.sum()).sum()
        unexplained_fraction = loss / null_loss if null_loss > loss else 1.0
        return _FittedNode(node_id, model, loss, n_parameters, split_output, unexplained_fraction)

    def _split_node(self, node: _FittedNode) -> list[_FittedNode]:
        """Split `node` unless no subtree is likely to survive pruning, and return its fitted children."""
        state, node_id, record = self._state, node.node_id, self._state.build_nodes[node.node_id]
        min_cost = self._prune * (SPLIT_COST + NOISE_COST * node.unexplained_fraction)
        if record["max_leaves"] == 1 or node.loss < min_cost or node.n_splits_no_gain == MAX_SPLITS_NO_GAIN:
            return []
        # The criterion regresses on the strongest terms of the builder's own model. Below the root, that
        # model starts from the parent's row of `state.coef`; the root fits it to the whole score.
        if node_id == 0:
            state.data.y[:] += self._workspace.scores[node.split_output]
        else:
            state.coef[record["parent"]] = node.model.coef[node.split_output]
        expand_nodes(state, node_id, node_id + 1, self._tree_params, self._split_workspace)
        if record["feature"] == LEAF:
            return []
        node.children = [self._fit_node(child, node.model) for child in (node_id + 1, int(record["right"]))]
        model_cost = sum(_compute_model_cost(child, node.model) for child in node.children)
        node.split_cost = min_cost + self._prune * model_cost
        if self._prune and node.loss - sum(child.loss for child in node.children) <= node.split_cost:
            for child in node.children:
                child.n_splits_no_gain = node.n_splits_no_gain + 1
        return node.children

    def _prune_node(self, node: _FittedNode) -> None:
        node.subtree_cost = node.split_cost + sum(child.subtree_cost for child in node.children)
        if not node.children or (self._prune and node.subtree_cost >= node.loss):
            node.subtree_cost = node.loss
            self._state.build_nodes[node.node_id]["feature"] = LEAF

    def _export_output(self, nodes: list[_FittedNode], output: int, guard: bool) -> TreeEnsemble:
        node_ids = [node.node_id for node in nodes]
        self._state.build_nodes["intercept"][node_ids] = [node.model.intercept[output] for node in nodes]
        self._state.coef[node_ids] = [node.model.coef[output] for node in nodes]
        clip_margin = RIDGE_CLIP_MARGIN if guard else NO_CLIPPING
        tree = finalize_tree(self._state, 0.0, clip_margin, keep_internal_models=False)
        # The exported range is that of the labels. Log-odds are bounded by the estimate that adds half a
        # sample to each class of a pure table. Scores of more classes are not, as that could reorder them.
        is_bounded = guard and len(nodes[0].model.intercept) == 1
        max_score = np.log1p(2 * tree.nodes["count"][0]) if is_bounded else np.inf
        tree.nodes["low"], tree.nodes["high"] = -max_score, max_score
        return tree
