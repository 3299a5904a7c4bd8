"""Updates a result directory without losing a stored score."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from leaffit.errors import UserError
from leaffit.store.files import create_directory_atomically, hash_json
from leaffit.store.layout import MANIFEST_FILENAME, ResultLocation
from leaffit.store.manifest import RunEntry, get_run_name
from leaffit.store.results import (
    FOLD_COLUMNS,
    POOLED_FOLD,
    RUN_COLUMNS,
    SCORE_COLUMNS,
    Results,
    read_results,
    round_results,
    write_results,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UpdateOutcome:
    """What `update_results` did.

    Attributes
    ----------
    results : Results or None
        The directory's new content; None if it was left unchanged in favour of its stored scores.
    failures_directory : pathlib.Path
        The directory whose failures.csv lists all failed jobs of the new results.
    """

    results: Results | None
    failures_directory: Path


def update_results(
    output: Path, location: ResultLocation, results: Results, is_omitted: Callable[[RunEntry], bool]
) -> UpdateOutcome:
    """Store `results`. The caller holds the directory's lock.

    Stored scores fill in for failed jobs of the same key, and for omitted runs. If other stored rows would
    change, the directory is first copied to its history. Results with new failures or a data set that
    could not be loaded never change a stored score: they go to the history themselves.

    Parameters
    ----------
    output : pathlib.Path
        The value of `output=`.
    location : ResultLocation
        The result directory.
    results : Results
        The results of the current command.
    is_omitted : callable
        Whether a stored run is still part of the experiment, though the command did not plan it.

    Returns
    -------
    UpdateOutcome
    """
    directory = location.get_directory(output)
    try:
        stored = read_results(directory)
    except UserError:
        if (directory / MANIFEST_FILENAME).exists() or (directory / "scores.csv").exists():
            _archive_directory(output, location)
        write_results(directory, results)
        return UpdateOutcome(results, directory)

    results = round_results(results)
    merged = _restore_omitted_runs(stored, _restore_failed_jobs(stored, results), is_omitted)
    changes_scores = not _is_subset(stored.scores, merged.scores, SCORE_COLUMNS)
    has_new_failures = not _is_subset(merged.failures, stored.failures, FOLD_COLUMNS) or any(
        name not in stored.manifest.get("skipped_datasets", {})
        for name in results.manifest.get("skipped_datasets", {})
    )
    is_rejected = changes_scores and has_new_failures
    failures_directory = directory
    if is_rejected or len(merged.failures) < len(results.failures):
        failures_directory = _make_history_path(output, location, "failed")
        write_results(failures_directory, results)
        log.warning("%s keeps its earlier scores; this run's are in %s", directory, failures_directory)
    if is_rejected:
        return UpdateOutcome(None, failures_directory)
    if changes_scores or not _is_subset(stored.timings, merged.timings, SCORE_COLUMNS):
        _archive_directory(output, location)
    write_results(directory, merged)
    return UpdateOutcome(merged, failures_directory)


def _restore_failed_jobs(stored: Results, results: Results) -> Results:
    """For each run that has failures and an unchanged key, prefer the stored folds."""
    stored_runs = {(get_run_name(run), run["key"]): run for run in stored.manifest["runs"]}
    failed_names = set(results.failures[RUN_COLUMNS].itertuples(index=False, name=None))
    runs = [
        run
        for run in results.manifest["runs"]
        if get_run_name(run) in failed_names and (get_run_name(run), run["key"]) in stored_runs
    ]
    if not runs:
        return results
    manifest = results.manifest.copy()
    manifest["runs"] = [run.copy() for run in manifest["runs"]]
    for run in manifest["runs"]:
        if get_run_name(run) in failed_names and (
            stored_run := stored_runs.get((get_run_name(run), run["key"]))
        ):
            run["started"] = stored_run.get("started") or run.get("started")
    merged = _copy_rows(stored, replace(results, manifest=manifest), runs)
    # A repeat is complete only with its pooled scores, which cannot be computed from stored folds.
    pooled = merged.scores[merged.scores["fold"] == POOLED_FOLD]
    is_complete = _match_rows(merged.failures, pooled, [*RUN_COLUMNS, "repeat"])
    return replace(merged, failures=merged.failures[~is_complete])


def _restore_omitted_runs(
    stored: Results, results: Results, is_omitted: Callable[[RunEntry], bool]
) -> Results:
    """Add the omitted runs, unless a changed config or score shows that they may be outdated."""
    planned_names = set(map(get_run_name, results.manifest["runs"]))
    omitted = [
        run for run in stored.manifest["runs"] if get_run_name(run) not in planned_names and is_omitted(run)
    ]
    if not omitted:
        return results
    old_methods, new_methods = stored.manifest["methods"], results.manifest["methods"]
    has_same_configs = all(
        (old_methods[name]["parameters"], old_methods[name]["tune"])
        == (new_methods[name]["parameters"], new_methods[name]["tune"])
        for name in {run["method"] for run in omitted} & new_methods.keys()
    )
    merged = _add_stored_runs(stored, results, omitted)
    if has_same_configs and _is_subset(stored.scores, merged.scores, SCORE_COLUMNS):
        return merged
    # The scores of other methods cannot outdate those of a skipped method; different splits do.
    skipped_methods = results.manifest["skipped"]
    old_splits = {
        _get_split_key(run) for run in stored.manifest["runs"] if run["method"] not in skipped_methods
    }
    outdated_splits = old_splits - set(map(_get_split_key, results.manifest["runs"]))
    retained = [
        run
        for run in omitted
        if run["method"] in skipped_methods and _get_split_key(run) not in outdated_splits
    ]
    return _add_stored_runs(stored, results, retained) if retained else results


def _get_split_key(run: RunEntry) -> str:
    return hash_json(run["fingerprint"], run["protocol"])


def _add_stored_runs(stored: Results, results: Results, omitted: list[RunEntry]) -> Results:
    """Return `results` with the manifest entries and rows of the `omitted` runs of `stored`."""
    manifest, stored_methods = results.manifest.copy(), stored.manifest["methods"]
    planned = {get_run_name(run): run for run in manifest["runs"]}
    stored_runs = {get_run_name(run): run for run in stored.manifest["runs"]}
    runs = planned | {get_run_name(run): run for run in omitted}
    manifest["runs"] = [runs[name] for name in stored_runs | planned if name in runs]
    methods, datasets = (
        stored_methods | manifest["methods"],
        stored.manifest["datasets"] | manifest["datasets"],
    )
    manifest["methods"] = {run["method"]: methods[run["method"]] for run in manifest["runs"]}
    manifest["datasets"] = {run["dataset"]: datasets[run["dataset"]] for run in manifest["runs"]}
    manifest["skipped"] = {
        name: reason for name, reason in manifest["skipped"].items() if name not in manifest["methods"]
    }
    restored_datasets = {run["dataset"] for run in omitted}
    skipped_datasets = manifest.pop("skipped_datasets", {})
    if remaining := {
        name: reason for name, reason in skipped_datasets.items() if name not in restored_datasets
    }:
        manifest["skipped_datasets"] = remaining
    failures = pd.concat([results.failures, _select_runs(stored.failures, omitted)], ignore_index=True)
    return _copy_rows(stored, replace(results, manifest=manifest, failures=failures), omitted)


def _copy_rows(source: Results, target: Results, runs: list[RunEntry]) -> Results:
    """Return `target` with each fold that `source` has of `runs`, in the order of the manifest."""
    run_indices = {get_run_name(run): index for index, run in enumerate(target.manifest["runs"])}

    def merge_tables(source_table: pd.DataFrame, target_table: pd.DataFrame) -> pd.DataFrame:
        copied = _select_runs(source_table, runs)
        table = pd.concat([copied, target_table[~_match_rows(target_table, copied, FOLD_COLUMNS)]])
        indices = [run_indices[name] for name in table[RUN_COLUMNS].itertuples(index=False, name=None)]
        order = np.lexsort((table["fold"], table["repeat"], table["fold"] == POOLED_FOLD, indices))
        return table.iloc[order].reset_index(drop=True)

    scores, timings = merge_tables(source.scores, target.scores), merge_tables(source.timings, target.timings)
    return replace(target, scores=scores, timings=timings)


def _select_runs(table: pd.DataFrame, runs: list[RunEntry]) -> pd.DataFrame:
    names = pd.DataFrame(map(get_run_name, runs), columns=RUN_COLUMNS)
    return table[_match_rows(table, names, RUN_COLUMNS)]


def _match_rows(table: pd.DataFrame, other: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Return a mask of the rows of `table` that occur in `other`; NaN matches NaN."""
    joined = table[columns].merge(other[columns].drop_duplicates(), how="left", indicator=True)
    return (joined["_merge"] == "both").to_numpy()


def _is_subset(table: pd.DataFrame, other: pd.DataFrame, columns: list[str]) -> bool:
    return table.empty or table.equals(other) or bool(_match_rows(table, other, columns).all())


def _archive_directory(output: Path, location: ResultLocation) -> None:
    directory, archive = location.get_directory(output), _make_history_path(output, location, "replaced")
    with create_directory_atomically(archive) as staging_directory:
        shutil.copytree(directory, staging_directory, symlinks=True, dirs_exist_ok=True)
    log.info("The results in %s change; the earlier ones are kept in %s", directory, archive)


def _make_history_path(output: Path, location: ResultLocation, reason: str) -> Path:
    return location.get_history_directory(output) / f"{datetime.now(UTC):%Y-%m-%d_%H-%M-%S_%f}-{reason}"
