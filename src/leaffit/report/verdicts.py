"""The result of judging a claim, and the functions that every rule is built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from leaffit.report.statistics import Estimate

Verdict = Literal["holds", "partly", "inconclusive", "fails", "untestable"]

VERDICTS_WEAKEST_FIRST: tuple[Verdict, ...] = ("untestable", "fails", "inconclusive", "partly", "holds")
_WEAKEST_PART_TEXT = "; in the weakest, "


@dataclass(frozen=True)
class ClaimResult:
    """The output of a rule.

    Parameters
    ----------
    verdict : {"holds", "partly", "inconclusive", "fails", "untestable"}
        The verdict.
    evidence : str
        A line per comparison.
    rule : str, default=""
        The rule's description.
    measure : str, default=""
        What `effect` measures.
    effect : Estimate, default=None
        The effect and its 95% interval, oriented as the claim is worded.
    methods : tuple of str, default=()
        The methods that the verdict rests on.
    summary : str, default=""
        The evidence in one sentence. If empty, the first line of `evidence` is reported.
    no_effect : float, default=None
        The value of `effect` if there is no difference, such as 1 for a ratio.
    claimed : tuple of (float or None, float or None), default=(None, None)
        The range of `effect` that the claim asserts; None is an open end.
    earlier_verdict : str, default=None
        The verdict of the claim's earlier rule on the same scores, if it had one.

    Examples
    --------
    >>> ClaimResult("holds", "a / b: 0.5.", effect=Estimate(0.5, 0.4, 0.6), no_effect=1).verdict
    'holds'
    """

    verdict: Verdict
    evidence: str
    rule: str = ""
    measure: str = ""
    effect: Estimate | None = None
    methods: tuple[str, ...] = ()
    summary: str = ""
    no_effect: float | None = None
    claimed: tuple[float | None, float | None] = (None, None)
    earlier_verdict: Verdict | None = None


def get_verdict(*, holds: bool, partly: bool = False, fails: bool = False) -> Verdict:
    """Return the first verdict whose condition is true.

    Parameters
    ----------
    holds : bool
        The condition of "holds".
    partly, fails : bool, default=False
        The conditions of "partly" and "fails".

    Returns
    -------
    str
        The verdict; "inconclusive" if no condition is true.

    Examples
    --------
    >>> get_verdict(holds=False, fails=False)
    'inconclusive'
    """
    return "holds" if holds else "partly" if partly else "fails" if fails else "inconclusive"


def get_weakest_verdict(*verdicts: Verdict) -> Verdict:
    """Return the verdict that comes first in `VERDICTS_WEAKEST_FIRST`."""
    return min(verdicts, key=VERDICTS_WEAKEST_FIRST.index)


def judge(
    table: pd.DataFrame, columns: Sequence, rule: str, decide: Callable[[pd.DataFrame], ClaimResult]
) -> ClaimResult:
    """Apply a custom rule, or return an untestable result if a required value is missing.

    Parameters
    ----------
    table : DataFrame
        Scores, with a column per method.
    columns : sequence
        The columns that the rule requires.
    rule : str
        The rule's description, for the report.
    decide : callable
        Maps the complete table of `columns` to a `ClaimResult`, whose `rule` and `methods` are then set.

    Returns
    -------
    ClaimResult
        The verdict, with its evidence and effect size.

    Examples
    --------
    >>> judge(pd.DataFrame({"a": [1.0]}), ["b"], "", lambda _: ClaimResult("holds", "")).verdict
    'untestable'
    """
    required_columns = table.reindex(columns=list(dict.fromkeys(columns))).astype(float)
    methods = tuple(map(str, required_columns.columns))
    missing_values = [
        f"{name} on {', '.join(map(str, column.index[~np.isfinite(column)]))}"
        if np.isfinite(column).any()
        else str(name)
        for name, column in required_columns.items()
        if column.empty or not np.isfinite(column).all()
    ]
    if missing_values or required_columns.empty:
        evidence = f"No scores for {'; '.join(missing_values) or 'this'}."
        return ClaimResult("untestable", evidence, rule, methods=methods, earlier_verdict="untestable")
    return replace(decide(required_columns), rule=rule, methods=methods)


def combine_results(*results: ClaimResult, primary: ClaimResult | None = None) -> ClaimResult:
    """Judge a claim with several parts.

    It fails if a part does, and holds if all do. It partly holds if there is evidence for some parts and
    none against the others. The earlier verdict is that of the weakest part.

    Parameters
    ----------
    *results : ClaimResult
        The parts.
    primary : ClaimResult, default=None
        The part whose effect is reported; by default the first of the weakest, which gives the summary.

    Returns
    -------
    ClaimResult
        The verdict, with the evidence of every part.

    Examples
    --------
    >>> combine_results(ClaimResult("holds", "A."), ClaimResult("inconclusive", "B.")).verdict
    'partly'
    """
    verdicts = [result.verdict for result in results]
    verdict = get_weakest_verdict(*verdicts)
    candidates = [primary, *results] if primary else results
    weakest = next(result for result in candidates if result.verdict == verdict)
    summary = get_summary(weakest)
    if len(results) > 1 and verdict != "untestable":
        # A part that is itself combined already has a count, which would contradict this one.
        summary = summary.rpartition(_WEAKEST_PART_TEXT)[2]
        count = f"{verdicts.count('holds')} of {len(results)} parts hold"
        summary = f"{count}{_WEAKEST_PART_TEXT}{summary[:1].lower()}{summary[1:]}"
    if verdict == "inconclusive" and {"holds", "partly"} & set(verdicts):
        verdict = "partly"
    earlier_verdicts = [result.earlier_verdict for result in results if result.earlier_verdict]
    return replace(
        weakest if primary is None or verdict == "untestable" else primary,
        verdict=verdict,
        summary=summary,
        evidence="\n".join(
            dict.fromkeys(line for result in results for line in result.evidence.splitlines())
        ),
        rule=" ".join(dict.fromkeys(result.rule for result in results))
        + " One failed part fails the claim; evidence for only some parts gives partly.",
        methods=tuple(dict.fromkeys(method for result in results for method in result.methods)),
        earlier_verdict=get_weakest_verdict(*earlier_verdicts) if earlier_verdicts else None,
    )


def get_summary(result: ClaimResult) -> str:
    """Return the result's summary, or else the first line of its evidence."""
    return result.summary or result.evidence.partition("\n")[0]
