"""The command that is stored with each run reproduces that run's scores."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

import pytest

from leaffit.cli.main import create_parser, parse_arguments, run_command
from leaffit.store.layout import list_result_directories
from leaffit.store.results import read_results

TREE = """_target_: sklearn.tree.DecisionTreeRegressor
max_depth: 10
min_samples_leaf: 1
tune: {max_depth: [2, 4], min_samples_leaf: [5, 20]}
search: {max_depth: {low: 1, high: 6}}
"""
EXPERIMENT = """blocks:
  - methods: [small_tree, {method: small_tree, name: stump, max_depth: 1}, my_ridge]
    datasets: [{dataset: friedman1, n_rows: 90}]
    protocol: {name: cv, folds: 2, inner_folds: 2, seed: 3}
  - methods: [small_tree]
    datasets: [friedman1]
    tag: {cost: rows}
    protocol: {name: all, train_rows: 50}
    parameters: {tune: {}, max_depth: 3}
    grid: {dataset.n_rows: [60, 70]}
  - methods: [{method: small_tree, name: probed}]
    datasets: [friedman2]
    protocol: holdout
    parameters: {tune: {}}
    probes: [{_target_: depth_probe.measure_depth}]
"""
SMALL_DATA = ("dataset=friedman1", "dataset.n_rows=90", "protocol.folds=2")


def get_run_scores(results, run):
    rows = results.scores
    for column in ("dataset", "method", "setting"):
        rows = rows[rows[column] == run[column]]
    return rows[["repeat", "fold", "metric", "label", "value"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("overrides", "run_count", "single_run_count"),
    [
        (("method=shifted", "method.shift=0.5", *SMALL_DATA), 1, 1),
        (("method=small_tree", "train_share=0.25", *SMALL_DATA), 1, 1),
        (("method=small_tree", "method.max_depth=3,10", "protocol.inner_folds=2", *SMALL_DATA), 3, 3),
        (("method=small_tree", "search=random", "search.trials=1", *SMALL_DATA), 2, 1),
        (("experiment=blocks",), 6, 6),
    ],
    ids=["plain", "tuned", "swept_and_nested", "searched", "experiment"],
)
def test_stored_command_reproduces_scores(study, overrides, run_count, single_run_count):
    Path("conf/method/small_tree.yaml").write_text(TREE)
    Path("conf/experiment/blocks.yaml").write_text(EXPERIMENT)
    Path("depth_probe.py").write_text(
        "def measure_depth(model, fold):\n    yield 'depth', model.get_depth()\n"
    )
    expected = study.run_and_read_results(*overrides)
    assert len(expected.manifest["runs"]) == run_count
    rerun_sizes = []
    for index, run in enumerate(expected.manifest["runs"]):
        _, *arguments = shlex.split(run["command"])
        arguments += [f"output=rerun{index}", "report=false", "mlflow=false"]
        assert run_command(parse_arguments(create_parser(), arguments))
        actual = read_results(*list_result_directories(Path(f"rerun{index}")))
        assert get_run_scores(expected, run) in [
            get_run_scores(actual, rerun) for rerun in actual.manifest["runs"]
        ]
        rerun_sizes.append(len(actual.manifest["runs"]))
    assert rerun_sizes.count(1) == single_run_count


def test_start_time_of_cached_run_is_that_of_its_training(study):
    before = datetime.now(UTC).isoformat(timespec="milliseconds")
    (run,) = study.run_and_read_results("method=shifted", *SMALL_DATA).manifest["runs"]
    assert before <= run["started"] <= datetime.now(UTC).isoformat()
    reused = study.run_and_read_results("method=shifted,my_ridge", *SMALL_DATA).manifest["runs"]
    assert reused[0]["started"] == run["started"] < reused[1]["started"]
