"""The expected values come from statsmodels 0.15, baycomp 1.0.3 and scikit-posthocs 0.20."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from leaffit.report import statistics

LOSSES = pd.DataFrame(
    np.random.RandomState(0).normal(size=(15, 4)) + np.array([0, 0.2, 1.2, 2.5]), columns=list("abcd")
)


def test_adjust_holm_matches_statsmodels():
    assert statistics.adjust_holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.6]
    )


def test_corrected_t_test_matches_baycomp():
    first = np.array([0.81, 0.79, 0.84, 0.80, 0.83, 0.78, 0.82, 0.85, 0.80, 0.81])
    second = np.array([0.80, 0.80, 0.81, 0.77, 0.82, 0.78, 0.79, 0.81, 0.79, 0.78])
    difference, p = statistics.corrected_t_test(first - second, test_to_train=1 / 4)
    # two_on_single(first, second, runs=2) gives one tail of the same t distribution.
    assert p == pytest.approx(2 * 0.04648466211330671)
    assert difference.low < 0 < difference.value < difference.high


def test_corrected_t_test_without_overlap_matches_uncorrected_test():
    differences = [0.3, 0.1, -0.1, 0.4, 0.2]
    difference, p = statistics.corrected_t_test(differences, test_to_train=0)
    plain = stats.ttest_1samp(differences, 0)
    assert (p, difference.low, difference.high) == pytest.approx((plain.pvalue, *plain.confidence_interval()))


def test_compare_pairs_matches_scikit_posthocs():
    expected = [
        0.48870849609375,
        0.02490234375,
        3.662109375e-4,
        0.00457763671875,
        3.662109375e-4,
        0.001220703125,
    ]
    assert statistics.compare_pairs(LOSSES)["p"].tolist() == pytest.approx(expected)


def test_friedman_test_matches_formula_on_mean_ranks():
    sets, methods = LOSSES.shape
    squares = (statistics.compute_mean_ranks(LOSSES) ** 2).sum()
    expected = 12 * sets / (methods * (methods + 1)) * (squares - methods * (methods + 1) ** 2 / 4)
    assert statistics.friedman_test(LOSSES) == pytest.approx((expected, stats.chi2.sf(expected, methods - 1)))


def test_bootstrap_matches_scipy():
    sample = np.random.default_rng(1).lognormal(size=40)
    method_values = statistics.bootstrap(statistics.compute_mean, sample, expanded=False)
    baseline_values = stats.bootstrap([sample], np.mean, method="percentile", rng=2).confidence_interval
    assert (method_values.low, method_values.high) == pytest.approx(tuple(baseline_values), rel=0.02)


def test_indistinguishable_groups_exclude_significant_pairs():
    assert [set(run) for run in statistics.find_indistinguishable_groups(LOSSES)] == [{"a", "b"}]


def test_rank_tests_with_equal_methods_report_ties():
    same = pd.DataFrame({"a": LOSSES["a"], "b": LOSSES["a"] + 1e-14, "c": LOSSES["a"]})
    assert statistics.compare_pairs(same).to_numpy().tolist() == [[0, 15, 0, 1]] * 3
    assert statistics.friedman_test(same) == (0, 1)
    assert statistics.corrected_t_test([0, 0, 0], 0.25)[1] == 1


def test_count_wins_ties_losses_on_known_differences_gives_expected_counts():
    assert statistics.count_wins_ties_losses([-1, -2, -3, 0, 5, 6]) == (3, 1, 2)


@pytest.mark.parametrize(
    "test", ["compare_pairs", "friedman_test", "compute_mean_ranks", "find_indistinguishable_groups"]
)
def test_statistic_with_missing_value_raises(test):
    with pytest.raises(ValueError, match="non-finite"):
        getattr(statistics, test)(LOSSES.mask(LOSSES > 4))


def test_bootstrap_mean_on_small_sample_is_near_t_interval():
    sample = stats.norm.ppf(np.linspace(0.05, 0.95, 10))
    estimate, expected = statistics.bootstrap_mean(sample), stats.ttest_1samp(sample, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), rel=0.06)


def test_page_test_on_perfect_order_gives_exact_probability():
    losses = pd.DataFrame([[3.0, 2.0, 1.0]] * 3)
    assert (statistics.page_test(losses), statistics.page_test(-losses)) == pytest.approx((6.0**-3, 1))


@pytest.mark.parametrize("pair_count", [1, 2, 10, 28])
def test_compute_min_sample_count_is_first_significant_size(pair_count):
    count = statistics.compute_min_sample_count(pair_count)
    enough, too_few = (
        pair_count * statistics.wilcoxon_test(np.arange(1, size + 1)) for size in (count, count - 1)
    )
    assert enough < 0.05 <= too_few
