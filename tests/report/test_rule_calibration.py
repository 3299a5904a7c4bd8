"""Each kind of rule on simulated scores: it seldom holds without an effect, and it finds a large one."""

import numpy as np
import pandas as pd
import pytest

from leaffit.report import claims
from leaffit.report.scores import Scores
from leaffit.report.statistics import intervals

NULL_TRIAL_COUNT, EFFECT_TRIAL_COUNT = 100, 10
PAIR = [("b", "a")]


def simulate_errors(rng, ratio, noise=0.05):
    """Sixteen data sets of different scales, where each method has `ratio` times the previous error."""
    log_errors = rng.normal(0, 1, (16, 1)) + rng.normal(0, noise, (16, 3)) + np.log(ratio) * np.arange(3)
    return pd.DataFrame(np.exp(log_errors), columns=list("abc"))


def simulate_folds(rng, rmse_by_method, datasets):
    rows = pd.DataFrame(
        {"dataset": dataset, "method": method, "fold": fold, "value": rmse * rng.normal(1, 0.01)}
        for dataset in datasets
        for method, rmse in rmse_by_method.items()
        for fold in range(5)
    ).assign(metric="rmse", repeat=0)
    return Scores(rows, rows[["dataset", "method"]].drop_duplicates().assign(test_to_train=0.25))


@pytest.fixture(scope="module")
def rules(load_rule):
    """Map each kind to a function of a generator and of whether the claim is true."""
    judge_some = load_rule("model_trees", "judge_losses_on_some_sets")
    judge_scaling = load_rule("model_trees", "judge_linear_scaling")
    judge_only = load_rule("composites", "judge_only_plr_wins")
    judge_usually = load_rule("clustering", "judge_cluster_agreement")

    def simulate_only(rng, is_true):
        rmse_by_method = dict.fromkeys(["deviation", "slr", "bslr"], 1.2) | {"m5p": 1, "m5p_unguarded": 2}
        rmse_by_method = {f"composite_{name}": rmse for name, rmse in rmse_by_method.items()}
        return judge_only(
            simulate_folds(rng, rmse_by_method | {"composite_plr": 0.8 if is_true else 1}, ["cpu_act"])
        )

    def simulate_scaling(rng, is_true):
        row_counts = np.repeat(4000 * 2 ** np.arange(5), 5)
        cost = row_counts * (1 if is_true else np.log(row_counts))
        seconds = pd.DataFrame(cost[:, None] * rng.lognormal(0, 0.05, (25, 5)), row_counts)
        seconds.iloc[-1] *= 3  # One slow timing must not decide.
        return judge_scaling(seconds.set_axis(source_trees, axis=1))

    source_trees = load_rule("model_trees", "SOURCE_TREES")
    return {
        "better": lambda rng, is_true: claims.better(simulate_errors(rng, 0.7 if is_true else 1), PAIR),
        "much": lambda rng, is_true: claims.better(
            simulate_errors(rng, 0.7 if is_true else 1, 0.3 - 0.2 * is_true), PAIR, much=True
        ),
        "steps": lambda rng, is_true: claims.steps(
            simulate_errors(rng, 0.7 if is_true else 1), [*PAIR, ("c", "b")]
        ),
        "ordered": lambda rng, is_true: claims.ordered(
            simulate_errors(rng, 0.7 if is_true else 1), list("abc")
        ),
        "every": lambda rng, is_true: claims.on_every_set(simulate_errors(rng, 0.7 if is_true else 1), PAIR),
        # An equivalence claim is false from the edge of its range on.
        "close": lambda rng, is_true: claims.close(
            simulate_errors(rng, 1 if is_true else 1.1), "b", "a", 0.1
        ),
        "gains": lambda rng, is_true: claims.gains(
            simulate_errors(rng, 1.3 if is_true else 1) ** 0.2, "b", "a"
        ),
        "some": lambda rng, is_true: judge_some(
            simulate_folds(rng, {"a": 1, "b": 1.3 if is_true else 1}, list("xyz")), "b", "a"
        ),
        "only": simulate_only,
        "scaling": simulate_scaling,
        "usually": lambda rng, is_true: judge_usually(
            pd.DataFrame({"kmeans": 1, "kmedoids": 1, "between": rng.random(14) < (0.98 if is_true else 0.5)})
        ),
    }


@pytest.mark.parametrize(
    "kind",
    ["better", "much", "steps", "ordered", "every", "close", "gains", "some", "only", "scaling", "usually"],
)
def test_rule_on_simulated_scores_limits_false_positives_and_finds_large_effect(monkeypatch, rules, kind):
    monkeypatch.setattr(intervals, "RESAMPLE_COUNT", 500)
    rng = np.random.default_rng(0)
    false_positive_rate, power = (
        np.mean([rules[kind](rng, is_true).verdict == "holds" for _ in range(trial_count)])
        for is_true, trial_count in ((False, NULL_TRIAL_COUNT), (True, EFFECT_TRIAL_COUNT))
    )
    assert false_positive_rate <= 0.05
    assert power >= 0.9
