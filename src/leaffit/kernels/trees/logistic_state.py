"""The parameters, model and buffers of a node's logistic fit."""

from typing import NamedTuple

import numpy as np

from leaffit.kernels.trees.moments import MomentBuffer, allocate_moment_buffer
from leaffit.kernels.trees.regression_state import RegressionState, allocate_regression_state
from leaffit.kernels.trees.simd import pad_to_lanes

# The rows of `LogisticWorkspace.penalties`.
ZERO_L1, PARENT_L1, PARENT_L2, IS_EXCLUDED = range(4)


class LogisticParams(NamedTuple):
    """The penalties of a node's model. L1 penalties are in standard errors, the others in samples."""

    zero_l1: float
    parent_l1: float
    parent_l2: float
    prior_count: float  # Pseudo-samples that are labeled with the parent's probabilities.
    max_terms: int  # Per output.


class LogisticModel(NamedTuple):
    """One linear score per class, or for two classes only the log-odds of the second."""

    intercept: np.ndarray
    coef: np.ndarray  # Shape (n_outputs, n_features).


class LogisticWorkspace(NamedTuple):
    """The buffers of `fit_logistic_node`. The first five are indexed by row along their last axis."""

    scores: np.ndarray  # By output: the scores of the deepest fitted node.
    targets: np.ndarray  # By output: the probabilities to fit.
    log_normalizers: np.ndarray
    offsets: np.ndarray  # The log-sum-exp of the classes other than the current output.
    trial_scores: np.ndarray
    is_active: np.ndarray  # By output: whether it has yet to converge.
    n_parameters: np.ndarray  # By output: the effective number of coefficients fitted in this node.
    penalties: np.ndarray  # By design column.
    gains: np.ndarray
    moment_buffer: MomentBuffer
    regression: RegressionState


def allocate_logistic_workspace(root: LogisticModel, n_rows: int, max_terms: int) -> LogisticWorkspace:
    """Allocate the buffers, with the scores of the constant model `root`."""
    n_outputs, n_features = root.coef.shape
    n_columns = min(3 * max_terms, n_features)  # The node's terms, its parent's, and as many candidates.
    return LogisticWorkspace(
        scores=np.repeat(root.intercept[:, None], n_rows, axis=1),
        targets=np.empty((n_outputs, n_rows)),
        log_normalizers=np.empty(n_rows),
        offsets=np.zeros(n_rows),
        trial_scores=np.empty(n_rows),
        is_active=np.empty(n_outputs, np.bool_),
        n_parameters=np.empty(n_outputs),
        penalties=np.empty((4, n_columns + 1)),
        gains=np.zeros((4, pad_to_lanes(n_features))),
        moment_buffer=allocate_moment_buffer(n_columns),
        regression=allocate_regression_state(n_columns),
    )
