"""Model trees, their ensembles and text classifiers, as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leaffit.released_paths import install_migration_hint

# Imported on first use, so that the command line starts without numba or scikit-learn.
_HOMES = {
    "BoostedClassifier": "leaffit.models.ensemble.boosting",
    "BoostedRegressor": "leaffit.models.ensemble.boosting",
    "ForestClassifier": "leaffit.models.ensemble.forest",
    "ForestRegressor": "leaffit.models.ensemble.forest",
    "LinearRegressor": "leaffit.models.linear",
    "M5PRegressor": "leaffit.models.tree.m5p",
    "ModelTreeClassifier": "leaffit.models.tree.classifier",
    "ModelTreeRegressor": "leaffit.models.tree.regressor",
    "TextClassifier": "leaffit.models.text.classifier",
    "load_model": "leaffit.models.persistence.model_file",
    "save_model": "leaffit.models.persistence.model_file",
}

__all__ = [
    "BoostedClassifier",
    "BoostedRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "LinearRegressor",
    "M5PRegressor",
    "ModelTreeClassifier",
    "ModelTreeRegressor",
    "TextClassifier",
    "load_model",
    "save_model",
]

if TYPE_CHECKING:
    from leaffit.models.ensemble.boosting import BoostedClassifier, BoostedRegressor
    from leaffit.models.ensemble.forest import ForestClassifier, ForestRegressor
    from leaffit.models.linear import LinearRegressor
    from leaffit.models.persistence.model_file import load_model, save_model
    from leaffit.models.text.classifier import TextClassifier
    from leaffit.models.tree.classifier import ModelTreeClassifier
    from leaffit.models.tree.m5p import M5PRegressor
    from leaffit.models.tree.regressor import ModelTreeRegressor
else:  # Hidden from type checkers, so that they report a misspelled name.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'leaffit' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def _create_instance(type_name: str) -> Any:
    """Create an empty instance of a stored type. Pickles refer to this function, so its name is fixed."""
    cls = import_module("leaffit.models.persistence.records").get_class(type_name)
    return cls.__new__(cls)


install_migration_hint()
