"""The interface of a boosting loss."""

from abc import ABC, abstractmethod

import numpy as np

# A badly predicted row can have a hessian near zero, which would make its Newton step unbounded.
MAX_NEWTON_STEP = 4.0
_MIN_STEP_DENOMINATOR = 1e-150


class Loss(ABC):
    """A boosting loss. `scores` has shape (n_rows, n_outputs), and `counts` holds each row's weight.

    Attributes
    ----------
    n_outputs : int
        The number of functions fitted in each round.
    has_hessian : bool
        Whether the loss supports Newton steps through `get_newton_problem`.
    has_log_link : bool
        Whether a prediction is the exponential of the score.
    parameter_names : tuple of str
        The parameters of `BoostedRegressor` that are passed to this loss's constructor.
    """

    n_outputs = 1
    has_hessian = True
    has_log_link = False
    parameter_names: tuple[str, ...] = ()

    def validate_range(self, y: np.ndarray, name: str) -> None:  # noqa: B027
        """Raise ValueError if the loss is undefined for a value of `y`, which the message calls `name`."""

    def validate_target(self, y: np.ndarray, counts: np.ndarray) -> None:
        """Raise ValueError if the loss cannot be fitted to `y`."""
        self.validate_range(y, "y")

    def get_newton_surrogate(self) -> "Loss":
        """Return the loss to minimize under update="newton"."""
        return self

    def get_effective_sample_count(self, y: np.ndarray, counts: np.ndarray) -> float:
        """Return an upper bound on the number of samples that are informative for validation."""
        return np.inf

    @abstractmethod
    def compute_baseline(self, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the constant scores that minimize the loss."""

    @abstractmethod
    def compute_row_losses(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return each row's validation loss."""

    @abstractmethod
    def compute_gradients(
        self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the negative gradient and `step_data` for the methods below: by default, the hessian."""

    def compute_step_size(
        self, direction: np.ndarray, negative_gradient: np.ndarray, step_data: np.ndarray, counts: np.ndarray
    ) -> float:
        """Return the step size along `direction`; by default, one Newton step."""
        hessian = np.sum(counts * step_data * direction * direction)
        return (
            float(np.sum(counts * negative_gradient * direction) / hessian)
            if hessian > _MIN_STEP_DENOMINATOR
            else 0.0
        )

    def get_newton_problem(
        self, negative_gradient: np.ndarray, hessian: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the targets and weights whose least-squares fit is a Newton step."""
        return negative_gradient, counts

    def compute_newton_step_size(
        self, direction: np.ndarray, y: np.ndarray, scores: np.ndarray, counts: np.ndarray
    ) -> float:
        """Return the step size along `direction`, the fitted solution of `get_newton_problem`."""
        return 1.0

    def compute_calibration_offset(self, y: np.ndarray, scores: np.ndarray, weight: np.ndarray) -> float:
        """Return the constant to add to the fitted scores, given the scores of held-out rows."""
        return 0.0
