"""Each scorer against a reference implementation of its formula."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier

from leaffit.kernels.text.sgd import MIN_UPDATE_GRADIENT
from leaffit.models.text import scorer
from leaffit.models.text.bayes import NaiveBayes, ReweightedNaiveBayes
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.logistic import INTERCEPT_LEARNING_RATE_FACTOR, SampledLogistic, TransductiveLogistic
from leaffit.models.text.neighbours import NeighbourVote
from leaffit.models.text.relevance import SQUARED_NORM_OFFSET
from leaffit.models.text.svm import INTERCEPT_VARIANCE, LOG_ODDS_PER_MARGIN, PRIOR_INTERCEPT, RelevanceSVM


@pytest.fixture(scope="module")
def matrices(toy_news):
    features = TextFeatures()
    return features.fit_transform(toy_news[0]), toy_news[1].astype(bool), features.transform(toy_news[2])


def test_naive_bayes_default_smoothing_matches_reference(matrices):
    X, Y, X_test = matrices
    X_binary, y = X.toarray() > 0, Y[:, 1]
    positive_rates, negative_rates = (
        (X_binary[mask].sum(axis=0) + 0.01) / (mask.sum() + 0.02) for mask in (y, ~y)
    )
    expected = (X_test.toarray() > 0) @ np.log(positive_rates / negative_rates) + np.log(y.sum() / (~y).sum())
    np.testing.assert_allclose(NaiveBayes().fit(X, Y).decision_function(X_test)[:, 1], expected, atol=1e-6)


def test_naive_bayes_unsmoothed_zero_rate_excludes_label():
    model = NaiveBayes(smoothing=0).fit(sparse.csr_array([[1, 1, 0], [0, 0, 1]]), np.array([[1], [0]]))
    assigned = model.decision_function(sparse.csr_array([[1, 1, 0], [1, 1, 1], [0, 0, 1]])) > 0
    assert assigned.ravel().tolist() == [True, False, False]


def test_reweighted_naive_bayes_three_rounds_matches_reference(matrices):
    X, Y, _ = matrices
    X_binary, y, weights = X.toarray() > 0, Y[:, 0], np.ones(len(Y))
    for _ in range(4):
        sizes = weights[y].sum(), weights[~y].sum()
        positive_rates, negative_rates = (
            (weights[mask] @ X_binary[mask] + 50 * X_binary.mean(axis=0)) / (weights[mask].sum() + 50)
            for mask in (y, ~y)
        )
        expected = X_binary @ np.log(positive_rates / negative_rates) + np.log(sizes[0] / sizes[1])
        weights += (expected > 0) != y
    assert weights.max() > 1
    actual = ReweightedNaiveBayes(rounds=3).fit(X, Y).decision_function(X)[:, 0]
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_neighbour_vote_uniform_weights_matches_scikit_learn(matrices):
    X, Y, X_test = matrices
    expected = KNeighborsClassifier(7, metric="cosine").fit(X, Y[:, 0]).predict_proba(X_test)[:, 1]
    actual = NeighbourVote(7, power=0).fit(X, Y).decision_function(X_test)[:, 0]
    np.testing.assert_allclose(actual + 0.5, expected)


def run_reference_sgd(X, y, sample_indices, shifts=(1, 1), rate=4):
    weights, intercept = np.zeros(X.shape[1]), 0
    for step, row in enumerate(sample_indices):
        sign = 1 if y[row] else -1
        gradient = 1 / (1 + np.exp(sign * (X[row] @ weights + intercept) - shifts[int(y[row])]))
        change = sign * gradient * rate * (1 - step / len(sample_indices)) * (gradient > MIN_UPDATE_GRADIENT)
        weights += change * X[row]
        intercept += change * INTERCEPT_LEARNING_RATE_FACTOR
    return X @ weights + intercept


def interleave_classes(y, order, steps):
    return np.column_stack([np.resize(order[y[order] == mask], steps // 2) for mask in (True, False)]).ravel()


@pytest.mark.parametrize(("stratified", "shifts"), [(False, (0, 0)), (True, (0, 0)), (True, (0.5, 2))])
def test_sampled_logistic_any_sampling_matches_reference_sgd(matrices, stratified, shifts):
    X, Y, _ = matrices
    y, order = Y[:, 3], np.random.RandomState(0).permutation(len(Y))
    sample_indices = interleave_classes(y, order, 4 * len(y)) if stratified else np.tile(order, 4)
    model = SampledLogistic(stratified, negative_shift=shifts[0], positive_shift=shifts[1]).fit(X, Y)
    expected = run_reference_sgd(X.toarray(), y, sample_indices, shifts)
    np.testing.assert_allclose(model.decision_function(X)[:, 3], expected, atol=0.01)


@pytest.mark.parametrize("relevance", [None, "frequency", "correlation"])
def test_relevance_svm_converged_matches_primal_optimum_on_rescaled_rows(matrices, relevance):
    X, Y, _ = matrices
    dense, y = X.toarray(), Y[:, 3]
    positive_df, negative_df = ((dense[mask] > 0).sum(axis=0) for mask in (y, ~y))
    if relevance == "frequency":
        dense *= np.log2(2 + positive_df / np.maximum(negative_df, 1))
    if relevance == "correlation":
        total_df = positive_df + negative_df
        dense *= (
            np.abs(positive_df - y.mean() * total_df) / np.sqrt(total_df * (len(y) - total_df) + 1)
        ) ** 0.5
    if relevance:
        dense /= np.linalg.norm(dense[y], axis=1).mean()
        dense /= np.sqrt((dense**2).sum(axis=1, keepdims=True) + SQUARED_NORM_OFFSET)
    signs, design = np.where(y, 1, -1), np.column_stack([dense, np.full(len(y), INTERCEPT_VARIANCE**0.5)])
    costs = np.where(y, np.sqrt((~y).sum() / y.sum()), 1)

    def compute_objective(weights):
        slacks = np.maximum(1 - signs * (design @ weights + PRIOR_INTERCEPT), 0)
        return weights @ weights / 2 + costs @ slacks**2, weights - 2 * (costs * slacks * signs) @ design

    weights = minimize(compute_objective, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    actual = RelevanceSVM(relevance, epochs=50).fit(X, Y).decision_function(X)[:, 3]
    np.testing.assert_allclose(actual / LOG_ODDS_PER_MARGIN, design @ weights + PRIOR_INTERCEPT, atol=0.02)


def test_relevance_svm_wrong_term_count_raises(matrices):
    X, Y, _ = matrices
    with pytest.raises(ValueError, match="weights of shape"):
        RelevanceSVM().fit(X[:, :10], Y).decision_function(X)


def test_sampled_logistic_stratified_increases_recall(matrices, toy_news):
    X, Y, X_test = matrices
    plain, stratified = (
        recall_score(
            toy_news[3],
            SampledLogistic(is_stratified, 0, 0).fit(X, Y).decision_function(X_test) > 0,
            average="macro",
        )
        for is_stratified in (False, True)
    )
    assert stratified > plain


def test_transductive_logistic_unlabelled_rows_adds_only_predicted_positives(matrices):
    X, Y, X_test = matrices
    y = Y[:, 0]
    pseudo_labels = SampledLogistic().fit(X, Y).decision_function(X_test)[:, 0] > 0
    X_extended, labels = sparse.vstack([X, X_test]).tocsr(), np.concatenate([y, pseudo_labels])
    order = np.random.RandomState(0).permutation(len(labels))
    order = order[(order < len(y)) | labels[order]]
    expected = run_reference_sgd(
        X_extended.toarray(), labels, interleave_classes(labels, order, 4 * len(order))
    )
    actual = TransductiveLogistic().fit(X, Y, X_test).decision_function(X_extended)[:, 0]
    np.testing.assert_allclose(actual, expected, atol=0.01)


def test_scorer_above_max_weights_raises(matrices, monkeypatch):
    monkeypatch.setattr(scorer, "MAX_WEIGHTS", 100)
    with pytest.raises(ValueError, match="limit of 100 weights"):
        SampledLogistic().fit(*matrices[:2])
