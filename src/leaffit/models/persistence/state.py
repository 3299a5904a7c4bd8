"""Converts between objects and state: nested lists and dictionaries that name no class of leaffit.

The base classes leave arrays and external objects in place, for pickle. `archive` moves them to files.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from leaffit.models.persistence import records
from leaffit.models.persistence.records import Record
from leaffit.models.persistence.schema import RECORD_ARRAY_TYPES
from leaffit.pickling import PickleMixin

State = dict[str, Any]


class StateEncoder:
    """Encodes a value as a JSON scalar, a list, or a dictionary with a "type" key."""

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if value is None or cls in (str, int, bool):
            return value
        if cls is float:
            return value if math.isfinite(value) else {"type": "float", "value": repr(value)}
        if cls is list:
            return [self.encode(item) for item in value]
        if cls is tuple:
            return {"type": "tuple", "items": self.encode(list(value))}
        if cls is dict:
            keys, values = self.encode(list(value)), self.encode(list(value.values()))
            return {"type": "dict", "keys": keys, "values": values}
        if cls in (np.ndarray, np.memmap):
            return self._encode_ndarray(value)
        if isinstance(value, np.generic):
            return {"type": "scalar", "data": self.encode_array(np.asarray(value))}
        if cls is sparse.csr_array:
            arrays = {name: self.encode_array(getattr(value, name)) for name in ("data", "indices", "indptr")}
            return {"type": "csr_array", "shape": list(map(int, value.shape)), **arrays}
        return self.encode_object(value)

    def encode_array(self, array: np.ndarray) -> Any:
        return array

    def encode_object(self, instance: Any) -> State:
        # A nested estimator pickles itself, which preserves its identity and subclass.
        if isinstance(instance, PickleMixin) or records.find_type_name(type(instance)) is None:
            return {"type": "external", "object": instance}
        return self.encode_record(records.get_record(instance))

    def encode_record(self, record: Record) -> State:
        state: State = {"type": record.type_name}
        for section in ("parameters", "fields", "attributes"):
            if values := getattr(record, section):
                state[section] = {name: self.encode(value) for name, value in values.items()}
        return state

    def _encode_ndarray(self, array: np.ndarray) -> State:
        if array.dtype == object:
            items = self.encode(array.ravel().tolist())
            return {"type": "object_array", "shape": list(array.shape), "items": items}
        if array.dtype.names and (split := records.split_record_array(array)):
            type_name, columns = split
            return {
                "type": type_name,
                "columns": {name: self.encode_array(columns[name]) for name in columns},
            }
        return {"type": "array", "data": self.encode_array(array)}


class StateDecoder:
    """The inverse of `StateEncoder`."""

    def decode(self, state: Any) -> Any:
        if isinstance(state, list):
            return [self.decode(item) for item in state]
        if not isinstance(state, dict):
            return state
        match state["type"]:
            case "float":
                return float(state["value"])
            case "tuple":
                return tuple(self.decode(state["items"]))
            case "dict":
                return dict(zip(self.decode(state["keys"]), self.decode(state["values"]), strict=True))
            case "array":
                return self.decode_array(state["data"])
            case "scalar":
                return self.decode_array(state["data"])[()]
            case "object_array":
                return np.fromiter(self.decode(state["items"]), object).reshape(state["shape"])
            case "csr_array":
                arrays = tuple(self.decode_array(state[name]) for name in ("data", "indices", "indptr"))
                return sparse.csr_array(arrays, shape=tuple(state["shape"]))
            case "external":
                return self.decode_external(state)
            case type_name if type_name in RECORD_ARRAY_TYPES:
                columns = {name: self.decode_array(column) for name, column in state["columns"].items()}
                return records.build_record_array(type_name, columns)
        return self.decode_object(state)

    def decode_array(self, reference: Any) -> np.ndarray:
        return reference

    def decode_external(self, state: State) -> Any:
        return state["object"]

    def decode_object(self, state: State) -> Any:
        return records.build_instance(self.decode_record(state))

    def decode_record(self, state: State) -> Record:
        sections = (
            {name: self.decode(value) for name, value in state.get(section, {}).items()}
            for section in ("parameters", "fields", "attributes")
        )
        return Record(state["type"], *sections)
