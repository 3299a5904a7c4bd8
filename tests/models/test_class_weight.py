import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.utils.class_weight import compute_sample_weight

from leaffit import BoostedClassifier

from .support import make_regression_data

X, Y = make_regression_data()
LABELS = np.array(["low", "mid", "high"])[np.digitize(Y, [0.3, 2.0])]


@pytest.mark.parametrize(
    "class_weight", ["balanced", {"low": 5}, {"low": 2, "mid": 1, "high": 3, "absent": 9}]
)
def test_fit_with_class_weight_matches_scikit_learn_sample_weight(class_weight):
    model = BoostedClassifier(n_estimators=3, class_weight=class_weight).fit(X, LABELS)
    expected = BoostedClassifier(n_estimators=3).fit(X, LABELS, compute_sample_weight(class_weight, LABELS))
    assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-7)


def test_fit_with_balanced_class_weight_and_sample_weight_has_uniform_prior():
    model = BoostedClassifier(n_estimators=1, class_weight="balanced").fit(X, LABELS, np.exp(Y))
    assert_allclose(model.baseline_scores_, 0, atol=1e-7)


@pytest.mark.parametrize("class_weight", [{"LOW": 2}, {"low": -1}, {"low": 0, "mid": 0, "high": 0}, "auto"])
def test_fit_with_invalid_class_weight_names_it(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        BoostedClassifier(class_weight=class_weight).fit(X, LABELS)
