import errno
import subprocess
import sys
from pathlib import Path

import pytest

from leaffit.runner.planning.source_hash import compute_source_fingerprint
from leaffit.store.results import read_results

OVERRIDES = ("method=shifted", "dataset=friedman1")


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_rerun_unchanged_fits_nothing_and_changes_no_file(study):
    study.run(*OVERRIDES)
    before = read_files(study.get_latest_directory())
    assert study.pop_fit_count() == 5
    study.run(*OVERRIDES)
    assert study.pop_fit_count() == 0
    assert read_files(study.get_latest_directory()) == before


@pytest.mark.parametrize("change", ["method.shift=1", "dataset.noise=2", "protocol.seed=1"])
def test_rerun_with_other_parameters_data_or_folds_refits(study, change):
    study.run(*OVERRIDES)
    study.run(*OVERRIDES, change)
    assert study.pop_fit_count() == 10


def test_rerun_with_added_method_reuses_other_jobs(study):
    study.run("experiment=my_study")
    assert study.pop_fit_count() == 2
    study.edit_file(
        "conf/experiment/my_study.yaml", "my_ridge]", "my_ridge, {method: shifted, name: new, shift: 1}]"
    )
    study.run("experiment=my_study")
    assert study.pop_fit_count() == 2
    study.run(*OVERRIDES, "protocol.folds=2")
    assert study.pop_fit_count() == 0


def test_rerun_after_helper_edit_refits_unless_only_comments_changed(study):
    study.run(*OVERRIDES)
    study.pop_fit_count()
    study.edit_file("toy_helpers.py", '"""The mean."""', '"""The average."""  # Of all rows.\n')
    study.run(*OVERRIDES)
    assert study.pop_fit_count() == 0
    study.edit_file("toy_helpers.py", "y.mean()", "y.mean() + 0")
    study.run(*OVERRIDES)
    assert study.pop_fit_count() == 5


def test_fingerprint_with_relative_imports_covers_only_imported_modules(study):
    Path("pack").mkdir()
    for name, text in {
        "__init__": "from .a import A",
        "a": "from . import b\nA = 1",
        "b": "B = 1",
        "c": "C = 1",
    }.items():
        Path(f"pack/{name}.py").write_text(text)

    def compute_digest():
        study.make_request()
        return compute_source_fingerprint(("pack.A",)).digest

    original_digest = compute_digest()
    study.edit_file("pack/c.py", "1", "2")
    assert compute_digest() == original_digest
    study.edit_file("pack/b.py", "1", "2")
    assert compute_digest() != original_digest


def test_fingerprint_with_library_on_pythonpath_skips_its_source(tmp_path, monkeypatch):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "layered.py").write_text("import windows_only")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert compute_source_fingerprint(("layered.Model",)).missing_packages == ()


def test_fingerprint_of_builtin_estimator_imports_no_library():
    script = (
        "import sys, leaffit.cli.commands;"
        "from leaffit.runner.planning.source_hash import compute_source_fingerprint;"
        "assert compute_source_fingerprint(('leaffit.ModelTreeRegressor', 'sklearn.svm.SVR')).uses_numba;"
        "assert not {'numba', 'sklearn', 'mlflow', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_run_with_failing_job_records_failure_and_retries_on_rerun(study):
    overrides = (*OVERRIDES, "method.fault=raise,none", "sweep.nested=false")
    Path("faulty").touch()
    assert not study.run(*overrides)
    results = read_results(study.get_latest_directory())
    assert results.failures["cause"].tolist() == ["RuntimeError: out of luck"] * 5
    assert set(results.scores["setting"]) == {"fault=none"}
    Path("faulty").unlink()
    study.pop_fit_count()
    assert study.run_and_read_results(*overrides).failures.empty
    assert study.pop_fit_count() == 5


def test_run_with_full_disk_keeps_finished_jobs_and_earlier_results(study, monkeypatch):
    study.run("experiment=my_study")
    before = read_files(study.get_latest_directory())
    study.edit_file("conf/experiment/my_study.yaml", "folds: 2", "folds: 5")
    remaining_writes, write = iter(range(3)), Path.write_bytes

    def write_until_full(path, content):
        if next(remaining_writes, None) is None:
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", write_until_full)
        study.run("experiment=my_study")
    assert read_files(study.get_latest_directory()) == before
    resumed = study.run_and_read_results("experiment=my_study").scores
    study.run("experiment=my_study", "output=fresh")
    assert resumed.equals(read_results("fresh/custom/my_study").scores)


def test_worker_crash_or_timeout_fails_only_its_job(real_study):
    overrides = (*OVERRIDES, "method.fault=die,hang,none", "protocol=holdout", "sweep.nested=false")
    Path("faulty").touch()
    assert not real_study.run(*overrides, "execution.workers=1", "execution.time_limit=2")
    results = read_results(real_study.get_latest_directory())
    causes = dict(zip(results.failures["setting"], results.failures["cause"], strict=True))
    assert "died with signal 9" in causes.pop("fault=die")
    assert "time limit" in causes.pop("fault=hang")
    assert not causes and set(results.scores["setting"]) == {"fault=none"}


def test_worker_with_repeated_warning_shows_it_once(real_study, capfd):
    method = "_target_: sklearn.linear_model.LogisticRegression\nmax_iter: 1"
    Path("conf/method/unconverged.yaml").write_text(method)
    assert real_study.run("method=unconverged", "dataset=iris", "execution.workers=1")
    assert capfd.readouterr().err.count("ConvergenceWarning") == 1
