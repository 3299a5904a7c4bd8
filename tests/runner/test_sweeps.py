import re
import shlex

import pandas as pd
import pytest

from leaffit import load_model
from leaffit.cli.main import create_parser, parse_arguments, run_command
from leaffit.report.builders.ranking import render_sweep
from leaffit.store.ranking import rank_runs
from leaffit.tracking.sync import MlflowSync

RUN = ("method=shifted", "dataset=friedman1")


def test_grid_outputs_ranking_plot_and_rerun_command(study, capsys):
    study.run(*RUN, "method.shift=4,0.5,-2", "method.scale=1,2", "protocol.folds=3")
    render_sweep(study.get_latest_directory())
    table = pd.read_csv(study.get_latest_directory() / "sweep.csv")
    best, nested = table.iloc[0], table.iloc[-1]
    assert table["score"][:6].is_monotonic_increasing
    assert (best["setting"], best["note"]) == ("shift=0.5,scale=1", "best trial: optimistic")
    assert (nested["setting"], nested["note"]) == ("tuning=nested", "nested cross-validation")
    assert len(list(study.get_latest_directory().glob("plots/*/sweep.png"))) == 1
    command = shlex.split(capsys.readouterr().out.split("Rerun the best setting: ")[1])
    study.pop_fit_count()
    assert rank_runs(study.run_and_read_results(*command[4:]))["score"].item() == pytest.approx(best["score"])
    assert study.pop_fit_count() == 0


def test_printed_fit_command_trains_best_setting(study, capsys):
    options = ("protocol.folds=2", "protocol.inner_folds=2", "protocol.seed=3", "execution.workers=1")
    study.run("method=cart", "dataset=friedman1", "dataset.n_rows=200", "method.max_depth=1,4", *options)
    for command in re.findall("best setting.*: leaffit (.*)", capsys.readouterr().out):
        assert run_command(parse_arguments(create_parser(), shlex.split(command)))
    tree = load_model("friedman1-cart.leaffit", ["sklearn.tree._tree.Tree"]).estimator
    assert (tree.max_depth, tree.random_state, tree.tree_.n_node_samples[0]) == (4, 3, 200)


def test_adhoc_run_on_file_uses_file_name_and_prints_secondary_metric(study, capsys):
    pd.DataFrame({"x": range(20), "kind": ["low"] * 10 + ["high"] * 10}).to_csv("my kinds.csv", index=False)
    scores = study.run_and_read_results(
        "method=cart_classifier", "dataset=file", "dataset.path=my kinds.csv"
    ).scores
    accuracy = scores.query("fold == -1 and metric == 'accuracy'")["value"].item()
    assert f"accuracy {accuracy:.4f}" in capsys.readouterr().out
    assert study.get_latest_directory().name.startswith("cart_classifier-my-kinds-")


def test_nested_score_equals_inner_tuning_score(study):
    swept = rank_runs(
        study.run_and_read_results("method=my_ridge", "dataset=friedman1", "method.alpha=0.01,100")
    )
    tuned = rank_runs(study.run_and_read_results("method=my_ridge", "dataset=friedman1"))
    assert swept["score"].iloc[-1] == tuned["score"].item()


def test_ranking_with_several_conditions_is_per_condition(study):
    table = rank_runs(
        study.run_and_read_results(*RUN, "method.shift=0,3", "dataset.noise=1,9", "sweep.nested=false")
    )
    assert table[["condition", "rank"]].to_numpy().tolist() == [
        [f"noise={n}", r] for n in (1, 9) for r in (1, 2)
    ]


def test_ranking_with_swept_metric_uses_metric_of_each_run(study):
    table = rank_runs(study.run_and_read_results(*RUN, "protocol.metric=rmse,mae"))
    assert dict(zip(table["setting"], table["metric"], strict=True)) == {
        "metric=mae": "mae",
        "metric=rmse": "rmse",
    }


def test_sweep_over_methods_and_datasets_compares_nested_scores(study, capsys, monkeypatch):
    grid = ("method=cart,extra_tree,random_tree", "dataset=friedman1,planes", "method.max_depth=2,4")
    table = rank_runs(study.run_and_read_results(*grid, "dataset.n_rows=120", "protocol.folds=2"))
    directory = study.get_latest_directory()
    monkeypatch.setattr("leaffit.report.builders.sweeps.plot_sweep", lambda *_, **__: None)
    render_sweep(directory)
    nested = table[table["nested"]].pivot(index="dataset", columns="method", values="score")
    best = table.groupby(["dataset", "method"])["score"].min().unstack()
    assert (nested != best).any(axis=None)
    reported = pd.read_csv(directory / "tables" / "rmse.csv", index_col=0)
    assert reported.loc[nested.index].iloc[:, 0].tolist() == pytest.approx(nested["cart"].tolist(), rel=1e-3)
    assert {"tables/rmse_tests.csv", "figures/rmse_ranks.png", "index.html"} <= {
        path.relative_to(directory).as_posix() for path in directory.rglob("*")
    }
    printed_ranks = capsys.readouterr().out.split("mean rank")[1].split()
    assert list(map(float, printed_ranks)) == pytest.approx(nested.rank(axis=1).mean().tolist(), rel=1e-3)


def test_sweep_without_nested_scores_compares_no_best_trials(study, capsys, monkeypatch):
    grid = ("method=cart,extra_tree", "dataset=friedman1,planes", "method.max_depth=1,2")
    study.run(*grid, "dataset.n_rows=60", "protocol=holdout", "sweep.nested=false")
    monkeypatch.setattr("leaffit.report.builders.sweeps.plot_sweep", lambda *_, **__: None)
    render_sweep(study.get_latest_directory())
    assert not (study.get_latest_directory() / "tables").exists()
    assert "needs sweep.nested=true" in capsys.readouterr().out


def test_sweep_with_log_model_logs_only_best_setting(study, capsys, monkeypatch):
    models = []
    monkeypatch.setattr(MlflowSync, "log_model", lambda _, name, fit: models.append(fit()) or "runs:/1/model")
    assert study.run(*RUN, "method.shift=4,0.5,-2", "mlflow=true", "log_model=true")
    assert [model.estimator.shift for model in models] == [0.5]
    output = capsys.readouterr().out
    assert "To open the runs in MLflow: leaffit ui" in output
    assert (
        "The model to deploy is" in output and "Model of friedman1 shifted shift=0.5: runs:/1/model" in output
    )
