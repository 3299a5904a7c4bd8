"""The text experiments, from their configs to their verdicts, at the demo's size."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from leaffit.report.builders.build import build_experiment_report
from leaffit.report.label_counts import estimate_method_score
from leaffit.report.scores import Scores
from leaffit.store.results import read_results, write_results

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
CLAIMS = {
    "text_linear": ["D11", "D12", "D13"],
    "text_transductive": ["D14", "D14-loss"],
    "text_composites": ["D15", "D15-equal-factors"],
}


@pytest.fixture(scope="module")
def demo_directory(run_demo):
    return run_demo(CLAIMS)


def read_claims(directory):
    return {claim["id"]: claim for claim in json.loads((directory / "report.json").read_bytes())["claims"]}


def rebuild_with_methods(source, destination, methods):
    directory = shutil.copytree(source, destination / source.name)
    results = read_results(directory)
    write_results(directory, replace(results, scores=results.scores[results.scores["method"].isin(methods)]))
    build_experiment_report(EXPERIMENTS / f"{source.name}.py", directory)
    return read_claims(directory)


@pytest.mark.parametrize("name", CLAIMS)
def test_text_experiment_claims_have_interval_and_earlier_verdict(demo_directory, name):
    claims = read_claims(demo_directory / name)
    assert list(claims) == CLAIMS[name]
    for claim_id, claim in claims.items():
        assert (claim["verdict"] == "untestable") == (claim["low"] == "") == (claim_id == "D15")
        assert (claim["earlier_verdict"] in ("holds", "partly", "fails")) == ("-" not in claim_id)


@pytest.mark.parametrize("metric", ["macro_f1", "micro_f1", "macro_recall"])
def test_estimate_from_fold_counts_matches_stored_pooled_score(demo_directory, metric):
    scores = Scores.from_results(read_results(demo_directory / "text_transductive")).where(train_share=0.1)
    for method, expected in scores.where(label="").pooled(metric).iloc[0].items():
        assert estimate_method_score(scores, method, metric).value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "methods", "testable_claims"),
    [
        ("text_linear", ["sblr_tuned", "sblr_tuned_flat"], ["D13"]),
        ("text_transductive", ["sblr", "tsblr", "sblr_threshold", "tsblr_threshold"], ["D14"]),
        ("text_transductive", ["lr"], []),
        ("text_composites", ["nb"], []),
    ],
)
def test_text_experiment_with_failed_methods_judges_only_complete_claims(
    demo_directory, tmp_path, name, methods, testable_claims
):
    claims = rebuild_with_methods(demo_directory / name, tmp_path, methods)
    assert [claim["id"] for claim in claims.values() if claim["verdict"] != "untestable"] == testable_claims
