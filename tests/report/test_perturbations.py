"""The probes that refit on perturbed data or with restarts."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from leaffit.data.builtin import generate_blobs
from leaffit.data.dataset import Split
from leaffit.evaluation.job import Fold
from leaffit.probes import perturbations
from leaffit.probes.restarts import measure_restart_agreement


def make_fold(X, y):
    """Test on the training rows, so that a clean fit has no error."""
    rows = np.arange(len(y))
    return Fold(None, Split(0, 0, rows, rows), 0, X, y, X, y)


def get_values(scores):
    return {score.label: score.value for score in scores}


@pytest.fixture
def fold():
    X = np.random.default_rng(0).normal(size=(200, 2))
    return make_fold(X, X @ [1.0, 2.0])


def test_measure_monotone_transform_changes_line_but_not_tree(fold):
    tree, line = (
        get_values(perturbations.measure_monotone_transform(model, fold))["monotone"]
        for model in (DecisionTreeRegressor(), LinearRegression())
    )
    assert tree == 0 and line > 0.5


def test_measure_outliers_raises_error_only_with_positive_fraction(fold):
    clean, corrupted = (
        get_values(perturbations.measure_outliers(LinearRegression(), fold, fraction, 10))
        for fraction in (0, 0.1)
    )
    assert clean == pytest.approx({"feature_outliers": 0, "target_outliers": 0}, abs=1e-9)
    assert min(corrupted.values()) > 0.1


def test_measure_missing_values_with_all_missing_gives_target_std(fold):
    values = get_values(perturbations.measure_missing_values(DecisionTreeRegressor(), fold, 1.0))
    assert values == pytest.approx({"missing": fold.y_test.std(), "imputed": fold.y_test.std()})


def test_measure_restart_agreement_is_high_only_on_clustered_data():
    values = []
    for noise in (0.05, 100):
        dataset = generate_blobs("blobs", n_rows=120, n_clusters=6, noise=noise)
        fold = make_fold(dataset.X.to_numpy(), dataset.y)
        pipeline = make_pipeline(StandardScaler(), KMeans(6, random_state=0)).fit(fold.X_train)
        values.append(get_values(measure_restart_agreement(pipeline, fold, n_init=5)))
    assert values[0] == {"between": 1, "kmeans": 1, "kmedoids": 1}
    assert max(values[1].values()) < 0.8
