"""Reads the skops files that commit 167dd44 logged, without importing the class paths in them."""

import io
import json
from collections.abc import Collection
from pkgutil import resolve_name
from typing import Any
from zipfile import ZipFile

from leaffit.models.persistence import external, records, validation
from leaffit.models.persistence.records import Record
from leaffit.released_paths import RELEASED_TYPES

SKOPS_MANIFEST_NAME = "schema.json"

# Released attribute -> stored field. The keys are file contents: never update them after a rename.
_ESTIMATOR_FIELDS = {
    "n_features_in_": "feature_count",
    "feature_names_in_": "feature_names",
    "encoding_": "encoder",
    "_centre": "feature_means",
    "_quantiles": "feature_quantiles",
    "trees_": "ensemble",
    "n_parameters_": "parameter_count",
    "n_leaves_": "leaf_count",
    "depth_": "depth",
    "_is_staged": "is_staged",
    "coef_": "coefficients",
    "intercept_": "intercept",
    "loss_curve_": "loss_curve",
    "n_iter_": "iteration_count",
    "n_outputs_": "output_count",
    "oob_score_": "oob_score",
    "oob_prediction_": "oob_prediction",
    "oob_decision_function_": "oob_decision_function",
    "n_estimators_": "round_count",
    "start_": "initial_scores",
    "classes_": "classes",
    "labelling_": "label_decoder",
    "features_": "features",
    "scorer_": "scorer",
    "scorers_": "scorers",
    "counts_": "label_statistics",
    "judge_": "meta_classifier",
    "vocabulary_": "vocabulary",
    "pair_codes_": "bigram_codes",
    "idf_": "idf",
    "always_": "always_positive_mask",
    "learned_": "trainable_mask",
    "squared_scales_": "squared_scales",
    "documents_by_term_": "term_document_matrix",
    "topics_": "train_labels",
    "estimators_": "estimators",
    "stratified": "stratified",
    "positive_shift": "positive_shift",
    "negative_shift": "negative_shift",
}
_COMPONENT_FIELDS = {
    "tree_ensemble": {"nodes": "nodes", "terms": "terms", "members": "members"},
    "regressor_ensemble": {"members": "members"},
    "tabular_encoder": {
        "flag_missing": "add_missing_indicators",
        "means": "fill_values",
        "flagged": "missing_indicator_columns",
        "nominals": "category_encodings",
    },
    "category_encoding": {"levels": "categories", "table": "table"},
    "label_decoder": {"form": "target_format", "classes": "classes"},
    "label_statistics": {
        "texts": "text_count",
        "having": "positive_counts",
        "alone": "single_label_counts",
        "together": "cooccurrence_counts",
    },
    "stacking_meta_classifier": {"seed": "random_state", "trust": "blend_weight", "models": "estimators"},
}
_RENAMED_COLUMNS = {
    "to_right": "right_offset",
    "low": "min_value",
    "high": "max_value",
    "count": "sample_count",
    "n_terms": "term_count",
    "coef": "coefficient",
}


def read_released_archive(archive: ZipFile, trusted: Collection[str]) -> Any:
    """Load a skops file, with each leaffit object in it replaced by a call to `convert_object`."""
    converter_name = f"{__name__}.{convert_object.__name__}"

    def rewrite_node(node: dict[str, Any]) -> dict[str, Any]:
        path = f"{node.get('__module__')}.{node.get('__class__')}"
        if path == converter_name:
            raise ValueError(f"it calls {converter_name}")
        is_object = node.get("__loader__") == "ObjectNode"
        if path in RELEASED_TYPES or (is_object and path in trusted and _find_subclass_type(path)):
            values = node["content"] if is_object else _make_tuple_node(node["content"])
            path_node = _make_node("builtins", "str", "JsonNode", json.dumps(path))
            arguments = _make_tuple_node([path_node, values])
            return node | _make_node(
                __name__, convert_object.__name__, "ConstructorFromReduceNode", arguments
            )
        return node

    manifest = json.loads(archive.read(SKOPS_MANIFEST_NAME), object_hook=rewrite_node)
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as rewritten:
        for name in archive.namelist():
            rewritten.writestr(
                name, json.dumps(manifest) if name == SKOPS_MANIFEST_NAME else archive.read(name)
            )
    trusted = [*trusted, converter_name]
    external.check_trusted(external.list_type_names(buffer.getvalue()), trusted)
    model = external.load_skops(buffer.getvalue(), trusted)
    validation.validate_external(model)
    return model


def convert_object(path: str, values: Any) -> Any:
    """Build the current object from a released class path and its attributes, or its named tuple's items."""
    subclass = None if path in RELEASED_TYPES else resolve_name(path)
    type_name = RELEASED_TYPES.get(path) or _find_subclass_type(path)
    assert type_name is not None
    field_names = _COMPONENT_FIELDS.get(type_name, _ESTIMATOR_FIELDS)
    values = dict(zip(field_names, values, strict=True) if isinstance(values, tuple) else values)
    parameters = {
        name: values.pop(name) for name in records.get_parameter_defaults(type_name) if name in values
    }
    fields = {field: values.pop(name) for name, field in field_names.items() if name in values}
    for name in {"max_features", "max_samples"}.intersection(parameters):
        if type(parameters[name]) is int:  # That release read an integer as a fraction, not as a count.
            parameters[name] = float(parameters[name])
    if "nominal_columns_" in values:
        fields["column_specs"] = _make_column_specs(
            fields, values.pop("nominal_columns_"), values.pop("time_columns_")
        )
    if type_name == "tree_ensemble":
        for name, array in fields.items():
            columns = {_RENAMED_COLUMNS.get(column, column): array[column] for column in array.dtype.names}
            fields[name] = records.build_record_array(f"tree_{name}", columns)
    # What remains of a component is cached values.
    record = Record(type_name, parameters, fields, {} if type_name in _COMPONENT_FIELDS else values)
    instance = records.build_instance(record, subclass)
    validation.validate_record(records.get_record(instance))
    return instance


def _make_column_specs(
    fields: dict[str, Any], categorical_indices: list[int], time_kinds: dict[int, str]
) -> tuple[Any, ...]:
    """Describe how the release converted each column: categories matched exactly, and times in seconds."""
    encodings = records.get_record(fields["encoder"]).fields["category_encodings"]
    categories = {
        index: tuple(records.get_record(encoding).fields["categories"])
        for index, encoding in zip(categorical_indices, encodings, strict=True)
    }
    specs = []
    for index, name in enumerate(fields.get("feature_names", range(fields["feature_count"]))):
        spec_fields = {
            "name": str(name),
            "kind": "category" if index in categories else time_kinds.get(index, "number"),
            "unit": "seconds",
            "decimal": None,
            "symbol": "",
            "date_format": None,
            "missing_values": (),
            "categories": categories.get(index, ()),
            "matching": "exact",
            "null_category": None,
        }
        specs.append(records.build_instance(Record("column_spec", {}, spec_fields, {})))
    return tuple(specs)


def _find_subclass_type(path: str) -> str | None:
    return records.find_type_name(resolve_name(path))


def _make_node(module: str, name: str, loader: str, content: Any) -> dict[str, Any]:
    return {"__module__": module, "__class__": name, "__loader__": loader, "content": content}


def _make_tuple_node(items: list[Any]) -> dict[str, Any]:
    return _make_node("builtins", "tuple", "TupleNode", items)
