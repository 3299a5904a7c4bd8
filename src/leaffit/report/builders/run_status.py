"""Which planned runs are complete, and why the others are not."""

import pandas as pd

from leaffit.store.results import POOLED_FOLD, RUN_COLUMNS, Results


def list_planned_runs(results: Results) -> pd.DataFrame:
    """A row per data set, method and setting, with a further column for each parameter of the settings."""
    runs = results.manifest["runs"]
    planned = pd.DataFrame(runs, columns=[*RUN_COLUMNS, "jobs"])
    planned["test_to_train"] = [run["test_rows"] / run["train_rows"] for run in runs]
    planned["split_id"] = [
        str((run["fingerprint"], _get_outer_split_options(run["protocol"]))) for run in runs
    ]
    done = results.scores.loc[results.scores["fold"] != POOLED_FOLD, [*RUN_COLUMNS, "repeat", "fold"]]
    counts = done.drop_duplicates().groupby(RUN_COLUMNS).size()
    planned["finished"] = counts.reindex(pd.MultiIndex.from_frame(planned[RUN_COLUMNS]), fill_value=0).array
    settings = [{name: _to_hashable(value) for name, value in run["values"].items()} for run in runs]
    parameters = pd.DataFrame(settings, planned.index, dtype=object)
    return planned.join(parameters.drop(columns=[*planned, *results.scores], errors="ignore"))


def list_incomplete_runs(results: Results) -> list[list[str]]:
    """Data set, method, setting, jobs finished and cause, for each unfinished or skipped run."""
    planned = list_planned_runs(results)
    causes = results.failures.groupby(RUN_COLUMNS)["cause"].first()
    unfinished = planned.loc[planned["finished"] < planned["jobs"], [*RUN_COLUMNS, "finished", "jobs"]]
    manifest = results.manifest
    return (
        [
            [*run, f"{finished} of {jobs}", causes.get(tuple(run), "not run yet")]
            for *run, finished, jobs in unfinished.itertuples(index=False)
        ]
        + [["", method, "", "skipped", reason] for method, reason in manifest["skipped"].items()]
        + [
            [dataset, "", "", "skipped", reason]
            for dataset, reason in manifest.get("skipped_datasets", {}).items()
        ]
    )


def _get_outer_split_options(protocol: dict) -> dict:
    """The options that decide the test folds."""
    return {option: value for option, value in protocol.items() if option not in ("inner_folds", "metric")}


def _to_hashable(value: object) -> object:
    """Convert None and lists to text, so that pandas can group by the value."""
    return value if isinstance(value, int | float | str) else str(value)
