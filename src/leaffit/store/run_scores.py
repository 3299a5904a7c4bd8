"""The primary metric and the overall scores of each run, shared by the terminal, reports and MLflow."""

from collections import defaultdict

import numpy as np
import pandas as pd

from leaffit.evaluation.metric_registry import (
    MetricSpec,
    aggregate_folds,
    get_metric_spec,
    select_primary_metric,
)
from leaffit.store.manifest import RunName, get_run_name
from leaffit.store.results import POOLED_FOLD, RUN_COLUMNS, Results


def get_primary_metrics(results: Results) -> dict[RunName, MetricSpec]:
    """Return the metric that ranks each run: its `protocol.metric`, or the default for its data set."""
    recorded = _select_overall_rows(results.scores).drop_duplicates(["dataset", "method", "metric"])
    defaults = {
        name: select_primary_metric(dataset["task"], recorded.loc[recorded["dataset"] == name, "metric"])
        for name, dataset in results.manifest["datasets"].items()
    }
    return {
        get_run_name(run): get_metric_spec(run["protocol"].get("metric") or defaults[run["dataset"]])
        for run in results.manifest["runs"]
    }


def aggregate_scores(results: Results) -> pd.DataFrame:
    """Return a row per complete run and metric, times included, with its `score` and `fold_sd`.

    `aggregate_folds` defines the score. Runs with a failed or missing fold have no rows.
    """
    rows = _select_overall_rows(pd.concat([results.scores, results.timings]))
    fold_values: dict[RunName, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    pooled_values: dict[tuple[RunName, str], list[float]] = defaultdict(list)
    columns = [*RUN_COLUMNS, "fold", "metric", "value"]
    for dataset, method, setting, fold, metric, value in rows[columns].to_numpy().tolist():
        key = dataset, method, setting
        (pooled_values[key, metric] if fold == POOLED_FOLD else fold_values[key][metric]).append(value)
    records = []
    for run in results.manifest["runs"]:
        key, task = get_run_name(run), results.manifest["datasets"][run["dataset"]]["task"]
        if max(map(len, fold_values[key].values()), default=0) < run["jobs"]:
            continue
        for metric, values in fold_values[key].items():
            score = aggregate_folds(values, pooled_values[key, metric], task, run["test_rows"])
            has_std = len(values) > 1 and np.isfinite(values).all()
            records.append((*key, metric, score, np.std(values, ddof=1) if has_std else np.nan))
    return pd.DataFrame(records, columns=[*RUN_COLUMNS, "metric", "score", "fold_sd"])


def _select_overall_rows(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["step"].isna() & (scores["label"] == "")]
