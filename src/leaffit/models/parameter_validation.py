"""Validation of the tabular estimators' constructor parameters. It raises errors and computes nothing."""

import inspect
from numbers import Real
from typing import Any

from sklearn.base import is_classifier

from leaffit.kernels.trees.criteria import CRITERIA
from leaffit.kernels.trees.state import LEAF_MODELS
from leaffit.models import validation
from leaffit.models.ensemble.losses import REGRESSION_LOSSES

LINEAR_METHODS = ("constant", "bslr", "gblr", "plr", "ols")
BOOSTING_UPDATES = ("newton", "gradient")


def validate_linear_params(regressor: Any) -> None:
    """Raise ValueError if a parameter of a `LinearRegressor` is invalid."""
    validation.check_choice("method", regressor.method, LINEAR_METHODS)
    validation.check_integer("n_iter", regressor.n_iter)
    validation.check_boolean("standardize", regressor.standardize)
    validation.check_boolean("guard", regressor.guard)


def validate_model_tree_params(tree: Any) -> None:
    """Raise ValueError if a parameter of a `ModelTreeRegressor` is invalid."""
    if isinstance(tree.criterion, str):
        validation.check_choice("criterion", tree.criterion, [name for name in CRITERIA if name != "m5"])
    else:
        _validate_criterion_function(tree.criterion)
    if isinstance(tree.leaf_model, str):
        validation.check_choice("leaf_model", tree.leaf_model, LEAF_MODELS)
    elif not _is_regressor_instance(tree.leaf_model):
        raise ValueError(
            f"leaf_model must be one of {', '.join(LEAF_MODELS)}, or a scikit-learn regressor instance; "
            f"got {tree.leaf_model!r}"
        )
    _validate_common_tree_params(tree)
    validation.check_integer("min_samples_leaf", tree.min_samples_leaf)
    validation.check_integer("n_iter", tree.n_iter)
    _check_optional_integer("max_regressors", tree.max_regressors, 1)
    for name in ("min_samples_per_parameter", "ridge", "selection", "prune"):
        validation.check_non_negative(name, getattr(tree, name))
    validation.check_boolean("skip_thresholds", tree.skip_thresholds)
    validation.check_boolean("refine_threshold", tree.refine_threshold)
    validation.check_boolean("random_thresholds", tree.random_thresholds)
    if tree.max_features != "sqrt":
        _check_count_or_fraction("max_features", tree.max_features, 'an integer or "sqrt"')


def validate_m5p_params(tree: Any) -> None:
    """Raise ValueError if a parameter of an `M5PRegressor` is invalid."""
    validation.check_choice("criterion", tree.criterion, CRITERIA)
    _validate_common_tree_params(tree)
    validation.check_boolean("prune", tree.prune)


def validate_boosting_params(booster: Any) -> None:
    """Raise ValueError if a parameter of a `BoostedRegressor` or `BoostedClassifier` is invalid."""
    estimator = booster.estimator
    if estimator is not None and not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise ValueError(f"estimator must be a scikit-learn regressor or None; got {estimator!r}")
    if hasattr(booster, "loss"):
        validation.check_choice("loss", booster.loss, REGRESSION_LOSSES)
        if not isinstance(booster.quantile, Real) or not 0 < float(booster.quantile) < 1:
            raise ValueError(f"quantile must be above 0 and below 1; got {booster.quantile!r}")
        if booster.quantile != 0.5 and booster.loss != "quantile":
            raise ValueError(
                f'quantile={booster.quantile!r} needs loss="quantile"; got loss={booster.loss!r}'
            )
    if not isinstance(booster.verbose, bool):
        validation.check_integer("verbose", booster.verbose, min_value=0)
    validation.check_choice("update", booster.update, BOOSTING_UPDATES)
    _check_optional_integer("n_estimators", booster.n_estimators, 1)
    validation.check_integer("n_runs", booster.n_runs, min_value=1)
    validation.check_fraction("learning_rate", booster.learning_rate)
    if booster.subsample is not None:
        validation.check_fraction("subsample", booster.subsample)


def validate_forest_params(forest: Any, tree_class: type) -> None:
    """Raise ValueError if a forest's parameter is invalid. The tree validates the parameters it receives."""
    if forest.estimator is not None and not isinstance(forest.estimator, tree_class):
        raise ValueError(f"estimator must be a {tree_class.__name__} or None; got {forest.estimator!r}")
    validation.check_integer("n_estimators", forest.n_estimators)
    _check_count_or_fraction("max_samples", forest.max_samples, "an integer")
    validation.check_boolean("bootstrap", forest.bootstrap)
    validation.check_boolean("oob_score", forest.oob_score)


def _validate_criterion_function(criterion: Any) -> None:
    try:
        inspect.signature(criterion).bind("X", "y", "sample_weight")
    except TypeError as error:
        raise ValueError(
            f"criterion must be a built-in name, or a function of (X, y, sample_weight); got {criterion!r}"
        ) from error


def _is_regressor_instance(value: Any) -> bool:
    has_methods = all(hasattr(value, name) for name in ("fit", "predict", "get_params"))
    is_instance = has_methods and not isinstance(value, type)
    return is_instance and not (hasattr(value, "__sklearn_tags__") and is_classifier(value))


def _validate_common_tree_params(tree: Any) -> None:
    _check_optional_integer("max_depth", tree.max_depth, 0)
    _check_optional_integer("max_thresholds", tree.max_thresholds, 1)
    _check_optional_integer("split_regressors", tree.split_regressors, 0)
    validation.check_non_negative("smoothing", tree.smoothing)
    validation.check_boolean("guard", tree.guard)


def _check_optional_integer(name: str, value: Any, min_value: int) -> None:
    validation.check_integer(name, value, min_value, if_none=min_value)


def _check_count_or_fraction(name: str, value: Any, alternatives: str) -> None:
    if validation.is_integer(value):
        validation.check_integer(name, value)
    else:
        validation.check_fraction(f"{name}, unless {alternatives},", value)
