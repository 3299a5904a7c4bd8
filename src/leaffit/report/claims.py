"""Rules that turn scores into verdicts. docs/claims.md says which claim uses which.

A rule takes a table with a column per method. If a score that it needs is missing, the verdict is untestable.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from leaffit.report import earlier_rules, statistics
from leaffit.report.comparisons import MAX_MUCH_BETTER_RATIO, Comparison, Pair, compare_errors, estimate_ratio
from leaffit.report.interval_rules import close, gains, judge_gain
from leaffit.report.statistics import ALPHA
from leaffit.report.verdicts import (
    VERDICTS_WEAKEST_FIRST,
    ClaimResult,
    Verdict,
    combine_results,
    get_verdict,
    get_weakest_verdict,
    judge,
)

__all__ = [
    "VERDICTS_WEAKEST_FIRST",
    "ClaimResult",
    "better",
    "close",
    "combine_results",
    "estimate_ratio",
    "gains",
    "get_verdict",
    "judge",
    "judge_gain",
    "on_every_set",
    "ordered",
    "select_lowest_error",
    "steps",
]


def select_lowest_error(errors: pd.DataFrame, candidates: Sequence[str]) -> str:
    """Select the candidate with the lowest geometric-mean error.

    Parameters
    ----------
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    candidates : sequence of str
        The methods to select from.

    Returns
    -------
    str
        The best candidate, or one with a missing value, which makes a rule on it untestable.

    Examples
    --------
    >>> select_lowest_error(pd.DataFrame({"a": [1, 9], "b": [2, 2]}), ["a", "b"])
    'b'
    """
    return statistics.geometric_mean(errors.reindex(columns=candidates)).fillna(0).idxmin()


def better(
    errors: pd.DataFrame,
    pairs: Sequence[Pair],
    measure: str = "RMSE",
    much: bool = False,
    *,
    inverted: bool = False,
) -> ClaimResult:
    """Judge whether each method has a significantly lower error than its baseline.

    Parameters
    ----------
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    pairs : sequence of (str, str)
        Pairs of a method and its baseline.
    measure : str, default="RMSE"
        The name of the error in the rule and the evidence.
    much : bool, default=False
        Also require a reduction of at least 10%.
    inverted : bool, default=False
        Report the effect as baseline / method, for a claim worded as "the baseline is worse".

    Returns
    -------
    ClaimResult
        The verdict, with its evidence and effect size.

    Examples
    --------
    >>> errors = pd.DataFrame({"a": range(1, 9), "b": range(2, 18, 2)})
    >>> better(errors, [("a", "b")]).verdict
    'holds'
    """
    limit = MAX_MUCH_BETTER_RATIO if much else 1

    def decide(table: pd.DataFrame) -> ClaimResult:
        comparisons = compare_errors(table, pairs)
        verdicts = [_judge_pair(comparison, limit) for comparison in comparisons]
        result = _combine_pairs(comparisons, verdicts, measure, limit, inverted)
        return replace(result, earlier_verdict=earlier_rules.judge_better(comparisons, much))

    return judge(errors, _flatten_pairs(pairs), _describe_better(measure, limit, len(pairs)), decide)


def steps(errors: pd.DataFrame, pairs: Sequence[Pair], measure: str = "RMSE") -> ClaimResult:
    """Judge the steps of one argument. This is `better`, except for the earlier verdict that it records.

    Parameters
    ----------
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    pairs : sequence of (str, str)
        Pairs of a method and its baseline.
    measure : str, default="RMSE"
        The name of the error in the rule and the evidence.

    Returns
    -------
    ClaimResult
        The verdict, with its evidence and effect size.

    Examples
    --------
    >>> errors = pd.DataFrame({"a": range(1, 9), "b": range(2, 18, 2)})
    >>> steps(errors, [("a", "b"), ("b", "a")]).verdict
    'fails'
    """
    result = better(errors, pairs, measure)
    if result.verdict == "untestable":
        return result
    return replace(result, earlier_verdict=earlier_rules.judge_steps(compare_errors(errors, pairs)))


def ordered(errors: pd.DataFrame, worst_first: Sequence[str], measure: str = "RMSE") -> ClaimResult:
    """Judge whether errors fall along an order as a rule. The effect is the last against the first.

    Parameters
    ----------
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    worst_first : sequence of str
        The methods in the claimed order. Two methods are judged by `steps`.
    measure : str, default="RMSE"
        The name of the error in the rule and the evidence.

    Returns
    -------
    ClaimResult
        The verdict, with its evidence and effect size.

    Examples
    --------
    >>> errors = pd.DataFrame({"a": range(1, 9), "b": range(2, 18, 2)})
    >>> ordered(errors.assign(c=99), ["c", "b", "a"]).verdict
    'holds'
    """
    pairs = [(later, earlier) for earlier, later in pairwise(worst_first)]
    if len(pairs) == 1:
        return steps(errors, pairs, measure)

    def decide(table: pd.DataFrame) -> ClaimResult:
        comparisons, logs = compare_errors(table, pairs), statistics.compute_log_errors(table)
        p = statistics.page_test(logs)
        has_reversal = statistics.page_test(-logs) < ALPHA or any(
            step.p < ALPHA and step.signed_rank_sum > 0 and 2 * step.losses > len(table)
            for step in comparisons
        )
        has_trend = p < ALPHA and not has_reversal
        has_majorities = all(2 * step.wins > len(table) for step in comparisons)
        verdict = get_verdict(holds=has_trend and has_majorities, partly=has_trend, fails=has_reversal)
        lines = [step.to_result(verdict, measure).evidence for step in comparisons]
        win_counts = ", ".join(str(step.wins) for step in comparisons)
        return replace(
            compare_errors(table, [(worst_first[-1], worst_first[0])])[0].to_result(verdict, measure),
            evidence="\n".join([f"Page's trend test: p = {p:.2g}.", *lines]),
            summary=f"Each method beats the one before it on {win_counts} of {len(table)} data sets "
            f"(trend p = {p:.2g}).",
            earlier_verdict=earlier_rules.judge_steps(comparisons),
        )

    rule = (
        f"Holds if {measure} falls along the order by Page's test (p < 0.05) and every step wins on most "
        "sets; partly with the trend alone. Fails if the trend or a step is significantly reversed."
    )
    return judge(errors, worst_first, rule, decide)


def on_every_set(
    errors: pd.DataFrame,
    pairs: Sequence[Pair],
    measure: str = "RMSE",
    *,
    p_values: pd.DataFrame | None = None,
) -> ClaimResult:
    """Judge whether each method has a lower error than its baseline on every data set.

    Parameters
    ----------
    errors : DataFrame
        Positive errors, with a row per data set and a column per method.
    pairs : sequence of (str, str)
        Pairs of a method and its baseline.
    measure : str, default="RMSE"
        The name of the error in the rule and the evidence.
    p_values : DataFrame, default=None
        Tests against the baseline, by data set and method. If given, only a significant loss is a
        counterexample; otherwise any loss is.

    Returns
    -------
    ClaimResult
        The verdict, with its evidence and effect size.

    Examples
    --------
    >>> errors = pd.DataFrame({"a": range(1, 9), "b": range(2, 18, 2)})
    >>> on_every_set(errors, [("b", "a")]).verdict
    'fails'
    """

    def decide(table: pd.DataFrame) -> ClaimResult:
        comparisons = compare_errors(table, pairs)
        verdicts: list[Verdict] = []
        counterexamples = []
        for pair in comparisons:
            is_loss = table[pair.method] > table[pair.baseline] * (1 + statistics.TIE_TOLERANCE)
            if p_values is not None:
                is_loss &= p_values[pair.method] < ALPHA
            if is_loss.any():
                counterexamples.append(f"{pair.method} on {', '.join(map(str, table.index[is_loss]))}")
            verdict = "fails" if is_loss.any() else _judge_pair(pair, limit=1)
            verdicts.append("partly" if verdict == "holds" and pair.wins < len(table) else verdict)
        result = _combine_pairs(comparisons, verdicts, measure)
        if counterexamples:
            summary = (
                f"The claimed winner loses {sum(pair.losses for pair in comparisons)} of "
                f"{len(table) * len(pairs)} comparisons, with a {loss_name} for {'; '.join(counterexamples)}."
            )
            result = replace(result, summary=summary, evidence=f"{result.evidence}\n{summary}")
        return replace(result, earlier_verdict=earlier_rules.judge_every_set(comparisons))

    loss_name = "loss" if p_values is None else "significant loss"
    rule = (
        f"Holds if in every pair the first has the lower {measure} on every set, and significantly across "
        f"them; partly with the latter alone. One {loss_name} on a set fails it."
    )
    return judge(errors, _flatten_pairs(pairs), rule, decide)


def _flatten_pairs(pairs: Sequence[Pair]) -> list[str]:
    return [method for pair in pairs for method in pair]


def _judge_pair(comparison: Comparison, limit: float) -> Verdict:
    is_lower = comparison.is_significantly_lower
    return get_verdict(
        holds=is_lower and comparison.ratio.value <= limit,
        partly=is_lower,
        fails=comparison.excludes_ratios_below(limit),
    )


def _combine_pairs(
    comparisons: list[Comparison],
    verdicts: list[Verdict],
    measure: str,
    limit: float = 1,
    inverted: bool = False,
) -> ClaimResult:
    """Report the effect of the pair with the highest ratio among those with the weakest verdict."""
    results = [
        pair.to_result(verdict, measure, limit, inverted)
        for pair, verdict in zip(comparisons, verdicts, strict=True)
    ]
    weakest_indices = [
        index for index, verdict in enumerate(verdicts) if verdict == get_weakest_verdict(*verdicts)
    ]
    primary = results[max(weakest_indices, key=lambda index: comparisons[index].ratio.value)]
    result = combine_results(*results, primary=primary)
    note = statistics.describe_too_few_datasets(comparisons[0].dataset_count, len(comparisons))
    return replace(result, evidence=f"{result.evidence}\n{note}".strip())


def _describe_better(measure: str, limit: float, pair_count: int) -> str:
    size = f", and is {limit:.2f} or less; partly if it is significant but smaller" if limit < 1 else ""
    parts = " With evidence for some pairs and none against the others, partly." if pair_count > 1 else ""
    return (
        f"Holds if in every pair the geometric-mean ratio of {measure}, claimed lower over claimed higher, "
        f"has an interval below 1 and Wilcoxon p < 0.05 after Holm{size}. Otherwise an interval from "
        f"{limit:g} up fails it.{parts}"
    )
