"""Fitted splits on subsets of categories."""

import pickle

import numpy as np
import pytest

import leaffit
from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.kernels.trees.state import LEAF
from leaffit.kernels.trees.tree_arrays import MEMBER_DTYPE, NODE_DTYPE, TERM_DTYPE
from leaffit.models.tree_structure import TreeEnsemble

CODES = np.arange(130.0)
X = as_kernel_matrix(CODES[:, None])
RIGHT_CODES = ([0, 63, 64, 129], [5, 70])


def make_stump(right_codes):
    """Return a tree that predicts 1 for `right_codes` and 0 otherwise. Its bitset starts at word 1."""
    nodes = np.zeros(3, NODE_DTYPE)
    nodes["feature"], nodes["threshold"] = [0, LEAF, LEAF], [0, -np.inf, -np.inf]
    nodes["to_right"][0], nodes["subset"][0], nodes["intercept"][2] = 2, 2, 1
    nodes["low"], nodes["high"], nodes["count"], nodes["depth"] = -np.inf, np.inf, [2, 1, 1], [0, 1, 1]
    members = np.zeros(1, MEMBER_DTYPE)
    members["scale"] = 1
    subsets = np.packbits(np.isin(np.arange(-64, 192), right_codes), bitorder="little").view(np.uint64)
    return TreeEnsemble(nodes, np.zeros(0, TERM_DTYPE), members, subsets)


TREES = TreeEnsemble.concatenate([make_stump(codes) for codes in RIGHT_CODES], [0, 0], [1.0, 2.0])
EXPECTED = np.isin(CODES, RIGHT_CODES[0]) + 2.0 * np.isin(CODES, RIGHT_CODES[1])


def test_predict_subset_splits_follow_bitsets():
    np.testing.assert_array_equal(TREES.predict(X)[:, 0], EXPECTED)


@pytest.mark.parametrize("member", [0, 1])
def test_member_methods_subset_split_use_own_bitset(member):
    expected = np.isin(CODES, RIGHT_CODES[member])
    np.testing.assert_array_equal(TREES.goes_right(member, 0, CODES), expected)
    np.testing.assert_array_equal(TREES.find_leaves(X, member), 1 + expected)
    np.testing.assert_array_equal(TREES[member : member + 1].predict(X)[:, 0], (1 + member) * expected)


def test_goes_right_threshold_split_compares_values():
    tree = make_stump([])
    tree.nodes["subset"][0], tree.nodes["threshold"][0] = 0, 1.5
    assert tree.goes_right(0, 0, [1, 1.5, 2, np.nan]).tolist() == [False, False, True, False]


def test_goes_right_invalid_code_stays_within_subsets():
    assert not make_stump([5]).goes_right(0, 0, [-1e300, np.nan, 1e9, 1e300]).any()


def test_add_contributions_subset_splits_sum_to_prediction():
    contributions = np.zeros((1, len(X), 2))
    TREES.add_contributions(X, np.zeros(1), np.zeros(1, np.int64), contributions)
    np.testing.assert_allclose(contributions[0], np.c_[EXPECTED - 1.5, np.full(len(X), 1.5)])


def test_load_model_subset_splits_predict_the_same(tmp_path):
    model = leaffit.LinearRegressor().fit(X, CODES)
    model.trees_ = TREES
    leaffit.save_model(model, tmp_path / "model.leaffit")
    for loaded in (leaffit.load_model(tmp_path / "model.leaffit"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(loaded.predict(X), EXPECTED)
