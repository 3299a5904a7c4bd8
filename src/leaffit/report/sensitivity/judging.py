"""Runs an experiment's script for its verdicts alone, and finds the claims that a variant can affect."""

import runpy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from leaffit.errors import UserError
from leaffit.report.builders.claim_record import ClaimRecord
from leaffit.report.report import Report
from leaffit.store.manifest import RunName
from leaffit.store.results import RUN_COLUMNS, Results

Claims = dict[str, ClaimRecord]


class _ClaimsOnlyReport(Report):
    """Records claims, and neither formats tables nor renders figures."""

    def table(self, *arguments: Any, **options: Any) -> None:
        pass

    @contextmanager
    def figure(
        self, name: str, caption: str, panels: int = 1, *arguments: Any, **options: Any
    ) -> Iterator[list[Axes]]:
        with rc_context({"text.parse_math": False}):
            figure = FigureCanvasAgg(Figure()).figure
            yield list(figure.subplots(1, max(panels, 1), squeeze=False)[0])


class ClaimEvaluator:
    """Judges results by an experiment's script.

    Parameters
    ----------
    script : pathlib.Path
        The file that defines ``build(report)``.
    """

    def __init__(self, script: Path) -> None:
        self._namespace = runpy.run_path(str(script))
        if "build" not in self._namespace:
            raise UserError(f"{script} defines no build(report): add that function, or remove the script")

    def judge_results(self, results: Results) -> Claims:
        """Return the script's claims on `results`, by id. Files that the script writes are discarded."""
        with TemporaryDirectory() as directory, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "No artists with labels")  # A variant omits some curves.
            report = _ClaimsOnlyReport(results, Path(directory))
            self._namespace["build"](report)
        return {claim["id"]: claim for claim in report.contents["claims"]}

    def judge_variant(self, reference: Results, reference_claims: Claims, variant: Results) -> Claims:
        """Return the claims on `variant`, for those of `reference_claims` that read a changed score.

        A claim reads one if its verdict or effect differs in `variant`, or else differs once the changed
        runs are deleted from `reference`. The second test finds a claim whose reported part is unchanged.
        """
        changed_runs = find_changed_runs(reference, variant)
        if not changed_runs:
            return {}
        claims = self.judge_results(variant)
        unchanged_ids = _find_unchanged_claims(reference_claims, claims)
        remaining_scores = reference.scores[~_index_by_run(reference.scores).isin(changed_runs)]
        if remaining_scores.empty:
            unchanged_ids = set()
        elif unchanged_ids:
            claims_without_runs = self.judge_results(replace(reference, scores=remaining_scores))
            unchanged_ids &= _find_unchanged_claims(reference_claims, claims_without_runs)
        affected_ids = reference_claims.keys() - unchanged_ids
        return {claim_id: claim for claim_id, claim in claims.items() if claim_id in affected_ids}


def find_changed_runs(reference: Results, variant: Results) -> set[RunName]:
    """Return the runs of `reference` with a score that `variant` lacks or has another value for."""
    merged = reference.scores.merge(variant.scores.drop_duplicates(), how="left", indicator=True)
    return set(_index_by_run(merged[merged["_merge"] == "left_only"]).unique())


def drop_dataset(results: Results, dataset: str) -> Results:
    """Return `results` as if `dataset` had not been planned."""
    manifest = results.manifest.copy()
    manifest["runs"] = [run for run in manifest["runs"] if run["dataset"] != dataset]
    manifest["datasets"] = {name: entry for name, entry in manifest["datasets"].items() if name != dataset}
    tables = (results.scores, results.timings, results.failures)
    scores, timings, failures = (table[table["dataset"] != dataset] for table in tables)
    return Results(scores, timings, failures, manifest)


def _index_by_run(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[RUN_COLUMNS])


def _find_unchanged_claims(reference: Claims, claims: Claims) -> set[str]:
    def get_outcome(claim: ClaimRecord) -> tuple[str, ...]:
        return claim["verdict"], claim["effect"], claim["low"], claim["high"]

    shared_ids = reference.keys() & claims.keys()
    return {key for key in shared_ids if get_outcome(reference[key]) == get_outcome(claims[key])}
