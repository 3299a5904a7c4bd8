"""Trees and their ensembles beside their peers, one thread each.

python -m benchmarks.trees [SECTION ...] [--sets NAME ...] [--folds N]

Times are of the first of five folds, and so are errors unless --folds pools more of them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from benchmarks import comparison
from benchmarks.comparison import (
    BUILTIN_DATASETS,
    CLASSIFICATION,
    REGRESSION,
    WEKA,
    BenchmarkedEstimator,
    Comparison,
    build_method,
    encode_one_hot,
)
from benchmarks.timing import measure_seconds, print_table


def _make_leaffit_estimator(name: str) -> BenchmarkedEstimator:
    return BenchmarkedEstimator(name, build_method(name))


def _make_peer_estimator(name: str, label: str) -> BenchmarkedEstimator:
    return BenchmarkedEstimator(label, build_method(name), encode_one_hot)


def _encode_as_frame(X: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(encode_one_hot(X)).add_prefix("x")


def _encode_without_nan(X: pd.DataFrame) -> np.ndarray:
    return np.nan_to_num(encode_one_hot(X))


def benchmark_linear(suite: Comparison) -> None:
    """scikit-learn rejects missing values, so both estimators get zeros for them."""
    suite.compare(
        BenchmarkedEstimator(
            "least squares", build_method("ols").set_params(guard=False), _encode_without_nan
        ),
        BenchmarkedEstimator("scikit-learn's least squares", LinearRegression(), _encode_without_nan),
        REGRESSION,
    )


def benchmark_m5p(suite: Comparison) -> None:
    suite.compare(_make_leaffit_estimator("m5p_unguarded"), WEKA, REGRESSION)


def benchmark_constant_leaves(suite: Comparison) -> None:
    """Both try every threshold and stop at five rows a leaf, so they grow the same tree but for ties."""
    tree = build_method("regression_tree").set_params(max_thresholds=None, max_depth=None, min_samples_leaf=5)
    peer = DecisionTreeRegressor(min_samples_leaf=5, random_state=0)
    suite.compare(
        BenchmarkedEstimator("constant leaves", tree, encode_one_hot),
        BenchmarkedEstimator("scikit-learn's tree", peer, encode_one_hot),
        REGRESSION,
    )


def benchmark_tree(suite: Comparison) -> None:
    for peer in (WEKA, BenchmarkedEstimator("Cubist", build_method("cubist"), _encode_as_frame)):
        suite.compare(_make_leaffit_estimator("model_tree"), peer, REGRESSION)


def benchmark_boosted(suite: Comparison) -> None:
    for peer in (_make_peer_estimator("catboost", "CatBoost"), WEKA):
        suite.compare(_make_leaffit_estimator("boosted"), peer, REGRESSION)


def benchmark_fast(suite: Comparison) -> None:
    for peer in (_make_peer_estimator("lightgbm", "LightGBM"), WEKA):
        suite.compare(_make_leaffit_estimator("boosted_fast"), peer, REGRESSION)


def benchmark_classifier(suite: Comparison) -> None:
    suite.compare(
        _make_leaffit_estimator("boosted_classifier"),
        _make_peer_estimator("catboost_classifier", "CatBoost"),
        CLASSIFICATION,
    )


def benchmark_forest(suite: Comparison) -> None:
    peer = BenchmarkedEstimator(
        "scikit-learn's forest", RandomForestRegressor(random_state=0), encode_one_hot
    )
    suite.compare(_make_leaffit_estimator("forest"), peer, REGRESSION + BUILTIN_DATASETS)
    peer = BenchmarkedEstimator(
        "scikit-learn's forest classifier", RandomForestClassifier(random_state=0), encode_one_hot
    )
    suite.compare(_make_leaffit_estimator("forest_classifier"), peer, CLASSIFICATION)


def benchmark_prediction(suite: Comparison) -> None:
    """LightGBM predicts through its Booster, which is faster than its scikit-learn wrapper."""
    rows: dict[str, list[dict[str, Any]]] = {"model_tree": [], "boosted_fast": [], "boosted": []}
    for name in suite.select_datasets(REGRESSION):
        data = comparison.load_dataset(name)
        X, (train, test) = encode_one_hot(data.X), comparison.make_folds(data)[0]
        booster = build_method("lightgbm").fit(X[train], data.y[train]).booster_
        peer_result = _measure_prediction(partial(booster.predict, num_threads=1), X[test], data.y[test])
        for method_name, method_rows in rows.items():
            our_result = _measure_prediction(
                build_method(method_name).fit(X[train], data.y[train]).predict, X[test], data.y[test]
            )
            method_rows.append(
                {"set": name, "error ratio": our_result[0] / peer_result[0]}
                | {"batch, µs a row": our_result[1], "batch speed-up": peer_result[1] / our_result[1]}
                | {"one row, µs": our_result[2], "one-row speed-up": peer_result[2] / our_result[2]}
            )
    for method_name, method_rows in rows.items():
        ratios = ["error ratio", "batch speed-up", "one-row speed-up"]
        comparison.print_table_with_means(
            f"Prediction on the first fold: {method_name} against LightGBM", method_rows, ratios
        )


def _measure_prediction(predict: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """Return the RMSE, and microseconds per row for batch and for single-row prediction."""
    error, single_rows = root_mean_squared_error(y, predict(X)), X[:200, None]
    batch, single_row_seconds = (
        measure_seconds(lambda: predict(X), 5),
        measure_seconds(lambda: [predict(row) for row in single_rows], 5),
    )
    return error, 1e6 * batch / len(X), 1e6 * single_row_seconds / len(single_rows)


def benchmark_frames(suite: Comparison) -> None:
    """Both sides take the same DataFrame and do their own encoding."""
    rng, n_rows = np.random.default_rng(0), 50_000
    X = pd.DataFrame(rng.normal(size=(n_rows, 6))).add_prefix("x")
    y = (X.x0.abs() + X.x1 * (X.x2 > 0)).to_numpy() + rng.normal(0, 0.5, n_rows)
    for n_categories in (3, 8, 25, 1000):
        codes = rng.integers(n_categories, size=n_rows)
        X[f"of{n_categories}"] = pd.Categorical.from_codes(codes, [f"level {k}" for k in range(n_categories)])
        y = y + rng.normal(0, 0.5, n_categories)[codes]
    X, n_train = X.mask(rng.random(X.shape) < 0.02), n_rows * 4 // 5
    train, test, rows = X[:n_train], X[n_train:], []
    for name in ("lightgbm", "model_tree", "boosted_fast"):
        model = build_method(name).fit(X[:500], y[:500])
        row = {"method": name, "fit seconds": measure_seconds(partial(model.fit, train, y[:n_train]))}
        row["batch, ms"] = 1e3 * measure_seconds(partial(model.predict, test))
        row["one row, ms"] = 1e3 * measure_seconds(partial(model.predict, test[:1]), repeats=20)
        rows.append(row | {"RMSE": root_mean_squared_error(y[n_train:], model.predict(test))})
    print_table("40,000 rows of 6 numeric and 4 categorical columns, 2% of the values missing", rows)


def benchmark_cold_start(suite: Comparison) -> None:
    """A new process that imports, fits 200 rows and predicts; each estimator reuses earlier ones' kernels."""
    script = (
        "import numpy; X = numpy.random.rand(200, 4); import {0}; {0}.{1}().fit(X, X[:, 0] ** 2).predict(X)"
    )
    class_names = ("ModelTreeRegressor", "M5PRegressor", "BoostedRegressor", "LinearRegressor")
    rows = []
    with tempfile.TemporaryDirectory() as empty_cache:
        for module, name in [
            ("sklearn.tree", "DecisionTreeRegressor"),
            *(("leaffit", name) for name in class_names),
        ]:
            command = [sys.executable, "-c", script.format(module, name)]
            environment = os.environ | {"LEAFFIT_CACHE": empty_cache}
            run = partial(subprocess.run, command, env=environment, check=True, capture_output=True)
            rows.append(
                {
                    "estimator": f"{module}.{name}",
                    "first": measure_seconds(run, 1),
                    "later": measure_seconds(run, 1),
                }
            )
    print_table("Seconds from a new process to a prediction, starting with an empty kernel cache", rows)


SECTIONS = {
    section.__name__.removeprefix("benchmark_"): section
    for section in (
        benchmark_linear,
        benchmark_m5p,
        benchmark_constant_leaves,
        benchmark_tree,
        benchmark_boosted,
        benchmark_fast,
        benchmark_classifier,
        benchmark_forest,
        benchmark_prediction,
        benchmark_frames,
        benchmark_cold_start,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    sets = REGRESSION + CLASSIFICATION + BUILTIN_DATASETS
    parser.add_argument("--sets", nargs="+", choices=sets, metavar="NAME", help="only these data sets")
    parser.add_argument("--folds", type=int, default=1, choices=range(1, 6), help="score the first N")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    suite = Comparison(arguments.sets, arguments.folds)
    with threadpool_limits(1):
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](suite)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
