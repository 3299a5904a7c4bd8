"""Selects parameters by cross-validation inside a job's training rows."""

import copy
from typing import Any

import numpy as np

from leaffit.data.dataset import Dataset
from leaffit.evaluation.clustering import fit_clusters, score_clusters
from leaffit.evaluation.config_paths import expand_grid, set_config_values
from leaffit.evaluation.estimators import build_estimator, fit_estimator, get_estimator_type, make_fold
from leaffit.evaluation.job import Fold, Job, Predictions
from leaffit.evaluation.metrics import LossEvaluator, compute_scores
from leaffit.evaluation.predictions import compute_predictions, iter_staged_predictions
from leaffit.evaluation.protocol import make_inner_splits

Trial = tuple[float, dict[str, Any]]


def select_best_params(job: Job, dataset: Dataset, encoder: Any) -> dict[str, Any]:
    """Return the setting with the lowest mean inner loss; ties go to the earliest.

    A setting whose fit raises ValueError is skipped. If all do, the first error is raised.
    """
    folds = [
        make_fold(dataset, split, job.seed, encoder)
        for split in make_inner_splits(dataset, job.split, job.protocol)
    ]
    tuner = _Tuner(job, folds)
    tuner.evaluate_grid()
    if not tuner.trials:
        raise tuner.errors[0]
    return min(tuner.trials, key=lambda trial: trial[0])[1]


class _Tuner:
    def __init__(self, job: Job, folds: list[Fold]) -> None:
        self.job, self.folds = job, folds
        self.trials: list[Trial] = []
        self.errors: list[Exception] = []
        self.loss_evaluator = LossEvaluator(folds[0].dataset.task, job.protocol.metric)
        self.grid = dict(job.estimator_spec.tune)
        self.staged = self._find_staged_parameter()
        self.steps = self.grid.pop(self.staged) if self.staged else []

    def _find_staged_parameter(self) -> str:
        """Return the tuned parameter whose values can all be scored from one fit, or an empty string."""
        estimator_spec = self.job.estimator_spec
        # Other settings can rule it out: a pruned tree, for one, is not the top of a deeper pruned tree.
        variants = [
            {name: value}
            for name, values in self.grid.items()
            for value in values
            if isinstance(value, str | bool | None)
        ]
        staged_names = {
            getattr(
                build_estimator(set_config_values(estimator_spec.estimator, variant), self.job.seed),
                "staged_parameter",
                None,
            )
            or ""
            for variant in [{}, *variants]
        }
        name = staged_names.pop() if len(staged_names) == 1 else ""
        steps = self.grid.get(name, [None])
        return name if all(isinstance(step, int) and step >= 1 for step in steps) else ""

    def evaluate_grid(self) -> None:
        """Append each grid point's loss to `trials`, or its ValueError to `errors`."""
        for point in expand_grid(self.grid):
            try:
                self.trials += self._evaluate_point(point)
            except ValueError as error:
                self.errors.append(error)

    def _evaluate_point(self, point: dict[str, Any]) -> list[Trial]:
        final_step = {self.staged: max(self.steps)} if self.steps else {}
        unfitted_estimator = build_estimator(
            set_config_values(self.job.estimator_spec.estimator, point | final_step), self.job.seed
        )
        losses = np.mean(
            [self._compute_fold_losses(copy.deepcopy(unfitted_estimator), fold) for fold in self.folds],
            axis=0,
        )
        settings = [point | {self.staged: step} for step in self.steps] or [point]
        return list(zip(losses, settings, strict=True))

    def _compute_fold_losses(self, estimator: Any, fold: Fold) -> list[float]:
        if get_estimator_type(estimator) == "clusterer":
            return [
                self.loss_evaluator.compute_loss(
                    score_clusters(estimator, fold, *fit_clusters(estimator, fold))
                )
            ]
        fit_estimator(estimator, fold)
        if not self.steps:
            return [self._compute_test_loss(compute_predictions(estimator, fold.X_test, fold.dataset), fold)]
        losses = {}
        for step, stage in enumerate(iter_staged_predictions(estimator, fold.X_test, fold.dataset), start=1):
            if step in self.steps:
                losses[step] = self._compute_test_loss(stage, fold)
        # A model that stopped growing early is the same model at every later step.
        return [
            losses[step] if step in losses else self._compute_test_loss(stage, fold) for step in self.steps
        ]

    def _compute_test_loss(self, predictions: Predictions, fold: Fold) -> float:
        return self.loss_evaluator.compute_loss(
            compute_scores(
                fold.dataset.task, fold.y_test, predictions, fold.dataset.labels, self.job.protocol.metric
            )
        )
