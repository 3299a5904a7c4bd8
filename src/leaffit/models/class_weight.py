"""Applies a classifier's `class_weight` to its sample weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from leaffit.messages import format_values
from leaffit.models import validation


def validate_class_weight(class_weight: Any, classes: np.ndarray) -> None:
    """Raise ValueError unless `class_weight` is None, "balanced" or a mapping from `classes` to weights."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return
    if not isinstance(class_weight, Mapping):
        raise ValueError(f'class_weight must be a dict, "balanced" or None; got {class_weight!r}')
    for label, weight in class_weight.items():
        validation.check_non_negative(f"class_weight[{label!r}]", weight)
    labels = classes.tolist()
    unknown_labels = [str(label) for label in class_weight if label not in labels]
    # A training fold can lack a class, so an unknown key is an error only if a class has no weight.
    if unknown_labels and any(label not in class_weight for label in labels):
        raise ValueError(
            f"class_weight has the keys {format_values(unknown_labels, 5)}, which are not among "
            f"the classes {labels[:12]}"
        )


def apply_class_weight(
    class_weight: Any, classes: np.ndarray, codes: np.ndarray, sample_weight: np.ndarray
) -> np.ndarray:
    """Return `sample_weight` times the weight of each row's class, `classes[codes]`.

    "balanced" gives every class the same total weight. A class that a mapping omits has weight 1.
    """
    if isinstance(class_weight, Mapping):
        factors = np.array([class_weight.get(label, 1.0) for label in classes.tolist()], dtype=np.float64)
    else:
        totals = np.bincount(codes, sample_weight)
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    weights = sample_weight * factors[codes]
    if not weights.any():
        raise ValueError("class_weight is zero for every row of positive weight")
    return weights
