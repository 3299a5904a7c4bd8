"""The error and speed of leaffit's estimators and of boosting libraries, on one thread and without tuning."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leaffit.messages import format_count
from leaffit.report import plots, sections, statistics
from leaffit.report.builders.build import run_script_cli
from leaffit.report.metric_scales import Best
from leaffit.report.pages.overview import join_names
from leaffit.report.report import Report
from leaffit.report.tables import Table

DATASET_GROUPS = {
    "development": [
        *("beijing_pm25", "cran_check_times", "hotel_rates", "kings_county", "nyc_flight_delay"),
        *("QSAR_fish_toxicity", "sgemm_gpu", "socmob", "space_ga"),
        *("adult", "Amazon_employee_access", "anneal", "GiveMeSomeCredit", "heloc", "letter", "splice"),
        *("in_vehicle_coupon_recommendation", "students_dropout_and_academic_success"),
    ],
    "held out": [
        *("Another-Dataset-on-used-Fiat-500", "brazilian_rent", "physiochemical_protein", "seoul_bike"),
        *("Bank_Customer_Churn", "eucalyptus", "jm1", "Marketing_Campaign", "website_phishing"),
    ],
}
METRIC_BY_TASK = {"regression": "rmse", "classification": "log_loss"}
# Keeps one nearly noise-free table from deciding a mean.
MIN_RATIO, MAX_RATIO = 0.8, 1.25
# The first of these that has scores is the reference for errors.
ERROR_REFERENCES = ("catboost", "chimeraboost", "lightgbm", "xgboost", "boosted")
TIME_REFERENCES = ("chimeraboost", "catboost", "lightgbm")


@dataclass(frozen=True)
class Comparison:
    """The fold means of one task, with a row per data set and a column per method."""

    task: str
    errors: pd.DataFrame
    seconds: dict[str, pd.DataFrame]
    reference: str

    @property
    def datasets(self) -> pd.Index:
        """The data sets of every average: those on which the reference has a score."""
        return self.errors[self.reference].dropna().index

    @property
    def ratios(self) -> pd.DataFrame:
        errors = self.errors.loc[self.datasets]
        reference_errors = errors[self.reference]
        return errors.div(reference_errors, axis=0).mask(errors.eq(reference_errors, axis=0), 1.0)

    @property
    def clipped_ratios(self) -> pd.DataFrame:
        return self.ratios.clip(MIN_RATIO, MAX_RATIO)

    def average_seconds(self, phase: str) -> pd.Series:
        return statistics.geometric_mean(self.seconds[phase].loc[self.datasets])


def build(report: Report) -> None:
    comparisons = [comparison for task in METRIC_BY_TASK if (comparison := read_comparison(report, task))]
    report.add_note(
        f"Errors are means over the folds. Each ratio of errors is clipped to [{MIN_RATIO}, {MAX_RATIO}] "
        "before the geometric mean is taken, so that one nearly noise-free data set cannot decide it. "
        "Times are CPU seconds per fold, without compilation."
    )
    if held_out := [name for name in report.datasets if name in DATASET_GROUPS["held out"]]:
        report.add_note(f"Held out while leaffit's defaults were developed: {join_names(held_out)}.")
    for write in (add_findings, write_error_table, write_time_table, write_dataset_tables, write_figures):
        for comparison in comparisons:
            write(report, comparison)


def read_comparison(report: Report, task: str) -> Comparison | None:
    """Return None if no run of `task` is complete."""
    scores = report.scores.where(
        dataset=[name for name, metadata in report.datasets.items() if metadata["task"] == task], label=""
    )
    errors = scores.mean(METRIC_BY_TASK[task])
    scored_methods = errors.dropna(axis="columns", how="all").columns
    if scored_methods.empty:
        return None
    seconds = {
        "fit": scores.mean("fit_seconds") + scores.mean("tune_seconds").fillna(0),
        "predict": scores.mean("predict_seconds"),
    }
    reference = [*select_methods(scored_methods, ERROR_REFERENCES), *scored_methods][0]
    return Comparison(task, errors, seconds, reference)


def select_methods(methods: pd.Index, names: tuple[str, ...]) -> list[str]:
    """Return the `methods` that are one of `names` or its classifier, in the order of `names`."""
    return [method for name in names for method in (name, f"{name}_classifier") if method in methods]


def describe_error(report: Report, comparison: Comparison) -> str:
    title = report.get_metric(METRIC_BY_TASK[comparison.task]).title
    return f"{title} relative to {report.get_label(comparison.reference)}"


def add_findings(report: Report, comparison: Comparison) -> None:
    ratios, reference = comparison.clipped_ratios, report.get_label(comparison.reference)
    if excluded := list(comparison.errors.index.difference(comparison.datasets)):
        report.add_note(
            f"Left out of every mean and rank, as {reference} has no score: {join_names(excluded)}."
        )
    if "splice" in excluded and comparison.reference == "catboost_classifier":
        report.add_note("CatBoost is not run on splice, where it did not finish within several minutes.")
    complete_methods = ratios.dropna(axis="columns").columns.drop(comparison.reference)
    for method in select_methods(complete_methods, ("boosted",)):
        mean = statistics.bootstrap_mean(np.log(ratios[method])).map(np.exp)
        seconds = comparison.average_seconds("fit")
        report.add_finding(
            f"On {format_count(len(ratios), f'{comparison.task} data set')}, the "
            f"{describe_error(report, comparison)} of {report.get_label(method)} is {mean:.3f} (clipped "
            f"geometric mean, 95% bootstrap interval), and its fit takes "
            f"{seconds[method] / seconds[comparison.reference]:.2g} times as long."
        )


def write_error_table(report: Report, comparison: Comparison) -> None:
    ratios = comparison.clipped_ratios
    groups = {"all": ratios} | {
        name: ratios[ratios.index.isin(names)] for name, names in DATASET_GROUPS.items()
    }
    columns = {
        f"{name} ({format_count(len(rows), 'set')})": statistics.geometric_mean(rows)
        for name, rows in groups.items()
        if len(rows)
    }
    columns["worst set"] = comparison.ratios.max(skipna=False)
    columns["mean rank"] = statistics.compute_mean_ranks(
        comparison.errors.loc[comparison.datasets].dropna(axis="columns")
    )
    caption = (
        f"Test {describe_error(report, comparison)}: clipped geometric means, and the largest unclipped "
        "ratio. Lower is better; best in bold."
    )
    table = pd.DataFrame(columns, index=ratios.columns)
    # The reference's worst ratio is 1 by definition, so that column has no best value.
    best: list[Best | None] = [None if name == "worst set" else "min" for name in columns]
    report.table(f"{comparison.task}_summary", caption, Table(table, best=best, within="column"))


def write_time_table(report: Report, comparison: Comparison) -> None:
    columns = {}
    for phase in comparison.seconds:
        seconds = comparison.average_seconds(phase)
        columns[f"{phase}, seconds"] = seconds
        for method in select_methods(seconds.index, TIME_REFERENCES):
            columns[f"{phase} / {report.get_label(method)}"] = seconds / seconds[method]
    caption = (
        "CPU time of fitting and of predicting the test rows, and its ratio to a library's: geometric means "
        f"over {format_count(len(comparison.datasets), 'data set')}. 0.5 is twice as fast."
    )
    report.table(
        f"{comparison.task}_times", caption, Table(pd.DataFrame(columns), best="min", within="column")
    )


def write_dataset_tables(report: Report, comparison: Comparison) -> None:
    row_labels = {name: f"{name} (held out)" for name in DATASET_GROUPS["held out"]}
    title = report.get_metric(METRIC_BY_TASK[comparison.task]).title
    for name, values, caption in (
        ("errors", comparison.errors, f"Test {title}"),
        ("fit_seconds", comparison.seconds["fit"], "CPU seconds of one fit"),
    ):
        table = Table(values.rename(index=row_labels), best="min")
        report.table(f"{comparison.task}_{name}", f"{caption} on each data set; best in bold.", table)


def write_figures(report: Report, comparison: Comparison) -> None:
    errors, error_title = comparison.errors.loc[comparison.datasets], describe_error(report, comparison)
    caption = (
        f"Test {error_title} (clipped) against CPU time: geometric means over "
        f"{format_count(len(errors), 'data set')}. Lower left is better."
    )
    mean_ratios = statistics.geometric_mean(comparison.clipped_ratios).dropna()
    with report.figure(f"{comparison.task}_time", caption, panels=2, height=3, timed=True) as panels:
        for axes, phase in zip(panels, comparison.seconds, strict=True):
            axes.axhline(1, color=plots.GREY, lw=0.8, zorder=1)
            plots.plot_against_time(report, axes, comparison.average_seconds(phase), mean_ratios)
            axes.set_xlabel(f"{phase} time per fold, seconds")
        panels[0].set_ylabel(error_title)
    sections.write_rank_figure(report, f"{comparison.task}_ranks", errors, METRIC_BY_TASK[comparison.task])


if __name__ == "__main__":
    run_script_cli(__file__, "tabular")
