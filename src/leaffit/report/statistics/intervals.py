"""Effect sizes with 95% confidence intervals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # It loads scipy.stats, which takes a second, on first use.
from numpy.typing import ArrayLike

ALPHA = 0.05
RESAMPLE_COUNT = 10_000
# The range of fewer values, and so any bootstrap interval, covers their median less than 95% of the time.
MIN_SAMPLE_COUNT = 6
# Scores this close differ by rounding alone and count as tied.
TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Estimate:
    """

    Attributes
    ----------
    value with its 95% interval. A format specification applies to all three numbers.

    Parameters
    ----------
    value : float
        The point estimate.
    low, high : float
        The ends of the interval, or NaN if there is none.

    Examples
    --------
    >>> f"{Estimate(0.2, 0.1, 0.3):+.0%}"
    '+20% [+10%, +30%]'
    """

    value: float
    low: float
    high: float

    def map(self, increasing: Callable[[float], float]) -> "Estimate":
        """Transform the value and both ends.

        Parameters
        ----------
        increasing : callable
            An increasing function of a float.

        Returns
        -------
        Estimate
            The transformed estimate.

        Examples
        --------
        >>> Estimate(4, 1, 9).map(np.sqrt)
        Estimate(value=2.0, low=1.0, high=3.0)
        """
        return Estimate(*(float(increasing(end)) for end in (self.value, self.low, self.high)))

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        interval = "" if np.isnan(self.low) else f" [{self.low:{spec}}, {self.high:{spec}}]"
        return f"{self.value:{spec}}{interval}"


def check_finite(values: ArrayLike) -> np.ndarray:
    """Convert `values` to floats, and raise ValueError if it is empty or has a non-finite value.

    Parameters
    ----------
    values : array-like
        Numbers of any shape.

    Returns
    -------
    ndarray
        The values as float64.

    Examples
    --------
    >>> check_finite([1, 2])
    array([1., 2.])
    """
    array = np.asarray(values, dtype=float)
    if array.size == 0 or not np.isfinite(array).all():
        raise ValueError(
            f"values must be non-empty and finite; got {(~np.isfinite(array)).sum()} non-finite values "
            f"of {array.size}. Rerun the failed jobs."
        )
    return array


def compute_log_errors(errors: pd.DataFrame) -> pd.DataFrame:
    """Take logarithms, so that differences are log ratios and comparable between data sets.

    Parameters
    ----------
    errors : DataFrame
        Non-negative errors. Zero counts as the smallest normal float.

    Returns
    -------
    DataFrame
        The natural logarithms; NaN stays NaN.

    Examples
    --------
    >>> compute_log_errors(pd.DataFrame({"a": [1, np.e]}))["a"].tolist()
    [0.0, 1.0]
    """
    return np.log(errors.clip(lower=np.finfo(float).tiny))


def geometric_mean(table: pd.DataFrame) -> pd.Series:
    """Compute the geometric mean of each column.

    Parameters
    ----------
    table : DataFrame
        Non-negative values.

    Returns
    -------
    Series
        NaN for a column with a missing value.

    Examples
    --------
    >>> geometric_mean(pd.DataFrame({"a": [1, 4], "b": [1, np.nan]})).round(3).to_dict()
    {'a': 2.0, 'b': nan}
    """
    return np.exp(compute_log_errors(table).mean(skipna=False))


def compute_mean(values: np.ndarray) -> np.ndarray:
    """Compute the mean over the last axis, as a statistic for `bootstrap`.

    Parameters
    ----------
    values : ndarray of shape (..., n_samples)
        A sample or a stack of resamples.

    Returns
    -------
    ndarray of shape (...)
        The means.

    Examples
    --------
    >>> compute_mean(np.array([[1, 3], [2, 6]]))
    array([2., 4.])
    """
    return values.mean(axis=-1)


def compute_relative_gain(values: np.ndarray, baseline_values: np.ndarray) -> np.ndarray:
    """Compute the relative change of the mean over the last axis, as a statistic for `bootstrap`.

    Parameters
    ----------
    values, baseline_values : ndarray of shape (..., n_samples)
        Non-negative scores of a method and of its baseline.

    Returns
    -------
    ndarray of shape (...)
        The difference of the means, as a fraction of the baseline's mean.

    Examples
    --------
    >>> float(compute_relative_gain(np.array([2, 4]), np.array([1, 3])))
    0.5
    """
    baseline_mean = compute_mean(baseline_values)
    return (compute_mean(values) - baseline_mean) / np.maximum(baseline_mean, TIE_TOLERANCE)


def bootstrap(statistic: Callable[..., np.ndarray], *samples: ArrayLike, expanded: bool = True) -> Estimate:
    """Estimate `statistic` with a seeded percentile bootstrap interval.

    Parameters
    ----------
    statistic : callable
        Takes one array per sample and reduces their last axis.
    *samples : array-like of shape (n_samples,)
        Paired samples, which are resampled together.
    expanded : bool, default=True
        Widen the quantiles to those of Student's t, because the plain interval is too narrow on small
        samples.

    Returns
    -------
    Estimate
        The value and its interval, whose ends are NaN if `n_samples` is 1.

    Examples
    --------
    >>> f"{bootstrap(compute_relative_gain, [3, 6, 9], [2, 4, 6]):.0%}"
    '50% [50%, 50%]'
    """
    arrays = [check_finite(sample) for sample in samples]
    value, size = float(statistic(*arrays)), len(arrays[0])
    if size == 1:  # Every resample would be the same, and the interval would claim certainty.
        return Estimate(value, np.nan, np.nan)
    tail = ALPHA / 2
    if expanded:
        tail = scipy.special.ndtr(np.sqrt(size / (size - 1)) * scipy.special.stdtrit(size - 1, tail))
    interval = scipy.stats.bootstrap(
        arrays,
        lambda *resamples, axis: statistic(*resamples),
        n_resamples=RESAMPLE_COUNT,
        paired=True,
        axis=-1,
        confidence_level=1 - 2 * max(tail, 1 / RESAMPLE_COUNT),
        method="percentile",
        rng=0,
    ).confidence_interval
    return Estimate(value, float(interval.low), float(interval.high))


def bootstrap_mean(values: ArrayLike) -> Estimate:
    """Estimate the mean with its 95% bootstrap interval.

    Parameters
    ----------
    values : array-like of shape (n_samples,)
        The sample.

    Returns
    -------
    Estimate
        The value and its interval.

    Examples
    --------
    >>> f"{bootstrap_mean(range(1, 10)):.0f}"
    '5 [3, 7]'
    """
    return bootstrap(compute_mean, values)


def estimate_proportion(success_count: int, trial_count: int) -> Estimate:
    """Estimate a proportion with its 95% Clopper-Pearson interval.

    Parameters
    ----------
    success_count, trial_count : int
        The numerator and the denominator.

    Returns
    -------
    Estimate
        The value and its interval.

    Examples
    --------
    >>> f"{estimate_proportion(9, 10):.2f}"
    '0.90 [0.55, 1.00]'
    """
    interval = scipy.stats.binomtest(success_count, trial_count).proportion_ci(1 - ALPHA)
    return Estimate(success_count / trial_count, float(interval.low), float(interval.high))


def estimate_robust_slope(x: ArrayLike, y: ArrayLike) -> Estimate:
    """Estimate the Theil-Sen slope of `y` on `x`, which is robust to outliers, with its 95% interval.

    Parameters
    ----------
    x, y : array-like of shape (n_samples,)
        The coordinates of the points.

    Returns
    -------
    Estimate
        The value and its interval.

    Examples
    --------
    >>> estimate_robust_slope([0, 1, 2, 3, 4], [0, 2, 4, 6, 99]).value
    2.0
    """
    line = scipy.stats.theilslopes(check_finite(y), check_finite(x), alpha=1 - ALPHA)
    return Estimate(float(line.slope), float(line.low_slope), float(line.high_slope))


def estimate_slope(x: ArrayLike, y: ArrayLike) -> Estimate:
    """Estimate the least-squares slope of `y` on `x`, with its 95% t interval.

    Parameters
    ----------
    x, y : array-like of shape (n_samples,)
        The coordinates of the points.

    Returns
    -------
    Estimate
        The value and its interval.

    Examples
    --------
    >>> f"{estimate_slope([0, 1, 2, 3], [0, 3, 3, 6]):.1f}"
    '1.8 [-0.0, 3.6]'
    """
    line = scipy.stats.linregress(check_finite(x), check_finite(y))
    half_width = float(line.stderr * scipy.stats.t.ppf(1 - ALPHA / 2, np.size(x) - 2))
    return Estimate(line.slope, line.slope - half_width, line.slope + half_width)
