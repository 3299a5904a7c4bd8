"""Composites of ten trees on classification tasks: by split criterion, and against tuned baselines."""

from dataclasses import replace

import pandas as pd

from leaffit.report import claims, sections
from leaffit.report.baselines import judge_against_baselines
from leaffit.report.builders.build import run_script_cli
from leaffit.report.report import Report
from leaffit.report.scores import Scores

# The source's most exact composite represents them all, so that none is selected by its test score.
COMPOSITE = "composite_plr_classifier"
TUNED_COMPOSITE = "composite_plr_tuned_classifier"
FOREST = "random_forest_tuned_classifier"
BASELINES = [
    *("gaussian_nb", "knn_classifier", "cart_pruned_classifier", "logistic_regression"),
    *("svm_classifier", "adaboost_tuned_classifier", FOREST),
]
MODERN_BASELINES = ["histogram_boosting_classifier"]


def build(report: Report) -> None:
    report.add_note(
        "Except in M5P, a leaf needs four rows for each feature. On a small, wide set such as sonar the "
        "trees then cannot split, so the composite that faces the baselines also tunes its leaf size."
    )
    scores = report.scores.where(setting="", label="")
    for metric in ("accuracy", "auc", "log_loss"):
        sections.score_table(report, metric, scores, metric, "Composites, by the tree's split criterion.")
    sections.write_comparison_table(report, "accuracy_tests", scores, "accuracy", COMPOSITE)
    sections.write_time_figure(report, "time", scores, "accuracy")

    tuned = report.scores.where(part="baselines", label="")
    errors = compute_error_rates(report, tuned)
    result = judge_against_baselines(
        report, errors, "error rate", TUNED_COMPOSITE, BASELINES, MODERN_BASELINES
    )
    for metric in ("macro_f1", "auc"):
        sections.score_table(report, f"baselines_{metric}", tuned, metric, "The composite and the baselines.")
    earlier_pairs = [
        (TUNED_COMPOSITE, method) for method in ("logistic_regression", FOREST, *MODERN_BASELINES)
    ]
    earlier = claims.better(tuned.mean("log_loss"), earlier_pairs, much=True)
    report.claim(
        "D16",
        "On UCI classification tasks the composites clearly beat known methods",
        replace(result, earlier_verdict=earlier.earlier_verdict),
        tables=["baselines", "modern_baselines", "baselines_macro_f1", "baselines_auc"],
        figures=["baselines"],
    )


def compute_error_rates(report: Report, scores: Scores) -> pd.DataFrame:
    """Return 1 - accuracy, counting no errors as half of one so that every ratio is finite."""
    errors = 1 - scores.mean("accuracy")
    min_errors = pd.Series({name: 0.5 / report.datasets[name]["rows"] for name in errors.index}, dtype=float)
    return errors.clip(lower=min_errors, axis=0)


if __name__ == "__main__":
    run_script_cli(__file__)
