"""Explains the first level of TextClassifier in words."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from leaffit.models import validation
from leaffit.models.text.base import BaseTextClassifier
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.relevance import SQUARED_NORM_OFFSET
from leaffit.models.text.tokens import get_tokenizer
from leaffit.models.text.words import Segmentation, find_character_pairs, segment_text

BASELINE_WORD = "(baseline)"
_BATCH_SIZE = 1024
# A space gets a noticeable share only of an n-gram that has no other character.
_SPACE_WEIGHT = 1e-12


class BaseExplainableClassifier(BaseTextClassifier):
    """Adds explanations of the linear score, which is the mean score of `scorers_` on `features_`."""

    features_: tuple[Any, ...]
    scorers_: list[Any]

    def get_word_contributions(self, X: Iterable[str], label: Any = None) -> pd.DataFrame:
        """Decompose the linear score of each text into one additive term per word, plus a baseline.

        The linear score is the mean of the first-level scores, roughly the log-odds of the label against
        the rest. The second level adjusts it, so it differs from `decision_function`.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.
        label : element of `classes_`, default=None
            The label to explain. None explains each text's predicted labels, or its best if it has none.

        Returns
        -------
        DataFrame with the columns text_index, label, word and contribution
            For each text and label, the distinct words and punctuation marks by descending contribution,
            then "(baseline)", the score of an empty text. These rows sum to the linear score.
            `text_index` is the position in `X`.

        Examples
        --------
        >>> from leaffit import TextClassifier
        >>> texts = ["wheat harvest grows", "oil price falls", "wheat exports", "crude oil output"]
        >>> model = TextClassifier().fit(texts, ["grain", "crude", "grain", "crude"])
        >>> model.get_word_contributions(["Wheat output"])[["label", "word"]].to_numpy().tolist()
        [['grain', 'Wheat'], ['grain', 'output'], ['grain', '(baseline)']]
        """
        texts = self._validate_texts(X)
        mask = self._select_labels(texts, label)
        baselines, character_pairs = self._compute_linear_scores([""])[0], self._find_character_pairs()
        rows: list[tuple[int, int, str, float]] = []
        for batch in gen_batches(len(texts), _BATCH_SIZE) if texts else ():
            segmentations = [segment_text(text, character_pairs) for text in texts[batch]]
            shares = [_compute_word_shares(f, texts[batch], segmentations) for f in self.features_]
            for text_index, segmentation, *text_shares in zip(
                range(batch.start, batch.stop), segmentations, *shares, strict=True
            ):
                for label_index in np.flatnonzero(mask[text_index]).tolist():
                    contributions = np.mean(
                        [
                            word_shares @ _compute_term_contributions(scorer, terms, values, label_index)
                            for scorer, (terms, values, word_shares) in zip(
                                self.scorers_, text_shares, strict=True
                            )
                        ],
                        axis=0,
                    )
                    rows.extend(
                        (text_index, label_index, segmentation.words[index], contributions[index])
                        for index in np.argsort(-contributions, kind="stable")
                    )
                    rows.append((text_index, label_index, BASELINE_WORD, baselines[label_index]))
        return self._build_table(rows, ["text_index", "label", "word", "contribution"])

    def get_top_words(self, n_words: int = 10) -> pd.DataFrame:
        """List the training words that raise each label's linear score the most.

        Parameters
        ----------
        n_words : int, default=10
            Maximum number of words per label.

        Returns
        -------
        DataFrame with the columns label, word and contribution
            For each label, the words by descending positive contribution: the linear score of a text that
            is this word alone, minus that of an empty text. Words are case-folded, and of those that share
            a stem only the most frequent is listed.

        Examples
        --------
        >>> from leaffit import TextClassifier
        >>> texts = ["wheat harvest grows", "oil price falls", "wheat exports", "crude oil output"]
        >>> model = TextClassifier().fit(texts, ["grain", "crude", "grain", "crude"])
        >>> model.get_top_words(1)[["label", "word"]].to_numpy().tolist()
        [['crude', 'oil'], ['grain', 'wheat']]
        """
        check_is_fitted(self)
        validation.check_integer("n_words", n_words)
        words = self._list_words()
        baselines = self._compute_linear_scores([""])
        contributions = np.empty((len(words), len(self.classes_)), np.float32)
        for batch in gen_batches(len(words), _BATCH_SIZE):
            contributions[batch] = self._compute_linear_scores(words[batch]) - baselines
        rows = [
            (label_index, words[index], float(column[index]))
            for label_index, column in enumerate(contributions.T)
            for index in np.argsort(-column, kind="stable")[:n_words]
            if column[index] > 0
        ]
        return self._build_table(rows, ["label", "word", "contribution"])

    def _compute_linear_scores(self, texts: list[str]) -> np.ndarray:
        pairs = zip(self.features_, self.scorers_, strict=True)
        return np.mean([scorer.decision_function(f.transform(texts)) for f, scorer in pairs], axis=0)

    def _select_labels(self, texts: list[str], label: Any) -> np.ndarray:
        """The mask of the (text, label) pairs to explain."""
        if label is not None:
            classes = self.classes_.tolist()
            if label not in classes:
                raise ValueError(f"label must be None or an element of classes_; got {label!r}")
            return np.tile(np.arange(len(classes)) == classes.index(label), (len(texts), 1))
        scores = self._compute_scores(texts)
        is_best = np.equal.outer(scores.argmax(axis=1), np.arange(len(self.classes_)))
        return is_best if self.label_decoder_.target_format == "single" else is_best | (scores > 0)

    def _list_word_features(self) -> list[TextFeatures]:
        return [features for features in self.features_ if isinstance(features, TextFeatures)]

    def _find_character_pairs(self) -> dict[str, float]:
        return find_character_pairs(next(f for f in self._list_word_features() if f.pairs))

    def _list_words(self) -> list[str]:
        """The most frequent training word of each stem, and the character pairs."""
        features = self._list_word_features()
        unstemmed = next(f for f in features if f.stemmer is None and not f.pairs)
        words = unstemmed.get_feature_names_out()[np.argsort(unstemmed.idf_, kind="stable")]
        stems = pd.Series(map(get_tokenizer(features[0].stemmer), words))
        return [*words[~stems.duplicated()], *self._find_character_pairs()]

    def _build_table(self, rows: list[Any], columns: list[str]) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=columns)
        return table.assign(label=self.classes_[table["label"].to_numpy(np.int64)])


def _compute_word_shares(
    features: Any, texts: list[str], segmentations: list[Segmentation]
) -> Iterator[tuple[np.ndarray, np.ndarray, sparse.csr_array]]:
    """Per text: its terms, their weights, and a (word, term) matrix whose columns sum to 1."""
    X, occurrences = features.transform(texts), features.locate_terms(texts)
    order = np.argsort(occurrences.documents, kind="stable")
    groups = np.split(order, np.searchsorted(occurrences.documents[order], np.arange(1, len(texts))))
    for row, (segmentation, indices) in enumerate(zip(segmentations, groups, strict=True)):
        entries, positions = slice(*X.indptr[row : row + 2]), occurrences.positions[indices]
        if isinstance(features, TextFeatures):
            words, weights = segmentation.token_words[positions], np.ones(len(positions))
        else:
            words = segmentation.character_words[positions]
            weights = np.where(segmentation.is_space[positions], _SPACE_WEIGHT, 1)
        terms = X.indices[entries]
        term_indices = terms.searchsorted(occurrences.terms[indices])
        weights /= np.bincount(term_indices, weights)[term_indices]
        shape = len(segmentation.words), len(terms)
        yield terms, X.data[entries], sparse.csr_array((weights, (words, term_indices)), shape)


def _compute_term_contributions(
    scorer: Any, terms: np.ndarray, values: np.ndarray, label_index: int
) -> np.ndarray:
    """The additive part of each term in the score of one row for one label."""
    if not scorer.trainable_mask_[label_index]:
        return np.zeros(len(terms))
    column = scorer.trainable_mask_[:label_index].sum()
    contributions = values * scorer.coef_[terms, column]
    if (squared_scales := getattr(scorer, "squared_scales_", None)) is not None:
        contributions /= np.sqrt(values**2 @ squared_scales[terms, column] + SQUARED_NORM_OFFSET)
    return contributions
