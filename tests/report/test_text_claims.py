"""The text rules on simulated counts, and the jackknife against a direct computation."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import f1_score

from leaffit.probes.labels import count_outcomes
from leaffit.report.claims import judge_gain
from leaffit.report.label_counts import COUNT_METRICS, estimate_gain, estimate_score, get_counts
from leaffit.report.scores import Scores
from leaffit.report.text_claims import judge_macro_gain, judge_negligible_gain
from leaffit.store.results import POOLED_FOLD

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
# Positives per fold of 90 labels, from hundreds down to less than one.
POSITIVE_RATES = np.geomspace(500, 0.5, 90)
SIMULATION_COUNT = 300


def simulate_counts(seed, skills, fold_std=0.0, label_std=0.0, repeat_count=1):
    """One count array per skill. Repeats permute the folds, so they add no information."""
    rng = np.random.default_rng(seed)
    positives, difficulties = rng.poisson(POSITIVE_RATES, (5, 90)), rng.normal(size=90)
    arrays = []
    for skill in skills:
        recall = expit(skill - difficulties + rng.normal(0, fold_std, (5, 1)) + rng.normal(0, label_std, 90))
        true_positives = rng.binomial(positives, recall)
        false_positives = rng.poisson(0.2 * POSITIVE_RATES, positives.shape)
        counts = np.stack([true_positives, false_positives, positives - true_positives], axis=-1)
        arrays.append(
            np.array([np.roll(counts, shift, axis=0) for shift in range(repeat_count)], dtype=float)
        )
    return arrays


def make_scores(counts_by_run):
    """Scores as the harness stores them, from a count array per (method, train_share)."""
    rows = []
    for (method, fraction), counts in counts_by_run.items():
        for (repeat, fold, label, metric), value in np.ndenumerate(counts):
            if value:
                rows.append((method, fraction, repeat, fold, COUNT_METRICS[metric], f"t{label:02}", value))
        for repeat, pooled in enumerate(counts.sum(axis=1)):
            for label, (tp, fp, fn) in enumerate(pooled):
                if tp + fn:
                    for metric, value in (("f1", 2 * tp / (2 * tp + fp + fn)), ("recall", tp / (tp + fn))):
                        rows.append((method, fraction, repeat, POOLED_FOLD, metric, f"t{label:02}", value))
    columns = ["method", "train_share", "repeat", "fold", "metric", "label", "value"]
    table = pd.DataFrame(rows, columns=columns).assign(dataset="news")
    return Scores(table, table[["dataset", "method", "train_share"]].drop_duplicates().assign(split_id=""))


def simulate_scores(skills_by_run):
    return make_scores(dict(zip(skills_by_run, simulate_counts(0, skills_by_run.values()), strict=True)))


@pytest.mark.parametrize(
    "noise", [{}, {"label_std": 0.5}, {"fold_std": 0.5}, {"fold_std": 0.5, "repeat_count": 3}], ids=str
)
def test_gain_rule_without_effect_holds_at_most_5_percent(noise):
    gains = [
        estimate_gain(*simulate_counts(seed, [0, 0], **noise), "macro_f1") for seed in range(SIMULATION_COUNT)
    ]
    # With about=0 any gain is claimed, which holds most easily.
    assert np.mean([judge_gain(gain) == "holds" for gain in gains]) <= 0.05


def test_gain_rule_with_large_effect_holds():
    gains = [estimate_gain(*simulate_counts(seed, [1, 0], 0.1, 0.3), "macro_f1") for seed in range(100)]
    assert np.mean([judge_gain(gain, about=0.2) == "holds" for gain in gains]) >= 0.95


def test_negligible_gain_interval_at_true_gain_holds_at_most_5_percent():
    gains = [
        estimate_gain(*simulate_counts(seed, [0.2, 0], 0.1), "macro_f1") for seed in range(SIMULATION_COUNT)
    ]
    true_gain = np.mean([gain.value for gain in gains])
    assert np.mean([gain.high < true_gain for gain in gains]) <= 0.05


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_estimate_score_matches_jackknife_of_sklearn_f1(average):
    rng = np.random.default_rng(0)
    actual = rng.random((200, 6)) < 0.3
    predicted, fold_ids = actual ^ (rng.random(actual.shape) < 0.2), np.arange(200) % 4
    rows = [
        ("model", 0, fold, row.metric, row.label, row.value)
        for fold in range(4)
        for row in count_outcomes(
            SimpleNamespace(predict=predicted.__getitem__),
            SimpleNamespace(
                X_test=fold_ids == fold,
                y_test=actual[fold_ids == fold],
                dataset=SimpleNamespace(labels="abcdef"),
            ),
        )
    ]
    table = pd.DataFrame(rows, columns=["method", "repeat", "fold", "metric", "label", "value"])
    estimate = estimate_score(get_counts(Scores(table, table[["method"]]), "model"), f"{average}_f1")

    fold_selections = [np.s_[fold_ids != fold] for fold in range(4)]
    label_selections = [np.s_[:, np.arange(6) != label] for label in range(6)]
    fold_variance, label_variance = (
        (len(selections) - 1)
        * np.var([f1_score(actual[kept], predicted[kept], average=average) for kept in selections])
        for selections in (fold_selections, label_selections)
    )
    variance = fold_variance + label_variance
    degrees = variance**2 / (fold_variance**2 / 3 + label_variance**2 / 5)
    expected = f1_score(actual, predicted, average=average)
    assert estimate.value == pytest.approx(expected)
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.t.interval(0.95, degrees, expected, variance**0.5)
    )


@pytest.mark.parametrize(
    ("skill", "about", "expected"),
    [(1, 0.2, "holds"), (1, 1.5, "partly"), (0, 0, "inconclusive"), (0, 0.5, "fails"), (-1, 0, "fails")],
)
def test_judge_macro_gain_gives_expected_verdict(skill, about, expected):
    scores = simulate_scores({("new", 0.8): skill, ("old", 0.8): 0})
    assert judge_macro_gain(scores, "new", "old", about).verdict == expected


def test_judge_macro_gain_missing_method_or_different_folds_is_untestable():
    scores = simulate_scores({("new", 0.8): 1, ("old", 0.8): 0})
    assert judge_macro_gain(scores, "new", "absent").verdict == "untestable"
    unpaired = Scores(scores.rows, scores.planned.assign(split_id=["a", "b"]))
    assert judge_macro_gain(unpaired, "new", "old").verdict == "untestable"


@pytest.mark.parametrize(("skill", "expected"), [(-0.3, "holds"), (0.2, "inconclusive"), (1, "fails")])
def test_judge_negligible_gain_gives_expected_verdict(skill, expected):
    scores = simulate_scores({("new", 0.9): skill, ("old", 0.9): 0})
    assert judge_negligible_gain(scores, "new", "old", 0.05).verdict == expected


@pytest.mark.parametrize(
    ("control_skill", "large_fraction_skill", "expected"),
    [(0, -0.3, "holds"), (1.5, -0.3, "fails"), (0, 1, "fails")],
)
def test_d14_requires_gain_over_control_at_small_fraction_only(control_skill, large_fraction_skill, expected):
    judge = runpy.run_path(str(EXPERIMENTS / "text_transductive.py"))["judge_transduction"]
    small = {"sblr": 0, "tsblr": 1, "sblr_threshold": control_skill, "tsblr_threshold": 1}
    skills = {(method, 0.1): skill for method, skill in small.items()}
    scores = simulate_scores(skills | {("sblr", 0.9): 0, ("tsblr", 0.9): large_fraction_skill})
    assert judge(scores, "tsblr").verdict == expected


@pytest.mark.parametrize(
    ("linear_skill", "control_skill", "expected"), [(0, 0, "holds"), (0, 2, "partly"), (2, 2, "fails")]
)
def test_d15_equal_factors_control_limits_verdict_to_partly(linear_skill, control_skill, expected):
    judge = runpy.run_path(str(EXPERIMENTS / "text_composites.py"))["judge_equal_factors"]
    skills = {"composite": 1, "logistic_tuned": linear_skill, "logistic_threshold": control_skill}
    assert (
        judge(simulate_scores({(f"text_svd_{name}", 0.8): skill for name, skill in skills.items()})).verdict
        == expected
    )
