"""Forests of model trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from leaffit.models.ensemble.base_forest import BaseForest
from leaffit.models.ensemble.classifier_mixin import ArgmaxClassifierMixin
from leaffit.models.monotonic_constraints import MonotonicConstraints
from leaffit.models.tree.regressor import ModelTreeRegressor


class ForestRegressor(RegressorMixin, BaseForest):
    """The mean of model trees, each fitted on a random subsample of the rows.

    With the default tree, the leaves also regress on log-compressed copies of heavy-tailed columns, and on
    the mean targets of categories and of their pairs, so the inputs need no preprocessing.

    Parameters
    ----------
    estimator : ModelTreeRegressor or None, default=None
        The tree to clone; None is a deep, lightly pruned tree with ridge leaves.
    n_estimators : int, default=30
        The number of trees per output.
    max_samples : int or float, default=0.8
        The samples drawn for each tree: a count if int (capped at all), a fraction if float.
    bootstrap : bool, default=False
        Draw samples with replacement.
    max_features : int, float or "sqrt", default=0.5
        The encoded columns evaluated at each node: a count if int, a fraction if float. It overrides
        the value in `estimator`.
    random_thresholds : bool, default=True
        Shift each node's quantile thresholds randomly. It overrides the value in `estimator`.
    oob_score : bool, default=False
        Predict each training row with the trees that were not fitted on it.
    monotonic_cst : dict of str to int, array-like of shape (n_features,) or None, default=None
        By column name or position: 1 if the prediction must never fall as the column rises, -1 if it must
        never rise, and 0 for no constraint. It holds for every input, and overrides the value in
        `estimator`.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.
    n_jobs : int or None, default=None
        The number of threads; None is 1 and -1 is all cores. The model does not depend on it.
    random_state : int, RandomState or None, default=0
        The seed of row and feature sampling.

    Attributes
    ----------
    oob_prediction_ : ndarray of shape (n_samples,)
        With `oob_score`, the out-of-bag predictions; NaN for a row that is never out of bag.
    oob_score_ : float
        With `oob_score`, their R².
    n_outputs_ : int
        The number of regression targets.
    n_leaves_ : int
        The number of leaves in all trees.
    n_parameters_ : int
        The number of thresholds, leaf intercepts and leaf coefficients in all trees.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        The column names, if `X` had string column names.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's fraction of the change in prediction when its values are resampled.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from leaffit import ForestRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ForestRegressor(n_estimators=10).fit(X, y)
    >>> model.score(X, y) > 0.5
    True
    """

    def _encode_targets(self, y: np.ndarray) -> np.ndarray:
        return y[None]

    def _set_oob_attributes(self, means: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        self.oob_prediction_ = means[:, 0]
        self.oob_score_ = r2_score(y, np.nan_to_num(self.oob_prediction_), sample_weight=weight)

    def predict(self, X: Any) -> np.ndarray:
        """Predict the target of each row.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from leaffit import ForestRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = ForestRegressor(n_estimators=3).fit(X, y)
        >>> model.predict(X[:3]).shape
        (3,)
        """
        return self._predict_means(X)[:, 0]

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the mean prediction of the first 1, 2, ... trees.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Yields
        ------
        ndarray of shape (n_samples,)
            The predictions of one stage.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from leaffit import ForestRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = ForestRegressor(n_estimators=3).fit(X, y)
        >>> len(list(model.staged_predict(X)))
        3
        """
        return (means[:, 0] for means in self._iter_staged_means(X))


class ForestClassifier(ArgmaxClassifierMixin, BaseForest):
    """A forest of model trees that regresses each class's indicator; two classes share one output.

    With the default tree, the leaves also regress on log-compressed copies of heavy-tailed columns, and on
    the mean targets of categories and of their pairs, so the inputs need no preprocessing.

    Parameters
    ----------
    estimator : ModelTreeRegressor or None, default=None
        The tree to clone; None is a deep, lightly pruned tree with ridge leaves.
    n_estimators : int, default=30
        The number of trees per output.
    max_samples : int or float, default=0.8
        The samples drawn for each tree: a count if int (capped at all), a fraction if float.
    bootstrap : bool, default=False
        Draw samples with replacement.
    max_features : int, float or "sqrt", default=0.5
        The encoded columns evaluated at each node: a count if int, a fraction if float. It overrides
        the value in `estimator`.
    random_thresholds : bool, default=True
        Shift each node's quantile thresholds randomly. It overrides the value in `estimator`.
    oob_score : bool, default=False
        Predict each training row with the trees that were not fitted on it.
    monotonic_cst : dict of str to int, array-like of shape (n_features,) or None, default=None
        For two classes, by column name or position: 1 if the probability of `classes_[1]` must never fall
        as the column rises, -1 if it must never rise, and 0 for no constraint. It holds for every input,
        and overrides the value in `estimator`.
    class_weight : dict, "balanced" or None, default=None
        A factor on `sample_weight` for each class label. "balanced" gives all classes equal total weight.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.
    n_jobs : int or None, default=None
        The number of threads; None is 1 and -1 is all cores. The model does not depend on it.
    random_state : int, RandomState or None, default=0
        The seed of row and feature sampling.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        With `oob_score`, the out-of-bag probabilities; NaN for a row that is never out of bag.
    oob_score_ : float
        With `oob_score`, their accuracy.
    n_outputs_ : int
        The number of regression targets.
    n_leaves_ : int
        The number of leaves in all trees.
    n_parameters_ : int
        The number of thresholds, leaf intercepts and leaf coefficients in all trees.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        The column names, if `X` had string column names.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's fraction of the change in prediction when its values are resampled.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from leaffit import ForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = ForestClassifier(n_estimators=10).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        estimator: ModelTreeRegressor | None = None,
        *,
        n_estimators: int = 30,
        max_samples: float = 0.8,
        bootstrap: bool = False,
        max_features: float | str = 0.5,
        random_thresholds: bool = True,
        oob_score: bool = False,
        monotonic_cst: MonotonicConstraints = None,
        class_weight: Any = None,
        sample_weight_type: str = "relative",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            estimator=estimator,
            n_estimators=n_estimators,
            max_samples=max_samples,
            bootstrap=bootstrap,
            max_features=max_features,
            random_thresholds=random_thresholds,
            oob_score=oob_score,
            monotonic_cst=monotonic_cst,
            sample_weight_type=sample_weight_type,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def _encode_targets(self, y: np.ndarray) -> np.ndarray:
        fitted_classes = np.arange(len(self.classes_) == 2, len(self.classes_))
        return np.equal.outer(fitted_classes, y).astype(np.float64)

    def _compute_probabilities(self, means: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 2:
            means = np.hstack([1 - means, means])
        # Linear leaves can predict outside [0, 1]. The lower bound keeps the log loss finite.
        probabilities = np.clip(means, 1e-3 / len(self.classes_), 1.0)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def _set_oob_attributes(self, means: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        self.oob_decision_function_ = self._compute_probabilities(means)
        self.oob_score_ = accuracy_score(y, self.oob_decision_function_.argmax(axis=1), sample_weight=weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict the class probabilities of each row.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities in the order of `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ForestClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = ForestClassifier(n_estimators=3).fit(X, y)
        >>> model.predict_proba(X[[0, -1]]).argmax(axis=1)
        array([0, 2])
        """
        return self._compute_probabilities(self._predict_means(X))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the class probabilities after each round.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Yields
        ------
        ndarray of shape (n_samples, n_classes)
            Probabilities in the order of `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ForestClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = ForestClassifier(n_estimators=3).fit(X, y)
        >>> len(list(model.staged_predict_proba(X)))
        3
        """
        return (self._compute_probabilities(means) for means in self._iter_staged_means(X))
