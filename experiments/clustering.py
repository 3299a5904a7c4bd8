"""k-means against k-medoids on the classification sets, with as many clusters as classes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from leaffit.report import claims, earlier_rules, sections, statistics
from leaffit.report.builders.build import run_script_cli
from leaffit.report.claims import ClaimResult
from leaffit.report.plots import GREY
from leaffit.report.report import Report
from leaffit.report.tables import Table

MIN_AGREEMENT = 0.8
AGREEMENT_TITLES = {
    "between": "k-means with k-medoids",
    "kmeans": "k-means with itself",
    "kmedoids": "k-medoids with itself",
}


def build(report: Report) -> None:
    scores = report.scores.where(setting="")
    agreement = report.scores.where(method="kmeans").mean("restart_agreement", columns="label")
    agreement = agreement.reindex(columns=AGREEMENT_TITLES)
    single_start = scores.where(method="kmedoids").mean("agreement").reindex(columns=["kmedoids"])["kmedoids"]
    control = ", ".join(report.scores.where(part="control").list_values("dataset")) or "None"
    caption = (
        "Adjusted Rand index, mean over the seeds: between the two methods, each the best of several "
        f"restarts, and between two such runs of one method. Synthetic control, not judged: {control}."
    )
    report.table("agreement", caption, Table(agreement.rename(columns=AGREEMENT_TITLES)))
    agreement = agreement.reindex(scores.list_values("dataset"))
    with_classes = sections.score_table(
        report, "ari", scores, "ari", "Agreement with the classes; k-medoids has one start."
    )
    sections.score_table(report, "silhouette", scores, "silhouette")
    caption = (
        "Each method's own objective: summed squared distances for k-means, summed distances for k-medoids."
    )
    report.table("objective", caption, Table(scores.mean("objective"), scores.std("objective")))

    caption = (
        f"Agreement of the two methods with each other and with the classes. The line marks {MIN_AGREEMENT}."
    )
    with report.figure("agreement", caption, height=0.8 + 0.22 * len(with_classes)) as (axes,):
        rows = np.arange(len(with_classes))
        bars = axes.barh(
            rows,
            agreement["between"].reindex(with_classes.index),
            0.6,
            color=GREY,
            alpha=0.4,
        )
        bars[0].set_label("with each other")
        for method, values in with_classes.items():
            style = report.get_style(method) | {"label": f"{report.get_label(method)} with the classes"}
            axes.plot(values, rows, ls="", ms=6, **style)
        axes.axvline(MIN_AGREEMENT, color=GREY, lw=0.8)
        axes.set_yticks(rows, with_classes.index)
        axes.set(xlabel="adjusted Rand index", ylim=(len(rows) - 0.5, -0.5))

    result = judge_cluster_agreement(agreement)
    if result.verdict != "untestable":
        fraction = (single_start >= MIN_AGREEMENT).mean()
        earlier_verdict = earlier_rules.get_verdict(
            fraction >= earlier_rules.MAJORITY_FRACTION, fraction >= 0.5
        )
        result = replace(
            result, earlier_verdict=earlier_verdict if single_start.notna().all() else "untestable"
        )
    statement = "k-means and k-medoids usually give close results"
    report.claim("T5", statement, result, tables=["agreement"], figures=["agreement"])


def judge_cluster_agreement(agreement: pd.DataFrame) -> ClaimResult:
    def decide(table: pd.DataFrame) -> ClaimResult:
        is_close = table >= MIN_AGREEMENT
        stable = is_close["between"][is_close["kmeans"] & is_close["kmedoids"]]
        if stable.empty:
            return ClaimResult("inconclusive", "On no data set do both methods agree with themselves.")
        fraction = statistics.estimate_proportion(int(stable.sum()), len(stable))
        return ClaimResult(
            claims.get_verdict(holds=fraction.low > 0.5, fails=fraction.high <= 0.5),
            f"They are close on {stable.sum()} of the {len(stable)} data sets where each agrees with itself, "
            f"and on {is_close['between'].sum()} of all {len(table)}.",
            measure="fraction of the stable data sets on which they are close",
            effect=fraction,
            no_effect=0.5,
            claimed=(0.5, None),
        )

    rule = (
        f"Close is an adjusted Rand index of {MIN_AGREEMENT} or more. Only sets on which each method is "
        "close to its own rerun count. Holds if the interval of the fraction of close sets is above one "
        "half; fails if it is below."
    )
    return claims.judge(agreement, list(AGREEMENT_TITLES), rule, decide)


if __name__ == "__main__":
    run_script_cli(__file__)
