"""Reuses the committed scores of a paper experiment to which a method is added."""

import logging
from collections import defaultdict

import pandas as pd

from leaffit.evaluation.job import Score
from leaffit.messages import format_count
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.runner.planning.plan import Plan, Run
from leaffit.store.manifest import RunName, get_run_name
from leaffit.store.results import POOLED_FOLD, RUN_COLUMNS, SCORE_COLUMNS, Results

log = logging.getLogger(__name__)
_ScoresByFold = dict[tuple[int, int], list[Score]]


def reuse_committed_scores(plan: Plan, committed: Results, scheduler: Scheduler) -> None:
    """If `plan` adds a method to `committed`, skip the runs whose keys match.

    A plan that adds no method is a check of the committed scores, so it reuses none.
    """
    if all(run.method.name in committed.manifest["methods"] for run in plan.runs):
        return
    failed_names = set(committed.failures[RUN_COLUMNS].itertuples(index=False, name=None))
    keys = {get_run_name(entry): entry["key"] for entry in committed.manifest["runs"]}
    matching_runs = {
        run for run in plan.runs if keys.get(run.names) == run.key and run.names not in failed_names
    }
    # Pooling needs the predictions of every job of a run that is fitted, and results hold none.
    fitted_job_keys = {key for run in plan.runs if run not in matching_runs for key in run.job_keys}
    reused_runs = [
        run for run in plan.runs if run in matching_runs and fitted_job_keys.isdisjoint(run.job_keys)
    ]
    scores = _group_scores(committed)
    for run in reused_runs:
        _preload_run(run, scores[run.names], scheduler)
    if reused_runs:
        plan.committed = None  # Copied scores would agree trivially, so the run reports no agreement.
        log.info(
            "%s: %s not refitted, because their committed scores have the same keys",
            *(plan.name, format_count(len(reused_runs), "run")),
        )


def _preload_run(run: Run, scores: _ScoresByFold, scheduler: Scheduler) -> None:
    scheduler.preload_scores(
        run,
        [scores[split.repeat, split.fold] for split in run.splits],
        {repeat: rows for (repeat, fold), rows in scores.items() if fold == POOLED_FOLD},
    )


def _group_scores(results: Results) -> dict[RunName, _ScoresByFold]:
    groups: dict[RunName, _ScoresByFold] = defaultdict(lambda: defaultdict(list))
    rows = pd.concat([results.scores, results.timings])[SCORE_COLUMNS].itertuples(index=False)
    for dataset, method, setting, repeat, fold, metric, label, step, value in rows:
        score = Score(metric, value, label, None if pd.isna(step) else step)
        groups[dataset, method, setting][repeat, fold].append(score)
    return groups
