"""Dotted paths into nested configs, such as `estimator.max_depth` or `steps.1.1.C`."""

import copy
import itertools
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from leaffit.errors import UserError


class Operation(Enum):
    """Override values that no config value can equal."""

    DELETE = "~"


DELETE = Operation.DELETE


def set_config_values(config: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of `config` with each path set to its value, or removed if the value is `DELETE`."""
    config = copy.deepcopy(config)
    for path, value in values.items():
        node: Any = config
        *parents, last = path.split(".")
        try:
            for part in parents:
                node = node[int(part) if isinstance(node, list) else part]
            key = int(last) if isinstance(node, list) else last
            if value is DELETE:
                del node[key]
            else:
                node[key] = copy.deepcopy(value)
        except (LookupError, TypeError, ValueError):
            if value is DELETE:
                raise UserError(f"cannot delete {path}: the config has no such key") from None
            raise UserError(f"cannot set {path}: the config has no block {'.'.join(parents)}") from None
    return config


def iter_config_items(node: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every path below `node` with its value, in pre-order."""
    if isinstance(node, dict | list):
        for name, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield f"{prefix}{name}", value
            yield from iter_config_items(value, f"{prefix}{name}.")


def flatten_config(config: dict[str, Any]) -> dict[str, Any]:
    """Return the leaves of `config`, keyed by dotted path."""
    return {
        path: value
        for path, value in iter_config_items(config)
        if not (value and isinstance(value, dict | list))
    }


def list_targets(config: Any) -> list[str]:
    """Return every ``_target_`` in `config`."""
    return [value for path, value in iter_config_items(config) if path.rpartition(".")[2] == "_target_"]


def expand_grid(grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Return the Cartesian product of `grid`, as one dictionary per point."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
