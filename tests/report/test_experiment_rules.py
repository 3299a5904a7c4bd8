"""The rules that belong to one claim, and so live in its experiment's script."""

import numpy as np
import pandas as pd
import pytest

from leaffit.report.scores import Scores
from leaffit.store.results import read_results

DATASETS = list("abcdefghij")


@pytest.mark.parametrize(
    ("first", "later", "verdict"),
    [
        (0.9, 1.5, "holds"),
        (1.1, 1.5, "fails"),
        (0.9, 1.02, "partly"),
        (0.9, 0.9, "fails"),
        (1, np.nan, "untestable"),
    ],
)
def test_judge_slow_convergence_on_known_curves_gives_expected_verdict(load_rule, first, later, verdict):
    curves = {"plr": [1] * 10, "gblr": [first] + [later] * 9}
    rows = pd.DataFrame(
        {"dataset": dataset, "method": method, "step": step, "value": error ** (1 + number / 100)}
        for number, dataset in enumerate(DATASETS)
        for method, curve in curves.items()
        for step, error in enumerate(curve, start=1)
    ).assign(metric="train_rmse", repeat=0, fold=0)
    scores = Scores(rows, rows[["dataset", "method"]].drop_duplicates())
    assert load_rule("linear_regression", "judge_slow_convergence")(scores, "gblr").verdict == verdict


@pytest.mark.parametrize(
    ("rmse", "datasets", "missing", "verdict"),
    [
        (1.3, "ab", [], "holds"),
        (1.3, "a", [], "partly"),
        (0.7, "ab", [], "fails"),
        (1.3, "ab", [("a", "m5p")], "untestable"),
    ],
)
def test_judge_losses_on_some_sets_on_known_errors_gives_expected_verdict(
    load_rule, tmp_path, write_fake_results, rmse, datasets, missing, verdict
):
    scores = Scores.from_results(
        read_results(
            write_fake_results(tmp_path, {"tree_deviation": rmse, "m5p": 1}, datasets, missing=missing)
        )
    )
    assert (
        load_rule("model_trees", "judge_losses_on_some_sets")(scores, "tree_deviation", "m5p").verdict
        == verdict
    )


@pytest.mark.parametrize(
    ("power", "verdict"), [(1, "holds"), (1.2, "fails"), (2, "fails"), (np.nan, "untestable")]
)
def test_judge_linear_scaling_on_power_law_gives_expected_verdict(load_rule, power, verdict):
    rows = np.array([1000, 2000, 4000, 8000])
    linear = {f"tree_{criterion}": rows * 1e-6 for criterion in ("deviation", "slr", "bslr", "gblr")}
    seconds = pd.DataFrame(linear | {"tree_plr": rows**power}, rows)
    assert load_rule("model_trees", "judge_linear_scaling")(seconds).verdict == verdict


@pytest.mark.parametrize(
    ("others", "plr", "dataset", "verdict"),
    [
        (1.2, 0.8, "cpu_act", "holds"),
        (1, 0.8, "cpu_act", "partly"),
        (0.9, 0.8, "cpu_act", "fails"),
        (1.2, 1.1, "cpu_act", "fails"),
        (1.2, 0.8, "pol", "untestable"),
    ],
)
def test_judge_only_plr_wins_on_known_errors_gives_expected_verdict(
    load_rule, tmp_path, write_fake_results, others, plr, dataset, verdict
):
    rmse_by_method = {"deviation": 1.2, "slr": others, "bslr": 1.2, "plr": plr, "m5p": 2, "m5p_unguarded": 1}
    directory = write_fake_results(
        tmp_path, {f"composite_{name}": rmse for name, rmse in rmse_by_method.items()}, [dataset]
    )
    scores = Scores.from_results(read_results(directory)).where(dataset="cpu_act")
    assert load_rule("composites", "judge_only_plr_wins")(scores).verdict == verdict


@pytest.mark.parametrize(
    ("agreements", "verdict"),
    [
        ([0.8] * 10, "holds"),
        ([0.9, 0.1] * 5, "inconclusive"),
        ([0.7] * 10, "fails"),
        ([0.9, np.nan], "untestable"),
    ],
)
def test_judge_cluster_agreement_on_known_agreements_gives_expected_verdict(load_rule, agreements, verdict):
    # Twenty further sets disagree, but there k-means also disagrees with itself.
    agreement = pd.DataFrame({"between": [1, 0, *agreements] + [0] * 20, "kmedoids": 1})
    agreement["kmeans"] = agreement.index < len(agreement) - 20
    assert load_rule("clustering", "judge_cluster_agreement")(agreement).verdict == verdict
