"""The passes over a node's rows that precede a histogram search: bin ranges, design rows and histograms."""

import numpy as np

from leaffit.kernels.trees import inlined, kernel
from leaffit.kernels.trees.histogram_state import (
    COUNT_LANE,
    MAX_BIN,
    RESIDUAL_LANE,
    SLOT_SHIFT,
    WEIGHT_LANE,
)
from leaffit.kernels.trees.moments import CHUNK_ROW_COUNT, MomentBuffer, TrainingData
from leaffit.kernels.trees.regression_state import RegressionState
from leaffit.kernels.trees.simd import LANES, load, load_integers, select_if_greater, splat, store, sum_lanes

FIRST_REGRESSOR_LANE = 2
UNIT_VECTORS = np.eye(LANES)
# A regressor is dropped if the earlier ones leave less than this fraction of its variance.
_MIN_UNEXPLAINED_FRACTION = 1e-4
_COLUMNS_PER_PASS = 32  # Their histograms stay in the L1 cache.


@inlined
def compute_bin_ranges(bins: np.ndarray, rows: np.ndarray, bin_ranges: np.ndarray) -> None:
    """Write the lowest and the highest bin of each column among `rows`."""
    for j in range(0, bins.shape[1], LANES):
        store(bin_ranges, (0, j), splat(float(MAX_BIN)))
        store(bin_ranges, (1, j), splat(0.0))
    for start in range(0, len(rows), CHUNK_ROW_COUNT):
        for j in range(0, bins.shape[1], LANES):
            low, high = load(bin_ranges, (0, j)), load(bin_ranges, (1, j))
            for position in range(start, min(start + CHUNK_ROW_COUNT, len(rows))):
                values = load_integers(bins, (rows[np.uint32(position)], j))
                low = select_if_greater(low, values, values, low)
                high = select_if_greater(high, values, high, values)
            store(bin_ranges, (0, j), low)
            store(bin_ranges, (1, j), high)


@inlined
def _compute_whitening(
    moments: np.ndarray, regression: RegressionState, stop_lane: int, whitening: np.ndarray
) -> None:
    """Orthonormalize the selected regressors by Gram-Schmidt on their covariances."""
    selected, inverse_weight = regression.selected, 1.0 / moments[0, 0]
    for i in range(FIRST_REGRESSOR_LANE, stop_lane):
        covariances = direction = splat(0.0)  # Covariances with the earlier whitened regressors.
        for k in range(FIRST_REGRESSOR_LANE, i):
            first, second = min(selected[i], selected[k]), max(selected[i], selected[k])
            covariance = (
                moments[first, second] * inverse_weight - regression.mean[first] * regression.mean[second]
            )
            covariances = covariances + splat(covariance) * load(whitening, (k, 0))
        variance = regression.sum_of_squares[selected[i]] * inverse_weight
        unexplained = variance - sum_lanes(covariances * covariances)
        if unexplained > _MIN_UNEXPLAINED_FRACTION * variance:
            direction = load(UNIT_VECTORS, (i, 0)) * splat(1.0 / np.sqrt(unexplained))
        for k in range(FIRST_REGRESSOR_LANE, i):
            step = load(whitening, (k, 0))
            store(whitening, (k, 0), step - splat(sum_lanes(step * covariances)) * direction)
        store(whitening, (i, 0), direction)


@kernel
def fill_whitened_design(
    data: TrainingData,
    rows: np.ndarray,
    count: float,
    error: float,
    moment_buffer: MomentBuffer,
    regression: RegressionState,
    stop_lane: int,
    whitening: np.ndarray,
    design: np.ndarray,
) -> None:
    """Write one design row per position, with uncorrelated regressors of unit variance.

    `regression.selected` holds the moment index of the regressor in each lane below `stop_lane`. Weights
    are scaled to sum to `count`, and so are the squared residuals.
    """
    weight, selected, means = moment_buffer.moments[0, 0], regression.selected, whitening[LANES]
    _compute_whitening(moment_buffer.moments, regression, stop_lane, whitening)
    for i in range(FIRST_REGRESSOR_LANE, stop_lane):
        means[i] = moment_buffer.origin[selected[i]] + regression.mean[selected[i]]
        selected[i] = moment_buffer.columns[selected[i]]
    for i in range(stop_lane, RESIDUAL_LANE):  # A fixed number of lanes lets LLVM unroll the loop below.
        means[i], selected[i] = 0.0, 0
        store(whitening, (i, 0), splat(0.0))
    residual_step = load(UNIT_VECTORS, (RESIDUAL_LANE, 0)) * splat(np.sqrt(weight / error))
    count_per_weight = count / weight
    for position in range(len(rows)):
        row = rows[position]
        values = load(UNIT_VECTORS, (0, 0)) + splat(data.y[row]) * residual_step
        for i in range(FIRST_REGRESSOR_LANE, RESIDUAL_LANE):
            values = values + splat(data.X[row, selected[i]] - means[i]) * load(whitening, (i, 0))
        store(design, (position, 0), values * splat(np.sqrt(data.weight[row] * count_per_weight)))


@kernel
def accumulate_histograms(
    design: np.ndarray,
    counts: np.ndarray,
    bins: np.ndarray,
    rows: np.ndarray,
    stop_lane: int,
    sampled: np.ndarray,
    searches: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Add each row's score vector to its slot in every column of `sampled`.

    The weight is the mean square of the row's regressors and intercept, so that outlying rows do not
    inflate a gain.
    """
    score_mask = splat(1.0) - load(UNIT_VECTORS, (RESIDUAL_LANE, 0))
    weight_step = load(UNIT_VECTORS, (WEIGHT_LANE, 0)) * splat(1.0 / (stop_lane - 1))
    for start in range(0, len(sampled), _COLUMNS_PER_PASS):
        columns = sampled[start : start + _COLUMNS_PER_PASS]
        for position in range(len(rows)):
            row, values = rows[position], load(design, (position, 0)) * score_mask
            scores = (
                values * splat(design[position, RESIDUAL_LANE])
                + splat(sum_lanes(values * values)) * weight_step
                + splat(counts[row]) * load(UNIT_VECTORS, (COUNT_LANE, 0))
            )
            for column in columns:
                search = searches[column]
                slot = (bins[row, column] * search["multiplier"] + search["addend"]) >> SLOT_SHIFT
                store(histogram, (slot, 0), load(histogram, (slot, 0)) + scores)
