"""Parses single overrides in Hydra's grammar."""

import itertools
import re
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString
from hydra.errors import HydraException

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import DELETE
from leaffit.runner.config.repository import CONFIG_GROUPS, ConfigRepository
from leaffit.runner.config.schema import RUNTIME_GROUPS
from leaffit.store.setting_format import quote_text

KEY_ALIASES = {"train_share": "protocol.train_share"}
_MAX_SWEEP_VALUES = 1_000_000
_NON_ASCII_WORD = re.compile(r"[^\[\]{},:]*[^\x00-\x7f][^\[\]{},:]*")


@dataclass(frozen=True)
class ParsedOverride:
    """One parsed override.

    Attributes
    ----------
    key : str
        The dotted key, with aliases expanded.
    values : list
        Several values for a sweep, one otherwise, or ``[DELETE]`` for ``~key``.
    text : str
        The override in Hydra's grammar.
    """

    key: str
    values: list[Any]
    text: str

    @property
    def group(self) -> str:
        """The first component of `key`."""
        return re.split(r"[./]", self.key)[0]

    @property
    def affects_scores(self) -> bool:
        """Whether this override can change a score."""
        return self.group not in RUNTIME_GROUPS

    def is_under(self, key: str) -> bool:
        """Return whether this override sets `key` or a key below it."""
        return self.key == key or self.group == key or self.key.startswith(f"{key}.")


def expand_key_alias(key: str) -> str:
    """Return the full key for a key in `KEY_ALIASES`, and any other key unchanged."""
    return KEY_ALIASES.get(key, key)


def quote_override(text: str, multirun: bool) -> str:
    """Quote values that Hydra's lexer accepts only in quotes, such as a non-ASCII path or a comma."""
    key, equals, value = text.partition("=")
    if not equals or _try_parse_override(text) is not None:
        return text
    with_quoted_words = f"{key}={_NON_ASCII_WORD.sub(lambda word: quote_text(word[0]), value)}"
    if (multirun or value.startswith("[")) and _try_parse_override(with_quoted_words) is not None:
        return with_quoted_words
    return f"{key}={quote_text(value)}"


def _unquote_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquote_value(item) for item in value]
    if isinstance(value, dict):
        return {key: _unquote_value(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _try_parse_override(text: str) -> Override | None:
    try:
        return OverridesParser.create().parse_overrides([text])[0]
    except HydraException:
        return None


def parse_override(repository: ConfigRepository, text: str, multirun: bool) -> ParsedOverride:
    text = quote_override(text, multirun)
    override = _try_parse_override(text)
    if override is None:
        groups = [group for group in CONFIG_GROUPS if text in repository.list_options(group)]
        example = f"{groups[0]}={text}" if groups else "key=value"
        raise UserError(f"cannot read {text!r}; overrides look like {example}")
    key = expand_key_alias(override.key_or_group)
    _check_syntax(override, text)
    if not override.is_sweep_override():
        return ParsedOverride(key, [DELETE if override.is_delete() else override.value()], text)
    if not multirun:
        raise UserError(f"{text} has several values; add -m to sweep them, or quote the value")
    if override.is_interval_sweep():
        raise UserError(f"{text} is not a grid; list the values, or use search=tpe")
    sweep = override.value()
    if isinstance(sweep, Glob):
        values = sweep.filter(repository.list_options(key) if key in CONFIG_GROUPS else [])
    else:
        values = list(itertools.islice(override.sweep_iterator(_unquote_value), _MAX_SWEEP_VALUES + 1))
    if not 0 < len(values) <= _MAX_SWEEP_VALUES:
        raise UserError(f"{text} must give from 1 to {_MAX_SWEEP_VALUES:,} values")
    return ParsedOverride(key, values, text)


def _check_syntax(override: Override, text: str) -> None:
    """Refuse the forms of Hydra's grammar that the planner does not implement."""
    key = override.key_or_group
    if key.startswith("hydra"):
        return
    if override.package is not None:
        raise UserError(f"{text} has no effect: a config cannot be moved to another package with @")
    if "/" in key:
        raise UserError(f"{text} names no config group; write keys with dots, as in {key.replace('/', '.')}")
    if override.is_delete() and key in CONFIG_GROUPS:
        raise UserError(f"{text} deletes a config group; omit it, or select another with {key}=NAME")
    if override.is_delete() and "=" in text:
        raise UserError(f"{text} deletes a key, so it takes no value; write ~{key}")


def merge_repeated_keys(overrides: list[ParsedOverride]) -> list[ParsedOverride]:
    """Keep the last override of each key, and refuse two that disagree about what is scored."""
    for first, second in itertools.combinations(overrides, 2):
        if not first.affects_scores:
            continue
        if first.key == second.key and first.values != second.values:
            raise UserError(f"{first.text} conflicts with {second.text}; give one, or sweep with -m KEY=A,B")
        replaces_parent = "." in second.key and first.key.startswith(f"{second.key}.")
        if replaces_parent or _is_fixed_and_tuned(first, second) or _is_fixed_and_tuned(second, first):
            raise UserError(f"{first.text} conflicts with {second.text}; give one of them")
    return list({override.key: override for override in overrides}.values())


def _is_fixed_and_tuned(fixed: ParsedOverride, tuned: ParsedOverride) -> bool:
    space_keys = [fixed.key.replace("method.", f"method.{space}.", 1) for space in ("tune", "search")]
    return (
        fixed.key.startswith("method.") and tuned.key in space_keys and tuned.values[0] not in (None, DELETE)
    )
