"""Boosted composites of ten trees of each kind (section 3.3.3), on the regression sets."""

from dataclasses import replace

import pandas as pd

from leaffit.report import claims, earlier_rules, sections, statistics
from leaffit.report.baselines import judge_against_baselines
from leaffit.report.builders.build import run_script_cli
from leaffit.report.claims import ClaimResult
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.statistics import ALPHA

SIMPLEST_FIRST = ["composite_deviation", "composite_slr", "composite_bslr", "composite_plr"]
M5P = ["composite_m5p", "composite_m5p_unguarded"]
BASELINES = ["ridge_regression", "knn", "cart_pruned", "svm", "adaboost_tuned", "random_forest_tuned"]


def build(report: Report) -> None:
    scores = report.scores.where(setting="")
    errors = sections.score_table(
        report, "rmse", scores, "rmse", "Composites of ten trees, by the tree's split criterion."
    )
    m5p = claims.select_lowest_error(errors, M5P)
    sections.write_comparison_table(report, "rmse_tests", scores, "rmse", m5p)
    sections.write_ratio_figure(report, "rmse", errors, "rmse", m5p)
    report.claim(
        "D9",
        "In composites of ten trees, more exact estimates are still better: deviation, slr, bslr, plr",
        claims.ordered(errors, SIMPLEST_FIRST),
        tables=["rmse", "rmse_tests"],
        figures=["rmse"],
    )
    report.claim(
        "D10",
        "On cpu_act only the most complex composite (plr) beats M5P's",
        judge_only_plr_wins(scores.where(dataset="cpu_act")),
        tables=["rmse"],
    )
    tuned_errors = report.scores.where(part="baselines").mean("rmse")
    result = judge_against_baselines(
        report, tuned_errors, "RMSE", "composite_plr_tuned", BASELINES, ["histogram_boosting"]
    )
    report.claim(
        "D16-regression",
        "On UCI regression tasks the composites clearly beat known methods",
        replace(result, earlier_verdict=None),
        tables=["baselines", "modern_baselines"],
        figures=["baselines"],
    )


def judge_only_plr_wins(cpu_act: Scores) -> ClaimResult:
    m5p, plr = claims.select_lowest_error(cpu_act.mean("rmse"), M5P), SIMPLEST_FIRST[-1]

    def decide(errors: pd.DataFrame) -> ClaimResult:
        means, folds = errors.iloc[0], cpu_act.folds("rmse")
        differences, p_values = zip(
            *(cpu_act.t_test(folds[name] - folds[m5p]) for name in SIMPLEST_FIRST), strict=True
        )
        parts = []
        for method, difference, p in zip(
            SIMPLEST_FIRST, differences, statistics.adjust_holm(p_values), strict=True
        ):
            is_as_claimed = (difference.value < 0) == (method == plr)
            ratio = difference.map(lambda end: 1 + end / means[m5p])
            parts.append(
                ClaimResult(
                    claims.get_verdict(holds=p < ALPHA and is_as_claimed, fails=p < ALPHA),
                    f"{method} / {m5p}: {ratio}, p = {p:.2g}.",
                    measure=f"RMSE on cpu_act, {method} / {m5p}",
                    effect=ratio,
                    summary=f"On cpu_act the RMSE of {method} is {ratio.value:.3f} times "
                    f"that of {m5p}, with p = {p:.2g} after Holm's correction for four tests.",
                    no_effect=1,
                    claimed=(None, 1) if method == plr else (1, None),
                )
            )
        winners = [method for method in SIMPLEST_FIRST if means[method] < means[m5p]]
        earlier_verdict = earlier_rules.get_verdict(winners == [plr] and p_values[-1] < ALPHA, plr in winners)
        return replace(claims.combine_results(*parts, primary=parts[-1]), earlier_verdict=earlier_verdict)

    rule = (
        "Holds if on cpu_act plr's composite has a significantly lower RMSE than M5P's and each of the other "
        "three a significantly higher one, by the corrected resampled t-test after Holm; partly if only some "
        "of that is significant. One significant difference the other way fails it."
    )
    return claims.judge(cpu_act.mean("rmse").reindex(["cpu_act"]), [*SIMPLEST_FIRST, m5p], rule, decide)


if __name__ == "__main__":
    run_script_cli(__file__)
