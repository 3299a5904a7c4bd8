import numpy as np
import pytest
from numpy.testing import assert_allclose

from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.thresholds import list_all_positions, list_quantile_positions
from leaffit.models.tree.split_curve import compute_split_curve

from . import reference
from .support import CRITERIA, build_method, make_regression_data


@pytest.mark.parametrize("n_features", [2, 6, 7, 11, 17])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_split_curve_matches_refit_at_each_threshold(criterion, n_features):
    X, y = make_regression_data(2 * n_features + 45, n_features)
    X = (X + 0.4 * X[:, :1]) * np.geomspace(0.5, 2, n_features) + 3
    for feature in (0, n_features - 1):
        expected = reference.compute_split_errors(criterion, X, y, feature, n_features + 8)
        thresholds, errors = compute_split_curve(X, y, feature, criterion, min_samples_leaf=n_features + 8)
        assert_allclose(thresholds, list(expected))
        assert_allclose(errors * len(y), list(expected.values()), rtol=1e-6)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_split_curve_with_ties_and_degenerate_columns_matches_reference(criterion):
    X, y = make_regression_data(150)
    X = np.column_stack([X.round(1), X[:, 0] > 0, np.full(150, 0.1), X[:, 1].round(1)])
    for feature in (0, 1, 4):
        expected = reference.compute_split_errors(criterion, X, y, feature, 15)
        thresholds, errors = compute_split_curve(X, y, feature, criterion, min_samples_leaf=15)
        assert_allclose(thresholds, list(expected), atol=1e-12)
        assert_allclose(errors * len(y), list(expected.values()), rtol=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_split_curve_of_sparse_column_matches_reference(criterion, sign):
    """The scan starts from the end that has the other values, and never reads the rest."""
    X, y = make_regression_data(200)
    X[:, 0] = sign * np.maximum(X[:, 0] - np.quantile(X[:, 0], 0.7), 0)
    expected = reference.compute_split_errors(criterion, X, y, 0, 15)
    thresholds, errors = compute_split_curve(X, y, 0, criterion, min_samples_leaf=15)
    assert_allclose(thresholds, list(expected))
    assert_allclose(errors * len(y), list(expected.values()), rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", ["bslr", "gblr", "plr", "ols"])
def test_criterion_with_one_split_regressor_uses_strongest_feature(criterion, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, 4)) + rng.normal(size=(90, 1))
    y = 6 * X[:, 2] + np.abs(X[:, 0]) - X[:, 1] + rng.normal(size=90)
    errors = {
        (feature, threshold): error
        for feature in range(4)
        for threshold, error in reference.compute_split_errors(
            criterion, X[:, [feature, 2]], y, 0, 15
        ).items()
    }
    settings = {"max_depth": 1, "min_samples_leaf": 15, "split_regressors": 1}
    root = build_method(f"tree_{criterion}", **settings).fit(X, y).trees_.nodes[0]
    assert (root["feature"], root["threshold"]) == pytest.approx(min(errors, key=errors.get))


def test_split_errors_on_parabola_match_closed_form():
    x = np.linspace(-1, 1, 20_001)[:, None]
    y = x[:, 0] ** 2

    def compute_scaled_mse(name, **changes):
        return 180 * np.mean((build_method(name, guard=False, **changes).fit(x, y).predict(x) - y) ** 2)

    assert compute_scaled_mse("ols") == pytest.approx(16, rel=1e-3)
    assert compute_scaled_mse("tree_deviation", max_depth=1, max_thresholds=None) == pytest.approx(
        7.25, rel=2e-3
    )
    assert compute_scaled_mse("tree_slr", max_depth=1, max_thresholds=None) == pytest.approx(1, rel=1e-3)
    for criterion in CRITERIA:
        thresholds, errors = compute_split_curve(x, y, 0, criterion)
        best, lowest = (0.5**0.5, 11) if criterion == "deviation" else (0, 1)
        assert abs(thresholds[errors.argmin()]) == pytest.approx(best, abs=1e-3)
        assert 180 * errors.min() == pytest.approx(lowest, rel=1e-3)


def list_positions(values, count, min_leaf_count, max_positions=None, phase=0.5):
    X, rows = as_kernel_matrix(values[:, None]), np.arange(len(values), dtype=np.uint32)
    positions = np.zeros(len(values), np.uint32)
    arguments = (
        TrainingData(X, values, count, count),
        rows,
        0,
        float(min_leaf_count),
        count.sum() - min_leaf_count,
        positions,
    )
    has_unit_counts = bool((count == 1).all())
    if max_positions is None:
        return positions[: list_all_positions(*arguments, has_unit_counts)].tolist()
    return positions[: list_quantile_positions(*arguments, max_positions, phase, has_unit_counts)].tolist()


@pytest.mark.parametrize("weighted", [False, True])
def test_quantile_positions_are_subset_of_all_positions(weighted):
    rng = np.random.default_rng(0)
    for _ in range(500):
        n_rows, max_positions = int(rng.integers(2, 120)), int(rng.integers(1, 40))
        values = np.sort(rng.exponential(rng.choice([0.5, 3, 1000]), n_rows).round()) * 1.0
        count = rng.integers(1, 4, n_rows) * 1.0 if weighted else np.ones(n_rows)
        min_leaf_count, left = rng.integers(1, n_rows // 2 + 1), np.cumsum(count)
        allowed = [
            split_position
            for split_position in range(1, n_rows)
            if values[split_position - 1] < values[split_position]
            and min_leaf_count <= left[split_position - 1] <= left[-1] - min_leaf_count
        ]
        phase = rng.random()
        spaced = list_positions(values, count, min_leaf_count, max_positions, phase)
        assert list_positions(values, count, min_leaf_count) == allowed
        assert spaced == sorted(set(spaced) & set(allowed))
        assert bool(allowed) <= len(spaced) <= max_positions
        repeated = np.repeat(values, count.astype(int))
        assert left[np.array(spaced, int) - 1].tolist() == list_positions(
            repeated, np.ones(len(repeated)), min_leaf_count, max_positions, phase
        )


def test_quantile_positions_are_even_and_complete_with_frequent_value():
    even = list_positions(np.arange(1000.0), np.ones(1000), 20, 32)
    assert len(even) == 32
    assert np.ptp(np.diff(even)) <= 2
    assert len(list_positions(np.arange(1000.0).clip(900), np.ones(1000), 5, 32)) == 32
