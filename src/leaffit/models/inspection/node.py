"""Traversal of a single fitted tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from leaffit.kernels.trees.state import LEAF
from leaffit.models.tree_structure import TreeEnsemble


@dataclass(frozen=True)
class TreeNode:
    """A view of one node of tree `member` of `trees`. `node_id` is the index that `apply` returns."""

    trees: TreeEnsemble
    node_id: int = 0
    member: int = 0

    @property
    def record(self) -> np.void:
        return self.trees.nodes[self.trees.members["root"][self.member] + self.node_id]

    @property
    def is_leaf(self) -> bool:
        return self.record["feature"] == LEAF

    @property
    def is_subset_split(self) -> bool:
        return bool(self.record["subset"])

    @property
    def children(self) -> tuple["TreeNode", ...]:
        """The left and right child; empty for a leaf."""
        offsets = () if self.is_leaf else (1, int(self.record["to_right"]))
        return tuple(TreeNode(self.trees, self.node_id + offset, self.member) for offset in offsets)

    @property
    def outputs(self) -> list["TreeNode"]:
        """This node in each member. A classification tree has one per output, all of one structure."""
        return [replace(self, member=int(member)) for member in np.argsort(self.trees.members["output"])]

    @property
    def terms(self) -> np.ndarray:
        first_term = self.trees.members["first_term"][self.member] + self.record["first_term"]
        return self.trees.terms[first_term:][: self.record["n_terms"]]

    def goes_right(self, values: np.ndarray) -> np.ndarray:
        """Return a mask of the `values` of the split's encoded column that go to the right child."""
        return self.trees.goes_right(self.member, self.node_id, values)

    def iter_subtree(
        self, is_right_first: Callable[["TreeNode", "DecisionPath"], bool] | None = None
    ) -> Iterator[tuple["TreeNode", "DecisionPath"]]:
        """Yield this node and its descendants in preorder, each with its path from this node."""
        stack: list[tuple[TreeNode, DecisionPath]] = [(self, ())]
        while stack:
            node, path = stack.pop()
            yield node, path
            if not node.is_leaf:
                order = (False, True) if is_right_first and is_right_first(node, path) else (True, False)
                children = node.children
                stack += [(children[is_right], (*path, (node, is_right))) for is_right in order]


# Each ancestor from the root down, and whether the path continues to its right child.
DecisionPath = tuple[tuple[TreeNode, bool], ...]
