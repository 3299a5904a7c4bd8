import numpy as np
import pytest
from numpy.testing import assert_allclose

from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.kernels.trees.moments import TrainingData, allocate_moment_buffer, compute_moments

from .support import make_regression_data


def compute_centered_moments(X, y, weight, rows):
    """Total weight, means and centred moments, read from the kernel's shifted sums."""
    X = as_kernel_matrix(X)
    size, moment_buffer = X.shape[1] + 2, allocate_moment_buffer(X.shape[1])
    moment_buffer.columns[1 : size - 1] = np.arange(X.shape[1])
    compute_moments(TrainingData(X, y, weight, weight), np.asarray(rows, np.uint32), moment_buffer, size)
    upper = np.triu(moment_buffer.moments[:size, :size])
    sums = upper + np.triu(upper, 1).T
    total, first = sums[0, 0], sums[0, 1:]
    return total, moment_buffer.origin[1:size] + first / total, sums[1:, 1:] - np.outer(first, first) / total


@pytest.mark.parametrize("n_features", [2, 6, 7, 15, 30])
@pytest.mark.parametrize("n_rows", [3, 64, 131])
def test_moments_match_numpy(n_rows, n_features):
    X, y = make_regression_data(n_rows, n_features)
    weight, columns = np.random.default_rng(1).uniform(0.1, 3, n_rows), np.column_stack([X, y])
    total, mean, centered = compute_centered_moments(X, y, weight, range(n_rows))
    assert total == pytest.approx(weight.sum())
    assert_allclose(mean, np.average(columns, 0, weight), atol=1e-12)
    assert_allclose(centered / total, np.cov(columns.T, aweights=weight, ddof=0), atol=1e-12)


def test_moments_of_disjoint_rows_merge_to_total():
    X, y = make_regression_data(150, 9)
    rows, weight = np.random.default_rng(1).permutation(150), np.linspace(0.5, 2, 150)
    (w1, m1, s1), (w2, m2, s2), (w, m, s) = (
        compute_centered_moments(X, y, weight, r) for r in (rows[:40], rows[40:], rows)
    )
    assert_allclose((w1 * m1 + w2 * m2) / w, m, atol=1e-12)
    assert_allclose(s1 + s2 + np.outer(m1 - m2, m1 - m2) * w1 * w2 / w, s, atol=1e-10)


def test_moments_with_large_offset_keep_precision():
    X, y = make_regression_data()
    plain, shifted = (compute_centered_moments(X + s, y + s, np.ones(200), range(200))[2] for s in (0, 1e9))
    assert_allclose(shifted, plain, atol=1e-4)


def test_moments_of_constant_column_are_zero():
    X, y = make_regression_data()
    X[:, 2] = 0.1
    assert not compute_centered_moments(X, y, np.linspace(0.5, 2, 200), range(200))[2][2].any()
