"""The opening of a suite's pages: what was run, what was found, and what limits the findings."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from leaffit.messages import format_count
from leaffit.report.pages.contents import TEACHING_TEXTS, USER_SOURCE, Record, Source, Suite
from leaffit.report.pages.effects import orient_effect

SENSITIVITY_ANCHOR = "section--sensitivity"
_MAX_LISTED_NAMES = 4
_MAX_QUOTED_CLAIMS = 2
# The predicate for one verdict and for several, in the order of presentation.
_PREDICATES = {
    "holds": ("holds", "hold"),
    "partly": ("partly holds", "partly hold"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "fails": ("fails", "fail"),
    "untestable": ("is untestable", "are untestable"),
}


class Link(NamedTuple):
    """A link to `anchor` on the same page."""

    text: str
    anchor: str


Paragraph = list[str | Link]


def format_title(suite: Suite) -> str:
    """Return the main heading."""
    if suite.is_reproduction:
        subject = "a dissertation on model trees and text classification"
        return f"Demo: reproducing {subject}" if suite.is_demo else f"Reproducing {subject}"
    if suite.is_adhoc:
        return f"{_format_methods(suite)} on {_format_datasets(suite)}"
    first, *others = suite.experiments
    return f"Results of the suite {suite.name}" if others else str(first["manifest"]["title"])


def build_summary(suite: Suite) -> list[Paragraph]:
    """Return the opening paragraphs, computed from the manifests and verdicts."""
    paragraphs: list[Paragraph] = [[_describe_scope(suite)]]
    for source, claims in suite.group_claims().items():
        paragraphs.append([_count_verdicts(source, claims, suite.is_demo)])
        if source != TEACHING_TEXTS and not suite.is_demo:
            paragraphs[-1] += _quote_main_claims(claims, "holds", "The evidence supports")
            paragraphs[-1] += _quote_main_claims(claims, "fails", "The evidence contradicts")
    if agreements := [claim["agreement"] for claim in suite.claims if claim["agreement"]]:
        stable_count = sum(agreeing_count == count for agreeing_count, count in agreements)
        paragraphs.append(
            [
                f"Of the {format_count(len(agreements), 'verdict')} judged again in ",
                Link("variants of the analysis", SENSITIVITY_ANCHOR),
                f", {stable_count} {'is' if stable_count == 1 else 'are'} the same in every variant.",
            ]
        )
    dependent_count = sum(bool(claim["reconstructed"]) for claim in suite.claims)
    if suite.is_reproduction and dependent_count:
        paragraphs.append(
            [
                "The dissertation survives as an excerpt without formulas or numbers, so some methods are "
                f"reconstructions. A dagger (†) marks the {format_count(dependent_count, 'verdict')} that "
                f"{'depends' if dependent_count == 1 else 'depend'} on one."
            ]
        )
    for experiment in suite.experiments:
        link = Link(str(experiment["manifest"]["title"]), experiment["anchor"])
        prefix: Paragraph = [link, ": "] if len(suite.experiments) > 1 else []
        if experiment["findings"]:
            paragraphs.append([*prefix, " ".join(experiment["findings"])])
    return paragraphs


def list_notices(suite: Suite, paper_fingerprints: dict[str, list[str]]) -> list[str]:
    """Return the warnings that the reader needs before any result."""
    notices = []
    if suite.is_demo:
        notices.append(
            "This is the demo, run on small built-in data. Its verdicts only show that the rules run; "
            "they are not evidence for or against the sources. The real ones are in results/paper."
        )
    changed_datasets = {
        name
        for name, dataset in suite.list_entries("datasets")
        if name in paper_fingerprints and dataset["fingerprint"] not in paper_fingerprints[name]
    }
    if changed_datasets and suite.is_reproduction:
        notices.append(
            f"The values of {join_names(sorted(changed_datasets))} differ from those behind the committed "
            "paper results (another fingerprint), so the scores may differ too."
        )
    if incomplete := [experiment["name"] for experiment in suite.experiments if experiment["holes"]]:
        consequence = ", claims that need them are untestable," if suite.claims else ","
        notices.append(
            f"Jobs failed or are missing in {join_names(incomplete)}. Their scores read “missing”"
            f"{consequence} and the last section lists them."
        )
    return notices


def join_names(names: Sequence[str]) -> str:
    """Join `names` as English text.

    Examples
    --------
    >>> join_names(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _describe_scope(suite: Suite) -> str:
    methods, datasets = (dict(suite.list_entries(key)) for key in ("methods", "datasets"))
    scope = f"{format_count(len(methods), 'method')} on {format_count(len(datasets), 'data set')}"
    if suite.is_adhoc:
        split_counts = sorted({run["jobs"] for run in suite.experiments[0]["manifest"]["runs"]})
        splits = join_names(
            [*map(str, split_counts[:-1]), *(format_count(n, "split") for n in split_counts[-1:])]
        )
        return f"This run evaluates {scope}, over {splits}."
    scope = f"{format_count(len(suite.experiments), 'experiment')}, with {scope}"
    if not suite.is_reproduction:
        limit = " Its verdicts apply to these data and settings only." if suite.claims else ""
        return f"This report covers {scope}.{limit}"
    teaching_texts = (
        " It also checks what teaching texts say of trees, ensembles and clustering."
        if TEACHING_TEXTS in suite.group_claims()
        else ""
    )
    return (
        "leaffit reimplements the methods of a dissertation on classifying news texts (model trees, their "
        "boosted composites and linear text classifiers) and tests its claims, each by a written rule."
        f"{teaching_texts} This report covers {scope}."
    )


def _group_variants(claims: list[Record]) -> list[list[Record]]:
    """Group the verdicts on one builtin claim, such as D2 and D2-standardized."""
    groups: dict[str, list[Record]] = {}
    for claim in claims:
        key = claim["anchor"] if claim["source"] == USER_SOURCE else claim["id"].partition("-")[0]
        groups.setdefault(key, []).append(claim)
    return list(groups.values())


def _count_verdicts(source: Source, claims: list[Record], is_demo: bool) -> str:
    claim_count = len(_group_variants(claims))
    subject = f"the {format_count(claim_count, 'claim')} {source.qualifier}"
    opening = (
        f"of {subject},"
        if claim_count == len(claims)
        else f"{subject} {'gets' if claim_count == 1 else 'get'} {len(claims)} verdicts, as some are judged "
        "in more than one way:"
    )
    counts = Counter(claim["verdict"] for claim in claims)
    clauses = [
        f"{counts[verdict]} {singular if counts[verdict] == 1 else plural}"
        for verdict, (singular, plural) in _PREDICATES.items()
        if counts[verdict]
    ]
    opening = f"On the demo's data, {opening}" if is_demo else opening[0].upper() + opening[1:]
    return f"{opening} {join_names(clauses)}."


def _quote_main_claims(claims: list[Record], verdict: str, opening: str) -> Paragraph:
    """Quote the claims with `verdict` in all their variants, the most extreme effects first."""

    def get_sort_key(claim: Record) -> float:
        effect = orient_effect(claim)
        return math.inf if effect is None else -effect.low if verdict == "holds" else effect.high

    unanimous = (group for group in _group_variants(claims) if {c["verdict"] for c in group} == {verdict})
    candidates = sorted((group[0] for group in unanimous), key=get_sort_key)
    paragraph: Paragraph = []
    for claim in candidates[:_MAX_QUOTED_CLAIMS]:
        examples = ", among others," if len(candidates) > _MAX_QUOTED_CLAIMS else ""
        prefix = " and" if paragraph else f" {opening}{examples}"
        paragraph += [f"{prefix} “{claim['claim']}” (", Link(claim["id"], claim["anchor"]), ")"]
    return [*paragraph, "."] if paragraph else []


def _format_methods(suite: Suite) -> str:
    return _format_names([str(method["label"]) for _, method in suite.list_entries("methods")], "method")


def _format_datasets(suite: Suite) -> str:
    return _format_names([name for name, _ in suite.list_entries("datasets")], "data set")


def _format_names(names: list[str], noun: str) -> str:
    return join_names(names) if 0 < len(names) <= _MAX_LISTED_NAMES else format_count(len(names), noun)
