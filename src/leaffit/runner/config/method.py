"""A method's config, and how overrides change it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from omegaconf import MISSING

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import DELETE, iter_config_items, set_config_values
from leaffit.messages import require_known_names

_METADATA_KEYS = ("name", "label", "mark", "encode")
_SPACE_KEYS = ("tune", "search")
_MARKS = ("stated", "reconstructed", "ours", "library")


@dataclass(frozen=True)
class MethodConfig:
    """One option of ``conf/method/``.

    `parameters` is the estimator's config, and `config_name` the option's name before any renaming.
    docs/extending.md describes the other fields.
    """

    name: str
    label: str
    parameters: dict[str, Any]
    mark: str | None = None
    tune: dict[str, list[Any]] = field(default_factory=dict)
    search: dict[str, Any] = field(default_factory=dict)
    encode: bool | str | None = None
    config_name: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.parameters.get("_target_"), str):
            raise UserError(f"method {self.name} needs a _target_, such as sklearn.linear_model.Ridge")
        if not isinstance(self.tune, dict) or not all(
            isinstance(values, list) and values for values in self.tune.values()
        ):
            raise UserError(f"`tune` of method {self.name} must give a list of values for each parameter")
        if not isinstance(self.search, dict):
            raise UserError(f"`search` of method {self.name} must be a mapping; got {self.search!r}")
        if not isinstance(self.encode, bool | None) and self.encode != "neutral":
            raise UserError(f"`encode` of method {self.name} is {self.encode!r}; use true, false or neutral")
        require_known_names("mark", [] if self.mark is None else [self.mark], _MARKS, f"method {self.name}")

    @classmethod
    def from_config(cls, name: str, config: dict[str, Any]) -> "MethodConfig":
        """Split `config` into the reserved keys and the estimator's parameters."""
        reserved = {
            key: config[key] for key in (*_METADATA_KEYS, *_SPACE_KEYS) if config.get(key) is not None
        }
        parameters = {
            key: value for key, value in config.items() if key not in (*_METADATA_KEYS, *_SPACE_KEYS)
        }
        return cls(**{"name": name, "label": name, **reserved}, parameters=parameters, config_name=name)

    def list_parameter_paths(self) -> list[str]:
        """Return the dotted path of every fixed, tuned or searched parameter."""
        return list(
            dict.fromkeys(
                [*(path for path, _ in iter_config_items(self.parameters)), *self.tune, *self.search]
            )
        )

    def find_parameter_paths(self, key: str) -> list[str]:
        """Return `key` if the config has it at the top level, otherwise its paths in nested estimators."""
        if key in (*_METADATA_KEYS, *_SPACE_KEYS):
            return [key]
        space, _, subpath = key.partition(".")
        if space in _SPACE_KEYS:
            return [f"{space}.{path}" for path in self.find_parameter_paths(subpath)]
        paths = self.list_parameter_paths()
        return [key] if key in paths else [path for path in paths if path.endswith(f".{key}")]

    def apply_overrides(self, values: Mapping[str, Any], only_known: bool = False) -> "MethodConfig":
        """Return a copy with `values` set and removed from the tuning and search spaces.

        Keys that the config lacks are added, or skipped if `only_known` is true.
        """
        method = self
        for key, value in values.items():
            for path in method.find_parameter_paths(key) or ([] if only_known else [key]):
                method = method._set_value(path, value)
        return method

    def _set_value(self, path: str, value: Any) -> "MethodConfig":
        head, _, subpath = path.partition(".")
        if head in _METADATA_KEYS:
            if subpath or (head == "name" and value in (None, DELETE)):
                raise UserError(f"cannot set method.{path}: give method.{head} a single value")
            default: Any = self.name if head == "label" else None
            return replace(self, **{head: default if value in (None, DELETE) else value})
        if head in _SPACE_KEYS:
            is_removed = value in (None, DELETE)
            remaining = _remove_path(getattr(self, head), subpath) if subpath else {}
            space: Any = remaining if is_removed else remaining | {subpath: value} if subpath else value
            # Tuning supplies the value of a mandatory parameter.
            is_supplied = (
                head == "tune" and not is_removed and (subpath, MISSING) in iter_config_items(self.parameters)
            )
            parameters = (
                set_config_values(self.parameters, {subpath: DELETE}) if is_supplied else self.parameters
            )
            return replace(self, parameters=parameters, **{head: space})
        is_only_in_spaces = value is DELETE and path not in dict(iter_config_items(self.parameters))
        parameters = (
            self.parameters if is_only_in_spaces else set_config_values(self.parameters, {path: value})
        )
        return replace(
            self,
            parameters=parameters,
            tune=_remove_path(self.tune, path),
            search=_remove_path(self.search, path),
        )


def _remove_path(space: dict[str, Any], path: str) -> dict[str, Any]:
    return {key: value for key, value in space.items() if key != path and not key.startswith(f"{path}.")}
