"""The report of suite=tabular, on synthetic scores."""

import pandas as pd
import pytest

from leaffit.report.report import Report
from leaffit.runner.config.repository import ConfigRepository
from leaffit.store.results import read_results

SUITE = ConfigRepository(None).load_config("suite", "tabular")


@pytest.fixture
def build_report(tmp_path, write_fake_results, load_rule):
    """Return a function that builds the report, without figures, from RMSEs by method and data set."""

    def build(errors, failed=()):
        errors = pd.DataFrame(errors)
        directory = tmp_path / "tabular" / "modern_tables"
        results = read_results(write_fake_results(directory, dict.fromkeys(errors, 1), errors.index, failed))
        scores, timings = results.scores, results.timings
        scores["value"] = errors.stack()[zip(scores["dataset"], scores["method"], strict=True)].to_numpy()
        timings["value"] = timings["method"].map({"boosted": 1.0, "lightgbm": 0.5, "catboost": 4.0})
        report, build = Report(results, directory), load_rule("modern_tables", "build")
        build.__globals__["write_figures"] = lambda report, comparison: None
        build(report)
        return report

    return build


def read_table(report, name):
    return pd.read_csv(report.directory / "tables" / f"regression_{name}.csv", index_col=0)


def test_report_clips_means_and_excludes_datasets_without_reference(build_report):
    errors = {
        "boosted": {"socmob": 1.0, "space_ga": 9.0, "seoul_bike": 20.0, "sgemm_gpu": 99.0},
        "catboost": {"socmob": 10.0, "space_ga": 10.0, "seoul_bike": 10.0, "sgemm_gpu": 10.0},
    }
    report = build_report(errors, failed=[("sgemm_gpu", "catboost")])
    assert read_table(report, "summary").loc["boosted"].drop("best in").to_dict() == pytest.approx(
        {
            "all (3 sets)": (0.8 * 0.9 * 1.25) ** (1 / 3),
            "development (2 sets)": (0.8 * 0.9) ** 0.5,
            "held out (1 set)": 1.25,
            "worst set": 2.0,
            "mean rank": 4 / 3,
        }
    )
    assert read_table(report, "times").loc["boosted", "fit / catboost"] == pytest.approx(0.25)
    assert any("catboost has no score: sgemm_gpu" in note for note in report.contents["notes"])


def test_report_with_failed_run_shows_no_mean_for_that_method(build_report):
    errors = {method: {"a": 1.0, "b": 2.0} for method in ("boosted", "catboost")}
    report = build_report(errors, failed=[("b", "boosted")])
    assert read_table(report, "summary").loc["boosted"].drop("best in").isna().all()
    assert not report.contents["findings"]


def test_report_without_catboost_names_next_reference(build_report):
    report = build_report({"boosted": {"a": 0.9, "b": 0.0}, "lightgbm": {"a": 1.0, "b": 0.0}})
    assert f"relative to lightgbm of boosted is {0.9**0.5:.3f}" in report.contents["findings"][0]


def test_suite_datasets_are_each_in_one_group_and_catboost_skips_only_splice(load_rule):
    groups = load_rule("modern_tables", "DATASET_GROUPS")
    grouped_names = groups["development"] + groups["held out"]
    assert sorted(grouped_names) == sorted(SUITE["regression"] + SUITE["classification"])
    assert set(SUITE["classification"]) ^ set(SUITE["catboost_classification"]) == {"splice"}
