"""Tests and intervals for comparing methods. Missing values raise ValueError.

Tables have a row per data set (or fold) and a column per method, and hold losses: lower is better.
"""

from leaffit.report.statistics.intervals import (
    ALPHA,
    MIN_SAMPLE_COUNT,
    TIE_TOLERANCE,
    Estimate,
    bootstrap,
    bootstrap_mean,
    check_finite,
    compute_log_errors,
    compute_mean,
    compute_relative_gain,
    estimate_proportion,
    estimate_robust_slope,
    estimate_slope,
    geometric_mean,
)
from leaffit.report.statistics.significance import (
    adjust_holm,
    compare_pairs,
    compute_mean_ranks,
    compute_min_sample_count,
    compute_signed_rank_sum,
    corrected_t_test,
    count_wins_ties_losses,
    describe_too_few_datasets,
    find_indistinguishable_groups,
    friedman_test,
    page_test,
    wilcoxon_test,
)

__all__ = [
    "ALPHA",
    "MIN_SAMPLE_COUNT",
    "TIE_TOLERANCE",
    "Estimate",
    "adjust_holm",
    "bootstrap",
    "bootstrap_mean",
    "check_finite",
    "compare_pairs",
    "compute_log_errors",
    "compute_mean",
    "compute_mean_ranks",
    "compute_min_sample_count",
    "compute_relative_gain",
    "compute_signed_rank_sum",
    "corrected_t_test",
    "count_wins_ties_losses",
    "describe_too_few_datasets",
    "estimate_proportion",
    "estimate_robust_slope",
    "estimate_slope",
    "find_indistinguishable_groups",
    "friedman_test",
    "geometric_mean",
    "page_test",
    "wilcoxon_test",
]
