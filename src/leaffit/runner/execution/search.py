"""Runs the searches of a plan, with pruning, a timeout and nested cross-validation.

A search has one study on the outer folds and, for its nested score, one on the inner folds of each outer
fold. All studies advance together and every fit is a cached job. So wherever the timeout stops them, the
nested score describes a search of the same length, and a rerun replays them from the cache and continues.
"""

import logging
import math
import time
from dataclasses import dataclass, field, replace

import numpy as np

from leaffit.evaluation.job import Score, list_tuned_scores
from leaffit.evaluation.metrics import LossEvaluator
from leaffit.runner.config.schema import SearchConfig
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.runner.execution.study import Study, Trial
from leaffit.runner.planning.plan import FoldSelection, Plan, PlannedSearch, Run
from leaffit.runner.planning.planner import Planner
from leaffit.store.results import TIMING_SUFFIX
from leaffit.store.setting_format import NESTED_TAG

log = logging.getLogger(__name__)


@dataclass
class _StudyState:
    """A study and its finished trials. `outer_index` is None for the study on the outer folds."""

    search: PlannedSearch
    outer_index: int | None
    study: Study
    loss_evaluator: LossEvaluator
    finished: list[tuple[Trial, Run]] = field(default_factory=list)


class SearchRunner:
    """Runs searches with the options in `config`."""

    def __init__(self, config: SearchConfig, planner: Planner, scheduler: Scheduler) -> None:
        self._config, self._planner, self._scheduler = config, planner, scheduler

    def run_searches(self, plan: Plan, nested: bool) -> None:
        """Run `plan.searches`, and add their trials and, if `nested`, their nested runs to `plan`."""
        groups = [self._create_studies(search, nested) for search in plan.searches]
        plan.trial_count = self._run_trials([state for states in groups for state in states])
        if plan.trial_count < self._config.trials:
            log.info(
                "search.timeout=%s stopped the search after %d of %d trials; the same command continues it",
                *(self._config.timeout, plan.trial_count, self._config.trials),
            )
        trials = [trial_and_run for states in groups for trial_and_run in states[0].finished]
        plan.add_runs([run for trial, run in trials if not trial.is_pruned])
        # A setting can be proposed twice, and be complete the first time.
        complete_names = {run.names for run in plan.runs}
        plan.pruned_runs = list(
            {run.names: run for _, run in trials if run.names not in complete_names}.values()
        )
        if nested:
            plan.add_runs([self._make_nested_run(states[1:]) for states in groups])

    def _create_studies(self, search: PlannedSearch, nested: bool) -> list[_StudyState]:
        run = self._planner.plan_trial(search, {})
        seeds: dict[int | None, int] = {None: run.protocol.seed}
        if nested:
            seeds |= {index: run.make_job(split).seed for index, split in enumerate(run.splits)}
        return [
            _StudyState(
                search,
                outer_index,
                Study(self._config.sampler, run.method.search, seed),
                LossEvaluator(run.dataset.task, run.protocol.metric),
            )
            for outer_index, seed in seeds.items()
        ]

    def _run_trials(self, states: list[_StudyState]) -> int:
        """Return the number of trials that every study finished."""
        config, finished_count = self._config, 0
        deadline = None if config.timeout is None else time.monotonic() + config.timeout
        while finished_count < config.trials:
            start = finished_count % config.batch
            batch_size = min(config.batch, config.trials - finished_count + start)
            if start == 0:
                for state in states:
                    state.study.propose_batch(batch_size)
            if deadline is None:
                stop, step_deadline = batch_size, None
            elif not self._scheduler.progress.total:
                # The first trial that needs a fit always finishes, so every command makes progress.
                stop, step_deadline = start + 1, None
            else:
                # An unfinished step is not reported, so it has only enough trials to occupy the workers.
                step_size = math.ceil(self._scheduler.worker_count / len(states))
                stop, step_deadline = min(batch_size, start + step_size), deadline
            if not self._run_step(states, start, stop, step_deadline):
                break
            finished_count += stop - start
        return finished_count

    def _run_step(self, states: list[_StudyState], start: int, stop: int, deadline: float | None) -> bool:
        """Run `batch[start:stop]` of every study. At `deadline`, record none and return False."""
        trials = [(state, trial) for state in states for trial in state.study.batch[start:stop]]
        runs = [
            self._planner.plan_trial(state.search, trial.setting, state.outer_index)
            for state, trial in trials
        ]
        first_folds = [run.select_splits(0, self._count_first_folds(run)) for run in runs]
        if not self._scheduler.execute_until(first_folds, deadline):
            return False
        for index, ((state, trial), partial_run) in enumerate(zip(trials, first_folds, strict=True)):
            if len(partial_run.splits) == len(runs[index].splits):
                continue
            # A trial that fails is not pruned, so that its failure is reported.
            if np.isfinite(loss := self._compute_mean_loss(state, partial_run)):
                trial.report_first_folds(loss)
            if trial.is_pruned:
                runs[index] = partial_run
        if not self._scheduler.execute_until(runs, deadline):
            return False
        for (state, trial), run in zip(trials, runs, strict=True):
            if not trial.is_pruned:
                is_outer = state.outer_index is None
                trial.loss = (self._compute_overall_loss if is_outer else self._compute_mean_loss)(state, run)
            state.finished.append((trial, run))
        return True

    def _count_first_folds(self, run: Run) -> int:
        return max(1, round((self._config.prune_after or 1) * len(run.splits)))

    def _list_fold_scores(self, run: Run) -> list[list[Score]]:
        """Return the scores of the jobs that succeeded."""
        return [result for result in self._scheduler.wait_for_run(run) if isinstance(result, list)]

    def _compute_mean_loss(self, state: _StudyState, run: Run) -> float:
        losses = [state.loss_evaluator.compute_loss(scores) for scores in self._list_fold_scores(run)]
        return float(np.mean(losses)) if len(losses) == len(run.splits) else np.inf

    def _compute_overall_loss(self, state: _StudyState, run: Run) -> float:
        fold_scores = self._list_fold_scores(run)
        if len(fold_scores) < len(run.splits):
            return np.inf
        pooled_scores = list(self._scheduler.get_pooled_scores(run).values())
        test_row_count = float(np.mean([len(split.test) for split in run.splits]))
        return state.loss_evaluator.compute_run_loss(fold_scores, pooled_scores, test_row_count)

    def _make_nested_run(self, inner_states: list[_StudyState]) -> Run:
        search = inner_states[0].search
        selections = tuple(self._select_setting(state, index) for index, state in enumerate(inner_states))
        run = self._planner.plan_trial(replace(search, block=replace(search.block, tag=NESTED_TAG)), {})
        tune = {
            name: values for name, values in run.estimator_spec.tune.items() if name not in run.method.search
        }
        return replace(
            run,
            estimator_spec=replace(run.estimator_spec, tune=tune),
            job_keys=[selection.run.job_keys[0] for selection in selections],
            fold_selections=selections,
        )

    def _select_setting(self, state: _StudyState, outer_index: int) -> FoldSelection:
        """Select the complete trial with the lowest inner loss; ties go to the earliest."""
        best_trial = min(
            (trial for trial, _ in state.finished if not trial.is_pruned), key=lambda trial: trial.loss
        )
        seconds = sum(
            row.value
            for _, run in state.finished
            for scores in self._list_fold_scores(run)
            for row in scores
            if row.metric.endswith(TIMING_SUFFIX)
        )
        run = self._planner.plan_trial(state.search, best_trial.setting)
        tuning_scores = [Score("tune_seconds", seconds), *list_tuned_scores(best_trial.setting)]
        return FoldSelection(run.select_splits(outer_index, outer_index + 1), tuning_scores)
