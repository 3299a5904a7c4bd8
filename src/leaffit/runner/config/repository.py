"""Finds and reads the built-in configs and those in the user's --config-dir."""

import copy
import json
import re
import shlex
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import iter_config_items
from leaffit.messages import collapse_whitespace, find_closest_name, make_unknown_name_error
from leaffit.runner.config.import_path import extend_import_path
from leaffit.store.project_root import PROJECT_ROOT

BUILTIN_CONFIG_DIRECTORY = PROJECT_ROOT / "conf"
CONFIG_GROUPS = ("experiment", "method", "dataset", "protocol", "suite", "execution", "search")


class ConfigRepository:
    """The options of every config group. Construction adds the user's directories to ``sys.path``.

    Parameters
    ----------
    user_directory : Path, optional
        The value of ``--config-dir``.
    """

    def __init__(self, user_directory: Path | None = None) -> None:
        self.user_directory = user_directory and user_directory.resolve()
        self._files = {group: _find_options(BUILTIN_CONFIG_DIRECTORY / group) for group in CONFIG_GROUPS}
        self._config_cache: dict[Path, dict[str, Any]] = {}
        self._loading: set[Path] = set()
        if self.user_directory:
            self._add_user_configs(self.user_directory)
        extend_import_path(self.user_directory)

    def list_options(self, group: str) -> list[str]:
        """Return the sorted option names of `group`."""
        return sorted(self._files[group])

    def get_config_path(self, group: str, name: object) -> Path:
        """Return the YAML file of an option, or raise UserError if there is none."""
        if isinstance(name, list | dict):
            raise UserError(f"{group} takes one name; got {name!r}. For several, use -m {group}=A,B")
        if name not in self._files[group]:
            if group == "dataset" and Path(str(name)).suffix:
                raise UserError(f"to read a file, say dataset=file {shlex.quote(f'dataset.path={name}')}")
            if not find_closest_name(name, self._files[group], min_similarity=0.6):
                raise UserError(
                    f"unknown {group} {name!r}; `leaffit list` has the names, and your own need --config-dir"
                )
            raise make_unknown_name_error(group, name, self._files[group])
        return self._files[group][str(name)]

    def is_builtin(self, group: str, name: str) -> bool:
        """Return whether the option is built in."""
        return self.get_config_path(group, name).is_relative_to(BUILTIN_CONFIG_DIRECTORY)

    def find_report_script(self, experiment: str) -> Path | None:
        """Return the report script of `experiment`, or None."""
        if experiment not in self._files["experiment"]:
            return None
        config_directory = (
            BUILTIN_CONFIG_DIRECTORY
            if self.user_directory is None or self.is_builtin("experiment", experiment)
            else self.user_directory
        )
        candidates = (
            root / "experiments" / f"{experiment}.py" for root in (config_directory.parent, config_directory)
        )
        return next((script for script in candidates if script.exists()), None)

    def load_config(self, group: str, name: object) -> dict[str, Any]:
        """Return a copy of one option's config, with interpolations unresolved."""
        path = self.get_config_path(group, name)
        if path not in self._config_cache:
            if path in self._loading:
                raise UserError(f"{path} includes itself through a `defaults` list")
            self._loading.add(path)
            try:
                self._config_cache[path] = self._merge_defaults(group, str(name), _read_yaml(path))
            finally:
                self._loading.remove(path)
        return copy.deepcopy(self._config_cache[path])

    def compose_config(self, overrides: list[str], name: str = "config") -> dict[str, Any]:
        """Compose the primary config `name` with Hydra, as plain containers."""
        searchpath_overrides = (
            [f"hydra.searchpath=[{json.dumps(f'file://{self.user_directory}', ensure_ascii=False)}]"]
            if self.user_directory
            else []
        )
        try:
            with initialize_config_dir(str(BUILTIN_CONFIG_DIRECTORY), version_base="1.3"):
                return _to_container(compose(name, [*searchpath_overrides, *overrides]))
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise UserError(collapse_whitespace(error)) from None

    def _merge_defaults(self, group: str, name: str, config: dict[str, Any]) -> dict[str, Any]:
        # Hydra takes 60 ms a config and a suite has over a hundred, so lists of siblings are merged here.
        defaults = config.pop("defaults", [])
        if not defaults:
            return config
        if not all(
            entry == "_self_" or (isinstance(entry, str) and entry in self._files[group])
            for entry in defaults
        ):
            composed, base = self.compose_config([f"{group}={name}"]), self.compose_config([])
            if outside_keys := [key for key in composed if key != group and composed[key] != base.get(key)]:
                raise UserError(
                    f"{self.get_config_path(group, name)} sets `{outside_keys[0]}`, "
                    f"which is outside `{group}`; "
                    "set it in an experiment's block or on the command line"
                )
            return composed.get(group, {})
        order = defaults if "_self_" in defaults else [*defaults, "_self_"]
        return _to_container(
            OmegaConf.merge(
                *(config if entry == "_self_" else self.load_config(group, entry) for entry in order)
            )
        )

    def _add_user_configs(self, user_directory: Path) -> None:
        if not user_directory.is_dir():
            raise UserError(f"--config-dir {user_directory} is not a directory")
        if not any((user_directory / group).is_dir() for group in (*CONFIG_GROUPS, "hydra")):
            hint = (
                f"did you mean {user_directory / 'conf'}?"
                if (user_directory / "conf").is_dir()
                else "put your configs in one"
            )
            raise UserError(
                f"--config-dir {user_directory} has no subdirectory such as method/ or experiment/; {hint}"
            )
        for group in CONFIG_GROUPS if user_directory != BUILTIN_CONFIG_DIRECTORY else ():
            for name, path in _find_options(user_directory / group).items():
                if name in self._files[group]:
                    raise UserError(f"{path} has the name of a builtin {group}; rename it")
                self._files[group][name] = path


def resolve_interpolations(group: str, config: dict[str, Any], **context: Any) -> dict[str, Any]:
    """Resolve the interpolations of `config` against `context`, and refuse missing mandatory values."""
    config_text = repr(config)
    if MISSING in config_text:
        _require_mandatory_values(group, config)
    if "${" not in config_text:
        return config
    try:
        return _to_container(OmegaConf.create({group: config, **context})[group], resolve=True)
    except OmegaConfBaseException as error:
        if match := re.search(r"Interpolation key '(suite\.[^']+)' not found", str(error)):
            raise UserError(
                f"the {group} needs {match[1]}, which the selected suite lacks; set suite=NAME"
            ) from None
        raise UserError(collapse_whitespace(error)) from None


def _require_mandatory_values(group: str, config: dict[str, Any]) -> None:
    prefix = {"config": "", "tune": "method.tune."}.get(group, f"{group}.")
    for path, value in iter_config_items(config, prefix):
        # In a list such as dataset.missing, ??? is a value of the user's data.
        is_data = group == "dataset" and path.rpartition(".")[2].isdigit()
        if value == MISSING and not is_data:
            raise UserError(f"{path} is mandatory (???) and has no value; set {path}=VALUE")


def _find_options(directory: Path) -> dict[str, Path]:
    return {
        path.relative_to(directory).with_suffix("").as_posix(): path for path in directory.rglob("*.yaml")
    }


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        config = _to_container(OmegaConf.load(path))
    except (yaml.YAMLError, OmegaConfBaseException, OSError, UnicodeError) as error:
        raise UserError(f"cannot read {path}: {collapse_whitespace(error)}") from None
    if not isinstance(config, dict):
        raise UserError(f"{path} must hold `key: value` lines, not a list")
    return config


def _to_container(config: Any, resolve: bool = False) -> Any:
    return OmegaConf.to_container(config, resolve=resolve)
