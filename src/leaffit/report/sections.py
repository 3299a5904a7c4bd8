"""Tables and figures that most experiments use, each with a caption built from what was computed.

In the examples, ``report`` is the argument of a script's ``build``, and ``scores`` is ``report.scores``: the
RMSE of the methods ridge, tree and forest on three folds of the data sets cars and houses.
"""

from math import comb

import pandas as pd

from leaffit.messages import format_count
from leaffit.report import claims, plots, statistics
from leaffit.report.metric_scales import (
    average_over_datasets,
    convert_to_losses,
    get_average_name,
    get_best_direction,
)
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.statistics import ALPHA
from leaffit.report.tables import Table


def score_table(
    report: Report, name: str, scores: Scores, metric: str, caption_prefix: str = "", pooled: bool = False
) -> pd.DataFrame:
    """Write a table of `metric`, with the best value marked if the metric's direction is known.

    Parameters
    ----------
    report : Report
        The report to write to.
    name : str
        The file name, without a suffix.
    scores : Scores
        A selection with one run per data set and method.
    metric : str
        The metric's name.
    caption_prefix : str, default=""
        Text that starts the caption.
    pooled : bool, default=False
        Use the score of the pooled predictions instead of the mean over folds.

    Returns
    -------
    DataFrame
        The values, with a row per data set and a column per method.

    Examples
    --------
    >>> score_table(report, "rmse", scores, "rmse").loc["cars"].to_dict()
    {'ridge': 4.0, 'tree': 2.0, 'forest': 1.0}
    """
    spec = report.get_metric(metric)
    values = scores.pooled(metric) if pooled else scores.mean(metric)
    displayed = pd.concat([values, average_over_datasets(spec, values).to_frame(get_average_name(spec)).T])
    std = scores.std(metric)
    statistic = "pooled over the folds" if pooled else "mean"
    if std.notna().any(axis=None):
        statistic += " ± standard deviation" + (" between them" if pooled else " over the folds")
    legend = "" if spec.greater_is_better is None else "; best in bold"
    pooling_note = "" if pooled else _describe_pooled_winners(report, values, scores.pooled(metric), metric)
    report.table(
        name,
        f"{caption_prefix} {_capitalize(spec.title)}: {statistic}{legend}.{pooling_note}".strip(),
        Table(displayed.rename_axis(index="dataset", columns="method"), std, get_best_direction(spec)),
    )
    return values


def write_comparison_table(
    report: Report, name: str, scores: Scores, metric: str, reference: str, pooled: bool = False
) -> None:
    """Write each method's effect, wins and tests against `reference`, across and within data sets.

    Parameters
    ----------
    report : Report
        The report to write to.
    name : str
        The file name, without a suffix.
    scores : Scores
        A selection with one run per data set and method.
    metric : str
        The metric's name.
    reference : str
        The method that the others are compared with.
    pooled : bool, default=False
        Use the score of the pooled predictions instead of the mean over folds.

    Examples
    --------
    >>> write_comparison_table(report, "tests", scores, "rmse", reference="ridge")
    >>> pd.read_csv(report.directory / "tables/tests.csv")["won / tied / lost"].tolist()
    ['2 / 0 / 0', '2 / 0 / 0']
    """
    spec = report.get_metric(metric)
    values = scores.pooled(metric) if pooled else scores.mean(metric)
    losses = convert_to_losses(spec, values.dropna(axis="columns"))
    other_methods = [method for method in losses if method != reference]
    if reference not in losses or not other_methods or losses.empty or not scores.has_shared_folds():
        return
    across_datasets = statistics.compare_pairs(
        losses, [(method, reference) for method in other_methods]
    ).droplevel("baseline")
    fold_tests = run_fold_tests(scores, metric, other_methods, reference)
    significant = fold_tests[fold_tests["p"] < ALPHA]
    wins = spec.get_loss_sign() * significant["difference"] < 0
    rows = {
        method: {
            "ratio [95%]" if spec.is_ratio_scale else "difference [95%]": format(
                claims.estimate_ratio(values, method, reference)
                if spec.is_ratio_scale
                else statistics.bootstrap_mean(values[method] - values[reference])
            ),
            "won / tied / lost": " / ".join(
                map(str, across_datasets.loc[[method]].iloc[:, :3].to_numpy()[0])
            ),
            "Wilcoxon p": f"{across_datasets.loc[method, 'p']:.2g}",
            "significant wins / losses": " / ".join(
                str((significant["method"][side] == method).sum()) for side in (wins, ~wins)
            ),
        }
        for method in other_methods
    }
    table = pd.DataFrame(rows).T.reindex(values.columns.drop(reference))
    caption = (
        f"{_capitalize(spec.title)} against {report.get_label(reference)} over "
        f"{_format_dataset_count(values)}: {get_average_name(spec)} with its bootstrap interval, "
        "and Wilcoxon's p after Holm. "
        "A significant win or loss has p < 0.05 in the corrected resampled t-test within its data set, "
        "after Holm over the sets. "
        f"{statistics.describe_too_few_datasets(len(values), len(other_methods))}"
    ).strip()
    report.table(name, caption, Table(table))


def run_fold_tests(scores: Scores, metric: str, methods: list[str], reference: str) -> pd.DataFrame:
    """Run the corrected resampled t-test of each method against `reference` on each data set.

    Parameters
    ----------
    scores : Scores
        A selection with one run per data set and method.
    metric : str
        The metric's name.
    methods : list of str
        The methods to test.
    reference : str
        The method whose scores are subtracted.

    Returns
    -------
    DataFrame
        The columns `dataset`, `method`, `difference` and `p`, after Holm's correction over the data sets.

    Examples
    --------
    >>> run_fold_tests(scores, "rmse", ["tree"], "ridge")["difference"].tolist()
    [-2.0, -4.0]
    """
    rows = []
    for dataset in scores.list_values("dataset"):
        dataset_scores = scores.where(dataset=dataset)
        folds = dataset_scores.folds(metric)
        for method in methods:
            differences = folds[method] - folds[reference]
            # A metric that is undefined in a fold, such as AUC with one class, cannot be tested.
            difference, p = dataset_scores.t_test(
                differences if differences.notna().all() else pd.Series([0.0])
            )
            rows.append({"dataset": dataset, "method": method, "difference": difference.value, "p": p})
    tests = pd.DataFrame(rows)
    return tests.assign(p=tests.groupby("method")["p"].transform(statistics.adjust_holm))


def write_ratio_figure(report: Report, name: str, errors: pd.DataFrame, metric: str, reference: str) -> None:
    """Plot each method's errors relative to those of `reference`.

    Parameters
    ----------
    report : Report
        The report to write to.
    name : str
        The file name, without a suffix.
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    metric, reference : str
        The names of the metric and of the reference method.

    Examples
    --------
    >>> write_ratio_figure(report, "ratios", scores.mean("rmse"), "rmse", reference="ridge")
    >>> (report.directory / "figures/ratios.pdf").exists()
    True
    """
    title = report.get_metric(metric).title
    caption = (
        f"{_capitalize(title)} relative to {report.get_label(reference)}. Ticks are the "
        f"{_format_dataset_count(errors)} (an arrow "
        "is off the scale); the marker and bar are their geometric mean and its 95% bootstrap interval."
    )
    with report.figure(name, caption, height=0.7 + 0.24 * errors.shape[1]) as (axes,):
        plots.plot_ratios(report, axes, errors, reference, title)


def write_rank_figure(report: Report, name: str, values: pd.DataFrame, metric: str) -> None:
    """Plot a critical-difference diagram, given three complete methods and two data sets.

    Parameters
    ----------
    report : Report
        The report to write to.
    name : str
        The file name, without a suffix.
    values : DataFrame
        Scores, with a row per data set and a column per method.
    metric : str
        The metric's name.

    Examples
    --------
    >>> write_rank_figure(report, "ranks", scores.mean("rmse"), "rmse")
    >>> (report.directory / "figures/ranks.pdf").exists()
    True
    """
    spec = report.get_metric(metric)
    losses = convert_to_losses(spec, values.dropna(axis="columns"))
    if losses.shape[1] < 3 or len(losses) < 2:
        return
    chi_square, p = statistics.friedman_test(losses)
    caption = (
        f"Mean rank by {spec.title} over {_format_dataset_count(values)} "
        f"(Friedman's chi-square {chi_square:.1f}, "
        f"p = {p:.2g}). A bar joins methods of which no pair differs by Wilcoxon's test after Holm. "
        f"{statistics.describe_too_few_datasets(len(losses), comb(losses.shape[1], 2))}"
    ).strip()
    with report.figure(
        name, caption + _describe_excluded(report, values), height=1.2 + 0.13 * losses.shape[1]
    ) as axes:
        plots.plot_critical_difference(report, axes[0], losses)


def write_time_figure(
    report: Report, name: str, scores: Scores, metric: str, reference: str = "", pooled: bool = False
) -> None:
    """Plot `metric` against fit time, both averaged over the data sets.

    Parameters
    ----------
    report : Report
        The report to write to.
    name : str
        The file name, without a suffix.
    scores : Scores
        A selection with one run per data set and method.
    metric : str
        The metric's name.
    reference : str, default=""
        If given, scores are divided by this method's.
    pooled : bool, default=False
        Use the score of the pooled predictions instead of the mean over folds.

    Examples
    --------
    >>> write_time_figure(report, "time", scores, "rmse")
    >>> (report.directory / "figures/time.pdf").exists()
    True
    """
    spec = report.get_metric(metric)
    values = scores.pooled(metric) if pooled else scores.mean(metric)
    seconds = scores.mean("fit_seconds") + scores.mean("tune_seconds").fillna(0)
    average, title = average_over_datasets(spec, values), spec.title
    if pd.notna(average.get(reference)):
        average, title = average / average[reference], f"{title} relative to {report.get_label(reference)}"
    caption = f"{_capitalize(title)} against the CPU time of tuning and fitting"
    if len(values) > 1:
        averages = "geometric means" if spec.is_ratio_scale else "mean and geometric mean"
        caption += f": {averages} over {_format_dataset_count(values)}"
    with report.figure(name, f"{caption}.{_describe_excluded(report, values)}", height=3, timed=True) as (
        axes,
    ):
        plots.plot_against_time(report, axes, statistics.geometric_mean(seconds), average)
        axes.set_ylabel(title)


def _describe_pooled_winners(report: Report, means: pd.DataFrame, pooled: pd.DataFrame, metric: str) -> str:
    """Name the data sets whose best method depends on whether folds are averaged or pooled."""
    spec = report.get_metric(metric)
    pooled = pooled.reindex_like(means).dropna()
    if spec.greater_is_better is None or pooled.empty:
        return ""
    mean_losses = spec.get_loss_sign() * means
    winners = [
        f"{report.get_label(method)} on {dataset}"
        for dataset, method in (spec.get_loss_sign() * pooled).idxmin(axis=1).items()
        if mean_losses.loc[dataset, method] > mean_losses.loc[dataset].min() + statistics.TIE_TOLERANCE
    ]
    return (
        f" With the folds pooled, as in MLflow, the best is instead {'; '.join(winners)}." if winners else ""
    )


def _describe_excluded(report: Report, values: pd.DataFrame) -> str:
    names = [report.get_label(method) for method in values.columns[values.isna().any()]]
    return f" Left out for missing scores: {', '.join(names)}." if names else ""


def _format_dataset_count(values: pd.DataFrame) -> str:
    return format_count(len(values), "data set")


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]
