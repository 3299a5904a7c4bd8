"""Agreement between two clusterers."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from leaffit.evaluation.estimators import apply_transformers, get_final_step
from leaffit.evaluation.job import Fold, Score


def measure_cluster_agreement(estimator: Any, fold: Fold, rival: Any) -> Iterator[Score]:
    """Yield the adjusted Rand index against a baseline clusterer with the same points and `n_clusters`."""
    model = get_final_step(estimator)
    rival = clone(rival).set_params(n_clusters=model.n_clusters, random_state=fold.seed)
    baseline_labels = rival.fit_predict(apply_transformers(estimator, fold.X_train))
    yield Score("agreement", adjusted_rand_score(model.labels_, baseline_labels))
