"""Plots of estimates with their intervals, for the text experiments."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from leaffit.report.report import Report
from leaffit.report.statistics import Estimate


def plot_estimates(
    report: Report, axes: Axes, rows: Sequence[tuple[str, str, Estimate]], value_format: str = ".3f"
) -> None:
    """Draw one row per (label, method, estimate), so that no marker can hide another."""
    for index, (_, method, estimate) in enumerate(rows):
        style = report.get_style(method)
        axes.plot([estimate.low, estimate.high], [index, index], color=style["color"])
        axes.plot(estimate.value, index, color=style["color"], marker=style["marker"], ms=5)
        if np.isfinite(estimate.value):
            text = format(estimate.value, value_format)
            position = (estimate.value, index)
            axes.annotate(text, position, (0, 4), textcoords="offset points", ha="center", fontsize=6.5)
    axes.set_yticks(range(len(rows)), [label for label, _, _ in rows])
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.8)
    axes.margins(x=0.1)
    axes.grid(False, axis="y")


def plot_estimate_curves(report: Report, axes: Axes, curves: Mapping[str, Mapping[float, Estimate]]) -> None:
    """Draw a curve with error bars per method over fractions in [0, 1], with horizontal offsets."""
    for index, (method, estimates) in enumerate(curves.items()):
        if not estimates:
            continue
        style = report.get_style(method)
        positions = np.array(list(estimates)) + 0.014 * (index - (len(curves) - 1) / 2)
        values, lows, highs = (
            [getattr(estimate, field) for estimate in estimates.values()]
            for field in ("value", "low", "high")
        )
        is_complete = len(estimates) == max(map(len, curves.values()))
        axes.vlines(positions, lows, highs, color=style["color"], lw=0.8)
        axes.plot(positions, values, ls="-" if is_complete else "", **style)
