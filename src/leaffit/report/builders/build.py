"""Builds reports from stored scores, and skips those that are current. Nothing is fitted."""

import argparse
import hashlib
import json
import runpy
import sys
from pathlib import Path

from leaffit import report as report_package
from leaffit.errors import UserError
from leaffit.messages import collapse_whitespace
from leaffit.store.files import hash_json, write_atomically
from leaffit.store.layout import PAPER_SUITE
from leaffit.store.report_file import REPORT_FILENAME, read_report
from leaffit.store.results import read_manifest, read_results
from leaffit.store.sources import (
    ModuleSource,
    collect_sources,
    get_library_versions,
    is_user_module,
    read_source,
)

REPORT_PACKAGE_DIRECTORY = Path(report_package.__file__).parent
DEFAULT_SCRIPT = REPORT_PACKAGE_DIRECTORY / "builders" / "default.py"
CHECKSUM_FILENAME = ".report-stamp"
OUTPUT_SUFFIXES = {"tables": ("md", "csv", "tex"), "figures": ("png", "pdf")}


def is_report_current(script: Path | None, result_directory: Path) -> bool:
    """Whether the stored report matches its scores, its code and its own output files."""
    checksum_file = result_directory / CHECKSUM_FILENAME
    return checksum_file.is_file() and checksum_file.read_bytes() == _compute_checksum(
        _hash_code(script or DEFAULT_SCRIPT), result_directory
    )


def build_experiment_report(script: Path | None, result_directory: Path) -> None:
    """Run the script's `build(report)` on the results in `result_directory`; None is the default script.

    Writes tables/, figures/ and report.json, which lists them with the verdicts.
    """
    if is_report_current(script, result_directory):
        return
    script = script or DEFAULT_SCRIPT
    # Imported lazily, because they load matplotlib.
    from leaffit.report.builders.run_status import list_incomplete_runs
    from leaffit.report.report import Report

    code_digest = _hash_code(script)  # Before the script runs, so that an edit meanwhile is not recorded.
    previous_outputs = _list_outputs(result_directory)
    results = read_results(result_directory)
    report = Report(results, result_directory)
    user_modules = set(filter(is_user_module, _collect_script_sources(script))) - set(sys.modules)
    try:
        namespace = runpy.run_path(str(script))
        if "build" not in namespace:
            raise UserError(f"{script} defines no build(report): add that function, or remove the script")
        namespace["build"](report)
    finally:
        for module_name in user_modules:  # The next report in this process must import their current source.
            sys.modules.pop(module_name, None)
    description = collapse_whitespace((namespace["__doc__"] or "").split("\n\n")[0])
    contents = {"about": description, **report.contents, "holes": list_incomplete_runs(results)}
    write_atomically(
        result_directory / REPORT_FILENAME, (json.dumps(contents, ensure_ascii=False) + "\n").encode()
    )
    for stale_output in set(previous_outputs) - set(_list_outputs(result_directory)):
        stale_output.unlink(missing_ok=True)
    write_atomically(result_directory / CHECKSUM_FILENAME, _compute_checksum(code_digest, result_directory))


def run_script_cli(script: str, suite: str = PAPER_SUITE) -> None:
    """The command line of an experiment's script: `python experiments/NAME.py [DIRECTORY]`."""
    path = Path(script)
    parser = argparse.ArgumentParser(description=f"Render the report of {path.stem} from its stored scores.")
    parser.add_argument("directory", nargs="?", type=Path, default=Path("results", suite, path.stem))
    result_directory = parser.parse_args().directory
    try:
        build_experiment_report(path, result_directory)
    except UserError as error:
        parser.exit(1, f"{error}\n")
    for claim in read_report(result_directory)["claims"]:
        print(f"{claim['id']}: {claim['verdict']}. {claim['evidence']}")
    print(f"Tables and figures are in {result_directory}")


def _list_outputs(result_directory: Path) -> list[Path]:
    """List the tables and figures of the last build. Other files belong to the user."""
    try:
        contents = read_report(result_directory)
        return [
            result_directory / kind / f"{Path(entry['name']).name}.{suffix}"
            for kind, suffixes in OUTPUT_SUFFIXES.items()
            for entry in contents[kind]
            for suffix in suffixes
        ]
    except (KeyError, TypeError):  # A missing or corrupt report.json is rebuilt.
        return []


def _collect_script_sources(script: Path) -> dict[str, ModuleSource]:
    """Return the script, every module of the report package, and their transitive imports."""
    source = read_source(script, "__main__")
    report_modules = [
        ".".join((report_package.__name__, *path.relative_to(REPORT_PACKAGE_DIRECTORY).with_suffix("").parts))
        for path in REPORT_PACKAGE_DIRECTORY.rglob("*.py")
    ]
    return {"__main__": source} | collect_sources([*source.imports, *report_modules])


def _hash_code(script: Path) -> str:
    """Hash sources verbatim, since a report can print docstrings and messages, and library versions."""
    sources = _collect_script_sources(script)
    checksums = {name: hashlib.sha256(source.content).hexdigest() for name, source in sources.items()}
    return hash_json(checksums, get_library_versions((), sources))


def _compute_checksum(code_digest: str, result_directory: Path) -> bytes:
    """Hash a report's inputs and outputs, so that a deleted or edited table is rebuilt."""
    manifest = {key: value for key, value in read_manifest(result_directory).items() if key != "provenance"}
    checksum = hashlib.sha256(json.dumps([manifest, code_digest]).encode())
    for path in (
        *sorted(result_directory.glob("*.csv")),
        result_directory / REPORT_FILENAME,
        *_list_outputs(result_directory),
    ):
        checksum.update(hashlib.sha256(path.read_bytes() if path.is_file() else b"").digest())
    return checksum.hexdigest().encode()
