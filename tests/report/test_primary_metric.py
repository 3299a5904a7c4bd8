"""The terminal and the default report rank by the same metric, aggregate and direction."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from leaffit.errors import UserError
from leaffit.evaluation.metric_registry import validate_metric_config
from leaffit.evaluation.metrics import LossEvaluator, compute_scores
from leaffit.report import sections
from leaffit.report.builders.build import build_experiment_report
from leaffit.report.report import Report
from leaffit.store.ranking import rank_runs
from leaffit.store.results import POOLED_FOLD, read_results, write_results

USER_METRIC = {"_target_": "sklearn.metrics.max_error", "greater_is_better": False}


@pytest.mark.parametrize(
    ("task", "metric", "expected_metric", "expected_best"),
    [
        ("regression", None, "rmse", "low"),
        ("regression", "r2", "r2", "high"),
        ("regression", USER_METRIC, "max_error", "low"),
        ("multilabel", None, "macro_f1", "low"),
    ],
)
def test_rank_and_default_report_name_same_best_method(
    tmp_path, write_fake_results, task, metric, expected_metric, expected_best
):
    results = read_results(write_fake_results(tmp_path, {"low": 1, "high": 2}, ["a"]))
    # The pooled scores order the methods the other way round.
    pooled = results.scores.query("fold == 0").assign(fold=POOLED_FOLD, value=lambda rows: 3 - rows["value"])
    rows = pd.concat([results.scores, pooled])
    rows = pd.concat(rows.assign(metric=name) for name in ("rmse", "r2", "max_error", "log_loss", "macro_f1"))
    results.manifest["datasets"]["a"]["task"], results.manifest["sweep"] = task, None
    for run in results.manifest["runs"]:
        run["protocol"] = {"metric": metric}
    write_results(tmp_path, replace(results, scores=rows))
    best = rank_runs(read_results(tmp_path)).iloc[0]
    assert (best["metric"], best["method"]) == (expected_metric, expected_best)
    build_experiment_report(None, tmp_path)
    assert f"from {expected_best}," in (tmp_path / "tables" / f"{expected_metric}_tests.md").read_text()


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("train_rmse", "low"),
        ("tune_seconds", "low"),
        ("my_seconds", "low"),
        ("fp", "low"),
        ("leaves", "low"),
        ("agreement", "high"),
        ("registered", "low"),
        ("unknown", None),
    ],
)
def test_score_table_marks_best_value_only_in_known_direction(tmp_path, write_fake_results, metric, expected):
    results = read_results(write_fake_results(tmp_path, {"low": 1, "high": 2}))
    report = Report(replace(results, scores=results.scores.assign(metric=metric)), tmp_path)
    report.register_metric("registered", greater_is_better=False)
    sections.score_table(report, "table", report.scores, metric)
    assert pd.read_csv(tmp_path / "tables" / "table.csv").iloc[0].get("best") == expected


def test_user_metric_is_scored_and_converted_to_loss():
    scores = compute_scores(
        "regression", np.array([1.0, 2.0]), {"predicted": np.array([1.0, 5.0])}, (), USER_METRIC
    )
    assert LossEvaluator("regression", USER_METRIC).compute_loss(scores) == 3
    assert LossEvaluator("regression", USER_METRIC | {"greater_is_better": True}).compute_loss(scores) == -3


@pytest.mark.parametrize("config", ["size", {"_target_": "a.b"}, USER_METRIC | {"name": "rmse"}])
def test_validate_metric_config_with_invalid_value_raises(config):
    with pytest.raises(UserError, match=r"protocol\.metric"):
        validate_metric_config(config)
