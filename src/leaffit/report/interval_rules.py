"""Rules that a confidence interval decides alone. Scripts reach them through `claims`."""

import pandas as pd

from leaffit.report import earlier_rules, statistics
from leaffit.report.comparisons import estimate_ratio
from leaffit.report.statistics import MIN_SAMPLE_COUNT, Estimate
from leaffit.report.verdicts import ClaimResult, Verdict, get_verdict, judge


def close(
    errors: pd.DataFrame,
    method: str,
    baseline: str,
    within: float,
    measure: str = "RMSE",
    *,
    or_lower: bool = False,
) -> ClaimResult:
    """Judge whether two methods have equivalent errors.

    Parameters
    ----------
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    method, baseline : str
        The columns to compare.
    within : float
        The largest accepted distance of their error ratio from 1.
    measure : str, default="RMSE"
        The name of the error in the rule and the evidence.
    or_lower : bool, default=False
        Accept any ratio below 1, which tests non-inferiority.

    Returns
    -------
    ClaimResult
        The verdict, with its evidence and effect size.

    Examples
    --------
    >>> errors = pd.DataFrame({"a": range(1, 9), "b": range(2, 18, 2)})
    >>> close(errors, "a", "b", within=0.05).verdict
    'fails'
    """
    min_ratio, max_ratio = 0 if or_lower else 1 - within, 1 + within

    def decide(table: pd.DataFrame) -> ClaimResult:
        ratio, can_decide = estimate_ratio(table, method, baseline), len(table) >= MIN_SAMPLE_COUNT
        return ClaimResult(
            get_verdict(
                holds=can_decide and min_ratio <= ratio.low and ratio.high <= max_ratio,
                fails=can_decide and (ratio.high < min_ratio or ratio.low > max_ratio),
            ),
            f"{method} / {baseline}: {ratio}.",
            measure=f"{measure}, {method} / {baseline}",
            effect=ratio,
            summary=f"The ratio of {measure}, {method} to {baseline}, is {ratio.value:.3f}; "
            f"the claim allows {accepted}.",
            no_effect=1,
            claimed=(None if or_lower else min_ratio, max_ratio),
            earlier_verdict=earlier_rules.judge_close(table, method, baseline, within),
        )

    accepted = f"up to {max_ratio:g}" if or_lower else f"{min_ratio:g} to {max_ratio:g}"
    rule = (
        f"Holds if the 95% interval of the geometric-mean ratio {method} / {baseline} lies in the range "
        f"{accepted}; fails if it lies outside."
    )
    return judge(errors, [method, baseline], rule, decide)


def gains(
    scores: pd.DataFrame,
    method: str,
    baseline: str,
    about: float = 0.0,
    measure: str = "macro-F1",
    *,
    gain: Estimate | None = None,
) -> ClaimResult:
    """Judge whether `method` raises the mean of a score relative to `baseline`.

    Parameters
    ----------
    scores : DataFrame
        Scores where higher is better, with a column per method.
    method, baseline : str
        The columns to compare.
    about : float, default=0.0
        The claimed relative gain; 0 claims any gain.
    measure : str, default="macro-F1"
        The name of the score in the rule and the evidence.
    gain : Estimate, default=None
        The relative gain and its interval. By default the bootstrap resamples the rows of `scores`.

    Returns
    -------
    ClaimResult
        The verdict, with its evidence and effect size.

    Examples
    --------
    >>> scores = pd.DataFrame({"a": range(1, 9), "b": range(2, 18, 2)})
    >>> gains(scores, "b", "a", about=0.2).verdict
    'holds'
    """

    def decide(table: pd.DataFrame) -> ClaimResult:
        effect = gain or statistics.bootstrap(
            statistics.compute_relative_gain, table[method], table[baseline]
        )
        evidence = (
            f"{measure} {table[method].mean():.3f} for {method} against {table[baseline].mean():.3f} for "
            f"{baseline}: {effect:+.1%}"
        )
        if about and effect.value > 2 * about:
            evidence += f", far above the {about:.0%} claimed"
        return ClaimResult(
            judge_gain(effect, about) if gain or len(table) >= MIN_SAMPLE_COUNT else "inconclusive",
            f"{evidence}.",
            measure=f"relative gain in {measure}, {method} over {baseline}",
            effect=effect,
            summary=f"The {measure} of {method} differs from that of {baseline} by {effect.value:+.1%}.",
            no_effect=0,
            claimed=(about / 2, None),
            earlier_verdict=earlier_rules.judge_gains(table, method, baseline, about),
        )

    rule = f"Holds if the relative gain in {measure} has a bootstrap interval above 0" + (
        f" and is at least {about / 2:.0%}; partly if it is smaller. Otherwise it fails if the interval is "
        f"below {about / 2:.0%}."
        if about
        else "; fails if the interval has no value above 0."
    )
    return judge(scores, [method, baseline], rule, decide)


def judge_gain(gain: Estimate, about: float = 0.0) -> Verdict:
    """Judge an estimated relative gain against the claimed one.

    Parameters
    ----------
    gain : Estimate
        The relative gain and its interval.
    about : float, default=0.0
        The claimed gain, of which half is accepted. 0 claims any gain.

    Returns
    -------
    str
        The verdict.

    Examples
    --------
    >>> judge_gain(Estimate(0.05, 0.02, 0.08), about=0.2)
    'partly'
    """
    is_positive = gain.low > 0
    return get_verdict(
        holds=is_positive and gain.value >= about / 2, partly=is_positive, fails=gain.high <= about / 2
    )
