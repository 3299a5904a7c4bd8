"""A comparison of the swept methods. A method whose parameters were swept has its nested score."""

import pandas as pd

from leaffit.report.builders import default
from leaffit.report.report import Report
from leaffit.store.manifest import get_run_name
from leaffit.store.ranking import get_tuned_names
from leaffit.store.results import RUN_COLUMNS, Results
from leaffit.store.setting_format import NESTED_TAG, format_setting


def build(report: Report) -> None:
    """Write the default report on the nested runs, or on all runs if no method parameter was swept."""
    if not get_tuned_names(report.results):
        default.build(report)
        return
    report.add_note(
        "Scores are by nested cross-validation: each method's setting is selected inside each training fold. "
        "The trials, whose best scores are optimistic, are in sweep.csv."
    )
    nested_report = Report(_select_nested_runs(report.results), report.directory)
    nested_report.contents = report.contents
    default.build(nested_report)


def _select_nested_runs(results: Results) -> Results:
    """Keep the nested runs, and remove `NESTED_TAG` from their settings."""
    manifest, renamings = results.manifest.copy(), []
    manifest["runs"] = []
    for run in results.manifest["runs"]:
        if NESTED_TAG.items() <= run["values"].items():
            values = {name: value for name, value in run["values"].items() if name not in NESTED_TAG}
            manifest["runs"].append(run | {"values": values, "setting": format_setting(values)})
            renamings.append((*get_run_name(run), format_setting(values)))
    settings = pd.DataFrame(renamings, columns=[*RUN_COLUMNS, "condition"])

    def select_rows(table: pd.DataFrame) -> pd.DataFrame:
        selected = table.merge(settings, on=RUN_COLUMNS)
        return selected.assign(setting=selected["condition"])[table.columns]

    return Results(
        select_rows(results.scores), select_rows(results.timings), select_rows(results.failures), manifest
    )
