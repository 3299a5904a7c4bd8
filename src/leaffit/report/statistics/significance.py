"""Significance tests, ranks and the correction for multiple comparisons."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import scipy  # It loads scipy.stats, which takes a second, on first use.
from numpy.typing import ArrayLike

from leaffit.report.statistics.intervals import ALPHA, TIE_TOLERANCE, Estimate, check_finite


def corrected_t_test(differences: ArrayLike, test_to_train: float) -> tuple[Estimate, float]:
    """Run Nadeau and Bengio's corrected resampled t-test.

    Training folds overlap, so the variance of the mean is s²(1/folds + test rows/training rows).

    Parameters
    ----------
    differences : array-like of shape (n_folds,)
        The difference between two methods in each fold.
    test_to_train : float
        The number of test rows divided by the number of training rows.

    Returns
    -------
    difference : Estimate
        The mean difference and its 95% interval.
    p : float
        The two-sided p-value.

    Examples
    --------
    >>> difference, p = corrected_t_test([1, 2, 3], test_to_train=0.5)
    >>> f"{difference:.1f}, p = {p:.2f}"
    '2.0 [-1.9, 5.9], p = 0.16'
    """
    values = check_finite(differences)
    mean, fold_count = float(values.mean()), len(values)
    if fold_count < 2:
        return Estimate(mean, -np.inf, np.inf), 1.0
    error = float(np.sqrt(values.var(ddof=1) * (1 / fold_count + test_to_train)))
    if error == 0:
        return Estimate(mean, mean, mean), float(mean == 0)
    half_width = error * float(scipy.stats.t.ppf(1 - ALPHA / 2, fold_count - 1))
    return Estimate(mean, mean - half_width, mean + half_width), float(
        2 * scipy.stats.t.sf(abs(mean) / error, fold_count - 1)
    )


def _drop_ties(differences: ArrayLike) -> np.ndarray:
    values = check_finite(differences)
    return values[np.abs(values) > TIE_TOLERANCE]


def wilcoxon_test(differences: ArrayLike) -> float:
    """Run Wilcoxon's signed-rank test, excluding ties.

    Parameters
    ----------
    differences : array-like of shape (n_datasets,)
        A method's losses minus its baseline's.

    Returns
    -------
    float
        The two-sided p-value.

    Examples
    --------
    >>> wilcoxon_test([1, 2, 3, 4, 5, 6])
    0.03125
    """
    values = _drop_ties(differences)
    return float(scipy.stats.wilcoxon(values).pvalue) if len(values) > 1 else 1.0


def compute_signed_rank_sum(differences: ArrayLike) -> float:
    """Compute the direction of Wilcoxon's test, which an outlier can make opposite to that of the mean.

    Parameters
    ----------
    differences : array-like of shape (n_datasets,)
        A method's losses minus its baseline's.

    Returns
    -------
    float
        The sum of the signed ranks; negative if the method is better.

    Examples
    --------
    >>> compute_signed_rank_sum([-1, -2, -3, 100])
    -2.0
    """
    values = _drop_ties(differences)
    return float(np.sign(values) @ scipy.stats.rankdata(np.abs(values)))


def adjust_holm(p_values: ArrayLike) -> np.ndarray:
    """Apply Holm's step-down correction, keeping the order of `p_values`.

    Parameters
    ----------
    p_values : array-like
        Unadjusted p-values.

    Returns
    -------
    ndarray
        Adjusted p-values.

    Examples
    --------
    >>> adjust_holm([0.01, 0.04]).tolist()
    [0.02, 0.04]
    """
    values = check_finite(p_values)
    order = np.argsort(values, kind="stable")
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)


def count_wins_ties_losses(differences: ArrayLike) -> tuple[int, int, int]:
    """Count the data sets on which a method beats, ties with and loses to its baseline.

    Parameters
    ----------
    differences : array-like of shape (n_datasets,)
        A method's losses minus its baseline's.

    Returns
    -------
    wins, ties, losses : int
        A difference within `TIE_TOLERANCE` of zero is a tie.

    Examples
    --------
    >>> count_wins_ties_losses([-2, -1, 0, 3])
    (2, 1, 1)
    """
    values = check_finite(differences)
    wins, losses = int((values < -TIE_TOLERANCE).sum()), int((values > TIE_TOLERANCE).sum())
    return wins, len(values) - wins - losses, losses


def _compute_ranks(losses: pd.DataFrame) -> np.ndarray:
    return scipy.stats.rankdata(np.round(check_finite(losses) / TIE_TOLERANCE), axis=1)


def compute_mean_ranks(losses: pd.DataFrame) -> pd.Series:
    """Compute each method's mean rank over the data sets.

    Parameters
    ----------
    losses : DataFrame
        A row per data set and a column per method; lower is better.

    Returns
    -------
    Series
        The mean ranks in ascending order; 1 is best.

    Examples
    --------
    >>> compute_mean_ranks(pd.DataFrame({"a": [2, 1], "b": [1, 1]})).to_dict()
    {'b': 1.25, 'a': 1.75}
    """
    return pd.Series(_compute_ranks(losses).mean(axis=0), index=losses.columns).sort_values(kind="stable")


def friedman_test(losses: pd.DataFrame) -> tuple[float, float]:
    """Run Friedman's test that three or more methods have equal mean ranks.

    Parameters
    ----------
    losses : DataFrame
        A row per data set and a column per method; lower is better.

    Returns
    -------
    chi_square, p : float
        The statistic, corrected for ties, and its p-value.

    Examples
    --------
    >>> losses = pd.DataFrame({"a": [3] * 8, "b": [2] * 8, "c": [1] * 8})
    >>> chi_square, p = friedman_test(losses)
    >>> round(chi_square), round(p, 4)
    (16, 0.0003)
    """
    ranks = _compute_ranks(losses)
    if np.ptp(ranks) == 0:
        return 0.0, 1.0
    result = scipy.stats.friedmanchisquare(*ranks.T)
    return float(result.statistic), float(result.pvalue)


def page_test(losses: pd.DataFrame) -> float:
    """Run Page's test that losses fall from column to column, over three or more columns.

    Parameters
    ----------
    losses : DataFrame
        A row per data set and a column per method; lower is better.

    Returns
    -------
    float
        The one-sided p-value.

    Examples
    --------
    >>> round(page_test(pd.DataFrame({"a": [3, 3], "b": [2, 2], "c": [1, 1]})), 3)
    0.028
    """
    ranks = _compute_ranks(-losses)
    return float(scipy.stats.page_trend_test(ranks).pvalue) if len(ranks) > 1 else 1.0


def compute_min_sample_count(pair_count: int) -> int:
    """Compute the minimum number of data sets on which Wilcoxon's test can be significant.

    Parameters
    ----------
    pair_count : int
        The number of comparisons that Holm's correction covers.

    Returns
    -------
    int
        The number of data sets.

    Examples
    --------
    >>> compute_min_sample_count(1), compute_min_sample_count(10)
    (6, 9)
    """
    # Winning on all of n sets gives p = 2^(1-n).
    return int(np.log2(pair_count / ALPHA)) + 2


def describe_too_few_datasets(dataset_count: int, pair_count: int) -> str:
    """Warn, in a sentence for a caption, if no Wilcoxon p-value can be significant.

    Parameters
    ----------
    dataset_count : int
        The number of data sets.
    pair_count : int
        The number of comparisons that Holm's correction covers.

    Returns
    -------
    str
        The sentence, or an empty string if `dataset_count` suffices.

    Examples
    --------
    >>> describe_too_few_datasets(5, 1)
    'Too few data sets: no p can be below 0.05 with fewer than 6.'
    """
    min_count = compute_min_sample_count(pair_count)
    return (
        f"Too few data sets: no p can be below 0.05 with fewer than {min_count}."
        if dataset_count < min_count
        else ""
    )


def compare_pairs(losses: pd.DataFrame, pairs: Sequence[tuple[str, str]] | None = None) -> pd.DataFrame:
    """Run Wilcoxon's test on pairs of methods, with Holm's correction over those pairs.

    Parameters
    ----------
    losses : DataFrame
        A row per data set and a column per method; lower is better.
    pairs : sequence of (str, str), default=None
        Pairs of a method and its baseline; all pairs if None.

    Returns
    -------
    DataFrame
        A row per pair, with the columns `wins`, `ties`, `losses` and `p`.

    Examples
    --------
    >>> losses = pd.DataFrame({"a": [3] * 8, "b": [2] * 8, "c": [1] * 8})
    >>> compare_pairs(losses, [("c", "a")]).to_dict("records")
    [{'wins': 8, 'ties': 0, 'losses': 0, 'p': 0.0078125}]
    """
    pairs = list(combinations(losses.columns, 2)) if pairs is None else pairs
    differences = [losses[method] - losses[baseline] for method, baseline in pairs]
    table = pd.DataFrame(
        map(count_wins_ties_losses, differences),
        index=pd.MultiIndex.from_tuples(pairs, names=["method", "baseline"]),
        columns=["wins", "ties", "losses"],
    )
    return table.assign(p=adjust_holm([wilcoxon_test(values) for values in differences]))


def find_indistinguishable_groups(losses: pd.DataFrame) -> list[list[str]]:
    """Find the maximal groups of methods, adjacent in mean rank, in which no pair differs significantly.

    Parameters
    ----------
    losses : DataFrame
        A row per data set and a column per method; lower is better.

    Returns
    -------
    list of list of str
        Groups of two or more methods, the best first.

    Examples
    --------
    >>> find_indistinguishable_groups(pd.DataFrame({"a": [1, 2] * 4, "b": [2, 1] * 4, "c": [3] * 8}))
    [['a', 'b']]
    """
    methods = list(compute_mean_ranks(losses).index)
    p = compare_pairs(losses[methods])["p"]
    groups, last_grouped_index = [], 0
    for first in range(len(methods)):
        last = first
        while last + 1 < len(methods) and all(
            p[member, methods[last + 1]] >= ALPHA for member in methods[first : last + 1]
        ):
            last += 1
        if last > max(first, last_grouped_index):
            groups.append(methods[first : last + 1])
            last_grouped_index = last
    return groups
