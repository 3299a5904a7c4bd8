"""Writes a sweep's table, plots and report."""

from pathlib import Path

import pandas as pd

from leaffit.report.builders.build import build_experiment_report
from leaffit.report.builders.suite import build_suite
from leaffit.store.csv_format import format_csv
from leaffit.store.files import hash_json, slugify, write_atomically
from leaffit.store.ranking import get_swept_names, get_tuned_names, rank_runs
from leaffit.store.results import RUN_COLUMNS, Results, read_results
from leaffit.store.run_scores import get_primary_metrics

_COMPARISON_SCRIPT = Path(__file__).with_name("sweep_comparison.py")
_COLUMNS = ["dataset", "condition", "rank", "method", "setting", "metric", "score", "fold_sd", "note"]


def render_sweep(directory: Path) -> None:
    """Write sweep.csv, a plot per data set, method and condition, and the comparison of the methods."""
    results = read_results(directory)
    table = rank_runs(results)
    content = format_csv(table[_COLUMNS]).encode()
    plots, csv_path = directory / "plots", directory / "sweep.csv"
    if not (plots.exists() and csv_path.exists() and csv_path.read_bytes() == content):
        _plot_trials(results, table, plots)
        write_atomically(csv_path, content)
    if has_comparison(results, table):
        build_experiment_report(_COMPARISON_SCRIPT, directory)
        build_suite(directory)


def has_comparison(results: Results, table: pd.DataFrame) -> bool:
    """Return whether `table`, from `rank_runs`, has scores of several methods that are not optimistic."""
    compared = table[table["nested"]] if get_tuned_names(results) else table
    return compared.loc[compared["score"].notna(), "method"].nunique() > 1


def _plot_trials(results: Results, table: pd.DataFrame, plots: Path) -> None:
    from leaffit.report.builders.sweeps import plot_sweep

    primary_metrics = get_primary_metrics(results)
    tuned = list(get_tuned_names(results).values())
    axes = tuned or list(get_swept_names(results).values())
    group_columns = ["dataset", "method", *(["condition"] if tuned else [])]
    if table.groupby(group_columns)["metric"].nunique().max() > 1:  # One axis cannot show several metrics.
        group_columns.append("metric")
    for names, rows in table[table["rank"].notna() | table["pruned"]].groupby(group_columns):
        trials = pd.DataFrame(list(rows["values"]), dtype=object).reindex(columns=axes)
        plot_directory = plots / f"{slugify(' '.join(map(str, names)))}-{hash_json(names)[:4]}"
        plot_sweep(
            trials.assign(score=rows["score"].to_numpy()),
            primary_metrics[tuple(rows[RUN_COLUMNS].iloc[0])],
            plot_directory,
            pruned=trials[rows["pruned"].to_numpy()],
        )
