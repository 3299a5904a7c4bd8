"""Selects the terms of glossary.toml that a report uses, and links them from its text."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from leaffit.report.pages.contents import Suite, make_anchor
from leaffit.report.pages.overview import Link, Paragraph

_GLOSSARY_PATH = Path(__file__).with_name("glossary.toml")
_METHOD_SECTIONS = ("Trees and linear regressors", "Text methods")


class Term(NamedTuple):
    """A glossary entry. `pattern` matches its occurrences in text."""

    name: str
    definition: str
    anchor: str
    pattern: re.Pattern[str]


def select_terms(suite: Suite) -> dict[str, list[Term]]:
    """Return the terms that occur in `suite`, by section."""
    page_text = " ".join(_iter_page_text(suite))
    methods = [method for _, method in suite.list_entries("methods")]
    # A user's own "LR" or "NB" need not mean what leaffit's does.
    builtin_labels = " ".join(
        str(method["label"]) for method in methods if method["parameters"]["_target_"].startswith("leaffit.")
    )
    texts = dict.fromkeys(_METHOD_SECTIONS, page_text if suite.is_reproduction else builtin_labels)
    texts["Marks"] = " ".join(method["mark"] or "" for method in methods)
    glossary = {}
    for section, entries in tomllib.loads(_GLOSSARY_PATH.read_text("utf-8")).items():
        terms = [_create_term(name, entry) for name, entry in entries.items()]
        if section == "Verdicts":
            glossary[section] = terms if suite.claims else []
        else:
            glossary[section] = [term for term in terms if term.pattern.search(texts.get(section, page_text))]
    return {section: terms for section, terms in glossary.items() if terms}


def link_terms(text: str, glossary: dict[str, list[Term]]) -> Paragraph:
    """Split `text` into plain parts, and a link for the first occurrence of each method's term."""
    terms = [term for section in _METHOD_SECTIONS for term in glossary.get(section, [])]
    matches = [(match.span(), term.anchor) for term in terms if (match := term.pattern.search(text))]
    parts: Paragraph = []
    position = 0
    for (start, end), anchor in sorted(matches):
        if start >= position:
            parts += [text[position:start], Link(text[start:end], anchor)]
            position = end
    return [*parts, text[position:]]


def _create_term(name: str, entry: str | dict[str, str]) -> Term:
    entry = {"definition": entry} if isinstance(entry, str) else entry
    # An underscore separates words too, so that tree_plr contains plr.
    pattern = re.compile(rf"(?<![^\W_])(?:{entry.get('pattern', re.escape(name))})(?![^\W_])")
    return Term(name, entry["definition"], make_anchor("term", name), pattern)


def _iter_page_text(suite: Suite) -> Iterator[str]:
    for claim in suite.claims:
        yield from (claim[key] for key in ("claim", "summary", "evidence", "rule", "measure"))
    for experiment in suite.experiments:
        yield from (experiment["about"], *experiment["notes"], *experiment["findings"])
        yield from (output["caption"] for output in (*experiment["tables"], *experiment["figures"]))
        for table in experiment["tables"]:
            header, *rows = table["cells"]
            yield from (text for text, _ in (*header, *(row[0] for row in rows)))
