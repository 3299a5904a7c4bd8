"""Checks configs against the functions and classes that they name."""

import inspect
import re
from typing import Any

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import iter_config_items
from leaffit.evaluation.instantiate import RESERVED_KEYS, locate_target
from leaffit.messages import find_closest_name, require_known_names

_MIN_TYPO_SIMILARITY = 0.88
_RESERVED_KEY_TYPES = {"_target_": str, "_args_": list, "_partial_": bool, "_recursive_": bool}


def check_arguments(config: dict[str, Any], context: str) -> None:
    """Import every `_target_` in the config, and refuse arguments that it does not take."""
    for block in [config, *(value for _, value in iter_config_items(config))]:
        if isinstance(block, dict) and "_target_" in block:
            _check_reserved_keys(block, context)
            names = [key for key in block if key not in RESERVED_KEYS]
            _check_parameter_names(names, _import_target(block["_target_"], context), context)


def _check_reserved_keys(block: dict[str, Any], context: str) -> None:
    require_known_names(
        "key", [key for key in block if re.fullmatch("_.*_", str(key))], RESERVED_KEYS, context
    )
    for key, expected_type in _RESERVED_KEY_TYPES.items():
        if key in block and not isinstance(block[key], expected_type):
            raise UserError(f"{key} in {context} must be a {expected_type.__name__}; got {block[key]!r}")
    require_known_names(
        "_convert_", [block.get("_convert_", "all")], ("none", "partial", "object", "all"), context
    )


def _check_parameter_names(names: list[str], target: Any, context: str) -> None:
    accepted = inspect.signature(target).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        return require_known_names("parameter", names, accepted, context)
    # Boosting libraries take any keyword and ignore those they do not know, so near misses count as typos.
    inherited = (inspect.signature(base.__init__).parameters for base in getattr(target, "__mro__", ()))
    declared = sorted(set(accepted).union(*inherited))
    near_matches = [name for name in names if find_closest_name(name, declared, _MIN_TYPO_SIMILARITY)]
    return require_known_names("parameter", near_matches, declared, context)


def _import_target(target: str, context: str) -> Any:
    try:
        return locate_target(target)
    except (ImportError, ValueError) as error:
        raise UserError(f"cannot import {target} for {context}: {error.__cause__ or error}") from None
