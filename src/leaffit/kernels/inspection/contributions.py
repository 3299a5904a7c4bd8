"""Attributes each prediction of a tree ensemble to the input columns."""

import numpy as np

from leaffit.kernels.jit import kernel
from leaffit.kernels.trees.state import LEAF
from leaffit.kernels.trees.tree_arrays import goes_right


@kernel(inline=True)
def _clip_value(value: float, bounds: np.void) -> float:
    return min(max(value, bounds["low"]), bounds["high"])


@kernel
def _compute_node_values(tree: np.ndarray, terms: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Return each leaf's unclipped value at `center`, and each internal node's count-weighted mean."""
    last_id = 0
    while tree[last_id]["feature"] != LEAF:
        last_id += tree[last_id]["to_right"]
    values = np.empty(last_id + 1)
    for node_id in range(last_id, -1, -1):
        node = tree[node_id]
        if node["feature"] == LEAF:
            value = node["intercept"]
            for term in terms[node["first_term"] : node["first_term"] + node["n_terms"]]:
                value += term["coef"] * _clip_value(center[term["feature"]], term)
            values[node_id] = value
        else:
            right = node_id + node["to_right"]
            left_value = _clip_value(values[node_id + 1], tree[node_id + 1])
            right_value = _clip_value(values[right], tree[right])
            values[node_id] = left_value + (right_value - left_value) * tree[right]["count"] / node["count"]
    return values


@kernel
def add_tree_contributions(
    nodes: np.ndarray,
    terms: np.ndarray,
    members: np.ndarray,
    subsets: np.ndarray,
    X: np.ndarray,
    center: np.ndarray,
    sources: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each column's contribution to `out[output, row, source]`; the last source is the baseline.

    A split's column receives the change in node value along the row's path. A term's column receives the
    term's change from `center` to the row. If the leaf's output is clipped, all its terms are scaled equally.
    """
    for member in members:
        tree, tree_terms, scale = nodes[member["root"] :], terms[member["first_term"] :], member["scale"]
        values, contributions = _compute_node_values(tree, tree_terms, center), out[member["output"]]
        tree_subsets = subsets[member["first_subset"] :]
        for row in range(len(X)):
            node_id, value = 0, _clip_value(values[0], tree[0])
            contributions[row, -1] += scale * value
            while tree[node_id]["feature"] != LEAF:
                node, parent_value = tree[node_id], value
                feature = node["feature"]
                is_right = goes_right(node["threshold"], node["subset"], tree_subsets, X[row, feature])
                node_id += node["to_right"] if is_right else 1
                value = _clip_value(values[node_id], tree[node_id])
                contributions[row, sources[feature]] += scale * (value - parent_value)
            leaf, change = tree[node_id], 0.0
            first, stop = np.int64(leaf["first_term"]), np.int64(leaf["first_term"] + leaf["n_terms"])
            for k in range(first, stop):
                change += _compute_term_change(tree_terms[k], X, row, center)
            unclipped = values[node_id] + change
            clipped = _clip_value(unclipped, leaf)
            term_scale = 1.0
            if (clipped != unclipped or value != values[node_id]) and change != 0.0:
                term_scale = (clipped - value) / change
            for k in range(first, stop):
                term = tree_terms[k]
                contributions[row, sources[term["feature"]]] += (
                    scale * term_scale * _compute_term_change(term, X, row, center)
                )


@kernel(inline=True)
def _compute_term_change(term: np.void, X: np.ndarray, row: int, center: np.ndarray) -> float:
    feature = term["feature"]
    return term["coef"] * (_clip_value(X[row, feature], term) - _clip_value(center[feature], term))
