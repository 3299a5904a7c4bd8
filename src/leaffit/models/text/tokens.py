"""Text validation and tokenization, cached so that folds and methods in one process share the work."""

import sys
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain

import numpy as np
import pandas as pd
import regex
import Stemmer

from leaffit.conversion.strings import UNSPACED_SCRIPTS

Tokens = tuple[str, ...]

# Scripts written without spaces give one token per character; word pairs then recover most words.
TOKEN_PATTERN = regex.compile(
    rf"[{UNSPACED_SCRIPTS}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]+|\p{{So}}", regex.V1
)
_TEXT_CACHE_SIZE = 2**17
_CHUNK_CACHE_SIZE = 2**19


def validate_texts(X: Iterable[str]) -> list[str]:
    """A list of strings from any sequence or one-column table of them; a missing text is empty."""
    if isinstance(X, str | bytes) or not isinstance(X, Iterable):
        raise ValueError(
            f"expected a list of texts, got one {type(X).__name__}; pass [text] for a single text"
        )
    if isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2:
        if X.shape[1] != 1:
            raise ValueError(f"expected one column of texts, got {X.shape[1]}; select it or join the columns")
        X = np.asarray(X)[:, 0]
    texts = X.tolist() if isinstance(X, pd.Series | np.ndarray) else list(X)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            if pd.isna(text) is not True:
                raise ValueError(f"text {index} is of type {type(text).__name__}; convert it to str")
            texts[index] = ""
    return texts


def normalize_text(text: str) -> str:
    """Apply NFKC and case folding."""
    return unicodedata.normalize("NFKC", text).casefold()


def pad_text(text: str) -> str:
    """Normalize `text` and put one space before and after each word. A blank text becomes empty."""
    chunks = text.split()
    return f" {normalize_text(' '.join(chunks))} " if chunks else ""


@cache
def get_tokenizer(stemmer: str | int | None) -> Callable[[str], Tokens]:
    """The function from a text to its case-folded, stemmed words."""
    stem = _make_stemmer(stemmer)

    # Whitespace-separated chunks repeat often, so a cache lookup is faster than the regex.
    @lru_cache(_CHUNK_CACHE_SIZE)
    def tokenize_chunk(chunk: str) -> Tokens:
        return tuple(map(sys.intern, stem(TOKEN_PATTERN.findall(normalize_text(chunk)))))

    @lru_cache(_TEXT_CACHE_SIZE)
    def tokenize(text: str) -> Tokens:
        return tuple(chain.from_iterable(map(tokenize_chunk, text.split())))

    return tokenize


def _make_stemmer(stemmer: str | int | None) -> Callable[[list[str]], list[str]]:
    if stemmer is None:
        return list
    if type(stemmer) is int and stemmer > 0:
        return lambda words: [word[:stemmer] for word in words]
    if stemmer in Stemmer.algorithms():
        return Stemmer.Stemmer(stemmer, 0).stemWords
    raise ValueError(
        f"unknown stemmer {stemmer!r}; use None, a number of letters to keep, "
        f"or one of {', '.join(Stemmer.algorithms())}"
    )
