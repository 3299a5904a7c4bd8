import time
from dataclasses import replace

import pandas as pd
import pytest

from leaffit.cli.hydra_launcher import call_hydra
from leaffit.errors import UserError
from leaffit.evaluation.protocol import CrossValidationConfig, make_splits
from leaffit.report.builders.ranking import render_sweep
from leaffit.report.rendering import figures
from leaffit.runner.config.dataset import DatasetConfig
from leaffit.store.ranking import rank_runs
from tests.runner.conftest import InlineExecutor

RUN = ("method=shifted", "dataset=friedman1", "dataset.n_rows=200")
EXPIRED = "search.timeout=1e-9"


@pytest.mark.parametrize("sampler", ["random", "tpe"])
def test_search_with_more_trials_reuses_earlier_trials(study, sampler):
    search = (*RUN, f"search={sampler}", "protocol=holdout")
    table = rank_runs(study.run_and_read_results(*search, "search.trials=20"))
    assert len(table) == 21 and abs(table["values"].iloc[0]["shift"]) < 1
    study.pop_fit_count()
    study.run(*search, "search.trials=24", "sweep.nested=false")
    assert study.pop_fit_count() == 4


def test_pruned_trials_skip_folds_and_are_not_ranked_or_failed(study, capsys):
    search = (*RUN, "search=random", "search.trials=20", "sweep.nested=false")
    results = study.run_and_read_results(*search)
    table = rank_runs(results)
    pruned = table[table["pruned"]]
    assert len(pruned) > 0 and len(table) == 20 and results.failures.empty
    assert study.pop_fit_count() == 5 * 20 - 3 * len(pruned)
    assert set(pruned["note"]) == {"pruned after 2 folds"} and pruned[["rank", "score"]].isna().all(axis=None)
    assert not results.scores["setting"].isin(pruned["setting"]).any()
    assert f"20 settings, {len(pruned)} of them pruned" in capsys.readouterr().out
    unpruned = rank_runs(study.run_and_read_results(*search, "search.prune_after=null")).set_index("setting")
    assert not unpruned["pruned"].any()
    assert unpruned.loc[pruned["setting"], "rank"].min() > 5


def test_stopped_search_continues_to_result_of_uninterrupted_search(study, caplog, monkeypatch):
    search = (*RUN, "search=tpe", "search.trials=13", "protocol.folds=3")
    expected = study.run_and_read_results(*search)
    expected_fit_count = study.pop_fit_count()
    assert expected.manifest["sweep"]["pruned"]
    search = (*search, "output=stopped")
    caplog.set_level("INFO")
    for trial_count in (1, 2, 3):
        outcome = study.run_request(*search, EXPIRED)
        assert f"after {trial_count} of 13 trials" in caplog.text
        assert rank_runs(*outcome.results.values())["nested"].tolist() == [False] * trial_count + [True]
    monkeypatch.setattr(InlineExecutor, "worker_count", 5)
    ((directory, actual),) = study.run_request(*search, "search.timeout=600").results.items()
    assert directory in outcome.results
    assert actual.scores["value"].tolist() == pytest.approx(expected.scores["value"].tolist(), nan_ok=True)
    assert actual.scores["setting"].tolist() == expected.scores["setting"].tolist()
    assert expected_fit_count <= study.pop_fit_count() <= expected_fit_count + 3 * 3


def test_timeout_during_trial_cancels_its_queued_fits(study):
    start = time.monotonic()
    results = study.run_and_read_results(*RUN, "method.pause=0.05", "search=random", "search.timeout=1.5")
    # A trial takes 20 fits with its nested folds, and so at least one second.
    assert results.manifest["sweep"]["trials"] == 1 and results.failures.empty
    assert study.pop_fit_count() <= 31 and time.monotonic() - start < 20


def test_search_continued_without_nested_drops_nested_score_of_shorter_search(study):
    search = (*RUN, "search=tpe", "search.trials=3", "protocol=holdout")
    assert rank_runs(study.run_and_read_results(*search, EXPIRED))["nested"].any()
    assert not rank_runs(study.run_and_read_results(*search, "sweep.nested=false"))["nested"].any()


def test_nested_search_with_corrupted_test_rows_selects_same_setting(study, monkeypatch):
    search = (*RUN, "search=tpe", "search.trials=14", "protocol=peers", "protocol.folds=3")
    query = "metric == 'tuned.shift' and fold == 0"
    before = study.run_and_read_results(*search)
    load_datasets = DatasetConfig.load_datasets

    def load_corrupted(config):
        (dataset,) = load_datasets(config)
        y = dataset.y.copy()
        y[make_splits(dataset, CrossValidationConfig("peers", folds=3))[0].test] += 4
        return [replace(dataset, y=y)]

    monkeypatch.setattr(DatasetConfig, "load_datasets", load_corrupted)
    after = study.run_and_read_results(*search)
    assert not before.scores.equals(after.scores)
    assert after.scores.query(query)["value"].item() == before.scores.query(query)["value"].item()


def test_search_with_failing_setting_reports_failure_and_selects_another(study):
    (study.directory / "faulty").touch()
    search = (*RUN, "search=random", "search.trials=6", "search.batch=1", "method.search.fault=[raise,none]")
    outcome = study.run_request(*search)
    table = rank_runs(*outcome.results.values())
    assert not outcome.succeeded
    assert table["setting"].str.contains("fault=raise").tolist() == (table["note"] == "failed").tolist()
    assert pd.notna(table.loc[table["nested"], "score"].item())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("search.timeout=0", "search.timeout is 0; use a positive number"),
        ("search.timeout=1m", "search.timeout"),
        ("search.prune_after=2", "use a fraction of the folds"),
        ("search.sampler=grid", "use random or tpe"),
    ],
)
def test_search_with_invalid_option_raises(study, override, message):
    with pytest.raises(UserError, match=message):
        study.run(*RUN, "search=tpe", override)


def test_plot_of_search_shows_complete_and_pruned_trials(study, monkeypatch):
    space = "method.search.scale={low:0.5,high:1.5}"
    results = study.run_and_read_results(
        *RUN, space, "search=random", "search.trials=16", "sweep.nested=false"
    )
    saved = []
    monkeypatch.setattr(figures, "_save_figure", lambda figure, stem: saved.append(figure))
    render_sweep(study.get_latest_directory())
    table, axes = rank_runs(results), saved[0].axes[0]
    points = table["values"].map(lambda values: [values["shift"], values["scale"]])
    assert axes.collections[0].get_offsets().tolist() == points[~table["pruned"]].tolist()
    assert axes.lines[1].get_xydata().tolist() == points[table["pruned"]].tolist()


def test_search_timeout_under_launcher_raises():
    overrides = [*RUN, "search=tpe", "search.timeout=60", "hydra/launcher=submitit_local"]
    with pytest.raises(UserError, match="cannot bound the tasks of a launcher"):
        call_hydra(["--multirun"], overrides, None, whole_suite=False)
