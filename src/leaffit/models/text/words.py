"""Splits texts into the words that explanations show, in the texts' own spelling."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from leaffit.conversion.strings import UNSPACED_SCRIPTS
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.tokens import TOKEN_PATTERN, normalize_text, pad_text

# A token, in group 1, or any other character except a space.
_SEGMENT_PATTERN = regex.compile(rf"({TOKEN_PATTERN.pattern})|\S", regex.V1)
_UNSPACED_PATTERN = regex.compile(rf"[{UNSPACED_SCRIPTS}]")
# Two characters form a word only if df(pair)² / (df(first) * df(second)) exceeds this value.
MIN_PAIR_COHESION = 0.005


class Segmentation(NamedTuple):
    """The distinct words of a text, and the word index of each token and of each character of `pad_text`.

    A space has the index of the preceding word.
    """

    words: list[str]
    token_words: np.ndarray
    character_words: np.ndarray
    is_space: np.ndarray


def find_character_pairs(features: TextFeatures) -> dict[str, float]:
    """Return the cohesion of the bigrams that are probably words of a script written without spaces."""
    tokens = list(features.vocabulary_)
    is_unspaced = np.array([bool(_UNSPACED_PATTERN.match(token)) for token in tokens])
    first, second = np.divmod(features.bigram_codes_, len(tokens))
    idf = features.idf_
    cohesions = np.exp(idf[first] + idf[second] - 2 * idf[len(tokens) :])
    indices = np.flatnonzero(is_unspaced[first] & is_unspaced[second] & (cohesions > MIN_PAIR_COHESION))
    return {tokens[first[index]] + tokens[second[index]]: cohesions[index] for index in indices}


def segment_text(text: str, character_pairs: dict[str, float]) -> Segmentation:
    """Split `text` into tokens and punctuation marks, and join the most cohesive `character_pairs`."""
    padded = pad_text(text)
    matches = list(_SEGMENT_PATTERN.finditer(padded))
    keys = [match[0] for match in matches]
    pairs = [padded[match.start() : next_match.end()] for match, next_match in pairwise(matches)]
    is_joined = [False] * len(matches)
    known_indices = [index for index, pair in enumerate(pairs) if pair in character_pairs]
    for index in sorted(known_indices, key=lambda index: -character_pairs[pairs[index]]):
        if not is_joined[index] and not is_joined[index + 1]:
            keys[index] = keys[index + 1] = pairs[index]
            is_joined[index] = is_joined[index + 1] = True
    word_indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    segment_words = np.array([word_indices[key] for key in keys], dtype=np.int64)
    starts = [0, *(match.start() for match in matches[1:]), len(padded)] if matches else [0]
    originals = [match[0] for match in _SEGMENT_PATTERN.finditer(text)]
    spellings = {normalize_text(word): word for word in reversed(dict.fromkeys(originals))}
    return Segmentation(
        # A pandas string column cannot hold a lone surrogate.
        words=[spellings.get(key, key).encode(errors="backslashreplace").decode() for key in word_indices],
        token_words=segment_words[np.array([match[1] is not None for match in matches], dtype=bool)],
        character_words=np.repeat(segment_words, np.diff(starts)),
        is_space=np.array([character == " " for character in padded], dtype=bool),
    )
