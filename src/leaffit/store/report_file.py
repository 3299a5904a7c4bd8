"""Reads report.json, which lists the claims, tables and figures of a result directory."""

import json
from pathlib import Path
from typing import Any

REPORT_FILENAME = "report.json"


def read_report(directory: Path) -> dict[str, Any]:
    """Return the report of `directory`; empty if it has none, as with report=false, or a corrupt one."""
    try:
        report = json.loads((directory / REPORT_FILENAME).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return report if isinstance(report, dict) else {}


def read_verdicts(directory: Path) -> dict[str, str]:
    """Return claim id -> verdict from the report of `directory`."""
    return {claim["id"]: claim["verdict"] for claim in read_report(directory).get("claims", [])}
