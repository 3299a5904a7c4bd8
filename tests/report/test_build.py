import json
import shutil

import pandas as pd
import pytest

from leaffit.errors import UserError
from leaffit.report.builders import suite
from leaffit.report.builders.build import build_experiment_report
from leaffit.report.builders.suite import build_suite
from leaffit.report.rendering import palette
from leaffit.report.scores import Scores
from leaffit.store.files import list_visible_files
from leaffit.store.results import read_results

RMSE_BY_METHOD = {"good": 1, "bad": 2}


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in list_visible_files(directory)}


def test_build_experiment_is_deterministic_and_skips_current_report(tmp_path, write_fake_results, script):
    first = write_fake_results(tmp_path / "one", RMSE_BY_METHOD)
    second = shutil.copytree(first, tmp_path / "two")
    for directory in (first, second):
        build_experiment_report(script, directory)
    assert read_files(first) == read_files(second)

    figure = first / "figures" / "time.pdf"
    render_time = figure.stat().st_mtime_ns
    build_experiment_report(script, first)
    assert figure.stat().st_mtime_ns == render_time

    (first / "tables" / "rmse.md").write_text("edited")
    build_experiment_report(script, first)
    assert read_files(first) == read_files(second)


def test_build_experiment_after_script_edit_removes_only_stale_outputs(tmp_path, write_fake_results, script):
    directory = write_fake_results(tmp_path / "study", RMSE_BY_METHOD)
    build_experiment_report(script, directory)
    (directory / "figures" / "mine.png").write_text("kept")
    script.write_text("def build(report): pass")
    build_experiment_report(script, directory)
    assert [path.name for path in directory.glob("*/*")] == ["mine.png"]


def test_build_suite_lists_verdict_effect_and_reconstructed_methods(tmp_path, write_fake_results, script):
    directory = write_fake_results(
        tmp_path / "paper" / "study", RMSE_BY_METHOD, list("abcdefg"), marks={"good": "reconstructed"}
    )
    build_experiment_report(script, directory)
    build_suite(directory.parent)
    (claim,) = pd.read_csv(directory.parent / "claims.csv").to_dict("records")
    assert (claim["id"], claim["verdict"], claim["reconstructed"]) == ("C1", "holds", "good")
    assert claim["low"] < claim["effect"] == pytest.approx(0.5, abs=0.01)
    readme = (directory.parent / "README.md").read_text()
    assert "**holds** †" in readme
    assert "(study/figures/time.png)" in readme
    assert "> **" not in readme


@pytest.mark.parametrize(("fault", "cause"), [("failed", "no luck"), ("missing", "not run yet")])
def test_build_suite_with_missing_fold_marks_run_incomplete(
    tmp_path, write_fake_results, script, fault, cause
):
    directory = write_fake_results(tmp_path / "paper" / "study", RMSE_BY_METHOD, **{fault: [("b", "good")]})
    build_experiment_report(script, directory)
    build_suite(directory.parent)
    table = pd.read_csv(directory / "tables" / "rmse.csv", index_col=0)
    assert table["good"].isna().tolist() == [False, True, True]
    readme = (directory.parent / "README.md").read_text()
    assert all(text in readme for text in ("**untestable**", "4 of 5", cause, "Jobs failed or are missing"))


def test_build_suite_with_demo_or_changed_data_shows_notice(tmp_path, write_fake_results, script):
    assert "cpu_act" in json.loads(suite.PAPER_FINGERPRINTS.read_text())
    directory = write_fake_results(tmp_path / "demo" / "study", RMSE_BY_METHOD, ["cpu_act", "mine"])
    build_experiment_report(script, directory)
    build_suite(directory.parent)
    for page in ("README.md", "index.html"):
        text = (directory.parent / page).read_text()
        assert "not evidence" in text
        assert "The values of cpu_act differ" in text


@pytest.mark.parametrize(("datasets", "figure"), [(["a"], "rmse.png"), (["a", "b"], "rmse_ranks.png")])
def test_default_report_with_several_settings_labels_each(tmp_path, write_fake_results, datasets, figure):
    directory = write_fake_results(
        tmp_path / "run", RMSE_BY_METHOD, datasets, settings=[{"depth": 1}, {"depth": None}]
    )
    build_experiment_report(None, directory)
    build_suite(directory)
    assert "bad (depth=None)" in (directory / "tables" / "rmse_tests.md").read_text()
    assert f"figures/{figure}" in (directory / "README.md").read_text()


def test_scores_mean_over_several_settings_raises(tmp_path, write_fake_results):
    scores = Scores.from_results(
        read_results(write_fake_results(tmp_path, RMSE_BY_METHOD, settings=[{"depth": 10}, {"depth": 2}]))
    )
    with pytest.raises(ValueError, match="narrow it"):
        scores.mean("rmse")
    assert scores.where(method="good").mean("rmse", columns="depth").columns.tolist() == [2, 10]
    assert scores.where(width=1).mean("rmse").empty


def test_build_suite_with_corrupt_report_json_raises(tmp_path, write_fake_results):
    (write_fake_results(tmp_path / "study", RMSE_BY_METHOD) / "report.json").write_text('{"about": "A st')
    with pytest.raises(UserError, match="leaffit report"):
        build_suite(tmp_path)


def test_build_without_results_or_build_function_raises(tmp_path, write_fake_results, script):
    with pytest.raises(UserError, match="no results"):
        build_suite(tmp_path)
    script.write_text("")
    with pytest.raises(UserError, match="defines no build"):
        build_experiment_report(script, write_fake_results(tmp_path / "study", RMSE_BY_METHOD))


def test_palette_with_user_methods_gives_distinct_styles():
    styles = palette.assign_styles(["plr", *(f"mine{number}" for number in range(30))])
    assert len(set(styles.values())) == 31
    assert styles["plr"] == palette.assign_styles(["plr"])["plr"]


def test_build_experiment_after_editing_nested_helper_rebuilds(
    tmp_path, write_fake_results, script, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "report_helpers").mkdir()
    (tmp_path / "report_helpers" / "outer.py").write_text("from .inner import TITLE")
    script.write_text("from report_helpers.outer import TITLE\n__doc__ = TITLE\ndef build(report): pass")
    directory = write_fake_results(tmp_path / "study", RMSE_BY_METHOD)
    for title in ("first", "second"):
        (tmp_path / "report_helpers" / "inner.py").write_text(f"TITLE = {title!r}")
        build_experiment_report(script, directory)
        assert json.loads((directory / "report.json").read_text())["about"] == title


@pytest.mark.parametrize("content", [b'{"about": "A st', b"", b"[]", b"{}", b"\xff"])
def test_build_experiment_with_corrupt_report_json_rebuilds(tmp_path, write_fake_results, script, content):
    script.write_text("def build(report): pass")
    directory = write_fake_results(tmp_path / "study", RMSE_BY_METHOD)
    build_experiment_report(script, directory)
    expected = (directory / "report.json").read_bytes()
    (directory / "report.json").write_bytes(content)
    build_experiment_report(script, directory)
    assert (directory / "report.json").read_bytes() == expected
