"""M5P (Wang and Witten, 1997), as Weka 3.8 behaves."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from leaffit.kernels.trees import m5
from leaffit.kernels.trees.criteria import CRITERIA
from leaffit.kernels.trees.moments import allocate_moment_buffer
from leaffit.kernels.trees.regression_state import allocate_regression_state
from leaffit.kernels.trees.state import CONSTANT_LEAF, TreeBuildState, TreeParams
from leaffit.models import limits
from leaffit.models.parameter_validation import validate_m5p_params
from leaffit.models.tree.base import TreeRegressor, resolve_limit
from leaffit.models.tree_structure import UNLIMITED_DEPTH


class M5PRegressor(TreeRegressor):
    """M5P: splits on the target's variance, then fits, simplifies, prunes and smooths linear models.

    With `guard=False` the defaults are Weka's, except that tolerances are relative to the data's scale.

    Parameters
    ----------
    criterion : {"m5", "deviation", "slr", "bslr", "gblr", "plr", "ols"}, default="m5"
        "m5" is the fifth root of the variance. The others are as in `ModelTreeRegressor`.
    max_depth : int or None, default=None
        The maximum depth; None is unlimited.
    max_thresholds : int or None, default=None
        The quantile thresholds evaluated per feature; None evaluates every midpoint.
    split_regressors : int or None, default=5
        The number of the node's strongest features that the bslr, gblr, plr and ols criteria regress on,
        in addition to the feature being split; None is all.
    prune : bool, default=True
        Replace a subtree by its root's model if the size-adjusted error is no larger.
    smoothing : float, default=15.0
        The weight, in samples, of a parent's model in its child's prediction; 0 disables smoothing.
    guard : bool, default=True
        Clip each leaf's inputs and prediction to their widened training ranges.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.
    n_jobs : int or None, default=None
        The number of threads; None is 1 and -1 is all cores. The model does not depend on it.

    Attributes
    ----------
    n_leaves_ : int
        The number of leaves.
    depth_ : int
        The depth of the deepest leaf.
    n_parameters_ : int
        The number of thresholds, leaf intercepts and leaf coefficients.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        The column names, if `X` had string column names.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's fraction of the change in prediction when its values are resampled.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from leaffit import M5PRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = M5PRegressor().fit(X, y)
    >>> model.score(X, y) > 0.5
    True
    """

    _add_missing_indicators = False
    _min_relative_variance = 0.05**2

    def __init__(
        self,
        criterion: str = "m5",
        *,
        max_depth: int | None = None,
        max_thresholds: int | None = None,
        split_regressors: int | None = 5,
        prune: bool = True,
        smoothing: float = 15.0,
        guard: bool = True,
        sample_weight_type: str = "relative",
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.max_thresholds = max_thresholds
        self.split_regressors = split_regressors
        self.prune = prune
        self.smoothing = smoothing
        self.guard = guard
        self.sample_weight_type = sample_weight_type
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Build, prune and smooth the tree.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Training inputs. They may contain missing values and, in a DataFrame, categorical columns.
        y : array-like of shape (n_samples,)
            Targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative row weights, interpreted according to `sample_weight_type`.

        Returns
        -------
        self : object
            The fitted estimator.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from leaffit import M5PRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = M5PRegressor(max_depth=1, prune=False).fit(X, y)
        >>> model.n_leaves_
        2
        """
        return self._fit(X, y, sample_weight, keep_internal_models=False)

    def get_tree_params(self, n_features: int) -> TreeParams:
        validate_m5p_params(self)
        limits.check_regressors(n_features)
        criterion = CRITERIA[self.criterion]
        return TreeParams(
            criterion=criterion,
            leaf_model=CONSTANT_LEAF,
            max_depth=resolve_limit(self.max_depth, UNLIMITED_DEPTH),
            min_leaf_count=1.0,
            min_split_count=4.0,
            min_child_fraction=0.2,
            max_thresholds=resolve_limit(self.max_thresholds, 0),
            max_features=n_features,
            split_regressors=resolve_limit(self.split_regressors, n_features),
            max_regressors=n_features if criterion.uses_other_features else 0,
        )

    def _postprocess(self, state: TreeBuildState) -> TreeBuildState:
        shape = (len(state.build_nodes), state.data.X.shape[1])
        state = state._replace(coef=np.zeros(shape))
        is_tested, is_used = np.zeros(shape, np.bool_), np.zeros(shape[1] + 2, np.bool_)
        prune = bool(self.prune)
        m5.fit_and_prune(
            state,
            allocate_moment_buffer(shape[1]),
            allocate_regression_state(shape[1]),
            is_tested,
            is_used,
            prune,
        )
        return state
