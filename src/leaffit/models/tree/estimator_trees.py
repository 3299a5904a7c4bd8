"""The fitted form of trees whose leaves are regressors that have no linear equation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from leaffit.kernels.trees.state import TreeBuildState
from leaffit.kernels.trees.tree_arrays import ClipMargin
from leaffit.models.tree.builder import finalize_tree
from leaffit.models.tree_structure import TreeEnsemble


@dataclass(frozen=True)
class EstimatorTrees:
    """A sum of scaled trees, with the methods of `TreeEnsemble` that fitting and prediction call.

    Attributes
    ----------
    structure : TreeEnsemble
        The splits and the clipping bounds. Each leaf has one term per column, which holds its bounds.
    estimators : list
        The fitted regressor of each leaf, and None for each other node, indexed like `structure.nodes`.
    """

    structure: TreeEnsemble
    estimators: list[Any]

    @classmethod
    def from_build_state(
        cls, state: TreeBuildState, estimators: dict[int, Any], clip_margin: ClipMargin
    ) -> Self:
        """Export one tree, given the fitted regressor of each leaf by node id."""
        state.coef[list(estimators)] = 1.0
        structure = finalize_tree(state, 0.0, clip_margin, keep_internal_models=False)
        return cls(
            structure, [estimators.get(int(node_id)) for node_id in np.flatnonzero(state.build_nodes["stop"])]
        )

    @classmethod
    def concatenate(cls, trees: Sequence[Self], outputs: Sequence[int], scales: Sequence[float]) -> Self:
        """Combine single trees; tree i adds `scales[i]` times its prediction to column `outputs[i]`."""
        structure = TreeEnsemble.concatenate([tree.structure for tree in trees], outputs, scales)
        return cls(structure, [estimator for tree in trees for estimator in tree.estimators])

    def __getitem__(self, members: slice) -> Self:
        by_tree = np.split(np.arange(len(self.nodes)), self.structure.members["root"][1:])[members]
        estimators = [self.estimators[index] for node_indices in by_tree for index in node_indices]
        return replace(self, structure=self.structure[members], estimators=estimators)

    def __len__(self) -> int:
        return len(self.structure)

    @property
    def nodes(self) -> np.ndarray:
        return self.structure.nodes

    @property
    def n_leaves(self) -> int:
        return self.structure.n_leaves

    @property
    def n_parameters(self) -> int:
        """The number of thresholds and leaves. The size of a leaf's regressor is unknown."""
        return len(self.nodes)

    def find_leaves(self, X: np.ndarray, member: int = 0) -> np.ndarray:
        """Return the leaf that each row reaches in tree `member`, as an offset from its root."""
        return self.structure.find_leaves(X, member)

    def predict(self, X: np.ndarray, n_outputs: int = 1, n_threads: int = 1) -> np.ndarray:
        """Return predictions of shape (n_rows, n_outputs)."""
        predictions = np.zeros((len(X), n_outputs))
        for index, member in enumerate(self.structure.members):
            node_indices = member["root"] + self.find_leaves(X, index).astype(np.intp)
            order = np.argsort(node_indices, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(node_indices[order])) + 1):
                node_index = node_indices[rows[0]]
                leaf = self.nodes[node_index]
                bounds = self.structure.terms[member["first_term"] + leaf["first_term"] :][: leaf["n_terms"]]
                values = self.estimators[node_index].predict(np.clip(X[rows], bounds["low"], bounds["high"]))
                predictions[rows, member["output"]] += member["scale"] * np.clip(
                    np.ravel(values), leaf["low"], leaf["high"]
                )
        return predictions
