"""Figures in a shared style, saved as PNG and PDF with the same bytes on every run."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from pathlib import Path

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from leaffit.report.rendering.palette import COLORS
from leaffit.store.files import write_atomically

PAGE_WIDTH = 6.8
_STYLE = {
    "figure.dpi": 160,
    "font.size": 8,
    "axes.titlesize": 8.5,
    # A fixed position spares matplotlib from measuring every tick label once more for each title.
    "axes.titley": 1.0,
    "axes.prop_cycle": f"cycler(color={list(COLORS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
}


@contextmanager
def create_figure(
    stem: Path, panels: int = 1, columns: int = 3, height: float = 2.6, math: bool = False
) -> Iterator[list[Axes]]:
    """Yield the panels, each `height` inches high, then save them as STEM.png and STEM.pdf.

    Whatever was drawn with a `label` goes into one legend under the panels, unless its panel has its own.
    Without `math`, a "$" is a dollar sign.
    """
    panels = max(panels, 1)
    columns = min(columns, panels)
    rows = ceil(panels / columns)
    with style.context(["default", _STYLE, {"text.parse_math": math}]):
        figure = Figure(figsize=(PAGE_WIDTH, rows * height), layout="constrained")
        FigureCanvasAgg(figure)
        grid = figure.add_gridspec(rows, columns)
        axes = [figure.add_subplot(grid[panel]) for panel in range(panels)]
        yield axes
        _add_legend(figure, axes)
        _save_figure(figure, stem)


def set_log_scale(axes: Axes, which: str) -> None:
    """Make an axis logarithmic, with plain numbers at its ticks. Call it after drawing.

    Parameters
    ----------
    axes : Axes
        The panel. It is unchanged if it has no positive value.
    which : {"x", "y"}
        The axis.

    Examples
    --------
    >>> axes = Figure().subplots()
    >>> lines = axes.plot([1, 10, 100])
    >>> set_log_scale(axes, "y")
    >>> axes.get_yscale()
    'log'
    """
    axis: Axis = getattr(axes, f"{which}axis")
    if not 0 < axis.get_minpos() < float("inf"):
        return
    axes.set(**{f"{which}scale": "log"})
    low, high = sorted(axis.get_view_interval())
    if high / low < 4:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    elif high / low < 12:
        axis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    elif high / low < 150:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        is_narrow = which == "x" and axes.get_position().width < 0.3
        axis.set_major_locator(LogLocator(numticks=3 if is_narrow else 8))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def _add_legend(figure: Figure, axes: list[Axes]) -> None:
    entries: dict[str, Artist] = {
        label: artist
        for panel in axes
        if panel.get_legend() is None
        for artist in (*panel.lines, *panel.collections, *panel.patches)
        # matplotlib names unlabelled artists so; a user's own label may start with an underscore too.
        if (label := str(artist.get_label())) and not label.startswith(("_child", "_nolegend"))
    }
    if not entries:
        return
    columns = max(1, min(len(entries), 105 // (max(map(len, entries)) + 8)))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.18 * ceil(len(entries) / columns))


def _save_figure(figure: Figure, stem: Path) -> None:
    # Lay out once: left to itself, each format would do it again and draw twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    reproducible_metadata = {
        "png": {"Software": None},
        "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    }
    for suffix, metadata in reproducible_metadata.items():
        content = io.BytesIO()
        figure.savefig(content, format=suffix, metadata=metadata)
        write_atomically(stem.with_name(f"{stem.name}.{suffix}"), content.getvalue())
