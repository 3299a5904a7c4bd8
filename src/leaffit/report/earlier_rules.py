"""The rules as they were before the first scores were seen, which had no "inconclusive".

Every claim records their verdict beside its own, to show what the revision changed.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leaffit.report import statistics
from leaffit.report.comparisons import MAX_MUCH_BETTER_RATIO, Comparison, compute_log_ratios
from leaffit.report.statistics import ALPHA, TIE_TOLERANCE
from leaffit.report.verdicts import Verdict, get_weakest_verdict

MAJORITY_FRACTION = 0.75


def get_verdict(holds: bool, partly: bool) -> Verdict:
    """Return the first verdict whose condition is true, or "fails"."""
    return "holds" if holds else "partly" if partly else "fails"


def judge_better(comparisons: Sequence[Comparison], much: bool = False) -> Verdict:
    """Significant holds and a mere lead is partly; with `much`, significant but small is partly."""
    return get_weakest_verdict(*_judge_pairs(comparisons, much))


def judge_steps(comparisons: Sequence[Comparison]) -> Verdict:
    """Holds if every step is significant; partly if some are, or if every step leads."""
    verdicts = set(_judge_pairs(comparisons, much=False))
    return get_verdict(verdicts == {"holds"}, "holds" in verdicts or "fails" not in verdicts)


def judge_every_set(comparisons: Sequence[Comparison]) -> Verdict:
    """Holds with a win on every data set; partly on three quarters."""
    win_fraction = min(comparison.wins / comparison.dataset_count for comparison in comparisons)
    return get_verdict(win_fraction == 1, win_fraction >= MAJORITY_FRACTION)


def judge_close(errors: pd.DataFrame, method: str, baseline: str, within: float) -> Verdict:
    """Holds if the plain percentile interval of the ratio is `within` of 1; partly if the ratio is."""
    log_ratios = compute_log_ratios(errors, method, baseline)
    ratio = statistics.bootstrap(statistics.compute_mean, log_ratios, expanded=False).map(np.exp)
    is_inside = [abs(end - 1) <= within for end in (ratio.value, ratio.low, ratio.high)]
    return get_verdict(all(is_inside), is_inside[0])


def judge_gains(scores: pd.DataFrame, method: str, baseline: str, about: float = 0.0) -> Verdict:
    """Judge a relative gain in the mean by its plain percentile interval over the rows."""
    gain = statistics.bootstrap(
        statistics.compute_relative_gain, scores[method], scores[baseline], expanded=False
    )
    return get_verdict(gain.low > 0 and gain.value >= about / 2, gain.low > 0 if about else gain.value > 0)


def _judge_pairs(comparisons: Sequence[Comparison], much: bool) -> list[Verdict]:
    verdicts: list[Verdict] = []
    for comparison in comparisons:
        is_lower = comparison.ratio.value < 1 - TIE_TOLERANCE
        is_significant = is_lower and comparison.p < ALPHA and comparison.signed_rank_sum < 0
        if not much:
            verdicts.append(get_verdict(is_significant, is_lower))
        elif is_lower and comparison.dataset_count < statistics.compute_min_sample_count(len(comparisons)):
            verdicts.append("untestable")
        else:
            is_large = comparison.ratio.value <= MAX_MUCH_BETTER_RATIO
            verdicts.append(get_verdict(is_significant and is_large, is_significant))
    return verdicts
