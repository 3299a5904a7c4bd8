"""The dissertation's linear regressors (section 3.3.2)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from leaffit.kernels.trees.iterative_solvers import (
    fill_covariance_matrix,
    take_coordinate_step,
    take_gradient_step,
)
from leaffit.kernels.trees.least_squares import MIN_RIDGE, solve_least_squares
from leaffit.kernels.trees.moments import MomentBuffer, TrainingData, allocate_moment_buffer, compute_moments
from leaffit.kernels.trees.regression_state import (
    CONSTANT_COLUMN_TOLERANCE,
    RegressionState,
    allocate_regression_state,
    center_moments,
    compute_intercept,
)
from leaffit.kernels.trees.tree_arrays import DEFAULT_CLIP_MARGIN, NO_CLIPPING
from leaffit.models import limits
from leaffit.models.base import TabularEstimator
from leaffit.models.inspection.mixins import EquationsMixin
from leaffit.models.parameter_validation import validate_linear_params
from leaffit.models.tree_structure import TreeEnsemble

_COLLINEAR_RIDGE = 1e-7


class LinearRegressor(RegressorMixin, EquationsMixin, TabularEstimator):
    """A linear model fitted from the weighted moments of the data.

    Parameters
    ----------
    method : {"constant", "bslr", "gblr", "plr", "ols"}, default="ols"
        "constant" is the mean, "bslr" the best single feature, "gblr" steepest descent from bslr,
        "plr" greedy coordinate descent, and "ols" least squares.
    n_iter : int, default=10
        The number of iterations of plr and gblr.
    standardize : bool, default=False
        Run gblr on columns of equal variance. The other methods are scale-invariant.
    guard : bool, default=True
        Clip the inputs and the prediction to their widened training ranges.
    sample_weight_type : {"relative", "frequency"}, default="relative"
        "relative" uses only the ratios of `sample_weight`. "frequency" treats a weight as a number of
        repeated rows.

    Attributes
    ----------
    coef_ : ndarray of shape (n_encoded_columns,)
        The coefficients.
    intercept_ : float
        The intercept.
    loss_curve_ : ndarray of shape (n_iter_,)
        The training mean squared error after each iteration.
    n_iter_ : int
        The number of iterations run.
    n_parameters_ : int
        The number of nonzero coefficients, plus 1 for the intercept.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        The column names, if `X` had string column names.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's fraction of the change in prediction when its values are resampled.

    Examples
    --------
    >>> from leaffit import LinearRegressor
    >>> model = LinearRegressor().fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[1.5]]).round(6)
    array([4.])
    """

    def __init__(
        self,
        method: str = "ols",
        *,
        n_iter: int = 10,
        standardize: bool = False,
        guard: bool = True,
        sample_weight_type: str = "relative",
    ) -> None:
        self.method = method
        self.n_iter = n_iter
        self.standardize = standardize
        self.guard = guard
        self.sample_weight_type = sample_weight_type

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self.method == "constant"
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the linear model.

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
        >>> from leaffit import LinearRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = LinearRegressor("bslr").fit(X, y)
        >>> int(model.coef_.argmax())
        2
        """
        validate_linear_params(self)
        X, y, counts = self._validate_training_data(X, y, sample_weight)
        rows, size = np.flatnonzero(counts).astype(np.uint32), limits.check_regressors(X.shape[1]) + 2
        moment_buffer, regression = allocate_moment_buffer(X.shape[1]), allocate_regression_state(X.shape[1])
        moment_buffer.columns[1 : size - 1] = np.arange(X.shape[1])
        compute_moments(TrainingData(X, y, counts, counts), rows, moment_buffer, size)
        self.loss_curve_ = np.maximum(self._solve(moment_buffer, size, regression), 0.0) / counts.sum()
        self.n_iter_ = len(self.loss_curve_)
        self.coef_ = regression.coef[1 : size - 1].copy()
        self.intercept_ = compute_intercept(moment_buffer.origin, size, regression)
        self.n_parameters_ = np.count_nonzero(self.coef_) + 1
        clip_margin = DEFAULT_CLIP_MARGIN if self.guard else NO_CLIPPING
        self.trees_ = TreeEnsemble.from_linear_model(
            TrainingData(X, y, counts, counts), self.intercept_, self.coef_, clip_margin
        )
        return self

    def _solve(self, moment_buffer: MomentBuffer, size: int, regression: RegressionState) -> list[float]:
        moments, n_iter = moment_buffer.moments, int(self.n_iter)
        error = center_moments(moments, size, regression)
        if self.method == "constant":
            return [error]
        if self.method == "ols":
            return [_solve_ols(moments, size, regression, error)]
        scales = np.ones(len(moments))
        if self.standardize:
            scales = np.sqrt(np.where(regression.sum_of_squares > 0, regression.sum_of_squares, 1.0))
            moments = moments / np.outer(scales, scales)
            center_moments(moments, size, regression)
        fill_covariance_matrix(moments, size, regression)
        errors = [error - take_coordinate_step(size, regression)]
        if self.method != "bslr":
            is_plr = self.method == "plr"
            take_step = take_coordinate_step if is_plr else take_gradient_step
            for _ in range(n_iter - is_plr):
                errors.append(errors[-1] - take_step(size, regression))
            errors = errors[-n_iter:]
        regression.coef[:] /= scales
        regression.mean[:] *= scales
        return errors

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
        >>> from leaffit import LinearRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = LinearRegressor().fit(X, y)
        >>> model.predict(X[:3]).shape
        (3,)
        """
        matrix = self._validate_and_encode(X)
        return self.trees_.predict(matrix)[:, 0]


def _solve_ols(moments: np.ndarray, size: int, regression: RegressionState, total: float) -> float:
    """Solve with a negligible ridge, or a larger one if rounding would decide collinear coefficients."""
    error = solve_least_squares(moments, size, regression, total, CONSTANT_COLUMN_TOLERANCE, 0.0, 0.0)
    selected = regression.selected[: np.count_nonzero(regression.coef)]
    pivots = regression.matrix[np.arange(len(selected)), selected]
    if (
        len(selected) == np.count_nonzero(regression.sum_of_squares)
        and (pivots**2 > MIN_RIDGE * regression.sum_of_squares[selected]).all()
    ):
        return error
    center_moments(moments, size, regression)
    return solve_least_squares(moments, size, regression, total, _COLLINEAR_RIDGE, 0.0, 0.0)
