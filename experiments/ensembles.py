"""What the teaching texts say of tree depth, pruning, forests, bagging, shrinkage and robust losses."""

from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from leaffit.report import claims, plots, sections, statistics
from leaffit.report.builders.build import run_script_cli
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.tables import Table

AVERAGING_NOTE = "Curves are geometric means over the data sets."
RMSE = "RMSE relative to a full CART"
# Claim id: statement, the perturbed and the reference data, and the accepted rise of the tree's RMSE.
ROBUSTNESS_CLAIMS = {
    "T6": ("Trees are insensitive to monotone transformations of the features", "monotone", "clean", 0.01),
    "T7": ("Trees are robust to outliers (in the features)", "feature_outliers", "clean", 0.1),
    "T7-targets": ("Trees are robust to outliers (in the target)", "target_outliers", "clean", 0.1),
    "T8": ("Trees can handle missing values", "missing", "imputed", 0.05),
}


def build(report: Report) -> None:
    trees = sections.score_table(report, "trees", report.scores.where(setting=""), "rmse")
    study = EnsembleStudy(report, trees)
    caption = f"Single trees, and forests. {AVERAGING_NOTE}"
    with report.figure("trees_and_forests", caption, panels=3, height=2.7) as (depth, pruning, size):
        study.plot_depth(depth, pruning)
        study.plot_forest_size(size)
    caption = f"Boosting. Outliers are training targets moved by ten standard deviations. {AVERAGING_NOTE}"
    with report.figure("boosting", caption, panels=3, height=2.8) as (rows, rounds, outliers):
        study.plot_sample_size(rows)
        study.plot_shrinkage(rounds)
        study.plot_outliers(outliers)
    judge_robustness(report, report.scores.where(part="perturbations"))
    variants = report.scores.where(part="variants")
    sections.score_table(report, "variants", variants, "rmse", "Untuned ensembles with equally many trees.")
    sections.write_comparison_table(report, "variants_tests", variants, "rmse", "textbook_forest")


def judge_robustness(report: Report, scores: Scores) -> None:
    errors = {}
    for method in ("cart_tuned", "ols"):
        runs = scores.where(method=method)
        clean = runs.mean("rmse").rename(columns={method: "clean"})
        errors[method] = clean.join(runs.mean("perturbed_rmse", columns="label"))
    ratios = {}
    for claim_id, (statement, perturbed, reference, within) in ROBUSTNESS_CLAIMS.items():
        results = {
            method: claims.close(table, perturbed, reference, within, or_lower=perturbed != "monotone")
            for method, table in errors.items()
        }
        ratios[f"{perturbed} / {reference}"] = {
            method: result.effect and f"{result.effect}" for method, result in results.items()
        }
        report.claim(
            claim_id,
            statement,
            replace(results["cart_tuned"], earlier_verdict=None),
            tables=["perturbations"],
        )
    caption = (
        "Test RMSE after refitting on perturbed data, as a geometric-mean ratio with its 95% interval. "
        "Least squares is the control."
    )
    report.table("perturbations", caption, Table(pd.DataFrame(ratios).T.rename_axis(columns="method")))


class EnsembleStudy:
    """Each method draws a panel and judges the claim that it shows."""

    def __init__(self, report: Report, trees: pd.DataFrame) -> None:
        self.report, self.scores, self.trees = report, report.scores, trees
        self.full_tree_rmse = trees.reindex(columns=["cart"])["cart"]

    def plot_errors(
        self, axes: Axes, title: str, x: str, series: dict[str, pd.DataFrame], log_x: bool = True
    ) -> None:
        """A curve per table of errors, whose rows are data sets and whose columns are the x values."""
        curves = {
            name: statistics.geometric_mean(table.div(self.full_tree_rmse, axis=0))
            for name, table in series.items()
        }
        plots.plot_curves(self.report, axes, pd.DataFrame(curves), log_x=log_x)
        axes.set(title=title, xlabel=x, ylabel=RMSE if axes.get_subplotspec().is_first_col() else "")
        axes.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.24), ncols=2, columnspacing=0.8, handlelength=1.4
        )

    def plot_depth(self, left: Axes, right: Axes) -> None:
        for axes, title, parameter, x in [
            (left, "depth", "max_depth", "greatest depth"),
            (right, "pruning", "regressor.ccp_alpha", "cost of a leaf"),
        ]:
            grid = self.scores.where_defined(parameter)
            sides = {"test": "rmse", "training": "train_rmse"}
            self.plot_errors(
                axes, title, x, {side: grid.mean(metric, columns=parameter) for side, metric in sides.items()}
            )
        stump = self.scores.where(max_depth=1).mean("rmse").rename(columns={"cart": "stump"})
        pairs = [("cart_tuned", "stump"), ("cart_tuned", "cart"), ("cart_pruned", "cart")]
        statement = "Too shallow a tree underfits, too deep a one overfits, and pruning cures it"
        self.report.claim(
            "T1",
            statement,
            claims.steps(self.trees.join(stump), pairs),
            tables=["trees"],
            figures=["trees_and_forests"],
        )

    def plot_forest_size(self, axes: Axes) -> None:
        test, out = (
            get_mean_by_step(self.scores.where(part="size", label=side), "forest_rmse")
            for side in ("test", "out of bag")
        )
        self.plot_errors(axes, "forest size", "trees", {"test": test, "out of bag": out})
        errors = pd.DataFrame(
            {
                "largest": get_last_column(test),
                "best_size": test.min(axis=1),
                "out_of_bag": get_last_column(out),
            }
        )
        result = claims.combine_results(
            claims.close(errors, "out_of_bag", "largest", within=0.05),
            claims.close(errors, "largest", "best_size", within=0.01),
        )
        self.report.claim(
            "T2",
            "A forest does not overfit as trees are added, and estimates its own error",
            result,
            figures=["trees_and_forests"],
        )

    def plot_sample_size(self, axes: Axes) -> None:
        methods = {"bagging": "bagging_tuned", "boosting": "gradient_boosting_tuned"}
        curves = {
            name: self.scores.where(method=method).mean("rmse", columns="train_rows")
            for name, method in methods.items()
        }
        self.plot_errors(axes, "sample size", "training rows", curves)
        errors = pd.DataFrame(
            {f"{name}_large": get_last_column(table) for name, table in curves.items()}
            | {f"{name}_small": get_last_column(table.iloc[:, :1]) for name, table in curves.items()}
        )
        pairs = [("boosting_large", "bagging_large"), ("bagging_small", "boosting_small")]
        statement = "Boosting works better on large samples, bagging on small ones"
        self.report.claim("T3", statement, claims.steps(errors, pairs), figures=["boosting"])

    def plot_shrinkage(self, axes: Axes) -> None:
        staged = self.scores.where(label="test")
        curves = {
            rate: get_mean_by_step(staged.where(learning_rate=rate), "rmse")
            for rate in staged.list_values("learning_rate")
        }
        self.plot_errors(
            axes, "shrinkage", "rounds", {f"rate {rate:g}": table for rate, table in curves.items()}
        )
        errors = pd.DataFrame()
        for name, rate in {"shrunk": 0.1, "unshrunk": 1}.items():
            table = get_mean_by_step(staged.where(learning_rate=rate), "rmse")
            errors[name], errors[f"rise_{name}"] = (
                get_last_column(table),
                get_last_column(table) / table.min(axis=1),
            )
        pairs = [("shrunk", "unshrunk"), ("rise_shrunk", "rise_unshrunk")]
        self.report.claim(
            "T4", "Shrinkage counters overfitting", claims.steps(errors, pairs), figures=["boosting"]
        )

    def plot_outliers(self, axes: Axes) -> None:
        curves = {
            loss.removesuffix("_error"): get_mean_by_step(self.scores.where(loss=loss), "clean_rmse")
            for loss in self.scores.list_values("loss")
        }
        self.plot_errors(axes, "loss", "fraction of outliers", curves, log_x=False)


def get_mean_by_step(scores: Scores, metric: str) -> pd.DataFrame:
    return scores.mean(metric, columns="step")


def get_last_column(table: pd.DataFrame) -> pd.Series:
    """The last column, or NaN if no job has finished."""
    return table.iloc[:, -1:].mean(axis=1)


if __name__ == "__main__":
    run_script_cli(__file__)
