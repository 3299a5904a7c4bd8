"""Base class of the text classifiers: input validation and label decoding."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from leaffit.models.text.labels import encode_labels
from leaffit.models.text.tokens import validate_texts
from leaffit.models.validation import clear_fitted_attributes
from leaffit.pickling import PickleMixin


class BaseTextClassifier(PickleMixin, ClassifierMixin, BaseEstimator, ABC):
    """Base class that validates texts and labels; subclasses compute one score per text and label."""

    def predict(self, X: Iterable[str]) -> Any:
        """Predict labels in the format of the training targets.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.

        Returns
        -------
        ndarray or list of set
            One class per text, a 0/1 indicator matrix, or one set of labels per text.
        """
        scores = self._compute_scores(self._validate_texts(X))
        return self.label_decoder_.decode(scores)

    def decision_function(self, X: Iterable[str]) -> np.ndarray:
        """Compute a score per text and class; a multilabel model predicts the labels above 0.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.

        Returns
        -------
        ndarray of shape (n_texts, n_classes) or (n_texts,)
            For two exclusive classes, the score of the second minus that of the first.
        """
        scores = self._compute_scores(self._validate_texts(X))
        is_binary = self.label_decoder_.target_format == "single" and len(self.classes_) == 2
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def score(self, X: Iterable[str], y: Any, sample_weight: np.ndarray | None = None) -> float:
        """Compute the subset accuracy.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.
        y : array-like
            One label per text, one collection of labels per text, or a 0/1 indicator matrix.
        sample_weight : ndarray of shape (n_texts,), default=None
            Weight of each text.

        Returns
        -------
        float
            The fraction of texts whose labels are all predicted correctly.
        """
        check_is_fitted(self)
        if self.label_decoder_.target_format == "single":
            return super().score(X, y, sample_weight)
        predicted = self.predict(X)
        if self.label_decoder_.target_format == "sets":
            is_correct = np.array(
                [
                    predicted_labels == set(labels)
                    for predicted_labels, labels in zip(predicted, y, strict=True)
                ]
            )
        else:
            is_correct = (predicted == encode_labels(y, len(predicted))[1]).all(axis=1)
        return float(np.average(is_correct, weights=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    @abstractmethod
    def _compute_scores(self, texts: list[str]) -> np.ndarray: ...

    def _validate_training_data(self, X: Iterable[str], y: Any) -> tuple[list[str], np.ndarray]:
        clear_fitted_attributes(self)
        texts = validate_texts(X)
        self.label_decoder_, Y = encode_labels(y, len(texts))
        self.classes_ = self.label_decoder_.classes
        return texts, Y

    def _validate_texts(self, X: Iterable[str]) -> list[str]:
        check_is_fitted(self)
        return validate_texts(X)

    def _compute_probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        return (
            softmax(log_expit(log_odds), axis=1)
            if self.label_decoder_.target_format == "single"
            else expit(log_odds)
        )
