"""TextClassifier: stacked linear models over several text representations."""

from collections.abc import Iterable
from functools import partial
from operator import call
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.utils import check_random_state, gen_batches

from leaffit.models import validation
from leaffit.models.text.candidates import compute_label_statistics, find_candidates
from leaffit.models.text.characters import CharacterFeatures, select_max_characters
from leaffit.models.text.explanation import BaseExplainableClassifier
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.scorer import BaseMultilabelModel
from leaffit.models.text.stacking import StackingMetaClassifier
from leaffit.models.text.svm import RelevanceSVM
from leaffit.models.threads import get_thread_count, map_threaded

_PREDICT_BATCH_SIZE = 4096


class TextClassifier(BaseExplainableClassifier):
    """Multiclass and multilabel classifier of raw texts in any language.

    Six linear SVMs use different word and character features. A meta-classifier, fitted on their
    out-of-fold scores, rescores the likely (text, label) pairs. docs/text.md has the details.

    Parameters
    ----------
    stemmer : int, str or None, default=5
        Prefix length kept of each word, or a Snowball language such as "russian".
    threshold : float or None, default=None
        Probability above which a label is predicted for multilabel targets. None targets F1, with
        lower thresholds for rare labels.
    folds : int, default=4
        Cross-validation folds that produce the training scores of the meta-classifier.
    n_jobs : int or None, default=-1
        Number of threads; -1 uses every core. The result does not depend on it.
    random_state : int or None, default=0
        Seed of the folds, the sample order and the meta-classifier.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the score columns.
    features_ : tuple
        The fitted `TextFeatures` or `CharacterFeatures` of each scorer.
    scorers_ : list
        The fitted first-level scorers.

    Examples
    --------
    >>> texts = ["wheat harvest grows", "oil price falls", "wheat exports", "crude oil output"]
    >>> model = TextClassifier().fit(texts, ["grain", "crude", "grain", "crude"])
    >>> model.predict(["a record wheat crop"]).tolist()
    ['grain']
    """

    def __init__(
        self,
        stemmer: str | int | None = 5,
        threshold: float | None = None,
        folds: int = 4,
        n_jobs: int | None = -1,
        random_state: int | None = 0,
    ):
        self.stemmer = stemmer
        self.threshold = threshold
        self.folds = folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Any) -> Self:
        """Fit the model and return it.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.
        y : array-like
            One label per text, one collection of labels per text, or a 0/1 indicator matrix.
        """
        validation.check_integer("folds", self.folds, min_value=2)
        if self.threshold is not None and validation.check_fraction("threshold", self.threshold) == 1:
            raise ValueError("threshold must be below 1, or no label is ever predicted; got 1")
        n_threads = get_thread_count(self.n_jobs)
        texts, Y = self._validate_training_data(X, y)
        seed = check_random_state(self.random_state).randint(2**31)
        self.features_, scorers = zip(*self._make_base_models(len(Y), Y.shape[1], seed), strict=True)
        distinct = list(dict.fromkeys(self.features_))
        distinct_matrices = map_threaded(lambda features: features.fit_transform(texts), distinct, n_threads)
        matrices = [distinct_matrices[distinct.index(features)] for features in self.features_]
        folds = _assign_folds(texts, self.folds, seed)
        test_masks = [folds == fold for fold in np.unique(folds)] if folds.max() > 0 else []
        pairs = map_threaded(partial(_score_out_of_fold, scorers, matrices, Y), test_masks, n_threads)
        self.label_statistics_ = compute_label_statistics(Y)
        # The second level needs only the out-of-fold scores, so it is fitted beside the final scorers.
        fits = [partial(scorer.fit, matrix, Y) for scorer, matrix in zip(scorers, matrices, strict=True)]
        self.meta_classifier_, *self.scorers_ = map_threaded(
            call, [partial(_fit_meta_classifier, pairs, seed), *fits], n_threads
        )
        return self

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
        return self._compute_probabilities(self._compute_log_odds(self._validate_texts(X)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "meta_classifier_")

    def _make_base_models(
        self, text_count: int, label_count: int, seed: int
    ) -> list[tuple[Any, BaseMultilabelModel]]:
        """The first-level (features, scorer) pairs."""
        stems = TextFeatures(stemmer=self.stemmer)
        characters = CharacterFeatures(max_characters=select_max_characters(text_count, label_count))
        words = TextFeatures(idf_power=0.5)
        pairs = TextFeatures(stemmer=self.stemmer, idf_power=0.5, pairs=True)
        title = TextFeatures(stemmer=self.stemmer, idf_power=0.75, position_weight=0, max_words=12)
        # Different sample orders let the scorers' optimization errors cancel.
        return [
            (stems, RelevanceSVM(random_state=seed)),
            (stems, RelevanceSVM("frequency", random_state=seed + 1)),
            (characters, RelevanceSVM(random_state=seed + 2)),
            (pairs, RelevanceSVM("correlation", epochs=2, random_state=seed + 3)),
            (words, RelevanceSVM("correlation", epochs=2, random_state=seed + 4)),
            (title, RelevanceSVM("frequency", random_state=seed + 5)),
        ]

    def _compute_log_odds(self, texts: list[str]) -> np.ndarray:
        log_odds = np.empty((len(texts), len(self.classes_)))
        for batch in gen_batches(len(texts), _PREDICT_BATCH_SIZE) if texts else ():
            matrices = [features.transform(texts[batch]) for features in self.features_]
            pairs = zip(self.scorers_, matrices, strict=True)
            scores = [scorer.decision_function(matrix) for scorer, matrix in pairs]
            candidates = find_candidates(scores, np.diff(matrices[0].indptr), self.label_statistics_)
            log_odds[batch] = self.meta_classifier_.predict_log_odds(candidates)
        return log_odds

    def _compute_scores(self, texts: list[str]) -> np.ndarray:
        if self.label_decoder_.target_format == "single":
            return self._compute_log_odds(texts)
        # The F1-optimal threshold is half the attainable F1, which is lower for rare labels.
        f1_thresholds = 0.45 - 0.25 / (1 + self.label_statistics_.positive_counts / 30)
        return self._compute_log_odds(texts) - logit(
            f1_thresholds if self.threshold is None else self.threshold
        )


def _assign_folds(texts: list[str], folds: int, seed: int) -> np.ndarray:
    """A fold index per text. Duplicates share a fold, so that none leaks into its own score."""
    codes, unique_texts = pd.factorize(np.array(texts, dtype=object))
    return (np.random.default_rng(seed).permutation(len(unique_texts)) % folds)[codes]


def _fit_meta_classifier(pairs: list[tuple[np.ndarray, np.ndarray]], seed: int) -> StackingMetaClassifier:
    meta_classifier = StackingMetaClassifier(seed)
    return meta_classifier.fit(*map(np.concatenate, zip(*pairs, strict=True))) if pairs else meta_classifier


def _score_out_of_fold(
    scorers: Iterable[BaseMultilabelModel],
    matrices: list[sparse.csr_array],
    Y: np.ndarray,
    test_mask: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The features of the held-out texts' candidate pairs, and their binary targets."""
    scores = [
        clone(scorer).fit(matrix[~test_mask], Y[~test_mask]).decision_function(matrix[test_mask])
        for scorer, matrix in zip(scorers, matrices, strict=True)
    ]
    term_counts = np.diff(matrices[0].indptr)[test_mask]
    candidates = find_candidates(scores, term_counts, compute_label_statistics(Y[~test_mask]))
    return candidates.features, Y[test_mask][candidates.mask]
