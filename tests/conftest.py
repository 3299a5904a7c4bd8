import gc
import os
from pathlib import Path

import pytest

from leaffit.runner.execution.worker_pool import raise_gc_threshold

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true", DVC_NO_ANALYTICS="1")
os.environ.pop("MLFLOW_TRACKING_URI", None)
# A test that lacks a data file must fail on loopback instead of contacting a public host.
os.environ["LEAFFIT_OPENML_SERVER"] = "http://127.0.0.1:9/api/v1/xml"
os.environ["LEAFFIT_DOWNLOAD_SERVER"] = "http://127.0.0.1:9"
raise_gc_threshold()

# Path prefixes in execution order. The longest match applies, and "" matches all other tests.
EXECUTION_ORDER = [
    # One worker compiles the tree kernels while the others run tests that call none of them.
    "tests/models/test_compilation.py",
    "tests/data/",
    "tests/runner/",
    # Slow files precede fast ones, so that the workers finish together.
    "tests/cli/",
    "tests/report/",
    "tests/persistence/",
    "tests/text/",
    "tests/runner/test_custom_tree_study.py",
    "tests/test_doctests.py",
    "tests/models/",
    "",
]


def get_execution_rank(item):
    return EXECUTION_ORDER.index(max(filter(item.nodeid.startswith, EXECUTION_ORDER), key=len))


def pytest_collection_modifyitems(items):
    items.sort(key=get_execution_rank)


def pytest_collection_finish():
    gc.freeze()  # Later garbage collections skip the objects of the imported libraries.


@pytest.fixture(scope="session")
def real_data():
    """The directory of real data sets, which is not part of the repository."""
    directory = Path(os.environ.get("LEAFFIT_DATA", "missing")).resolve()
    if not (directory / "regression").is_dir():
        pytest.skip("needs the real data sets: point LEAFFIT_DATA at them")
    return directory
