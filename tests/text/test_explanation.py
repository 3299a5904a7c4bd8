from unittest.mock import ANY

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from leaffit import TextClassifier

TEXTS = ["Wheat harvest grows", "Oil price falls", "wheat exports", "crude oil output", "harvests of wheat"]
LABELS = ["grain", "crude", "grain", "crude", "grain"]
UNUSUAL_TEXTS = [
    "",
    None,
    " \n",
    "?!",
    "ＯＩＬ ½ Straße ¨ \ud800",
    "小麦 wheat🌾, oil\x1fprice",
    "oil " * 1500,
]


@pytest.fixture(scope="module")
def model():
    return TextClassifier(folds=2).fit(TEXTS, LABELS)


def compute_linear_scores(model, texts):
    pairs = zip(model.features_, model.scorers_, strict=True)
    return np.mean(
        [scorer.decision_function(features.transform(texts)) for features, scorer in pairs], axis=0
    )


def test_get_word_contributions_unusual_texts_sum_to_linear_score(model):
    texts = [*TEXTS, *UNUSUAL_TEXTS]
    sums = model.get_word_contributions(texts, "grain").groupby("text_index")["contribution"].sum()
    np.testing.assert_allclose(sums, compute_linear_scores(model, [t or "" for t in texts])[:, 1], atol=1e-4)


def test_get_word_contributions_mixed_text_ranks_original_spellings(model):
    table = model.get_word_contributions(["Oil, zzz HARVESTING oil"], label="grain")
    signs = dict(zip(table["word"], np.sign(table["contribution"].round(2)), strict=True))
    assert signs == {"HARVESTING": 1, "zzz": 0, ",": 0, "Oil": -1, "(baseline)": ANY}
    assert table["contribution"][:-1].is_monotonic_decreasing


def test_get_word_contributions_misspelled_word_gets_ngram_contribution(model):
    table = model.get_word_contributions(["zzz weat"], label="grain")
    assert table["word"][0] == "weat"
    assert table["contribution"][0] > 0.1


def test_get_word_contributions_multilabel_explains_predicted_or_best_labels():
    labels = [{"grain", "food"}, {"crude"}, {"grain", "food"}, {"crude"}, {"grain", "food"}]
    model = TextClassifier(folds=2).fit(TEXTS, labels)
    explained = model.get_word_contributions(["wheat", "oil"]).groupby("text_index")["label"].agg(set)
    assert explained.tolist() == [{"grain", "food"}, {"crude"}]
    model.set_params(threshold=1 - 1e-9)
    assert model.predict(["oil"]) == [set()]
    assert set(model.get_word_contributions(["oil"])["label"]) == {"crude"}


def test_explanations_constant_label_have_only_baseline():
    model = TextClassifier(folds=2).fit(TEXTS, [[1, label == "grain"] for label in LABELS])
    assert model.get_word_contributions(["wheat"], 0)["contribution"].tolist() == [0, 20]
    total = model.get_word_contributions(["wheat"], 1)["contribution"].sum()
    assert total == pytest.approx(compute_linear_scores(model, ["wheat"])[0, 1], abs=1e-4)
    assert set(model.get_top_words()["label"]) == {1}


def test_explanations_chinese_texts_join_character_pairs():
    model = TextClassifier(folds=2).fit(["小麦丰收", "石油涨价", "出口小麦", "开采石油"], ["粮", "油"] * 2)
    assert model.get_word_contributions(["买小麦"])["word"].tolist() == ["小麦", "买", "(baseline)"]
    assert model.get_top_words(1)["word"].tolist() == ["石油", "小麦"]


def test_get_top_words_lists_whole_words_once_per_stem(model):
    table = model.get_top_words(20).query("label == 'grain'")
    assert table["word"].iloc[0] == "wheat"
    assert set(table["word"]) == {"wheat", "harvest", "grows", "exports", "of"}
    scores = compute_linear_scores(model, ["", *table["word"]])[:, 1]
    np.testing.assert_allclose(table["contribution"], scores[1:] - scores[0], atol=1e-4)


def test_get_word_contributions_no_texts_returns_empty_table(model):
    assert model.get_word_contributions([]).shape == (0, 4)


def test_explanations_invalid_arguments_raise(model):
    with pytest.raises(ValueError, match=r"label must be .* got 'gold'"):
        model.get_word_contributions(TEXTS, "gold")
    with pytest.raises(ValueError, match="n_words must be"):
        model.get_top_words(0)
    with pytest.raises(NotFittedError):
        TextClassifier().get_top_words()
