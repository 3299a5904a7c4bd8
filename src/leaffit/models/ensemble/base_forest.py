"""Fitting, averaging and out-of-bag prediction shared by the forests."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from leaffit.models import validation
from leaffit.models.base import TabularEstimator
from leaffit.models.encoding import TabularEncoder
from leaffit.models.ensemble.base_learner import BaseLearnerAdapter, uses_histograms
from leaffit.models.ensemble.sampling import CanonicalRowSampler, draw_subsample
from leaffit.models.inspection.mixins import ContributionsMixin
from leaffit.models.monotonic_constraints import MonotonicConstraints, constrain_base_estimator
from leaffit.models.native_encoding import NativeEncoder
from leaffit.models.parameter_validation import validate_forest_params
from leaffit.models.threads import get_thread_count, map_threaded
from leaffit.models.tree.binned import prepare_matrix
from leaffit.models.tree.regressor import ModelTreeRegressor


class BaseForest(ContributionsMixin, TabularEstimator, ABC):
    """Base class of the forests. Subclasses define the regression targets and the out-of-bag score."""

    staged_parameter = "n_estimators"

    def __init__(
        self,
        estimator: ModelTreeRegressor | None = None,
        *,
        n_estimators: int = 30,
        max_samples: float = 0.8,
        bootstrap: bool = False,
        max_features: float | str = 0.5,
        random_thresholds: bool = True,
        oob_score: bool = False,
        monotonic_cst: MonotonicConstraints = None,
        sample_weight_type: str = "relative",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.bootstrap = bootstrap
        self.max_features = max_features
        self.random_thresholds = random_thresholds
        self.oob_score = oob_score
        self.monotonic_cst = monotonic_cst
        self.sample_weight_type = sample_weight_type
        self.n_jobs = n_jobs
        self.random_state = random_state

    @abstractmethod
    def _encode_targets(self, y: np.ndarray) -> np.ndarray:
        """Return the regression targets, with shape (n_outputs, n_rows)."""

    @abstractmethod
    def _set_oob_attributes(self, means: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        """Store the out-of-bag results. A row that is never out of bag has NaN means and zero weight."""

    def _create_tree(self) -> ModelTreeRegressor:
        if self.estimator is None:
            tree = ModelTreeRegressor(
                min_samples_leaf=4, max_thresholds=8, max_regressors=14, ridge=6.0, selection=2.0, prune=0.3
            )
        else:
            tree = clone(self.estimator)
        return tree.set_params(max_features=self.max_features, random_thresholds=self.random_thresholds)

    def _create_encoder(self) -> TabularEncoder | NativeEncoder:
        is_binned = uses_histograms(self, self._create_tree())
        return NativeEncoder(derives_columns=True) if is_binned else super()._create_encoder()

    def _get_sample_fraction(self, n_samples: int) -> float:
        if validation.is_integer(self.max_samples):
            return min(int(self.max_samples) / n_samples, 1.0)
        return float(self.max_samples)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit each tree on a random subsample of the rows.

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
        >>> from leaffit import ForestRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = ForestRegressor(n_estimators=3, oob_score=True).fit(X, y)
        >>> model.oob_prediction_.shape
        (442,)
        """
        validate_forest_params(self, ModelTreeRegressor)
        n_rounds = int(self.n_estimators)
        X, y, counts = self._validate_training_data(X, y, sample_weight)
        n_threads = get_thread_count(self.n_jobs)
        seed = validation.resolve_seed(self.random_state)
        targets = self._encode_targets(y)
        matrix = prepare_matrix(X, counts, self.encoder_, n_threads)
        is_frequency = self.sample_weight_type == "frequency"
        base_learner = BaseLearnerAdapter(
            constrain_base_estimator(self, self._create_tree()), matrix, is_frequency
        )
        sampler = CanonicalRowSampler(matrix, y, counts, is_frequency)
        fraction = self._get_sample_fraction(sampler.n_samples)
        matrix.n_threads = 1  # Parallelize over trees, not within them.

        def fit_round(index: int) -> tuple[list[Any], np.ndarray]:
            rng = np.random.default_rng((seed, index))
            sampled_counts = sampler.get_row_counts(
                draw_subsample(sampler.copies, fraction, rng, replace=bool(self.bootstrap))
            )
            return [
                base_learner.fit(target, sampled_counts, sampled_counts, int(rng.integers(2**31)))
                for target in targets
            ], sampled_counts == 0

        rounds = map_threaded(fit_round, range(n_rounds), n_threads)
        trees = [tree for round_trees, _ in rounds for tree in round_trees]
        self.n_outputs_ = len(targets)
        self.trees_ = type(trees[0]).concatenate(
            trees, list(range(len(targets))) * n_rounds, [1 / n_rounds] * len(trees)
        )
        self.n_leaves_, self.n_parameters_ = self.trees_.n_leaves, self.trees_.n_parameters
        if self.oob_score:
            self._compute_oob_score(X, y, counts, [oob_mask for _, oob_mask in rounds])
        return self

    def _iter_round_predictions(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the unscaled prediction of each round."""
        n_trees_per_round = self.n_outputs_
        for start in range(0, len(self.trees_), n_trees_per_round):
            yield self.trees_[start : start + n_trees_per_round].predict(X, n_trees_per_round) * (
                len(self.trees_) / n_trees_per_round
            )

    def _compute_oob_score(
        self, X: np.ndarray, y: np.ndarray, counts: np.ndarray, oob_masks: list[np.ndarray]
    ) -> None:
        oob_counts = np.sum(oob_masks, axis=0)
        if not (oob_counts * counts).any():
            raise ValueError(
                "oob_score=True requires out-of-bag rows; lower max_samples or set bootstrap=True"
            )
        total = sum(
            prediction * rows[:, None]
            for prediction, rows in zip(self._iter_round_predictions(X), oob_masks, strict=True)
        )
        self._set_oob_attributes(
            total / np.where(oob_counts, oob_counts, np.nan)[:, None], y, counts * (oob_counts > 0)
        )

    def _predict_means(self, X: Any) -> np.ndarray:
        matrix = self._validate_and_encode(X)
        return self.trees_.predict(matrix, self.n_outputs_, n_threads=get_thread_count(self.n_jobs))

    def _iter_staged_means(self, X: Any) -> Iterator[np.ndarray]:
        total = np.zeros(1)
        for index, prediction in enumerate(
            self._iter_round_predictions(self._validate_and_encode(X)), start=1
        ):
            total = total + prediction
            yield total / index
