"""Single trees (section 3.3.3): the regression tree, M5P and each criterion, and what the scan costs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from leaffit.report import claims, earlier_rules, plots, sections, statistics
from leaffit.report.builders.build import run_script_cli
from leaffit.report.claims import ClaimResult
from leaffit.report.plots import set_log_scale
from leaffit.report.report import Report
from leaffit.report.scores import Scores
from leaffit.report.statistics import ALPHA
from leaffit.report.tables import Table

SOURCE_TREES = ["tree_deviation", "tree_slr", "tree_bslr", "tree_gblr", "tree_plr"]
# The same trees with the wider depth grid, which gblr is too slow for.
JUDGED_TREES = ["tree_deviation_deep", "tree_slr_deep", "tree_bslr_deep", "tree_gblr", "tree_plr_deep"]


def build(report: Report) -> None:
    scores = report.scores.where(setting="")
    errors = sections.score_table(report, "rmse", scores, "rmse", "Single trees, by split criterion.")
    m5p = claims.select_lowest_error(errors, ["m5p", "m5p_unguarded"])
    report.add_note(f"The claims use the better M5P of the two, which is {m5p}.")
    sections.write_comparison_table(report, "rmse_tests", scores, "rmse", m5p)
    sections.score_table(report, "size", scores, "size")
    write_depth_limit_table(report, scores)
    sections.write_ratio_figure(report, "rmse", errors, "rmse", m5p)
    sections.write_time_figure(report, "time", scores, "rmse", m5p)

    on_sets, by_rows, by_features = (report.scores.where(cost=part) for part in ("sets", "rows", "features"))
    seconds = sections.score_table(
        report, "cost", on_sets, "fit_seconds", "Every midpoint scanned, in trees of depth 3."
    )
    searches = by_rows.mean("search_seconds", rows="n_rows")
    plot_costs(report, searches, by_features.mean("fit_seconds", rows="n_features"))

    report.claim(
        "D3",
        "gblr costs much more than plr",
        claims.better(seconds, [("tree_plr", "tree_gblr")], "full-scan fit time", much=True, inverted=True),
        tables=["cost"],
        figures=["cost"],
    )
    judge_accuracy_claims(report, scores, errors, m5p)
    statement = "Split search is linear in the rows, once they are sorted"
    report.claim("D8", statement, judge_linear_scaling(get_search_timings(by_rows)), figures=["cost"])


def write_depth_limit_table(report: Report, scores: Scores) -> None:
    rows = {}
    for method, depths in scores.where(metric="tuned.max_depth").rows.groupby("method", sort=False)["value"]:
        limit = max(report.methods[method]["tune"].get("max_depth", depths))
        rows[method] = [int(limit), int((depths == limit).sum()), len(depths)]
    table = pd.DataFrame.from_dict(
        rows, orient="index", columns=["largest depth", "folds that chose it", "folds"]
    )
    caption = "How often inner cross-validation chose the largest depth of the grid."
    report.table("depth_limit", caption, Table(table.rename_axis("method")))


def judge_accuracy_claims(report: Report, scores: Scores, errors: pd.DataFrame, m5p: str) -> None:
    deviation, slr, bslr, gblr, plr = JUDGED_TREES
    authors_trees = [slr, bslr, gblr, plr]
    p_values = None
    if errors.reindex(columns=[*authors_trees, m5p]).notna().all(axis=None) and not errors.empty:
        tests = sections.run_fold_tests(scores, "rmse", authors_trees, m5p)
        p_values = tests.pivot(index="dataset", columns="method", values="p")
    results = {
        "D4": (
            "Model trees are much better than regression trees",
            claims.better(
                errors, [(tree, "regression_tree") for tree in (m5p, deviation, *authors_trees)], much=True
            ),
        ),
        "D5": (
            "The author's trees (slr, bslr, gblr, plr) beat M5P on every task",
            claims.on_every_set(errors, [(tree, m5p) for tree in authors_trees], p_values=p_values),
        ),
        "D6": (
            "In most cases a more exact estimate gives a better tree: deviation, slr, bslr, plr",
            claims.ordered(errors, [deviation, slr, bslr, plr]),
        ),
        "D7": (
            "The deviation tree loses to M5P on some tasks",
            judge_losses_on_some_sets(scores, deviation, m5p),
        ),
    }
    for claim_id, (statement, result) in results.items():
        report.claim(
            claim_id, statement, result, tables=["rmse", "rmse_tests", "depth_limit"], figures=["rmse"]
        )


def judge_losses_on_some_sets(scores: Scores, method: str, baseline: str) -> ClaimResult:
    def decide(errors: pd.DataFrame) -> ClaimResult:
        tests = sections.run_fold_tests(scores, "rmse", [method], baseline).set_index("dataset")
        is_loss, is_significant = tests["difference"] > 0, tests["p"] < ALPHA
        lost = list(tests.index[is_loss & is_significant])
        ratios = errors[method] / errors[baseline]
        dataset = ratios[lost or ratios.index].idxmax()
        dataset_scores = scores.where(dataset=dataset)
        folds = dataset_scores.folds("rmse")
        difference, _ = dataset_scores.t_test(folds[method] - folds[baseline])
        return ClaimResult(
            claims.get_verdict(
                holds=len(lost) >= 2, partly=len(lost) == 1, fails=(is_significant & ~is_loss).all()
            ),
            f"It loses on {is_loss.sum()} of {len(errors)} data sets, "
            f"and significantly on {', '.join(lost) or 'none'}.",
            measure=f"RMSE on {dataset}, its worst set, {method} / {baseline}",
            effect=difference.map(lambda end: 1 + end / errors.loc[dataset, baseline]),
            no_effect=1,
            claimed=(1, None),
            earlier_verdict=earlier_rules.get_verdict(is_loss.sum() >= 2 and bool(lost), is_loss.any()),
        )

    rule = (
        "Holds if its RMSE is significantly higher on two sets or more, by the corrected resampled t-test "
        "after Holm over the sets; partly on one. Fails if it is significantly lower on every set."
    )
    return claims.judge(scores.mean("rmse"), [method, baseline], rule, decide)


def get_search_timings(by_rows: Scores) -> pd.DataFrame:
    """Return a column per method and a row per repeat, indexed by the number of rows."""
    tables = {
        count: by_rows.where(n_rows=count).folds("search_seconds") for count in by_rows.list_values("n_rows")
    }
    return pd.concat(tables).droplevel([1, 2]) if tables else pd.DataFrame()


def judge_linear_scaling(seconds: pd.DataFrame) -> ClaimResult:
    def decide(table: pd.DataFrame) -> ClaimResult:
        if table.index.nunique() < 3:
            evidence = f"An exponent needs timings at three row counts; got {table.index.nunique()}."
            return ClaimResult("untestable", evidence, earlier_verdict="untestable")
        log_rows = np.log(table.index.to_numpy(float))
        n_log_n = statistics.estimate_slope(log_rows, log_rows + np.log(log_rows)).value
        parts, earlier_deviations = [], []
        for method, log_seconds in statistics.compute_log_errors(table).items():
            exponent = statistics.estimate_robust_slope(log_rows, log_seconds)
            parts.append(
                ClaimResult(
                    claims.get_verdict(holds=exponent.high < n_log_n, fails=exponent.low > (1 + n_log_n) / 2),
                    f"{method}: exponent {exponent}.",
                    measure=f"exponent of the rows, {method}; n log n has {n_log_n:.2f}",
                    effect=exponent,
                    summary=f"The search time of {method} has the exponent {exponent.value:.2f}, "
                    f"where n log n has {n_log_n:.2f}.",
                    no_effect=1,
                    claimed=(None, n_log_n),
                )
            )
            earlier_deviations.append(abs(statistics.estimate_slope(log_rows, log_seconds).value - 1))
        max_deviation = max(earlier_deviations)
        return replace(
            claims.combine_results(*sorted(parts, key=lambda part: -part.effect.value)),
            earlier_verdict=earlier_rules.get_verdict(max_deviation <= 0.15, max_deviation <= 0.3),
        )

    rule = (
        "Holds if for each of the source's criteria the interval of the Theil-Sen slope of log time on "
        "log rows is below the slope of n log n; partly if for some. Fails if an interval is wholly nearer "
        "to n log n than to 1."
    )
    return claims.judge(seconds, SOURCE_TREES, rule, decide)


def plot_costs(report: Report, by_rows: pd.DataFrame, by_features: pd.DataFrame) -> None:
    caption = "Cost of scanning every midpoint, on Friedman's first function, with nothing else running."
    with report.figure("cost", caption, panels=2, timed=True) as (left, right):
        for axes, seconds in ((left, by_rows), (right, by_features)):
            plots.plot_curves(report, axes, seconds, log_x=True)
            set_log_scale(axes, "y")
        left.set(title="one split, on sorted columns", xlabel="rows", ylabel="seconds")
        right.set(title="whole tree of depth 3", xlabel="features", ylabel="seconds")


if __name__ == "__main__":
    run_script_cli(__file__)
