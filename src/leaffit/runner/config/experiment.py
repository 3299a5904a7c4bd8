"""Reads an experiment's config, and selects its blocks for a suite and the chosen data sets."""

from collections.abc import Callable
from dataclasses import replace
from types import NoneType
from typing import Any

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import iter_config_items, set_config_values
from leaffit.messages import require_known_names
from leaffit.runner.config.block import BlockConfig, ExperimentBlock, create_block, split_entry
from leaffit.runner.config.repository import resolve_interpolations
from leaffit.runner.config.request import Request

# Known only once the data is loaded, so they are escaped while an experiment is resolved.
_DEFERRED_INTERPOLATIONS = {name: rf"\${{data.{name}}}" for name in ("rows", "columns", "classes")}
_BLOCK_KEY_TYPES: dict[str, tuple[type, ...]] = {
    "methods": (list,),
    "datasets": (list,),
    "parameters": (dict,),
    "protocol": (str, dict),
    "grid": (dict, NoneType),
    "tag": (dict,),
    "staged": (bool, list),
    "probes": (list,),
    "alone": (bool,),
    "demo": (bool, dict),
}


def load_experiment_blocks(
    request: Request, name: str, is_compatible: Callable[[ExperimentBlock], bool]
) -> tuple[str, list[ExperimentBlock]]:
    """Return the title and blocks of experiment `name`, with the suite and the overrides applied.

    `is_compatible` returns whether a block can run on a data set selected on the command line.
    """
    config = request.config_repository.load_config("experiment", name)
    require_known_names(
        "experiment key", request.get_value_overrides("experiment"), dict(iter_config_items(config)), name
    )
    config = set_config_values(config, request.get_value_overrides("experiment"))
    unresolved_config = _format_active_config(config, request.root_config.suite.demo)
    config = resolve_interpolations(
        "experiment", config, suite=request.root_config.suite.to_dict(), data=_DEFERRED_INTERPOLATIONS
    )
    context = f"experiment {name}"
    require_known_names("key", config, ("title", "options", "blocks"), context)
    if not isinstance(config.get("blocks"), list) or not all(
        isinstance(entry, dict) for entry in config["blocks"]
    ):
        raise UserError(f"{context} needs `blocks`, a list of mappings with methods and datasets")
    for entry in config["blocks"]:
        _check_block_keys(entry, context)
    entries = [_apply_demo_keys(entry, request.root_config.suite.demo) for entry in config["blocks"]]
    entries = [entry for entry in entries if entry]
    if not entries:
        raise UserError(f"{context} has no block to run in this suite")
    if selected_names := request.get_group_choices("dataset"):
        entries = _assign_selected_datasets(
            entries, selected_names, lambda entry: is_compatible(create_block(request, entry, context))
        )
    for entry in entries[:1]:
        entry["methods"] = [*entry.get("methods", []), *request.get_group_choices("method")]
    blocks = [
        replace(create_block(request, entry, context), unresolved_config=unresolved_config)
        for entry in entries
    ]
    return config.get("title", name), blocks


def _check_block_keys(entry: BlockConfig, context: str) -> None:
    require_known_names("key", entry, _BLOCK_KEY_TYPES, context)
    for key, value in entry.items():
        if not isinstance(value, _BLOCK_KEY_TYPES[key]):
            expected = " or ".join(type_.__name__ for type_ in _BLOCK_KEY_TYPES[key] if type_ is not NoneType)
            raise UserError(f"`{key}` in {context} must be a {expected}; got {value!r}")
    if isinstance(entry.get("demo"), dict):
        _check_block_keys(entry["demo"], context)


def _format_active_config(config: dict[str, Any], is_demo: bool) -> str:
    """Format an unresolved experiment without the values that the suite replaces or leaves out."""
    entries = config.get("blocks")
    if not isinstance(entries, list):
        return repr(config)
    active = []
    for entry in entries:
        demo = entry.get("demo") if isinstance(entry, dict) else None
        if isinstance(demo, dict):
            entry = [entry.get("parameters"), entry | (demo if is_demo else {}) | {"demo": None}]
        active.append(None if is_demo and demo is False else entry)
    return repr(config | {"blocks": active})


def _apply_demo_keys(entry: BlockConfig, is_demo: bool) -> BlockConfig:
    demo = entry.pop("demo", {})
    if not is_demo:
        return entry
    if demo is False:
        return {}
    demo = {} if demo is True else demo
    return entry | demo | {"parameters": entry.get("parameters", {}) | demo.get("parameters", {})}


def _assign_selected_datasets(
    entries: list[BlockConfig], selected_names: list[str], is_compatible: Callable[[BlockConfig], bool]
) -> list[BlockConfig]:
    """Assign each selected data set to the blocks that list it, or else to the compatible ones.

    One that is compatible with none goes to the first block, whose validation reports the reason.
    """
    block_datasets: list[list[Any]] = [[] for _ in entries]
    for name in selected_names:
        matches = [
            [item for item in entry.get("datasets", []) if split_entry(item, "dataset")[0] == name]
            for entry in entries
        ]
        if not any(matches):
            matches = [[name] if is_compatible(entry | {"datasets": [name]}) else [] for entry in entries]
        for datasets, matched_datasets in zip(
            block_datasets, matches if any(matches) else [[name]], strict=False
        ):
            datasets += matched_datasets
    return [
        entry | {"datasets": datasets}
        for entry, datasets in zip(entries, block_datasets, strict=True)
        if datasets
    ]
