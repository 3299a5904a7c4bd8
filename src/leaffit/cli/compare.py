"""`leaffit compare A B`, and the same summary for a rerun against the committed paper results."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from leaffit.errors import UserError
from leaffit.messages import format_count, format_values
from leaffit.store.committed import CommittedResults
from leaffit.store.comparison import ScoreComparison, compare_scores
from leaffit.store.layout import MANIFEST_FILENAME
from leaffit.store.manifest import RunName
from leaffit.store.provenance import get_provenance
from leaffit.store.report_file import read_verdicts
from leaffit.store.results import POOLED_FOLD, RUN_COLUMNS, Results, read_results, round_results

_MAX_PRINTED_RUNS = 10


def compare_directories(path_a: Path, path_b: Path) -> bool:
    """Print how two result directories, or two suites, differ; return whether their scores agree."""
    directories_a, directories_b = _find_result_directories(path_a), _find_result_directories(path_b)
    if _is_result_directory(path_a) and _is_result_directory(path_b):
        pairs = {path_a.resolve().name: (path_a, path_b)}
    else:
        pairs = {
            name: (path, directories_b[name]) for name, path in directories_a.items() if name in directories_b
        }
    comparisons = {name: compare_scores(read_results(a), read_results(b)) for name, (a, b) in pairs.items()}
    if not any(comparison.shared_runs for comparison in comparisons.values()):
        raise UserError(f"{path_a} and {path_b} share no run (data set, method and setting) to compare")
    print(f"A: {path_a}\nB: {path_b}")
    for name, (a, b) in pairs.items():
        print(f"\n{name}: {_format_comparison(comparisons[name], read_verdicts(a), read_verdicts(b))}")
    if not (_is_result_directory(path_a) or _is_result_directory(path_b)):
        for side, directories in (("A", directories_a), ("B", directories_b)):
            if unpaired := [name for name in directories if name not in pairs]:
                print(f"\nOnly in {side}, so not compared: {', '.join(unpaired)}")
    return all(comparison.differences.empty for comparison in comparisons.values())


def print_agreement(committed: CommittedResults, results: Results, verdicts: dict[str, str]) -> None:
    """Print whether the `results` of a paper experiment agree with its `committed` ones."""
    manifest = results.manifest.copy()
    manifest.setdefault("provenance", get_provenance())
    comparison = compare_scores(committed.results, replace(round_results(results), manifest=manifest))
    summary = _format_comparison(comparison, committed.verdicts, verdicts)
    print(f"{manifest['experiment']}, committed results (A) against this run (B): {summary}")


def _format_comparison(
    comparison: ScoreComparison, verdicts_a: dict[str, str], verdicts_b: dict[str, str]
) -> str:
    """Return a one-line result, followed by indented details."""
    differences = comparison.differences
    if not comparison.shared_runs:
        headline = "no run in common"
    elif differences.empty:
        headline = f"all {format_count(comparison.score_count, 'score')} agree"
    else:
        run_count = len(differences[RUN_COLUMNS].drop_duplicates())
        headline = (
            f"{len(differences):,} of {format_count(comparison.score_count, 'score')} differ, "
            f"in {run_count:,} of {format_count(len(comparison.shared_runs), 'run')}"
        )
    return "\n  ".join([headline, *_iter_details(comparison, verdicts_a, verdicts_b)])


def _iter_details(
    comparison: ScoreComparison, verdicts_a: dict[str, str], verdicts_b: dict[str, str]
) -> Iterator[str]:
    if not comparison.differences.empty:
        yield from _format_largest_differences(comparison.differences).splitlines()
        for cause in comparison.likely_causes or ["none is recorded; is the method seeded?"]:
            yield f"Likely cause: {cause}"
    shared_claims = [claim for claim in verdicts_a if claim in verdicts_b]
    changed_claims = [claim for claim in shared_claims if verdicts_a[claim] != verdicts_b[claim]]
    for claim in changed_claims:
        yield f"Verdict changed: {claim} {verdicts_a[claim]} -> {verdicts_b[claim]}"
    if shared_claims and not changed_claims:
        yield "No verdict changed."
    for side, runs in (("A", comparison.runs_only_in_a), ("B", comparison.runs_only_in_b)):
        if runs:
            yield f"{format_count(len(runs), 'run')} only in {side}, so not compared: {_format_runs(runs)}"


def _format_largest_differences(differences: pd.DataFrame) -> str:
    """One row per run: its largest difference among the pooled overall scores, or else among all."""
    is_overall = (
        (differences["fold"] == POOLED_FOLD) & (differences["label"] == "") & differences["step"].isna()
    )
    rows = pd.concat([differences[is_overall], differences[~is_overall]]).drop_duplicates(RUN_COLUMNS)
    rows = rows.sort_values("relative_difference", ascending=False, kind="stable")
    table = rows[[*RUN_COLUMNS, "metric", "label"]].assign(
        fold=rows["fold"].astype(str).replace(str(POOLED_FOLD), "pooled"),
        A=rows["a"],
        B=rows["b"],
        difference=rows["relative_difference"].map(lambda value: f"{100 * value:.2g}%", na_action="ignore"),
    )
    table = table.loc[:, (table != "").any()].head(_MAX_PRINTED_RUNS)
    text = table.to_string(index=False, float_format="{:.7g}".format, na_rep="missing")
    omitted_count = len(rows) - len(table)
    return f"{text}\nand {format_count(omitted_count, 'more run')}" if omitted_count else text


def _format_runs(runs: list[RunName]) -> str:
    return format_values(
        [" ".join(filter(None, (method, "on", dataset, setting))) for dataset, method, setting in runs], 3
    )


def _is_result_directory(path: Path) -> bool:
    return (path / MANIFEST_FILENAME).is_file()


def _find_result_directories(path: Path) -> dict[str, Path]:
    """Return name -> result directory, for a result directory or for a suite."""
    if _is_result_directory(path):
        return {path.resolve().name: path}
    manifests = sorted(path.glob(f"*/{MANIFEST_FILENAME}"))
    if not manifests:
        problem = "holds no results" if path.exists() else "does not exist"
        raise UserError(
            f"{path} {problem}; give a result directory or a suite, such "
            "as results/paper/peers or results/paper"
        )
    return {manifest.parent.name: manifest.parent for manifest in manifests}
