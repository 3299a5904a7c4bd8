"""The figure of claims against factors."""

from pathlib import Path

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from leaffit.report.pages.contents import get_natural_sort_key
from leaffit.report.rendering.figures import create_figure
from leaffit.report.rendering.palette import ORANGE, SKY
from leaffit.report.sensitivity.summary import FIGURE_STEM, count_agreement, read_analysis


def render_sensitivity_figure(directory: Path) -> None:
    """Write sensitivity.png and sensitivity.pdf from the analysis stored in `directory`."""
    rows, metadata = read_analysis(directory)
    factors = list(dict.fromkeys(row.factor for row in rows))
    verdicts = {
        key: metadata["claims"][key][0] for key in sorted(metadata["claims"], key=get_natural_sort_key)
    }
    fractions = np.full((len(verdicts), len(factors)), np.nan)
    with create_figure(directory / FIGURE_STEM, height=1.1 + 0.2 * len(verdicts)) as (axes,):
        for column_index, factor in enumerate(factors):
            factor_rows = [row for row in rows if row.factor == factor]
            for row_index, (claim_id, verdict) in enumerate(verdicts.items()):
                agreeing_count, variant_count = count_agreement(factor_rows, claim_id, verdict)
                if variant_count:
                    fractions[row_index, column_index] = agreeing_count / variant_count
                    text = f"{agreeing_count}/{variant_count}"
                    axes.text(column_index + 0.5, row_index + 0.5, text, ha="center", va="center")
        colors = LinearSegmentedColormap.from_list("agreement", [ORANGE, "#F2F2F2", SKY])
        mesh = axes.pcolormesh(fractions, cmap=colors, vmin=0, vmax=1, edgecolors="white", linewidth=1)
        axes.set_xticks(np.arange(len(factors)) + 0.5, factors)
        axes.set_yticks(np.arange(len(verdicts)) + 0.5, [": ".join(item) for item in verdicts.items()])
        axes.invert_yaxis()
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        label = "fraction of variants with the same verdict"
        axes.figure.colorbar(mesh, location="bottom", label=label, shrink=0.5, aspect=30, pad=0.02)
