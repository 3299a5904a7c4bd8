"""Bag of words, tf-idf and position weights."""

from collections.abc import Iterable
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from leaffit.kernels.text.rows import as_csr_arrays, scale_columns
from leaffit.models import validation
from leaffit.models.text.tokens import Tokens, get_tokenizer, validate_texts
from leaffit.pickling import PickleMixin

WEIGHTINGS = ("tfidf", "counts")
# TextClassifier takes about 200 bytes for each word of its training texts.
MAX_WORDS = 50_000_000


class TermOccurrences(NamedTuple):
    """One entry per occurrence of a term. Out-of-vocabulary terms have index -1."""

    documents: np.ndarray
    positions: np.ndarray
    terms: np.ndarray


class TextFeatures(PickleMixin, TransformerMixin, BaseEstimator):
    """Convert texts to a sparse matrix with one column per term of the training texts.

    The word at position p = 0, 1, ... counts 1 + position_weight / (1 + p / 10) ** 1.5,
    so a title belongs at the start of its text.

    Parameters
    ----------
    weighting : {"tfidf", "counts"}, default="tfidf"
        "counts" is the bag of words; "tfidf" is log(1 + count) * idf ** idf_power, with unit norm.
    position_weight : float, default=6.0
        Extra weight of the first word; 0 disables position weights.
    idf_power : float, default=1.0
        Exponent of the inverse document frequency.
    stemmer : int, str or None, default=None
        Prefix length kept of each word, or a Snowball language such as "english".
    pairs : bool, default=False
        Add a column for each bigram that occurs at least twice.
    max_words : int or None, default=None
        Truncate each text to this many words.

    Attributes
    ----------
    vocabulary_ : dict of str to int
        Column index of each word.
    idf_ : ndarray of shape (n_terms,)
        Inverse document frequencies.

    Examples
    --------
    >>> TextFeatures(stemmer="english").fit(["Oil exports"]).get_feature_names_out().tolist()
    ['export', 'oil']
    """

    def __init__(
        self,
        weighting: str = "tfidf",
        position_weight: float = 6.0,
        idf_power: float = 1.0,
        stemmer: str | int | None = None,
        pairs: bool = False,
        max_words: int | None = None,
    ):
        self.weighting = weighting
        self.position_weight = position_weight
        self.idf_power = idf_power
        self.stemmer = stemmer
        self.pairs = pairs
        self.max_words = max_words

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Learn the vocabulary and the inverse document frequencies.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> sparse.csr_array:
        """Fit on `X` and return its term weights.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.
        y : None
            Ignored.

        Returns
        -------
        csr_array of shape (n_texts, n_terms)
            The float32 term weights.
        """
        self._check_parameters()
        documents = self._tokenize(X)
        vocabulary = sorted(set().union(*documents))
        if not vocabulary:
            raise ValueError(f"none of the {len(documents)} training texts has a word; check the text column")
        self.vocabulary_ = {word: column for column, word in enumerate(vocabulary)}
        words = self._index_unigrams(documents)
        codes, frequencies = np.unique(
            self._index_bigrams(words).terms if self.pairs else [], return_counts=True
        )
        self.bigram_codes_ = codes[frequencies > 1].astype(np.int64)
        counts = self._count_terms(words, len(documents))
        self.idf_ = compute_idf(counts)
        return self._apply_weighting(counts)

    def transform(self, X: Iterable[str]) -> sparse.csr_array:
        """Return the term weights of `X`. Unknown words are ignored.

        Parameters
        ----------
        X : iterable of str
            Texts; a missing text is empty.

        Returns
        -------
        csr_array of shape (n_texts, n_terms)
            The float32 term weights.
        """
        check_is_fitted(self)
        documents = self._tokenize(X)
        return self._apply_weighting(self._count_terms(self._index_unigrams(documents), len(documents)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the term of each column.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_terms,)
            The words, then the bigrams.
        """
        check_is_fitted(self)
        words = np.array(list(self.vocabulary_), dtype=object)
        first, second = np.divmod(self.bigram_codes_, len(words))
        return np.concatenate([words, words[first] + " " + words[second]])

    def locate_terms(self, texts: list[str]) -> TermOccurrences:
        """Return an entry for each token of each occurrence of a known term. Positions count tokens."""
        words = self._index_unigrams(self._tokenize(texts))
        pairs = self._find_bigram_columns(words)
        return _concatenate_known_terms([words, pairs, pairs._replace(positions=pairs.positions + 1)])

    def _check_parameters(self) -> None:
        validation.check_choice("weighting", self.weighting, WEIGHTINGS)
        validation.check_non_negative("position_weight", self.position_weight)
        validation.check_non_negative("idf_power", self.idf_power)
        validation.check_boolean("pairs", self.pairs)
        validation.check_integer("max_words", self.max_words, if_none=MAX_WORDS)

    def _tokenize(self, X: Iterable[str]) -> list[Tokens]:
        documents, token_count = [], 0
        for words in map(get_tokenizer(self.stemmer), validate_texts(X)):
            documents.append(words[: self.max_words])
            token_count += len(documents[-1])
            if token_count > MAX_WORDS:
                raise ValueError(f"X exceeds the limit of {MAX_WORDS:,} words; shorten or sample them")
        return documents

    def _index_unigrams(self, documents: list[Tokens]) -> TermOccurrences:
        lengths = np.fromiter(map(len, documents), np.int64, len(documents))
        token_count = lengths.sum()
        return TermOccurrences(
            documents=np.repeat(np.arange(len(documents), dtype=np.int32), lengths),
            positions=np.arange(token_count) - np.repeat(np.cumsum(lengths) - lengths, lengths),
            terms=np.fromiter(
                map(self.vocabulary_.get, chain(*documents), repeat(-1)), np.int32, token_count
            ),
        )

    def _index_bigrams(self, words: TermOccurrences) -> TermOccurrences:
        """Adjacent in-vocabulary tokens, encoded as first * len(vocabulary_) + second."""
        first, second = words.terms[:-1], words.terms[1:]
        indices = np.flatnonzero((words.positions[1:] > 0) & (first >= 0) & (second >= 0))
        codes = first[indices].astype(np.int64) * len(self.vocabulary_) + second[indices]
        return TermOccurrences(words.documents[indices], words.positions[indices], codes)

    def _find_bigram_columns(self, words: TermOccurrences) -> TermOccurrences:
        pairs = self._index_bigrams(words)
        inverse, codes = pd.factorize(pairs.terms)
        indices = find_sorted(self.bigram_codes_, codes)
        columns = np.where(indices >= 0, len(self.vocabulary_) + indices, -1)
        return pairs._replace(terms=columns.astype(np.int32)[inverse])

    def _count_terms(self, words: TermOccurrences, n_documents: int) -> sparse.csr_array:
        pairs = [self._find_bigram_columns(words)] if len(self.bigram_codes_) else []
        documents, positions, terms = _concatenate_known_terms([words, *pairs])
        position_weights = (
            1 + self.position_weight / (1 + np.arange(positions.max(initial=0) + 1) / 10) ** 1.5
        )
        shape = n_documents, len(self.vocabulary_) + len(self.bigram_codes_)
        # Converting from CSC yields sorted indices without an explicit sort.
        return sparse.csc_array(
            (position_weights.astype(np.float32)[positions], (documents, terms)), shape
        ).tocsr()

    def _apply_weighting(self, counts: sparse.csr_array) -> sparse.csr_array:
        return counts if self.weighting == "counts" else compute_tfidf(counts, self.idf_, self.idf_power)


def _concatenate_known_terms(parts: list[TermOccurrences]) -> TermOccurrences:
    occurrences = TermOccurrences(*map(np.concatenate, zip(*parts, strict=True)))
    is_known = occurrences.terms >= 0
    return TermOccurrences(*(values[is_known] for values in occurrences))


def compute_idf(counts: sparse.csr_array) -> np.ndarray:
    """Return log((number of documents + 1) / document frequency) of each column."""
    return np.log((1 + counts.shape[0]) / np.bincount(counts.indices)).astype(np.float32)


def compute_tfidf(counts: sparse.csr_array, idf: np.ndarray, idf_power: float) -> sparse.csr_array:
    """Return log(1 + `counts`) * `idf` ** `idf_power`, with rows of unit norm."""
    if idf.shape != counts.shape[1:]:  # The kernel has no bounds checks, and `idf` can come from a file.
        raise ValueError(f"idf must have shape {counts.shape[1:]}; got {idf.shape}")
    weights = counts.log1p()
    scale_columns(as_csr_arrays(weights), idf ** np.float32(idf_power), 0.0, weights.data)
    return weights


def find_sorted(sorted_codes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the index of each of the non-negative `codes` in `sorted_codes`, or -1 if it is absent."""
    indices = sorted_codes.searchsorted(codes)
    return np.where(np.append(sorted_codes, -1)[indices] == codes, indices, -1)
