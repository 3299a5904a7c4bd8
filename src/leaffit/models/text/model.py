"""Text classifiers composed of features, an optional factorization and a scorer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.metaestimators import available_if

from leaffit.models.text.base import BaseTextClassifier
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.scorer import BaseMultilabelModel


class TextModel(BaseTextClassifier):
    """Text classifier that fits `features`, `factors` and `scorer` in sequence on the training texts.

    Parameters
    ----------
    features : TextFeatures
        Converts texts to a sparse matrix.
    scorer : estimator
        Scores each label, for example `SampledLogistic` or `PerTopic`.
    factors : transformer, default=None
        Dimensionality reduction between the two, such as `TruncatedSVD`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the score columns.
    features_ : transformer
        The fitted `features`, in a pipeline with `factors` if given.
    scorer_ : estimator
        The fitted `scorer`.

    Examples
    --------
    >>> from leaffit.models.text.logistic import SampledLogistic
    >>> model = TextModel(TextFeatures(), SampledLogistic()).fit(["wheat", "oil"], ["grain", "crude"])
    >>> model.predict(["oil price"]).tolist()
    ['crude']
    """

    def __init__(self, features: TextFeatures, scorer: BaseMultilabelModel, factors: Any = None):
        self.features = features
        self.scorer = scorer
        self.factors = factors

    def fit(self, X: Iterable[str], y: Any) -> Self:
        """Fit the model and return it.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.
        y : array-like
            One label per text, one collection of labels per text, or a 0/1 indicator matrix.
        """
        matrix, Y = self._fit_features(X, y)
        self.scorer_ = clone(self.scorer).fit(matrix, Y)
        return self

    @available_if(lambda self: self.scorer.gives_log_odds)
    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
            Rows sum to 1 if the training targets had one label per text.
        """
        return self._compute_probabilities(self._compute_scores(self._validate_texts(X)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scorer_")

    def _fit_features(self, X: Iterable[str], y: Any) -> tuple[Any, np.ndarray]:
        texts, Y = self._validate_training_data(X, y)
        self.features_ = clone(
            self.features if self.factors is None else make_pipeline(self.features, self.factors)
        )
        return self.features_.fit_transform(texts), Y

    def _compute_scores(self, texts: list[str]) -> np.ndarray:
        return self.scorer_.decision_function(self.features_.transform(texts))


class TransductiveTextModel(TextModel):
    """`TextModel` whose `fit` passes `X_unlabelled` to the scorer, but not to the vocabulary or idf.

    Examples
    --------
    >>> from leaffit.models.text.logistic import TransductiveLogistic
    >>> model = TransductiveTextModel(TextFeatures(), TransductiveLogistic())
    >>> model.fit(["wheat", "oil"], [0, 1], X_unlabelled=["oil price"]).predict(["oil"]).tolist()
    [1]
    """

    def fit(self, X: Iterable[str], y: Any, X_unlabelled: Iterable[str] | None = None) -> Self:
        """Fit the features on `X`, and the scorer on `X` and `X_unlabelled`.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.
        y : array-like
            One label per text, one collection of labels per text, or a 0/1 indicator matrix.
        X_unlabelled : iterable of str, default=None
            Texts without labels.

        Returns
        -------
        self
            The fitted estimator.
        """
        matrix, Y = self._fit_features(X, y)
        unlabelled = None if X_unlabelled is None else self.features_.transform(X_unlabelled)
        self.scorer_ = clone(self.scorer).fit(matrix, Y, unlabelled)
        return self
