"""The scores of every method and setting that was run."""

import numpy as np
import pandas as pd

from leaffit.evaluation.metric_registry import METRICS
from leaffit.messages import format_count
from leaffit.report import plots, sections
from leaffit.report.metric_scales import average_over_datasets, get_best_direction
from leaffit.report.report import Report
from leaffit.report.scores import Scores, format_variant
from leaffit.report.statistics import ALPHA, adjust_holm
from leaffit.report.tables import Table
from leaffit.store.results import POOLED_FOLD
from leaffit.store.run_scores import aggregate_scores, get_primary_metrics

MAX_COMPARED_METHODS = 12


def build(report: Report) -> None:
    """Compare the runs that share a primary metric, by the scores that the terminal prints."""
    scores = _select_scores(report)
    runs_by_metric: dict[str, list[tuple[str, str]]] = {}
    for (dataset, method, setting), spec in get_primary_metrics(report.results).items():
        runs_by_metric.setdefault(spec.name, []).append((dataset, format_variant(method, setting)))
    for metric, runs in runs_by_metric.items():
        datasets, methods = zip(*runs, strict=True)
        selection = scores.where(dataset=datasets, method=methods)
        if metric in selection.list_values("metric"):
            _compare(report, selection, metric)


def _select_scores(report: Report) -> Scores:
    """Return the per-fold scores, with each run's overall score in place of its pooled ones."""
    rows, planned = report.scores.where(label="").rows, report.scores.planned
    overall = (
        aggregate_scores(report.results).rename(columns={"score": "value"}).assign(repeat=0, fold=POOLED_FOLD)
    )
    fold_rows = rows[rows["fold"].ne(POOLED_FOLD) & rows["step"].isna()]
    return Scores(pd.concat([fold_rows, overall]), planned).split_by_setting()


def _compare(report: Report, scores: Scores, metric: str) -> None:
    kind, datasets = report.get_metric(metric), scores.list_values("dataset")
    values = scores.pooled(metric)
    pooled = not np.allclose(values, scores.mean(metric), rtol=1e-9, atol=0, equal_nan=True)
    averages = average_over_datasets(kind, values).dropna()
    ranked = averages.sort_values(ascending=not kind.greater_is_better, kind="stable")
    if len(datasets) == 1:
        _write_summary_table(report, scores, metric, datasets[0], pooled)
    else:
        sections.score_table(report, metric, scores, metric, pooled=pooled)
    if not ranked.empty:
        report.add_finding(_describe_ranking(report, ranked, metric, datasets))
    if len(ranked) < 2:
        return
    if len(ranked) > MAX_COMPARED_METHODS:
        report.add_note(
            f"Tests and figures cover the best {MAX_COMPARED_METHODS} of {len(ranked)} by {kind.title}."
        )
    report.add_note(
        f"Tests compare each method with the best by test {kind.title}. "
        "The best was selected on the test folds, so its own score is optimistic."
    )
    top_scores, best = scores.where(method=list(ranked.index[:MAX_COMPARED_METHODS])), ranked.index[0]
    if len(datasets) == 1:
        _write_fold_test_table(report, top_scores, metric, best)
        _write_bar_figure(report, top_scores, metric, datasets[0])
    else:
        sections.write_comparison_table(report, f"{metric}_tests", top_scores, metric, best, pooled)
        sections.write_rank_figure(report, f"{metric}_ranks", top_scores.pooled(metric), metric)
    sections.write_time_figure(report, f"{metric}_time", top_scores, metric, pooled=pooled)


def _describe_ranking(report: Report, ranked: pd.Series, metric: str, datasets: list[str]) -> str:
    spec = report.get_metric(metric)
    average = "geometric mean" if spec.is_ratio_scale else "mean"
    scope = f"On {datasets[0]}" if len(datasets) == 1 else f"By the {average} over {len(datasets)} data sets"
    best, *others = (f"{report.get_label(method)} ({score:.4g})" for method, score in ranked.items())
    if not others:
        return (
            f"{scope}, the test {spec.title} of {report.get_label(ranked.index[0])} is {ranked.iloc[0]:.4g}."
        )
    if ranked.iloc[0] == ranked.iloc[1]:
        return f"{scope}, {best} and {others[0]} tie for the best test {spec.title}."
    extreme = "highest" if spec.greater_is_better else "lowest"
    return f"{scope}, {best} has the {extreme} test {spec.title}, followed by {others[0]}."


def _write_summary_table(
    report: Report, scores: Scores, primary_metric: str, dataset: str, pooled: bool
) -> None:
    measured = set(scores.list_values("metric"))
    metrics = [name for name, spec in METRICS.items() if spec.in_summary and name in measured]
    metrics += [] if primary_metric in metrics else [primary_metric]
    means, stds = (
        tabulate(metrics, "metric", "method").rename(lambda metric: report.get_metric(metric).title).T
        for tabulate in (scores.pooled, scores.std)
    )
    best = [get_best_direction(report.get_metric(metric)) for metric in metrics]
    statistic = "pooled score" if pooled else "mean"
    caption = f"Scores on {dataset}: {statistic} ± standard deviation over the folds; best in bold."
    report.table(primary_metric, caption, Table(means, stds, best, within="column"))


def _write_fold_test_table(report: Report, scores: Scores, metric: str, best: str) -> None:
    folds = scores.folds(metric)
    if len(folds) < 2 or not scores.has_shared_folds() or not np.isfinite(folds).all(axis=None):
        return
    others = folds.columns.drop(best)
    differences, p_values = zip(*(scores.t_test(folds[m] - folds[best]) for m in others), strict=True)
    adjusted_p_values = adjust_holm(p_values)
    columns = {
        "difference [95%]": [f"{difference:.3g}" for difference in differences],
        "p": [f"{p:.2g}" for p in adjusted_p_values],
    }
    caption = (
        f"Difference in {report.get_metric(metric).title} from {report.get_label(best)}, "
        "by the corrected resampled t-test; p after Holm."
    )
    report.table(f"{metric}_tests", caption, Table(pd.DataFrame(columns, others)))
    report.add_finding(
        f"{report.get_label(best)} differs significantly from {sum(p < ALPHA for p in adjusted_p_values)} of "
        f"{format_count(len(others), 'other method')} (corrected t-test, p < {ALPHA} after Holm)."
    )


def _write_bar_figure(report: Report, scores: Scores, metric: str, dataset: str) -> None:
    means, title = scores.pooled(metric).iloc[0], report.get_metric(metric).title
    caption = f"Test {title} on {dataset}, with the standard deviation over the folds."
    with report.figure(metric, caption, height=0.7 + 0.25 * len(means)) as (axes,):
        plots.plot_bars(report, axes, means, scores.std(metric).iloc[0].fillna(0))
        axes.set_xlabel(title)
