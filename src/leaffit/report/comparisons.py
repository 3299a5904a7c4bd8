"""Compares pairs of methods across data sets, for the rules in `claims` and `earlier_rules`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leaffit.report import statistics
from leaffit.report.statistics import ALPHA, TIE_TOLERANCE, Estimate
from leaffit.report.verdicts import ClaimResult, Verdict

Pair = tuple[str, str]

MAX_MUCH_BETTER_RATIO = 0.9


@dataclass(frozen=True)
class Comparison:
    """The errors of `method` against those of `baseline`. `p` is Wilcoxon's, after Holm over the pairs."""

    method: str
    baseline: str
    ratio: Estimate
    wins: int
    ties: int
    losses: int
    p: float
    signed_rank_sum: float

    @property
    def dataset_count(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def is_significantly_lower(self) -> bool:
        return self.p < ALPHA and self.signed_rank_sum < 0 and self.ratio.high < 1

    def excludes_ratios_below(self, limit: float) -> bool:
        """Whether the interval lies at or above `limit`, and rests on enough data sets to decide."""
        return self.dataset_count >= statistics.MIN_SAMPLE_COUNT and self.ratio.low >= limit - TIE_TOLERANCE

    def to_result(
        self, verdict: Verdict, measure: str, limit: float = 1, inverted: bool = False
    ) -> ClaimResult:
        """Describe the comparison as method / baseline or, if `inverted`, as baseline / method."""
        first, second, ratio, wins, losses = self.method, self.baseline, self.ratio, self.wins, self.losses
        if inverted:
            first, second, wins, losses = second, first, losses, wins
            ratio = Estimate(1 / ratio.value, 1 / ratio.high, 1 / ratio.low)
        return ClaimResult(
            verdict,
            f"{first} / {second}: {ratio}, won {wins}, tied {self.ties}, lost {losses}, p = {self.p:.2g}.",
            measure=f"{measure}, {first} / {second}",
            effect=ratio,
            summary=f"The {measure} of {first} is {abs(ratio.value - 1):.1%} "
            f"{'lower' if ratio.value < 1 else 'higher'} on average than that of {second}, and "
            f"{'higher' if inverted else 'lower'} on {self.wins} of {self.dataset_count} data sets.",
            no_effect=1,
            claimed=(1 / limit, None) if inverted else (None, limit),
        )


def estimate_ratio(errors: pd.DataFrame, method: str, baseline: str) -> Estimate:
    """Estimate the geometric mean over the rows of method / baseline, with its 95% bootstrap interval.

    Parameters
    ----------
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    method, baseline : str
        The columns to compare.

    Returns
    -------
    Estimate
        The value and its interval.

    Examples
    --------
    >>> format(estimate_ratio(pd.DataFrame({"a": [1, 2], "b": [2, 4]}), "a", "b"))
    '0.500 [0.500, 0.500]'
    """
    return statistics.bootstrap_mean(compute_log_ratios(errors, method, baseline)).map(np.exp)


def compute_log_ratios(errors: pd.DataFrame, method: str, baseline: str) -> pd.Series:
    """Return log(method / baseline) for each row."""
    return statistics.compute_log_errors(errors[method]) - statistics.compute_log_errors(errors[baseline])


def compare_errors(errors: pd.DataFrame, pairs: Sequence[Pair]) -> list[Comparison]:
    """Compare each pair of columns of a complete table."""
    log_ratios = [compute_log_ratios(errors, *pair) for pair in pairs]
    p_values = statistics.adjust_holm([statistics.wilcoxon_test(values) for values in log_ratios])
    return [
        Comparison(
            *pair,
            estimate_ratio(errors, *pair),
            *statistics.count_wins_ties_losses(values),
            float(p),
            statistics.compute_signed_rank_sum(values),
        )
        for pair, values, p in zip(pairs, log_ratios, p_values, strict=True)
    ]
