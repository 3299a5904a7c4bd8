"""Scores the test predictions of several folds as one sample."""

from collections import defaultdict

import numpy as np

from leaffit.data.dataset import Dataset, Split
from leaffit.evaluation.job import JobResult, Score
from leaffit.evaluation.metric_registry import MetricConfig, list_metric_names
from leaffit.evaluation.metrics import compute_scores


def compute_pooled_scores(
    dataset: Dataset, splits: list[Split], job_results: list[JobResult], metric: MetricConfig | None = None
) -> list[Score]:
    """Score the concatenated test predictions of `job_results`, one per split."""
    prediction_kinds = set.intersection(*(set(job_result.predictions) for job_result in job_results))
    if not prediction_kinds:
        return _average_cluster_scores(job_results)
    predictions = {
        kind: np.concatenate([job_result.predictions[kind] for job_result in job_results])
        for kind in prediction_kinds
    }
    y = dataset.y[np.concatenate([split.test for split in splits])]
    return [
        row._replace(value=float(row.value))
        for row in compute_scores(dataset.task, y, predictions, dataset.labels, metric)
    ]


def _average_cluster_scores(job_results: list[JobResult]) -> list[Score]:
    """Clusters of different folds cannot be matched, so their scores are averaged instead."""
    rows = [
        row for job_result in job_results for row in job_result.scores if not row.label and row.step is None
    ]
    metrics, values = list_metric_names("clustering"), defaultdict(list)
    for row in rows:
        if row.metric in metrics:
            values[row.metric].append(row.value)
    return [Score(metric, float(np.mean(fold_values))) for metric, fold_values in values.items()]
