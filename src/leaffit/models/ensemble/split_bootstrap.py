"""The teaching text's extremely randomised trees, which draw a new bootstrap sample at every split."""

from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data


class _Node(NamedTuple):
    """A leaf has no children. Rows with ``X[:, feature] <= threshold`` go to the first child."""

    value: float
    feature: int = -1
    threshold: float = np.nan
    children: tuple[int, ...] = ()


class SplitBootstrapForestRegressor(RegressorMixin, BaseEstimator):
    """Forest whose trees choose each split's feature on a new bootstrap sample of the node's rows.

    The text specifies only the choice of the feature. Here the threshold and the leaf means use all of the
    node's rows. This is a plain NumPy implementation for experiments on a few thousand rows.

    Parameters
    ----------
    n_estimators : int, default=30
        Number of trees.
    max_features : int or float, default=1/3
        Features that each split considers: a count, or a fraction that is rounded down to at least one.
    min_samples_leaf : int, default=3
        Minimum number of rows in a leaf.
    random_state : int, RandomState instance or None, default=0
        Seed of the feature subsets and bootstrap samples.

    Attributes
    ----------
    trees_ : list of list
        The nodes of each tree, parents before children.
    n_features_in_ : int
        Number of features seen in `fit`.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [5]], [0, 0, 0, 1, 1, 1]
    >>> SplitBootstrapForestRegressor().fit(X, y).predict([[0], [5]])
    array([0., 1.])
    """

    def __init__(
        self,
        n_estimators: int = 30,
        *,
        max_features: float = 1 / 3,
        min_samples_leaf: int = 3,
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Build the trees on numeric `X` without missing values."""
        check_scalar(self.n_estimators, "n_estimators", int, min_val=1)
        check_scalar(self.min_samples_leaf, "min_samples_leaf", int, min_val=1)
        if isinstance(self.max_features, Integral):
            check_scalar(self.max_features, "max_features", Integral, min_val=1)
        else:
            check_scalar(
                self.max_features, "max_features", float, min_val=0, max_val=1, include_boundaries="right"
            )
        features, targets = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self.trees_ = [self._build_tree(features, targets, rng) for _ in range(self.n_estimators)]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the mean prediction of the trees."""
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        total = np.zeros(len(features))
        for nodes in self.trees_:
            stack = [(nodes[0], np.arange(len(features)))]
            while stack:
                node, rows = stack.pop()
                if node.children:
                    is_left = features[rows, node.feature] <= node.threshold
                    stack += [
                        (nodes[node.children[0]], rows[is_left]),
                        (nodes[node.children[1]], rows[~is_left]),
                    ]
                else:
                    total[rows] += node.value
        return total / len(self.trees_)

    def _build_tree(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> list[_Node]:
        nodes, node_rows = [], [np.arange(len(y))]
        for rows in node_rows:  # Breadth first: the loop also visits the children that it appends.
            targets = y[rows]
            value = targets.sum() / len(rows)
            can_split = len(rows) >= 2 * self.min_samples_leaf and targets.min() < targets.max()
            split = self._find_split(X[rows], targets - value, rng) if can_split else None
            if split is None:
                nodes.append(_Node(value))
                continue
            is_left = X[rows, split[0]] <= split[1]
            nodes.append(_Node(value, *split, (len(node_rows), len(node_rows) + 1)))
            node_rows += [rows[is_left], rows[~is_left]]
        return nodes

    def _find_split(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple[int, float] | None:
        row_count, feature_count = X.shape
        varying = np.flatnonzero(X.min(axis=0) < X.max(axis=0))
        is_count = isinstance(self.max_features, Integral)
        candidate_count = max(1, int(self.max_features * (1 if is_count else feature_count)))
        candidates = rng.permutation(varying)[:candidate_count]
        sample = rng.integers(row_count, size=row_count)
        sample_gains, _ = _compute_gains(X[sample][:, candidates], y[sample], self.min_samples_leaf)
        # The sample can permit a split that the node's own rows do not; the next feature is then used.
        for feature in candidates[np.argsort(-sample_gains.max(axis=0), kind="stable")]:
            gains, values = _compute_gains(X[:, [feature]], y, self.min_samples_leaf)
            if gains.max() >= 0:
                left_count = self.min_samples_leaf + gains.argmax()
                low, high = values[left_count - 1 : left_count + 1, 0]
                midpoint = low / 2 + high / 2
                return int(feature), float(midpoint if midpoint < high else low)
        return None


def _compute_gains(X: np.ndarray, y: np.ndarray, min_samples_leaf: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared-error reduction by split position and column (-1 at ties), and the sorted X."""
    row_count = len(y)
    values, sums = np.sort(X, axis=0), y[X.argsort(axis=0, kind="stable")].cumsum(axis=0)
    left_counts = np.arange(min_samples_leaf, row_count - min_samples_leaf + 1)
    fractions = left_counts[:, None] / row_count
    gains = (sums[left_counts - 1] - fractions * sums[-1]) ** 2 / (row_count * fractions * (1 - fractions))
    return np.where(values[left_counts - 1] < values[left_counts], gains, -1.0), values
