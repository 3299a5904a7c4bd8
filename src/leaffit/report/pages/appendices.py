"""The tables that end a suite's pages: provenance, data sets, methods and incomplete runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from leaffit.report.pages.contents import Suite

Cells = list[list[tuple[str, bool]]]


def build_appendices(suite: Suite) -> dict[str, Cells]:
    """Return each table by name, in the format of `Table.cells`."""
    experiments_by_provenance: dict[str, list[str]] = {}
    for experiment in suite.experiments:
        provenance = _format_mapping(experiment["manifest"]["provenance"])
        experiments_by_provenance.setdefault(provenance, []).append(experiment["name"])
    return {
        "provenance": _make_cells(
            ["experiment", "provenance"],
            ([", ".join(names), provenance] for provenance, names in experiments_by_provenance.items()),
        ),
        "datasets": _make_cells(["data set", "rows", "fingerprint", "notes"], _iter_dataset_rows(suite)),
        "methods": _make_cells(
            ["method", "label", "mark"],
            ([name, method["label"], method["mark"] or ""] for name, method in suite.list_entries("methods")),
        ),
        "incomplete_runs": _make_cells(
            ["experiment", "data set", "method", "setting", "finished", "cause"],
            ([experiment["name"], *run] for experiment in suite.experiments for run in experiment["holes"]),
        ),
    }


def _make_cells(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Cells:
    unique_rows = dict.fromkeys(tuple(map(str, row)) for row in rows)
    return [[(text, False) for text in row] for row in (header, *unique_rows)]


def _iter_dataset_rows(suite: Suite) -> Iterator[list]:
    """Where one name stands for different values, each row names its experiment."""
    versions = {(name, dataset["fingerprint"]) for name, dataset in suite.list_entries("datasets")}
    version_counts = Counter(name for name, _ in versions)
    for experiment in suite.experiments:
        for name, dataset in experiment["manifest"]["datasets"].items():
            displayed_name = f"{name}, in {experiment['name']}" if version_counts[name] > 1 else name
            notes = " ".join(f"{note.removesuffix('.')}." for note in dataset["notes"])
            yield [displayed_name, dataset["rows"], dataset["fingerprint"], notes]


def _format_mapping(mapping: dict) -> str:
    return "; ".join(
        f"{key}: {f'({_format_mapping(value)})' if isinstance(value, dict) else value}"
        for key, value in mapping.items()
    )
