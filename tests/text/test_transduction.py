"""tsbLR, run through the harness, sees the test documents and never their labels."""

from dataclasses import replace

import numpy as np

from leaffit.data.toy_news import load_toy_news
from leaffit.evaluation.evaluate import evaluate_job
from leaffit.evaluation.job import EstimatorSpec, Job
from leaffit.evaluation.protocol import CrossValidationConfig
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.logistic import SampledLogistic, TransductiveLogistic
from leaffit.models.text.model import TransductiveTextModel
from leaffit.models.text.transductive_loss import TransductiveLossLogistic

TSBLR = {
    "_target_": "leaffit.models.text.model.TransductiveTextModel",
    "features": {"_target_": "leaffit.models.text.features.TextFeatures"},
    "scorer": {"_target_": "leaffit.models.text.logistic.TransductiveLogistic"},
}


def compute_scores(data):
    job = Job(EstimatorSpec(TSBLR), data.fingerprint, CrossValidationConfig("given"), data.splits[0])
    return evaluate_job(job, data).predictions["scores"]


def test_tsblr_scores_depend_on_test_texts_but_not_test_labels():
    data = load_toy_news()
    test = data.splits[0].test
    flipped, blanked = data.y.copy(), data.X.copy()
    flipped[test] = 1 - flipped[test]
    blanked[test[10:]] = ""
    np.testing.assert_array_equal(compute_scores(replace(data, y=flipped)), compute_scores(data))
    assert not np.allclose(compute_scores(replace(data, X=blanked))[:10], compute_scores(data)[:10])


def test_transductive_model_unlabelled_texts_do_not_extend_vocabulary():
    model = TransductiveTextModel(TextFeatures(), TransductiveLogistic()).fit(["a", "b"], [0, 1], ["a c"])
    assert list(model.features_.vocabulary_) == ["a", "b"]


def test_transductive_loss_lowers_the_loss_on_unlabelled_documents(toy_news):
    texts, y, test_texts, _ = toy_news
    features = TextFeatures().fit(texts)
    X, X_unlabelled = features.transform(texts), features.transform(test_texts)
    inductive = SampledLogistic().fit(X, y).decision_function(X_unlabelled)
    transductive = TransductiveLossLogistic().fit(X, y, X_unlabelled).decision_function(X_unlabelled)
    losses = [np.logaddexp(0, 1 - np.abs(scores)).mean() for scores in (transductive, inductive)]
    assert losses[0] < losses[1]
    expected_counts = np.round(y.mean(axis=0) * len(test_texts))
    np.testing.assert_allclose((transductive > 0).sum(axis=0), expected_counts, atol=1)


def test_transductive_loss_without_unlabelled_documents_matches_sblr(toy_news):
    X, y = TextFeatures().fit_transform(toy_news[0]), toy_news[1]
    expected = SampledLogistic().fit(X, y).coef_
    np.testing.assert_array_equal(TransductiveLossLogistic().fit(X, y, X[:0]).coef_, expected)
