"""Formatting helpers for error messages."""

import difflib
from collections.abc import Iterable

from leaffit.errors import UserError


def find_closest_name(name: object, candidates: Iterable[object], min_similarity: float = 0.0) -> str | None:
    """Return the candidate most similar to `name`, or None if none reaches `min_similarity` (0 to 1)."""
    matches = difflib.get_close_matches(str(name), list(map(str, candidates)), n=1, cutoff=min_similarity)
    return matches[0] if matches else None


def make_unknown_name_error(
    kind: str, name: object, valid_names: Iterable[object], where: str = ""
) -> UserError:
    """Return a UserError for the invalid `name` of a `kind`, suggesting the closest of `valid_names`."""
    closest_name = find_closest_name(name, valid_names)
    hint = f"did you mean {closest_name!r}?" if closest_name else "it takes none"
    return UserError(f"unknown {kind} {name!r}{where and f' in {where}'}; {hint}")


def require_known_names(
    kind: str, names: Iterable[object], valid_names: Iterable[object], where: str = ""
) -> None:
    """Raise UserError for the first of `names` that is not in `valid_names`."""
    valid_names = list(valid_names)
    for name in names:
        if name not in valid_names:
            raise make_unknown_name_error(kind, name, valid_names, where)


def format_values(values: list[str], max_count: int = 5) -> str:
    """Quote and join the first few `values`, truncating each to 40 characters."""
    quoted = ", ".join(
        repr(value if len(value) <= 40 else value[:37] + "...") for value in values[:max_count]
    )
    return quoted if len(values) <= max_count else f"{quoted} and {len(values) - max_count:,} more"


def format_count(count: int, noun: str) -> str:
    """Format `count` and `noun`, with a plural s unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def collapse_whitespace(text: object) -> str:
    """Return `text` with each run of whitespace replaced by one space."""
    return " ".join(str(text).split())
