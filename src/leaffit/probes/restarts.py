"""Agreement of k-means and k-medoids when both are restarted, so that local optima do not decide it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from kmedoids import alternating
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from leaffit.evaluation.job import Fold, Score


def measure_restart_agreement(estimator: Any, fold: Fold, n_init: int) -> Iterator[Score]:
    """Yield adjusted Rand indices between the two methods, and between two independent runs of each.

    `estimator` is a fitted pipeline, which supplies the scaling and `n_clusters`. Each run keeps the best of
    `n_init` k-means++ initialisations by the method's own objective.
    """
    X, n_clusters = estimator[:-1].transform(fold.X_train), estimator[-1].n_clusters
    distances, rng = pairwise_distances(X), np.random.RandomState(fold.seed)

    def run_kmedoids() -> np.ndarray:
        starts = (kmeans_plusplus(X, n_clusters, random_state=rng)[1] for _ in range(n_init))
        return min((alternating(distances, start) for start in starts), key=lambda result: result.loss).labels

    kmeans = [KMeans(n_clusters, n_init=n_init, random_state=rng).fit_predict(X) for _ in range(2)]
    kmedoids = [run_kmedoids() for _ in range(2)]
    pairs = {"between": (kmeans[0], kmedoids[0]), "kmeans": kmeans, "kmedoids": kmedoids}
    for label, (first, second) in pairs.items():
        yield Score("restart_agreement", adjusted_rand_score(first, second), label)
