"""The sensitivity analysis, on a user's study whose verdicts can be derived by hand."""

import json
from pathlib import Path

import pandas as pd
import pytest

from leaffit.cli import main, sensitivity
from leaffit.errors import UserError
from leaffit.report.sensitivity.summary import read_sensitivity
from leaffit.runner.config.sensitivity import create_base_request, load_sensitivity_config
from leaffit.runner.planning.variants import plan_designs

FILES = {
    "conf/experiment/shifts.yaml": """
blocks:
  - methods: [shifted, {method: shifted, name: far, shift: 1000.0},
      {method: shifted, name: farther, shift: 5000.0}, {method: shifted, name: unjudged, shift: 1.0}]
    datasets: [friedman1, friedman3, planes]
    protocol: {name: cv, folds: 2}
  - {methods: [shifted], datasets: [friedman1], protocol: all, tag: {part: all}}
  - {methods: [shifted], datasets: [friedman1], protocol: all, tag: {part: timed}, alone: true}
""",
    "experiments/shifts.py": """
from leaffit.report import claims
from leaffit.report.statistics import Estimate


def judge_lower(table, method, baselines, earlier_verdict=None):
    def decide(errors):
        ratio = max((errors[method] / errors[name]).mean() for name in baselines)
        verdict = "holds" if ratio < 1 else "fails"
        return claims.ClaimResult(verdict, "", effect=Estimate(ratio, 0, 9), earlier_verdict=earlier_verdict)

    return claims.judge(table, [method, *baselines], "", decide)


def build(report):
    (report.directory / "note.txt").write_text("rendered")
    errors = report.scores.where(setting="").mean("rmse")
    report.claim("A", "", judge_lower(errors, "shifted", ["far", "farther"], earlier_verdict="partly"))
    report.claim("B", "", judge_lower(errors, "farther", ["far"]))
    report.claim("planes", "", judge_lower(errors.reindex(["planes"]), "shifted", ["far"]))
    for part in ("all", "timed"):
        errors = report.scores.where(part=part).mean("rmse")
        report.claim(part, "", judge_lower(errors, "shifted", ["shifted"]))
""",
    "conf/suite/base.yaml": "{name: base, experiments: [shifts]}",
    "conf/suite/varied.yaml": """
sensitivity:
  base_suite: base
  experiments: [shifts]
  designs:
    small:
      experiment: shifts
      claims: [A, B, planes, all]
      methods: [shifted, "far*"]
      overrides: [protocol.folds=3]
  factors:
    seed:
      1: {overrides: [protocol.seed=1]}
    shift:
      huge: {methods: [farther], overrides: [method.shift=9000.0]}
      far: {methods: [far], overrides: [method.shift=7000.0]}
    reading:
      second: {claims: {A: B}}
""",
}
SUITE_PATH = "conf/suite/varied.yaml"


def run_command(*arguments):
    arguments = [*arguments, "--config-dir", "conf"]
    return main.run_command(main.parse_arguments(main.create_parser(), arguments))


def read_table(suite="varied"):
    return pd.read_csv(Path("results", suite, "sensitivity.csv"), dtype={"value": str})


def list_claims(table, factor, value):
    return list(table.loc[(table["factor"] == factor) & (table["value"] == value), "id"])


def read_base_files():
    return {path: path.read_bytes() for path in Path("results/base").rglob("*") if path.is_file()}


@pytest.fixture
def base_study(study, monkeypatch):
    monkeypatch.setattr(main, "_configure_logging", lambda: None)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    assert study.run("suite=base", "experiment=shifts")
    study.pop_fit_count()
    return study


def test_analysis_lists_only_affected_claims_and_keeps_base_results(base_study):
    base_files = read_base_files()
    assert run_command("reproduce", "suite=varied")
    table = read_table()
    assert list(table.columns) == ["id", "factor", "value", "verdict", "effect", "low", "high"]
    # Neither the folds nor the seed changes a deterministic fit on all rows.
    assert list_claims(table, "design", "reduced") == list_claims(table, "seed", "1") == ["A", "B", "planes"]
    # A reads `farther`, although its effect is that of the comparison with `far`.
    assert list_claims(table, "shift", "huge") == ["A", "B"]
    assert (
        list_claims(table, "leave_out", "friedman1")
        == list_claims(table, "leave_out", "planes")
        == ["A", "B"]
    )
    verdicts = table.set_index(["id", "factor", "value"])["verdict"]
    assert (verdicts["B", "shift", "huge"], verdicts["B", "shift", "far"]) == ("fails", "holds")
    assert verdicts["A", "reading", "second"] == "fails"
    assert verdicts.xs("rule", level="factor").to_dict() == {("A", "earlier"): "partly"}
    assert read_base_files() == base_files
    assert sorted(path.suffix for path in Path("results/varied").iterdir()) == [
        ".csv",
        ".json",
        ".pdf",
        ".png",
    ]

    scores = pd.read_csv("results/base/shifts/scores.csv").query("metric == 'rmse' and fold >= 0")
    errors = scores[scores["setting"].isna()].pivot_table("value", "dataset", "method").drop("planes")
    actual = table.query("id == 'B' and value == 'planes'")["effect"].item()
    assert actual == pytest.approx((errors["farther"] / errors["far"]).mean(), rel=1e-3)

    # 3 folds of 3 data sets: 3 methods in the design and the seed, and 1 in each shift; 1 on all rows.
    assert base_study.pop_fit_count() == 9 * (3 + 3 + 1 + 1) + 1
    assert run_command("reproduce", "suite=varied", "experiment=shifts")
    assert base_study.pop_fit_count() == 0
    (partial_directory,) = Path("results").glob("varied-changed-*")
    pd.testing.assert_frame_equal(read_table(partial_directory.name), table)


def test_read_sensitivity_counts_agreement_of_current_claims_only(base_study):
    assert read_sensitivity(Path("results/paper"), []) is None
    assert run_command("reproduce", "suite=varied")
    directory = Path("results/varied").rename("results/robustness")
    stored = json.loads((directory / "sensitivity.json").read_bytes())["claims"]
    claims = [{"id": key, "verdict": verdict, "effect": effect} for key, (verdict, effect) in stored.items()]
    claims[2]["effect"] = "0.5"
    summary = read_sensitivity(Path("results/paper"), claims)
    # A: all but the reading and the rule. B: all but shift=far.
    assert summary.agreement == {"A": (7, 9), "B": (6, 7)}
    assert "small: protocol.folds=3" in summary.caption
    (directory / "sensitivity.json").write_text("[]")
    with pytest.raises(UserError, match="cannot read the sensitivity analysis"):
        read_sensitivity(Path("results/paper"), claims)


def test_analysis_with_failed_jobs_reports_untestable_and_fails(base_study):
    base_study.edit_file(SUITE_PATH, "method.shift=9000.0", "+method.fault=raise")
    base_study.edit_file("conf/method/shifted.yaml", "shift: 0.0", "shift: 0.0\nfault: null")
    base_study.edit_file(SUITE_PATH, "      claims: [A,", "      skip_factors: [seed]\n      claims: [A,")
    Path("faulty").touch()
    assert not run_command("reproduce", "suite=varied")
    assert list(read_table().query("value == 'huge'")["verdict"]) == ["untestable"] * 2
    assert "seed" not in set(read_table()["factor"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("method.shift=9000.0", "method.shfit=1", "factors.shift.huge.*did you mean 'shift'"),
        ("method.shift=9000.0", "output=elsewhere", "output=elsewhere cannot be varied"),
        ("methods: [farther]", "methods: [father]", "did you mean 'farther'"),
        ("methods: [farther]", "method: [farther]", "invalid suite.sensitivity"),
        ("[A, B, planes, all]", "[A, C]", "unknown claim 'C'"),
        ("{A: B}", "{A: C}", "unknown claim 'C'"),
        ("{claims: {A: B}}", "{}", "either `overrides` or `claims`"),
        ("    seed:", "    rule:", "name of a builtin factor"),
        ("base_suite: base", "base_suite: demo", "run `leaffit reproduce suite=demo`"),
        ("protocol.folds=3", "dataset.n_rows=50", "differ from those of the stored results"),
    ],
)
def test_analysis_with_invalid_config_raises_before_fitting(base_study, old, new, message):
    base_study.edit_file(SUITE_PATH, old, new)
    with pytest.raises(UserError, match=message):
        run_command("reproduce", "suite=varied")
    assert base_study.pop_fit_count() == 0
    assert not Path("results/varied").exists()


def test_analysis_with_protocol_override_raises(base_study):
    with pytest.raises(UserError, match=r"protocol\.seed=1 has no effect"):
        run_command("reproduce", "suite=varied", "protocol.seed=1")


def test_user_suite_extends_builtin_factors(study):
    Path("conf/suite").mkdir()
    Path("conf/suite/mine.yaml").write_text(
        "defaults: [robustness, _self_]\n"
        "sensitivity: {factors: {ridge: null, steps: {3: {overrides: [method.n_iter=3]}}}}"
    )
    request = study.make_request("suite=mine")
    factors = load_sensitivity_config(request).factors
    assert sensitivity.is_analysis_only(request)
    assert list(factors) == ["seed", "clipping", "leaf_size", "reading", "steps"]


def test_builtin_variants_change_jobs_of_existing_methods(study):
    """Plans the builtin designs on the demo's data, so that a renamed method or parameter fails here."""
    request = study.make_request("suite=robustness", "suite.sensitivity.base_suite=demo")
    config = load_sensitivity_config(request)
    for design in config.designs.values():
        design.overrides = []
    config.factors["seed"] = {"10": config.factors["seed"]["10"]}
    planned_variants = set()
    for design in plan_designs(create_base_request(request, config), config, config.experiments):
        reference_keys = [run.job_keys for run in design.reference.runs]
        for variant, plan in design.variants.items():
            assert [run.job_keys for run in plan.runs] != reference_keys, (design.name, variant)
            planned_variants.add(variant)
    assert planned_variants == {item[:2] for item in config.list_variants() if item[2].overrides}
