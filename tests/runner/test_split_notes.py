from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaffit.data.dataset import Dataset, Split
from leaffit.errors import UserError
from leaffit.evaluation.protocol import CrossValidationConfig
from leaffit.runner.planning.split_notes import describe_splits


@pytest.mark.parametrize(
    "X",
    [pd.DataFrame({"x": [1.0, np.nan, 3.0, 1.0, np.nan, 3.0, 4.0]}), pd.Series(list("abcabcd"))],
    ids=["table", "texts"],
)
def test_describe_splits_counts_test_rows_with_same_inputs_and_target(X):
    dataset = Dataset("toy", "regression", X, np.array([0.0, 1, 2, 0, 1, 9, 0]))
    splits = [Split(repeat, 0, np.arange(3), np.arange(3, 7)) for repeat in range(2)]
    (note,) = describe_splits(dataset, CrossValidationConfig(), splits)
    assert note.startswith("2 of 4 test rows have an exact copy")
    assert (
        describe_splits(dataset, CrossValidationConfig(), [Split(0, 0, np.arange(3), np.arange(5, 7))]) == []
    )


def test_run_with_duplicate_rows_prints_and_stores_note(study, caplog):
    caplog.set_level("INFO", "leaffit")
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["x", "y"])
    pd.concat([rows] * 10).to_csv("copies.csv", index=False)
    manifest = study.run_and_read_results(
        "method=shifted", "dataset=file", "dataset.path=copies.csv"
    ).manifest
    (dataset,) = manifest["datasets"].values()
    expected = "200 of 200 test rows have an exact copy"
    assert any(expected in note for note in dataset["notes"])
    assert caplog.text.count(expected) == 1


def test_run_with_groups_recurring_over_time_is_refused_before_any_fit(study):
    rows = "".join(f"{np.sin(day)},{day % 4},{day},{np.cos(day)}\n" for day in range(60))
    Path("visits.csv").write_text(f"x,patient,day,y\n{rows}")
    settings = ("dataset.path=visits.csv", "dataset.group=patient", "dataset.time=day")
    with pytest.raises(UserError, match=r"both dataset\.group and dataset\.time"):
        study.run("method=shifted", "dataset=file", *settings)
    assert study.pop_fit_count() == 0
