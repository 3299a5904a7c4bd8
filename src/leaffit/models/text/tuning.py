"""Selection of a scorer's parameters and decision threshold by cross-validation on its training matrix."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold, ParameterGrid

from leaffit.models import validation
from leaffit.models.text.scorer import BaseMultilabelModel


class TunedScorer(BaseMultilabelModel):
    """Scorer with the parameters and threshold that maximize the F1 of pooled out-of-fold scores.

    The feature matrix is computed once for all candidates, which makes this several times faster than a
    grid search over a `TextModel`. Its scores are those of `estimator` minus the selected threshold.

    Parameters
    ----------
    estimator : BaseMultilabelModel
        The scorer to tune.
    param_grid : dict of str to list, default=None
        Candidate values of the parameters of `estimator`; a scalar is a single candidate.
    thresholds : sequence of float, default=(0.0,)
        Candidate decision thresholds. Ties go to the first parameters, then to the first threshold.
    per_label : bool, default=False
        Select for each label by its own F1, instead of for all labels by macro-F1.
    min_positives : int, default=5
        With `per_label`, a label with fewer positive documents keeps the selection by macro-F1.
    folds : int, default=3
        Number of shuffled folds, which are neither stratified nor grouped.
    random_state : int or None, default=0
        Seed of the folds.

    Attributes
    ----------
    estimators_ : list of BaseMultilabelModel
        One refitted scorer per distinct selection of parameters.
    estimator_indices_ : ndarray of shape (n_trainable_labels,)
        Index into `estimators_` of each label.
    thresholds_ : ndarray of shape (n_trainable_labels,)
        Selected threshold of each label.

    Examples
    --------
    >>> from leaffit.models.text.logistic import SampledLogistic
    >>> X, Y = sparse.csr_array(np.tile(np.eye(2), (6, 1))), np.tile([[1], [0]], (6, 1))
    >>> TunedScorer(SampledLogistic(), thresholds=[-50, 0, 50]).fit(X, Y).thresholds_.tolist()
    [0.0]
    """

    def __init__(
        self,
        estimator: BaseMultilabelModel,
        param_grid: Mapping[str, Any] | None = None,
        thresholds: Sequence[float] = (0.0,),
        per_label: bool = False,
        min_positives: int = 5,
        folds: int = 3,
        random_state: int | None = 0,
    ):
        self.estimator = estimator
        self.param_grid = param_grid
        self.thresholds = thresholds
        self.per_label = per_label
        self.min_positives = min_positives
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: sparse.csr_array, Y: np.ndarray, X_unlabelled: sparse.csr_array | None = None) -> Self:
        """Tune and refit. `X_unlabelled` is passed to every fit of `estimator`, which must accept it.

        Parameters
        ----------
        X : csr_array of shape (n_documents, n_terms)
            The term weights.
        Y : ndarray of shape (n_documents, n_labels)
            The 0/1 indicator matrix of the labels.
        X_unlabelled : csr_array of shape (n_unlabelled, n_terms), default=None
            The term weights of documents without labels.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit_trainable_labels(X, Y, X_unlabelled=X_unlabelled)

    def _fit(self, X: sparse.csr_array, Y: np.ndarray, X_unlabelled: sparse.csr_array | None = None) -> None:
        candidates, thresholds = self._make_candidates(), self._validate_thresholds()
        validation.check_boolean("per_label", self.per_label)
        validation.check_integer("min_positives", self.min_positives)
        f1 = self._cross_validate(candidates, thresholds, X, Y, X_unlabelled).reshape(-1, Y.shape[1])
        selected = np.full(Y.shape[1], f1.mean(axis=1).argmax())
        if self.per_label:
            is_improved = (f1.max(axis=0) > f1[selected[0]]) & (Y.sum(axis=0) >= self.min_positives)
            selected = np.where(is_improved, f1.argmax(axis=0), selected)
        candidate_indices, threshold_indices = np.divmod(selected, len(thresholds))
        self.thresholds_ = thresholds[threshold_indices]
        distinct_indices, self.estimator_indices_ = np.unique(candidate_indices, return_inverse=True)
        self.estimators_ = [
            _fit_clone(candidates[index], X, Y[:, candidate_indices == index], X_unlabelled)
            for index in distinct_indices
        ]

    def _compute_scores(self, X: sparse.csr_array) -> np.ndarray:
        scores = np.empty((X.shape[0], len(self.thresholds_)))
        for index, estimator in enumerate(self.estimators_):
            scores[:, self.estimator_indices_ == index] = estimator.decision_function(X)
        return scores - self.thresholds_

    def _make_candidates(self) -> list[BaseMultilabelModel]:
        grid = {
            name: [values] if np.ndim(values) == 0 else values
            for name, values in (self.param_grid or {}).items()
        }
        return [clone(self.estimator).set_params(**parameters) for parameters in ParameterGrid(grid)]

    def _validate_thresholds(self) -> np.ndarray:
        thresholds = np.ravel(self.thresholds)
        if thresholds.dtype.kind not in "iuf" or not len(thresholds) or not np.isfinite(thresholds).all():
            raise ValueError(f"thresholds must be one or more finite numbers; got {self.thresholds!r}")
        return thresholds.astype(np.float64)

    def _cross_validate(
        self,
        candidates: list[BaseMultilabelModel],
        thresholds: np.ndarray,
        X: sparse.csr_array,
        Y: np.ndarray,
        X_unlabelled: sparse.csr_array | None,
    ) -> np.ndarray:
        """Return the pooled F1, of shape (n_candidates, n_thresholds, n_labels)."""
        fold_count = min(validation.check_integer("folds", self.folds, min_value=2), len(Y))
        true_positives, predicted_positives = np.zeros((2, len(candidates), len(thresholds), Y.shape[1]))
        for train, validation_indices in KFold(
            fold_count, shuffle=True, random_state=self.random_state
        ).split(Y):
            # A term outside the fold's vocabulary is ignored, as it is in `TextFeatures.transform`.
            columns = np.flatnonzero((X[train] != 0).sum(axis=0))
            X_train, X_validation, Y_validation = (
                X[train][:, columns],
                X[validation_indices][:, columns],
                Y[validation_indices],
            )
            # The documents to be scored are unlabelled documents of the fit, as they are in the refit.
            X_pool = (
                None
                if X_unlabelled is None
                else sparse.vstack([X_validation, X_unlabelled[:, columns]], format="csr")
            )
            for index, candidate in enumerate(candidates):
                scores = _fit_clone(candidate, X_train, Y[train], X_pool).decision_function(X_validation)
                for threshold_index, threshold in enumerate(thresholds):
                    predicted = scores > threshold
                    true_positives[index, threshold_index] += (predicted & Y_validation).sum(axis=0)
                    predicted_positives[index, threshold_index] += predicted.sum(axis=0)
        return 2 * true_positives / (predicted_positives + Y.sum(axis=0))


def _fit_clone(
    estimator: Any, X: sparse.csr_array, Y: np.ndarray, X_unlabelled: sparse.csr_array | None
) -> BaseMultilabelModel:
    return clone(estimator).fit(X, Y) if X_unlabelled is None else clone(estimator).fit(X, Y, X_unlabelled)
