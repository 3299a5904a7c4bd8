from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaffit.data.dataset import Dataset
from leaffit.errors import UserError
from leaffit.runner.execution.orchestration import plan_and_queue_jobs
from leaffit.runner.execution.scheduler import Scheduler
from leaffit.runner.planning import dependencies, source_hash
from leaffit.runner.planning.plan import compute_data_key
from leaffit.store import sources
from leaffit.store.job_cache import JobCache

OVERRIDES = ("method=shifted", "dataset=friedman1", "protocol=holdout")


@pytest.fixture
def fingerprint_source(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def fingerprint(source):
        (tmp_path / "user_model.py").write_text(source)
        source_hash.compute_source_fingerprint.cache_clear()
        return source_hash.compute_source_fingerprint(("user_model.Model",))

    return fingerprint


def test_data_key_with_other_dtype_or_category_order_differs():
    values = pd.Series([1.0, 2.0, 1.0])
    dataset = Dataset("toy", "regression", pd.DataFrame({"x": values}), np.zeros(3))
    dtypes = [
        pd.CategoricalDtype([1.0, 2.0]),
        pd.CategoricalDtype([2.0, 1.0]),
        pd.CategoricalDtype([1.0, 2.0], True),
    ]
    variants = [dataset, *(replace(dataset, X=dataset.X.astype(dtype)) for dtype in dtypes)]
    assert len({variant.fingerprint for variant in variants}) == 1
    assert len({compute_data_key(variant) for variant in variants}) == 4
    assert compute_data_key(replace(dataset, name="renamed")) == compute_data_key(dataset)


@pytest.mark.parametrize("path", ["tables/nested/weights.txt", "tables"])
def test_run_after_editing_path_named_by_parameter_refits(study, path):
    file = Path("tables/nested/weights.txt")
    file.parent.mkdir(parents=True)
    fit_counts = []
    for content in ("1", "1", "22"):
        file.write_text(content)
        assert study.run(*OVERRIDES, f"method.fault={path}")
        fit_counts.append(study.pop_fit_count())
    assert fit_counts == [1, 0, 1]


def test_find_dependencies_skips_separators_and_output_paths(tmp_path):
    config = {"separator": "/", "mark": ".", "memory": str(tmp_path), "text": "x" * 5000, "null": "a\0"}
    assert (
        dependencies.find_dependencies([config], source_hash.compute_source_fingerprint(())).path_digests
        == {}
    )


def test_run_verified_with_file_edited_during_task_rejects_result(tmp_path):
    file = tmp_path / "weights.txt"
    file.write_text("1")
    expected = dependencies.find_dependencies(
        [{"path": str(file)}], source_hash.compute_source_fingerprint(())
    )
    with pytest.raises(UserError, match=r"result rejected.*weights\.txt"):
        dependencies.run_verified(lambda job: file.write_text("22"), expected, None)


def test_run_verified_with_other_library_version_rejects_before_task():
    fingerprint = replace(source_hash.compute_source_fingerprint(()), library_versions={"numpy": "0.1"})
    expected = dependencies.JobDependencies(fingerprint, fingerprint, {})
    with pytest.raises(UserError, match=r"covers numpy 0\.1"):
        dependencies.run_verified(pytest.fail, expected, None)


@pytest.mark.parametrize("library", ["numpy", "numba", "sklearn"])
def test_fingerprint_of_builtin_estimator_covers_library_version(monkeypatch, library):
    compute_fingerprint = source_hash.compute_source_fingerprint.__wrapped__
    before = compute_fingerprint(("leaffit.ModelTreeRegressor",))
    get_version = sources.get_library_version
    monkeypatch.setattr(
        sources, "get_library_version", lambda name: "0" if name == library else get_version(name)
    )
    assert compute_fingerprint(("leaffit.ModelTreeRegressor",)).digest != before.digest


def test_fingerprint_modules_with_missing_module_raises():
    with pytest.raises(ModuleNotFoundError, match=r"leaffit\.evaluation\.absent"):
        source_hash.fingerprint_modules(("leaffit.evaluation.absent",))


@pytest.mark.parametrize(
    "source",
    [
        "import leaffit\nModel = leaffit.ModelTreeRegressor",
        "import leaffit as lf\nModel = lf.ModelTreeRegressor",
        "from leaffit import *",
        "import importlib\nimportlib.import_module('leaffit.ModelTreeRegressor')",
    ],
)
def test_fingerprint_with_indirect_import_covers_builtin_estimator(fingerprint_source, source):
    expected = source_hash.compute_source_fingerprint(("leaffit.ModelTreeRegressor",)).module_digests
    assert expected and expected.items() <= fingerprint_source(source).module_digests.items()


def test_fingerprint_ignores_exception_message_unless_code_reads_it(fingerprint_source):
    source = "def check(x):\n    raise ValueError(f'bad {x}')\n"
    original = fingerprint_source(source).digest
    assert fingerprint_source(source.replace("bad", "invalid")).digest == original
    assert fingerprint_source(source.replace("ValueError", "TypeError")).digest != original
    source += "try:\n    check(1)\nexcept ValueError as error:\n    MESSAGE = str(error)\n"
    assert fingerprint_source(source).digest != fingerprint_source(source.replace("bad", "invalid")).digest


def test_local_worker_holding_old_import_rejects_job_for_new_code(real_study):
    request = real_study.make_request(*OVERRIDES, "execution.workers=1")
    with closing(Scheduler(JobCache(request.output_directory), request.root_config.execution)) as scheduler:
        (plan,) = plan_and_queue_jobs(request, scheduler, False)
        scheduler.wait_for_run(plan.runs[0])
        assert real_study.pop_fit_count() == 1
        real_study.edit_file("toy_helpers.py", "y.mean()", "y.mean() + 1")
        with pytest.raises(UserError, match=r"result rejected.*module toy_helpers"):
            plan_and_queue_jobs(real_study.make_request(*OVERRIDES), scheduler, False)
    assert real_study.pop_fit_count() == 0
