"""Fitting and scoring shared by the boosted estimators."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from leaffit.models import validation
from leaffit.models.base import TabularEstimator
from leaffit.models.encoding import TabularEncoder
from leaffit.models.ensemble.base_learner import BaseLearnerAdapter, TableClippedLearner, uses_histograms
from leaffit.models.ensemble.booster import Booster, BoostingParams
from leaffit.models.ensemble.early_stopping import (
    boost_fixed_rounds,
    boost_with_early_stopping,
    boost_with_validation_set,
)
from leaffit.models.ensemble.losses import Loss
from leaffit.models.ensemble.progress import track_rounds
from leaffit.models.ensemble.sampling import CanonicalRowSampler
from leaffit.models.inspection.mixins import ContributionsMixin
from leaffit.models.monotonic_constraints import constrain_base_estimator
from leaffit.models.native_encoding import NativeEncoder
from leaffit.models.parameter_validation import validate_boosting_params
from leaffit.models.threads import get_thread_count
from leaffit.models.tree.binned import BinnedMatrix, prepare_matrix
from leaffit.models.tree.regressor import ModelTreeRegressor
from leaffit.models.tree_structure import TreeEnsemble

MAX_DEFAULT_SUBSAMPLE_SIZE = 150_000  # More samples add little to a tree of a few hundred leaves.
_SMALL_SAMPLE_COUNT = 120


def _scale_regularization(tree: ModelTreeRegressor, n_samples: float) -> ModelTreeRegressor:
    """Scale down the parameters given in samples, which would block every split on a tiny data set."""
    scale = min(n_samples / _SMALL_SAMPLE_COUNT, 1.0)
    tree.min_samples_leaf = max(2, round(tree.min_samples_leaf * scale))
    tree.ridge, tree.selection = tree.ridge * scale, max(1.0, tree.selection * scale)
    return tree


class BaseBoosting(ContributionsMixin, TabularEstimator, ABC):
    """Base class of the boosted estimators. Subclasses define the loss and the default tree."""

    estimator: Any
    n_estimators: int | None
    learning_rate: float
    subsample: float | None
    update: str
    sample_weight_type: str
    n_jobs: int | None
    random_state: Any
    monotonic_cst: Any
    n_runs: int
    verbose: int
    _has_log_link = False  # Whether predictions are the exponential of the scores. Set by `fit`.

    @abstractmethod
    def _create_loss(self) -> Loss: ...

    @abstractmethod
    def _create_default_tree(self) -> ModelTreeRegressor: ...

    def _create_encoder(self) -> TabularEncoder | NativeEncoder:
        is_binned = uses_histograms(
            self, self._create_default_tree() if self.estimator is None else self.estimator
        )
        return NativeEncoder(derives_columns=True) if is_binned else super()._create_encoder()

    @property
    def staged_parameter(self) -> str | None:
        """The parameter that staged predictions vary, or None if early stopping selects the rounds."""
        return None if self.n_estimators is None else "n_estimators"

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Fit the boosting rounds.

        Parameters
        ----------
        X : {array-like, DataFrame} of shape (n_samples, n_features)
            Training inputs. They may contain missing values and, in a DataFrame, categorical columns.
        y : array-like of shape (n_samples,)
            Targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative row weights, interpreted according to `sample_weight_type`.
        X_val : {array-like, DataFrame} of shape (n_validation_samples, n_features), default=None
            Validation inputs. They select the number of rounds in place of rows held out of `X`. If
            `n_estimators` is set, they only fill `validation_score_`.
        y_val : array-like of shape (n_validation_samples,), default=None
            Validation targets.
        sample_weight_val : array-like of shape (n_validation_samples,), default=None
            Non-negative weights of the validation rows.

        Returns
        -------
        self : object
            The fitted estimator.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from leaffit import BoostedRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> model = BoostedRegressor(n_estimators=3).fit(X, y)
        >>> model.n_estimators_
        3
        """
        validate_boosting_params(self)
        X, y, counts = self._validate_training_data(X, y, sample_weight)
        validation_data = self._validate_validation_data(X_val, y_val, sample_weight_val)
        matrix, loss = (
            prepare_matrix(X, counts, self.encoder_, get_thread_count(self.n_jobs)),
            self._create_loss(),
        )
        loss.validate_target(y, counts)
        if validation_data is not None:
            loss.validate_range(validation_data.y, "y_val")
        is_frequency = self.sample_weight_type == "frequency"
        base_learner = self._create_base_learner(matrix, counts, is_frequency)
        sampler = CanonicalRowSampler(matrix, y, counts, is_frequency)
        subsample = (
            min(0.75, MAX_DEFAULT_SUBSAMPLE_SIZE / sampler.n_samples)
            if self.subsample is None
            else self.subsample
        )
        boosting_params = BoostingParams(
            float(self.learning_rate),
            float(subsample),
            self.update == "newton" and loss.has_hessian and base_learner.supports_sample_weight,
            self.subsample is None and is_classifier(self) and isinstance(matrix, BinnedMatrix),
        )
        seed = validation.resolve_seed(self.random_state)

        def create_booster(train_subset: np.ndarray, index: int) -> Booster:
            # Each booster has its own loss, which may keep state between rounds.
            return Booster(
                base_learner, self._create_loss(), y, sampler, train_subset, boosting_params, (seed, index)
            )

        with track_rounds(self.verbose, self.n_estimators) as on_round:
            if validation_data is None and self.n_estimators is None and sampler.n_duplicate_groups > 1:
                effective_count = loss.get_effective_sample_count(y, counts)
                result = boost_with_early_stopping(
                    create_booster, sampler, effective_count, self.n_runs, on_round
                )
            else:
                boosters = [create_booster(sampler.copies, index) for index in range(self.n_runs)]
                if validation_data is None:
                    result = boost_fixed_rounds(boosters, self.n_estimators or 1, on_round)
                else:
                    result = boost_with_validation_set(boosters, validation_data, self.n_estimators, on_round)
        self.validation_score_ = -np.array(result.validation_losses)
        self._has_log_link = loss.has_log_link
        self._store_boosters(result.boosters)
        return self

    def _create_base_learner(self, matrix: Any, counts: np.ndarray, is_frequency: bool) -> BaseLearnerAdapter:
        estimator = self.estimator
        if estimator is None:
            estimator = _scale_regularization(self._create_default_tree(), counts.sum())
        if isinstance(matrix, BinnedMatrix) and estimator.guard:
            return TableClippedLearner(estimator, matrix, counts, is_frequency)
        return BaseLearnerAdapter(constrain_base_estimator(self, estimator), matrix, is_frequency)

    def _store_boosters(self, boosters: list[Booster]) -> None:
        """Store the mean of `boosters` as one ensemble, with its members ordered by round."""
        self.n_estimators_ = len(boosters[0].rounds)
        members = [
            member
            for round_index in range(self.n_estimators_)
            for booster in boosters
            for member in booster.rounds[round_index]
        ]
        models, outputs, scales = zip(*members, strict=True)
        self.baseline_scores_ = np.mean([booster.baseline for booster in boosters], axis=0)
        self.trees_ = type(models[0]).concatenate(models, outputs, np.divide(scales, len(boosters)))
        if isinstance(self.trees_, TreeEnsemble):
            self.n_leaves_, self.n_parameters_ = self.trees_.n_leaves, self.trees_.n_parameters

    def _predict_scores(self, X: Any) -> np.ndarray:
        matrix = self._validate_and_encode(X)
        return self.baseline_scores_ + self.trees_.predict(
            matrix, len(self.baseline_scores_), n_threads=get_thread_count(self.n_jobs)
        )

    def _iter_staged_scores(self, X: Any) -> Iterator[np.ndarray]:
        matrix, scores = self._validate_and_encode(X), self.baseline_scores_
        n_trees_per_round = len(self.trees_) // self.n_estimators_
        for start in range(0, len(self.trees_), n_trees_per_round):
            scores = scores + self.trees_[start : start + n_trees_per_round].predict(
                matrix, len(self.baseline_scores_)
            )
            yield scores
