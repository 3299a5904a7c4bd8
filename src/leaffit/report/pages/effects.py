"""The layout of the plot of all effects, which the templates draw as SVG so that its text scales."""

import math
from typing import NamedTuple

from leaffit.report.pages.contents import Record

MAX_DISTANCE = 1.0
_TICK_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_MAX_TICK_INTERVALS = 6
_MARGIN_PERCENT = 4


class OrientedEffect(NamedTuple):
    """An effect, its interval and the claimed range, as distances from no effect in the claimed direction."""

    low: float
    value: float
    high: float
    claimed_low: float
    claimed_high: float


class EffectAxis(NamedTuple):
    """The axis of oriented effects, from the first tick to the last."""

    ticks: list[float]

    def get_position(self, value: float) -> str:
        """Return the position of `value`, clipped to the axis, as a percentage of the plot's width."""
        fraction = min(max((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0), 1)
        return f"{_MARGIN_PERCENT + fraction * (100 - 2 * _MARGIN_PERCENT):.2f}%"


def orient_effect(claim: Record) -> OrientedEffect | None:
    """Return the claim's effect on the common axis, or None if it lacks `effect`, `no_effect` or `claimed`.

    Examples
    --------
    >>> orient_effect(dict(effect="0.75", low="0.5", high="1.25", no_effect="1", claimed=[None, 0.5]))
    OrientedEffect(low=-0.25, value=0.25, high=0.5, claimed_low=0.5, claimed_high=inf)
    """
    min_claimed, max_claimed = claim["claimed"]
    if not (claim["effect"] and claim["no_effect"]) or min_claimed is max_claimed is None:
        return None
    no_effect = float(claim["no_effect"])
    is_decrease = min_claimed is None or (max_claimed is not None and max_claimed <= no_effect)

    def orient(number: str | float) -> float:
        return no_effect - float(number) if is_decrease else float(number) - no_effect

    low, high = sorted(orient(claim[key] or claim["effect"]) for key in ("low", "high"))
    claimed_low, claimed_high = sorted(math.inf if end is None else orient(end) for end in claim["claimed"])
    return OrientedEffect(low, orient(claim["effect"]), high, claimed_low, claimed_high)


def create_axis(claims: list[Record]) -> EffectAxis | None:
    """Return an axis that covers 0 and the intervals up to `MAX_DISTANCE`; None if there is no effect."""
    effects = filter(None, map(orient_effect, claims))
    values = [value for effect in effects for value in (effect.low, effect.value, effect.high)]
    if not values:
        return None
    low, high = max(min(*values, 0), -MAX_DISTANCE), min(max(*values, 0), MAX_DISTANCE)
    # Both sides of 0 stay visible, whichever way the effects point.
    indices = {
        step: range(min(math.floor(low / step), -1), max(math.ceil(high / step), 1) + 1)
        for step in _TICK_STEPS
    }
    step = next(step for step in _TICK_STEPS if len(indices[step]) <= _MAX_TICK_INTERVALS + 1)
    return EffectAxis([round(index * step, 2) for index in indices[step]])


def format_effect(claim: Record) -> str:
    """Return the effect and its interval to three decimals, or an empty string."""
    value, *ends = (f"{float(claim[key]):.3f}" if claim[key] else "" for key in ("effect", "low", "high"))
    return f"{value} [{', '.join(ends)}]" if all(ends) else value


def format_claimed_range(claim: Record) -> str:
    """Return a clause on the range that the claim asserts, to follow its measure, or an empty string."""
    match claim["claimed"]:
        case [None, None]:
            return ""
        case [None, high]:
            return f"; the claim needs less than {high:.3g}"
        case [low, None]:
            return f"; the claim needs more than {low:.3g}"
    return "; the claim needs {:.3g} to {:.3g}".format(*claim["claimed"])
