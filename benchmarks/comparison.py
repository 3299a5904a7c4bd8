"""Error and speed of two estimators on the same folds, as ratios over many data sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from hydra.utils import instantiate
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks import weka
from benchmarks.timing import measure_seconds, print_table
from leaffit.data.dataset import Dataset
from leaffit.evaluation.estimators import build_estimator
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.repository import ConfigRepository

CONFIG_REPOSITORY = ConfigRepository()
REGRESSION, CLASSIFICATION = (
    CONFIG_REPOSITORY.load_config("suite", "paper")[task] for task in ("regression", "classification")
)
BUILTIN_DATASETS = ["friedman1", "friedman2", "friedman3", "planes", "diabetes_progression"]
# No default was chosen by its score on these.
HELD_OUT_DATASETS = ["abalone", "autoMpg", "bank32nh", "cal_housing", "elevators", "house_8L"]
HELD_OUT_DATASETS += ["credit-g", "phoneme", "vehicle"]


def build_method(name: str) -> Any:
    """Build the estimator of conf/method/NAME.yaml."""
    return build_estimator(
        MethodConfig.from_config(name, CONFIG_REPOSITORY.load_config("method", name)).parameters, seed=0
    )


@cache
def load_dataset(name: str) -> Dataset:
    """Load a data set with integer-coded categorical columns left numeric, for every estimator."""
    config = CONFIG_REPOSITORY.load_config("dataset", name)
    return instantiate(config, **({"nominal": []} if "nominal" in config else {}))


def make_folds(data: Dataset) -> list[tuple[np.ndarray, np.ndarray]]:
    splitter = KFold if data.task == "regression" else StratifiedKFold
    return list(splitter(5, shuffle=True, random_state=0).split(data.X, data.y))


def encode_unless_categorical(X: pd.DataFrame) -> pd.DataFrame | np.ndarray:
    return X if (X.dtypes == "category").any() else encode_one_hot(X)


def encode_one_hot(X: pd.DataFrame) -> np.ndarray:
    return np.ascontiguousarray(pd.get_dummies(X), dtype=np.float64)


def take_rows(X: pd.DataFrame | np.ndarray, rows: np.ndarray) -> pd.DataFrame | np.ndarray:
    return X.take(rows, axis=0)


class FoldRun(NamedTuple):
    predictions: np.ndarray
    fit_seconds: float
    predict_seconds: float = np.nan


@dataclass(frozen=True, eq=False)
class BenchmarkedEstimator:
    """An estimator, and the function that converts a DataFrame to its input format."""

    label: str
    estimator: Any
    prepare: Callable[[pd.DataFrame], Any] = encode_unless_categorical

    def run_fold(self, data: Dataset, train: np.ndarray, test: np.ndarray, timed: bool) -> FoldRun:
        X, model = self.prepare(data.X), clone(self.estimator)
        inputs, y = take_rows(X, train), data.y[train]
        if timed:  # Load the libraries and compile the kernels first.
            model.fit(take_rows(inputs, np.arange(len(y))[:: 1 + len(y) // 100]), y[:: 1 + len(y) // 100])
            model = clone(self.estimator)
        fit_seconds = measure_seconds(lambda: model.fit(inputs, y), repeats=5 if timed else 1)
        predict = model.predict if data.task == "regression" else model.predict_proba
        X_test = take_rows(X, test)
        return FoldRun(
            predict(X_test), fit_seconds, measure_seconds(lambda: predict(X_test), repeats=3 if timed else 1)
        )


class _Weka(BenchmarkedEstimator):
    def run_fold(self, data: Dataset, train: np.ndarray, test: np.ndarray, timed: bool) -> FoldRun:
        return FoldRun(*weka.fit_and_predict(data.X, data.y, train, test, time_budget=2.0 if timed else 0.0))


WEKA = _Weka("Weka M5P", None)


class BenchmarkResult(NamedTuple):
    error: float  # RMSE or log-loss of the pooled out-of-fold predictions.
    timed_run: FoldRun  # The timed fold.


@dataclass
class Comparison:
    """Measures each estimator once per data set, however many comparisons it is in."""

    selected_datasets: Sequence[str] | None
    n_folds: int
    _results: dict[tuple[str, str], BenchmarkResult] = field(default_factory=dict)

    def select_datasets(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if self.selected_datasets is None or name in self.selected_datasets]

    def compare(
        self, candidate: BenchmarkedEstimator, peer: BenchmarkedEstimator, names: Sequence[str]
    ) -> None:
        rows = []
        for name in self.select_datasets(names):
            candidate_result, peer_result = self._get_result(candidate, name), self._get_result(peer, name)
            row = {"set": name, "error": candidate_result.error, "peer's error": peer_result.error}
            row |= {
                "error ratio": candidate_result.error / peer_result.error,
                "seconds": candidate_result.timed_run.fit_seconds,
            }
            row["fit speed-up"] = peer_result.timed_run.fit_seconds / candidate_result.timed_run.fit_seconds
            row["predict speed-up"] = (
                peer_result.timed_run.predict_seconds / candidate_result.timed_run.predict_seconds
            )
            rows.append(row)
        ratios = ["error ratio", "fit speed-up", "predict speed-up"]
        print_table_with_means(f"{candidate.label} against {peer.label}", rows, ratios)

    def _get_result(self, candidate: BenchmarkedEstimator, name: str) -> BenchmarkResult:
        if (candidate.label, name) not in self._results:
            self._results[candidate.label, name] = self._measure(candidate, name)
        return self._results[candidate.label, name]

    def _measure(self, candidate: BenchmarkedEstimator, name: str) -> BenchmarkResult:
        data = load_dataset(name)
        folds = make_folds(data)[: self.n_folds]
        runs = [candidate.run_fold(data, *fold, timed=fold is folds[0]) for fold in folds]
        pooled = np.concatenate([run_fold.predictions for run_fold in runs])
        y = data.y[np.concatenate([test for _, test in folds])]
        return BenchmarkResult(
            (root_mean_squared_error if data.task == "regression" else log_loss)(y, pooled), runs[0]
        )


def print_table_with_means(title: str, rows: list[dict[str, Any]], ratios: list[str]) -> None:
    if not rows:
        return
    table = pd.DataFrame(rows)
    held_out, built_in = table["set"].isin(HELD_OUT_DATASETS), table["set"].isin(BUILTIN_DATASETS)
    groups = {
        "development": ~held_out & ~built_in,
        "held out": held_out,
        "both": ~built_in,
        "built in": built_in,
    }
    means = [
        {"sets": group, "count": is_member.sum()}
        | {ratio: gmean(table[ratio][is_member]) for ratio in ratios}
        | {"worst error ratio": table["error ratio"][is_member].max()}
        for group, is_member in groups.items()
        if is_member.any()
    ]
    print_table(title, table)
    print_table(f"{title}: geometric means", means)
