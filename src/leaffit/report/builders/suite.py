"""Gather the reports of a suite's experiments into claims.csv, README.md and index.html."""

import base64
import json
import os
import re
import struct
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from leaffit.messages import collapse_whitespace, format_count
from leaffit.report.pages import effects, glossary, overview
from leaffit.report.pages.appendices import build_appendices
from leaffit.report.pages.contents import Record, Suite, make_anchor, read_suite
from leaffit.report.pages.overrides import list_overrides
from leaffit.report.rendering.escape import escape_markdown
from leaffit.report.source_items import format_source_item, list_source_items
from leaffit.report.tables import to_csv, to_markdown
from leaffit.store.files import write_atomically

PAPER_FINGERPRINTS = Path(__file__).with_name("paper_fingerprints.json")
EFFECT_PLOT_FILENAME = "effects.svg"
NUMERIC_COLUMNS = ("effect", "low", "high", "no_effect")
CLAIM_COLUMNS = (
    *("id", "verdict", "evidence", "claim", "measure", "effect", "low", "high"),
    *("rule", "reconstructed", "experiment", "suite"),
    *("summary", "no_effect", "earlier_verdict"),
)
_PNG_SIZE_OFFSET = 16


class _Image(NamedTuple):
    url: str
    width: int
    height: int


def build_suite(directory: Path) -> None:
    """Write the pages for the experiments under `directory`, or for `directory` if it is one."""
    suite = read_suite(directory)
    rows = ([_get_csv_value(claim, column) for column in CLAIM_COLUMNS] for claim in suite.claims)
    write_atomically(directory / "claims.csv", to_csv([CLAIM_COLUMNS, *rows]).encode())
    templates = _create_template_environment(_build_context(suite, directory))
    filenames = ["README.md", "index.html"]
    if templates.globals["effect_axis"]:
        filenames.append(EFFECT_PLOT_FILENAME)
    else:
        (directory / EFFECT_PLOT_FILENAME).unlink(missing_ok=True)
    for filename in filenames:
        write_atomically(directory / filename, templates.get_template(f"{filename}.j2").render().encode())


def _build_context(suite: Suite, directory: Path) -> dict[str, Any]:
    terms = glossary.select_terms(suite)
    return {
        "suite": suite,
        "title": overview.format_title(suite),
        "summary": overview.build_summary(suite),
        "notices": overview.list_notices(suite, json.loads(PAPER_FINGERPRINTS.read_bytes())),
        "overrides": list_overrides(suite),
        "effect_axis": effects.create_axis(suite.claims),
        "source_items": _link_source_items(suite) if suite.is_reproduction else [],
        "sensitivity_figure_path": suite.sensitivity
        and Path(os.path.relpath(suite.sensitivity.figure, directory.resolve())).as_posix(),
        "glossary": terms,
        "appendices": build_appendices(suite),
        "link_terms": partial(glossary.link_terms, glossary=terms),
        "read_image": partial(_read_image, directory),
    }


def _create_template_environment(context: dict[str, Any]) -> Environment:
    templates = Environment(
        loader=PackageLoader("leaffit.report"),
        autoescape=select_autoescape(["html.j2", "svg.j2"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(context)  # Imported macros see globals, but not the arguments of `render`.
    templates.filters.update(
        md=escape_markdown,
        md_paragraph=_format_markdown_paragraph,
        md_table=to_markdown,
        anchor=make_anchor,
        format_count=format_count,
        effect=effects.format_effect,
        claimed_range=effects.format_claimed_range,
        oriented=effects.orient_effect,
        source_item=format_source_item,
    )
    return templates


def _link_source_items(suite: Suite) -> list[dict[str, str]]:
    items = list_source_items(suite.experiments)
    for item in items:
        path = Path(item["path"])
        item["anchor"] = make_anchor(item["experiment"], path.parent.name, path.stem)
    return items


def _read_image(directory: Path, path: str) -> _Image:
    content = (directory / path).read_bytes()
    url = f"data:image/png;base64,{base64.b64encode(content).decode()}"
    return _Image(url, *struct.unpack_from(">II", content, _PNG_SIZE_OFFSET))


def _format_markdown_paragraph(paragraph: overview.Paragraph) -> str:
    def escape(text: str) -> str:
        # `escape_markdown` strips the spaces that separate one part from the next.
        return re.sub(r"\S(?:.*\S)?", lambda match: escape_markdown(match[0]), text, flags=re.DOTALL)

    return collapse_whitespace(
        "".join(
            escape(part) if isinstance(part, str) else f"[{escape(part.text)}](#{part.anchor})"
            for part in paragraph
        )
    )


def _get_csv_value(claim: Record, column: str) -> float | str:
    text = claim[column]
    return float(text) if text and column in NUMERIC_COLUMNS else collapse_whitespace(text)
