"""Reference implementations of the dissertation's methods, which refit from the rows in plain NumPy."""

from dataclasses import dataclass

import numpy as np


def fit_linear_model(method, X, y, weight=None, n_iter=10):
    """The intercept, the coefficients, and the summed squared error after each step."""
    weight = np.ones(len(y)) if weight is None else weight
    x_mean, y_mean = np.average(X, 0, weight), np.average(y, 0, weight)
    A = (X - x_mean) * (np.ptp(X[weight > 0], axis=0) > 0) * np.sqrt(weight)[:, None]
    b = (y - y_mean) * np.sqrt(weight)
    norms = np.where(A.any(axis=0), np.linalg.norm(A, axis=0), 1.0)

    def take_coordinate_step(coef):
        gradient = A.T @ (b - A @ coef)
        j = find_first_minimum(-((gradient / norms) ** 2))
        return coef + np.eye(len(coef))[j] * gradient[j] / norms[j] ** 2

    def take_gradient_step(coef):
        gradient = A.T @ (b - A @ coef)
        curvature = np.sum((A @ gradient) ** 2)
        return coef + gradient * (gradient @ gradient) / curvature if curvature else coef

    path = [np.zeros(X.shape[1])]
    if method == "ols":
        path = [np.linalg.lstsq(A / norms, b, rcond=1e-10)[0] / norms]
    elif method == "bslr":
        path = [take_coordinate_step(path[0])]
    elif method in ("plr", "gblr"):
        path = path if method == "plr" else [take_coordinate_step(path[0])]
        for _ in range(n_iter):
            path.append((take_coordinate_step if method == "plr" else take_gradient_step)(path[-1]))
        path = path[1:]
    return y_mean - x_mean @ path[-1], path[-1], [np.sum((b - A @ coef) ** 2) for coef in path]


def find_first_minimum(values):
    values = np.asarray(values)
    return int(np.argmax(values <= values.min() + 1e-9 * abs(values.min())))


def compute_side_error(criterion, X, y, feature):
    if criterion == "m5":
        return len(y) * y.var() ** 0.2
    if criterion == "deviation":
        return len(y) * y.var()
    if criterion == "slr":
        return fit_linear_model("ols", X[:, [feature]], y)[2][-1]
    return fit_linear_model(criterion, X, y)[2][-1]


def compute_split_errors(criterion, X, y, feature, min_leaf):
    """Each allowed midpoint of a feature, with the summed error of its two sides."""
    values, errors = np.unique(X[:, feature]), {}
    for threshold in (values[1:] + values[:-1]) / 2:
        left = X[:, feature] <= threshold
        if min(left.sum(), (~left).sum()) >= min_leaf:
            errors[threshold] = sum(
                compute_side_error(criterion, X[side], y[side], feature) for side in (left, ~left)
            )
    return errors


@dataclass
class Node:
    X: np.ndarray
    y: np.ndarray
    intercept: float
    coef: np.ndarray
    feature: int = -1
    threshold: float = 0.0
    children: tuple = ()

    def get_path(self, x):
        subpath = self.children[int(x[self.feature] > self.threshold)].get_path(x) if self.children else []
        return [self, *subpath]

    def list_leaves(self):
        return [leaf for child in self.children for leaf in child.list_leaves()] or [self]

    def apply_best_split(self, criterion, min_leaf, build_child):
        candidates = [
            (error, feature, threshold)
            for feature in range(self.X.shape[1])
            for threshold, error in compute_split_errors(criterion, self.X, self.y, feature, min_leaf).items()
        ]
        if candidates:
            _, self.feature, self.threshold = candidates[find_first_minimum([c[0] for c in candidates])]
            left = self.X[:, self.feature] <= self.threshold
            self.children = tuple(build_child(self.X[side], self.y[side]) for side in (left, ~left))


def build_tree(X, y, criterion, leaf_model, depth, min_leaf):
    node = Node(X, y, *fit_linear_model(leaf_model, X, y)[:2])
    if depth > 0:
        node.apply_best_split(
            criterion, min_leaf, lambda X, y: build_tree(X, y, criterion, leaf_model, depth - 1, min_leaf)
        )
    return node


def widen_range(values):
    padding = 0.1 * np.ptp(values, axis=0)
    return values.min(axis=0) - padding, values.max(axis=0) + padding


def predict(tree, X, smoothing=0.0, guard=False):
    predictions = []
    for x in X:
        path = tree.get_path(x)
        leaf = path[-1]
        inputs = np.clip(x, *widen_range(leaf.X)) if guard else x
        value = leaf.intercept + leaf.coef @ inputs
        for child, parent in zip(path[:0:-1], path[-2::-1], strict=True):
            n = len(child.y)
            value = (n * value + smoothing * (parent.intercept + parent.coef @ inputs)) / (n + smoothing)
        predictions.append(np.clip(value, *widen_range(leaf.y)) if guard else value)
    return np.array(predictions)


def build_m5p(X, y, prune=True):
    def build_node(rows, targets):
        node, n = Node(rows, targets, targets.mean(), np.zeros(X.shape[1])), len(targets)
        if n >= 4 and targets.std() >= 0.05 * y.std():
            node.apply_best_split("m5", 2 if n == 4 else n // 5 + 1, build_node)
        return node

    tree = build_node(X, y)
    _fit_and_prune(tree, prune)
    return tree


def _fit_and_prune(node, prune):
    """The attributes tested at or below the node before pruning, and the parameters left after it."""
    if not node.children:
        return set(), 1
    (left, left_size), (right, right_size) = (_fit_and_prune(child, prune) for child in node.children)
    tested = left | right | {node.feature}
    node.intercept, node.coef = _fit_simplified_model(node.X, node.y, sorted(tested))
    n, model_size, subtree_size = len(node.y), np.count_nonzero(node.coef) + 1, left_size + right_size + 1

    def compute_adjusted_error(predictions, size):
        return np.sqrt(np.mean((node.y - predictions) ** 2)) * (
            (n + 2 * size) / (n - size) if n > size else 10
        )

    model = compute_adjusted_error(node.intercept + node.X @ node.coef, model_size)
    if prune and model <= compute_adjusted_error(predict(node, node.X), subtree_size):
        node.children = ()
        return tested, model_size
    return tested, subtree_size


def _fit_simplified_model(X, y, used):
    def fit_columns(columns):
        coef = np.zeros(X.shape[1])
        if not columns:
            return y.mean(), coef, len(y) * y.var()
        intercept, coef[columns], errors = fit_linear_model("ols", X[:, columns], y)
        return intercept, coef, errors[0]

    def compute_standardized_coefs(columns):
        return np.abs(fit_columns(columns)[1] * X.std(axis=0) / y.std())[columns]

    while used and compute_standardized_coefs(used).max() > 1.5:
        del used[compute_standardized_coefs(used).argmax()]
    full_error, full_size = fit_columns(used)[2], len(used) + 1

    def compute_aic(columns):
        return fit_columns(columns)[2] / full_error * (len(y) - full_size) + 2 * (len(columns) + 1)

    while used:
        reduced_columns = [
            column for column in used if column != used[compute_standardized_coefs(used).argmin()]
        ]
        if compute_aic(reduced_columns) >= compute_aic(used):
            break
        used = reduced_columns
    return fit_columns(used)[:2]
