"""Adapters that give leaffit's trees and other regressors one interface for ensembles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.tree_arrays import DEFAULT_CLIP_MARGIN
from leaffit.models.tree.base import TreeRegressor
from leaffit.models.tree.binned import TrainingMatrix
from leaffit.models.tree.regressor import ModelTreeRegressor
from leaffit.models.tree_structure import TreeEnsemble


@dataclass(frozen=True)
class RegressorEnsemble:
    """A sum of scaled scikit-learn regressors, with the methods of `TreeEnsemble` that ensembles call."""

    members: list[tuple[Any, int, float]]

    @classmethod
    def concatenate(cls, ensembles: Sequence[Self], outputs: Sequence[int], scales: Sequence[float]) -> Self:
        """Combine single regressors; regressor i adds `scales[i]` times its prediction to `outputs[i]`."""
        return cls(
            list(zip((ensemble.members[0][0] for ensemble in ensembles), outputs, scales, strict=True))
        )

    def __getitem__(self, members: slice) -> "RegressorEnsemble":
        return RegressorEnsemble(self.members[members])

    def __len__(self) -> int:
        return len(self.members)

    def predict(self, X: np.ndarray, n_outputs: int = 1, n_threads: int = 1) -> np.ndarray:
        """Return predictions of shape (n_rows, n_outputs)."""
        predictions = np.zeros((len(X), n_outputs))
        for regressor, output, scale in self.members:
            predictions[:, output] += scale * np.ravel(regressor.predict(X))
        return predictions


def uses_histograms(ensemble: Any, base_estimator: Any) -> bool:
    """Return whether the members of `ensemble` are built on binned columns."""
    is_model_tree = isinstance(base_estimator, ModelTreeRegressor)
    return is_model_tree and ensemble.monotonic_cst is None and base_estimator.uses_histograms()


class BaseLearnerAdapter:
    """Fits one base regressor to successive targets. leaffit's trees reuse the prepared matrix."""

    def __init__(self, estimator: Any, matrix: TrainingMatrix, is_frequency: bool) -> None:
        self.estimator, self.matrix = estimator, matrix
        self._tree_params = estimator.resolve_params(matrix) if isinstance(estimator, TreeRegressor) else None
        self._is_frequency = is_frequency
        self.supports_sample_weight = has_fit_parameter(estimator, "sample_weight")

    def fit(
        self, y: np.ndarray, weight: np.ndarray, counts: np.ndarray, seed: int
    ) -> TreeEnsemble | RegressorEnsemble:
        """Return a new model fitted to the rows where `counts > 0`, weighted by `weight`."""
        X = self.matrix.X
        if self._tree_params is not None:
            data = TrainingData(X, np.ascontiguousarray(y), weight, counts)
            return self.estimator.fit_prepared(self.matrix, data, self._tree_params, seed)
        regressor, rows = clone(self.estimator), np.flatnonzero(counts)
        unset_seed_names = [
            name
            for name, value in regressor.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        regressor.set_params(**dict.fromkeys(unset_seed_names, seed))
        if "sample_weight_type" in regressor.get_params(deep=False):
            # Weights that include a loss's hessian are not counts.
            are_counts = self._is_frequency and np.array_equal(weight, counts)
            regressor.set_params(sample_weight_type="frequency" if are_counts else "relative")
        if (weight[rows] == 1).all():
            regressor.fit(X[rows], y[rows])
        elif self.supports_sample_weight:
            regressor.fit(X[rows], y[rows], sample_weight=weight[rows])
        else:
            raise ValueError(
                f"{type(regressor).__name__}.fit takes no sample_weight, so pass sample_weight=None"
            )
        return RegressorEnsemble([(regressor, 0, 1.0)])


class TableClippedLearner(BaseLearnerAdapter):
    """Clips each tree to the ranges of the whole table, not to those of its leaves.

    A small leaf's range would cut off the trend that it inherits, which a sum of shrunken trees must keep.
    """

    def __init__(
        self, tree: ModelTreeRegressor, matrix: TrainingMatrix, counts: np.ndarray, is_frequency: bool
    ) -> None:
        super().__init__(clone(tree).set_params(guard=False), matrix, is_frequency)
        self._low, self._high = _compute_clip_range(matrix.X if counts.all() else matrix.X[counts > 0])

    def fit(self, y: np.ndarray, weight: np.ndarray, counts: np.ndarray, seed: int) -> TreeEnsemble:
        tree = super().fit(y, weight, counts, seed)
        assert isinstance(tree, TreeEnsemble)
        features = tree.terms["feature"].astype(np.intp)
        tree.terms["low"], tree.terms["high"] = self._low[features], self._high[features]
        tree.nodes["low"], tree.nodes["high"] = _compute_clip_range(y.take((counts > 0).nonzero()[0]))
        return tree


def _compute_clip_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = values.min(axis=0), values.max(axis=0)
    padding = DEFAULT_CLIP_MARGIN.margin * (high - low)
    return low - padding, high + padding
