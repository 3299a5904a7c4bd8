"""The test RMSE and fit time under `monotonic_cst`, as ratios to the same estimator without constraints.

python -m benchmarks.monotonic [tree] [forest] [boosted]
"""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.timing import print_table
from leaffit import BoostedRegressor, ForestRegressor, ModelTreeRegressor

ESTIMATORS = {"tree": ModelTreeRegressor, "forest": ForestRegressor, "boosted": BoostedRegressor}
# Targets on the unit cube, each with the signs in which it is monotone.
FUNCTIONS = {
    "additive": (
        lambda x: np.tanh(10 * (x[0] - 0.5)) - np.exp(2 * x[1]) / 3 + np.sin(6 * x[2]) + (x[3] > 0.5),
        [1, -1, 0, 1, 0],
    ),
    "product": (lambda x: 4 * x[0] * x[1] + x[2] ** 2 + np.minimum(x[3], x[0]), [1, 1, 1, 1]),
    "steps": (lambda x: 2.0 * (x[0] > 0.5) * (x[1] > 0.3) + (x[0] > 0.8) + np.sin(6 * x[2]), [1, 1, 0, 0]),
    "modulated": (
        lambda x: np.sqrt(x[0]) * (2 + np.sin(6 * x[2])) * np.exp(-2 * x[1]) + x[3] * x[4],
        [1, -1, 0, 0, 0],
    ),
}
NOISE_LEVELS = (0.15, 0.4)  # Relative to the standard deviation of the noise-free target.
ROW_COUNT = 6000


def _iter_cases() -> Iterator[tuple[str, Any, Any, Any]]:
    rng = np.random.default_rng(1)
    for name, (function, signs) in FUNCTIONS.items():
        X = rng.random((ROW_COUNT, len(signs)))
        y = function(X.T)
        for noise in NOISE_LEVELS:
            yield f"{name}, noise {noise}", X, y + rng.normal(0, noise * y.std(), ROW_COUNT), signs
    houses = pd.read_csv(Path(os.environ["LEAFFIT_DATA"], "tables/regression/kings_county.csv.gz"))
    constraints = dict.fromkeys(["sqft_living", "grade", "condition", "view"], 1)
    yield "kings_county", houses.drop(columns="price"), houses["price"], constraints


def _measure_fit(estimator: Any, X: Any, y: Any) -> np.ndarray:
    """Return the RMSE on one half of the rows, and the CPU seconds of the fit on the other."""
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
    start = time.process_time()
    estimator.fit(X_train, y_train)
    seconds = time.process_time() - start
    return np.array([root_mean_squared_error(y_test, estimator.predict(X_test)), seconds])


def main() -> None:
    for name in sys.argv[1:] or ESTIMATORS:
        rows: list[dict[str, object]] = []
        estimator_class = ESTIMATORS[name]
        for case, X, y, constraints in _iter_cases():
            estimators = estimator_class(monotonic_cst=constraints), estimator_class()
            if not rows:  # Load the kernels before timing.
                for estimator in estimators:
                    _measure_fit(estimator, X[:200], y[:200])
            error, seconds = np.divide(*(_measure_fit(estimator, X, y) for estimator in estimators))
            rows.append({"set": case, "RMSE ratio": error, "time ratio": seconds})
        print_table(f"{name} with monotonic_cst", rows)


if __name__ == "__main__":
    main()
