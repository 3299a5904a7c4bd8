import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from leaffit import BoostedClassifier, TextClassifier
from leaffit.models.text.bayes import NaiveBayes, ReweightedNaiveBayes
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.logistic import SampledLogistic, TransductiveLogistic
from leaffit.models.text.model import TextModel, TransductiveTextModel
from leaffit.models.text.neighbours import NeighbourVote
from leaffit.models.text.scorer import PerTopic

SVM = TextModel(TextFeatures(), PerTopic(LinearSVC(class_weight="balanced", random_state=0)))
SBLR = TextModel(TextFeatures(), SampledLogistic())
MODELS = {
    "nb": TextModel(TextFeatures(), NaiveBayes()),
    "inb": TextModel(TextFeatures(), ReweightedNaiveBayes()),
    "knn": TextModel(TextFeatures(), NeighbourVote()),
    "sblr": SBLR,
    "tsblr": TransductiveTextModel(TextFeatures(), TransductiveLogistic()),
    "svm": SVM,
    "composite": TextModel(
        TextFeatures(), PerTopic(BoostedClassifier(n_estimators=5)), TruncatedSVD(15, random_state=0)
    ),
    "stacked": TextClassifier(),
}
TEXTS = ["урожай пшеницы", "цена нефти", "экспорт пшеницы", "добыча нефти"]


@pytest.mark.parametrize("name", MODELS)
def test_text_model_empty_texts_and_constant_labels_give_finite_scores(name, toy_news):
    texts, y, test_texts, y_test = toy_news
    single_positive, all_negative, all_positive = np.arange(len(y)) == 5, np.zeros(len(y)), np.ones(len(y))
    model = clone(MODELS[name]).fit(
        ["", None, *texts[2:]], np.column_stack([y, single_positive, all_negative, all_positive])
    )
    queries = [*test_texts, "", None, "entirely unseen words"]
    scores, predicted = model.decision_function(queries), model.predict(queries)
    assert np.isfinite(scores).all()
    np.testing.assert_array_equal(predicted, scores > 0)
    assert predicted[:, -2:].tolist() == [[0, 1]] * len(queries)
    assert (scores[:-3, 0][y_test[:, 0] == 1]).mean() > (scores[:-3, 0][y_test[:, 0] == 0]).mean()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(queries), scores)


@pytest.mark.parametrize("model", [SBLR, TextClassifier(stemmer="russian")])
@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (["зерно", "=1+1"] * 2, ["зерно", "=1+1"]),
        (pd.Series([7, 3] * 2, index=[9, 8, 7, 6], dtype="category"), [7, 3]),
        ([True, False] * 2, [True, False]),
        ([{"a", "b"}, set()] * 2, [{"a", "b"}, set()]),
        ([["a"], ["b"]] * 2, [{"a"}, {"b"}]),
        ([[1, 0], [0, 1]] * 2, [[1, 0], [0, 1]]),
        (sparse.csr_array([[1], [0]] * 2), [[1], [0]]),
        (pd.DataFrame({"a": [True, False] * 2, "b": [0, 1] * 2}), [[1, 0], [0, 1]]),
        (["only"] * 4, ["only"] * 2),
    ],
)
def test_predict_any_target_format_returns_same_format(model, y, expected):
    model = clone(model).fit(TEXTS, y)
    predicted = model.predict(TEXTS[:2])
    assert (predicted if isinstance(predicted, list) else predicted.tolist()) == expected
    assert len(model.predict([])) == 0
    assert model.score(TEXTS, y) == 1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b"], "len.X.=4, len.y.=2"),
        (["a", None, "a", "b"], "text 1 has a missing label"),
        ([0.5, 1.5, 2.5, 3.5], "continuous"),
        (np.full((4, 2), 2), "only 0 and 1"),
        ([["a"], "b", ["a"], ["b"]], "text 1 has a scalar label"),
        ([set()] * 4, "no text has a label"),
    ],
)
def test_fit_invalid_labels_raises_with_cause(y, message):
    with pytest.raises(ValueError, match=message):
        TextClassifier().fit(TEXTS, y)


def test_fit_identifier_labels_raises():
    with pytest.raises(ValueError, match="not ids"):
        TextClassifier().fit(["a"] * 10_000, range(10_000))


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("stacked", "folds", "5"),
        ("stacked", "threshold", 1),
        ("stacked", "threshold", np.nan),
        ("nb", "scorer__smoothing", np.nan),
        ("inb", "scorer__prior_weight", 0),
        ("knn", "scorer__n_neighbors", 2.5),
        ("sblr", "scorer__learning_rate", np.inf),
        ("sblr", "features__pairs", "no"),
    ],
)
def test_fit_invalid_parameter_raises_with_parameter_name(name, parameter, value):
    with pytest.raises(ValueError, match=parameter.split("__")[-1] + " must be"):
        clone(MODELS[name]).set_params(**{parameter: value}).fit(TEXTS, list("abab"))


@pytest.mark.parametrize("name", ["sblr", "stacked"])
def test_fit_failed_refit_leaves_model_unfitted(name):
    model = clone(MODELS[name]).fit(TEXTS, list("abab"))
    with pytest.raises(ValueError, match="has a word"):
        model.fit(["", ""], ["c", "d"])
    with pytest.raises(NotFittedError):
        model.predict(TEXTS)


def test_predict_before_fit_raises():
    with pytest.raises(NotFittedError):
        TextClassifier().predict(TEXTS)


def test_text_classifier_one_text_per_class_predicts_both():
    assert TextClassifier().fit(TEXTS[:2], ["grain", "oil"]).predict(TEXTS[2:]).tolist() == ["grain", "oil"]


def test_text_classifier_any_n_jobs_outperforms_svm(toy_news):
    texts, y, test_texts, y_test = toy_news
    serial, threaded = (TextClassifier(n_jobs=jobs).fit(texts, y) for jobs in (1, 2))
    np.testing.assert_array_equal(serial.predict_proba(test_texts), threaded.predict_proba(test_texts))
    stacking_f1, svm_f1 = (
        f1_score(y_test, model.predict(test_texts), average="macro")
        for model in (serial, clone(SVM).fit(texts, y))
    )
    assert stacking_f1 > svm_f1
    strict = serial.set_params(threshold=0.8)
    np.testing.assert_array_equal(strict.predict(test_texts), strict.predict_proba(test_texts) > 0.8)


def test_text_classifier_single_label_supports_cross_val_score(toy_news):
    texts, y = np.array(toy_news[0]), toy_news[1]
    assert cross_val_score(TextClassifier(), texts, y[:, 0], cv=2, scoring="roc_auc").min() > 0.8
    model = TextClassifier().fit(texts, y.argmax(axis=1))
    probabilities = model.predict_proba(toy_news[2])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(toy_news[2]))
