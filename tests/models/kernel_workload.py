"""Calls every tree kernel on small data. As a script, it prints the predictions and the compiled kernels."""

import json

import numpy as np
import pandas as pd
from numba.core import event

import leaffit


def compute_predictions():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (70, 7))
    X[:, 1] = X[:, 1].round(1)
    y, weight = 3 * np.abs(X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, 70), rng.integers(0, 3, 70)
    small_tree_params = {
        "max_depth": 2,
        "min_samples_leaf": 12,
        "max_thresholds": 3,
        "n_iter": 2,
        "smoothing": 5.0,
    }
    models = [
        *(leaffit.LinearRegressor(name, n_iter=2) for name in ("plr", "gblr", "ols")),
        *(
            leaffit.ModelTreeRegressor(name, **small_tree_params)
            for name in ("deviation", "slr", "bslr", "plr", "gblr")
        ),
        leaffit.ModelTreeRegressor(leaf_model="ols", split_regressors=None, **small_tree_params),
        leaffit.ModelTreeRegressor(max_regressors=3, split_regressors=1, **small_tree_params),
        leaffit.ModelTreeRegressor(),
        leaffit.M5PRegressor(),
        leaffit.ForestRegressor(n_estimators=1),
        leaffit.BoostedRegressor(n_estimators=1),
    ]
    predictions = [model.fit(X, y, weight).predict(-X) for model in models]
    predictions.append(leaffit.BoostedClassifier(n_estimators=1).fit(X, y > 1.5).decision_function(-X))
    predictions.append(leaffit.ModelTreeRegressor(**small_tree_params).fit(X, y).apply(X))
    classifier = leaffit.ModelTreeClassifier(max_depth=1, max_terms=2, prune=False)
    predictions.extend(classifier.fit(X, np.digitize(y, [1, 2]), weight).decision_function(-X).T)
    frame = pd.DataFrame({"x": X[:, 0], "small": np.arange(70) % 9, "large": np.arange(70) % 40})
    frame = frame.astype({"small": "category", "large": "category"})
    tree = leaffit.ModelTreeRegressor(max_depth=2, prune=False)
    predictions.append(tree.fit(frame, X[:, 0] * (np.arange(70) % 3 - 1)).predict(frame))
    return np.array(predictions)


if __name__ == "__main__":
    with event.install_recorder("numba:compile") as recorder:
        predictions = compute_predictions()
    compiled = sorted({record.data["dispatcher"].py_func.__name__ for _, record in recorder.buffer})
    print(json.dumps({"predictions": predictions.tolist(), "compiled": compiled}))
