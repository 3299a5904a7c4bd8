"""Checks an estimator's scikit-learn tags against a data set. Estimators without tags are not checked."""

from typing import Any

from sklearn.utils import get_tags

from leaffit.data.dataset import Dataset
from leaffit.evaluation.estimators import get_estimator_type


def find_incompatibility(estimator: Any, dataset: Dataset, encode: bool | str | None) -> str | None:
    """Return None if compatible, otherwise the reason and a hint, to follow the name of the method."""
    estimator_type, is_regression = get_estimator_type(estimator), dataset.task == "regression"
    if estimator_type is None:
        return None
    if dataset.X.ndim == 1 and encode is not False and not _accepts_text(estimator):
        hint = "a pipeline that begins with a vectorizer" if is_regression else "one such as text_classifier"
        return f"takes a table and {dataset.name} holds texts; use a text method: {hint}"
    if dataset.X.ndim == 2 and not get_tags(estimator).input_tags.two_d_array:
        return f"takes texts and {dataset.name} is a table; in a file, name the column with dataset.text"
    if estimator_type == ("classifier" if is_regression else "regressor"):
        alternative = (
            "a regressor such as boosted" if is_regression else "a classifier such as boosted_classifier"
        )
        return (
            f"is a {estimator_type} and {dataset.name} is a {dataset.task} task; "
            f"use {alternative}, or set dataset.task"
        )
    return None


def _accepts_text(estimator: Any) -> bool:
    """Check every part, because pipelines and other wrappers do not propagate their parts' tags."""
    parts = [estimator, *(estimator.get_params().values() if hasattr(estimator, "get_params") else ())]
    tags = [get_tags(part) for part in parts if hasattr(part, "__sklearn_tags__")]
    return any(part_tags.input_tags.string or part_tags.no_validation for part_tags in tags)
