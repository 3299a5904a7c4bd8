"""Fits one node's logistic model as a sparse, penalized correction of its parent's.

The outputs take proximal Newton steps in turn. Each step is a weighted least-squares problem, and so a
function of the moments.
"""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.logistic_state import LogisticModel, LogisticParams, LogisticWorkspace
from leaffit.kernels.trees.moments import TrainingData, compute_moments
from leaffit.kernels.trees.node_model import pop_argmax, screen_features
from leaffit.kernels.trees.penalized_step import compute_penalty, fill_penalties, solve_penalized_step
from leaffit.kernels.trees.regression_state import TIE_TOLERANCE, center_moments, fill_covariance_row

_MAX_NEWTON_STEPS = 12
_NEWTON_TOLERANCE = 0.2  # In units of the summed log-loss.
_MAX_DAMPING_STEPS = 6
_DAMPING_FACTOR = 3.0
_MIN_HESSIAN = 1e-10
# Bounds on a row's Newton target. The split search has the lower one, or outliers would decide the split.
_MAX_MODEL_TARGET, _MAX_SPLIT_TARGET = 50.0, 2.0


@inlined
def _softplus(value: float) -> float:
    return max(value, 0.0) + np.log(1.0 + np.exp(-abs(value)))


@kernel
def _compute_log_sum_exp(scores: np.ndarray, row: int, skipped_output: int) -> float:
    largest, total = -np.inf, 0.0
    for output in range(len(scores)):
        if output != skipped_output:
            largest = max(largest, scores[output, row])
    for output in range(len(scores)):
        if output != skipped_output:
            total += np.exp(scores[output, row] - largest)
    return largest + np.log(total)


@kernel
def _fill_targets(
    labels: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    prior_fraction: float,
    workspace: LogisticWorkspace,
) -> float:
    """Mix `prior_fraction` of the current probabilities into the labels. Return the labels' log-loss."""
    scores, is_binary, loss = workspace.scores, len(workspace.scores) == 1, 0.0
    for row in rows:
        normalizer = (
            _softplus(scores[0, row]) if is_binary else _compute_log_sum_exp(scores, row, np.int64(-1))
        )
        workspace.log_normalizers[row] = row_loss = normalizer
        for output in range(len(scores)):
            target = 1.0 if labels[row] == output + is_binary else 0.0
            row_loss -= target * scores[output, row]
            if prior_fraction > 0.0:
                target += prior_fraction * (np.exp(scores[output, row] - normalizer) - target)
            workspace.targets[output, row] = target
        loss += counts[row] * row_loss
    return loss


@kernel
def _fill_newton_problem(
    data: TrainingData, rows: np.ndarray, output: int, max_target: float, workspace: LogisticWorkspace
) -> float:
    """Write the Newton targets and weights of `output` to `data`. Return its one-against-rest log-loss."""
    scores, loss = workspace.scores, 0.0
    for row in rows:
        if len(scores) > 1:
            probability = np.exp(scores[output, row] - workspace.log_normalizers[row])
            # Subtracting the class from the normalizer is O(1), but cancels if the class dominates it.
            if probability < 0.9:
                workspace.offsets[row] = workspace.log_normalizers[row] + np.log(1.0 - probability)
            else:
                workspace.offsets[row] = _compute_log_sum_exp(scores, row, output)
        log_odds, target = scores[output, row] - workspace.offsets[row], workspace.targets[output, row]
        tail = np.exp(-abs(log_odds))
        probability = (1.0 if log_odds > 0.0 else tail) / (1.0 + tail)
        negative_gradient = target - probability
        hessian = max(probability * (1.0 - probability), abs(negative_gradient) / max_target, _MIN_HESSIAN)
        data.y[row], data.weight[row] = negative_gradient / hessian, hessian * data.counts[row]
        loss += data.counts[row] * (max(log_odds, 0.0) + np.log(1.0 + tail) - target * log_odds)
    return loss


@inlined
def _select_columns(
    data: TrainingData,
    rows: np.ndarray,
    coef: np.ndarray,
    parent_coef: np.ndarray,
    params: LogisticParams,
    workspace: LogisticWorkspace,
) -> int:
    """Select the terms of both models and the strongest candidates. Return the moment size."""
    columns, gains, size = workspace.moment_buffer.columns, workspace.gains[0], 1
    screen_features(data, rows, len(coef), coef[:0], workspace.gains)
    for feature in range(len(coef)):
        if coef[feature] != 0.0 or parent_coef[feature] != 0.0:
            columns[size], gains[feature] = feature, 0.0
            size += 1
    for _ in range(params.max_terms):
        feature = pop_argmax(gains, len(coef))
        if feature < 0:
            break
        columns[size] = feature
        size += 1
    return size + 1


@inlined
def _evaluate_step(
    data: TrainingData,
    rows: np.ndarray,
    output: int,
    shift: float,
    n_changed: int,
    workspace: LogisticWorkspace,
) -> float:
    """Write the scores after the step in `regression.step` to `trial_scores`, and return their log-loss."""
    regression, moment_buffer, loss = workspace.regression, workspace.moment_buffer, 0.0
    for row in rows:
        score = workspace.scores[output, row] + shift
        for rank in range(n_changed):
            j = regression.selected[rank]
            score += regression.step[j] * (data.X[row, moment_buffer.columns[j]] - moment_buffer.origin[j])
        workspace.trial_scores[row], log_odds = score, score - workspace.offsets[row]
        loss += data.counts[row] * (_softplus(log_odds) - workspace.targets[output, row] * log_odds)
    return loss


@inlined
def _apply_step(
    rows: np.ndarray,
    output: int,
    model: LogisticModel,
    parent_coef: np.ndarray,
    shift: float,
    size: int,
    params: LogisticParams,
    workspace: LogisticWorkspace,
) -> None:
    regression, moment_buffer, n_fitted = workspace.regression, workspace.moment_buffer, 0
    for j in range(1, size - 1):
        feature, value = moment_buffer.columns[j], regression.coef[j]
        model.coef[output, feature] = value
        shift -= regression.step[j] * moment_buffer.origin[j]
        n_fitted += value != 0.0 and value != parent_coef[feature]
    model.intercept[output] += shift
    weight = moment_buffer.moments[0, 0]
    workspace.n_parameters[output] = 1.0 + n_fitted * weight / (weight + params.parent_l2)
    for row in rows:
        score = workspace.scores[output, row] = workspace.trial_scores[row]
        if len(workspace.scores) > 1:
            workspace.log_normalizers[row] = workspace.offsets[row] + _softplus(
                score - workspace.offsets[row]
            )


@inlined
def _take_newton_step(
    data: TrainingData,
    rows: np.ndarray,
    output: int,
    model: LogisticModel,
    parent_coef: np.ndarray,
    params: LogisticParams,
    workspace: LogisticWorkspace,
) -> float:
    """Update one output's score, and return the decrease in its penalized log-loss."""
    coef, regression, moment_buffer = model.coef[output], workspace.regression, workspace.moment_buffer
    loss = _fill_newton_problem(data, rows, output, _MAX_MODEL_TARGET, workspace)
    size = _select_columns(data, rows, coef, parent_coef, params, workspace)
    compute_moments(data, rows, moment_buffer, size)
    center_moments(moment_buffer.moments, size, regression)
    for j in range(1, size - 1):
        fill_covariance_row(moment_buffer.moments, size, regression, j, j)
    fill_penalties(coef, parent_coef, size, params, workspace)
    # A step that fails is solved again with a larger hessian. Unlike halving it, that keeps it sparse.
    for n_failures in range(_MAX_DAMPING_STEPS):
        damping = _DAMPING_FACTOR**n_failures
        solve_penalized_step(coef, parent_coef, size, damping, params.max_terms, workspace)
        shift = (moment_buffer.origin[size - 1] + regression.mean[size - 1]) / damping
        n_changed, gain = 0, loss
        for j in range(1, size - 1):
            feature = moment_buffer.columns[j]
            gain += compute_penalty(workspace.penalties, j, coef[feature], parent_coef[feature])
            gain -= compute_penalty(workspace.penalties, j, regression.coef[j], parent_coef[feature])
            regression.step[j] = regression.coef[j] - coef[feature]
            shift -= regression.step[j] * regression.mean[j]
            regression.selected[n_changed] = j
            n_changed += regression.step[j] != 0.0
        gain -= _evaluate_step(data, rows, output, shift, n_changed, workspace)
        if gain >= -TIE_TOLERANCE * (1.0 + loss):
            _apply_step(rows, output, model, parent_coef, shift, size, params, workspace)
            return gain
    return 0.0


@kernel
def fit_logistic_node(
    data: TrainingData,
    labels: np.ndarray,
    rows: np.ndarray,
    model: LogisticModel,
    parent_coef: np.ndarray,
    params: LogisticParams,
    workspace: LogisticWorkspace,
) -> tuple[float, float, int]:
    """Update `model`, a copy of the parent's, and `workspace.scores` on `rows`.

    Returns the summed log-loss, the effective number of parameters fitted, and the output with the largest
    loss. That output's Newton targets and weights are left in `data` for the split search.
    """
    count, n_outputs = 0.0, len(model.intercept)
    for row in rows:
        count += data.counts[row]
    _fill_targets(labels, data.counts, rows, params.prior_count / (params.prior_count + count), workspace)
    workspace.is_active[:], workspace.n_parameters[:] = True, 0.0
    for step in range(_MAX_NEWTON_STEPS):
        for output in range(n_outputs):
            if workspace.is_active[output]:
                gain = _take_newton_step(data, rows, output, model, parent_coef[output], params, workspace)
                # An output's first step precedes the later outputs' first steps, which move its optimum.
                workspace.is_active[output] = gain > _NEWTON_TOLERANCE or (step == 0 and n_outputs > 1)
    loss = _fill_targets(labels, data.counts, rows, 0.0, workspace)
    split_output, max_loss = 0, 0.0
    for output in range(n_outputs if n_outputs > 1 else 0):
        output_loss = _fill_newton_problem(data, rows, output, _MAX_SPLIT_TARGET, workspace)
        if output_loss > max_loss * (1.0 + TIE_TOLERANCE):
            split_output, max_loss = output, output_loss
    _fill_newton_problem(data, rows, split_output, _MAX_SPLIT_TARGET, workspace)
    return loss, workspace.n_parameters.sum(), split_output
