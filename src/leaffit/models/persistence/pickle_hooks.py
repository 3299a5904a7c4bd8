"""Implements `PickleMixin`."""

from typing import Any

import leaffit
from leaffit.models.persistence import records
from leaffit.models.persistence.errors import ModelFormatError
from leaffit.models.persistence.schema import FORMAT_VERSION
from leaffit.models.persistence.state import StateDecoder, StateEncoder
from leaffit.pickling import PickleMixin
from leaffit.released_paths import MIGRATION_HINT

_STATE_KEY = "_leaffit_state"


def reduce_estimator(estimator: Any) -> tuple[Any, ...] | None:
    """Return the `__reduce__` value, or None for a user's subclass, which pickle refers to by name."""
    type_name = records.find_type_name(type(estimator))
    if type_name is None or type(estimator) is not records.get_class(type_name):
        return None
    return leaffit._create_instance, (type_name,), estimator.__getstate__()


def get_state(estimator: Any) -> dict[str, Any]:
    """Keep the attributes outside the schema at the top level, where a subclass's override expects them."""
    if records.find_type_name(type(estimator)) is None:
        return dict(vars(estimator))
    record = records.get_record(estimator)
    state = StateEncoder().encode_record(record._replace(attributes={}))
    return record.attributes | {_STATE_KEY: state | {"version": FORMAT_VERSION}}


def set_state(estimator: Any, state: dict[str, Any]) -> None:
    attributes, cls = dict(state), type(estimator)
    if stored_state := attributes.pop(_STATE_KEY, None):
        records.check_version(stored_state["version"])
        attributes |= records.get_attributes(StateDecoder().decode_record(stored_state))
    elif records.find_type_name(cls) and cls.__getstate__ is PickleMixin.__getstate__:
        raise ModelFormatError(MIGRATION_HINT)
    vars(estimator).update(attributes)
