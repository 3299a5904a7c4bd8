"""Plots that several experiments use. Each draws on a panel from `Report.figure`.

In the examples, ``report`` is the argument of a script's ``build``, and ``scores`` is ``report.scores``: the
RMSE of the methods ridge, tree and forest on three folds of the data sets cars and houses.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from leaffit.report import claims, statistics
from leaffit.report.rendering.figures import set_log_scale
from leaffit.report.rendering.palette import BLACK, COLORS, GREY, MARKERS
from leaffit.report.report import Report

__all__ = [
    "GREY",
    "plot_against_time",
    "plot_bars",
    "plot_critical_difference",
    "plot_curves",
    "plot_ratios",
    "set_log_scale",
]

MAX_MARKERS = 12
MAX_TICKS = 5


def plot_curves(
    report: Report, axes: Axes, table: pd.DataFrame, log_x: bool = False, markers: bool = True
) -> None:
    """Plot a line per column of `table` against its index.

    Parameters
    ----------
    report : Report
        The source of each method's label and style.
    axes : Axes
        The panel to draw on.
    table : DataFrame
        The curves. A column that names a method gets that method's style.
    log_x : bool, default=False
        Use a logarithmic x axis.
    markers : bool, default=True
        Mark up to `MAX_MARKERS` evenly spaced points of each line.

    Examples
    --------
    >>> with report.figure("depth", "RMSE by depth.") as (axes,):
    ...     plot_curves(report, axes, pd.DataFrame({"tree": [3.0, 2.0]}, index=[1, 2]))
    """
    count = len(table)
    positions = (np.geomspace if log_x else np.linspace)(1, max(count, 1), MAX_MARKERS)
    marker_rows = positions.round().astype(int) - 1
    marked = [row for row in range(count) if markers and (count <= MAX_MARKERS or row in marker_rows)]
    for position, (column, values) in enumerate(table.items()):
        style: dict[str, Any] = {
            "color": COLORS[position % len(COLORS)],
            "marker": MARKERS[position % len(MARKERS)],
            "label": str(column),
        }
        if column in report.methods:
            style = report.get_style(str(column))
        axes.plot(table.index, values, markevery=marked, **style)
    if log_x:
        set_log_scale(axes, "x")
        if 0 < count <= MAX_TICKS:
            axes.set_xticks(table.index.astype(float))


def plot_bars(report: Report, axes: Axes, values: pd.Series, std: pd.Series | None = None) -> None:
    """Plot a labelled horizontal bar per method.

    Parameters
    ----------
    report : Report
        The source of each method's label and style.
    axes : Axes
        The panel to draw on.
    values : Series
        The length of each bar, indexed by method.
    std : Series, default=None
        The half-width of each error bar, in the order of `values`.

    Examples
    --------
    >>> with report.figure("cars", "RMSE on cars.") as (axes,):
    ...     plot_bars(report, axes, scores.mean("rmse").loc["cars"], scores.std("rmse").loc["cars"])
    """
    colors = [report.get_style(method)["color"] for method in values.index]
    container = axes.barh(np.arange(len(values)), values, xerr=std, color=colors, error_kw={"lw": 0.8})
    axes.bar_label(container, fmt="%.4g", padding=2)
    axes.margins(x=0.15)
    _label_rows(report, axes, values.index)


def plot_ratios(
    report: Report, axes: Axes, errors: pd.DataFrame, reference: str, measure: str = "RMSE"
) -> None:
    """Plot each method's error relative to `reference`: a tick per data set, and their geometric mean.

    Parameters
    ----------
    report : Report
        The source of each method's label and style.
    axes : Axes
        The panel to draw on.
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    reference : str
        The column that the errors are divided by.
    measure : str, default="RMSE"
        The name of the error in the axis label.

    Examples
    --------
    >>> with report.figure("ratios", "RMSE relative to ridge.") as (axes,):
    ...     plot_ratios(report, axes, scores.mean("rmse"), reference="ridge")
    """
    relative = errors.div(errors.reindex(columns=[reference])[reference], axis=0)
    finite = relative.to_numpy()[np.isfinite(relative.to_numpy())]
    # Clip the axis, so that one outlier does not compress the other values.
    axis_limit = 3 * float(np.quantile(finite, 0.9)) if finite.size else 1.0
    for row, (method, values) in enumerate(relative.items()):
        color, marker = map(report.get_style(str(method)).get, ("color", "marker"))
        for displayed, sign in ((values[values <= axis_limit], "|"), (values[values > axis_limit], ">")):
            axes.plot(
                displayed.clip(upper=axis_limit),
                np.full(len(displayed), row),
                sign,
                color=color,
                alpha=0.55,
                ms=6,
            )
        if len(values) and np.isfinite(values).all():
            mean = claims.estimate_ratio(errors, str(method), reference).map(lambda end: min(end, axis_limit))
            axes.plot([mean.low, mean.high], [row, row], color=color, lw=2)
            axes.plot(mean.value, row, marker=marker, color=color, ms=7, mec="white", mew=0.6)
    axes.axvline(1, color=GREY, lw=0.8, zorder=1)
    set_log_scale(axes, "x")
    _add_tick_below_one(axes)
    _label_rows(report, axes, errors.columns)
    axes.set_xlabel(f"{measure} relative to {report.get_label(reference)} (lower is better)")


def plot_against_time(report: Report, axes: Axes, seconds: pd.Series, scores: pd.Series) -> None:
    """Plot a point per method, with the fit time on a logarithmic x axis.

    Parameters
    ----------
    report : Report
        The source of each method's label and style.
    axes : Axes
        The panel to draw on.
    seconds, scores : Series
        The x and y coordinates, indexed by method.

    Examples
    --------
    >>> seconds, errors = (scores.mean(metric).loc["cars"] for metric in ("fit_seconds", "rmse"))
    >>> with report.figure("time", "RMSE against time.", timed=True) as (axes,):
    ...     plot_against_time(report, axes, seconds, errors)
    """
    for method, score in scores.items():
        style = report.get_style(str(method))
        # Hollow markers stay visible where they overlap.
        axes.plot(seconds.get(method, np.nan), score, ls="", ms=8, mfc="none", mew=1.3, **style)
    set_log_scale(axes, "x")
    axes.set_xlabel("training time per fold, seconds")


def plot_critical_difference(report: Report, axes: Axes, losses: pd.DataFrame) -> None:
    """Plot Demšar's diagram of mean ranks. Bars join methods that do not differ by Wilcoxon with Holm.

    Parameters
    ----------
    report : Report
        The source of each method's label and style.
    axes : Axes
        The panel to draw on.
    losses : DataFrame
        A row per data set and a column per method; lower is better.

    Examples
    --------
    >>> with report.figure("ranks", "Mean ranks.") as (axes,):
    ...     plot_critical_difference(report, axes, scores.mean("rmse"))
    """
    ranks, groups = statistics.compute_mean_ranks(losses), statistics.find_indistinguishable_groups(losses)
    count, left = len(ranks), (len(ranks) + 1) // 2
    for group_number, group in enumerate(groups, start=1):
        ends = [ranks[group[0]] - 0.03, ranks[group[-1]] + 0.03]
        axes.plot(ends, [0.45 * group_number] * 2, color=BLACK, lw=2.5, solid_capstyle="round", zorder=3)
    top = 0.45 * len(groups) + 0.8
    for position, (method, rank) in enumerate(ranks.items()):
        style = report.get_style(str(method))
        on_left = position < left
        depth = top + (position if on_left else count - 1 - position)
        axis_limit = 0.8 if on_left else count + 0.2
        axes.plot([rank, rank, axis_limit], [0, depth, depth], color=style["color"], lw=1, clip_on=False)
        axes.plot(axis_limit, depth, marker=style["marker"], color=style["color"], ms=5, clip_on=False)
        axes.annotate(
            f"{style['label']} ({rank:.1f})",
            (axis_limit, depth),
            (-6 if on_left else 6, 0),
            textcoords="offset points",
            ha="right" if on_left else "left",
            va="center",
        )
    axes.set(xlim=(0.8, count + 0.2), ylim=(top + left - 0.5, 0), yticks=[], xlabel="mean rank (1 is best)")
    axes.set_xticks(range(1, count + 1, 1 + count // 15))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    axes.grid(False)


def _add_tick_below_one(axes: Axes) -> None:
    """Without one, the size of an improvement cannot be read from a ratio axis."""
    low, high = axes.get_xlim()
    ticks, lowest_tenth = [tick for tick in axes.get_xticks() if low <= tick <= high], np.ceil(10 * low) / 10
    if 0 < lowest_tenth < 1 <= min(ticks, default=1):
        axes.set_xticks([lowest_tenth, *ticks])


def _label_rows(report: Report, axes: Axes, methods: pd.Index) -> None:
    axes.set_yticks(range(len(methods)), [report.get_label(method) for method in methods])
    axes.set_ylim(max(len(methods), 1) - 0.5, -0.5)
    axes.grid(False, axis="y")
