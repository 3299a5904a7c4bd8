"""The validated `dataset.*` settings that assign roles and types to columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, get_args

from leaffit.data.dataset import Task
from leaffit.errors import UserError
from leaffit.messages import require_known_names


@dataclass(frozen=True)
class ColumnSettings:
    """Column roles and parsing overrides. docs/data.md describes each field."""

    target: tuple[str, ...] = ()
    task: Task | None = None
    label_separator: str | None = None
    text: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    ignore_case: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_format: str | None = None

    def __post_init__(self) -> None:
        for setting, choices in (("task", get_args(Task)), ("decimal", ("point", "comma"))):
            value = getattr(self, setting)
            if value is not None and value not in choices:
                raise UserError(f"dataset.{setting} must be one of {', '.join(choices)}, not {value!r}.")
        if len(self.time) > 1:
            raise UserError("dataset.time takes one column.")

    @classmethod
    def from_config(cls, **config: Any) -> "ColumnSettings":
        """Validate Hydra's values. A scalar may stand for a list, and a number for a name."""
        defaults = {field.name: field.default for field in fields(cls)}
        require_known_names("data set argument", config, defaults)
        for setting, value in config.items():
            is_list = isinstance(value, Iterable) and not isinstance(value, str)
            if isinstance(value, Mapping) or (
                defaults[setting] != () and (is_list or isinstance(value, bool))
            ):
                expected = "a value or a list" if defaults[setting] == () else "a string"
                raise UserError(f"dataset.{setting} must be {expected}; got {value!r}.")
        values: dict[str, Any] = {
            setting: _to_string_tuple(value) if defaults[setting] == () else str(value)
            for setting, value in config.items()
            if value is not None
        }
        return cls(**values)


def _to_string_tuple(value: object) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(str(item) for item in value)
    return (str(value),)
