"""Character n-grams, which need no word boundaries and tolerate inflection and misspelling."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from leaffit.models.text.features import TermOccurrences, compute_idf, compute_tfidf, find_sorted
from leaffit.models.text.tokens import pad_text
from leaffit.pickling import PickleMixin

_CODE_POINT_COUNT = sys.maxunicode + 1
# Fitting takes time in proportion to characters * labels, and memory in proportion to characters.
_CHARACTER_LABEL_BUDGET, _MAX_TOTAL_CHARACTERS = 100_000_000, 50_000_000


def select_max_characters(text_count: int, label_count: int) -> int:
    """Return the length to which texts are truncated: up to 4,000 characters, fewer in a large problem."""
    # Below 30 labels, counting the n-grams costs more than the scorer.
    length = np.clip(_CHARACTER_LABEL_BUDGET // (text_count * max(label_count, 30)), 128, 4000)
    return int(min(length, max(_MAX_TOTAL_CHARACTERS // text_count, 2)))


class CharacterFeatures(PickleMixin, BaseEstimator):
    """Tf-idf of the character n-grams that occur at least twice in the training texts.

    Parameters
    ----------
    max_length : int, default=4
        The n-grams have 1 to `max_length` characters, including spaces and punctuation.
    max_characters : int, default=200
        Truncate each text to this many characters, which bounds the cost of long texts.

    Attributes
    ----------
    ngram_codes_ : list of ndarray
        The sorted codes of each length: index of the prefix * number of code points + last code point.
    idf_ : ndarray of shape (n_terms,)
        Inverse document frequencies.

    Examples
    --------
    >>> CharacterFeatures(max_length=2).fit_transform(["ab", "ac"]).shape  # " ", "a" and " a"
    (2, 3)
    """

    def __init__(self, max_length: int = 4, max_characters: int = 200):
        self.max_length = max_length
        self.max_characters = max_characters

    def fit_transform(self, texts: list[str]) -> sparse.csr_array:
        """Learn the n-grams and their inverse document frequencies, and return the term weights."""
        self.ngram_codes_: list[np.ndarray] = []
        counts = self._count_ngrams(texts)
        self.idf_ = compute_idf(counts)
        return compute_tfidf(counts, self.idf_, idf_power=1)

    def transform(self, texts: list[str]) -> sparse.csr_array:
        """Return the term weights. Unknown n-grams are ignored."""
        return compute_tfidf(self._count_ngrams(texts), self.idf_, idf_power=1)

    def locate_terms(self, texts: list[str]) -> TermOccurrences:
        """Return an entry for each character of each occurrence of a known n-gram, in `pad_text(text)`."""
        strings = self._truncate_texts(texts)
        lengths = np.array(list(map(len, strings)))
        parts = [
            (starts + offset, terms)
            for length, (starts, terms) in enumerate(self._index_ngrams(strings), 1)
            for offset in range(length)
        ]
        offsets, terms = map(np.concatenate, zip(*parts, strict=True))
        documents = np.repeat(np.arange(len(strings)), lengths)[offsets]
        return TermOccurrences(documents, offsets - (np.cumsum(lengths) - lengths)[documents], terms)

    def _truncate_texts(self, texts: list[str]) -> list[str]:
        return [pad_text(text)[: self.max_characters] for text in texts]

    def _count_ngrams(self, texts: list[str]) -> sparse.csr_array:
        strings = self._truncate_texts(texts)
        documents = np.repeat(np.arange(len(strings), dtype=np.int32), list(map(len, strings)))
        starts, terms = map(np.concatenate, zip(*self._index_ngrams(strings), strict=True))
        shape = len(strings), sum(map(len, self.ngram_codes_))
        # Converting from CSC yields sorted indices without an explicit sort.
        return sparse.csc_array((np.ones(len(terms), np.float32), (documents[starts], terms)), shape).tocsr()

    def _index_ngrams(self, strings: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Per length, the offsets in the concatenated strings and the columns of the known n-grams."""
        code_points = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.uint32)
        is_boundary = np.zeros(len(code_points) + 1, dtype=bool)
        is_boundary[np.cumsum(list(map(len, strings)), dtype=np.int64)] = True
        starts, prefixes = np.arange(len(code_points)), np.zeros(len(code_points), np.int64)
        first_column = 0
        for offset in range(self.max_length):
            inverse, codes = pd.factorize(prefixes * _CODE_POINT_COUNT + code_points[starts + offset])
            if offset == len(self.ngram_codes_):
                self.ngram_codes_.append(np.sort(codes[np.bincount(inverse) > 1]))
            indices = find_sorted(self.ngram_codes_[offset], codes)[inverse]
            is_known = indices >= 0
            yield starts[is_known], (first_column + indices[is_known]).astype(np.int32)
            is_prefix = is_known & ~is_boundary[starts + offset + 1]
            starts, prefixes = starts[is_prefix], indices[is_prefix]
            first_column += len(self.ngram_codes_[offset])
