import json

import numpy as np
import pandas as pd
import pytest

from leaffit.errors import UserError
from leaffit.evaluation.job import JobResult, Score
from leaffit.store.files import slugify
from leaffit.store.job_cache import JobCache
from leaffit.store.results import FAILURE_COLUMNS, SCORE_COLUMNS, Results, read_results, write_results
from leaffit.tracking.run_records import sanitize_key

LABELS = ["NA", "007", "", "-1", "=1+1", "@x", "'quoted", 'a,"b"\nc', "цена"]


@pytest.fixture
def result_directory(tmp_path):
    rows = [("null", "m", "", 0, -1, "f1", label, np.nan, 1 / 3) for label in LABELS]
    scores = pd.DataFrame(rows, columns=SCORE_COLUMNS)
    write_results(tmp_path, Results(scores, scores[:0], pd.DataFrame(columns=FAILURE_COLUMNS), {"runs": []}))
    return tmp_path


def test_read_results_numeric_looking_labels_stay_strings(result_directory):
    scores = read_results(result_directory).scores
    assert scores["label"].tolist() == LABELS
    assert set(scores["dataset"]) == {"null"} and set(scores["value"]) == {0.3333333}


def test_write_results_formula_labels_are_escaped(result_directory):
    assert pd.read_csv(result_directory / "scores.csv")["label"].tolist()[3:6] == ["-1", "'=1+1", "'@x"]


def test_read_results_other_format_version_raises(result_directory):
    (result_directory / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="has format 2"):
        read_results(result_directory)


@pytest.mark.parametrize("name", ["manifest.json", "scores.csv"])
def test_read_results_damaged_file_raises_with_filename(result_directory, name):
    (result_directory / name).write_text("{")
    with pytest.raises(UserError, match=name):
        read_results(result_directory)


def test_job_cache_truncated_file_loads_as_missing(tmp_path):
    cache, scores = JobCache(tmp_path), [Score("rmse", 1.5)]
    cache.save("abc", JobResult(scores, {"predicted": np.arange(3.0)}))
    stored = cache.load("abc", predictions=True)
    assert (stored.scores, stored.predictions["predicted"].tolist()) == (scores, [0, 1, 2])
    (path,) = tmp_path.rglob("abc")
    content = path.read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        assert cache.load("abc") is None and cache.load("abc", predictions=True) is None


def test_slug_and_sanitize_key_remove_unsafe_characters():
    assert slugify("../../etc/цена 1") == "etc-цена-1"
    assert sanitize_key("curve", "..", "a/b=[c]") == "curve/_/a_b__c_"
