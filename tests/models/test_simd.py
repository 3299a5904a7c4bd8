import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from leaffit.kernels.trees.scan import _compute_fifth_root
from leaffit.kernels.trees.simd import (
    LANES,
    MAX_TAGGED_INDICES,
    allocate_aligned_zeros,
    find_tagged_argmax,
    load,
    store,
    tag_with_indices,
)
from leaffit.models.limits import MAX_REGRESSORS


@numba.njit
def find_argmax(values, first):
    return find_tagged_argmax(tag_with_indices(load(values, (0,)), first))


@numba.njit
def take_fifth_roots(values):
    for i in range(0, len(values), LANES):
        store(values, (i,), _compute_fifth_root(load(values, (i,))))


@pytest.mark.parametrize("first", [0, 1_992])
@pytest.mark.parametrize("scale", [1e-150, 1.0, 1e150])
@pytest.mark.parametrize("find", [find_argmax, find_argmax.py_func])
def test_tagged_argmax_with_near_ties_returns_first(find, scale, first):
    values = np.array([0.0, 0.5, 1 - 1e-11, 1.0, 1 + 1e-11, 0.0, -3.0, 0.0])
    assert find(values * scale, first) == first + 2
    values[5] = 1 + 1e-7
    assert find(values * scale, first) == first + 5


def test_tagged_indices_cover_max_regressors():
    assert MAX_REGRESSORS + 2 * LANES <= MAX_TAGGED_INDICES


def test_fifth_root_matches_power():
    values = np.geomspace(1e-11, 1e12, 8_000)
    roots = values.copy()
    take_fifth_roots(roots)
    assert_allclose(roots, values**0.2, rtol=1e-13)


def test_aligned_zeros_start_on_cache_line():
    arrays = [allocate_aligned_zeros(size, 3) for size in range(1, 40)]
    assert {array.ctypes.data % 64 for array in arrays} == {0}
