"""Stores objects of other libraries with skops, and decides which of their types are trusted."""

import copy
import io
import pickle
from collections.abc import Callable, Collection
from typing import Any

from leaffit.models.persistence.errors import UntrustedTypesError

# Trusted in addition to skops' defaults, because TextClassifier and the harness's encoders contain them.
# None runs code from the file. `validation` checks the node indices of TreePredictor.
DEFAULT_TRUSTED_TYPES = (
    "numpy.ascontiguousarray",
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
)


def find_instances(root: Any, predicate: Callable[[Any], bool]) -> list[Any]:
    """Return the outermost objects in the graph of `root` that satisfy `predicate`."""
    instances = {}

    # Pickler is the standard library's only traversal of arbitrary objects; its output is discarded.
    class Collector(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not predicate(value):
                return None
            instances[id(value)] = value
            return id(value)

    Collector(io.BytesIO()).dump(root)
    return list(instances.values())


def dump_external(instance: Any, embedded_objects: list[Any]) -> bytes:
    """Serialize `instance` with a placeholder for each of `embedded_objects`."""
    import skops.io

    placeholders = [[index] for index in range(len(embedded_objects))]
    return skops.io.dumps((placeholders, _substitute(instance, embedded_objects, placeholders)))


def load_external(data: bytes, embedded_objects: list[Any], trusted: Collection[str]) -> Any:
    """The inverse of `dump_external`. skops preserves the identity of the placeholders."""
    placeholders, instance = load_skops(data, trusted)
    return _substitute(instance, placeholders, embedded_objects)


def load_skops(data: bytes, trusted: Collection[str]) -> Any:
    import skops.io

    return skops.io.loads(data, trusted=[*DEFAULT_TRUSTED_TYPES, *trusted])


def list_type_names(data: bytes) -> list[str]:
    """Return the types in a skops file that skops does not trust by default, importing none of them."""
    import skops.io

    return skops.io.get_untrusted_types(data=data)


def check_trusted(type_names: Collection[str], trusted: Collection[str]) -> None:
    if untrusted := set(type_names).difference(DEFAULT_TRUSTED_TYPES, trusted):
        raise UntrustedTypesError(sorted(untrusted))


def _substitute(root: Any, old_objects: list[Any], new_objects: list[Any]) -> Any:
    memo = {id(old): new for old, new in zip(old_objects, new_objects, strict=True)}
    return copy.deepcopy(root, memo) if memo else root
