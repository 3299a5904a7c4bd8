"""Class labels from an ensemble's class probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin


class ArgmaxClassifierMixin(ClassifierMixin, ABC):
    """Derives `predict` and `staged_predict` from the class probabilities."""

    classes_: np.ndarray

    @abstractmethod
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class probabilities."""

    @abstractmethod
    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the class probabilities after each round."""

    def predict(self, X: Any) -> np.ndarray:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ForestClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = ForestClassifier(n_estimators=3).fit(X, y)
        >>> model.predict(X[[0, -1]])
        array([0, 2])
        """
        return self._select_labels(self.predict_proba(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the most probable classes after each round.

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
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ForestClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = ForestClassifier(n_estimators=3).fit(X, y)
        >>> len(list(model.staged_predict(X)))
        3
        """
        return map(self._select_labels, self.staged_predict_proba(X))

    def _select_labels(self, probabilities: np.ndarray) -> np.ndarray:
        return self.classes_[probabilities.argmax(axis=1)]
