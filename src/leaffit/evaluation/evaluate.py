"""The evaluation of one job: tune, fit, predict, score."""

from collections.abc import Iterator
from typing import Any

from leaffit.data.dataset import Dataset
from leaffit.evaluation.clustering import fit_clusters, score_clusters
from leaffit.evaluation.config_paths import set_config_values
from leaffit.evaluation.estimators import (
    build_estimator,
    fit_estimator,
    get_estimator_type,
    get_final_step,
    make_encoder,
    make_fold,
)
from leaffit.evaluation.instantiate import instantiate_config
from leaffit.evaluation.job import Fold, Job, JobResult, Predictions, Score, list_tuned_scores
from leaffit.evaluation.metric_registry import STAGED_METRICS
from leaffit.evaluation.metrics import compute_scores
from leaffit.evaluation.predictions import compute_predictions, iter_staged_predictions
from leaffit.evaluation.timing import record_cpu_time
from leaffit.evaluation.tuning import select_best_params

_SIZE_ATTRIBUTES = {"size": "n_parameters_", "leaves": "n_leaves_"}


def evaluate_job(job: Job, dataset: Dataset) -> JobResult:
    """Tune and fit on the job's training rows; return the scores and test predictions."""
    scores: list[Score] = []
    predictions: Predictions = {}
    estimator, encoder = build_tuned_estimator(job, dataset, scores)
    fold = make_fold(dataset, job.split, job.seed, encoder)
    if get_estimator_type(estimator) == "clusterer":
        with record_cpu_time("fit_seconds", scores):
            clusters, X = fit_clusters(estimator, fold)
        scores += score_clusters(estimator, fold, clusters, X)
    else:
        with record_cpu_time("fit_seconds", scores):
            fit_estimator(estimator, fold)
        with record_cpu_time("predict_seconds", scores):
            predictions = compute_predictions(estimator, fold.X_test, dataset)
        test_scores = compute_scores(
            dataset.task, fold.y_test, predictions, dataset.labels, job.protocol.metric
        )
        scores += [row for row in test_scores if not row.label]
    model = get_final_step(estimator)
    scores += [
        Score(metric, getattr(model, name))
        for metric, name in _SIZE_ATTRIBUTES.items()
        if hasattr(model, name)
    ]
    if job.estimator_spec.staged:
        scores += _score_stages(estimator, fold, job.estimator_spec.staged)
    for probe in job.estimator_spec.probes:
        scores += [Score(*row) for row in instantiate_config(probe | {"_partial_": True})(estimator, fold)]
    return JobResult([_to_builtin_types(row) for row in scores], predictions)


def build_tuned_estimator(job: Job, dataset: Dataset, scores: list[Score]) -> tuple[Any, Any]:
    """Return the unfitted estimator and encoder, and append the tuning results to `scores`."""
    estimator = build_estimator(job.estimator_spec.estimator, job.seed)
    encoder = make_encoder(estimator, dataset.X, job.estimator_spec.encode)
    if not job.estimator_spec.tune:
        return estimator, encoder
    with record_cpu_time("tune_seconds", scores):
        best_parameters = select_best_params(job, dataset, encoder)
    scores += list_tuned_scores(best_parameters)
    return build_estimator(
        set_config_values(job.estimator_spec.estimator, best_parameters), job.seed
    ), encoder


def _score_stages(estimator: Any, fold: Fold, steps: bool | list[int]) -> Iterator[Score]:
    dataset = fold.dataset
    for subset, X, y in (("train", fold.X_train, fold.y_train), ("test", fold.X_test, fold.y_test)):
        for step, stage in enumerate(iter_staged_predictions(estimator, X, dataset), start=1):
            if isinstance(steps, bool) or step in steps:
                for row in compute_scores(dataset.task, y, stage, dataset.labels):
                    if row.metric in STAGED_METRICS[dataset.task]:
                        yield Score(row.metric, row.value, subset, step)


def _to_builtin_types(row: Score) -> Score:
    return Score(
        str(row.metric), float(row.value), str(row.label), None if row.step is None else float(row.step)
    )
