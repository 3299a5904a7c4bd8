"""The zip archive of a model file: model.json, arrays/*.npy and external/*.skops."""

import io
import json
from collections.abc import Collection
from importlib import metadata
from pkgutil import resolve_name
from typing import Any
from zipfile import ZipFile

import numpy as np

from leaffit.models.persistence import external, records, validation
from leaffit.models.persistence.errors import ModelFormatError
from leaffit.models.persistence.pandas_state import PANDAS_TYPES, build_pandas_object, split_pandas_object
from leaffit.models.persistence.schema import FORMAT_VERSION
from leaffit.models.persistence.state import State, StateDecoder, StateEncoder

MANIFEST_NAME = "model.json"
_FORMAT_NAME = "leaffit-model"


def write_archive(model: Any, archive: ZipFile) -> list[str]:
    """Write `model` and return the types that loading it needs to trust."""
    encoder = _ArchiveEncoder(archive)
    state = encoder.encode(model)
    required_trust = sorted(encoder.type_names.difference(external.DEFAULT_TRUSTED_TYPES))
    manifest = {
        "format": _FORMAT_NAME,
        "version": FORMAT_VERSION,
        "libraries": {name: metadata.version(name) for name in ("leaffit", "scikit-learn")},
        "required_trust": required_trust,
        "model": state,
    }
    archive.writestr(MANIFEST_NAME, json.dumps(manifest, allow_nan=False))
    return required_trust


def read_archive(archive: ZipFile, trusted: Collection[str]) -> Any:
    manifest = json.loads(archive.read(MANIFEST_NAME))
    if manifest["format"] != _FORMAT_NAME:
        raise ValueError(f"its format is {manifest['format']!r}")
    records.check_version(manifest["version"])
    # This reports all types at once. The list can be forged, so each part is also checked when it is read.
    external.check_trusted(manifest["required_trust"], trusted)
    return _ArchiveDecoder(archive, trusted).decode(manifest["model"])


def _is_stored_type(value: Any) -> bool:
    cls: type = type(value)
    if records.find_type_name(cls) or isinstance(value, PANDAS_TYPES):
        return True
    if cls.__module__.startswith("leaffit."):
        raise ModelFormatError(f"{records.get_class_path(cls)} is not a type of the model format")
    return False


class _ArchiveEncoder(StateEncoder):
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.type_names: set[str] = set()

    def encode_array(self, array: np.ndarray) -> str:
        name = f"arrays/{len(self.archive.filelist)}.npy"
        with self.archive.open(name, "w", force_zip64=True) as file:
            np.save(file, array, allow_pickle=False)
        return name

    def encode_object(self, instance: Any) -> State:
        if not _is_stored_type(instance):
            return self._encode_external(instance)
        if isinstance(instance, PANDAS_TYPES):
            return {"type": "pandas", "parts": self.encode(split_pandas_object(instance))}
        record = records.get_record(instance)
        # scikit-learn's request objects refer back to their estimator, so only their content is stored.
        routing = record.attributes.pop("_metadata_request", None)
        state = self.encode_record(record)
        if routing is not None:
            state["metadata_requests"] = {
                method: value.requests
                for method, value in vars(routing).items()
                if hasattr(value, "requests")
            }
        if type(instance) is not records.get_class(record.type_name):
            state["subclass"] = records.get_class_path(type(instance))
            self.type_names.add(state["subclass"])
        return state

    def _encode_external(self, instance: Any) -> State:
        embedded_objects = external.find_instances(instance, _is_stored_type)
        data = external.dump_external(instance, embedded_objects)
        self.type_names.update(external.list_type_names(data))
        name = f"external/{len(self.archive.filelist)}.skops"
        self.archive.writestr(name, data)
        return {"type": "external", "file": name, "embedded": self.encode(embedded_objects)}


class _ArchiveDecoder(StateDecoder):
    def __init__(self, archive: ZipFile, trusted: Collection[str]) -> None:
        self.archive = archive
        self.trusted = trusted

    def decode_array(self, reference: str) -> np.ndarray:
        # Reading the whole member verifies its CRC.
        return np.lib.format.read_array(io.BytesIO(self.archive.read(reference)), allow_pickle=False)

    def decode_external(self, state: State) -> Any:
        data = self.archive.read(state["file"])
        instance = external.load_external(data, self.decode(state["embedded"]), self.trusted)
        validation.validate_external(instance)
        return instance

    def decode_object(self, state: State) -> Any:
        if state["type"] == "pandas":
            return build_pandas_object(self.decode(state["parts"]))
        subclass = None
        if "subclass" in state:
            external.check_trusted([state["subclass"]], self.trusted)
            subclass = resolve_name(state["subclass"])
        instance = records.build_instance(self.decode_record(state), subclass)
        validation.validate_record(records.get_record(instance))
        if "metadata_requests" in state:
            routing = instance._metadata_request = instance._get_metadata_request()
            for method, requests in state["metadata_requests"].items():
                vars(routing)[method].requests.update(requests)
        return instance
