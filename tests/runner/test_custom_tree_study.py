"""Runs the leaf model and criterion study of docs/extending.md."""

import re
import sys
from pathlib import Path

import pytest

from leaffit.evaluation import instantiate
from leaffit.runner.execution import worker_tasks

MANUAL = Path(__file__).parents[2] / "docs" / "extending.md"
METHODS = {"tree_deviation", "tree_plr", "tree_lasso", "tree_absolute"}


@pytest.fixture
def documented_study(study):
    section = MANUAL.read_text().split("## A leaf model or a split criterion")[1].split("\n## ")[0]
    for path, content in re.findall(r"```\w+\n# study/(\S+)\n(.*?)```", section, re.DOTALL):
        Path(path).write_text(content)
    study.edit_file("conf/experiment/new_trees.yaml", "[friedman1]", "[{dataset: friedman1, n_rows: 160}]")
    yield study
    sys.modules.pop("my_criteria", None)


def test_documented_study_edited_criterion_reruns_only_its_method(documented_study, monkeypatch):
    def run_study():
        scores = documented_study.run_and_read_results("experiment=new_trees").scores
        return scores.query("metric == 'rmse'").groupby("method")["value"].mean()

    jobs, register_dataset = [], worker_tasks.register_dataset
    monkeypatch.setattr(worker_tasks, "register_dataset", lambda *args: jobs.append(register_dataset(*args)))
    before = run_study()
    assert set(before.index) == METHODS
    assert before["tree_lasso"] != before["tree_plr"]

    documented_study.edit_file("my_criteria.py", "np.abs(y - median)", "-np.abs(y - median)")
    del sys.modules["my_criteria"]
    instantiate.locate_target.cache_clear()
    first_job_count = len(jobs)
    after = run_study()
    assert list(after.index[after != before]) == ["tree_absolute"]
    assert len(jobs) - first_job_count == first_job_count / len(METHODS)
