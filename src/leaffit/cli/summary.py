"""What an ad-hoc run or sweep prints at its end: the scores, and the commands of the best setting."""

import shlex
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from leaffit.messages import format_count
from leaffit.runner.config.request import Request
from leaffit.runner.config.unused_overrides import affects_training
from leaffit.store.files import slugify
from leaffit.store.manifest import get_run_name, resolve_config
from leaffit.store.ranking import get_swept_names, get_tuned_names, rank_runs
from leaffit.store.results import RUN_COLUMNS, Results
from leaffit.store.run_scores import get_primary_metrics
from leaffit.store.setting_format import format_override_value

_MAX_PRINTED_ROWS = 10


def format_summary(results: Results, request: Request) -> str:
    """Return the table of scores, or for a sweep the best settings and the nested scores."""
    table, lines = rank_runs(results), []
    if not get_tuned_names(results):
        displayed = table[["dataset", "method", "setting", "metric", "score", "fold_sd", "also", "note"]]
        return _format_table(displayed.loc[:, (displayed != "").any()].head(20 * _MAX_PRINTED_ROWS))
    for (dataset, condition), rows in table.groupby(["dataset", "condition"], sort=False):
        trials, nested = rows[~rows["nested"] & ~rows["pruned"]], rows[rows["nested"]]
        metric = rows["metric"].iloc[0]
        displayed = trials[["rank", "method", "setting", "score", "fold_sd", "note"]].head(_MAX_PRINTED_ROWS)
        counts = format_count(len(rows) - len(nested), "setting")
        counts += f", {rows['pruned'].sum():,} of them pruned" if rows["pruned"].any() else ""
        lines += [f"\n{dataset} {condition}".rstrip() + f": {counts}"]
        lines += [_format_table(displayed.rename(columns={"score": metric}))]
        lines += [
            f"Tuned {row.method}, by nested cross-validation: "
            + ("failed" if np.isnan(row.score) else f"{metric} {row.score:.5g}")
            for row in nested.itertuples()
        ]
        for _, best in trials[trials["rank"].isin([1])].iterrows():
            overrides = _list_best_overrides(best, results, request).values()
            lines.append(f"Fit the best setting on all rows: {_format_fit_command(best, results, request)}")
            lines.append(f"Rerun the best setting: {_format_command('run', overrides, request)}")
    if table["method"].nunique() > 1 and table["dataset"].nunique() > 1:
        lines += _format_comparison(results, table[table["nested"]])
    return "\n".join(lines)


def _format_comparison(results: Results, nested: pd.DataFrame) -> list[str]:
    """Tabulate the `nested` rows by data set and method, with mean ranks over the complete rows."""
    if nested.empty:
        return ["\nBest trials are optimistic, so comparing the methods needs sweep.nested=true."]
    specs = get_primary_metrics(results)
    nested = nested.assign(
        row=(nested["dataset"] + " " + nested["condition"]).str.rstrip() + " (" + nested["metric"] + ")",
        loss=[
            specs[row.dataset, row.method, row.setting].get_loss_sign() * row.score
            for row in nested.itertuples()
        ],
    )
    scores, losses = (nested.pivot(index="row", columns="method", values=name) for name in ("score", "loss"))
    scores.loc["mean rank"] = losses.dropna().rank(axis=1).mean()
    text = scores.rename_axis(index=None, columns=None).to_string(
        float_format="{:.5g}".format, na_rep="failed"
    )
    return ["\nTuned methods, by nested cross-validation:", text]


def _format_table(table: pd.DataFrame) -> str:
    table = table.astype({"rank": "float64"}) if "rank" in table else table
    return table.to_string(index=False, float_format="{:.5g}".format, na_rep="")


def _list_best_overrides(best: Any, results: Results, request: Request) -> dict[str, str]:
    """Return the overrides, by key, that select the run `best` alone."""
    selected = {
        "method": _get_config_name(best["method"], request),
        "dataset": results.manifest["datasets"][best["dataset"]]["source"]["config"],
    }
    selected |= {
        key: best["values"][name] for key, name in get_swept_names(results).items() if name in best["values"]
    }
    overrides = {key: f"{key}={format_override_value(value)}" for key, value in selected.items()} | {
        override.key: override.text
        for override in request.overrides
        if override.key not in selected
        and override.group not in ("search", "sweep", "hydra", "predictions_path")
        and not override.key.startswith("method.search")
    }
    if not _is_tuned(best, results):
        overrides.pop("protocol.inner_folds", None)
    return overrides


def _get_config_name(method_name: str, request: Request) -> str:
    """Return the value of `method=` for a method, whose config may give it another `name`."""
    choices, load_config = request.get_group_choices("method"), request.config_repository.load_config
    return next(
        (name for name in choices if (load_config("method", name).get("name") or name) == method_name),
        choices[0],
    )


def _is_tuned(best: Any, results: Results) -> bool:
    name = tuple(best[RUN_COLUMNS])
    run = next(run for run in results.manifest["runs"] if get_run_name(run) == name)
    return bool(resolve_config(run, results.manifest)["method"]["tune"])


def _format_fit_command(best: Any, results: Results, request: Request) -> str:
    is_tuned = _is_tuned(best, results)
    overrides = [
        text
        for key, text in _list_best_overrides(best, results, request).items()
        if affects_training(key, is_tuned)
    ]
    filename = slugify(f"{best['dataset']} {best['condition']} {best['method']}")
    return _format_command("fit", [*overrides, f"model_path={filename}.leaffit"], request)


def _format_command(name: str, overrides: Iterable[str], request: Request) -> str:
    config_directory = request.config_repository.user_directory
    flags = ["--config-dir", str(config_directory)] if config_directory else []
    return shlex.join(["leaffit", name, *flags, *overrides])
