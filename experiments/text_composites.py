"""The composite of model trees on factors against every other text method (section 3.3.4)."""

from dataclasses import replace
from math import nan

import pandas as pd

from leaffit.report import plots
from leaffit.report.builders.build import run_script_cli
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.statistics import Estimate
from leaffit.report.tables import Table
from leaffit.report.text import (
    LABEL_NOTE,
    METRIC_TITLES,
    write_gains_table,
    write_metrics_table,
    write_tuning_table,
)
from leaffit.report.text_claims import judge_by_earlier_rule, judge_macro_gain, select_best_method
from leaffit.report.text_plots import plot_estimates
from leaffit.report.verdicts import ClaimResult

COMPOSITE = "text_svd_composite"
LINEAR, THRESHOLD_CONTROL = "text_svd_logistic_tuned", "text_svd_logistic_threshold"
# The source's other methods. The SVM and TextClassifier are not among them.
BASELINES = ["nb", "inb", "text_knn", "lr", "stratified_lr", "sblr", "tsblr"]
PUBLISHED_METRICS = ["micro_f1", "macro_f1", "break_even"]
PUBLISHED = {
    "published: kNN": ["0.857", "0.52", "–"],
    "published: linear SVM (Manning et al. 2008, table 15.2)": ["–", "–", "0.867 to 0.875"],
    "published: BERT, balanced loss (Huang et al. 2021)": ["0.907", "–", "–"],
}


def build(report: Report) -> None:
    report.add_note(LABEL_NOTE)
    report.add_note("The source does not describe its factorisation; SVD is a stand-in for it.")
    folds, modapte = (report.scores.where(split=split) for split in ("cv", "given"))
    write_metrics_table(report, "cross_validation", "Pooled out-of-fold predictions", folds)
    for dataset in modapte.list_values("dataset"):
        caption = "The data's own split (ModApte for Reuters)"
        write_metrics_table(report, f"split_{dataset}", caption, modapte.where(dataset=dataset))
    if "reuters90" in modapte.list_values("dataset"):
        _write_published_table(report, modapte.where(dataset="reuters90", label=""))
    f1_by_label = folds.pooled("f1", rows="label").rename_axis("topic")
    report.table(
        "topics", "F1 of each topic, on pooled out-of-fold predictions.", Table(f1_by_label, best="max")
    )
    _plot_time(report, modapte)
    pairs = [(COMPOSITE, LINEAR), (COMPOSITE, THRESHOLD_CONTROL)]
    write_gains_table(
        report, "equal_factors", "The composite and linear models on equal factors.", folds, pairs
    )
    write_tuning_table(report, "tuning", folds)

    statement = "The composite of model trees on factors is the best text method of all"
    report.claim("D15", statement, describe_stand_in(folds), tables=["cross_validation"])
    statement = "On equal factors, the composite of model trees beats a linear classifier"
    report.claim("D15-equal-factors", statement, judge_equal_factors(folds), tables=["equal_factors"])


def describe_stand_in(scores: Scores) -> ClaimResult:
    baseline = select_best_method(scores, BASELINES)
    f1 = scores.pooled("f1", rows="label").reindex(columns=[COMPOSITE, baseline]).mean(skipna=False)
    evidence = "The source does not describe its factorisation, and says that it is unlike the known ones."
    if f1.notna().all():
        evidence += (
            f"\nNot judged: with SVD as a stand-in the composite has macro-F1 {f1[COMPOSITE]:.3f}, against "
            f"{f1[baseline]:.3f} for {baseline}, the best of {', '.join(BASELINES)} on words."
        )
    return ClaimResult(
        "untestable",
        evidence,
        "Untestable whatever the scores, because the method cannot be recovered.",
        methods=(COMPOSITE,),
        earlier_verdict=judge_by_earlier_rule(scores, COMPOSITE, baseline),
    )


def judge_equal_factors(scores: Scores) -> ClaimResult:
    """The composite's threshold is not tuned, so the control can limit the verdict but cannot fail it."""
    result, control = (judge_macro_gain(scores, COMPOSITE, name) for name in (LINEAR, THRESHOLD_CONTROL))
    if control.verdict == "untestable":
        return control
    is_limited = result.verdict == "holds" and control.verdict != "holds"
    return replace(
        result,
        verdict="partly" if is_limited else result.verdict,
        summary=f"{result.summary} {control.summary}" if is_limited else result.summary,
        evidence=f"{result.evidence}\n{control.evidence}",
        rule=f"{result.rule} Partly if that holds against {LINEAR} but not against {THRESHOLD_CONTROL}.",
    )


def _plot_time(report: Report, scores: Scores) -> None:
    overall = scores.where(label="")
    f1, seconds = (
        overall.pooled("macro_f1").mean(skipna=False),
        overall.mean("fit_seconds").mean(skipna=False),
    )
    methods = f1.sort_values(ascending=False).index
    caption = "Macro-F1 and the CPU time of fitting, on the data's own split."
    with report.figure("time", caption, panels=2, height=3.4, timed=True) as (score_axes, time_axes):
        for axes, values, value_format in ((score_axes, f1, ".3f"), (time_axes, seconds, ".2g")):
            rows = [(report.get_label(name), name, Estimate(values[name], nan, nan)) for name in methods]
            plot_estimates(report, axes, rows, value_format)
        plots.set_log_scale(time_axes, "x")
        time_axes.tick_params(labelleft=False)
        score_axes.set_xlabel(METRIC_TITLES["macro_f1"])
        time_axes.set_xlabel("training time, seconds")


def _write_published_table(report: Report, scores: Scores) -> None:
    method_values = scores.pooled(PUBLISHED_METRICS, rows="method", columns="metric").rename(report.get_label)
    published = pd.DataFrame.from_dict(PUBLISHED, orient="index", columns=PUBLISHED_METRICS)
    table = (
        pd.concat([method_values.map("{:.3f}".format, na_action="ignore"), published])
        .rename(columns=METRIC_TITLES)
        .rename_axis("ModApte-90")
    )
    caption = "ModApte-90 beside published figures, which are quoted at second hand and were not rerun."
    report.table("published", caption, Table(table))


if __name__ == "__main__":
    run_script_cli(__file__)
