"""The figure that ends a sweep."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from leaffit.evaluation.metric_registry import MetricSpec
from leaffit.report.rendering.figures import create_figure, set_log_scale
from leaffit.report.rendering.palette import GREY, VERMILION

MAX_GRID_VALUES = 12


def plot_sweep(
    trials: pd.DataFrame, metric: MetricSpec, directory: Path, pruned: pd.DataFrame | None = None
) -> None:
    """Plot a curve for one parameter, a heat map or scatter plot for two, or the importances of more.

    `trials` has a column per parameter and a "score"; `pruned` has the parameters of pruned trials, which
    are marked on numeric axes. Parameters that never vary and trials without a score are left out, and no
    file is written if nothing remains.
    """
    trials = trials[np.isfinite(trials["score"].astype(float))]
    scores = trials["score"].astype(float)
    parameters = trials.drop(columns="score").apply(_to_plottable)
    parameters = parameters.loc[:, parameters.nunique() > 1]
    if parameters.empty:
        return
    is_numeric = all(map(is_numeric_dtype, parameters.dtypes))
    # A search fills few cells of the grid of its values.
    is_scattered = is_numeric and 2 * len(parameters) < math.prod(parameters.nunique().tolist())
    plot_pair = _plot_scatter if is_scattered else _plot_heat_map
    plot_trials = {1: _plot_curve, 2: plot_pair}.get(parameters.shape[1], _plot_importances)
    with create_figure(directory / "sweep", height=3.6) as (axes,):
        plot_trials(axes, parameters, scores, metric)
        if pruned is not None and len(pruned) and is_numeric and plot_trials in (_plot_curve, _plot_scatter):
            _mark_pruned(axes, pruned[parameters.columns].apply(pd.to_numeric, errors="coerce"))


def compute_importances(parameters: pd.DataFrame, scores: pd.Series) -> pd.Series:
    """Return each parameter's importance in a random forest that predicts the rank of a trial's score."""
    from sklearn.ensemble import RandomForestRegressor

    codes = parameters.apply(lambda column: pd.factorize(column, sort=True)[0])
    forest = RandomForestRegressor(30, min_samples_leaf=2, random_state=0).fit(
        codes.to_numpy(), scores.rank()
    )
    return pd.Series(forest.feature_importances_, parameters.columns).sort_values(kind="stable")


def _to_plottable(values: pd.Series) -> pd.Series:
    values = values.infer_objects()
    is_number = is_numeric_dtype(values) and not is_bool_dtype(values) and values.notna().all()
    return values if is_number else values.map(_format_value)


def _format_value(value: object) -> str:
    if value is None or value != value:
        return "None"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _plot_curve(axes: Axes, parameters: pd.DataFrame, scores: pd.Series, metric: MetricSpec) -> None:
    values = parameters.iloc[:, 0]
    numeric = is_numeric_dtype(values)
    means = scores.groupby(values, sort=numeric).mean()
    best = means.idxmax() if metric.greater_is_better else means.idxmin()
    axes.plot(means.index, means, marker="o", ls="-" if numeric else "")
    axes.plot([best], [means[best]], "*", color=VERMILION, ms=12, label=f"best: {_format_value(best)}")
    if numeric and _needs_log_scale(values):
        set_log_scale(axes, "x")
    axes.set(xlabel=values.name, ylabel=metric.title)


def _plot_scatter(axes: Axes, parameters: pd.DataFrame, scores: pd.Series, metric: MetricSpec) -> None:
    x, y = (values for _, values in parameters.items())
    colormap = "viridis" if metric.greater_is_better else "viridis_r"
    axes.figure.colorbar(axes.scatter(x, y, c=scores, cmap=colormap, s=50, zorder=2), label=metric.title)
    best = scores.idxmax() if metric.greater_is_better else scores.idxmin()
    axes.plot([x[best]], [y[best]], "*", color=VERMILION, ms=12, label="best trial")
    if _needs_log_scale(x):
        set_log_scale(axes, "x")
    if _needs_log_scale(y):
        set_log_scale(axes, "y")
    axes.set(xlabel=x.name, ylabel=y.name)


def _mark_pruned(axes: Axes, parameters: pd.DataFrame) -> None:
    """Mark trials at their two parameters, or along the top edge if the y axis is the score."""
    x = parameters.iloc[:, 0]
    if parameters.shape[1] == 1:
        y, transform = np.full(len(x), 0.98), axes.get_xaxis_transform()
    else:
        y, transform = parameters.iloc[:, 1].to_numpy(), axes.transData
    axes.plot(x, y, "x", color=GREY, label="pruned", transform=transform)


def _needs_log_scale(values: pd.Series) -> bool:
    return bool(0 < 30 * values.min() <= values.max())


def _bin_values(values: pd.Series) -> pd.Series:
    """The values themselves, or for a random search, the medians of a few equally filled bins."""
    if not is_numeric_dtype(values) or values.nunique() <= MAX_GRID_VALUES:
        return values
    bins = pd.qcut(values, int(np.clip(np.sqrt(len(values)) / 1.5, 3, MAX_GRID_VALUES)), duplicates="drop")
    return values.groupby(bins).transform("median")


def _plot_heat_map(axes: Axes, parameters: pd.DataFrame, scores: pd.Series, metric: MetricSpec) -> None:
    reduction = "max" if metric.greater_is_better else "min"
    best_scores = (
        scores.groupby([_bin_values(parameters[name]) for name in parameters]).agg(reduction).unstack()
    )
    image = axes.pcolormesh(best_scores, cmap="viridis_r" if reduction == "min" else "viridis")
    axes.figure.colorbar(image, label=f"best {metric.title} in the cell")
    for axis, ticks in ((axes.yaxis, best_scores.index), (axes.xaxis, best_scores.columns)):
        names = [f"{tick:.3g}" if isinstance(tick, float) else str(tick) for tick in ticks]
        axis.set_ticks(np.arange(len(ticks)) + 0.5, names)
        axis.set_label_text(str(ticks.name))
    row, column = np.argwhere(best_scores.to_numpy() == scores.agg(reduction))[0]
    axes.plot(column + 0.5, row + 0.5, "*", color=VERMILION, ms=12, label="best trial")
    axes.grid(False)


def _plot_importances(axes: Axes, parameters: pd.DataFrame, scores: pd.Series, metric: MetricSpec) -> None:
    importances = compute_importances(parameters, scores)
    axes.bar_label(axes.barh(importances.index.astype(str), importances), fmt="%.2f", padding=2)
    axes.set_xlabel(f"importance for {metric.title} (fraction in a random forest fitted to the trials)")
    axes.grid(False, axis="y")
