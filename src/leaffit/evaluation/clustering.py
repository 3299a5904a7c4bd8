"""Clusterers are fitted without labels and scored on the rows they were fitted to."""

from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from sklearn.pipeline import Pipeline

from leaffit.evaluation.estimators import get_final_step
from leaffit.evaluation.job import Fold, Score

MAX_SILHOUETTE_ROWS = 5000
MAX_DISTANCE_ROWS = 25_000  # A matrix of 5 GB.


def fit_clusters(estimator: Any, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """Return each training row's cluster index, and the points or distances that were clustered."""
    X, model = fold.X_train, get_final_step(estimator)
    if isinstance(estimator, Pipeline) and len(estimator) > 1:
        X = estimator[:-1].fit_transform(X)
    if _uses_precomputed_distances(model):
        X = _compute_distances(X, fold)
    return np.asarray(model.fit_predict(X), dtype=np.int64), X


def score_clusters(estimator: Any, fold: Fold, clusters: np.ndarray, X: np.ndarray) -> list[Score]:
    """Return the silhouette and, where defined, the adjusted Rand index and the objective."""
    model, silhouette = get_final_step(estimator), np.nan
    if 1 < len(np.unique(clusters)) < len(clusters):
        silhouette = silhouette_score(
            X,
            clusters,
            metric="precomputed" if _uses_precomputed_distances(model) else "euclidean",
            sample_size=MAX_SILHOUETTE_ROWS if len(clusters) > MAX_SILHOUETTE_ROWS else None,
            random_state=fold.seed,
        )
    scores = [Score("silhouette", silhouette)]
    if fold.dataset.task == "classification":
        scores.append(Score("ari", adjusted_rand_score(fold.y_train, clusters)))
    if hasattr(model, "inertia_"):
        scores.append(Score("objective", model.inertia_))
    return scores


def _uses_precomputed_distances(model: Any) -> bool:
    return getattr(model, "metric", None) == "precomputed"


def _compute_distances(X: Any, fold: Fold) -> np.ndarray:
    full_X = fold.dataset.X
    if full_X.shape == (len(full_X), len(full_X)):
        matrix = full_X.to_numpy()
        if not matrix.diagonal().any() and np.allclose(matrix, matrix.T):
            return matrix[np.ix_(fold.split.train, fold.split.train)]
    if X.shape[0] > MAX_DISTANCE_ROWS:
        raise ValueError(
            f"a distance matrix takes {MAX_DISTANCE_ROWS:,} rows at most; got {X.shape[0]:,}. Set train_share"
        )
    return pairwise_distances(X)
