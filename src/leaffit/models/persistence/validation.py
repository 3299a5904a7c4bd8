"""Bounds checks on loaded arrays, which compiled code indexes without any. Uses stored names only."""

from typing import Any

import numpy as np

from leaffit.models.persistence.external import find_instances
from leaffit.models.persistence.records import Record, get_record, split_record_array

_LEAF_FEATURE = -1


def validate_record(record: Record) -> None:
    """Raise ValueError if predicting with the record's object could access memory out of bounds."""
    fields = record.fields
    if "ensemble" in fields:
        _validate_tabular_model(record)
    if "idf" in fields:
        term_count = len(fields["vocabulary"]) + len(fields["bigram_codes"])
        _require(fields["idf"].shape == (term_count,), "idf must have one value per term")
    if "term_document_matrix" in fields:
        fields["term_document_matrix"].check_format(full_check=True)


def validate_external(root: Any) -> None:
    """Check the trees of scikit-learn's histogram boosting, which are trusted by default."""
    from sklearn.ensemble._hist_gradient_boosting.gradient_boosting import BaseHistGradientBoosting

    for model in find_instances(root, lambda value: isinstance(value, BaseHistGradientBoosting)):
        for predictor in (tree for trees in getattr(model, "_predictors", ()) for tree in trees):
            nodes = predictor.nodes
            indices = np.flatnonzero(nodes["is_leaf"] == 0)
            splits = nodes[indices]
            bitset_indices = splits["bitset_idx"][splits["is_categorical"] != 0]
            _require(len(nodes) > 0, "a histogram tree has no nodes")
            _require_range(splits["left"], indices + 1, len(nodes), "histogram tree child")
            _require_range(splits["right"], indices + 1, len(nodes), "histogram tree child")
            _require_range(splits["feature_idx"], 0, model.n_features_in_, "histogram tree feature")
            _require_range(bitset_indices, 0, len(predictor.raw_left_cat_bitsets), "histogram tree bitset")


def _validate_tabular_model(record: Record) -> None:
    fields, ensemble = record.fields, get_record(record.fields["ensemble"])
    column_count = _validate_encoder(get_record(fields["encoder"]).fields, fields)
    _require(fields["feature_means"].shape == (column_count,), "feature_means must match the encoder")
    _require(
        fields["feature_quantiles"].shape[1:] == (column_count,), "feature_quantiles must match the encoder"
    )
    _require(np.isfinite(fields["feature_quantiles"]).all(), "feature_quantiles must be finite")
    class_count = len(fields.get("classes", ()))
    output_count = class_count if class_count > 2 else 1
    _require(fields.get("output_count", output_count) == output_count, "output_count must match the classes")
    if "initial_scores" in fields:
        _require(fields["initial_scores"].shape == (output_count,), "initial_scores must match the classes")
    if ensemble.type_name == "estimator_trees":
        ensemble = get_record(ensemble.fields["structure"])
    if ensemble.type_name == "tree_ensemble":
        nodes, terms, members = (_get_columns(ensemble, name) for name in ("nodes", "terms", "members"))
        _validate_trees(nodes, terms, members, column_count)
        _validate_subsets(nodes, members, ensemble.fields["subsets"])
        _require_range(members["output"], 0, output_count, "tree output")


def _validate_encoder(encoder: dict[str, Any], model: dict[str, Any]) -> int:
    """Return the number of encoded columns."""
    fill_values, indicator_columns = encoder["fill_values"], encoder["missing_indicator_columns"]
    tables = [get_record(encoding).fields["table"] for encoding in encoder["category_encodings"]]
    kinds = [get_record(spec).fields["kind"] for spec in model["column_specs"]]
    _require(len(kinds) in (0, model["feature_count"]), "column_specs must cover feature_count columns")
    _require(
        kinds.count("category") == len(tables) == model["feature_count"] - len(fill_values),
        "the encoder must cover feature_count columns",
    )
    _require_range(indicator_columns, 0, len(fill_values), "missing indicator column")
    arrays, column_count = [fill_values], len(fill_values) + len(indicator_columns)
    if "code_encodings" in encoder:
        extremes, compression = encoder["extreme_fill_values"], encoder["compression"]
        _require(extremes.shape == (2, len(indicator_columns)), "extreme_fill_values must have 2 rows")
        _require((compression[1] > 0).all(), "compression scales must be positive")
        encodings = [*encoder["code_encodings"], *encoder["pair_encodings"]]
        tables += [get_record(encoding).fields["table"] for encoding in encodings]
        arrays += [extremes, compression]
        column_count += extremes.size + len(encoder["compressed_columns"])
    # A NaN input would step past a leaf.
    _require(all(np.isfinite(array).all() for array in [*arrays, *tables]), "encodings must be finite")
    return max(column_count + sum(table.shape[1] for table in tables), 1)


def _validate_trees(nodes: dict, terms: dict, members: dict, column_count: int) -> None:
    node_count, term_count = len(nodes["feature"]), len(terms["feature"])
    tree_sizes = np.diff(members["root"], append=node_count)
    _require_range(members["root"], 0, node_count, "tree root")
    _require(members["root"][0] == 0 and (tree_sizes > 0).all(), "tree roots must increase from 0")
    is_leaf = nodes["feature"] == _LEAF_FEATURE
    _require(
        (nodes["right_offset"][is_leaf] == 0).all() and np.isneginf(nodes["threshold"][is_leaf]).all(),
        "a leaf must have right_offset 0 and threshold -inf",
    )
    remaining_nodes = np.repeat(members["root"] + tree_sizes, tree_sizes) - np.arange(node_count)
    _require_range(nodes["right_offset"][~is_leaf], 2, remaining_nodes[~is_leaf], "right_offset")
    rightmost = members["root"].copy()
    while (offsets := nodes["right_offset"][rightmost]).any():
        rightmost += offsets
    _require((remaining_nodes[rightmost] == 1).all(), "a tree must end with its rightmost leaf")
    _require_range(nodes["feature"][~is_leaf], 0, column_count, "split feature")
    _require_range(terms["feature"], 0, column_count, "term feature")
    _require_range(members["first_term"], 0, term_count + 1, "first_term")
    term_stops = np.repeat(members["first_term"], tree_sizes) + nodes["first_term"] + nodes["term_count"]
    _require_range(term_stops, 0, term_count + 1, "term index")


def _validate_subsets(nodes: dict, members: dict, subsets: np.ndarray) -> None:
    """Check where each bitset starts. The kernels limit a category code to the end of `subsets`."""
    _require(subsets.dtype == np.uint64 and subsets.ndim == 1, "subsets must be a vector of uint64")
    _require(not nodes["subset"][nodes["feature"] == _LEAF_FEATURE].any(), "a leaf must have subset 0")
    _require_range(members["first_subset"], 0, len(subsets) + 1, "first_subset")
    tree_sizes = np.diff(members["root"], append=len(nodes["subset"]))
    _require_range(
        np.repeat(members["first_subset"], tree_sizes) + nodes["subset"], 0, len(subsets) + 1, "subset"
    )


def _get_columns(ensemble: Record, name: str) -> dict[str, np.ndarray]:
    type_name, columns = split_record_array(ensemble.fields[name]) or (None, {})
    _require(type_name == f"tree_{name}", f"{name} must have type tree_{name}")
    return columns


def _require_range(values: np.ndarray, start: Any, stop: Any, name: str) -> None:
    _require(((values >= start) & (values < stop)).all(), f"{name} is out of range")


def _require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)
