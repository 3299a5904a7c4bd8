"""Prunes a built tree for a scikit-learn regressor, and fits that regressor to its leaves."""

import math
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import has_fit_parameter

from leaffit.kernels.trees import pruning
from leaffit.kernels.trees.builder import MIN_DEPTH_FOR_GAIN_CHECK
from leaffit.kernels.trees.state import LEAF, TreeBuildState

_FOLD_COUNT = 3


class LeafFitter:
    """Fits clones of `estimator` to the nodes of `state`."""

    def __init__(self, estimator: Any, state: TreeBuildState) -> None:
        self.state, self.estimator = state, clone(estimator)
        seed = int(state.build_nodes[0]["seed"]) % 2**31
        for name, value in self.estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                self.estimator.set_params(**{name: seed})
        self._weight_parameter = _find_weight_parameter(estimator)
        weight = state.data.weight[self._get_rows(0)]
        if self._weight_parameter is None and np.ptp(weight) > 0:
            raise ValueError(
                f"leaf_model={estimator!r} takes no sample_weight, but the rows have unequal weights. Pass "
                'no weights, and use bootstrap=False in a forest and update="gradient" in a booster'
            )

    def prune_tree(self, penalty: float, split_parameters: float) -> None:
        """Prune by cross-validated error, because an arbitrary regressor has no parameter count."""
        build_nodes = self.state.build_nodes
        build_nodes["n_parameters"], build_nodes[0]["error"] = 0.0, self._cross_validate(0)
        node_ids = [0]
        while node_ids:
            node_id = node_ids.pop()
            node = build_nodes[node_id]
            if node["feature"] == LEAF or math.isinf(node["error"]):
                node["feature"] = LEAF
                continue
            children = [node_id + 1, int(node["right"])]
            errors = build_nodes["error"][children] = [self._cross_validate(child) for child in children]
            min_gain = penalty * split_parameters * sum(errors) / node["count"]
            # Fits are expensive, so the descent stops where the builder's would: at a gain below the noise.
            if node["depth"] < MIN_DEPTH_FOR_GAIN_CHECK or node["error"] - sum(errors) > min_gain:
                node_ids += children
            else:
                node["feature"] = LEAF
        with np.errstate(invalid="ignore"):
            pruning.prune_tree(build_nodes, penalty, split_parameters, False)

    def fit_nodes(self, include_internal: bool) -> dict[int, Any]:
        """Return the fitted regressor of each unpruned leaf, or of each unpruned node, by node id."""
        build_nodes, node_ids = self.state.build_nodes, np.empty(len(self.state.build_nodes), np.int64)
        estimators = {}
        for node_id in node_ids[: pruning.list_reachable_nodes(build_nodes, node_ids)].tolist():
            if include_internal or build_nodes[node_id]["feature"] == LEAF:
                rows = self._get_rows(node_id)
                try:
                    estimators[node_id] = self._fit_rows(rows)
                    estimators[node_id].predict(self.state.data.X[rows[:1]])
                except ValueError as error:
                    raise ValueError(
                        f"leaf_model failed on a node of {len(rows)} rows (min_samples_leaf sets the "
                        f"minimum): {error}"
                    ) from error
        return estimators

    def store_linear_models(self, estimators: dict[int, Any]) -> bool:
        """Write the equations of `estimators` to the build state. Return False if one is not linear."""
        for node_id, estimator in estimators.items():
            X = self.state.data.X[self._get_rows(node_id)]
            coef = _get_linear_coefficients(estimator, X)
            if coef is None:
                return False
            self.state.coef[node_id] = coef
            self.state.build_nodes[node_id]["intercept"] = np.mean(np.ravel(estimator.predict(X)) - X @ coef)
        return True

    def _get_rows(self, node_id: int) -> np.ndarray:
        node = self.state.build_nodes[node_id]
        return np.sort(self.state.order[-1, node["start"] : node["stop"]])

    def _fit_rows(self, rows: np.ndarray) -> Any:
        estimator, weight = clone(self.estimator), self.state.data.weight[rows]
        is_weighted = self._weight_parameter is not None and (weight != 1).any()
        fit_params = {str(self._weight_parameter): weight} if is_weighted else {}
        estimator.fit(self.state.data.X[rows], self.state.target[rows], **fit_params)
        return estimator

    def _cross_validate(self, node_id: int) -> float:
        """Return the node's out-of-fold sum of squared errors, or inf if it has too few rows."""
        data, y, rows = self.state.data, self.state.target, self._get_rows(node_id)
        folds = np.empty(len(rows), np.intp)
        folds[np.lexsort((data.X[rows, 0], y[rows]))] = np.arange(len(rows)) % _FOLD_COUNT
        error = 0.0
        for fold in range(_FOLD_COUNT):
            test_rows = rows[folds == fold]
            try:
                predictions = self._fit_rows(rows[folds != fold]).predict(data.X[test_rows])
            except ValueError:  # Too few rows. `fit_nodes` reports any other cause, which also fails there.
                return math.inf
            error += float(data.weight[test_rows] @ (np.ravel(predictions) - y[test_rows]) ** 2)
        return error


def _find_weight_parameter(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, final_step = estimator.steps[-1]
        parameter = _find_weight_parameter(final_step)
        return parameter and f"{name}__{parameter}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _get_linear_coefficients(estimator: Any, X: np.ndarray) -> np.ndarray | None:
    """Return the slopes of a fitted linear model, which may follow scalers in a pipeline; otherwise None."""
    *scalers, regressor = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    scale = np.ones(X.shape[1])
    for scaler in scalers:
        if type(scaler) not in (StandardScaler, RobustScaler, MaxAbsScaler, MinMaxScaler) or getattr(
            scaler, "clip", False
        ):
            return None
        if scaler.scale_ is not None:
            scale *= scaler.scale_ if type(scaler) is MinMaxScaler else 1 / scaler.scale_
        X = scaler.transform(X)
    coef, intercept = getattr(regressor, "coef_", None), getattr(regressor, "intercept_", None)
    if coef is None or intercept is None or np.size(coef) != X.shape[1] or np.size(intercept) != 1:
        return None
    # A generalized linear model has the same attributes, and leaffit's LinearRegressor clips.
    coef, probes = (
        np.ravel(coef),
        np.vstack([X, X.min(axis=0) - np.ptp(X, axis=0), X.max(axis=0) + np.ptp(X, axis=0)]),
    )
    deviation = np.ravel(regressor.predict(probes)) - probes @ coef - intercept
    is_linear = (np.abs(deviation) <= 1e-9 * (np.abs(probes) @ np.abs(coef) + np.abs(intercept))).all()
    return coef * scale if is_linear else None
