"""The flat arrays of fitted trees, and prediction from them."""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.simd import select_branchless
from leaffit.kernels.trees.state import LEAF

# Offsets are relative to the node or to its tree's first term, so trees concatenate without reindexing.
NODE_DTYPE = np.dtype(
    [
        ("threshold", np.float64),  # Minus infinity in a leaf, and 0 in a subset split.
        ("feature", np.int32),  # LEAF, or the tested column. The left child is the next node.
        ("to_right", np.int32),  # Offset of the right child; see `goes_right`.
        ("intercept", np.float64),
        ("low", np.float64),  # The prediction is clipped to [low, high].
        ("high", np.float64),
        ("count", np.float64),
        ("first_term", np.uint32),
        ("n_terms", np.uint32),
        ("depth", np.int32),
        ("subset", np.uint32),  # 0, or 1 plus the offset of the split's bitset from `first_subset`.
    ]
)
# One summand of a node's model: coef * clip(x[feature], low, high).
TERM_DTYPE = np.dtype(
    [("feature", np.uint64), ("coef", np.float64), ("low", np.float64), ("high", np.float64)]
)
# One tree of an ensemble: its offsets in the concatenated arrays, its output column and its scale.
MEMBER_DTYPE = np.dtype(
    [
        ("root", np.int64),
        ("first_term", np.int64),
        ("first_subset", np.int64),
        ("output", np.int64),
        ("scale", np.float64),
    ]
)

TRAVERSAL_GROUP_SIZE = 16  # Rows traversed together, so that their memory accesses overlap.


class ClipMargin(NamedTuple):
    """The margin by which a node's training range is widened before inputs and output are clipped to it.

    Each side is widened by `margin + small_node_margin / count` times the width of the range.
    """

    margin: float
    small_node_margin: float = 0.0


DEFAULT_CLIP_MARGIN = ClipMargin(0.1)
# A ridge leaf inherits most of its coefficients, so they are valid beyond the range of its own rows.
RIDGE_CLIP_MARGIN = ClipMargin(0.1, 10.0)
NO_CLIPPING = ClipMargin(np.inf)


@inlined
def _minimum(a: float, b: float) -> float:
    """Compiles to one instruction; the built-in `min` needs several to propagate NaN."""
    return a if a < b else b


@inlined
def _maximum(a: float, b: float) -> float:
    return a if a > b else b


@inlined
def _widen_range(bounds: np.void, margin: float) -> None:
    padding = margin * (bounds["high"] - bounds["low"])
    bounds["low"], bounds["high"] = bounds["low"] - padding, bounds["high"] + padding


@inlined
def _extend_range(bounds: np.void, a: float, b: float, c: float, d: float) -> None:
    bounds["low"] = _minimum(_minimum(_minimum(a, b), _minimum(c, d)), bounds["low"])
    bounds["high"] = _maximum(_maximum(_maximum(a, b), _maximum(c, d)), bounds["high"])


@inlined
def _set_clip_ranges(
    X: np.ndarray, y: np.ndarray, rows: np.ndarray, margin: float, node: np.void, terms: np.ndarray
) -> None:
    """Set the bounds of `node` and of its `terms` to the widened ranges of `rows`."""
    node["low"], node["high"] = np.inf, -np.inf
    for term in terms:
        term["low"], term["high"] = np.inf, -np.inf
    last = len(rows) - 1
    # Four rows per update of a bound in memory. Repeating the last row changes no range.
    for i in range(0, len(rows), 4):
        a, b, c, d = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        _extend_range(node, y[a], y[b], y[c], y[d])
        for term in terms:
            feature = term["feature"]
            _extend_range(term, X[a, feature], X[b, feature], X[c, feature], X[d, feature])
    _widen_range(node, margin)
    for term in terms:
        _widen_range(term, margin)


@kernel
def export_nodes(
    data: TrainingData,
    all_rows: np.ndarray,
    build_nodes: np.ndarray,
    coefs: np.ndarray,
    node_ids: np.ndarray,
    nodes: np.ndarray,
    terms: np.ndarray,
    clip_margin: ClipMargin,
    keep_internal_models: bool,
) -> int:
    """Write the build nodes in `node_ids` to `nodes` and `terms`, and return the number of terms."""
    X, y, n_terms = data.X, data.y, 0
    for index in range(len(node_ids)):
        build_node, node, coef = build_nodes[node_ids[index]], nodes[index], coefs[node_ids[index]]
        node["feature"] = build_node["feature"]
        node["threshold"] = -np.inf if build_node["feature"] == LEAF else build_node["threshold"]
        node["intercept"] = build_node["intercept"]
        node["count"] = build_node["count"]
        node["depth"] = build_node["depth"]
        node["first_term"], node["low"], node["high"] = n_terms, -np.inf, np.inf
        build_node["fitted_index"] = index
        parent = build_nodes[build_node["parent"]]
        if index > 0 and parent["right"] == node_ids[index]:
            nodes[parent["fitted_index"]]["to_right"] = index - parent["fitted_index"]
        if build_node["feature"] != LEAF and not keep_internal_models:
            continue
        for feature in range(len(coef)):
            # Written unconditionally, because zeros are unpredictable. The next term overwrites a zero.
            term = terms[n_terms]
            term["feature"], term["coef"] = feature, coef[feature]
            term["low"], term["high"] = -np.inf, np.inf
            n_terms += coef[feature] != 0.0
        node["n_terms"] = n_terms - node["first_term"]
        margin = clip_margin.margin + clip_margin.small_node_margin / build_node["count"]
        if margin < np.inf and node["n_terms"] > 0:
            rows = all_rows[build_node["start"] : build_node["stop"]]
            _set_clip_ranges(X, y, rows, margin, node, terms[node["first_term"] : n_terms])
    return n_terms


@inlined
def to_category_code(value: float) -> int:
    """Convert `value` to a non-negative integer. The conversion of an arbitrary float is undefined."""
    return np.int64(_minimum(_maximum(value, 0.0), 2.0**32)).item()


@inlined
def goes_right(threshold: float, subset: int, subsets: np.ndarray, value: float) -> bool:
    """Return whether `value` exceeds the node's threshold, or is a code in its subset of categories.

    `subsets` starts at the tree's first word. No value reads outside it, even if the model file is corrupt.
    """
    if subset == 0:
        return value > threshold
    code = to_category_code(value)
    word = subsets[np.uint64(min(np.int64(subset) - 1 + (code >> 6), len(subsets) - 1))]
    return (word >> np.uint64(code & 63)) & np.uint64(1) != 0


@kernel
def evaluate_split(node: np.void, subsets: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Write `goes_right` for each of `values` to `out`."""
    for i in range(len(values)):
        out[i] = goes_right(node["threshold"], node["subset"], subsets, values[i])


@inlined
def _traverse_rows(
    nodes: np.ndarray,
    subsets: np.ndarray,
    X: np.ndarray,
    first_row: int,
    n_rows: int,
    max_depth: int,
    current_nodes: np.ndarray,
) -> None:
    for i in range(n_rows):
        current_nodes[i] = 0
    for _ in range(max_depth):
        any_offset = 0
        for i in range(n_rows):
            # Branchless, because the direction is unpredictable. A leaf sends every row right, with offset 0.
            node = nodes[current_nodes[i]]
            value = X[np.uint64(first_row + i), np.uint32(max(node["feature"], 0))]
            offset = select_branchless(
                goes_right(node["threshold"], node["subset"], subsets, value), node["to_right"], 1
            )
            current_nodes[i] += np.uint32(offset)
            any_offset |= offset
        if any_offset == 0:
            break


@kernel
def find_leaves(nodes: np.ndarray, subsets: np.ndarray, X: np.ndarray, leaves: np.ndarray) -> None:
    """Write to `leaves` the index of the leaf that each row of `X` reaches."""
    for group_start in range(0, len(X), TRAVERSAL_GROUP_SIZE):
        _traverse_rows(
            nodes,
            subsets,
            X,
            group_start,
            min(TRAVERSAL_GROUP_SIZE, len(X) - group_start),
            len(nodes),
            leaves[group_start:],
        )


@kernel
def add_predictions(
    nodes: np.ndarray,
    terms: np.ndarray,
    members: np.ndarray,
    subsets: np.ndarray,
    X: np.ndarray,
    max_depth: int,
    out: np.ndarray,
    current_nodes: np.ndarray,
) -> None:
    """Add each member's scaled prediction, truncated at `max_depth`, to its column of `out`."""
    # A batch of rows stays in cache while all trees are evaluated on it.
    for batch_start in range(0, len(X), 1024):
        for member in members:
            tree, tree_terms = nodes[member["root"] :], terms[member["first_term"] :]
            tree_subsets = subsets[member["first_subset"] :]
            for group_start in range(batch_start, min(batch_start + 1024, len(X)), TRAVERSAL_GROUP_SIZE):
                n_rows = min(TRAVERSAL_GROUP_SIZE, len(X) - group_start)
                _traverse_rows(tree, tree_subsets, X, group_start, n_rows, max_depth, current_nodes)
                for i in range(n_rows):
                    node, row = tree[current_nodes[i]], np.uint64(group_start + i)
                    value = node["intercept"]
                    for k in range(node["n_terms"]):
                        term = tree_terms[np.uint64(node["first_term"] + k)]
                        value += term["coef"] * _minimum(
                            _maximum(X[row, term["feature"]], term["low"]), term["high"]
                        )
                    out[row, member["output"]] += member["scale"] * _minimum(
                        _maximum(value, node["low"]), node["high"]
                    )
