"""Compares two result directories: their scores, their verdicts, and the inputs that produced them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leaffit.evaluation.config_paths import flatten_config
from leaffit.messages import format_values
from leaffit.store.manifest import Manifest, RunEntry, RunName, get_run_name, resolve_config
from leaffit.store.results import RUN_COLUMNS, SCORE_COLUMNS, Results

# scores.csv holds seven significant digits, so equal scores can differ by one unit of the last.
RELATIVE_TOLERANCE = 2e-6
# A score that is zero in exact arithmetic is rounding noise, which has no relative precision.
ABSOLUTE_TOLERANCE = 1e-12
_SCORE_KEY = [column for column in SCORE_COLUMNS if column != "value"]
_LIBRARIES_WITHOUT_EFFECT = ("hydra-core", "mlflow")


@dataclass(frozen=True)
class ScoreComparison:
    """The differences between the scores of two results, A and B.

    Attributes
    ----------
    shared_runs : list of RunName
        The runs that both have. Only their scores are compared.
    runs_only_in_a, runs_only_in_b : list of RunName
    score_count : int
        The number of scores compared.
    differences : pandas.DataFrame
        The scores that differ, largest first: the columns of scores.csv with `a`, `b` and
        `relative_difference` in place of `value`. A score that one side lacks is NaN there.
    likely_causes : list of str
        How the inputs of the differing runs differ.
    """

    shared_runs: list[RunName]
    runs_only_in_a: list[RunName]
    runs_only_in_b: list[RunName]
    score_count: int
    differences: pd.DataFrame
    likely_causes: list[str]


def compare_scores(a: Results, b: Results) -> ScoreComparison:
    """Compare the scores of the runs that `a` and `b` share. Timings are not compared."""
    runs_a, runs_b = _index_runs(a.manifest), _index_runs(b.manifest)
    shared_runs = [name for name in runs_a if name in runs_b]
    shared = pd.DataFrame(shared_runs, columns=RUN_COLUMNS, dtype="str")
    left, right = (
        results.scores.merge(shared).rename(columns={"value": side}) for side, results in (("a", a), ("b", b))
    )
    scores = left.merge(right, on=_SCORE_KEY, how="outer")
    is_equal = np.isclose(scores["a"], scores["b"], RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE, equal_nan=True)
    differences = scores[~is_equal].assign(
        relative_difference=lambda rows: (rows["b"] - rows["a"]).abs() / rows[["a", "b"]].abs().max(axis=1)
    )
    differing_runs = list(differences[RUN_COLUMNS].drop_duplicates().itertuples(index=False, name=None))
    return ScoreComparison(
        shared_runs,
        [name for name in runs_a if name not in runs_b],
        [name for name in runs_b if name not in runs_a],
        len(scores),
        differences.sort_values("relative_difference", ascending=False, kind="stable"),
        list(_iter_likely_causes(a, b, differing_runs)) if differing_runs else [],
    )


def _index_runs(manifest: Manifest) -> dict[RunName, RunEntry]:
    return {get_run_name(run): run for run in manifest["runs"]}


def _iter_likely_causes(a: Results, b: Results, names: list[RunName]) -> Iterator[str]:
    """Yield the recorded inputs that differ for the runs `names`, the most direct cause first."""
    runs_a, runs_b = _index_runs(a.manifest), _index_runs(b.manifest)
    pairs = [(runs_a[name], runs_b[name]) for name in names]
    for side, results in (("A", a), ("B", b)):
        if failure_count := len(results.failures.merge(pd.DataFrame(names, columns=RUN_COLUMNS))):
            yield f"failed jobs: {failure_count} in {side}"
    if datasets := sorted({old["dataset"] for old, new in pairs if old["fingerprint"] != new["fingerprint"]}):
        yield f"data: the values of {format_values(datasets)} differ"
    config_changes = dict.fromkeys(
        change
        for old, new in pairs
        for change in _describe_changes(_get_config(a.manifest, old), _get_config(b.manifest, new))
    )
    if config_changes:
        has_overrides = sorted(a.manifest["overrides"]) != sorted(b.manifest["overrides"])
        yield f"{'overrides' if has_overrides else 'configs'}: {', '.join(list(config_changes)[:8])}"
    if version_changes := _describe_changes(_get_versions(a.manifest), _get_versions(b.manifest)):
        yield f"library versions: {', '.join(version_changes)}"
    methods = sorted({run["method"] for run, _ in pairs})
    methods_a, methods_b = a.manifest["methods"], b.manifest["methods"]
    provenance_a, provenance_b = a.manifest["provenance"], b.manifest["provenance"]
    commits = (
        ""
        if provenance_a["commit"] == provenance_b["commit"]
        else f"{provenance_a['commit']} -> {provenance_b['commit']}"
    )
    if changed := [name for name in methods if methods_a[name]["code"] != methods_b[name]["code"]]:
        suffix = f" (commit {commits})" if commits else ""
        yield f"code: the source of {format_values(changed)}, or a library that it imports{suffix}"
    elif not (datasets or config_changes) and any(old["key"] != new["key"] for old, new in pairs):
        yield "code: the evaluation code, a column's dtype, or a file that a parameter names"
    if (provenance_a["platform"], provenance_a["cpu"]) != (provenance_b["platform"], provenance_b["cpu"]):
        machines = (
            f"{provenance['platform']}, {provenance['cpu']}" for provenance in (provenance_a, provenance_b)
        )
        yield f"hardware: {' -> '.join(machines)}"


def _get_config(manifest: Manifest, run: RunEntry) -> dict[str, Any]:
    config = flatten_config(resolve_config(run, manifest))
    return {key: value for key, value in config.items() if value not in (None, {}, [])}


def _get_versions(manifest: Manifest) -> dict[str, str]:
    provenance = manifest["provenance"]
    versions = {"python": provenance["python"]} | provenance["libraries"]
    return {name: version for name, version in versions.items() if name not in _LIBRARIES_WITHOUT_EFFECT}


def _describe_changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [
        f"{key} {old.get(key, 'unset')} -> {new.get(key, 'unset')}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]
