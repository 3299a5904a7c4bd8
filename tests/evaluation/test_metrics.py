import numpy as np
import pytest
from sklearn import metrics as reference

from leaffit.evaluation.metrics import compute_scores

RNG = np.random.default_rng(0)


def compute_score_table(task, y, labels=(), **predictions):
    return {(row.metric, row.label): row.value for row in compute_scores(task, y, predictions, labels)}


def test_regression_matches_scikit_learn():
    y, predicted = RNG.normal(size=(2, 50))
    assert compute_score_table("regression", y, predicted=predicted) == pytest.approx(
        {
            ("rmse", ""): reference.root_mean_squared_error(y, predicted),
            ("mae", ""): reference.mean_absolute_error(y, predicted),
            ("r2", ""): reference.r2_score(y, predicted),
        }
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_classification_matches_scikit_learn(classes):
    y, probabilities = RNG.integers(classes, size=200), RNG.dirichlet(np.ones(classes), 200)
    predicted = probabilities.argmax(axis=1)
    actual = compute_score_table(
        "classification", y, tuple("abcd"[:classes]), predicted=predicted, probabilities=probabilities
    )
    ranking = probabilities[:, 1] if classes == 2 else probabilities
    assert actual["accuracy", ""] == pytest.approx(reference.accuracy_score(y, predicted))
    assert actual["log_loss", ""] == pytest.approx(reference.log_loss(y, probabilities))
    assert actual["auc", ""] == pytest.approx(reference.roc_auc_score(y, ranking, multi_class="ovr"))
    assert actual["macro_f1", ""] == pytest.approx(reference.f1_score(y, predicted, average="macro"))


def test_multilabel_with_tied_scores_matches_scikit_learn():
    y = RNG.random((300, 4)) < [0.02, 0.1, 0.3, 0.5]
    scores = np.round(y + RNG.normal(size=y.shape)) - 0.5
    actual = compute_score_table("multilabel", y, tuple("abcd"), predicted=scores > 0, scores=scores)
    for average in ("micro", "macro"):
        expected = reference.precision_recall_fscore_support(y, scores > 0, average=average)[:3]
        assert [actual[f"{average}_{name}", ""] for name in ("precision", "recall", "f1")] == pytest.approx(
            expected
        )
    assert [actual["auc", label] for label in "abcd"] == pytest.approx(
        reference.roc_auc_score(y, scores, average=None)
    )
    assert [actual["f1", label] for label in "abcd"] == pytest.approx(
        reference.f1_score(y, scores > 0, average=None)
    )


def test_break_even_equals_precision_at_positive_count():
    y = np.array([[1, 1], [0, 0], [1, 0], [1, 0], [0, 0]])
    scores = np.array([[5.0, 1], [4, 1], [3, 1], [2, 1], [1, 0]])
    actual = compute_score_table("multilabel", y, ("a", "tied"), predicted=scores > 0, scores=scores)
    assert actual["break_even", "a"] == pytest.approx(2 / 3)
    assert actual["break_even", "tied"] == pytest.approx(1 / 4)
    assert actual["break_even", ""] == pytest.approx((2 + 1 / 4) / 4)


def test_label_without_positives_counts_in_micro_averages_only():
    y, predicted = np.array([[1, 0], [0, 0]]), np.array([[1, 1], [0, 0]])
    actual = compute_score_table(
        "multilabel", y, ("seen", "absent"), predicted=predicted, scores=predicted - 0.5
    )
    assert (actual["macro_f1", ""], actual["micro_precision", ""], actual["fp", "absent"]) == (1, 0.5, 1)
    assert ("f1", "absent") not in actual
