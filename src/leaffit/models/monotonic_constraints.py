"""Validates `monotonic_cst`, and maps it from the input columns to the encoded columns."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

MonotonicConstraints = Mapping[str, int] | ArrayLike | None


def resolve_constraints(estimator: Any, constraints: MonotonicConstraints) -> np.ndarray:
    """Return the sign of each numeric input column of `estimator`, whose training data is validated.

    These columns come first in the encoded matrix, and the other encoded columns are unconstrained.
    """
    signs = _list_signs(estimator, constraints)
    is_categorical = np.zeros(len(signs), bool)
    for index, spec in enumerate(estimator.column_specs_):
        is_categorical[index] = spec.kind == "category"
        if is_categorical[index] and signs[index]:
            raise ValueError(
                f"monotonic_cst constrains the categorical column {spec.name!r}, whose values have no order; "
                "convert it to numbers or remove the constraint"
            )
    if signs.any() and len(getattr(estimator, "classes_", ())) > 2:
        raise ValueError(f"monotonic_cst needs two classes, but y has {len(estimator.classes_)}")
    return signs[~is_categorical]


def constrain_base_estimator(ensemble: Any, base_estimator: Any) -> Any:
    """Return `base_estimator`, or a clone with the ensemble's or its own constraints by encoded column."""
    takes_signs = hasattr(base_estimator, "fit_prepared") and hasattr(base_estimator, "monotonic_cst")
    constraints = ensemble.monotonic_cst
    if constraints is None and takes_signs:
        constraints = base_estimator.monotonic_cst
    if constraints is None:
        return base_estimator
    if not takes_signs:
        raise ValueError(
            f"monotonic_cst needs a ModelTreeRegressor or None as estimator; got {base_estimator!r}"
        )
    return clone(base_estimator).set_params(monotonic_cst=resolve_constraints(ensemble, constraints))


def _list_signs(estimator: Any, constraints: Any) -> np.ndarray:
    if isinstance(constraints, pd.Series) and constraints.index.inferred_type == "string":
        constraints = constraints.to_dict()
    if isinstance(constraints, Mapping):
        if not hasattr(estimator, "feature_names_in_"):
            raise ValueError(
                "monotonic_cst is a dict, but X has no column names; "
                "fit on a DataFrame, or pass a list with one value per column"
            )
        names = list(estimator.feature_names_in_)
        if unknown_names := [name for name in constraints if name not in names]:
            raise ValueError(f"monotonic_cst names columns that X does not have: {unknown_names}")
        constraints = [constraints.get(name, 0) for name in names]
    values = np.array(constraints, dtype=object)
    if values.shape != (estimator.n_features_in_,):
        raise ValueError(
            f"monotonic_cst must be a dict by column name, or have one value for each of the "
            f"{estimator.n_features_in_} columns of X; got {constraints!r}"
        )
    for value in values:
        if not isinstance(value, Real) or value not in (-1, 0, 1):
            raise ValueError(f"The values of monotonic_cst must be -1, 0 or 1; got {value!r}")
    return values.astype(np.float64)
