"""Naive Bayes, logistic regression and their modifications, and what position weights add (section 3.3.1)."""

from dataclasses import replace

from leaffit.report.builders.build import run_script_cli
from leaffit.report.label_counts import estimate_method_gain, estimate_method_score
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.text import (
    F1_METRICS,
    LABEL_NOTE,
    METRIC_TITLES,
    write_gains_table,
    write_metrics_table,
    write_tuning_table,
)
from leaffit.report.text_claims import (
    append_comparisons,
    judge_by_earlier_rule,
    judge_macro_gain,
    select_best_method,
)
from leaffit.report.text_plots import plot_estimates
from leaffit.report.verdicts import ClaimResult, combine_results, get_weakest_verdict

NB_GAIN, LR_GAIN = 0.20, 0.08
FIGURE_METHODS = ["nb_unsmoothed", "nb_tuned", "inb_tuned", "lr_tuned", "stratified_lr_tuned", "sblr_tuned"]
JUDGED_PAIRS = [
    ("inb_tuned", "nb_tuned"),
    ("stratified_lr_tuned", "lr_tuned"),
    ("sblr_tuned", "lr_tuned"),
    ("sblr_tuned", "sblr_tuned_flat"),
]
OTHER_PAIRS = [("inb_tuned", "nb_unsmoothed"), ("sblr_tuned", "stratified_lr_tuned")]
# The row labels of figure 3.1's lower panels, in the order of JUDGED_PAIRS.
PAIR_LABELS = ["iNB over NB", "sLR over LR", "sbLR over LR", "position weights"]


def build(report: Report) -> None:
    scores = report.scores
    report.add_note(LABEL_NOTE)
    caption = "Pooled out-of-fold predictions (one repeat for the fixed settings of the earlier rules)"
    write_metrics_table(report, "measures", caption, scores)
    write_gains_table(
        report, "gains", "The modifications and position weights.", scores, JUDGED_PAIRS + OTHER_PAIRS
    )
    write_tuning_table(report, "tuning", scores)
    _plot_figure_3_1(report)
    for claim, statement, judge in (
        ("D11", "iNB improves on NB by about 20%", judge_naive_bayes),
        ("D12", "sLR and sbLR improve on LR by about 8%", judge_logistic_regression),
        ("D13", "Position weights help", judge_position_weights),
    ):
        report.claim(claim, statement, judge(scores), tables=["gains", "tuning"], figures=["figure_3_1"])


def judge_naive_bayes(scores: Scores) -> ClaimResult:
    baselines = ["nb_tuned", "nb_unsmoothed"]
    results = {name: judge_macro_gain(scores, "inb_tuned", name, NB_GAIN) for name in baselines}
    result = results.pop(select_best_method(scores, baselines))
    earlier_baseline = select_best_method(scores, ["nb", "nb_unsmoothed"])
    return replace(
        append_comparisons(result, *results.values()),
        rule=f"{result.rule} The baseline is the better of tuned and unsmoothed NB.",
        earlier_verdict=judge_by_earlier_rule(scores, "inb", earlier_baseline, NB_GAIN),
    )


def judge_logistic_regression(scores: Scores) -> ClaimResult:
    methods = ("stratified_lr", "sblr")
    result = combine_results(
        *(judge_macro_gain(scores, f"{name}_tuned", "lr_tuned", LR_GAIN) for name in methods)
    )
    earlier_verdicts = (judge_by_earlier_rule(scores, name, "lr", LR_GAIN) for name in methods)
    return replace(
        append_comparisons(result, judge_macro_gain(scores, "sblr_tuned", "stratified_lr_tuned")),
        earlier_verdict=get_weakest_verdict(*earlier_verdicts),
    )


def judge_position_weights(scores: Scores) -> ClaimResult:
    result = judge_macro_gain(scores, "sblr_tuned", "sblr_tuned_flat")
    return replace(result, earlier_verdict=judge_by_earlier_rule(scores, "sblr", "sblr_flat"))


def _plot_figure_3_1(report: Report) -> None:
    caption = (
        "F1 of the linear methods on pooled out-of-fold predictions, with 95% intervals. The upper intervals "
        "mostly show how topics differ; compare methods by the paired gains below, in which all are tuned."
    )
    with report.figure("figure_3_1", caption, panels=4, columns=2, height=2.1) as panels:
        for score_axes, gain_axes, metric in zip(panels[:2], panels[2:], F1_METRICS, strict=True):
            score_rows = [
                (report.get_label(method), method, score)
                for method in FIGURE_METHODS
                if (score := estimate_method_score(report.scores, method, metric))
            ]
            gain_rows = [
                (label, method, gain.map(lambda fraction: 100 * fraction))
                for label, (method, baseline) in zip(PAIR_LABELS, JUDGED_PAIRS, strict=True)
                if (gain := estimate_method_gain(report.scores, method, baseline, metric))
            ]
            plot_estimates(report, score_axes, score_rows)
            plot_estimates(report, gain_axes, gain_rows, "+.1f")
            gain_axes.axvline(0, color="grey", lw=0.8, zorder=1)
            score_axes.set_xlabel(METRIC_TITLES[metric])
            gain_axes.set_xlabel(f"relative gain in {METRIC_TITLES[metric]}, %")
        for axes in panels[1::2]:
            axes.tick_params(labelleft=False)


if __name__ == "__main__":
    run_script_cli(__file__)
