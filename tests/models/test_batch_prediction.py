"""Batch prediction equals row-by-row prediction bit for bit, on random trees."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.kernels.trees.state import LEAF
from leaffit.kernels.trees.tree_arrays import MEMBER_DTYPE, NODE_DTYPE, TERM_DTYPE
from leaffit.models import tree_structure
from leaffit.models.tree_structure import TreeEnsemble

CATEGORY_COUNTS = {2: 5, 3: 200}  # By column. Columns 0 and 1 are numeric.
OUTPUT_COUNT = 3


def make_matrix(row_count):
    rng = np.random.default_rng(1)
    codes = [rng.integers(count, size=row_count) for count in CATEGORY_COUNTS.values()]
    return as_kernel_matrix(np.column_stack([rng.normal(size=(row_count, 2)).round(3), *codes]))


def make_tree(rng, leaf_count, features):
    """Return a tree in which every node has a model. Its thresholds tie with values of `make_matrix`."""
    nodes, subsets = np.zeros(2 * leaf_count - 1, NODE_DTYPE), []
    stack = [(0, leaf_count, 0)]
    while stack:
        index, size, depth = stack.pop()
        node = nodes[index]
        node["depth"], node["feature"], node["threshold"] = depth, LEAF, -np.inf
        if size > 1:
            left_size, feature = rng.integers(1, size), rng.choice(features)
            node["feature"], node["to_right"], node["threshold"] = (
                feature,
                2 * left_size,
                round(rng.normal(), 3),
            )
            if count := CATEGORY_COUNTS.get(feature):
                bits = np.pad(rng.random(count) < 0.4, (0, -count % 64))
                node["subset"], node["threshold"] = len(subsets) + 1, 0
                subsets.extend(np.packbits(bits, bitorder="little").view("<u8"))
            stack += [(index + 1, left_size, depth + 1), (index + 2 * left_size, size - left_size, depth + 1)]
    nodes["intercept"], nodes["low"], nodes["high"] = rng.normal(size=len(nodes)), -1.5, 1.5
    nodes["n_terms"] = rng.integers(4, size=len(nodes))
    nodes["first_term"] = np.cumsum(nodes["n_terms"]) - nodes["n_terms"]
    terms = np.zeros(nodes["n_terms"].sum(), TERM_DTYPE)
    terms["feature"], terms["coef"] = rng.integers(3, size=len(terms)), rng.normal(size=len(terms))
    terms["low"], terms["high"] = -rng.random(len(terms)), rng.random(len(terms))
    return TreeEnsemble(nodes, terms, np.zeros(1, MEMBER_DTYPE), np.array(subsets, np.uint64))


def make_ensemble(leaf_counts, features=(0, 1, 2, 3)):
    rng = np.random.default_rng(0)
    trees = [make_tree(rng, count, features) for count in leaf_counts]
    return TreeEnsemble.concatenate(trees, np.arange(len(trees)) % OUTPUT_COUNT, rng.random(len(trees)))


def assert_batch_equals_rows(trees, row_count, **options):
    X = make_matrix(row_count)
    # Eight rows are too few for the batch kernel.
    expected = [
        trees.predict(X[start : start + 8], OUTPUT_COUNT, **options) for start in range(0, row_count, 8)
    ]
    assert_array_equal(trees.predict(X, OUTPUT_COUNT, **options), np.concatenate(expected))


@pytest.mark.parametrize("features", [(0, 1), (2,), (2, 3), (0, 1, 2, 3)])
@pytest.mark.parametrize("row_count", [127, 128, 1001])
def test_predict_batch_any_split_kinds_equals_rows(features, row_count):
    trees = make_ensemble([1, 2, 3, *range(5, 45, 3)], features)
    assert_batch_equals_rows(trees, row_count)
    assert len(vars(trees)["_comparison_table"].comparisons) > 0


def test_predict_batch_trees_around_leaf_limit_equals_rows():
    trees = make_ensemble([255, 256, 257, 600] * 3, features=(0, 1))
    assert_batch_equals_rows(trees, 3000)
    table = vars(trees)["_comparison_table"]
    assert np.diff(table.starts)[:4].tolist() == [254, 255, 0, 0]
    assert table.columns["page"].max() >= 2


def test_predict_batch_more_leaves_than_rows_equals_rows():
    assert_batch_equals_rows(make_ensemble([256, *[2] * 20], features=(0, 1)), 100)


@pytest.mark.parametrize("leaf_counts", [[1] * 12, [300] * 12, [40]])
def test_predict_batch_without_comparisons_equals_rows(leaf_counts):
    assert_batch_equals_rows(make_ensemble(leaf_counts), 1100)


@pytest.mark.parametrize("max_depth", [0, 1, 4])
def test_predict_batch_truncated_trees_equals_rows(max_depth):
    assert_batch_equals_rows(make_ensemble([20] * 12), 300, max_depth=max_depth)


@pytest.mark.parametrize("thread_count", [1, 3])
def test_predict_batch_several_blocks_equals_rows(thread_count, monkeypatch):
    monkeypatch.setattr(tree_structure, "_BLOCK_VALUE_COUNT", 1)
    assert_batch_equals_rows(make_ensemble([8] * 60), 1100, n_threads=thread_count)


def test_getitem_strided_slice_predicts_one_output():
    trees, X = make_ensemble(range(2, 40)), make_matrix(200)
    selected = trees[1::OUTPUT_COUNT]
    assert selected.n_leaves == sum(range(3, 40, OUTPUT_COUNT))
    assert_array_equal(selected.predict(X, OUTPUT_COUNT)[:, 1], trees.predict(X, OUTPUT_COUNT)[:, 1])


def test_predict_batch_without_jit_equals_rows():
    """The interpreter checks every index, and runs the Python bodies of the intrinsics."""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    process = subprocess.run([sys.executable, __file__], env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


if __name__ == "__main__":
    assert_batch_equals_rows(make_ensemble([1, 2, 257, *[12] * 8]), 131)
