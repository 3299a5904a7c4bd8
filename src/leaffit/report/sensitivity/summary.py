"""Reads and writes sensitivity.csv and sensitivity.json, as docs/robustness.md describes them."""

import csv
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TypedDict

from leaffit.errors import UserError
from leaffit.report.builders.claim_record import ClaimRecord
from leaffit.report.tables import to_csv
from leaffit.store.files import complete_pending_write, write_files_atomically
from leaffit.store.layout import PAPER_SUITE

ROBUSTNESS_SUITE = "robustness"
TABLE_FILENAME, METADATA_FILENAME, FIGURE_STEM = "sensitivity.csv", "sensitivity.json", "sensitivity"
DESIGN_FACTOR, LEAVE_OUT_FACTOR, RULE_FACTOR = "design", "leave_out", "rule"


class SensitivityRow(NamedTuple):
    """One claim's verdict in one variant. `effect`, `low` and `high` are formatted numbers, or empty."""

    id: str
    factor: str
    value: str
    verdict: str
    effect: str
    low: str
    high: str

    @classmethod
    def from_claim(cls, claim: ClaimRecord, factor: str, value: str) -> Self:
        """Return the row of `claim`, as judged in the variant `factor`=`value`."""
        return cls(claim["id"], factor, value, claim["verdict"], claim["effect"], claim["low"], claim["high"])


class SensitivityMetadata(TypedDict):
    """The content of sensitivity.json.

    `claims` maps an id to its verdict and effect in the base suite, `designs` a name to its overrides,
    and `factors` a factor and value to their config.
    """

    claims: dict[str, tuple[str, str]]
    designs: dict[str, list[str]]
    factors: dict[str, dict[str, dict[str, Any]]]


@dataclass(frozen=True)
class SensitivitySummary:
    """What a suite's pages show of a sensitivity analysis.

    Attributes
    ----------
    agreement : dict
        Claim id -> (number of variants with the suite's verdict, number of variants).
    figure : pathlib.Path
        The PNG file of claims against factors.
    caption : str
        The figure's caption, as plain text.
    """

    agreement: dict[str, tuple[int, int]]
    figure: Path
    caption: str


def write_analysis(directory: Path, rows: Iterable[SensitivityRow], metadata: SensitivityMetadata) -> None:
    """Write both files into `directory`, as one transaction."""
    records = ([*row[:4], *(float(number) if number else "" for number in row[4:])] for row in rows)
    contents = {
        TABLE_FILENAME: to_csv([SensitivityRow._fields, *records]),
        METADATA_FILENAME: json.dumps(metadata, indent=1, ensure_ascii=False) + "\n",
    }
    write_files_atomically(directory, {name: text.encode() for name, text in contents.items()})


def read_analysis(directory: Path) -> tuple[list[SensitivityRow], SensitivityMetadata]:
    """Read what `write_analysis` wrote; raise UserError if a file is missing or damaged."""
    complete_pending_write(directory)
    try:
        stored = json.loads((directory / METADATA_FILENAME).read_bytes())
        with (directory / TABLE_FILENAME).open(encoding="utf-8", newline="") as file:
            _, *records = csv.reader(file)
        rows = [SensitivityRow(*(text.removeprefix("'") for text in record)) for record in records]
        claims = {claim_id: (verdict, effect) for claim_id, (verdict, effect) in stored["claims"].items()}
        return rows, {"claims": claims, "designs": stored["designs"], "factors": stored["factors"]}
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"cannot read the sensitivity analysis in {directory} ({error}); "
            "rebuild it with `leaffit reproduce` and its suite"
        ) from None


def count_agreement(rows: Iterable[SensitivityRow], claim_id: str, verdict: str) -> tuple[int, int]:
    """Return how many of the rows of `claim_id` have `verdict`, and how many rows it has."""
    verdicts = [row.verdict for row in rows if row.id == claim_id]
    return verdicts.count(verdict), len(verdicts)


def read_sensitivity(suite_directory: Path, claims: Iterable[Mapping[str, Any]]) -> SensitivitySummary | None:
    """Summarise the sensitivity analysis of a suite.

    Parameters
    ----------
    suite_directory : pathlib.Path
        The paper suite's analysis is in its sibling ``robustness``, and any other suite's in itself.
    claims : iterable of dict
        The suite's claim records. One whose verdict or effect differs from the analysed one gets no count.

    Returns
    -------
    SensitivitySummary or None
        None if the suite has no analysis.
    """
    is_paper = suite_directory.name == PAPER_SUITE
    directory = suite_directory.with_name(ROBUSTNESS_SUITE) if is_paper else suite_directory
    figure = directory / f"{FIGURE_STEM}.png"
    if not figure.is_file():
        return None
    rows, metadata = read_analysis(directory)
    counts = {
        claim["id"]: count_agreement(rows, claim["id"], claim["verdict"])
        for claim in claims
        if metadata["claims"].get(claim["id"]) == (claim["verdict"], claim["effect"])
    }
    agreement = {claim_id: count for claim_id, count in counts.items() if count[1]}
    return SensitivitySummary(agreement, figure, _format_caption(metadata))


def _format_caption(metadata: SensitivityMetadata) -> str:
    caption = (
        "Variants that give the same verdict, of those that change the claim's scores or rule. "
        "A cell is empty if its factor has no such variant."
    )
    reductions = [f"{name}: {' '.join(texts)}" for name, texts in metadata["designs"].items() if texts]
    if reductions:
        caption += (
            f" Refitted variants use reduced designs, and the column “{DESIGN_FACTOR}” shows the reduction "
            f"alone ({'; '.join(reductions)})."
        )
    return caption
