"""Large tables: time, peak memory, growth with the rows, and a second thread.

python -m benchmarks.scale [SECTION ...] [--fraction 0.1]
"""

import argparse
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_limits

from benchmarks.comparison import build_method
from benchmarks.timing import measure_seconds, print_table

METHODS = ("lightgbm", "model_tree", "boosted_fast")
N_CATEGORICAL = 10


class Shape(NamedTuple):
    rows: int
    n_numeric: int
    n_categories: int = 0  # Of each categorical column; 0 for a table without them.

    def __str__(self) -> str:
        categorical = f" and {N_CATEGORICAL} of {self.n_categories:,} categories" if self.n_categories else ""
        return f"{self.rows:,} x {self.n_numeric:,}{categorical}"

    def scale_rows(self, fraction: float) -> "Shape":
        return self._replace(rows=round(fraction * self.rows))


LONG, WIDE = Shape(1_000_000, 20), Shape(50_000, 200)

SHAPES = (LONG, WIDE, Shape(5_000, 2_000), Shape(200_000, 5, 30), Shape(200_000, 5, 5_000))


class FitMeasurement(NamedTuple):
    fit_seconds: float
    megabytes: float  # The growth of the process's peak, input included.
    input_megabytes: float
    error: float
    predictions: np.ndarray


def _make_data(shape: Shape, seed: int) -> tuple[np.ndarray | pd.DataFrame, np.ndarray]:
    """Friedman's first function of five features, an effect per category, and noise of RMSE 1."""
    rng = np.random.default_rng(seed)
    X = rng.random((shape.rows, shape.n_numeric))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    y += rng.normal(size=shape.rows)
    if not shape.n_categories:
        return X, y
    frame = pd.DataFrame(X).add_prefix("x")
    for column, effects in enumerate(
        np.random.default_rng(99).normal(0, 0.5, (N_CATEGORICAL, shape.n_categories))
    ):
        codes = rng.integers(shape.n_categories, size=shape.rows)
        frame[f"c{column}"] = pd.Categorical.from_codes(codes, range(shape.n_categories))
        y += effects[codes]
    return frame, y


def _get_peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _fit_in_process(name: str, shape: Shape, n_jobs: int) -> FitMeasurement:
    with threadpool_limits(1):
        model = (
            build_method(name).set_params(n_jobs=n_jobs).fit(*_make_data(shape._replace(rows=300), seed=2))
        )
        before = _get_peak_bytes()
        X, y = _make_data(shape, seed=0)
        fit_seconds = measure_seconds(lambda: model.fit(X, y), repeats=1)
        added_bytes, input_bytes = (
            _get_peak_bytes() - before,
            pd.DataFrame(X, copy=False).memory_usage().sum(),
        )
        X, y = _make_data(shape._replace(rows=20_000), seed=1)
        predictions = model.predict(X)
    return FitMeasurement(
        fit_seconds,
        added_bytes / 1e6,
        input_bytes / 1e6,
        root_mean_squared_error(y, predictions),
        predictions,
    )


@cache
def _fit_in_subprocess(name: str, shape: Shape, n_jobs: int = 1) -> FitMeasurement:
    """Fit in a new process, because peak memory cannot be reset."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_fit_in_process, name, shape, n_jobs).result()


def benchmark_size(fraction: float) -> None:
    rows = []
    for shape in (full_shape.scale_rows(fraction) for full_shape in SHAPES):
        for name in METHODS:
            fit = _fit_in_subprocess(name, shape)
            row = {"table": str(shape), "method": name, "seconds": fit.fit_seconds, "peak MB": fit.megabytes}
            rows.append(row | {"peak / input": fit.megabytes / fit.input_megabytes, "test RMSE": fit.error})
    print_table("Large tables, one thread (the noise has RMSE 1)", rows)


def benchmark_linearity(fraction: float) -> None:
    shapes, rows = [LONG.scale_rows(fraction / divisor) for divisor in (16, 4, 1)], []
    for name in METHODS:
        times = {shape.rows: _fit_in_subprocess(name, shape).fit_seconds for shape in shapes}
        exponent = np.polyfit(np.log(list(times)), np.log(list(times.values())), 1)[0]
        rows.append({"method": name, **{f"{n:,} rows": times[n] for n in times}, "exponent": exponent})
    print_table(f"Fit seconds against rows of {LONG.n_numeric} columns (an exponent of 1 is linear)", rows)


def benchmark_threads(fraction: float) -> None:
    cases = [(name, shape.scale_rows(fraction)) for shape in (LONG, WIDE) for name in METHODS]
    rows = []
    for name, shape in [*cases, ("forest", LONG.scale_rows(fraction / 10))]:
        serial, parallel = _fit_in_subprocess(name, shape), _fit_in_subprocess(name, shape, 2)
        row = {"table": str(shape), "method": name, "one": serial.fit_seconds, "two": parallel.fit_seconds}
        is_identical = np.array_equal(serial.predictions, parallel.predictions)
        rows.append(
            row | {"speed-up": serial.fit_seconds / parallel.fit_seconds, "same predictions": is_identical}
        )
    print_table("Fit seconds with one thread and with two", rows)


SECTIONS = {
    section.__name__.removeprefix("benchmark_"): section
    for section in (benchmark_size, benchmark_linearity, benchmark_threads)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--fraction", type=float, default=1.0, help="use this fraction of the rows")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    for name in METHODS:  # Compiling would raise the peak that a fit is measured from.
        _fit_in_subprocess(name, Shape(300, 20))
    for name in arguments.sections or SECTIONS:
        SECTIONS[name](arguments.fraction)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
