"""Captions, labels and axes of the shared tables and figures."""

from dataclasses import replace

import pandas as pd
import pytest

from leaffit.report import plots, sections
from leaffit.report.report import Report
from leaffit.report.source_items import list_source_items
from leaffit.report.tables import Table
from leaffit.store.results import POOLED_FOLD, read_results

TABLE = Table(pd.DataFrame({r"$\alpha_1$ at 5%": [1.0]}))


@pytest.fixture
def report(tmp_path, write_fake_results):
    results = read_results(write_fake_results(tmp_path, {"low": 1, "middle": 2, "high": 3}))
    return Report(replace(results, manifest=results.manifest | {"experiment": "my study"}), tmp_path)


def test_numbered_table_has_latex_label_and_number_only_outside_latex(report):
    report.table("table_3_5", "Errors.", TABLE)
    source = (report.directory / "tables" / "table_3_5.tex").read_text()
    assert "\\caption{Errors.}\n\\label{tab:my-20-study:table_3_5}\n" in source
    assert list_source_items([report.contents | {"name": "study", "path": "study"}]) == [
        {
            "item": "Table 3.5",
            "experiment": "study",
            "caption": "Errors.",
            "path": "study/tables/table_3_5.md",
        }
    ]
    assert report.contents["tables"][0]["caption"] == "Table 3.5. Errors."


@pytest.mark.parametrize(
    ("math", "expected"), [(True, r"$\alpha_1$ at 5\%"), (False, r"\$\textbackslash{}alpha\_1\$ at 5\%")]
)
def test_table_and_figure_parse_math_only_on_request(report, math, expected):
    report.table("t", "", TABLE, math=math)
    assert expected in (report.directory / "tables" / "t.tex").read_text()
    with report.figure("f", "", math=math) as (axes,):
        assert axes.set_title(r"$\alpha$").get_parse_math() is math


@pytest.mark.parametrize("high", [2, 4, 20])
def test_plot_ratios_with_improvement_has_tick_below_one(report, high):
    errors = pd.DataFrame({"low": [1.0, 1.0], "high": [0.8, high]})
    with report.figure("f", "") as (axes,):
        plots.plot_ratios(report, axes, errors, "low")
        assert any(axes.get_xlim()[0] <= tick < 1 for tick in axes.get_xticks())


def test_captions_with_too_few_datasets_give_minimum_count(report):
    sections.write_comparison_table(report, "tests", report.scores, "rmse", "low")
    sections.write_rank_figure(report, "ranks", report.scores.mean("rmse"), "rmse")
    for kind in ("tables", "figures"):
        assert report.contents[kind][0]["caption"].endswith("no p can be below 0.05 with fewer than 7.")


def test_score_table_with_different_pooled_winner_names_it(report):
    pooled = report.scores.rows.query("fold == 0 and metric == 'rmse'").assign(fold=POOLED_FOLD)
    pooled.loc[(pooled["dataset"] == "b") & (pooled["method"] == "middle"), "value"] = 0.1
    scores = replace(report.scores, rows=pd.concat([report.scores.rows, pooled]))
    sections.score_table(report, "rmse", scores, "rmse")
    assert report.contents["tables"][0]["caption"].endswith("the best is instead middle on b.")
