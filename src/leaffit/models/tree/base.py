"""The base class of the single-tree estimators."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from leaffit.kernels.trees.moments import TrainingData, compute_weighted_variance
from leaffit.kernels.trees.state import RIDGE_LEAF, TreeBuildState, TreeParams
from leaffit.kernels.trees.tree_arrays import DEFAULT_CLIP_MARGIN, NO_CLIPPING, RIDGE_CLIP_MARGIN, ClipMargin
from leaffit.models.base import TabularEstimator
from leaffit.models.inspection.mixins import EquationsMixin
from leaffit.models.threads import get_thread_count
from leaffit.models.tree.binned import TrainingMatrix, prepare_matrix
from leaffit.models.tree.builder import finalize_tree
from leaffit.models.tree_structure import TreeEnsemble


def resolve_limit(value: int | None, if_none: int) -> int:
    """Return an optional integer parameter as an int that fits a kernel's int64."""
    return if_none if value is None else min(int(value), 2**62)


class TreeRegressor(RegressorMixin, EquationsMixin, TabularEstimator, ABC):
    """Base class of single trees. Subclasses define the build parameters and the post-processing."""

    guard: bool
    smoothing: float
    n_jobs: int | None
    _min_relative_variance: float

    @abstractmethod
    def get_tree_params(self, n_features: int) -> TreeParams:
        """Validate the estimator's parameters, and resolve them for `n_features` encoded columns."""

    @abstractmethod
    def _postprocess(self, state: TreeBuildState) -> TreeBuildState:
        """Prune the built tree."""

    def _get_seed(self) -> int:
        return 0

    def fit_prepared(
        self,
        matrix: TrainingMatrix,
        data: TrainingData,
        params: TreeParams,
        seed: int,
        keep_internal_models: bool = False,
    ) -> TreeEnsemble:
        """Return a tree fitted to presorted or binned data, without modifying the estimator."""
        state = self._postprocess(matrix.build_tree(data, self._adapt_params(params, data), seed))
        return finalize_tree(
            state, float(self.smoothing), self._get_clip_margin(params), keep_internal_models
        )

    def _adapt_params(self, params: TreeParams, data: TrainingData) -> TreeParams:
        return params._replace(
            min_variance=self._min_relative_variance * compute_weighted_variance(data.y, data.weight),
            has_unit_counts=bool(np.count_nonzero(data.counts == 1) == np.count_nonzero(data.counts > 0)),
        )

    def _get_clip_margin(self, params: TreeParams) -> ClipMargin:
        if not self.guard:
            return NO_CLIPPING
        return RIDGE_CLIP_MARGIN if params.leaf_model == RIDGE_LEAF else DEFAULT_CLIP_MARGIN

    def resolve_params(self, matrix: TrainingMatrix) -> TreeParams:
        """Return the build parameters for the columns of `matrix`."""
        return self.get_tree_params(matrix.n_split_features)

    def _fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, keep_internal_models: bool) -> Self:
        X, y, counts = self._validate_training_data(X, y, sample_weight)
        matrix = prepare_matrix(X, counts, self.encoder_, get_thread_count(self.n_jobs))
        data, params = TrainingData(X, y, counts, counts), self.resolve_params(matrix)
        self.trees_ = self.fit_prepared(matrix, data, params, self._get_seed(), keep_internal_models)
        self.n_leaves_, self.n_parameters_ = self.trees_.n_leaves, self.trees_.n_parameters
        self.depth_ = int(self.trees_.nodes["depth"].max())
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the target of each row.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from leaffit import ModelTreeRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = ModelTreeRegressor().fit(X, y)
        >>> model.predict(X[:3]).shape
        (3,)
        """
        matrix = self._validate_and_encode(X)
        return self.trees_.predict(matrix, n_threads=get_thread_count(self.n_jobs))[:, 0]

    def apply(self, X: Any) -> np.ndarray:
        """Return the leaf that each row reaches.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Node indices in preorder; the root is 0.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from leaffit import ModelTreeRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = ModelTreeRegressor(max_depth=1, prune=False).fit(X, y)
        >>> sorted(set(model.apply(X).tolist()))
        [1, 2]
        """
        matrix = self._validate_and_encode(X)
        return self.trees_.find_leaves(matrix).astype(np.intp)
