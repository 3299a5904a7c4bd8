"""Formats the `setting` column, whose values are written as they are typed in an override."""

import re
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

NESTED_TAG = {"tuning": "nested"}


def format_setting(values: dict[str, Any]) -> str:
    return ",".join(
        f"{name}={value if isinstance(value, str) else format_override_value(value)}"
        for name, value in values.items()
    )


def shorten_setting_names(keys: list[str]) -> list[str]:
    """Return grid keys without their group prefix, except where that would make two equal."""
    short_names = [key.partition(".")[2] for key in keys]
    return [
        name if short_names.count(name) == 1 else key for name, key in zip(short_names, keys, strict=True)
    ]


def format_override_value(value: Any) -> str:
    """Format `value` in Hydra's override grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(format_override_value, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{format_override_value(item)}' for key, item in value.items())}}}"
    if isinstance(value, str):
        is_bare_word = re.fullmatch(r"[A-Za-z_/][\w./-]*", value) and value.lower() not in (
            "null",
            "true",
            "false",
        )
        return value if is_bare_word else quote_text(value)
    return "null" if value is None else str(value).lower()


def quote_text(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
