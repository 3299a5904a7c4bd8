"""leaffit's defaults against the dissertation's best methods and other libraries, and an ablation of M5P."""

import pandas as pd

from leaffit.messages import format_count
from leaffit.report import claims, sections, statistics
from leaffit.report.builders.build import run_script_cli
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.tables import Table

# The sets that leaffit's defaults were developed on, and the held-out sets.
DEVELOPMENT_DATASETS = [
    *("2dplanes", "ailerons", "bank8FM", "cpu_act", "delta_ailerons", "fried", "kin8nm"),
    *("machine_cpu", "pol", "puma32H"),
    *("diabetes", "ionosphere", "kr-vs-kp", "MagicTelescope", "segment", "sonar", "spambase"),
]
HELD_OUT_DATASETS = [
    *("abalone", "autoMpg", "bank32nh", "cal_housing", "elevators", "house_8L"),
    *("credit-g", "phoneme", "vehicle"),
]
REFERENCE_M5P = "m5p_unguarded"


def build(report: Report) -> None:
    report.add_note(f"Held out while leaffit's defaults were developed: {', '.join(HELD_OUT_DATASETS)}.")
    plain = report.scores.where(setting="", label="")
    regression, classification = (
        select_task(report, plain, task) for task in ("regression", "classification")
    )
    errors = regression.pooled("rmse")
    if not errors.empty:
        write_comparison(report, regression, "rmse", REFERENCE_M5P)
        write_ablation_table(report, report.scores.where_defined("criterion"), errors)
    if methods := classification.list_values("method"):
        write_comparison(
            report,
            classification,
            "log_loss",
            "catboost_classifier" if "catboost_classifier" in methods else methods[-1],
        )
        sections.score_table(report, "accuracy", classification, "accuracy", pooled=True)

    baselines = [claims.select_lowest_error(errors, ["m5p", REFERENCE_M5P]), "tree_plr"]
    report.claim(
        "D17",
        "Left open: M5P's heuristics with a more exact estimate do better than either",
        claims.better(errors, [("m5p_with_plr", baseline) for baseline in baselines]),
        tables=["rmse_summary", "rmse", "ablation"],
    )


def select_task(report: Report, scores: Scores, task: str) -> Scores:
    return scores.where(
        dataset=[name for name, metadata in report.datasets.items() if metadata["task"] == task]
    )


def average_by_group(relative: pd.DataFrame) -> pd.DataFrame:
    """Geometric means over the development sets, the held-out sets and all of them."""
    groups = {
        "development": relative[relative.index.isin(DEVELOPMENT_DATASETS)],
        "held out": relative[relative.index.isin(HELD_OUT_DATASETS)],
        "all": relative,
    }
    means = {
        f"{name} ({format_count(len(rows), 'set')})": statistics.geometric_mean(rows)
        for name, rows in groups.items()
        if len(rows)
    }
    return pd.DataFrame(means)


def divide_by_reference(errors: pd.DataFrame, reference: pd.DataFrame, method: str) -> pd.DataFrame:
    return errors.div(reference.reindex(errors.index, columns=[method])[method], axis=0)


def write_comparison(report: Report, scores: Scores, metric: str, reference: str) -> None:
    errors = scores.pooled(metric)
    relative = divide_by_reference(errors, errors, reference)
    summary = average_by_group(relative).assign(**{"worst set": relative.max(skipna=False)})
    title = report.get_metric(metric).title
    caption = f"Pooled {title} relative to {report.get_label(reference)}, as geometric means."
    report.table(f"{metric}_summary", caption, Table(summary, best="min", within="column"))
    sections.score_table(report, metric, scores, metric, pooled=True)
    sections.write_comparison_table(report, f"{metric}_tests", scores, metric, reference, pooled=True)
    sections.write_rank_figure(report, f"{metric}_ranks", errors, metric)
    sections.write_time_figure(report, f"{metric}_time", scores, metric, reference, pooled=True)


def write_ablation_table(report: Report, ablation: Scores, errors: pd.DataFrame) -> None:
    relative = divide_by_reference(ablation.pooled("rmse", columns="setting"), errors, "m5p")
    caption = (
        "M5P with another criterion (m5 is its own), without pruning, or without smoothing: pooled RMSE "
        "relative to guarded M5P, as geometric means. Every row searches 16 thresholds, and ols regresses on "
        "a node's five strongest features."
    )
    report.table("ablation", caption, Table(average_by_group(relative), best="min", within="column"))


if __name__ == "__main__":
    run_script_cli(__file__)
