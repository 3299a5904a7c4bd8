"""The schema of manifest.json, and its serialisation. docs/stored-formats.md describes each key."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from leaffit.data.dataset import Task
from leaffit.errors import UserError
from leaffit.store.files import complete_pending_write
from leaffit.store.layout import MANIFEST_FILENAME
from leaffit.store.provenance import Provenance

FORMAT_VERSION = 1
RunName = tuple[str, str, str]


class MethodEntry(TypedDict):
    """A method's config, before any setting is applied."""

    label: str
    mark: str | None
    code: str
    parameters: dict[str, Any]
    tune: dict[str, Any]


class DataSummary(TypedDict):
    """The fingerprint and shape of loaded data."""

    fingerprint: str
    rows: int
    columns: int


class DatasetEntry(DataSummary):
    """A data set, as its first run loaded it."""

    task: Task
    labels: list[str]
    notes: list[str]
    source: dict[str, Any]


class RunEntry(DataSummary):
    """One method on one data set at one setting. Older files lack `command` and `started`."""

    dataset: str
    method: str
    setting: str
    values: dict[str, Any]
    changes: dict[str, Any]
    arguments: dict[str, Any]
    protocol: dict[str, Any]
    jobs: int
    train_rows: float
    test_rows: float
    key: str
    command: NotRequired[str]
    started: NotRequired[str | None]


class SweepEntry(TypedDict):
    """The config keys that a sweep varies. A search adds its number of trials, and the pruned ones."""

    parameters: list[str]
    trials: NotRequired[int]
    pruned: NotRequired[list[RunEntry]]


class Manifest(TypedDict):
    """The content of manifest.json. `write_results` adds `format` and `provenance`."""

    format: NotRequired[int]
    experiment: str
    title: str
    suite: str
    overrides: list[str]
    command: NotRequired[str]
    methods: dict[str, MethodEntry]
    datasets: dict[str, DatasetEntry]
    skipped: dict[str, str]
    skipped_datasets: NotRequired[dict[str, str]]
    sweep: SweepEntry | None
    provenance: NotRequired[Provenance]
    runs: list[RunEntry]


def get_run_name(run: RunEntry) -> RunName:
    """Return `(dataset, method, setting)`, which is unique within a result directory."""
    return run["dataset"], run["method"], run["setting"]


def resolve_config(run: RunEntry, manifest: Manifest) -> dict[str, Any]:
    """Return the method, data set and protocol configs of `run`."""
    method, source = manifest["methods"][run["method"]], manifest["datasets"][run["dataset"]]["source"]
    return {
        "method": method["parameters"] | {"tune": method["tune"]} | run["changes"],
        "dataset": source | run["arguments"],
        "protocol": run["protocol"],
    }


def find_changed_datasets(manifest: Manifest, fingerprints: dict[RunName, str]) -> list[str]:
    """Return the data sets whose values in `manifest` differ from the planned runs' `fingerprints`."""
    stored = {get_run_name(run): run["fingerprint"] for run in manifest["runs"]}
    changed = {name[0] for name in stored.keys() & fingerprints.keys() if stored[name] != fingerprints[name]}
    # An edited config may rename every run, so also compare by data set.
    stored_sets, planned_sets = _group_by_dataset(stored.items()), _group_by_dataset(fingerprints.items())
    shared = stored_sets.keys() & planned_sets.keys()
    return sorted(changed | {name for name in shared if stored_sets[name].isdisjoint(planned_sets[name])})


def read_manifest(directory: Path) -> Manifest:
    """Read the manifest of the result directory `directory`.

    Raises
    ------
    UserError
        If it is missing, damaged or of another format version.
    """
    complete_pending_write(directory)
    path = directory / MANIFEST_FILENAME
    try:
        manifest = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"{directory} holds no results; run the experiment first") from None
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}); run the experiment again") from None
    version = manifest.get("format") if isinstance(manifest, dict) else None
    if version != FORMAT_VERSION:
        raise UserError(
            f"{path} has format {version} and this leaffit reads format {FORMAT_VERSION}; "
            "run the experiment again, or use the version that wrote it"
        )
    return manifest


def format_manifest(manifest: Manifest, provenance: Provenance | None) -> str:
    """Return indented JSON with one line per run, which keeps large plans short and diffs readable."""
    header = {"format": FORMAT_VERSION, **manifest, "provenance": provenance}
    del header["runs"]
    header_text = json.dumps(header, indent=1, ensure_ascii=False)
    runs_text = ",\n".join(f"  {json.dumps(run, ensure_ascii=False)}" for run in manifest["runs"])
    return f'{header_text[:-2]},\n "runs": [\n{runs_text}\n ]\n}}\n'


def _group_by_dataset(fingerprints: Iterable[tuple[RunName, str]]) -> dict[str, set[str]]:
    groups = defaultdict(set)
    for (dataset, _, _), fingerprint in fingerprints:
        groups[dataset].add(fingerprint)
    return groups
