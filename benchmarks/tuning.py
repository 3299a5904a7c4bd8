"""The harness's inner tuning beside GridSearchCV, on the same estimator and grid, one thread each.

python -m benchmarks.tuning
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from sklearn.model_selection import GridSearchCV, KFold
from threadpoolctl import threadpool_limits

from benchmarks.comparison import CONFIG_REPOSITORY, build_method, load_dataset
from benchmarks.timing import measure_seconds, print_table
from leaffit.store.results import read_results

CASES = [
    (name, dataset_name)
    for name in ("tree_slr", "composite_slr")
    for dataset_name in ("autoMpg", "cal_housing")
]


def _measure_harness_seconds(name: str, dataset_name: str) -> float:
    """Return the time that a run on all the rows records for its tuning."""
    with tempfile.TemporaryDirectory() as output:
        settings = [f"method={name}", f"dataset={dataset_name}", "protocol=all", f"output={output}"]
        subprocess.run([sys.executable, "-m", "leaffit", "run", *settings], check=True, capture_output=True)
        timings = read_results(next(Path(output).rglob("timings.csv")).parent).timings
    return timings.query("metric == 'tune_seconds'")["value"].max()


def main() -> None:
    rows = []
    for name, dataset_name in CASES:
        dataset, grid = load_dataset(dataset_name), CONFIG_REPOSITORY.load_config("method", name)["tune"]
        search = GridSearchCV(
            build_method(name), grid, cv=KFold(3, shuffle=True, random_state=0), refit=False
        )
        build_method(name).fit(dataset.X[:100], dataset.y[:100])
        with threadpool_limits(1):
            peer_seconds = measure_seconds(partial(search.fit, dataset.X, dataset.y))
        harness_seconds = _measure_harness_seconds(name, dataset_name)
        rows.append(
            {
                "method": name,
                "set": dataset_name,
                "seconds": harness_seconds,
                "GridSearchCV": peer_seconds,
                "speed-up": peer_seconds / harness_seconds,
            }
        )
    print_table("Tuning over three inner folds", rows)


if __name__ == "__main__":
    main()
