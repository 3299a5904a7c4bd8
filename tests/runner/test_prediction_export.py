from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from leaffit.errors import UserError
from leaffit.store.ranking import rank_runs

RUN = ("method=shifted", "dataset=friedman1")
FILE_RUN = ("method=cart_classifier", "dataset=file", "dataset.path=data.csv", "dataset.task=classification")


def write_data(labels):
    random = np.random.default_rng(0)
    codes = random.integers(len(labels), size=60)
    table = pd.DataFrame(
        {"x": codes + random.normal(0, 0.5, 60), "kind": np.array(labels, dtype=object)[codes]}
    )
    table.loc[[0, 17], "kind"] = None
    table.to_csv("data.csv", index=False)
    return table


def test_export_with_dropped_rows_indexes_source_file_and_keeps_labels(study):
    source = write_data(["=1+1", "007", "low"])
    scores = study.run_and_read_results(
        *FILE_RUN, "protocol.repeats=2", "predictions_path=out.parquet"
    ).scores
    table = pd.read_parquet("out.parquet")
    assert table["row"].tolist() == 2 * source.dropna().index.tolist()
    assert table["target"].tolist() == source["kind"][table["row"]].tolist()
    probabilities = table.filter(like="probability_")
    assert probabilities.idxmax(axis=1).tolist() == ("probability_" + table["prediction"]).tolist()
    accuracies = table["target"].eq(table["prediction"]).groupby([table["repeat"], table["fold"]]).mean()
    expected = scores.query("metric == 'accuracy' and fold >= 0")["value"]
    assert accuracies.tolist() == pytest.approx(expected.tolist())


def test_export_to_csv_escapes_formulas_and_fits_nothing_again(study):
    write_data(["=1+1", "-1"])
    study.run(*FILE_RUN)
    assert study.run_request(*FILE_RUN, "predictions_path=out/a.csv").executed_job_count == 0
    assert set(pd.read_csv("out/a.csv", dtype=str)["target"]) == {"'=1+1", "-1"}


@pytest.mark.parametrize(("nested", "setting"), [("true", "tuning=nested"), ("false", None)])
def test_export_of_search_holds_nested_run_or_else_best_trial(study, nested, setting):
    search = ("search=random", "search.trials=4", f"sweep.nested={nested}", "predictions_path=out.csv")
    results = study.run_and_read_results(*RUN, *search)
    table = pd.read_csv("out.csv")
    setting = setting or rank_runs(results)["setting"].iloc[0]
    assert set(table["setting"]) == {setting}
    expected = results.scores.query("setting == @setting and fold == -1 and metric == 'rmse'")["value"].item()
    assert metrics.root_mean_squared_error(table["target"], table["prediction"]) == pytest.approx(expected)


def test_export_of_multilabel_data_has_columns_per_label(study):
    results = study.run_and_read_results("method=nb", "dataset=toy_news", "predictions_path=out.csv")
    table = pd.read_csv("out.csv")
    actual = metrics.f1_score(table.filter(like="target_"), table.filter(like="prediction_"), average="micro")
    assert actual == pytest.approx(
        results.scores.query("fold == -1 and metric == 'micro_f1'")["value"].item()
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (("predictions_path=data.csv",), "exists and does not hold exported predictions"),
        (("predictions_path=out.xlsx",), "must end in .csv or .parquet"),
        (("predictions_path=out.csv", "protocol=all"), "no run has out-of-fold predictions"),
        (("predictions_path=out.csv", "output=a,b"), "would overwrite predictions_path"),
    ],
)
def test_export_with_invalid_request_raises_and_writes_nothing(study, overrides, message):
    write_data(["a", "b"])
    expected = Path("data.csv").read_bytes()
    with pytest.raises(UserError, match=message):
        study.run(*FILE_RUN, *overrides)
    assert Path("data.csv").read_bytes() == expected and not list(Path().glob("out.*"))
