"""Turns a command line in Hydra's grammar into requests.

Hydra's own multirun composes the whole config twice per setting, at 120 ms each. Here it is
composed once, and sweeps over methods, data sets and their parameters are left as lists for the planner.
"""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import iter_config_items
from leaffit.messages import make_unknown_name_error
from leaffit.runner.config.overrides import KEY_ALIASES, ParsedOverride, merge_repeated_keys, parse_override
from leaffit.runner.config.repository import CONFIG_GROUPS, ConfigRepository, resolve_interpolations
from leaffit.runner.config.schema import RootConfig, validate_root_config
from leaffit.store.setting_format import format_override_value

_PLANNED_GROUPS = ("experiment", "method", "dataset", "protocol")


@dataclass(frozen=True)
class Request:
    """A validated root config, with the overrides and the config repository that produced it."""

    config_repository: ConfigRepository
    root_config: RootConfig
    overrides: list[ParsedOverride]

    @property
    def output_directory(self) -> Path:
        """The output directory."""
        return Path(self.root_config.output).expanduser()

    @property
    def score_overrides(self) -> list[str]:
        """The overrides that make a run differ from its suite's definition."""
        # A search that search.timeout stopped continues in the same result directory.
        excluded_keys = ("suite", "experiment", "suite.experiments", "search.timeout")
        return [
            override.text
            for override in self.overrides
            if override.affects_scores and override.key not in excluded_keys
        ]

    def get_group_choices(self, key: str) -> list[Any]:
        """Return the values given for `key`, or an empty list."""
        return next((override.values for override in reversed(self.overrides) if override.key == key), [])

    def get_value_overrides(self, group: str) -> dict[str, Any]:
        """Return the single-valued overrides inside `group`, keyed by their path in it."""
        group_overrides = (
            override
            for override in self.overrides
            if override.key.startswith(f"{group}.") and len(override.values) == 1
        )
        return {override.key.partition(".")[2]: override.values[0] for override in group_overrides}

    @property
    def grid(self) -> dict[str, list[Any]]:
        """The swept keys inside groups, with their values."""
        return {
            override.key: override.values
            for override in self.overrides
            if "." in override.key and len(override.values) > 1
        }


def parse_requests(
    texts: list[str], multirun: bool, config_dir: Path | None, allow_hydra: bool = False
) -> list[Request]:
    """Parse and validate the overrides of a command line.

    Parameters
    ----------
    texts : list of str
        Overrides in Hydra's grammar.
    multirun : bool
        Whether a key may have several values.
    config_dir : Path or None
        The user's config directory.
    allow_hydra : bool, default=False
        Whether Hydra will be called, and so apply the ``hydra`` overrides.

    Returns
    -------
    list of Request
        One per combination of the swept keys that the planner does not expand.
    """
    repository = ConfigRepository(config_dir)
    overrides = merge_repeated_keys([parse_override(repository, text, multirun) for text in texts])
    if not allow_hydra:
        _reject_hydra_overrides(overrides)
    has_methods_only = all(override.key != "experiment" for override in overrides) and any(
        override.key == "method" for override in overrides
    )

    def expand_sweep(override: ParsedOverride) -> list[ParsedOverride]:
        in_grid = has_methods_only and "." in override.key and override.group in _PLANNED_GROUPS
        if len(override.values) == 1 or override.key in ("experiment", "method", "dataset") or in_grid:
            return [override]
        prefix = override.text[: len(override.text) - len(override.text.lstrip("+"))]
        return [
            ParsedOverride(override.key, [value], f"{prefix}{override.key}={format_override_value(value)}")
            for value in override.values
        ]

    requests = [
        _compose_request(repository, list(combination))
        for combination in itertools.product(*map(expand_sweep, overrides))
    ]
    paths = [path for request in requests if (path := request.root_config.predictions_path)]
    if len(set(paths)) < len(paths):
        raise UserError(
            "the sweep repeats the command, which would overwrite predictions_path; run each separately"
        )
    return requests


def _reject_hydra_overrides(overrides: list[ParsedOverride]) -> None:
    for override in overrides:
        if override.group == "hydra":
            raise UserError(f"{override.text} has no effect: Hydra's options need -m and hydra/launcher=NAME")


def _compose_request(repository: ConfigRepository, overrides: list[ParsedOverride]) -> Request:
    for override in overrides:
        for name in override.values if override.key in CONFIG_GROUPS else ():
            repository.get_config_path(override.key, name)
    root_overrides = [override for override in overrides if override.group not in (*_PLANNED_GROUPS, "hydra")]
    try:
        config = repository.compose_config([override.text for override in root_overrides])
    except UserError:
        _raise_for_unknown_key(repository, overrides, root_overrides)
        raise
    return Request(
        repository, validate_root_config(resolve_interpolations("config", config, **config)), overrides
    )


def _raise_for_unknown_key(
    repository: ConfigRepository, overrides: list[ParsedOverride], root_overrides: list[ParsedOverride]
) -> None:
    config = repository.compose_config(
        [override.text for override in root_overrides if override.key in CONFIG_GROUPS]
    )
    valid_keys = [*CONFIG_GROUPS, *KEY_ALIASES, *(path for path, _ in iter_config_items(config))]
    selected_configs = [
        (override.key, name)
        for override in overrides
        if override.key in ("method", "dataset")
        for name in override.values
    ]
    group_keys = [
        f"{group}.{key}"
        for group, name in [*selected_configs, ("protocol", "cv")]
        for key in repository.load_config(group, name)
    ]
    for override in root_overrides:
        if override.key.startswith("search.") and not config.get("search"):
            raise UserError(f"{override.key} needs a search; add search=tpe or search=random")
        if override.key not in valid_keys and not override.text.startswith("+"):
            without_group = [path for path in (*group_keys, *valid_keys) if path.endswith(f".{override.key}")]
            raise make_unknown_name_error("option", override.key, without_group or [*valid_keys, *group_keys])
