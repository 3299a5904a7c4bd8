"""Gradient boosting estimators over any base regressor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from leaffit.models.ensemble.base_boosting import BaseBoosting
from leaffit.models.ensemble.classifier_mixin import ArgmaxClassifierMixin
from leaffit.models.ensemble.losses import CrossEntropy, Loss, create_regression_loss
from leaffit.models.tree.regressor import ModelTreeRegressor


class BoostedRegressor(RegressorMixin, BaseBoosting):
    """Gradient boosting for regression; by default over model trees, with early stopping.

    With the default tree, the leaves also regress on log-compressed copies of heavy-tailed columns, and on
    the mean targets of categories and of their pairs, so the inputs need no preprocessing.

    Parameters
    ----------
    estimator : regressor or None, default=None
        The base regressor; None is a randomized, lightly pruned `ModelTreeRegressor`. If it is one of
        leaffit's trees, its own `random_state` and `sample_weight_type` are ignored.
    loss : str, default="squared_error"
        The loss to minimize: "squared_error", "absolute_error", "huber", "quantile", "poisson" (y >= 0) or
        "gamma" (y > 0). The last two have a log link, so `contributions` sum to the logarithm of `predict`.
        With update="newton", the absolute error and the quantile loss are smoothed around zero.
    quantile : float, default=0.5
        The quantile that loss="quantile" predicts, in (0, 1).
    n_estimators : int or None, default=None
        The number of rounds. None selects it on validation rows, and averages several runs on small data.
    learning_rate : float, default=0.12
        The shrinkage of each round, in (0, 1].
    subsample : float or None, default=None
        The fraction of samples in each round. None is 0.75, limited to 150,000 samples.
    update : {"newton", "gradient"}, default="newton"
        "gradient" fits the negative gradient, then line-searches the step. "newton" fits a weighted Newton
        step if the loss has a hessian and `estimator` accepts `sample_weight`.
    monotonic_cst : dict, array-like of int or None, default=None
        1 (increasing), -1 (decreasing) or 0 for each column, or a dict of these by column name.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.
    n_jobs : int or None, default=None
        The number of threads; None is 1 and -1 is all cores. The model does not depend on it.
    random_state : int, RandomState or None, default=0
        The seed of row and feature sampling.
    n_runs : int, default=1
        The minimum number of boosting runs to average. Each has its own seed and validation rows.
    verbose : int, default=0
        If positive, `fit` shows a progress bar with the validation loss on stderr.

    Attributes
    ----------
    n_estimators_ : int
        The number of fitted rounds.
    validation_score_ : ndarray of shape (n_validated_rounds + 1,)
        The negated mean validation loss before the first round and after each. Empty without validation.
    n_leaves_ : int
        The number of leaves in all trees, if `estimator` is a leaffit tree.
    n_parameters_ : int
        The number of thresholds, leaf intercepts and leaf coefficients, under the same condition.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        The column names, if `X` had string column names.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's fraction of the change in prediction when its values are resampled.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from leaffit import BoostedRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = BoostedRegressor(n_estimators=20).fit(X, y)
    >>> model.score(X, y) > 0.5
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        loss: str = "squared_error",
        quantile: float = 0.5,
        n_estimators: int | None = None,
        learning_rate: float = 0.12,
        subsample: float | None = None,
        update: str = "newton",
        monotonic_cst: Any = None,
        sample_weight_type: str = "relative",
        n_jobs: int | None = None,
        random_state: Any = 0,
        n_runs: int = 1,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.quantile = quantile
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.update = update
        self.monotonic_cst = monotonic_cst
        self.sample_weight_type = sample_weight_type
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.n_runs = n_runs
        self.verbose = verbose

    def _create_default_tree(self) -> ModelTreeRegressor:
        return ModelTreeRegressor(
            max_depth=10,
            min_samples_leaf=6,
            max_features=0.6,
            max_thresholds=8,
            max_regressors=6,
            random_thresholds=True,
            prune=0.25,
        )

    def _create_loss(self) -> Loss:
        loss = create_regression_loss(self.loss, self.get_params(deep=False))
        return loss.get_newton_surrogate() if self.update == "newton" else loss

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
        >>> from leaffit import BoostedRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = BoostedRegressor(n_estimators=3).fit(X, y)
        >>> model.predict(X[:3]).shape
        (3,)
        """
        return self._invert_link(self._predict_scores(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the predictions after each round.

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
        >>> from leaffit import BoostedRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = BoostedRegressor(n_estimators=3).fit(X, y)
        >>> len(list(model.staged_predict(X)))
        3
        """
        return map(self._invert_link, self._iter_staged_scores(X))

    def _invert_link(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores[:, 0]) if self._has_log_link else scores[:, 0]


class BoostedClassifier(ArgmaxClassifierMixin, BaseBoosting):
    """Gradient boosting under the logistic loss, or under cross-entropy with one output per class.

    With the default tree, the leaves also regress on log-compressed copies of heavy-tailed columns, and on
    the mean targets of categories and of their pairs, so the inputs need no preprocessing.

    Parameters
    ----------
    estimator : regressor or None, default=None
        The base regressor; None is a randomized, lightly pruned `ModelTreeRegressor`. If it is one of
        leaffit's trees, its own `random_state` and `sample_weight_type` are ignored.
    n_estimators : int or None, default=None
        The number of rounds. None selects it on validation rows, and averages several runs on small data.
    learning_rate : float, default=0.1
        The shrinkage of each round, in (0, 1].
    subsample : float or None, default=None
        The fraction of samples in each round. None is at most 0.75, limited to 150,000 samples; Newton steps
        on binned columns then draw well-predicted rows less often.
    update : {"newton", "gradient"}, default="newton"
        "gradient" fits the negative gradient, then line-searches the step. "newton" fits a weighted Newton
        step if the loss has a hessian and `estimator` accepts `sample_weight`.
    monotonic_cst : dict, array-like of int or None, default=None
        1 (increasing), -1 (decreasing) or 0 for each column, or a dict of these by column name.
    class_weight : dict, "balanced" or None, default=None
        A factor on `sample_weight` for each class label. "balanced" gives all classes equal total weight.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.
    n_jobs : int or None, default=None
        The number of threads; None is 1 and -1 is all cores. The model does not depend on it.
    random_state : int, RandomState or None, default=0
        The seed of row and feature sampling.
    n_runs : int, default=1
        The minimum number of boosting runs to average. Each has its own seed and validation rows.
    verbose : int, default=0
        If positive, `fit` shows a progress bar with the validation loss on stderr.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_estimators_ : int
        The number of fitted rounds.
    validation_score_ : ndarray of shape (n_validated_rounds + 1,)
        The negated mean validation loss before the first round and after each. Empty without validation.
    n_leaves_ : int
        The number of leaves in all trees, if `estimator` is a leaffit tree.
    n_parameters_ : int
        The number of thresholds, leaf intercepts and leaf coefficients, under the same condition.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        The column names, if `X` had string column names.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's fraction of the change in prediction when its values are resampled.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from leaffit import BoostedClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = BoostedClassifier(n_estimators=20).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int | None = None,
        learning_rate: float = 0.1,
        subsample: float | None = None,
        update: str = "newton",
        monotonic_cst: Any = None,
        class_weight: Any = None,
        sample_weight_type: str = "relative",
        n_jobs: int | None = None,
        random_state: Any = 0,
        n_runs: int = 1,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.update = update
        self.monotonic_cst = monotonic_cst
        self.class_weight = class_weight
        self.sample_weight_type = sample_weight_type
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.n_runs = n_runs
        self.verbose = verbose

    def _create_default_tree(self) -> ModelTreeRegressor:
        # A class label carries less information than a numeric target, so these trees are more regularized.
        return ModelTreeRegressor(
            max_depth=6,
            min_samples_leaf=5,
            max_features=0.3,
            max_thresholds=24,
            random_thresholds=True,
            max_regressors=6,
            ridge=40.0,
            selection=3.0,
            prune=0.1,
        )

    def _create_loss(self) -> CrossEntropy:
        return CrossEntropy(len(self.classes_))

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the scores from which the probabilities are computed.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The log-odds of `classes_[1]` for two classes; otherwise one softmax input per class.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import BoostedClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = BoostedClassifier(n_estimators=3).fit(X, y)
        >>> model.decision_function(X).shape
        (150, 3)
        """
        scores = self._predict_scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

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
        >>> from leaffit import BoostedClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = BoostedClassifier(n_estimators=3).fit(X, y)
        >>> model.predict_proba(X[[0, -1]]).argmax(axis=1)
        array([0, 2])
        """
        scores = self._predict_scores(X)
        return self._create_loss().compute_probabilities(scores)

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
        >>> from leaffit import BoostedClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = BoostedClassifier(n_estimators=3).fit(X, y)
        >>> len(list(model.staged_predict_proba(X)))
        3
        """
        return (self._create_loss().compute_probabilities(scores) for scores in self._iter_staged_scores(X))
