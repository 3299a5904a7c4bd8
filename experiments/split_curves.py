"""The model problem (figures 3.5 to 3.7), and how each criterion scores the thresholds of a real feature."""

import pandas as pd
from matplotlib.axes import Axes

from leaffit.report import plots
from leaffit.report.builders.build import run_script_cli
from leaffit.report.plots import GREY, set_log_scale
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.tables import Table
from leaffit.store.files import slugify


def build(report: Report) -> None:
    if "model_problem" in report.datasets:
        report_model_problem(report, report.scores.where(setting=""))
    report_feature_splits(report, report.scores.where(part="feature"))


def report_model_problem(report: Report, problem: Scores) -> None:
    fits, errors = problem.mean("fit", rows="step"), get_split_errors(problem)
    target = problem.where(method="ols").mean("target", rows="step")
    fit_figures = {
        "figure_3_5": (
            "The function of the model problem. The source's is lost, so this is a reconstruction.",
            [],
        ),
        "figure_3_6": ("The least-squares line through the function.", ["ols"]),
        "depth_one_trees": ("The tree of depth one that each criterion chooses.", errors.columns),
    }
    for name, (caption, methods) in fit_figures.items():
        with report.figure(name, caption, height=2.3) as (axes,):
            axes.plot(target, color=GREY, lw=4, alpha=0.4, label="the function")
            plots.plot_curves(report, axes, fits.filter(methods), markers=False)
            axes.set(xlabel="x", ylabel="y")
    caption = (
        "The estimated error of each split; markers show each criterion's choice. With one feature, "
        "bslr, gblr, plr and ols score a split as slr does."
    )
    with report.figure("figure_3_7", caption, height=2.3) as (axes,):
        plot_split_errors(report, axes, errors, "threshold")

    achieved = problem.mean("rmse").loc["model_problem"] ** 2
    table = find_best_splits(errors).assign(**{"MSE with linear leaves": achieved})
    caption = f"The best split of the model problem. One straight line has MSE {achieved['ols']:.5f}."
    report.table("model_problem", caption, Table(table))


def report_feature_splits(report: Report, real: Scores) -> None:
    for dataset in real.list_values("dataset"):
        for feature in filter(None, real.where(dataset=dataset, metric="split_error").list_values("label")):
            errors = get_split_errors(real.where(dataset=dataset, label=feature))
            name = slugify(f"{dataset}_{feature}")
            caption = f"Each criterion's error estimate for splitting {dataset} on {feature}."
            report.table(name, caption, Table(find_best_splits(errors)))
            with report.figure(name, f"{caption} Markers show each minimum.") as (axes,):
                plot_split_errors(report, axes, errors, f"threshold on {feature}")


def get_split_errors(scores: Scores) -> pd.DataFrame:
    """By threshold and method. The curves are subsampled, but each keeps its own minimum."""
    return scores.mean("split_error", rows="step").dropna(axis="columns", how="all")


def find_best_splits(errors: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"threshold": errors.idxmin(), "estimated MSE": errors.min()})


def plot_split_errors(report: Report, axes: Axes, errors: pd.DataFrame, threshold: str) -> None:
    for method in errors:
        curve = errors[method].dropna()
        axes.plot(curve, markevery=[curve.argmin()], ms=6, mec="white", mew=0.5, **report.get_style(method))
    # A long-tailed feature would crowd all that happens into the left edge.
    if errors.index.min() > 0 and errors.index.max() > 10 * errors.index.to_series().median():
        set_log_scale(axes, "x")
    axes.set(xlabel=threshold, ylabel="estimated MSE")


if __name__ == "__main__":
    run_script_cli(__file__)
