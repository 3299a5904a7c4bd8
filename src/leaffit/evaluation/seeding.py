"""Passes the job's seed to every part of an estimator whose config does not fix one."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from leaffit.evaluation.instantiate import locate_target

_SEED_PARAMETERS = ("random_state", "random_seed", "seed")


def add_seeds(config: Any, seed: int) -> Any:
    """Return a copy of `config` with ``random_state`` set in each ``_target_`` that accepts it.

    Parameters
    ----------
    config : dict, list or scalar
        An estimator's config. A seed that it specifies is kept.
    seed : int
        The job's seed. It is added to an integer default, so that 0 gives the constructor's default model.

    Examples
    --------
    >>> add_seeds({"_target_": "sklearn.linear_model.Perceptron"}, 3)["random_state"]
    3
    """
    if isinstance(config, list):
        return [add_seeds(item, seed) for item in config]
    if not isinstance(config, dict):
        return config
    config = {key: add_seeds(value, seed) for key, value in config.items()}
    if "_target_" not in config or any(config.get(name) is not None for name in _SEED_PARAMETERS):
        return config
    defaults = _get_defaults(config["_target_"])
    if "random_state" not in list(defaults)[len(config.get("_args_", [])) :]:
        return config
    # scikit-learn's splitters reject a seed unless they shuffle.
    is_splitter = hasattr(locate_target(config["_target_"]), "get_n_splits")
    if is_splitter and not config.get("shuffle", defaults.get("shuffle", True)):
        return config
    default = config.get("random_state", defaults["random_state"])
    return config | {"random_state": seed + default if isinstance(default, int) else seed}


@cache
def _get_defaults(target: str) -> Mapping[str, Any]:
    try:
        parameters = inspect.signature(locate_target(target)).parameters
    except ValueError:  # Some built-in callables have no signature.
        return {}
    return {name: parameter.default for name, parameter in parameters.items()}
