"""Builds blocks, from an experiment's entry or from the command line, and applies the overrides."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import DELETE
from leaffit.evaluation.protocol import CrossValidationConfig
from leaffit.messages import make_unknown_name_error, require_known_names
from leaffit.runner.config.dataset import DatasetConfig
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.overrides import KEY_ALIASES, expand_key_alias
from leaffit.runner.config.request import Request
from leaffit.runner.config.unused_overrides import (
    reject_overrides,
    require_protocol_options_used,
    require_suite_variables_used,
)

BlockConfig = dict[str, Any]
_INTERNAL_DATASET_KEYS = ("config", "shown_as")


@dataclass(frozen=True)
class ExperimentBlock:
    """Every method, on every data set, at every point of the grid.

    docs/extending.md describes the fields from `methods` to `alone`. The others serve
    `require_overrides_used`.

    Attributes
    ----------
    uses_selected_protocol : bool
        Whether ``protocol=NAME`` applies to this block.
    known_keys : frozenset of str
        The overridden method keys that this block has, and its data sets' keys.
    unresolved_config : str
        The experiment's config before interpolation.
    """

    methods: list[MethodConfig]
    datasets: list[DatasetConfig]
    protocol: dict[str, Any]
    grid: dict[str, list[Any]] = field(default_factory=dict)
    tag: dict[str, Any] = field(default_factory=dict)
    staged: bool | list[int] = False
    probes: list[dict[str, Any]] = field(default_factory=list)
    alone: bool = False
    uses_selected_protocol: bool = False
    known_keys: frozenset[str] = frozenset()
    unresolved_config: str = ""


def create_adhoc_block(request: Request) -> ExperimentBlock:
    """Create the block that ``method=`` and ``dataset=`` describe."""
    if not request.get_group_choices("method") or not request.get_group_choices("dataset"):
        data = "file" if "path" in request.get_value_overrides("dataset") else "NAME"
        raise UserError(f"say what to run: experiment=NAME, or method=NAME dataset={data}")
    for group in ("experiment", "suite"):
        reject_overrides(request, group, "it applies to experiments; add experiment=NAME")
    _require_reachable_keys(request)
    methods = [_load_method(request, name) for name in request.get_group_choices("method")]
    deletions = {
        key: value for key, value in request.get_value_overrides("method").items() if _is_deletion(key, value)
    }
    _require_parameters(deletions, methods)
    methods = [method.apply_overrides(request.get_value_overrides("method")) for method in methods]
    datasets = [
        _load_dataset_config(request, name).apply_overrides(request.get_value_overrides("dataset"))
        for name in request.get_group_choices("dataset")
    ]
    protocol = _load_protocol_config(request, next(iter(request.get_group_choices("protocol")), "auto"))
    require_protocol_options_used(request, request.grid.get("protocol.kind", [protocol["kind"]]))
    return ExperimentBlock(methods, datasets, protocol, _validate_grid(request.grid, "the command line"))


def require_overrides_used(request: Request, blocks: list[ExperimentBlock]) -> None:
    """Raise UserError for an override that applies to none of `blocks`."""
    _require_reachable_keys(request)
    known_keys = {key for block in blocks for key in block.known_keys}
    unmatched = {
        key: value
        for key, value in request.get_value_overrides("method").items()
        if f"method.{key}" not in known_keys
    }
    _require_parameters(unmatched, [method for block in blocks for method in block.methods])
    arguments = {key.partition(".")[2] for key in known_keys if key.startswith("dataset.")}
    require_known_names("data set argument", request.get_value_overrides("dataset"), arguments)
    if request.get_group_choices("protocol") and not any(block.uses_selected_protocol for block in blocks):
        raise UserError(
            f"protocol={request.get_group_choices('protocol')[0]} has no "
            "effect: it replaces cross-validation, "
            "which no selected block uses; set protocol.kind to change any block"
        )
    if request.get_group_choices("experiment"):
        reject_overrides(request, "suite.experiments", "experiment= selects what is run")
    require_protocol_options_used(request, [block.protocol["kind"] for block in blocks])
    require_suite_variables_used(request, " ".join(block.unresolved_config for block in blocks))


def _require_reachable_keys(request: Request) -> None:
    if request.root_config.search is None:
        reject_overrides(request, "method.search", "add search=tpe or search=random")
    for key in _INTERNAL_DATASET_KEYS:
        reject_overrides(request, f"dataset.{key}", "it is not an argument of the data set's loader")


def create_block(request: Request, entry: BlockConfig, context: str) -> ExperimentBlock:
    for key in ("methods", "datasets"):
        if not isinstance(entry.get(key), list) or not entry[key]:
            raise UserError(f"each block of {context} needs a list of {key}")
    methods = [_load_method(request, item, entry.get("parameters", {})) for item in entry["methods"]]
    _require_parameters(entry.pop("parameters", {}), methods, context)
    datasets = [_load_dataset_config(request, item) for item in entry["datasets"]]
    # protocol=NAME replaces cross-validation; blocks built on another protocol keep theirs.
    protocol = _load_protocol_config(request, entry.setdefault("protocol", "auto"))
    uses_selected_protocol = any(
        name == protocol["kind"] or protocol["kind"] in ("auto", "cv", "peers")
        for name in request.get_group_choices("protocol")
    )
    if protocol["kind"] in ("auto", "cv", "peers") and request.get_group_choices("protocol"):
        protocol = _load_protocol_config(request, request.get_group_choices("protocol")[0])
    arguments = request.get_value_overrides("dataset")
    return replace(
        ExperimentBlock(**entry),
        protocol=protocol,
        methods=[
            method.apply_overrides(request.get_value_overrides("method"), only_known=True)
            for method in methods
        ],
        datasets=[
            dataset.apply_overrides({key: arguments[key] for key in arguments if key in dataset.arguments})
            for dataset in datasets
        ],
        grid=_override_grid(request, _validate_grid(entry.get("grid") or {}, context)),
        uses_selected_protocol=uses_selected_protocol,
        known_keys=frozenset(
            [
                *(
                    f"method.{key}"
                    for key, value in request.get_value_overrides("method").items()
                    if _has_key(methods, key, value)
                ),
                *(f"dataset.{key}" for dataset in datasets for key in dataset.arguments),
            ]
        ),
    )


def _load_method(
    request: Request, entry: Any, block_parameters: dict[str, Any] | None = None
) -> MethodConfig:
    name, values = split_entry(entry, "method")
    method = MethodConfig.from_config(name, request.config_repository.load_config("method", name))
    renamed = {"label": values["name"]} if "name" in values else {}
    return method.apply_overrides(block_parameters or {}, only_known=True).apply_overrides(renamed | values)


def _load_dataset_config(request: Request, entry: Any) -> DatasetConfig:
    name, values = split_entry(entry, "dataset")
    config = request.config_repository.load_config("dataset", name)
    # A loader may find its data by `name`, so a new name is kept apart.
    display_name = values.pop("name", None)
    return DatasetConfig(name, config, display_name).apply_overrides(values)


def _load_protocol_config(request: Request, entry: Any) -> dict[str, Any]:
    name, values = split_entry({"name": "auto"} | entry if isinstance(entry, dict) else entry, "name")
    options = (
        request.config_repository.load_config("protocol", name)
        | values
        | request.get_value_overrides("protocol")
    )
    require_known_names("protocol option", options, (option.name for option in fields(CrossValidationConfig)))
    defaults = request.config_repository.load_config("protocol", "auto")
    return defaults | {key: value for key, value in options.items() if value is not DELETE}


def split_entry(entry: Any, key: str) -> tuple[str, dict[str, Any]]:
    """Split an entry into a config name and the values that it sets."""
    if not isinstance(entry, dict):
        return entry, {}
    if key not in entry:
        raise UserError(f"the entry {entry} must name its config, as in {{{key}: NAME, ...}}")
    return entry[key], {name: value for name, value in entry.items() if name != key}


def _validate_grid(grid: dict[str, Any], context: str) -> dict[str, list[Any]]:
    grid = {expand_key_alias(key): values for key, values in grid.items()}
    options = [f"protocol.{option.name}" for option in fields(CrossValidationConfig)]
    for key, values in grid.items():
        if not key.startswith(("method.", "dataset.")) and key not in options:
            raise make_unknown_name_error("grid key", key, [f"method.{key}", *KEY_ALIASES, *options], context)
        if not isinstance(values, list) or not values:
            raise UserError(f"the grid of {context} needs a list of values for {key}")
    return grid


def _require_parameters(values: dict[str, Any], methods: list[MethodConfig], context: str = "") -> None:
    for key, value in values.items():
        if not _has_key(methods, key, value):
            space, _, name = key.partition(".")
            if space in ("tune", "search") and _is_deletion(key, value):
                raise make_unknown_name_error(
                    f"`{space}` parameter",
                    name,
                    [path for method in methods for path in getattr(method, space)],
                    context,
                )
            names = {path.rpartition(".")[2] for method in methods for path in method.list_parameter_paths()}
            raise make_unknown_name_error("parameter", key, sorted(names), context)


def _has_key(methods: list[MethodConfig], key: str, value: Any) -> bool:
    if _is_deletion(key, value):
        return any(method.apply_overrides({key: value}, only_known=True) != method for method in methods)
    return any(method.find_parameter_paths(key) for method in methods)


def _is_deletion(key: str, value: Any) -> bool:
    return value is DELETE or (value is None and key.startswith(("tune.", "search.")))


def _override_grid(request: Request, grid: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Reduce each grid axis that the command line sets to that one value, since the grid is applied last."""
    grid = dict(grid)
    for grid_key in list(grid):
        group, _, path = grid_key.partition(".")
        for key, value in request.get_value_overrides(group).items():
            is_nested_match = group == "method" and (path.endswith(f".{key}") or key.endswith(f".{path}"))
            if (key == path or is_nested_match) and not key.startswith(("tune.", "search.")):
                grid[grid_key] = [value]
    return {key: values for key, values in grid.items() if values != [DELETE]}
