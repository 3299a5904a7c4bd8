"""The experiments on tables, from their configs to the suite's pages, at the demo's size."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from leaffit.report.builders.build import build_experiment_report
from leaffit.report.builders.suite import PAPER_FINGERPRINTS
from leaffit.store.results import read_results, write_results

ROOT = Path(__file__).parents[2]
CLAIMS = {
    "linear_regression": ["D1", "D2", "D2-standardized"],
    "split_curves": [],
    "model_trees": ["D3", "D4", "D5", "D6", "D7", "D8"],
    "composites": ["D9", "D10", "D16-regression"],
    "uci_classification": ["D16"],
    "peers": ["D17"],
    "ensembles": ["T1", "T2", "T3", "T4", "T6", "T7", "T7-targets", "T8"],
    "clustering": ["T5"],
}


@pytest.fixture(scope="module")
def demo(run_demo):
    return run_demo(CLAIMS)


def test_demo_claims_have_documented_rule_and_effect(demo):
    claims = pd.read_csv(demo / "claims.csv", index_col="id")
    assert sorted(claims.index) == sorted(claim for ids in CLAIMS.values() for claim in ids)
    # D10 is about cpu_act, which the demo lacks.
    assert list(claims.index[claims["effect"].isna()]) == ["D10"]
    rules = (ROOT / "docs" / "claims.md").read_text()
    assert all(f"| {claim.partition('-')[0]} |" in rules for claim in claims.index)
    assert "| missing |" not in (demo / "README.md").read_text()


@pytest.mark.parametrize("name", CLAIMS)
def test_claim_records_have_summary_and_name_existing_outputs(demo, name):
    contents = json.loads((demo / name / "report.json").read_bytes())
    for claim in contents["claims"]:
        assert claim["summary"].endswith(".") and (claim["tables"] or claim["figures"])
        assert bool(claim["no_effect"]) == bool(claim["effect"])
        for kind in ("tables", "figures"):
            assert set(claim[kind]) <= {output["name"] for output in contents[kind]}


def test_numbered_source_items_have_their_own_files(demo):
    names = {path.name for path in demo.glob("*/*/*_3_*")}
    assert {"table_3_5.tex", *(f"figure_3_{number}.pdf" for number in range(3, 8))} <= names


def test_split_curves_on_model_problem_match_analytic_errors(demo):
    table = pd.read_csv(demo / "split_curves" / "tables" / "model_problem.csv", index_col=0)
    expected = [0.5**0.5, 11 / 180, 7.25 / 180, 0, 1 / 180, 1 / 180]
    assert list(table.abs().to_numpy().ravel()) == pytest.approx(expected, rel=0.02, abs=1e-6)


@pytest.mark.parametrize("name", CLAIMS)
def test_experiment_with_failed_dataset_has_untestable_claims(demo, tmp_path, name):
    directory = shutil.copytree(demo / name, tmp_path / name)
    results = read_results(directory)
    datasets = results.scores["dataset"]
    write_results(directory, replace(results, scores=results.scores[datasets != datasets[0]]))
    build_experiment_report(ROOT / "experiments" / f"{name}.py", directory)
    contents = json.loads((directory / "report.json").read_bytes())
    assert [claim["verdict"] for claim in contents["claims"]] == ["untestable"] * len(CLAIMS[name])
    assert contents["holes"]


def test_script_run_as_main_prints_verdicts(demo):
    command = [sys.executable, ROOT / "experiments" / "clustering.py", demo / "clustering"]
    assert subprocess.check_output(command, text=True).startswith("T5: ")


@pytest.mark.parametrize("name", ["autoMpg", "machine_cpu", "credit-g"])
def test_paper_fingerprints_match_loaded_datasets(real_data, name):
    dataset = instantiate(OmegaConf.load(ROOT / "conf" / "dataset" / f"{name}.yaml"), _convert_="all")
    assert dataset.fingerprint in json.loads(PAPER_FINGERPRINTS.read_bytes())[name]
