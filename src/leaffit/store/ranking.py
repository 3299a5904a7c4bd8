"""Ranks the runs of an ad-hoc result directory, for the terminal, reports and MLflow."""

from typing import Any

import numpy as np
import pandas as pd

from leaffit.evaluation.metric_registry import SECONDARY_METRICS, MetricSpec
from leaffit.messages import format_count
from leaffit.store.manifest import get_run_name
from leaffit.store.results import RUN_COLUMNS, Results
from leaffit.store.run_scores import aggregate_scores, get_primary_metrics
from leaffit.store.setting_format import NESTED_TAG, format_setting, shorten_setting_names


def rank_runs(results: Results) -> pd.DataFrame:
    """Return a row per run, ranked among those that differ only in the method and its parameters.

    Nested runs, failed runs and pruned trials have no rank; the last two have no score either.
    """
    aggregates = aggregate_scores(results).set_index([*RUN_COLUMNS, "metric"])
    means, stds = aggregates["score"].to_dict(), aggregates["fold_sd"].to_dict()
    failed = set(map(tuple, results.failures[RUN_COLUMNS].to_numpy()))
    primary_metrics = get_primary_metrics(results)
    tuning_names = {*get_tuned_names(results).values(), *NESTED_TAG}
    rows = []
    sweep = results.manifest["sweep"]
    pruned_runs = {get_run_name(run): run for run in (sweep.get("pruned", []) if sweep else [])}
    specs_by_condition: dict[tuple[str, str], MetricSpec] = {}
    for run in (*results.manifest["runs"], *pruned_runs.values()):
        names = get_run_name(run)
        condition = format_setting(
            {key: value for key, value in run["values"].items() if key not in tuning_names}
        )
        # A pruned trial takes the metric of the complete trials, which come first.
        spec = primary_metrics.get(names) or specs_by_condition[run["dataset"], condition]
        specs_by_condition[run["dataset"], condition] = spec
        metric = spec.name
        score = np.nan if names in failed else means.get((*names, metric), np.nan)
        is_nested = NESTED_TAG.items() <= run["values"].items()
        note = "failed" if names in failed else "nested cross-validation" if is_nested else ""
        rows.append(
            dict(zip(RUN_COLUMNS, names, strict=True))
            | {
                "condition": condition,
                "metric": metric,
                "score": score,
                "fold_sd": stds.get((*names, metric), np.nan),
                "also": _format_secondary_score(means, names, metric),
                "note": f"pruned after {format_count(run['jobs'], 'fold')}" if names in pruned_runs else note,
                "loss": np.nan if is_nested or np.isnan(score) else spec.to_loss(score),
                "nested": is_nested,
                "pruned": names in pruned_runs,
                "values": run["values"],
            }
        )
    table = pd.DataFrame(rows)
    table["rank"] = table.groupby(["dataset", "condition"])["loss"].rank(method="first").astype("Int64")
    if get_tuned_names(results):
        table.loc[table["rank"].isin([1]), "note"] = "best trial: optimistic"
    return table.sort_values(["dataset", "condition", "rank"], kind="stable")


def get_tuned_names(results: Results) -> dict[str, str]:
    """The swept keys that are method parameters, each with its name in a setting."""
    return {key: name for key, name in get_swept_names(results).items() if key.startswith("method.")}


def get_swept_names(results: Results) -> dict[str, str]:
    """Return the swept keys, each with its name in a setting."""
    keys = (results.manifest["sweep"] or {"parameters": []})["parameters"]
    return dict(zip(keys, shorten_setting_names(keys), strict=True))


def _format_secondary_score(means: dict[Any, float], names: tuple[str, ...], metric: str) -> str:
    """Format a secondary metric, which is easier to interpret than the primary metric."""
    other = SECONDARY_METRICS.get(metric)
    return f"{other} {means[(*names, other)]:.4f}" if (*names, other) in means else ""
