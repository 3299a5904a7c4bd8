"""Refuses overrides that are valid, but that nothing in the planned experiments would read."""

from collections.abc import Iterable

from leaffit.errors import UserError
from leaffit.runner.config.request import Request

UNUSED_PROTOCOL_OPTIONS: dict[str, tuple[str, ...]] = {"all": ("folds",), "given": ("folds", "repeats")}


def reject_overrides(request: Request, key: str, reason: str) -> None:
    """Raise UserError, giving `reason`, if the request overrides `key` or a key below it."""
    for override in request.overrides:
        if override.is_under(key):
            raise UserError(f"{override.text} has no effect: {reason}")


def affects_training(key: str, is_tuned: bool) -> bool:
    """Return whether the override of `key` can change a model that is fitted on all rows."""
    group, option, *_ = *key.split("."), "kind"  # protocol=NAME selects a kind.
    if group != "protocol":
        return group in ("method", "dataset")
    return option == "seed" or (is_tuned and option in ("kind", "inner_folds", "metric"))


def require_protocol_options_used(request: Request, kinds: Iterable[str]) -> None:
    """Raise UserError for an overridden protocol option that none of the protocol `kinds` reads."""
    kinds = sorted(set(kinds))
    for option in ("folds", "repeats"):
        if kinds and all(option in UNUSED_PROTOCOL_OPTIONS.get(kind, ()) for kind in kinds):
            reason = f"protocol {' and '.join(kinds)} has fixed splits; protocol=cv cross-validates"
            reject_overrides(request, f"protocol.{option}", reason)


def require_suite_variables_used(request: Request, config_text: str) -> None:
    """Raise UserError for an overridden suite variable that `config_text` does not interpolate."""
    for path in request.get_value_overrides("suite"):
        name = path.partition(".")[0]
        is_interpolated = any(f"${{suite.{name}{end}" in config_text for end in "}.[")
        if name not in ("demo", "experiments") and not is_interpolated:
            reject_overrides(request, f"suite.{name}", f"no selected block uses ${{suite.{name}}}")
