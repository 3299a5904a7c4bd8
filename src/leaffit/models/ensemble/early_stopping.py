"""Selects the number of boosting rounds on validation data."""

import math
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from leaffit.models.base import TrainingData
from leaffit.models.ensemble.booster import Booster
from leaffit.models.ensemble.progress import RoundCallback
from leaffit.models.ensemble.sampling import CanonicalRowSampler

MIN_VALIDATION_SAMPLES = 600  # Small data sets get more runs, until this many samples are held out.
_MIN_EFFECTIVE_SAMPLES = 200
# These two are rounds times the learning rate, which makes them independent of the rate.
SCALED_N_ITER_NO_CHANGE = 1.5
SCALED_MAX_ROUNDS = 60.0
TOLERANCE = 1e-3  # Minimum relative decrease of the validation loss within `n_iter_no_change` rounds.
FINAL_ROUND_FRACTION = 0.25  # Rounds on all samples, as a fraction of the validated rounds.

BoosterFactory = Callable[[np.ndarray, int], Booster]


class BoostingResult(NamedTuple):
    """Boosters with equal numbers of rounds, to be averaged, and the validation loss from round 0 on."""

    boosters: list[Booster]
    validation_losses: list[float]


class ValidationMonitor:
    """Adds rounds to `boosters`, and records the mean loss of `compute_scores()` after each."""

    def __init__(
        self,
        boosters: list[Booster],
        y: np.ndarray,
        weight: np.ndarray,
        compute_scores: Callable[[], np.ndarray],
        on_round: RoundCallback,
    ) -> None:
        self.boosters, self.y, self.weight = boosters, y, weight
        self._compute_scores, self._on_round = compute_scores, on_round
        self.losses: list[float] = []
        self._record_loss()

    def add_round(self) -> float:
        """Add one round to each booster, and return the validation loss."""
        for booster in self.boosters:
            booster.add_round()
        self._record_loss()
        self._on_round(self.losses[-1])
        return self.losses[-1]

    def _record_loss(self) -> None:
        row_losses = self.boosters[0].loss.compute_row_losses(self.y, self._compute_scores())
        self.losses.append(float(np.average(row_losses, weights=self.weight)))


def boost_fixed_rounds(boosters: list[Booster], round_count: int, on_round: RoundCallback) -> BoostingResult:
    """Add `round_count` rounds without validation."""
    for _ in range(round_count):
        for booster in boosters:
            booster.add_round()
        on_round(None)
    return BoostingResult(boosters, [])


def boost_with_validation_set(
    boosters: list[Booster], validation_data: TrainingData, round_count: int | None, on_round: RoundCallback
) -> BoostingResult:
    """Add `round_count` rounds, or if it is None as many as minimize the loss on `validation_data`."""
    X, y, weight = validation_data
    scores = np.tile(boosters[0].baseline, (len(y), 1))

    def add_rounds(scores: np.ndarray, rounds: slice) -> np.ndarray:
        for booster in boosters:
            for model, output, scale in chain.from_iterable(booster.rounds[rounds]):
                scores[:, output] += scale / len(boosters) * model.predict(X)[:, 0]
        return scores

    initial_scores = scores.copy()
    monitor = ValidationMonitor(boosters, y, weight, lambda: add_rounds(scores, slice(-1, None)), on_round)
    if round_count is None:
        _boost_to_best_round(monitor, min_rounds=1)
        offset = boosters[0].loss.compute_calibration_offset(
            y, add_rounds(initial_scores, slice(None)), weight
        )
        for booster in boosters:
            booster.baseline = booster.baseline + offset
    else:
        for _ in range(round_count):
            monitor.add_round()
    return BoostingResult(boosters, monitor.losses)


def boost_with_early_stopping(
    create_booster: BoosterFactory,
    sampler: CanonicalRowSampler,
    effective_count: float,
    min_runs: int,
    on_round: RoundCallback,
) -> BoostingResult:
    """Select the number of rounds on rows that are held out of the training data.

    A large data set gets one booster, with a tenth held out. A small one gets up to five, each holding out
    a different fifth, which reduces the variance of the stopping point and of the prediction. A few final
    rounds are then fitted on all samples.
    """
    n_groups = sampler.n_duplicate_groups
    n_effective = max(min(n_groups, effective_count), 1)
    n_folds = min(n_groups, 5 if n_effective < 5 * MIN_VALIDATION_SAMPLES else 10)
    n_runs = max(min(n_folds, math.ceil(MIN_VALIDATION_SAMPLES * n_folds / n_effective)), min_runs)
    folds = [sampler.split_fold(fold_index, n_folds) for fold_index in range(n_runs)]
    boosters = [
        create_booster(train_subset, fold_index) for fold_index, (train_subset, _) in enumerate(folds)
    ]
    fold_rows, fold_weights = zip(
        *(sampler.get_rows_and_weights(validation) for _, validation in folds), strict=True
    )

    def get_held_out_scores() -> np.ndarray:
        return np.vstack([booster.scores[rows] for booster, rows in zip(boosters, fold_rows, strict=True)])

    y, weight = boosters[0].y[np.concatenate(fold_rows)], np.concatenate(fold_weights)
    monitor = ValidationMonitor(boosters, y, weight, get_held_out_scores, on_round)
    # With few effective samples, validation cannot detect a gain, so a minimum number of rounds applies.
    is_small = 0 < effective_count < _MIN_EFFECTIVE_SAMPLES
    _boost_to_best_round(monitor, _get_n_iter_no_change(boosters[0]) if is_small else 1)
    offset = boosters[0].loss.compute_calibration_offset(y, get_held_out_scores(), weight)
    for booster in boosters:
        booster.set_train_subset(sampler.copies)
    boost_fixed_rounds(boosters, round(FINAL_ROUND_FRACTION * len(boosters[0].rounds)), on_round)
    for booster in boosters:
        booster.baseline = booster.baseline + offset
    return BoostingResult(boosters, monitor.losses)


def _get_n_iter_no_change(booster: Booster) -> int:
    return math.ceil(SCALED_N_ITER_NO_CHANGE / booster.boosting_params.learning_rate)


def _boost_to_best_round(monitor: ValidationMonitor, min_rounds: int) -> None:
    """Add rounds until the validation loss stalls, then restore the boosters to their best round."""
    boosters, initial_loss = monitor.boosters, monitor.losses[0]
    n_iter_no_change = _get_n_iter_no_change(boosters[0])
    best_losses, best_n_rounds, best_scores = [math.inf], 0, []
    for n_rounds in range(1, math.ceil(SCALED_MAX_ROUNDS / boosters[0].boosting_params.learning_rate) + 1):
        loss = monitor.add_round()
        if n_rounds < min_rounds:
            continue
        if loss < best_losses[-1] * (1 - 1e-9):
            best_n_rounds, best_scores = n_rounds, [booster.scores.copy() for booster in boosters]
        best_losses.append(min(loss, best_losses[-1]))
        recent_gain = best_losses[max(len(best_losses) - 1 - n_iter_no_change, 0)] - best_losses[-1]
        # Scale `TOLERANCE` by min(best loss, total improvement), because outliers inflate the loss.
        if loss <= 1e-12 * initial_loss or recent_gain <= TOLERANCE * min(
            best_losses[-1], max(initial_loss - best_losses[-1], 0)
        ):
            break
    for booster, scores in zip(boosters, best_scores, strict=True):
        booster.rounds, booster.scores = booster.rounds[:best_n_rounds], scores
