import json
import math
import re
from xml.etree import ElementTree

import pytest
from PIL import Image

from leaffit.report.builders.build import build_experiment_report
from leaffit.report.builders.suite import build_suite
from leaffit.report.pages import effects
from leaffit.report.pages.contents import read_suite
from leaffit.report.pages.glossary import select_terms
from leaffit.report.pages.overrides import list_overrides
from leaffit.report.sensitivity.summary import SensitivityRow, write_analysis

PAGES = ("README.md", "index.html")
# The keys of a claim in the first release's report.json.
RELEASED_CLAIM = {
    "id": "D1",
    "verdict": "holds",
    "claim": "plr beats M5P",
    "evidence": "First line.\nSecond line.",
    "measure": "RMSE",
    "effect": "0.8",
    "low": "0.7",
    "high": "0.9",
    "rule": "A rule.",
    "reconstructed": "",
}
CLAIM = RELEASED_CLAIM | {"summary": "A sentence.", "no_effect": "1", "claimed": [None, 1]}


@pytest.fixture
def write_suite(tmp_path, write_fake_results):
    """Write one experiment with the given claim records and manifest entries, and build the pages."""

    def write(name, claims=(), **manifest_entries):
        directory = write_fake_results(tmp_path / name / "study", {"good": 1, "bad": 2})
        manifest_path = directory / "manifest.json"
        manifest_path.write_text(json.dumps(json.loads(manifest_path.read_bytes()) | manifest_entries))
        contents = {
            "about": "A study.",
            "claims": claims,
            "notes": [],
            "tables": [],
            "figures": [],
            "holes": [],
        }
        (directory / "report.json").write_text(json.dumps(contents))
        build_suite(directory.parent)
        return directory.parent

    return write


def read_page_text(directory, page):
    text = (directory / page).read_text("utf-8").replace("&#39;", "'")
    return re.sub(r"<[^>]*>", "", re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", text))


def make_method(label, target="leaffit.ModelTreeRegressor", tune=(), **parameters):
    return {
        "label": label,
        "mark": None,
        "parameters": {"_target_": target, **parameters},
        "tune": dict(tune),
    }


@pytest.mark.parametrize("page", PAGES)
def test_summary_counts_verdicts_of_each_source_separately(write_suite, page):
    verdicts = {"D1": "holds", "D10": "holds", "D2": "inconclusive", "D2-scaled": "fails", "T1": "partly"}
    verdicts["D3"] = "fails"
    directory = write_suite("paper", [CLAIM | {"id": id, "verdict": v} for id, v in verdicts.items()])
    text = read_page_text(directory, page)
    assert "The 4 claims from the dissertation get 5 verdicts" in text
    assert "2 hold, 1 is inconclusive and 2 fail." in text
    assert "The evidence contradicts “plr beats M5P” (D3)." in text
    assert "Of the 1 claim from the teaching texts, 1 partly holds." in text


def test_summary_with_many_supported_claims_quotes_largest_effects(write_suite):
    upper_bounds = {"D1": "0.99", "D2": "0.85", "D3": "0.9"}
    claims = [CLAIM | {"id": id, "claim": "X", "high": high} for id, high in upper_bounds.items()]
    text = read_page_text(write_suite("paper", claims), "README.md")
    assert "supports, among others, “X” (D2) and “X” (D3)." in text


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("name", ["demo", "demo-changed-0a1b2c", "demo-data-2"])
def test_demo_marks_every_verdict_and_refutes_nothing(write_suite, name, page):
    text = read_page_text(write_suite(name, [CLAIM | {"verdict": "fails"}]), page)
    assert "only show that the rules run" in text
    assert re.search(r"fails\W+demo only", text)
    assert "contradicts" not in text


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("name", ["custom", "custom-demo", "adhoc"])
def test_user_report_with_builtin_method_does_not_mention_sources(write_suite, name, page):
    methods = {"tree_plr": make_method("Tree, plr") | {"mark": "reconstructed"}}
    text = read_page_text(write_suite(name, [CLAIM | {"reconstructed": "tree_plr"}], methods=methods), page)
    assert "Adds one simple regression" in text
    assert not re.search("dissertation|teaching", text, re.IGNORECASE)


def test_glossary_with_user_method_named_like_builtin_omits_definition(write_suite):
    methods = {"a": make_method("LR", "sklearn.linear_model.LinearRegression"), "b": make_method("sbLR")}
    glossary = select_terms(read_suite(write_suite("custom", methods=methods)))
    assert [term.name for terms in glossary.values() for term in terms] == ["sbLR"]


@pytest.mark.parametrize(
    ("override", "expected_unreached"),
    [
        ("method.max_depth=3", ["linear", "suffixed"]),
        ("++method.tune.max_depth=[2,3]", ["linear", "suffixed"]),
        ("method.base.max_depth=3", ["linear", "plain", "suffixed", "tuned"]),
        ("method.tune.max_depth=null", []),
        ("~method.max_depth", []),
        ("protocol.folds=3", []),
    ],
)
def test_list_overrides_names_methods_without_parameter(write_suite, override, expected_unreached):
    methods = {
        "plain": make_method("Plain", max_depth=3),
        "nested": make_method("Nested", base={"max_depth": 3}),
        "tuned": make_method("Tuned", tune={"max_depth": [2, 3]}),
        "suffixed": make_method("Suffixed", leaf_max_depth=1),
        "linear": make_method("Linear"),
    }
    directory = write_suite("paper-changed-0a1b2c", methods=methods, overrides=[override])
    (actual,) = list_overrides(read_suite(directory))
    assert (actual.text, actual.unreached_methods) == (override, expected_unreached)
    for page in PAGES:
        text = read_page_text(directory, page)
        assert text.index("Changed settings") < text.index("This report covers")
        assert (f"lacks the parameter: {', '.join(expected_unreached)}." in text) == bool(expected_unreached)


@pytest.mark.parametrize(
    ("claimed", "expected"),
    [
        ([None, 0.9], (0.1, 0.2, 0.3, 0.1, math.inf)),
        ([1.1, None], (-0.3, -0.2, -0.1, 0.1, math.inf)),
        ([0.95, 1.05], (-0.3, -0.2, -0.1, -0.05, 0.05)),
    ],
)
def test_orient_effect_is_positive_in_claimed_direction(claimed, expected):
    assert effects.orient_effect(CLAIM | {"claimed": claimed}) == pytest.approx(expected)


@pytest.mark.parametrize(("low", "high"), [("1", "1"), ("0.2", "inf"), ("0.001", "40")])
def test_create_axis_with_extreme_interval_keeps_zero_inside(low, high):
    axis = effects.create_axis([CLAIM | {"effect": "1", "low": low, "high": high}])
    assert -1 <= axis.ticks[0] < 0 < axis.ticks[-1] <= 1


def test_effect_plot_with_markup_in_claim_id_is_valid_svg(write_suite):
    plot = ElementTree.parse(write_suite("custom", [CLAIM | {"id": "<R&1>"}]) / "effects.svg")
    assert "<R&1>" in plot.getroot().itertext()


def test_build_suite_with_released_claim_shows_evidence_and_removes_stale_plot(write_suite):
    assert (write_suite("paper", [CLAIM]) / "effects.svg").exists()
    directory = write_suite("paper", [RELEASED_CLAIM])
    assert not (directory / "effects.svg").exists()
    for page in PAGES:
        text = read_page_text(directory, page)
        assert text.count("First line.") == 2
        assert "0.800 [0.700, 0.900]" in text


def test_paper_with_sensitivity_analysis_shows_agreement_and_figure(tmp_path, write_suite):
    analysis = tmp_path / "robustness"
    analysis.mkdir()
    verdicts = [("D1", "holds"), ("D1", "fails"), ("D1", "holds"), ("D2", "holds")]
    rows = [SensitivityRow(id, "seed", "1", verdict, "", "", "") for id, verdict in verdicts]
    analyzed_claims = dict.fromkeys(["D1", "D2"], ("holds", CLAIM["effect"]))
    write_analysis(analysis, rows, {"claims": analyzed_claims, "designs": {}, "factors": {}})
    Image.new("RGB", (30, 20)).save(analysis / "sensitivity.png")
    directory = write_suite("paper", [CLAIM | {"id": id} for id in ("D1", "D2", "D3")])
    readme, page = ((directory / name).read_text("utf-8") for name in PAGES)
    assert re.findall(r"\*\*holds\*\* \| (.*?) \|", readme) == ["2 of 3", "1 of 1", "—"]
    assert "(../robustness/sensitivity.png)" in readme
    assert re.findall(r"(\d of \d) variants agree", page) == ["2 of 3", "1 of 1"]
    assert "aspect-ratio: 30 / 20" in page
    assert "1 is the same in every variant" in page


def test_default_report_opens_with_best_method(tmp_path, write_fake_results):
    directory = write_fake_results(tmp_path / "adhoc" / "run", {"slow": 2, "exact": 1}, ["a"])
    build_experiment_report(None, directory)
    build_suite(directory)
    for page in PAGES:
        text = read_page_text(directory, page)
        assert re.search(r"On a, exact \([\d.]+\) has the lowest test RMSE, followed by slow", text)
        assert "differs significantly from 1 of 1 other method" in text
