"""The one table that maps stored names to classes and attributes.

Keys are file contents and never change. When a class moves or an attribute is renamed, update the
value. Constructor parameters are public, so they are stored under their own names and are not listed.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

FORMAT_VERSION = 1


class StoredType(NamedTuple):
    """The import path of a class or record dtype, its attribute for each stored field, and its caches.

    `defaults` holds the value of each stored field that an older file may lack.
    """

    path: str
    fields: dict[str, str]
    cached_attributes: tuple[str, ...] = ()
    defaults: Mapping[str, Any] = MappingProxyType({})


_TABULAR = {
    "feature_count": "n_features_in_",
    "feature_names": "feature_names_in_",
    "column_specs": "column_specs_",
    "encoder": "encoder_",
    "feature_means": "_feature_means",
    "feature_quantiles": "_feature_quantiles",
    "ensemble": "trees_",
    "parameter_count": "n_parameters_",
}
_LINEAR = _TABULAR | {
    "coefficients": "coef_",
    "intercept": "intercept_",
    "loss_curve": "loss_curve_",
    "iteration_count": "n_iter_",
}
_TREE = _TABULAR | {"leaf_count": "n_leaves_", "depth": "depth_"}
_FOREST = _TABULAR | {"leaf_count": "n_leaves_", "output_count": "n_outputs_", "oob_score": "oob_score_"}
_BOOSTED = _TABULAR | {
    "leaf_count": "n_leaves_",
    "round_count": "n_estimators_",
    "initial_scores": "baseline_scores_",
    "validation_scores": "validation_score_",
    "has_log_link": "_has_log_link",
}
_CLASSES = {"classes": "classes_"}
_TEXT = _CLASSES | {"label_decoder": "label_decoder_", "features": "features_"}
_SCORER = {"always_positive_mask": "always_positive_mask_", "trainable_mask": "trainable_mask_"}
_LINEAR_SCORER = _SCORER | {"coefficients": "coef_", "intercept": "intercept_"}

OBJECT_TYPES = {
    "linear_regressor": StoredType("leaffit.LinearRegressor", _LINEAR),
    "model_tree_regressor": StoredType("leaffit.ModelTreeRegressor", _TREE | {"is_staged": "_is_staged"}),
    "model_tree_classifier": StoredType("leaffit.ModelTreeClassifier", _TREE | _CLASSES),
    "m5p_regressor": StoredType("leaffit.M5PRegressor", _TREE),
    "forest_regressor": StoredType(
        "leaffit.ForestRegressor", _FOREST | {"oob_prediction": "oob_prediction_"}
    ),
    "forest_classifier": StoredType(
        "leaffit.ForestClassifier", _FOREST | _CLASSES | {"oob_decision_function": "oob_decision_function_"}
    ),
    "boosted_regressor": StoredType("leaffit.BoostedRegressor", _BOOSTED),
    "boosted_classifier": StoredType("leaffit.BoostedClassifier", _BOOSTED | _CLASSES),
    "tree_ensemble": StoredType(
        "leaffit.models.tree_structure.TreeEnsemble",
        {"nodes": "nodes", "terms": "terms", "members": "members", "subsets": "subsets"},
        ("_comparison_table",),
        defaults={"subsets": np.zeros(0, np.uint64)},
    ),
    "estimator_trees": StoredType(
        "leaffit.models.tree.estimator_trees.EstimatorTrees",
        {"structure": "structure", "estimators": "estimators"},
    ),
    "regressor_ensemble": StoredType(
        "leaffit.models.ensemble.base_learner.RegressorEnsemble", {"members": "members"}
    ),
    "tabular_encoder": StoredType(
        "leaffit.models.encoding.TabularEncoder",
        {
            "add_missing_indicators": "add_missing_indicators",
            "fill_values": "fill_values",
            "missing_indicator_columns": "missing_indicator_columns",
            "category_encodings": "category_encodings",
        },
    ),
    "native_encoder": StoredType(
        "leaffit.models.native_encoding.NativeEncoder",
        {
            "derives_columns": "derives_columns",
            "fill_values": "fill_values",
            "missing_indicator_columns": "missing_indicator_columns",
            "extreme_fill_values": "extreme_fill_values",
            "compressed_columns": "compressed_columns",
            "compression": "compression",
            "category_encodings": "category_encodings",
            "code_encodings": "code_encodings",
            "pair_encodings": "pair_encodings",
        },
    ),
    "pair_encoding": StoredType(
        "leaffit.models.native_encoding.PairEncoding",
        {"first": "first", "second": "second", "keys": "keys", "table": "table"},
        ("_key_index",),
    ),
    "category_encoding": StoredType(
        "leaffit.models.encoding.CategoryEncoding",
        {"categories": "categories", "table": "table"},
        ("_category_indices",),
    ),
    "converting_model": StoredType(
        "leaffit.conversion.model.ConvertingModel", {"file_description": "file_description_"}
    ),
    "complete_category_encoder": StoredType(
        "leaffit.evaluation.neutral_names.CompleteCategoryEncoder",
        {"columns": "columns_", "categories": "categories_", "empty_columns": "empty_columns_"},
    ),
    "neutral_name_encoder": StoredType(
        "leaffit.evaluation.neutral_names.NeutralNameEncoder",
        {"columns": "columns_", "categories": "categories_"},
    ),
    "column_spec": StoredType(
        "leaffit.conversion.spec.ColumnSpec",
        {
            "name": "name",
            "kind": "kind",
            "unit": "unit",
            "decimal": "decimal",
            "symbol": "symbol",
            "date_format": "date_format",
            "missing_values": "missing_values",
            "categories": "categories",
            "matching": "matching",
            "null_category": "null_category",
        },
    ),
    "text_classifier": StoredType(
        "leaffit.TextClassifier",
        _TEXT
        | {
            "scorers": "scorers_",
            "label_statistics": "label_statistics_",
            "meta_classifier": "meta_classifier_",
        },
    ),
    "text_model": StoredType("leaffit.models.text.model.TextModel", _TEXT | {"scorer": "scorer_"}),
    "transductive_text_model": StoredType(
        "leaffit.models.text.model.TransductiveTextModel", _TEXT | {"scorer": "scorer_"}
    ),
    "text_features": StoredType(
        "leaffit.models.text.features.TextFeatures",
        {"vocabulary": "vocabulary_", "bigram_codes": "bigram_codes_", "idf": "idf_"},
    ),
    "character_features": StoredType(
        "leaffit.models.text.characters.CharacterFeatures",
        {"ngram_codes": "ngram_codes_", "ngram_idf": "idf_"},
    ),
    "label_decoder": StoredType(
        "leaffit.models.text.labels.LabelDecoder", {"target_format": "target_format", "classes": "classes"}
    ),
    "label_statistics": StoredType(
        "leaffit.models.text.candidates.LabelStatistics",
        {
            "text_count": "text_count",
            "positive_counts": "positive_counts",
            "single_label_counts": "single_label_counts",
            "cooccurrence_counts": "cooccurrence_counts",
        },
    ),
    "stacking_meta_classifier": StoredType(
        "leaffit.models.text.stacking.StackingMetaClassifier",
        {"random_state": "random_state", "blend_weight": "blend_weight", "estimators": "estimators"},
    ),
    "naive_bayes": StoredType("leaffit.models.text.bayes.NaiveBayes", _LINEAR_SCORER),
    "reweighted_naive_bayes": StoredType("leaffit.models.text.bayes.ReweightedNaiveBayes", _LINEAR_SCORER),
    "sampled_logistic": StoredType("leaffit.models.text.logistic.SampledLogistic", _LINEAR_SCORER),
    "transductive_logistic": StoredType("leaffit.models.text.logistic.TransductiveLogistic", _LINEAR_SCORER),
    "transductive_loss_logistic": StoredType(
        "leaffit.models.text.transductive_loss.TransductiveLossLogistic", _LINEAR_SCORER
    ),
    "tuned_scorer": StoredType(
        "leaffit.models.text.tuning.TunedScorer",
        _SCORER
        | {
            "estimators": "estimators_",
            "estimator_indices": "estimator_indices_",
            "selected_thresholds": "thresholds_",
        },
    ),
    "relevance_logistic": StoredType(
        "leaffit.models.text.relevance.RelevanceLogistic",
        _LINEAR_SCORER
        | {
            "squared_scales": "squared_scales_",
            "stratified": "stratified",
            "positive_shift": "positive_shift",
            "negative_shift": "negative_shift",
        },
    ),
    "relevance_svm": StoredType(
        "leaffit.models.text.svm.RelevanceSVM", _LINEAR_SCORER | {"squared_scales": "squared_scales_"}
    ),
    "neighbor_vote": StoredType(
        "leaffit.models.text.neighbours.NeighbourVote",
        _SCORER | {"term_document_matrix": "term_document_matrix_", "train_labels": "train_labels_"},
    ),
    "one_vs_rest": StoredType("leaffit.models.text.scorer.PerTopic", _SCORER | {"estimators": "estimators_"}),
}

# Record arrays are stored as one array per field, so that their memory layout is free to change.
RECORD_ARRAY_TYPES = {
    "tree_nodes": StoredType(
        "leaffit.kernels.trees.tree_arrays.NODE_DTYPE",
        {
            "feature": "feature",
            "threshold": "threshold",
            "right_offset": "to_right",
            "intercept": "intercept",
            "min_value": "low",
            "max_value": "high",
            "sample_count": "count",
            "first_term": "first_term",
            "term_count": "n_terms",
            "depth": "depth",
            "subset": "subset",
        },
        defaults={"subset": 0},
    ),
    "tree_terms": StoredType(
        "leaffit.kernels.trees.tree_arrays.TERM_DTYPE",
        {"feature": "feature", "coefficient": "coef", "min_value": "low", "max_value": "high"},
    ),
    "tree_members": StoredType(
        "leaffit.kernels.trees.tree_arrays.MEMBER_DTYPE",
        {
            "root": "root",
            "first_term": "first_term",
            "first_subset": "first_subset",
            "output": "output",
            "scale": "scale",
        },
        defaults={"first_subset": 0},
    ),
}
