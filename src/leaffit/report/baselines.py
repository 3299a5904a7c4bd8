"""The comparison of a composite with tuned baselines, which the two halves of claim D16 share."""

from collections.abc import Sequence

import pandas as pd

from leaffit.report import claims, plots, statistics
from leaffit.report.report import Report
from leaffit.report.tables import Table


def judge_against_baselines(
    report: Report,
    errors: pd.DataFrame,
    measure: str,
    composite: str,
    baselines: Sequence[str],
    modern: Sequence[str],
) -> claims.ClaimResult:
    """Judge whether `composite` is much better than each of `baselines`; `modern` methods are not judged.

    Writes the tables `baselines` and `modern_baselines`, and the figure `baselines`.
    """
    for name, methods, description in (
        ("baselines", baselines, "tuned methods of its time"),
        ("modern_baselines", modern, "later methods at their defaults, which are not judged"),
    ):
        values = errors.reindex(columns=pd.Index([composite, *methods], name="method"))
        displayed = pd.concat([values, statistics.geometric_mean(values).to_frame("geometric mean").T])
        caption = f"The composite against {description}: {measure}, mean over the folds; best in bold."
        report.table(
            name, caption, Table(displayed.rename_axis(index="dataset", columns="method"), best="min")
        )
    caption = (
        f"The {measure} of tuned baselines relative to the composite. Ticks are data sets; the marker and "
        "bar are their geometric mean and its 95% bootstrap interval."
    )
    judged = errors.reindex(columns=[composite, *baselines])
    with report.figure("baselines", caption, height=0.7 + 0.24 * judged.shape[1]) as (axes,):
        plots.plot_ratios(report, axes, judged, composite, measure)
    return claims.better(errors, [(composite, baseline) for baseline in baselines], measure, much=True)
