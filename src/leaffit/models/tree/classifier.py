"""The model tree with logistic leaves."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from leaffit.kernels.trees.criteria import CRITERIA
from leaffit.kernels.trees.logistic_state import LogisticParams
from leaffit.kernels.trees.state import RIDGE_LEAF, TreeParams
from leaffit.models import limits, validation
from leaffit.models.base import TabularEstimator
from leaffit.models.ensemble.losses import CrossEntropy
from leaffit.models.inspection.mixins import EquationsMixin
from leaffit.models.threads import get_thread_count
from leaffit.models.tree.builder import PresortedMatrix
from leaffit.models.tree.logistic_builder import LogisticTreeBuilder
from leaffit.models.tree_structure import UNLIMITED_DEPTH

# Tuned on the development sets listed in docs/methods.md. All are independent of the data's scale.
PARENT_L1_RATIO = 0.7  # The L1 penalty toward the parent's coefficients, relative to `selection`.
PARENT_L2_RATIO = 0.25  # The L2 penalty toward them, relative to `ridge`.
# The least-squares model that scores a node's splits. Its penalties are those of `TreeParams`.
SPLIT_MODEL_PARAMS: dict[str, Any] = {
    "criterion": CRITERIA["ols"],
    "leaf_model": RIDGE_LEAF,
    "split_regressors": 5,
    "ridge": 1.0,
    "split_ridge": 6.0,
    "entry_threshold": 3.0,
}
MAX_SPLIT_MODEL_COLUMNS = 22


class ModelTreeClassifier(ClassifierMixin, EquationsMixin, TabularEstimator):
    """A classification tree with a sparse logistic model in each leaf.

    A leaf holds one equation for the log-odds of `classes_[1]`, or with more than two classes one score
    per class, whose softmax is the probabilities. Every node corrects its parent's model, so a small leaf
    stays close to what its ancestors fitted on more rows. Sizes are in samples, so they depend on
    `sample_weight` and `class_weight`.

    Parameters
    ----------
    max_depth : int or None, default=None
        The maximum depth; None is unlimited, and 0 is a sparse logistic regression.
    min_samples_leaf : int, default=5
        The minimum number of samples in a leaf.
    max_terms : int or None, default=20
        The maximum number of encoded columns in one equation; None is unlimited.
    max_thresholds : int or None, default=8
        The quantile thresholds evaluated per feature, before refinement around the best one; None
        evaluates every midpoint.
    ridge : float, default=5.0
        The weight, in samples, of a parent's model in the fit of its child.
    selection : float, default=0.6
        The strength of the L1 penalties, in standard errors. A larger value gives shorter equations.
        Above ten encoded columns it is multiplied by log10 of their number.
    prune : float or bool, default=True
        The factor on the log-loss that a split must remove. True is 1, and False keeps every split.
    guard : bool, default=True
        Clip each leaf's inputs to their widened training ranges. With two classes, also clip the odds to
        at most 2 * n_samples + 1 to one.
    class_weight : dict, "balanced" or None, default=None
        The weight of each class label, which multiplies `sample_weight`. "balanced" gives every class
        the same total weight.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.
    n_jobs : int or None, default=None
        The number of threads that sort the columns and predict; None is 1 and -1 is all cores. The model
        does not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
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
        Each column's fraction of the change in the scores when its values are resampled.

    Examples
    --------
    >>> import numpy as np
    >>> from leaffit import ModelTreeClassifier
    >>> X = np.linspace(-1, 1, 200).reshape(-1, 1)
    >>> model = ModelTreeClassifier().fit(X, np.where(np.abs(X[:, 0]) < 0.5, "inner", "outer"))
    >>> model.predict([[-0.9], [0.1], [0.8]]).tolist()
    ['outer', 'inner', 'outer']
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        max_terms: int | None = 20,
        max_thresholds: int | None = 8,
        ridge: float = 5.0,
        selection: float = 0.6,
        prune: float = True,
        guard: bool = True,
        class_weight: Any = None,
        sample_weight_type: str = "relative",
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_terms = max_terms
        self.max_thresholds = max_thresholds
        self.ridge = ridge
        self.selection = selection
        self.prune = prune
        self.guard = guard
        self.class_weight = class_weight
        self.sample_weight_type = sample_weight_type
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Build and prune the tree.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Training inputs. They may contain missing values and, in a DataFrame, categorical columns.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative row weights, interpreted according to `sample_weight_type`.

        Returns
        -------
        self : object
            The fitted estimator.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ModelTreeClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> ModelTreeClassifier(max_depth=1, prune=False).fit(X, y).n_leaves_
        2
        """
        X, labels, counts = self._validate_training_data(X, y, sample_weight)
        guard = validation.check_boolean("guard", self.guard)
        tree_params = self._get_tree_params(X.shape[1], counts)
        logistic_params = self._get_logistic_params(X.shape[1])
        prune = validation.check_non_negative("prune", self.prune)
        presorted = PresortedMatrix(X, get_thread_count(self.n_jobs))
        builder = LogisticTreeBuilder(presorted, labels, counts, tree_params, logistic_params, prune)
        baseline_scores = CrossEntropy(len(self.classes_)).compute_baseline(labels, counts)
        self.trees_ = builder.build(baseline_scores, guard)
        self.n_leaves_ = self.trees_.n_leaves // len(self.trees_)
        # The outputs share their thresholds.
        self.n_parameters_ = self.trees_.n_parameters - (len(self.trees_) - 1) * (self.n_leaves_ - 1)
        self.depth_ = int(self.trees_.nodes["depth"].max())
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Evaluate the equations of the leaf that each row reaches.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The log-odds of `classes_[1]`, or with more than two classes one score per class.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ModelTreeClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> ModelTreeClassifier().fit(X, y).decision_function(X[:2]).shape
        (2, 3)
        """
        scores = self._predict_scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict the class probabilities of each row.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ModelTreeClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> ModelTreeClassifier().fit(X, y).predict_proba(X[:1]).round(1)
        array([[1., 0., 0.]])
        """
        scores = self._predict_scores(X)
        return CrossEntropy(len(self.classes_)).compute_probabilities(scores)

    def predict(self, X: Any) -> np.ndarray:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Inputs with the same columns as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ModelTreeClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> ModelTreeClassifier().fit(X, y).predict(X[[0, -1]])
        array([0, 2])
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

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
        >>> from sklearn.datasets import load_iris
        >>> from leaffit import ModelTreeClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> model = ModelTreeClassifier(max_depth=1, prune=False).fit(X, y)
        >>> sorted(set(model.apply(X).tolist()))
        [1, 2]
        """
        matrix = self._validate_and_encode(X)
        return self.trees_.find_leaves(matrix).astype(np.intp)

    def _predict_scores(self, X: Any) -> np.ndarray:
        matrix = self._validate_and_encode(X)
        return self.trees_.predict(matrix, len(self.trees_), n_threads=get_thread_count(self.n_jobs))

    def _get_tree_params(self, n_features: int, counts: np.ndarray) -> TreeParams:
        max_thresholds = validation.check_integer("max_thresholds", self.max_thresholds, if_none=0)
        return TreeParams(
            max_depth=validation.check_integer("max_depth", self.max_depth, 0, if_none=UNLIMITED_DEPTH),
            min_leaf_count=float(validation.check_integer("min_samples_leaf", self.min_samples_leaf)),
            max_thresholds=max_thresholds,
            refine_threshold=max_thresholds > 0,
            max_features=n_features,
            max_regressors=min(MAX_SPLIT_MODEL_COLUMNS, n_features),
            has_unit_counts=bool((counts == 1).all()),
            **SPLIT_MODEL_PARAMS,
        )

    def _get_logistic_params(self, n_features: int) -> LogisticParams:
        ridge = validation.check_non_negative("ridge", self.ridge)
        selection = validation.check_non_negative("selection", self.selection)
        # The more irrelevant features there are, the stronger the strongest of them appears.
        selection *= max(1.0, math.log10(n_features))
        max_terms = validation.check_integer("max_terms", self.max_terms, 0, if_none=n_features)
        if min(max_terms, n_features) > limits.MAX_REGRESSORS:
            raise ValueError(
                f"max_terms must be at most {limits.MAX_REGRESSORS:,} with {n_features:,} encoded columns; "
                f"got {self.max_terms!r}"
            )
        return LogisticParams(
            zero_l1=selection,
            parent_l1=PARENT_L1_RATIO * selection,
            parent_l2=PARENT_L2_RATIO * ridge,
            prior_count=ridge,
            max_terms=min(max_terms, n_features),
        )
