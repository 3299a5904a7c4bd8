"""One run of gradient boosting (dissertation, section 2.3; Friedman 2001)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from leaffit.models.ensemble.base_learner import BaseLearnerAdapter
from leaffit.models.ensemble.losses import Loss
from leaffit.models.ensemble.sampling import (
    CanonicalRowSampler,
    compute_sampling_probabilities,
    draw_subsample,
)
from leaffit.models.tree_structure import TreeEnsemble


class BoostingParams(NamedTuple):
    """The resolved parameters of one boosting run."""

    learning_rate: float
    subsample: float
    uses_newton_steps: bool
    samples_by_importance: bool = False  # With Newton steps, each output draws its own rows.


class EnsembleMember(NamedTuple):
    """A fitted base model, the output column that it adds to, and its scale."""

    model: Any
    output: int
    scale: float


class Booster:
    """Fits boosting rounds on `train_subset`, and maintains the scores of all rows."""

    def __init__(
        self,
        base_learner: BaseLearnerAdapter,
        loss: Loss,
        y: np.ndarray,
        sampler: CanonicalRowSampler,
        train_subset: np.ndarray,
        boosting_params: BoostingParams,
        seed: tuple[int, int],
    ) -> None:
        self.base_learner, self.loss, self.y, self.boosting_params = base_learner, loss, y, boosting_params
        self.sampler = sampler
        self.set_train_subset(train_subset)
        self._is_monotonic = getattr(base_learner.estimator, "monotonic_cst", None) is not None
        self.baseline = loss.compute_baseline(y, self._train_counts)
        self.scores = np.tile(self.baseline, (len(y), 1))
        self.rounds: list[list[EnsembleMember]] = []
        self._rng = np.random.default_rng(seed)

    def set_train_subset(self, train_subset: np.ndarray) -> None:
        """Fit all further rounds on `train_subset`."""
        self._train_subset, self._train_counts = train_subset, self.sampler.get_row_counts(train_subset)
        if self.boosting_params.samples_by_importance:
            self._draw_counts = self.sampler.create_bernoulli_sampler(train_subset)

    def add_round(self) -> None:
        """Fit one member per output on a new subsample, and update `scores`."""
        fit_member: Callable[..., tuple[Any, float, np.ndarray]]
        params, counts = self.boosting_params, self._train_counts
        if params.uses_newton_steps and params.samples_by_importance:
            fit_member = self._fit_importance_sampled_member
        else:
            fit_member = self._fit_newton_member if params.uses_newton_steps else self._fit_gradient_member
            if params.subsample < 1:
                counts = self.sampler.get_row_counts(
                    draw_subsample(self._train_subset, params.subsample, self._rng)
                )
        negative_gradients, step_data_by_output = self.loss.compute_gradients(self.y, self.scores, counts)
        self.rounds.append([])
        for output, (negative_gradient, step_data) in enumerate(
            zip(negative_gradients.T, step_data_by_output.T, strict=True)
        ):
            model, step, direction = fit_member(
                negative_gradient, step_data, counts, int(self._rng.integers(2**31))
            )
            if self._is_monotonic:
                step = max(step, 0.0)  # A negative step would reverse the constraints.
            scale = step * params.learning_rate
            self.scores[:, output] += scale * direction
            self.rounds[-1].append(EnsembleMember(model, output, scale))

    def _predict_training_rows(self, model: Any) -> np.ndarray:
        matrix = self.base_learner.matrix
        return model.predict(matrix.X, n_threads=matrix.n_threads)[:, 0]

    def _fit_importance_sampled_member(
        self, negative_gradient: np.ndarray, hessian: np.ndarray, counts: np.ndarray, seed: int
    ) -> tuple[Any, float, np.ndarray]:
        """Take a Newton step on rows drawn by minimal variance sampling (Ibragimov and Gusev 2019).

        Rows that are already predicted well are rarely drawn, so one of many classes needs few of them.
        """
        target, weight = self.loss.get_newton_problem(negative_gradient.copy(), hessian.copy(), np.ones(1))
        importance = weight * np.sqrt(target * target + 1.0)
        probabilities = compute_sampling_probabilities(importance, counts, self.boosting_params.subsample)
        drawn_counts = self._draw_counts(probabilities, self._rng)
        if not drawn_counts.any():
            drawn_counts, probabilities = counts, np.ones(1)
        model = self.base_learner.fit(target, weight * drawn_counts / probabilities, drawn_counts, seed)
        return model, 1.0, self._predict_training_rows(model)

    def _fit_newton_member(
        self, negative_gradient: np.ndarray, hessian: np.ndarray, counts: np.ndarray, seed: int
    ) -> tuple[Any, float, np.ndarray]:
        """Fit negative_gradient / hessian by weighted least squares: a Newton step in all coefficients."""
        target, weight = self.loss.get_newton_problem(negative_gradient, hessian, counts)
        model = self.base_learner.fit(target, weight, counts, seed)
        direction = self._predict_training_rows(model)
        return model, self.loss.compute_newton_step_size(direction, self.y, self.scores, counts), direction

    def _fit_gradient_member(
        self, negative_gradient: np.ndarray, step_data: np.ndarray, counts: np.ndarray, seed: int
    ) -> tuple[Any, float, np.ndarray]:
        """Fit the negative gradient, then line-search the step per constant leaf, or for the whole model."""
        model = self.base_learner.fit(negative_gradient, counts, counts, seed)
        # Separate steps for the leaves of a monotonic tree could reverse their order.
        if isinstance(model, TreeEnsemble) and len(model.terms) == 0 and not self._is_monotonic:
            leaves = model.find_leaves(self.base_learner.matrix.X)
            used_rows = np.flatnonzero(counts)
            used_rows = used_rows[np.argsort(leaves[used_rows], kind="stable")]
            for rows in np.split(used_rows, np.flatnonzero(np.diff(leaves[used_rows])) + 1):
                step = self.loss.compute_step_size(
                    np.ones(len(rows)), negative_gradient[rows], step_data[rows], counts[rows]
                )
                model.nodes["intercept"][leaves[rows[0]]] = step
            model.nodes["low"], model.nodes["high"] = -np.inf, np.inf
            return model, 1.0, model.nodes["intercept"][leaves]
        direction = self._predict_training_rows(model)
        return model, self.loss.compute_step_size(direction, negative_gradient, step_data, counts), direction
