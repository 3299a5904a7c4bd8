import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from leaffit.models.text.features import TextFeatures
from leaffit.models.text.tokens import get_tokenizer, validate_texts


@pytest.mark.parametrize(
    ("text", "stemmer", "words"),
    [
        ("Oil-prices FELL, 3.5%", None, "oil prices fell 3 5"),
        ("Straße ﬁnal cafe\u0301", None, "strasse final café"),
        ("हिन्दी समाचार", None, "हिन्दी समाचार"),
        ("OPEC石油价格", None, "opec 石 油 价 格"),
        ("exporting exports", "english", "export export"),
        ("Новости новостей ПШЕНИЦЫ пшеница", "russian", "новост новост пшениц пшениц"),
        ("exporting oil", 5, "expor oil"),
    ],
)
def test_tokenizer_any_script_returns_normalized_tokens(text, stemmer, words):
    assert get_tokenizer(stemmer)(text) == tuple(words.split())


def test_tokenizer_overlapping_folds_tokenizes_each_text_once(toy_news):
    get_tokenizer.cache_clear()
    for texts in (toy_news[0][:200], toy_news[0][100:]):
        TextFeatures().fit(texts)
    assert get_tokenizer(None).cache_info().misses == len(toy_news[0])


def test_text_features_counts_match_count_vectorizer(toy_news):
    features, reference = (
        TextFeatures("counts", position_weight=0).fit(toy_news[0]),
        CountVectorizer().fit(toy_news[0]),
    )
    assert features.get_feature_names_out().tolist() == reference.get_feature_names_out().tolist()
    assert (features.transform(toy_news[2]) != reference.transform(toy_news[2])).nnz == 0


def test_text_features_tfidf_matches_formula():
    features = TextFeatures().fit(["a b", "a"])
    first, second, _, fourth = 1 + 6 / (1 + np.arange(4) / 10) ** 1.5
    expected = np.log1p([second, first + fourth]) * np.log([3 / 2, 3 / 1])
    actual = features.transform(["b a unseen b"]).toarray()[0]
    np.testing.assert_allclose(actual, expected / np.linalg.norm(expected), rtol=1e-5)


def test_text_features_pairs_keeps_repeated_bigrams_within_text():
    features = TextFeatures("counts", position_weight=0, pairs=True).fit(["a b c", "a b c", "a c"])
    assert features.get_feature_names_out().tolist() == ["a", "b", "c", "a b", "b c"]
    assert features.transform(["a", "b c", "a x b"]).toarray()[:, 3:].tolist() == [[0, 0], [0, 1], [0, 0]]


def test_text_features_no_known_token_gives_zero_row():
    X = TextFeatures(pairs=True).fit(["a b", "a b", ""]).transform(["", None, np.nan, "zzz", "?!"])
    assert X.shape == (5, 3)
    assert X.nnz == 0


def test_validate_texts_single_column_frame_returns_list():
    assert validate_texts(pd.DataFrame({"text": ["a", None]}, index=[7, 3])) == ["a", ""]


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({}, "one text", r"pass \[text\]"),
        ({}, ["a", b"b"], "text 1 is of type bytes"),
        ({}, np.array([["a", "b"]]), "one column"),
        ({}, ["", "..."], "has a word"),
        ({"stemmer": "klingon"}, ["a"], "english"),
        ({"weighting": "bm25"}, ["a"], "tfidf, counts"),
        ({"position_weight": -1}, ["a"], "position_weight"),
    ],
)
def test_text_features_invalid_input_raises_with_cause(parameters, X, message):
    with pytest.raises(ValueError, match=message):
        TextFeatures(**parameters).fit(X)


def test_text_features_above_max_words_raises(monkeypatch):
    monkeypatch.setattr("leaffit.models.text.features.MAX_WORDS", 3)
    with pytest.raises(ValueError, match="limit of 3 words"):
        TextFeatures().fit(["a b", "c d"])
