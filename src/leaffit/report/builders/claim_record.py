"""A judged claim as report.json stores it."""

from typing import TypedDict

from leaffit.report.verdicts import Verdict


class ClaimRecord(TypedDict):
    """The fields of a `ClaimResult` as text, which is empty where a value is absent.

    `reconstructed` is space-separated. `tables` and `figures` name the experiment's outputs for this claim.
    """

    id: str
    verdict: Verdict
    evidence: str
    claim: str
    measure: str
    effect: str
    low: str
    high: str
    rule: str
    reconstructed: str
    summary: str
    no_effect: str
    claimed: list[float | None]
    earlier_verdict: str
    tables: list[str]
    figures: list[str]
