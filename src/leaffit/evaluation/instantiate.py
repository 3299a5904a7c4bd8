"""Builds objects from configs, with Hydra's `_target_`, `_args_` and `_partial_`.

Hydra's `instantiate` converts the config to OmegaConf and back, which takes longer than a small fit.
"""

import logging
from functools import cache, partial
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate

# Hydra logs a failed import before it raises the same text.
logging.getLogger("hydra.utils").disabled = True
locate_target = cache(get_object)
RESERVED_KEYS = ("_target_", "_args_", "_partial_", "_recursive_", "_convert_")


def instantiate_config(config: Any) -> Any:
    """Instantiate `config` as ``hydra.utils.instantiate(config, _convert_="all")`` does."""
    if isinstance(config, list):
        return [instantiate_config(item) for item in config]
    if not isinstance(config, dict):
        return config
    if "_recursive_" in config or "_convert_" in config:
        return _instantiate_with_hydra(config)
    if "_target_" not in config:
        return {key: instantiate_config(value) for key, value in config.items()}
    keyword_arguments = {
        key: instantiate_config(value) for key, value in config.items() if key not in RESERVED_KEYS
    }
    call = partial(
        locate_target(config["_target_"]), *instantiate_config(config.get("_args_", [])), **keyword_arguments
    )
    return call if config.get("_partial_") else call()


def _instantiate_with_hydra(config: dict[str, Any]) -> Any:
    try:
        return instantiate({"_convert_": "all"} | config)
    except InstantiationException as error:
        # Callers handle the target's own exception types.
        raise error.__cause__ or error from None
