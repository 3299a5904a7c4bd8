"""The model tree."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from leaffit.kernels.trees import pruning
from leaffit.kernels.trees.criteria import CRITERIA
from leaffit.kernels.trees.histogram_state import MAX_SPLIT_REGRESSORS, MAX_THRESHOLDS
from leaffit.kernels.trees.moments import TrainingData
from leaffit.kernels.trees.state import (
    CONSTANT_LEAF,
    LEAF_MODELS,
    TreeBuildState,
    TreeParams,
    get_design_width,
)
from leaffit.models import limits, validation
from leaffit.models.encoding import TabularEncoder
from leaffit.models.monotonic_constraints import MonotonicConstraints, resolve_constraints
from leaffit.models.native_encoding import NativeEncoder
from leaffit.models.parameter_validation import validate_model_tree_params
from leaffit.models.tree.base import TreeRegressor, resolve_limit
from leaffit.models.tree.binned import TrainingMatrix
from leaffit.models.tree.custom_criterion import CriterionFunction
from leaffit.models.tree.general_fit import GeneralTreeFitter
from leaffit.models.tree_structure import UNLIMITED_DEPTH

# Tuned on the development sets listed in docs/methods.md. All are independent of the data's scale.
STEP_SHRINKAGE = 0.8  # Fraction by which the step of a feature at the entry threshold is shrunk.
SPLIT_RIDGE = 6.0  # The criterion's ridge penalty with ridge leaves, in samples.
MIN_GAIN_FACTOR = 1.5  # A split must gain at least this multiple of the gain expected on noise.
PRUNE_PENALTY = 2.0  # The cost of one parameter in Mallows' Cp.
SPLIT_PARAMETERS = 5.0  # The parameter count of a split, which is selected from many candidates.
# The binned columns that the exact scan rescores, by `random_thresholds`. A randomized tree is averaged with
# others, so it trusts its histograms unless a split removes the fraction `MIN_EXACT_GAIN` of the error.
N_EXACT_FEATURES = {False: 6, True: 2}
MIN_EXACT_GAIN = 0.1


class ModelTreeRegressor(TreeRegressor):
    """A regression tree with a linear model in each leaf.

    Sizes are in samples, so they depend on `sample_weight`. With the default parameters, splits are searched
    on binned columns, take subsets of categories and learn a side for missing values; see `uses_histograms`.

    Parameters
    ----------
    criterion : {"deviation", "slr", "bslr", "gblr", "plr", "ols"} or callable, default="ols"
        The model that estimates the squared error of each side of a split: the mean ("deviation"), a line
        in the feature being split ("slr"), or the `LinearRegressor` method of that name. A callable
        ``criterion(X, y, sample_weight)`` returns the total error of one side's rows.
    leaf_model : {"ridge", "ols", "constant"} or regressor, default="ridge"
        "ridge" makes every node add a shrunken, sparse correction to its parent's model. "ols" is least
        squares on the leaf's rows, and "constant" their mean. A scikit-learn regressor is cloned and fitted
        to each leaf's encoded columns.
    max_depth : int or None, default=None
        The maximum depth; None is unlimited.
    min_samples_leaf : int, default=5
        The minimum number of samples in a leaf.
    min_samples_per_parameter : float, default=0
        A leaf also needs this many samples times (encoded columns + 1).
    max_thresholds : int or None, default=16
        The thresholds evaluated per feature, at about its quantiles; None evaluates every midpoint.
    skip_thresholds : bool, default=True
        With ``max_thresholds=None``, skip the thresholds that a lower bound rules out. The tree is the
        same either way; False is for timing the full scan.
    refine_threshold : bool, default=True
        Evaluate finer thresholds around the best one while the error changes sharply there.
    random_thresholds : bool, default=False
        Shift the quantiles randomly at each node.
    max_features : int, float or "sqrt", default=1.0
        The encoded columns evaluated at each node: a count if int, a fraction if float.
    split_regressors : int or None, default=5
        The number of the node's strongest features that the criterion regresses on, in addition to the
        feature being split; None is all.
    max_regressors : int or None, default=46
        With more features than this, each node first screens them down to this number; None is all.
    n_iter : int, default=10
        The number of iterations of the plr and gblr criteria.
    ridge : float, default=15.0
        The penalty that shrinks a ridge node toward its parent, in samples.
    selection : float, default=3.0
        The F statistic that a feature needs to enter a ridge node's correction. Above ten features it is
        multiplied by log10 of their number.
    prune : float or bool, default=True
        The strength of pruning and of the minimum gain of a split. True is 1 and False is 0.
    smoothing : float, default=0.0
        M5 smoothing: the weight, in samples, of a parent's model in its child's prediction.
    guard : bool, default=True
        Clip each leaf's inputs and prediction to their widened training ranges.
    monotonic_cst : dict of str to int, array-like of shape (n_features,) or None, default=None
        By column name or position: 1 if the prediction must never fall as the column rises, -1 if it must
        never rise, and 0 for no constraint. It holds for every input.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.
    n_jobs : int or None, default=None
        The number of threads; None is 1 and -1 is all cores. The model does not depend on it.
    random_state : int, RandomState or None, default=0
        The seed of `max_features` and `random_thresholds`.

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
    >>> import numpy as np
    >>> from leaffit import ModelTreeRegressor
    >>> X = np.linspace(-1, 1, 200).reshape(-1, 1)
    >>> model = ModelTreeRegressor().fit(X, np.abs(X[:, 0]))
    >>> model.predict([[-0.5], [0.25]]).round(2)
    array([0.5 , 0.25])
    """

    _min_relative_variance = 1e-12

    def __init__(
        self,
        criterion: str | CriterionFunction = "ols",
        *,
        leaf_model: Any = "ridge",
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        min_samples_per_parameter: float = 0,
        max_thresholds: int | None = 16,
        skip_thresholds: bool = True,
        refine_threshold: bool = True,
        random_thresholds: bool = False,
        max_features: float | str = 1.0,
        split_regressors: int | None = 5,
        max_regressors: int | None = 46,
        n_iter: int = 10,
        ridge: float = 15.0,
        selection: float = 3.0,
        prune: float = True,
        smoothing: float = 0.0,
        guard: bool = True,
        monotonic_cst: MonotonicConstraints = None,
        sample_weight_type: str = "relative",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.criterion = criterion
        self.leaf_model = leaf_model
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_per_parameter = min_samples_per_parameter
        self.max_thresholds = max_thresholds
        self.skip_thresholds = skip_thresholds
        self.refine_threshold = refine_threshold
        self.random_thresholds = random_thresholds
        self.max_features = max_features
        self.split_regressors = split_regressors
        self.max_regressors = max_regressors
        self.n_iter = n_iter
        self.ridge = ridge
        self.selection = selection
        self.prune = prune
        self.smoothing = smoothing
        self.guard = guard
        self.monotonic_cst = monotonic_cst
        self.sample_weight_type = sample_weight_type
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Build and prune the tree.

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
        >>> from leaffit import ModelTreeRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = ModelTreeRegressor(max_depth=1, prune=False).fit(X, y)
        >>> model.n_leaves_
        2
        """
        self._is_staged = self.staged_parameter is not None
        return self._fit(X, y, sample_weight, keep_internal_models=self._is_staged)

    @property
    def staged_parameter(self) -> str | None:
        """The parameter that `staged_predict` varies: "max_depth", or None if the tree has no stages."""
        has_node_models = isinstance(self.leaf_model, str) and self.monotonic_cst is None
        return "max_depth" if has_node_models and not self.prune else None

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the predictions at max_depth = 1, 2, ... The tree must be fitted with prune=False.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Yields
        ------
        ndarray of shape (n_samples,)
            The predictions of one stage.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from leaffit import ModelTreeRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = ModelTreeRegressor(max_depth=3, prune=False).fit(X, y)
        >>> len(list(model.staged_predict(X)))
        3
        """
        matrix = self._validate_and_encode(X)
        if not self._is_staged:
            raise ValueError(
                "staged_predict needs a fit with prune=False, monotonic_cst=None and a built-in leaf_model: "
                "otherwise a shallower tree is not a truncation of this one"
            )
        for depth in range(1, (self.max_depth or max(self.depth_, 1)) + 1):
            yield self.trees_.predict(matrix, max_depth=depth)[:, 0]

    def uses_histograms(self) -> bool:
        """Validate the parameters, and return whether they select the search on binned columns.

        That needs criterion="ols", leaf_model="ridge", no `monotonic_cst`, `max_thresholds` <= 254 and
        `split_regressors` <= 5. Otherwise the exact search runs, on imputed values and ordered categories.
        """
        validate_model_tree_params(self)
        return (
            (self.criterion, self.leaf_model) == ("ols", "ridge")
            and self.monotonic_cst is None
            and (self.max_thresholds or math.inf) <= MAX_THRESHOLDS
            and self.split_regressors is not None
            and self.split_regressors <= MAX_SPLIT_REGRESSORS
        )

    def _create_encoder(self) -> TabularEncoder | NativeEncoder:
        return NativeEncoder(derives_columns=False) if self.uses_histograms() else super()._create_encoder()

    def resolve_params(self, matrix: TrainingMatrix) -> TreeParams:
        params = super().resolve_params(matrix)
        if matrix.n_regressors == matrix.n_split_features:
            return params
        return params._replace(max_regressors=self.get_tree_params(matrix.n_regressors).max_regressors)

    def get_tree_params(self, n_features: int) -> TreeParams:
        validate_model_tree_params(self)
        # With a callable criterion no scan runs, and a regressor replaces least-squares leaves afterward.
        criterion = CRITERIA[self.criterion if isinstance(self.criterion, str) else "deviation"]
        leaf_model = LEAF_MODELS[self.leaf_model if isinstance(self.leaf_model, str) else "ols"]
        max_regressors = min(resolve_limit(self.max_regressors, n_features), n_features)
        needs_regressors = leaf_model != CONSTANT_LEAF or criterion.uses_other_features
        min_leaf_count = max(self.min_samples_leaf, float(self.min_samples_per_parameter) * (n_features + 1))
        # The largest F statistic among irrelevant features grows with the logarithm of their number.
        selection = float(self.selection) * max(1.0, math.log10(n_features))
        params = TreeParams(
            criterion=criterion,
            leaf_model=leaf_model,
            max_depth=resolve_limit(self.max_depth, UNLIMITED_DEPTH),
            min_leaf_count=float(min_leaf_count),
            max_thresholds=resolve_limit(self.max_thresholds, 0),
            skip_thresholds=bool(self.skip_thresholds),
            refine_threshold=bool(self.refine_threshold) and self.max_thresholds is not None,
            random_thresholds=bool(self.random_thresholds),
            max_features=self._get_max_features(n_features),
            split_regressors=resolve_limit(self.split_regressors, n_features),
            max_regressors=limits.check_regressors(max_regressors) if needs_regressors else 0,
            n_iter=int(self.n_iter),
            ridge=float(self.ridge),
            split_ridge=SPLIT_RIDGE if self.leaf_model == "ridge" else 0.0,
            entry_threshold=selection,
            shrinkage=STEP_SHRINKAGE * selection,
            n_exact_features=N_EXACT_FEATURES[bool(self.random_thresholds)],
            min_exact_gain=MIN_EXACT_GAIN if self.random_thresholds else 0.0,
        )
        # The approximate gain of the best split on pure noise: its parameters plus the selection bias.
        noise_gain = get_design_width(params, n_features) + 3 + 2 * math.log(params.max_features)
        return params._replace(min_gain=float(self.prune) * MIN_GAIN_FACTOR * noise_gain)

    def fit_prepared(
        self,
        matrix: Any,
        data: TrainingData,
        params: TreeParams,
        seed: int,
        keep_internal_models: bool = False,
    ) -> Any:
        criterion = None if isinstance(self.criterion, str) else self.criterion
        leaf_estimator = None if isinstance(self.leaf_model, str) else self.leaf_model
        if criterion is None and leaf_estimator is None and self.monotonic_cst is None:
            return super().fit_prepared(matrix, data, params, seed, keep_internal_models)
        fitter = GeneralTreeFitter(
            criterion=criterion,
            leaf_estimator=leaf_estimator,
            signs=self._get_encoded_signs(data.X.shape[1]),
            penalty=PRUNE_PENALTY * float(self.prune),
            split_parameters=SPLIT_PARAMETERS,
            smoothing=float(self.smoothing),
            clip_margin=self._get_clip_margin(params),
        )
        return fitter.fit_tree(matrix, data, self._adapt_params(params, data), seed, keep_internal_models)

    def _get_encoded_signs(self, n_features: int) -> np.ndarray:
        if self.monotonic_cst is None:
            return np.zeros(n_features)
        # In an ensemble the tree has no encoder, and `constrain_base_estimator` has resolved the signs.
        signs: Any = (
            resolve_constraints(self, self.monotonic_cst) if hasattr(self, "encoder_") else self.monotonic_cst
        )
        return np.pad(signs, (0, n_features - len(signs)))

    def _get_max_features(self, n_features: int) -> int:
        if self.max_features == "sqrt":
            return math.isqrt(n_features)
        if validation.is_integer(self.max_features):
            return min(int(self.max_features), n_features)
        return math.ceil(float(self.max_features) * n_features - 1e-9)

    def _get_seed(self) -> int:
        return validation.resolve_seed(self.random_state)

    def _postprocess(self, state: TreeBuildState) -> TreeBuildState:
        if self.prune:
            pruning.prune_tree(
                state.build_nodes, PRUNE_PENALTY * self.prune, SPLIT_PARAMETERS, self.leaf_model == "ridge"
            )
        return state
