"""A synthetic multilabel corpus of pseudo-words, for the demo and the tests."""

from itertools import product

import numpy as np
import pandas as pd

from leaffit.data.builtin import check_integer_setting
from leaffit.data.dataset import Dataset, Split
from leaffit.errors import UserError

WORDS_PER_TOPIC, TITLE_LENGTH = 40, 6
# Probabilities that a word is drawn from one of the document's topics, or from a random topic.
TITLE_TOPIC_PROBABILITY, BODY_TOPIC_PROBABILITY, RANDOM_TOPIC_PROBABILITY = 0.35, 0.12, 0.08
TWO_LABEL_PROBABILITY, NO_LABEL_PROBABILITY, TRAIN_FRACTION = 0.25, 0.05, 0.7
_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprtvz", "aiou")]


def load_toy_news(name: str = "toy_news", documents: int = 400, topics: int = 6, seed: int = 0) -> Dataset:
    """Generate documents with zero, one or two labels. Labels and words follow Zipf's law.

    Parameters
    ----------
    name : str, default="toy_news"
        Name of the data set.
    documents : int, default=400
        Number of documents, at least 10.
    topics : int, default=6
        Number of labels, from 2 to 33.
    seed : int, default=0
        Seed of the random generator.

    Returns
    -------
    Dataset
        Multilabel texts with one train/test split.

    Examples
    --------
    >>> load_toy_news(documents=20).y.shape
    (20, 6)
    """
    check_integer_setting("documents", documents, min_value=10)
    check_integer_setting("topics", topics, min_value=2)
    check_integer_setting("seed", seed, min_value=0)
    rng = np.random.default_rng(seed)
    words = rng.permutation(["".join(pair) for pair in product(_SYLLABLES, repeat=2)])
    max_topics = len(words) // WORDS_PER_TOPIC // 2
    if topics > max_topics:
        raise UserError(f"dataset.topics must be at most {max_topics}; got {topics}.")
    topic_words, common_words = (
        words[: topics * WORDS_PER_TOPIC].reshape(topics, -1),
        words[topics * WORDS_PER_TOPIC :],
    )
    y = np.zeros((documents, topics), dtype=np.int8)
    texts = []
    for row in y:
        count = rng.choice(
            3,
            p=[NO_LABEL_PROBABILITY, 1 - NO_LABEL_PROBABILITY - TWO_LABEL_PROBABILITY, TWO_LABEL_PROBABILITY],
        )
        label_indices = rng.choice(topics, count, replace=False, p=_get_zipf_probabilities(topics))
        row[label_indices] = 1
        texts.append(_generate_document(rng, label_indices, topic_words, common_words))
    rows, train_count = np.arange(documents), int(documents * TRAIN_FRACTION)
    return Dataset(
        name=name,
        task="multilabel",
        X=pd.Series(texts, name="text"),
        y=y,
        labels=tuple(f"topic-{number}" for number in range(1, topics + 1)),
        splits=(Split(0, 0, rows[:train_count], rows[train_count:]),),
        notes=("a generated corpus of made-up words: its scores say nothing about real texts",),
    )


def _generate_document(
    rng: np.random.Generator, label_indices: np.ndarray, topic_words: np.ndarray, common_words: np.ndarray
) -> str:
    length = TITLE_LENGTH + rng.integers(15, 60)
    words = rng.choice(common_words, length, p=_get_zipf_probabilities(len(common_words)))
    ranks = rng.choice(WORDS_PER_TOPIC, length, p=_get_zipf_probabilities(WORDS_PER_TOPIC))
    words = np.where(
        rng.random(length) < RANDOM_TOPIC_PROBABILITY,
        topic_words[rng.integers(len(topic_words), size=length), ranks],
        words,
    )
    if len(label_indices):
        topic_probability = np.where(
            np.arange(length) < TITLE_LENGTH, TITLE_TOPIC_PROBABILITY, BODY_TOPIC_PROBABILITY
        )
        words = np.where(
            rng.random(length) < topic_probability,
            topic_words[rng.choice(label_indices, length), ranks],
            words,
        )
    return f"{' '.join(words[:TITLE_LENGTH]).upper()}\n{' '.join(words[TITLE_LENGTH:])}."


def _get_zipf_probabilities(count: int) -> np.ndarray:
    weights = 1 / np.arange(1, count + 1)
    return weights / weights.sum()
