"""What is logged to MLflow means what the result files and the report mean."""

from datetime import datetime
from pathlib import Path

import pytest

from leaffit.store.layout import ResultLocation
from leaffit.store.results import read_results
from leaffit.tracking.markdown import extract_user_text, merge_description
from leaffit.tracking.run_records import build_run_data, get_directory_command

SMALL_DATA = ("dataset=friedman1", "dataset.n_rows=90", "protocol.folds=3")
CURVE_PROBE = """def measure_curve(model, fold):
    for index in range(200):
        yield "error", abs(index / 4 - 6.5), "x1", index / 4
"""


def build_runs(study, *overrides):
    results = study.run_and_read_results(*overrides)
    runs = build_run_data(results, ResultLocation.from_directory(study.get_latest_directory()))
    return results, {run.name: run for run in runs.values()}


def get_values(run, key):
    return [point.value for point in run.scores if point.key == key]


def test_run_scored_on_training_rows_has_no_test_score_key(study):
    _, runs = build_runs(study, "method=shifted", "dataset=friedman1", "protocol.kind=cv,all")
    train_run, test_run = runs["kind=all"], runs["kind=cv"]
    assert get_values(train_run, "train/rmse") and get_values(test_run, "rmse")
    assert {point.key for point in train_run.scores}.isdisjoint(point.key for point in test_run.scores)
    assert test_run.tags["leaffit.sort_key"] < train_run.tags["leaffit.sort_key"]


def test_clustering_on_all_rows_keeps_its_score_key(study):
    Path("conf/method/clusters.yaml").write_text("_target_: sklearn.cluster.KMeans\nn_clusters: 3")
    _, runs = build_runs(study, "method=clusters", "dataset=iris", "protocol=all")
    assert all(get_values(run, "silhouette") for run in runs.values())


def test_nested_run_has_the_choice_of_each_fold_and_no_configured_value(study):
    results, runs = build_runs(study, "method=cart", "method.max_depth=1,2,4", *SMALL_DATA)
    nested_run = runs.pop("nested cross-validation")
    expected = results.scores.query("metric == 'tuned.max_depth' and fold >= 0")["value"].astype(int).tolist()
    assert len(expected) == 3 and get_values(nested_run, "fold/tuned.max_depth") == expected
    assert nested_run.parameters["tuned.max_depth"] == ", ".join(map(str, expected))
    assert "method.max_depth" not in nested_run.parameters and "max_depth" not in nested_run.config["method"]
    assert not get_values(nested_run, "tuned.max_depth")
    assert {name: run.parameters["method.max_depth"] for name, run in runs.items()} == {
        f"max_depth={depth}": str(depth) for depth in (1, 2, 4)
    }


@pytest.mark.parametrize(("metric", "is_descending"), [("rmse", False), ("r2", True)])
def test_sort_key_orders_best_first(study, metric, is_descending):
    overrides = ("method.max_depth=1,2,3,9", "sweep.nested=false", f"protocol.metric={metric}")
    _, runs = build_runs(study, "method=cart", *overrides, *SMALL_DATA)
    scores = [
        get_values(run, metric) for run in sorted(runs.values(), key=lambda run: run.tags["leaffit.sort_key"])
    ]
    assert scores == sorted(scores, reverse=is_descending)


def test_curve_with_fractional_steps_keeps_every_point_and_its_x(study):
    Path("curve_probe.py").write_text(CURVE_PROBE)
    Path("conf/experiment/curves.yaml").write_text(
        "blocks: [{methods: [shifted], datasets: [friedman1], protocol: holdout,"
        " probes: [{_target_: curve_probe.measure_curve}]}]"
    )
    (run,) = build_runs(study, "experiment=curves")[1].values()
    errors, thresholds = get_values(run, "curve/error/x1"), get_values(run, "curve_x/error/x1")
    assert len(errors) == 200 and min(zip(errors, thresholds, strict=True)) == (0, 6.5)


def test_times_are_those_of_the_training_or_else_of_the_provenance(study):
    results, runs = build_runs(study, "method=cart", *SMALL_DATA)
    (run,), (entry,) = runs.values(), results.manifest["runs"]
    assert run.start_time == round(1000 * datetime.fromisoformat(entry.pop("started")).timestamp())
    assert run.end_time - run.start_time == pytest.approx(1000 * results.timings["value"].sum(), abs=1)
    (run,) = build_run_data(results, ResultLocation("custom", "old")).values()
    assert run.start_time == 1000 * datetime.fromisoformat(results.manifest["provenance"]["date"]).timestamp()


def test_adhoc_runs_with_different_overrides_have_different_names(study):
    names = [
        *(
            build_runs(study, "method=shifted", "dataset=friedman1", f"method.shift={shift}")[1]
            for shift in (1, 2)
        )
    ]
    assert [list(name) for name in names] == [
        ["shifted · friedman1 · shift=1"],
        ["shifted · friedman1 · shift=2"],
    ]


@pytest.mark.parametrize(
    ("suite", "selector"),
    [("custom", ""), ("custom-demo", " suite=demo"), ("demo-changed-0a1b2c-data-2", " suite=demo")],
)
def test_directory_without_stored_command_gets_one_from_its_location(study, suite, selector):
    study.run("experiment=my_study")
    manifest = read_results(study.get_latest_directory()).manifest
    del manifest["command"]
    command = get_directory_command(manifest, ResultLocation(suite, "my_study"))
    assert command == f"leaffit run experiment=my_study{selector}"


def test_merge_description_keeps_edited_block_and_respects_max_length():
    edited = merge_description("", "generated", 1000).replace("generated", "edited")
    merged = merge_description(edited, "line\n" * 500, 1000)
    assert extract_user_text(merged) == edited and "line" in merged and len(merged) <= 1000
