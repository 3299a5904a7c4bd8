"""The linear regressors of section 3.3.2: their errors (table 3.5) and convergence (figures 3.3 and 3.4)."""

from dataclasses import replace

import pandas as pd

from leaffit.report import claims, earlier_rules, plots, sections, statistics
from leaffit.report.builders.build import run_script_cli
from leaffit.report.claims import ClaimResult
from leaffit.report.report import Report
from leaffit.report.scores import Scores

ITERATIONS = 10
SOURCE_FIGURES = ["figure_3_3", "figure_3_4"]
GBLR_BY_CLAIM = {"D2": "gblr", "D2-standardized": "gblr_standardized"}


def build(report: Report) -> None:
    scores = report.scores.where(setting="")
    errors = sections.score_table(report, "table_3_5", scores, "rmse", "Linear regressors.")
    sections.write_comparison_table(report, "rmse_tests", scores, "rmse", "plr")
    report.claim(
        "D1",
        "As a rule the more complex linear method is more accurate: constant, bslr, plr, ols",
        claims.ordered(errors, ["constant", "bslr", "plr", "ols"]),
        tables=["table_3_5", "rmse_tests"],
    )

    curves = report.scores.where(part="convergence")
    plot_convergence(report, curves)
    for claim, gblr in GBLR_BY_CLAIM.items():
        reading = "unscaled" if gblr == "gblr" else "standardised"
        statement = (
            f"gblr converges far more slowly than plr, leading only at one iteration ({reading} features)"
        )
        report.claim(
            claim, statement, judge_slow_convergence(curves, gblr), figures=[*SOURCE_FIGURES, "convergence"]
        )


def compute_error_relative_to_plr(curves: Scores, method: str) -> pd.DataFrame:
    """Training error by data set and iteration."""
    method_values, plr = (
        curves.where(method=name).mean("train_rmse", columns="step") for name in (method, "plr")
    )
    return method_values / plr


def judge_slow_convergence(curves: Scores, gblr: str) -> ClaimResult:
    errors = {step: curves.where(step=step).mean("train_rmse") for step in range(1, ITERATIONS + 1)}
    measure = f"training RMSE at iteration {ITERATIONS}"
    slower = claims.better(errors[ITERATIONS], [("plr", gblr)], measure, much=True, inverted=True)
    by_iteration = pd.concat(
        [table.add_suffix(f" at iteration {step}") for step, table in errors.items()], axis=1
    )
    first, *later = ((f"plr at iteration {step}", f"{gblr} at iteration {step}") for step in errors)
    leads_once = claims.better(by_iteration, [(first[1], first[0]), *later], "training RMSE")
    if leads_once.verdict != "untestable":
        ratios = statistics.geometric_mean(compute_error_relative_to_plr(curves, gblr)).loc[:ITERATIONS]
        leading_steps = list(ratios.index[ratios < 1 - statistics.TIE_TOLERANCE])
        leads_once = replace(
            leads_once, earlier_verdict=earlier_rules.get_verdict(leading_steps == [1], True)
        )
    return claims.combine_results(slower, leads_once, primary=slower)


def plot_convergence(report: Report, curves: Scores) -> None:
    """The source does not name its tasks, so the two figures show every data set, half each."""
    datasets = curves.list_values("dataset")
    middle = (len(datasets) + 1) // 2
    for name, displayed in zip(SOURCE_FIGURES, (datasets[:middle], datasets[middle:]), strict=True):
        if not displayed:
            continue
        caption = f"Training RMSE by iteration on {', '.join(displayed)}."
        with report.figure(name, caption, panels=len(displayed), columns=4, height=1.8) as panels:
            for axes, dataset in zip(panels, displayed, strict=True):
                errors = curves.where(dataset=dataset).mean("train_rmse", rows="step")
                plots.plot_curves(report, axes, errors, log_x=True, markers=False)
                axes.set(title=dataset, xlabel="iteration")
            panels[0].set_ylabel("training RMSE")
    ratios = {
        name: statistics.geometric_mean(compute_error_relative_to_plr(curves, name))
        for name in curves.list_values("method")
    }
    with report.figure(
        "convergence", "Training RMSE relative to plr: geometric mean over the data sets."
    ) as (axes,):
        plots.plot_curves(report, axes, pd.DataFrame(ratios), log_x=True)
        axes.set(xlabel="iteration", ylabel="relative to plr")


if __name__ == "__main__":
    run_script_cli(__file__)
