"""Applies the schema to one object: converts between its attributes and stored fields."""

import inspect
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from leaffit.models.persistence.errors import ModelFormatError
from leaffit.models.persistence.schema import FORMAT_VERSION, OBJECT_TYPES, RECORD_ARRAY_TYPES

_UPGRADE_HINT = "upgrade leaffit to load this model"


class Record(NamedTuple):
    """An object's values by stored name. `attributes` holds those that a user or scikit-learn added."""

    type_name: str
    parameters: dict[str, Any]
    fields: dict[str, Any]
    attributes: dict[str, Any]


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ModelFormatError(f"format version {version} is newer than {FORMAT_VERSION}; {_UPGRADE_HINT}")


def get_class(type_name: str) -> Any:
    if type_name not in OBJECT_TYPES:
        raise ModelFormatError(f"unknown stored type {type_name!r}; {_UPGRADE_HINT}")
    return _resolve_path(OBJECT_TYPES[type_name].path)


def get_class_path(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def find_type_name(cls: type) -> str | None:
    """Return the stored type of `cls` or of its nearest base class, importing no unrelated model."""
    for base in cls.__mro__:
        if base.__module__.startswith("leaffit."):
            suffix = f".{base.__name__}"
            for type_name, stored_type in OBJECT_TYPES.items():
                if stored_type.path.endswith(suffix) and get_class(type_name) is base:
                    return type_name
    return None


@cache
def get_parameter_defaults(type_name: str) -> dict[str, Any]:
    cls = get_class(type_name)
    parameters = inspect.signature(cls).parameters if issubclass(cls, BaseEstimator) else {}
    return {name: parameter.default for name, parameter in parameters.items()}


def get_record(instance: Any) -> Record:
    type_name = find_type_name(type(instance))
    if type_name is None:
        raise TypeError(f"{type(instance).__name__} is not a stored type")
    stored_type = OBJECT_TYPES[type_name]
    values = instance._asdict() if hasattr(instance, "_asdict") else dict(vars(instance))
    parameters = {name: values.pop(name) for name in get_parameter_defaults(type_name) if name in values}
    fields = {field: values.pop(name) for field, name in stored_type.fields.items() if name in values}
    attributes = {name: value for name, value in values.items() if name not in stored_type.cached_attributes}
    return Record(type_name, parameters, fields, attributes)


def get_attributes(record: Record) -> dict[str, Any]:
    """Return the instance attributes of a record. A parameter or field that it predates gets its default."""
    defaults, names = get_parameter_defaults(record.type_name), OBJECT_TYPES[record.type_name].fields
    if unknown := (record.parameters.keys() - defaults.keys()) | (record.fields.keys() - names.keys()):
        raise ModelFormatError(f"{record.type_name} has unknown fields {sorted(unknown)}; {_UPGRADE_HINT}")
    optional = {name: value for name, value in defaults.items() if value is not inspect.Parameter.empty}
    stored_fields = {**OBJECT_TYPES[record.type_name].defaults, **record.fields}
    fields = {names[field]: value for field, value in stored_fields.items()}
    # Caches are never stored. One in a corrupt file would reach the kernels without validation.
    if cached := record.attributes.keys() & OBJECT_TYPES[record.type_name].cached_attributes:
        raise ValueError(f"{record.type_name} must not store {sorted(cached)}")
    return record.attributes | optional | record.parameters | fields


def build_instance(record: Record, subclass: type | None = None) -> Any:
    cls, attributes = subclass or get_class(record.type_name), get_attributes(record)
    if issubclass(cls, tuple):
        return cls(**attributes)
    instance = object.__new__(cls)
    vars(instance).update(attributes)
    return instance


def split_record_array(array: np.ndarray) -> tuple[str, dict[str, np.ndarray]] | None:
    """Return the stored type and columns of a record array, or None if its dtype is not in the schema."""
    for type_name, stored_type in RECORD_ARRAY_TYPES.items():
        if array.dtype == _resolve_path(stored_type.path):
            return type_name, {field: array[name] for field, name in stored_type.fields.items()}
    return None


def build_record_array(type_name: str, columns: dict[str, np.ndarray]) -> np.ndarray:
    stored_type = RECORD_ARRAY_TYPES[type_name]
    ((length,),) = {column.shape for column in columns.values()}
    array = np.zeros(length, _resolve_path(stored_type.path))
    values = {**stored_type.defaults, **columns}
    for field, name in stored_type.fields.items():
        # Older files hold some integer columns in a wider dtype.
        np.copyto(array[name], values[field], casting="same_kind")
        if not np.array_equal(array[name], np.broadcast_to(values[field], length), equal_nan=True):
            raise ValueError(f"{field} is out of range")
    return array


@cache
def _resolve_path(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return resolve_name(f"{module}:{name}")
