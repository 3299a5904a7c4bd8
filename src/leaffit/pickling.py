"""Pickling of estimators through the stored state."""

from importlib import import_module
from typing import Any, SupportsIndex


def _import_hooks() -> Any:
    # Job keys cover every module that an estimator imports statically; the format affects no score.
    return import_module("leaffit.models.persistence.pickle_hooks")


class PickleMixin:
    """Makes pickle, joblib and `copy` use the stored state. It must precede `BaseEstimator` in the bases."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return _import_hooks().reduce_estimator(self) or super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        return _import_hooks().get_state(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _import_hooks().set_state(self, state)
