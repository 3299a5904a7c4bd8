"""Pins the dissertation's methods, so that work on speed or on defaults cannot move the paper's results.

After a deliberate change to a method: python -m tests.models.test_paper_scores
"""

import fnmatch
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.metrics import log_loss, root_mean_squared_error

from leaffit.data.builtin import friedman1

from .support import CONFIG_REPOSITORY, build_method

PINNED_SCORES_PATH = Path(__file__).with_name("paper_scores.json")
PATTERNS = ("constant", "bslr", "gblr*", "plr", "ols", "regression_tree", "tree_*", "m5p*", "composite_*")
NAMES = sorted(
    name for pattern in PATTERNS for name in fnmatch.filter(CONFIG_REPOSITORY.list_options("method"), pattern)
)


def compute_scores(name):
    """Trained on two rows in three, scored on the third."""
    generated, is_classifier = friedman1("friedman1", n_rows=900), name.endswith("classifier")
    datasets = {"friedman1": (generated.X, generated.y), "diabetes": load_diabetes(return_X_y=True)}
    if is_classifier:
        datasets = {"friedman1": (generated.X, generated.y > 14), "wine": load_wine(return_X_y=True)}
    scores = {}
    for label, (X, y) in datasets.items():
        test = np.arange(len(y)) % 3 == 0
        model = build_method(name).fit(X[~test], y[~test])
        if is_classifier:
            scores[label] = log_loss(y[test], model.predict_proba(X[test]))
        else:
            scores[label] = root_mean_squared_error(y[test], model.predict(X[test]))
    return scores


@pytest.mark.parametrize("name", NAMES)
def test_paper_method_matches_pinned_scores(name):
    assert compute_scores(name) == pytest.approx(json.loads(PINNED_SCORES_PATH.read_text())[name], rel=1e-6)


if __name__ == "__main__":
    rounded = {
        name: {label: round(value, 8) for label, value in compute_scores(name).items()} for name in NAMES
    }
    PINNED_SCORES_PATH.write_text(json.dumps(rounded, indent=1) + "\n")
