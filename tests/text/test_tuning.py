"""TunedScorer against a grid search written with scikit-learn's metrics."""

from itertools import product

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold

from leaffit.models.text.bayes import NaiveBayes
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.logistic import SampledLogistic, TransductiveLogistic
from leaffit.models.text.model import TextModel
from leaffit.models.text.tuning import TunedScorer

SMOOTHINGS, THRESHOLDS = [1.0, 0.1, 0.001], [0.0, -8.0, 8.0]
CANDIDATES = list(product(SMOOTHINGS, THRESHOLDS))


@pytest.fixture(scope="module")
def training_data(toy_news):
    return TextFeatures().fit_transform(toy_news[0]), toy_news[1]


@pytest.fixture(scope="module")
def reference_f1(toy_news):
    """F1 per (candidate, label), with the vocabulary refitted in every fold."""
    texts, y = np.array(toy_news[0], dtype=object), toy_news[1]
    scores = {smoothing: np.empty(y.shape) for smoothing in SMOOTHINGS}
    for (train, test), smoothing in product(KFold(3, shuffle=True, random_state=0).split(y), SMOOTHINGS):
        model = TextModel(TextFeatures(), NaiveBayes(smoothing)).fit(texts[train], y[train])
        scores[smoothing][test] = model.decision_function(texts[test])
    return np.array([f1_score(y, scores[value] > threshold, average=None) for value, threshold in CANDIDATES])


def get_selections(scorer):
    smoothings = [scorer.estimators_[index].smoothing for index in scorer.estimator_indices_]
    return [CANDIDATES.index(pair) for pair in zip(smoothings, scorer.thresholds_, strict=True)]


def test_tuned_scorer_shared_selection_maximizes_macro_f1(training_data, reference_f1):
    scorer = TunedScorer(NaiveBayes(), {"smoothing": SMOOTHINGS}, THRESHOLDS).fit(*training_data)
    assert set(get_selections(scorer)) == {reference_f1.mean(axis=1).argmax()}


def test_tuned_scorer_per_label_maximizes_f1_of_frequent_labels_only(training_data, reference_f1):
    X, y = training_data
    min_positives = int(np.median(y.sum(axis=0)))
    is_frequent = y.sum(axis=0) >= min_positives
    scorer = TunedScorer(NaiveBayes(), {"smoothing": SMOOTHINGS}, THRESHOLDS, True, min_positives).fit(X, y)
    selections = np.array(get_selections(scorer))
    selected_f1 = reference_f1[selections, np.arange(y.shape[1])]
    assert len(set(selections)) > 1
    np.testing.assert_allclose(selected_f1[is_frequent], reference_f1.max(axis=0)[is_frequent])
    assert set(selections[~is_frequent]) == {reference_f1.mean(axis=1).argmax()}
    for label_index, (smoothing, threshold) in enumerate(CANDIDATES[index] for index in selections):
        expected = NaiveBayes(smoothing).fit(X, y).decision_function(X)[:, label_index] - threshold
        np.testing.assert_allclose(scorer.decision_function(X)[:, label_index], expected)


def test_tuned_scorer_scalar_grid_value_passes_unlabelled_documents_to_refit(training_data):
    X, y = training_data
    scorer = TunedScorer(TransductiveLogistic(), {"learning_rate": 8.0}).fit(X[:60], y[:60], X[60:])
    expected = TransductiveLogistic(learning_rate=8.0).fit(X[:60], y[:60], X[60:])
    np.testing.assert_array_equal(scorer.decision_function(X), expected.decision_function(X))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"thresholds": []}, "thresholds"),
        ({"thresholds": [np.nan]}, "thresholds"),
        ({"thresholds": ["low"]}, "thresholds"),
        ({"folds": 1}, "folds"),
        ({"per_label": "yes"}, "per_label"),
        ({"param_grid": {"rate": [1]}}, "rate"),
        ({"param_grid": {"epochs": []}}, "epochs"),
    ],
)
def test_tuned_scorer_invalid_parameter_raises_with_its_name(training_data, parameters, message):
    with pytest.raises(ValueError, match=message):
        TunedScorer(SampledLogistic(), **parameters).fit(*training_data)
