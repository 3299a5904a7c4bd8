"""One Optuna study, whose proposals and pruning decisions do not depend on the order in which jobs finish."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from leaffit.errors import UserError

_SAMPLERS = {"random": optuna.samplers.RandomSampler, "tpe": optuna.samplers.TPESampler}
_MIN_TRIALS_BEFORE_PRUNING = 5


@dataclass
class Trial:
    """A proposed setting. `loss` stays infinite if it fails or is pruned."""

    setting: dict[str, Any]
    optuna_trial: optuna.Trial
    loss: float = np.inf
    is_pruned: bool = False

    def report_first_folds(self, loss: float) -> None:
        """Set `is_pruned` if `loss` is above the median of the complete trials of earlier batches."""
        self.optuna_trial.report(loss, step=0)
        self.is_pruned = self.optuna_trial.should_prune()


class Study:
    """Proposes trials in batches, and learns their results only between batches.

    Parameters
    ----------
    sampler : {"random", "tpe"}
        The value of ``search.sampler``.
    space : dict
        A method's ``search`` config.
    seed : int
        Seed of the sampler.
    """

    def __init__(self, sampler: str, space: dict[str, Any], seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._space = space
        self._distributions = {name: _create_distribution(name, values) for name, values in space.items()}
        self._study = optuna.create_study(
            sampler=_SAMPLERS[sampler](seed=seed),
            pruner=optuna.pruners.MedianPruner(_MIN_TRIALS_BEFORE_PRUNING),
        )
        self.batch: list[Trial] = []

    def propose_batch(self, trial_count: int) -> None:
        """Give Optuna the results of `batch`, and replace it with `trial_count` new trials."""
        for trial in self.batch:
            if np.isfinite(trial.loss):
                self._study.tell(trial.optuna_trial, trial.loss)
            else:
                state = TrialState.PRUNED if trial.is_pruned else TrialState.FAIL
                self._study.tell(trial.optuna_trial, state=state)
        self.batch = [self._propose_trial() for _ in range(trial_count)]

    def _propose_trial(self) -> Trial:
        trial = self._study.ask(self._distributions)
        setting = {name: _decode_sample(self._space[name], sample) for name, sample in trial.params.items()}
        return Trial(setting, trial)


def _create_distribution(name: str, values: Any) -> BaseDistribution:
    try:
        if isinstance(values, list):
            return CategoricalDistribution(range(len(values)))
        is_integer = isinstance(values["low"], int) and isinstance(values["high"], int)
        return (IntDistribution if is_integer else FloatDistribution)(**values)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"the search space of {name} must be a list or {{low, high, log, step}}: {error}"
        ) from None


def _decode_sample(values: Any, sample: Any) -> Any:
    if isinstance(values, list):
        return values[sample]
    # Four digits keep settings readable, and let the printed command rerun the same setting.
    return float(f"{sample:.4g}") if isinstance(sample, float) else sample
