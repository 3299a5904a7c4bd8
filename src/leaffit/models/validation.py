"""Validation shared by all estimators. Each check raises a ValueError that names the parameter."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Check that `value` is one of the strings in `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def check_integer(name: str, value: Any, min_value: int = 1, if_none: int | None = None) -> int:
    """Return `value` as an int after checking its lower bound. If `if_none` is given, None maps to it."""
    if value is None and if_none is not None:
        return if_none
    if not is_integer(value) or value < min_value:
        alternative = "" if if_none is None else ", or None"
        raise ValueError(f"{name} must be an integer of at least {min_value}{alternative}; got {value!r}")
    return min(int(value), 2**62)


def check_non_negative(name: str, value: Any) -> float:
    """Return `value` as a float after checking that it is finite and at least 0."""
    if not isinstance(value, Real) or not 0 <= float(value) < float("inf"):
        raise ValueError(f"{name} must be a number of at least 0; got {value!r}")
    return float(value)


def check_fraction(name: str, value: Any) -> float:
    """Return `value` as a float after checking that it is in (0, 1]."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{name} must be above 0 and at most 1; got {value!r}")
    return float(value)


def is_integer(value: Any) -> bool:
    """Return whether `value` is an integer other than a bool."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_boolean(name: str, value: Any) -> bool:
    """Return `value` as a bool after checking that it equals True or False."""
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def resolve_seed(random_state: Any) -> int:
    """Return an integer seed from None, a `RandomState` or a non-negative integer."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31))
    return check_integer("random_state", random_state, min_value=0)


def clear_fitted_attributes(estimator: object) -> None:
    """Delete the attributes that end in "_", so that a failed refit cannot mix old and new state."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
