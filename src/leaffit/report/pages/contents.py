"""The experiments and claims of a suite, read from each report.json and manifest.json."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from leaffit.errors import UserError
from leaffit.report.sensitivity.summary import SensitivitySummary, read_sensitivity
from leaffit.store.layout import ADHOC, DEMO_SUITE, PAPER_SUITE, get_base_suite_name
from leaffit.store.report_file import REPORT_FILENAME, read_report
from leaffit.store.results import read_manifest

_REQUIRED_KEYS = ("about", "claims", "notes", "tables", "figures", "holes")
# Keys that a report.json of format 1 may lack.
_CLAIM_DEFAULTS = {
    "no_effect": "",
    "claimed": [None, None],
    "earlier_verdict": "",
    "tables": [],
    "figures": [],
}

Record = dict[str, Any]


class Source(NamedTuple):
    """The origin of a group of claims. `qualifier` follows "claims" in a sentence."""

    id_prefix: str
    title: str
    qualifier: str


DISSERTATION = Source("D", "The dissertation's claims", "from the dissertation")
TEACHING_TEXTS = Source("T", "The teaching texts' claims", "from the teaching texts")
USER_SOURCE = Source("", "Claims", "tested")


@dataclass(frozen=True)
class Suite:
    """The reports under one directory.

    Attributes
    ----------
    name : str
        The directory's name.
    base_name : str
        The suite that was run, without the suffixes for overrides and data versions.
    experiments : list of dict
        Each report.json, with `name`, `path`, `anchor` and `manifest`.
    claims : list of dict
        Every claim record, with `experiment`, `suite`, `anchor`, `source` and `agreement`.
    sensitivity : SensitivitySummary or None
        The sensitivity analysis of the claims, if there is one.
    """

    name: str
    base_name: str
    experiments: list[Record]
    claims: list[Record]
    sensitivity: SensitivitySummary | None

    @property
    def is_reproduction(self) -> bool:
        """Whether it runs the builtin experiments that reproduce the sources."""
        return self.base_name in (PAPER_SUITE, DEMO_SUITE)

    @property
    def is_demo(self) -> bool:
        return self.base_name == DEMO_SUITE

    @property
    def is_adhoc(self) -> bool:
        return self.base_name == ADHOC

    def group_claims(self) -> dict[Source, list[Record]]:
        """Return the claims of each source that has any."""
        groups = {
            source: [claim for claim in self.claims if claim["source"] == source]
            for source in (DISSERTATION, TEACHING_TEXTS, USER_SOURCE)
        }
        return {source: claims for source, claims in groups.items() if claims}

    def list_entries(self, key: str) -> list[tuple[str, Record]]:
        """Return the (name, entry) pairs under "methods" or "datasets" of every manifest."""
        return [entry for experiment in self.experiments for entry in experiment["manifest"][key].items()]


def read_suite(directory: Path) -> Suite:
    """Read the experiments under `directory`, or `directory` itself if it is one.

    Raises
    ------
    UserError
        If there is no report.json, or one is corrupt.
    """
    directories = (
        [directory]
        if (directory / REPORT_FILENAME).is_file()
        else sorted(path.parent for path in directory.glob(f"*/{REPORT_FILENAME}"))
    )
    if not directories:
        raise UserError(f"no results under {directory}: run `leaffit reproduce` or `leaffit run` first")
    experiments = sorted(
        (_read_experiment(path, directory) for path in directories), key=_get_experiment_sort_key
    )
    claims = [claim for experiment in experiments for claim in experiment["claims"]]
    claims.sort(key=lambda claim: get_natural_sort_key(claim["id"]))
    base_name = get_base_suite_name(experiments[0]["manifest"]["suite"])
    sensitivity = read_sensitivity(directory.resolve(), claims)
    suite = Suite(directory.resolve().name, base_name, experiments, claims, sensitivity)
    for claim in claims:
        claim.update(suite=suite.name, source=_get_source(claim["id"], suite.is_reproduction))
        claim["agreement"] = sensitivity.agreement.get(claim["id"]) if sensitivity else None
    return suite


def make_anchor(*names: str) -> str:
    """Join `names` into a fragment identifier that needs no escaping in HTML, Markdown or a URL.

    Examples
    --------
    >>> make_anchor("my study", "claim", "R1")
    'my.20study--claim--r1'
    """
    return re.sub(r"[^a-z0-9_-]", lambda match: f".{ord(match[0]):x}", "--".join(names).lower())


def _read_experiment(directory: Path, suite_directory: Path) -> Record:
    name = directory.resolve().name
    try:
        stored = read_report(directory)
        experiment = {key: stored[key] for key in _REQUIRED_KEYS} | {"findings": stored.get("findings", [])}
        experiment["claims"] = [_complete_claim(claim, name) for claim in experiment["claims"]]
        for kind in ("tables", "figures"):
            _link_outputs(experiment, name, kind)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{directory / REPORT_FILENAME} is corrupt ({error!r}); rebuild it with `leaffit report`"
        ) from None
    return experiment | {
        "name": name,
        "anchor": make_anchor(name),
        "path": directory.relative_to(suite_directory).as_posix(),
        "manifest": read_manifest(directory),
    }


def _complete_claim(claim: Record, experiment_name: str) -> Record:
    return (
        _CLAIM_DEFAULTS
        | {"summary": claim["evidence"].partition("\n")[0]}
        | claim
        | {"experiment": experiment_name, "anchor": make_anchor(experiment_name, "claim", claim["id"])}
    )


def _link_outputs(experiment: Record, experiment_name: str, kind: str) -> None:
    """Give each table or figure its `anchor` and `claims`, and replace the claims' names by the outputs."""
    for output in experiment[kind]:
        output["anchor"] = make_anchor(experiment_name, kind, output["name"])
        output["claims"] = [claim for claim in experiment["claims"] if output["name"] in claim[kind]]
    outputs = {output["name"]: output for output in experiment[kind]}
    for claim in experiment["claims"]:
        claim[kind] = [outputs[name] for name in claim[kind] if name in outputs]


def _get_source(claim_id: str, is_reproduction: bool) -> Source:
    sources = (DISSERTATION, TEACHING_TEXTS) if is_reproduction else ()
    return next((source for source in sources if claim_id.startswith(source.id_prefix)), USER_SOURCE)


def get_natural_sort_key(text: str) -> list:
    """A sort key under which D2 comes before D10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def _get_experiment_sort_key(experiment: Record) -> tuple:
    """By first claim, and those that have none last."""
    ids = [get_natural_sort_key(claim["id"]) for claim in experiment["claims"]]
    return not ids, min(ids, default=[]), experiment["name"]
