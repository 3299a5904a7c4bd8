import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from leaffit import TextClassifier
from leaffit.models.text.characters import CharacterFeatures, select_max_characters


def list_ngrams(text):
    padded = f" {' '.join(text.lower().split())} "[:12] if text else ""
    return [padded[start : start + n] for n in range(1, 5) for start in range(len(padded) - n + 1)]


def test_character_features_mixed_scripts_match_reference():
    texts = ["Wheat,  wheat and more wheat", "", "小麦丰收!", "出口小麦!", "heat\n🌾", "🌾"]
    queries = [*texts, "eat 小麦", "zzz"]
    vectorizer = CountVectorizer(analyzer=list_ngrams)
    counts = vectorizer.fit_transform(texts).toarray()
    idf = np.log((len(texts) + 1) / (counts > 0).sum(axis=0)) * (counts.sum(axis=0) > 1)
    expected = normalize(np.log1p(vectorizer.transform(queries).toarray()) * idf)
    features = CharacterFeatures(max_characters=12)
    fitted, actual = features.fit_transform(texts).toarray(), features.transform(queries).toarray()
    np.testing.assert_array_equal(fitted, actual[: len(texts)])
    # Inner products do not depend on the column order.
    np.testing.assert_allclose(actual @ actual.T, expected @ expected.T, atol=1e-5)


@pytest.mark.parametrize(
    ("text_count", "label_count", "expected"),
    [(100, 2, 4000), (2000, 5, 1666), (7770, 90, 143), (100_000, 2, 128), (1_000_000, 2, 50)],
)
def test_select_max_characters_larger_problem_returns_shorter_length(text_count, label_count, expected):
    assert select_max_characters(text_count, label_count) == expected


def test_text_classifier_unknown_words_are_classified_by_ngrams():
    texts = ["winterwheat", "crudeoil", "springwheat", "heavyoil"]
    model = TextClassifier(folds=2).fit(texts, ["grain", "crude"] * 2)
    assert model.predict(["buckwheat", "fueloil"]).tolist() == ["grain", "crude"]
