import numpy as np
import pandas as pd
import pytest

from leaffit.report import claims

DATASET_COUNT = 12
JITTER = 1 + np.linspace(-0.01, 0.01, DATASET_COUNT)
CLEAR, SLIGHT, WORSE = 0.7 * JITTER, 0.97 * JITTER, 1.2 * JITTER
MIXED = np.tile([0.8, 1.1], DATASET_COUNT // 2) * JITTER
MOSTLY = np.where(np.arange(DATASET_COUNT) < 9, CLEAR, WORSE)
WITH_MISSING = np.where(np.arange(DATASET_COUNT) == 4, np.nan, CLEAR)
PAIR = [("a", "base")]

RULES = {
    "better": lambda table: claims.better(table, PAIR),
    "much": lambda table: claims.better(table, PAIR, much=True),
    "every": lambda table: claims.on_every_set(table, PAIR),
    "close": lambda table: claims.close(table, "a", "base", within=0.07),
    "gains": lambda table: claims.gains(table, "base", "a", about=0.2),
    "helps": lambda table: claims.gains(table, "base", "a"),
}


def make_errors(**ratios):
    base = pd.Series(np.linspace(1, 1.5, DATASET_COUNT), [f"set{number}" for number in range(DATASET_COUNT)])
    return pd.DataFrame({"base": base} | {name: base * ratio for name, ratio in ratios.items()})


SMALL_MIXED = np.tile([0.99, 1.01], DATASET_COUNT // 2)
TIED_ONCE = np.where(np.arange(DATASET_COUNT) == 0, 1, CLEAR)


@pytest.mark.parametrize(
    ("rule", "ratio", "expected", "expected_earlier"),
    [
        ("better", SLIGHT, "holds", "holds"),
        ("better", MIXED, "inconclusive", "partly"),
        ("better", WORSE, "fails", "fails"),
        ("much", CLEAR, "holds", "holds"),
        ("much", SLIGHT, "partly", "partly"),
        ("much", MIXED, "inconclusive", "fails"),
        ("much", SMALL_MIXED, "fails", "fails"),
        ("every", SLIGHT, "holds", "holds"),
        ("every", TIED_ONCE, "partly", "partly"),
        ("every", MOSTLY, "fails", "partly"),
        ("close", SLIGHT, "holds", "holds"),
        ("close", MIXED, "inconclusive", "partly"),
        ("close", CLEAR, "fails", "fails"),
        ("gains", CLEAR, "holds", "holds"),
        ("gains", SLIGHT, "partly", "partly"),
        ("gains", MIXED, "inconclusive", "fails"),
        ("gains", SMALL_MIXED, "fails", "fails"),
        ("helps", SLIGHT, "holds", "holds"),
        ("helps", MIXED, "inconclusive", "partly"),
        ("helps", WORSE, "fails", "fails"),
        *((rule, WITH_MISSING, "untestable", "untestable") for rule in RULES),
    ],
)
def test_rule_on_known_ratios_gives_expected_verdicts(rule, ratio, expected, expected_earlier):
    result = RULES[rule](make_errors(a=ratio))
    assert (result.verdict, result.earlier_verdict) == (expected, expected_earlier)


@pytest.mark.parametrize(
    ("middle", "last", "expected", "expected_earlier"),
    [
        (SLIGHT, CLEAR, "holds", "holds"),
        (CLEAR, CLEAR * np.where(np.arange(DATASET_COUNT) < 7, 0.9, 1.1), "holds", "partly"),
        (CLEAR, CLEAR * MIXED, "partly", "partly"),
        (MIXED, MIXED * MIXED, "inconclusive", "partly"),
        (CLEAR, SLIGHT, "fails", "partly"),
        (WORSE, WORSE * MIXED, "fails", "fails"),
        (WITH_MISSING, CLEAR, "untestable", "untestable"),
    ],
)
def test_ordered_on_known_ratios_gives_expected_verdicts(middle, last, expected, expected_earlier):
    result = claims.ordered(make_errors(a=middle, b=last), ["base", "a", "b"])
    assert (result.verdict, result.earlier_verdict) == (expected, expected_earlier)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["holds", "holds"], "holds"),
        (["holds", "inconclusive"], "partly"),
        (["partly", "inconclusive"], "partly"),
        (["inconclusive", "inconclusive"], "inconclusive"),
        (["holds", "fails"], "fails"),
        (["fails", "untestable"], "untestable"),
    ],
)
def test_combine_results_of_two_parts_gives_expected_verdict(parts, expected):
    assert claims.combine_results(*(claims.ClaimResult(part, "") for part in parts)).verdict == expected


@pytest.mark.parametrize(("p", "expected"), [(0.5, "inconclusive"), (0.01, "fails")])
def test_on_every_set_with_p_values_counts_only_significant_losses(p, expected):
    table = make_errors(a=MIXED)
    assert claims.on_every_set(table, PAIR, p_values=table * 0 + p).verdict == expected


def test_combine_results_nested_counts_parts_once():
    part = claims.ClaimResult("holds", "It is lower.")
    result = claims.combine_results(claims.combine_results(part, part, part), part)
    assert result.summary == "2 of 2 parts hold; in the weakest, it is lower."


def test_close_or_lower_with_much_lower_error_holds():
    assert claims.close(make_errors(a=CLEAR), "a", "base", within=0.05, or_lower=True).verdict == "holds"


def test_better_inverted_reports_reciprocal_effect():
    result = claims.better(make_errors(a=CLEAR), PAIR, much=True, inverted=True)
    assert result.effect.low < result.effect.value == pytest.approx(1 / 0.7, rel=1e-3)
    assert (result.measure, result.no_effect, result.claimed) == ("RMSE, base / a", 1, (1 / 0.9, None))
    assert result.summary == (
        "The RMSE of base is 42.9% higher on average than that of a, and higher on 12 of 12 data sets."
    )


def test_better_with_several_pairs_applies_holm_correction():
    table = make_errors(a=CLEAR, b=CLEAR).head(6)
    assert claims.better(table, PAIR).verdict == "holds"
    result = claims.better(table, [*PAIR, ("b", "base")])
    assert result.verdict == "inconclusive" and "fewer than 7" in result.evidence


def test_better_with_significance_favoring_baseline_does_not_hold():
    result = RULES["better"](make_errors(a=np.where(np.arange(DATASET_COUNT) == 0, 0.001, WORSE)))
    assert result.effect.value < 0.9 and "lost 11, p = 0.034" in result.evidence
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize("rule", ["better", "much", "close", "gains", "helps"])
@pytest.mark.parametrize("ratio", [CLEAR, SLIGHT, WORSE])
def test_rule_with_five_rows_is_inconclusive(rule, ratio):
    assert RULES[rule](make_errors(a=ratio).head(5)).verdict == "inconclusive"


def test_gains_with_one_row_has_no_interval():
    result = RULES["helps"](make_errors(a=CLEAR).head(1))
    assert (result.verdict, f"{result.effect:.2f}") == ("inconclusive", "0.44")


def test_better_with_several_pairs_reports_weakest():
    result = claims.better(make_errors(a=CLEAR, b=WORSE), [*PAIR, ("b", "base")])
    assert result.verdict == "fails"
    assert result.effect.low < result.effect.value == pytest.approx(1.2, abs=1e-3)


def test_rule_with_missing_scores_names_them_in_evidence():
    assert "a on set4; absent" in claims.better(make_errors(a=WITH_MISSING), [("a", "absent")]).evidence
    assert claims.better(pd.DataFrame(), PAIR).verdict == "untestable"


def test_gains_far_above_claim_is_noted_in_evidence():
    assert "far above" in RULES["gains"](make_errors(a=0.3 * JITTER)).evidence
    assert "far above" not in RULES["gains"](make_errors(a=0.85 * JITTER)).evidence


def test_select_lowest_error_with_missing_values_returns_incomplete_method():
    assert claims.select_lowest_error(make_errors(a=CLEAR, b=WORSE), ["b", "a"]) == "a"
    assert claims.select_lowest_error(make_errors(a=CLEAR, b=WITH_MISSING * 9), ["a", "b"]) == "b"
