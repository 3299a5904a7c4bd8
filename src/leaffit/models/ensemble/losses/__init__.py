"""Loss functions for boosting."""

from collections.abc import Mapping
from typing import Any

from leaffit.models.ensemble.losses.base import Loss
from leaffit.models.ensemble.losses.cross_entropy import CrossEntropy
from leaffit.models.ensemble.losses.deviance import GammaDeviance, PoissonDeviance
from leaffit.models.ensemble.losses.quantile import QuantileLoss
from leaffit.models.ensemble.losses.residual import AbsoluteError, HuberLoss, SquaredError

__all__ = ["REGRESSION_LOSSES", "CrossEntropy", "Loss", "SquaredError", "create_regression_loss"]

REGRESSION_LOSSES: dict[str, type[Loss]] = {
    "squared_error": SquaredError,
    "absolute_error": AbsoluteError,
    "huber": HuberLoss,
    "quantile": QuantileLoss,
    "poisson": PoissonDeviance,
    "gamma": GammaDeviance,
}


def create_regression_loss(name: str, estimator_params: Mapping[str, Any]) -> Loss:
    """Instantiate `REGRESSION_LOSSES[name]` with the estimator parameters that it declares."""
    loss_class = REGRESSION_LOSSES[name]
    return loss_class(**{parameter: estimator_params[parameter] for parameter in loss_class.parameter_names})
