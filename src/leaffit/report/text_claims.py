"""Rules for multilabel claims, with intervals from the per-fold counts of `leaffit.report.label_counts`."""

from dataclasses import replace

from leaffit.evaluation.metric_registry import METRICS
from leaffit.report import claims
from leaffit.report.label_counts import estimate_method_gain
from leaffit.report.scores import Scores
from leaffit.report.verdicts import ClaimResult, Verdict, get_verdict

_INTERVAL = "its jackknife interval over folds and topics"


def judge_macro_gain(
    scores: Scores, method: str, baseline: str, about: float = 0.0, rate: str = "f1"
) -> ClaimResult:
    """Judge a relative gain of `about`, or with 0 any gain, in the macro average of `rate`.

    `scores` has one data set and setting. The micro average is quoted and decides nothing.
    """
    measure = METRICS[f"macro_{rate}"].title
    rule = f"Holds if the relative gain in {measure} " + (
        f"is at least {about / 2:.0%} and {_INTERVAL} is above 0; partly if it is smaller with such an "
        f"interval. Otherwise it fails if the interval is below {about / 2:.0%}."
        if about
        else f"has {_INTERVAL} above 0; fails if the interval has no value above 0."
    )
    gain, micro_gain = (
        estimate_method_gain(scores, method, baseline, f"{average}_{rate}") for average in ("macro", "micro")
    )
    if gain is None:
        evidence = f"No per-fold counts to compare {method} with {baseline}."
        return ClaimResult("untestable", evidence, rule, methods=(method, baseline))
    result = claims.gains(scores.pooled(rate, rows="label"), method, baseline, about, measure, gain=gain)
    evidence = f"{result.evidence} In {METRICS[f'micro_{rate}'].title}: {micro_gain:+.1%}."
    return replace(result, evidence=evidence, rule=rule, earlier_verdict=None)


def judge_negligible_gain(scores: Scores, method: str, baseline: str, max_gain: float) -> ClaimResult:
    """Judge whether the relative gain in macro-F1 is below `max_gain`."""
    rule = f"The gain is negligible if {_INTERVAL} is below {max_gain:.0%}; that fails if it is above."
    result = replace(judge_macro_gain(scores, method, baseline), rule=rule, claimed=(None, max_gain))
    if result.effect is None:
        return result
    verdict = get_verdict(holds=result.effect.high < max_gain, fails=result.effect.low >= max_gain)
    return replace(result, verdict=verdict)


def judge_by_earlier_rule(
    scores: Scores, method: str, baseline: str, about: float = 0.0, rate: str = "f1"
) -> Verdict:
    """Return the verdict of the earlier rule, whose interval resamples only the topics."""
    table = scores.pooled(rate, rows="label")
    return claims.gains(table, method, baseline, about).earlier_verdict or "untestable"


def select_best_method(scores: Scores, methods: list[str]) -> str:
    """Return the method with the highest pooled macro-F1, or any whose score is missing."""
    f1 = scores.pooled("f1", rows="label").reindex(columns=methods)
    return f1.mean(skipna=False).fillna(float("inf")).idxmax()


def append_comparisons(result: ClaimResult, *comparisons: ClaimResult) -> ClaimResult:
    """Quote the evidence of `comparisons` after that of `result`, whose verdict stays."""
    lines = [f"Not judged: {comparison.evidence}" for comparison in comparisons]
    return replace(result, evidence="\n".join([result.evidence, *lines]))
