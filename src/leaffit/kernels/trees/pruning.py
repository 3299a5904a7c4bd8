"""Post-processing of a built tree: bottom-up pruning and top-down smoothing."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.state import LEAF


@inlined
def convert_to_leaf(build_nodes: np.ndarray, node_id: int) -> None:
    """Remove the node's split, and set its subtree statistics to those of its own model."""
    node = build_nodes[node_id]
    node["feature"], node["subtree_error"], node["subtree_n_parameters"] = (
        LEAF,
        node["error"],
        node["n_parameters"],
    )


@inlined
def sum_child_statistics(build_nodes: np.ndarray, node_id: int, split_parameters: float) -> None:
    """Set the node's subtree error and parameter count from its children's."""
    node = build_nodes[node_id]
    left = build_nodes[node_id + 1]
    right = build_nodes[build_nodes[node_id]["right"]]
    node["subtree_error"] = left["subtree_error"] + right["subtree_error"]
    node["subtree_n_parameters"] = (
        left["subtree_n_parameters"] + right["subtree_n_parameters"] + split_parameters
    )


@kernel
def prune_tree(build_nodes: np.ndarray, penalty: float, split_parameters: float, inherits: bool) -> None:
    """Mallows' Cp: keep a subtree if each added parameter removes `penalty` times the noise variance."""
    for node_id in range(len(build_nodes) - 1, -1, -1):
        node = build_nodes[node_id]
        if node["stop"] == 0:
            continue
        if node["feature"] != LEAF:
            own_parameters = node["subset_parameters"] + (node["n_parameters"] if inherits else 0.0)
            sum_child_statistics(build_nodes, node_id, split_parameters + own_parameters)
            n_added_parameters = node["subtree_n_parameters"] - node["n_parameters"]
            noise = node["subtree_error"] / node["count"]
            if node["error"] - node["subtree_error"] > penalty * n_added_parameters * noise:
                continue
        convert_to_leaf(build_nodes, node_id)


@kernel
def list_reachable_nodes(build_nodes: np.ndarray, node_ids: np.ndarray) -> int:
    """Write the ids of the unpruned nodes to `node_ids` in preorder, and return their number."""
    n_reachable = 0
    for node_id in range(len(build_nodes)):
        node = build_nodes[node_id]
        if node["stop"] == 0:
            continue
        parent = build_nodes[node["parent"]]
        if node_id > 0 and (parent["stop"] == 0 or parent["feature"] == LEAF):
            node["stop"] = 0
        else:
            node_ids[n_reachable] = node_id
            n_reachable += 1
    return n_reachable


@kernel
def smooth_models(
    build_nodes: np.ndarray, coef: np.ndarray, node_ids: np.ndarray, strength: float, path_weights: np.ndarray
) -> None:
    """Apply Quinlan's smoothing to every node's coefficients and intercept.

    From the leaf up, a prediction becomes (n * child + strength * parent) / (n + strength), where n is the
    child's count. Equivalently, each parent-to-child difference is scaled by the product of
    n / (n + strength) along the path, which `path_weights` stores.
    """
    for node_id in node_ids[:0:-1]:
        parent = build_nodes[node_id]["parent"]
        build_nodes[node_id]["intercept"] -= build_nodes[parent]["intercept"]
        for feature in range(coef.shape[1]):
            coef[node_id, feature] -= coef[parent, feature]
    path_weights[0] = 1.0
    for node_id in node_ids[1:]:
        node = build_nodes[node_id]
        parent = node["parent"]
        path_weights[node_id] = path_weights[parent] * node["count"] / (node["count"] + strength)
        node["intercept"] = build_nodes[parent]["intercept"] + path_weights[node_id] * node["intercept"]
        for feature in range(coef.shape[1]):
            coef[node_id, feature] = coef[parent, feature] + path_weights[node_id] * coef[node_id, feature]
