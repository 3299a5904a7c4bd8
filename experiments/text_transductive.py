"""What unlabelled documents add to sbLR as the training share grows (section 3.3.1)."""

from dataclasses import replace
from itertools import product

from leaffit.report import earlier_rules
from leaffit.report.builders.build import run_script_cli
from leaffit.report.label_counts import estimate_method_gain, estimate_method_score
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.statistics import Estimate
from leaffit.report.text import (
    GAIN_METRICS,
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
    judge_negligible_gain,
)
from leaffit.report.text_plots import plot_estimate_curves
from leaffit.report.verdicts import ClaimResult, Verdict, combine_results, get_weakest_verdict

SMALL_FRACTION, LARGE_FRACTION = 0.1, 0.9
CLAIMED_GAIN = 0.10
EARLIER_MAX_NEGLIGIBLE_GAIN = 0.02
STATEMENT = "tsbLR raises recall, and F1 by about 10%, at a 10% training share; large shares gain nothing"
CONTROL = "sblr_threshold"
PER_LABEL_PAIR = ("tsblr_per_label", "sblr_per_label")
PAIRS = [
    ("tsblr", "sblr"),
    ("tsblr_loss", "sblr"),
    (CONTROL, "sblr"),
    ("tsblr", CONTROL),
    ("tsblr_threshold", CONTROL),
    ("tsblr_loss_threshold", CONTROL),
    ("sblr_per_label", CONTROL),
    PER_LABEL_PAIR,
]
FIGURE_METHODS = ["lr", "sblr", "tsblr", "tsblr_loss", CONTROL, "tsblr_threshold"]


def build(report: Report) -> None:
    scores = report.scores
    report.add_note(f"{LABEL_NOTE} Below a share of one half the folds are inverted: each in turn trains.")
    for fraction in scores.list_values("train_share"):
        caption = f"Pooled out-of-fold predictions at a training share of {fraction}"
        write_metrics_table(
            report, f"share_{round(100 * fraction)}", caption, scores.where(train_share=fraction)
        )
    small = scores.where(train_share=SMALL_FRACTION)
    write_gains_table(report, "gains", f"Transduction at a training share of {SMALL_FRACTION}.", small, PAIRS)
    write_tuning_table(report, "tuning", small)
    _plot_figure_3_2(report)

    links = {"tables": ["gains", "tuning"], "figures": ["figure_3_2"]}
    result = append_comparisons(judge_transduction(scores, "tsblr"), judge_macro_gain(small, *PER_LABEL_PAIR))
    report.claim(
        "D14", STATEMENT, replace(result, earlier_verdict=judge_earlier_transduction(scores)), **links
    )
    result = judge_transduction(scores, "tsblr_loss")
    report.claim("D14-loss", f"{STATEMENT} (transduction as a loss term)", result, **links)


def judge_transduction(scores: Scores, method: str) -> ClaimResult:
    small, large = (scores.where(train_share=fraction) for fraction in (SMALL_FRACTION, LARGE_FRACTION))
    f1 = _add_fraction(SMALL_FRACTION, judge_macro_gain(small, f"{method}_threshold", CONTROL, CLAIMED_GAIN))
    recall = _add_fraction(SMALL_FRACTION, judge_macro_gain(small, method, "sblr", rate="recall"))
    negligible = _add_fraction(LARGE_FRACTION, judge_negligible_gain(large, method, "sblr", CLAIMED_GAIN / 2))
    result = combine_results(f1, recall, negligible, primary=f1)
    # A method without any effect has a negligible gain too, so that part alone supports nothing.
    if result.verdict == "partly" and f1.verdict == recall.verdict == "inconclusive":
        result = replace(result, verdict="inconclusive")
    untuned = _add_fraction(SMALL_FRACTION, judge_macro_gain(small, method, "sblr"))
    rule = (
        f"{result.rule} A negligible gain alone is inconclusive. F1 is compared with both thresholds tuned."
    )
    return replace(append_comparisons(result, untuned), rule=rule)


def judge_earlier_transduction(scores: Scores) -> Verdict:
    small, large = (scores.where(train_share=fraction) for fraction in (SMALL_FRACTION, LARGE_FRACTION))
    small_gain, large_gain = (
        estimate_method_gain(part, "tsblr", "sblr", "macro_f1") for part in (small, large)
    )
    if small_gain is None or large_gain is None:
        return "untestable"
    return get_weakest_verdict(
        judge_by_earlier_rule(small, "tsblr", "sblr", CLAIMED_GAIN),
        judge_by_earlier_rule(small, "tsblr", "sblr", rate="recall"),
        earlier_rules.get_verdict(
            large_gain.value < EARLIER_MAX_NEGLIGIBLE_GAIN, large_gain.value < small_gain.value
        ),
    )


def _add_fraction(fraction: float, result: ClaimResult) -> ClaimResult:
    summary = result.summary and f"Share {fraction}: {result.summary}"
    return replace(result, evidence=f"Share {fraction}: {result.evidence}", summary=summary)


def _plot_figure_3_2(report: Report) -> None:
    caption = (
        "F1 and recall against the training share (left), and the paired gain over sbLR "
        "(right), with 95% intervals. The methods at one share are offset horizontally."
    )
    fractions = report.scores.list_values("train_share")
    selections = {fraction: report.scores.where(train_share=fraction) for fraction in fractions}
    metrics = GAIN_METRICS[:3]
    with report.figure("figure_3_2", caption, panels=2 * len(metrics), columns=2, height=2.0) as panels:
        for score_axes, gain_axes, metric in zip(panels[::2], panels[1::2], metrics, strict=True):
            score_curves: dict[str, dict[float, Estimate]] = {method: {} for method in FIGURE_METHODS}
            gain_curves: dict[str, dict[float, Estimate]] = {method: {} for method in FIGURE_METHODS}
            for method, (fraction, scores) in product(FIGURE_METHODS, selections.items()):
                if score := estimate_method_score(scores, method, metric):
                    score_curves[method][fraction] = score
                if method != "sblr" and (gain := estimate_method_gain(scores, method, "sblr", metric)):
                    gain_curves[method][fraction] = gain.map(lambda value: 100 * value)
            plot_estimate_curves(report, score_axes, score_curves)
            plot_estimate_curves(report, gain_axes, gain_curves)
            gain_axes.axhline(0, color="grey", lw=0.8, zorder=1)
            score_axes.set(xlabel="training share", xticks=fractions, ylabel=METRIC_TITLES[metric])
            gain_axes.set(xlabel="training share", xticks=fractions, ylabel="gain over sbLR, %")


if __name__ == "__main__":
    run_script_cli(__file__)
