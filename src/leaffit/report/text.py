"""Tables that the multi-label text experiments share."""

from collections.abc import Sequence

import pandas as pd

from leaffit.evaluation.metric_registry import METRICS
from leaffit.report.label_counts import estimate_method_gain
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.tables import Table

METRIC_TITLES = {
    name: METRICS[name].title
    for name in (
        *("micro_f1", "macro_f1", "micro_precision", "micro_recall", "macro_recall"),
        *("break_even", "auc", "accuracy"),
    )
}
F1_METRICS = ["micro_f1", "macro_f1"]
GAIN_METRICS = ["macro_f1", "micro_f1", "macro_recall", "micro_recall"]
LABEL_NOTE = (
    "A topic with no positive test document is left out of the macro averages; its false positives still "
    "count in the micro averages. Intervals come from a jackknife over the folds and the topics."
)


def write_metrics_table(report: Report, name: str, caption: str, scores: Scores) -> None:
    """Write a row per method for one data set and setting."""
    values = scores.where(label="").pooled(list(METRIC_TITLES), rows="method", columns="metric")
    caption = f"{caption}, {', '.join(scores.list_values('dataset'))}."
    report.table(name, caption, Table(values.rename(columns=METRIC_TITLES), best="max", within="column"))


def write_gains_table(
    report: Report, name: str, caption: str, scores: Scores, pairs: Sequence[tuple[str, str]]
) -> None:
    """Write the relative gains, with their intervals, of each pair of a method and its baseline."""
    rows = {
        f"{report.get_label(method)} over {report.get_label(baseline)}": [
            format(gain, "+.1%") if (gain := estimate_method_gain(scores, method, baseline, metric)) else None
            for metric in GAIN_METRICS
        ]
        for method, baseline in pairs
    }
    columns = [METRIC_TITLES[metric] for metric in GAIN_METRICS]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("comparison")
    report.table(name, f"{caption} Relative gains with 95% intervals.", Table(table))


def write_tuning_table(report: Report, name: str, scores: Scores) -> None:
    """Write the median and range over the folds of each value that inner cross-validation selected."""
    rows = scores.rows[scores.rows["metric"].str.startswith("tuned.")]
    values = rows.groupby(["method", "metric"], sort=False)["value"].agg(["median", "min", "max"])
    values.index = pd.Index(
        [f"{report.get_label(method)}: {metric.removeprefix('tuned.')}" for method, metric in values.index],
        name="parameter",
    )
    caption = "Values selected by inner cross-validation, over the outer folds."
    report.table(name, caption, Table(values.map("{:g}".format)))
