"""The quantile, Poisson and gamma losses against scikit-learn's histogram boosting with the same loss.

    python -m benchmarks.losses [--held-out] [--max-rows N]

It reads $LEAFFIT_DATA/tables/regression/NAME.csv.gz, whose last column is the target.
"""

import argparse
import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import mean_gamma_deviance, mean_pinball_loss, mean_poisson_deviance
from sklearn.model_selection import train_test_split

from benchmarks.timing import print_table
from leaffit import BoostedRegressor
from leaffit.conversion.categories import UnseenCategoryWarning

DEVELOPMENT_TABLES = ["socmob", "kings_county", "hotel_rates", "nyc_flight_delay", "beijing_pm25"]
DEVELOPMENT_TABLES += ["cran_check_times", "QSAR_fish_toxicity"]
# No constant of a loss was chosen by its score on these.
HELD_OUT_TABLES = [
    "seoul_bike",
    "brazilian_rent",
    "Another-Dataset-on-used-Fiat-500",
    "physiochemical_protein",
]
QUANTILES = (0.1, 0.5, 0.9)
MAX_HISTOGRAM_CATEGORIES = 255


class TableSplit(NamedTuple):
    X_train: pd.DataFrame
    X_test: pd.DataFrame
    y_train: np.ndarray
    y_test: np.ndarray


def load_split(name: str, max_rows: int | None) -> TableSplit:
    """Hold out 30% of a table, and keep at most `max_rows` of the rest for training."""
    X = pd.read_csv(Path(os.environ["LEAFFIT_DATA"], "tables", "regression", f"{name}.csv.gz"))
    y = X.pop(X.columns[-1]).to_numpy(np.float64)
    for column in X.select_dtypes("str"):
        # Both models get the same columns, so the rarest categories are merged for both.
        is_rare = X[column].isin(X[column].value_counts().index[MAX_HISTOGRAM_CATEGORIES - 1 :])
        X[column] = X[column].mask(is_rare, "(rare)").astype("category")
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=0)
    return TableSplit(X_train[:max_rows], X_test, y_train[:max_rows], y_test)


def iter_loss_params(split: TableSplit) -> Iterator[dict[str, Any]]:
    """Yield the parameters of each loss that is defined for the table's targets."""
    yield from ({"loss": "quantile", "quantile": quantile} for quantile in QUANTILES)
    minimum = min(split.y_train.min(), split.y_test.min())
    if minimum >= 0:
        yield {"loss": "poisson"}
    if minimum > 0:
        yield {"loss": "gamma"}


def measure_model(model: Any, split: TableSplit) -> dict[str, float]:
    """Return the test loss, the fraction of test targets at or below the prediction, and the CPU time."""
    start = time.process_time()
    model.fit(split.X_train, split.y_train)
    seconds = time.process_time() - start
    predictions = model.predict(split.X_test)
    if model.loss == "quantile":
        error = mean_pinball_loss(split.y_test, predictions, alpha=model.quantile)
    else:
        compute_deviance = mean_poisson_deviance if model.loss == "poisson" else mean_gamma_deviance
        error = compute_deviance(split.y_test, predictions)
    return {"error": error, "coverage": np.mean(split.y_test <= predictions), "seconds": seconds}


def measure_histogram_boosting(params: dict[str, Any], split: TableSplit) -> dict[str, float]:
    """Return the better test result of scikit-learn's defaults and of up to 1,000 early-stopped rounds."""
    results = [
        measure_model(HistGradientBoostingRegressor(random_state=0, **params, **extra_params), split)
        for extra_params in ({}, {"max_iter": 1000, "early_stopping": True})
    ]
    return min(results, key=lambda result: result["error"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="use the tables that chose no constant")
    parser.add_argument("--max-rows", type=int, help="limit the training rows of each table")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UnseenCategoryWarning)
    rows = []
    for name in HELD_OUT_TABLES if arguments.held_out else DEVELOPMENT_TABLES:
        split = load_split(name, arguments.max_rows)
        for params in iter_loss_params(split):
            result = measure_model(BoostedRegressor(**params), split)
            reference = measure_histogram_boosting(params, split)
            rows.append(
                {"table": name, "loss": " ".join(map(str, params.values()))}
                | {"error_ratio": result["error"] / reference["error"]}
                | result
                | {f"histogram_{key}": value for key, value in reference.items()}
            )
    print_table("Each table", rows)
    summary = pd.DataFrame(rows).groupby("loss", as_index=False, sort=False)
    print_table(
        "Geometric mean and maximum of the error ratio; mean coverage",
        summary.agg(
            error_ratio=("error_ratio", gmean),
            max_error_ratio=("error_ratio", "max"),
            coverage=("coverage", "mean"),
            histogram_coverage=("histogram_coverage", "mean"),
        ),
    )


if __name__ == "__main__":
    main()
