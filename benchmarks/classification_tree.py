"""ModelTreeClassifier against a CART tuned for log-loss, and against Weka's LMT.

    python -m benchmarks.classification_tree [cart] [lmt] [--sets NAME ...] [--timeout SECONDS]

CART is scored on five folds. LMT is slow, so above 1,000 rows it and leaffit are scored on the first fold
only. Times are the CPU seconds of one thread; LMT's exclude garbage collection and file loading.
"""

import argparse
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks import weka
from benchmarks.comparison import (
    CLASSIFICATION,
    HELD_OUT_DATASETS,
    encode_one_hot,
    encode_unless_categorical,
    load_dataset,
    make_folds,
    take_rows,
)
from benchmarks.timing import print_table
from leaffit import ModelTreeClassifier
from leaffit.data.dataset import Dataset

# Large leaves and shallow trees keep CART from predicting probabilities of 0, which log-loss punishes.
CART_GRID = {"max_depth": [2, 4, 6, None], "min_samples_leaf": [2, 10, 30, 100]}
MAX_ROWS_FOR_ALL_FOLDS = 1000
Folds = Sequence[tuple[np.ndarray, np.ndarray]]


def compare_with_cart(name: str) -> dict[str, Any]:
    data = load_dataset(name)
    folds, X = make_folds(data), encode_one_hot(data.X)
    inner_folds = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0), CART_GRID, scoring="neg_log_loss", cv=inner_folds
    )
    probabilities = [search.fit(X[train], data.y[train]).predict_proba(X[test]) for train, test in folds]
    peer = score_folds(data, folds, probabilities)
    result = measure_classifier(data, folds)
    sizes = {key: result[key] for key in ("leaves", "terms per equation")}
    return {"set": name} | compare_scores(result, peer) | sizes


def compare_with_lmt(name: str, timeout: float) -> dict[str, Any]:
    data = load_dataset(name)
    folds = make_folds(data)[: None if len(data.y) <= MAX_ROWS_FOR_ALL_FOLDS else 1]
    result = measure_classifier(data, folds)
    try:
        runs = [weka.fit_and_predict_proba(data.X, data.y, *fold, 0.2, timeout) for fold in folds]
    except TimeoutError as error:
        print(f"{name} is in no mean: {error}")
        return {"set": name, "seconds": result["seconds"]}
    peer = score_folds(data, folds, [probabilities for probabilities, _ in runs])
    peer_seconds = np.mean([seconds for _, seconds in runs])
    times = {"seconds": result["seconds"], "peer's seconds": peer_seconds}
    return (
        {"set": name} | compare_scores(result, peer) | times | {"speed-up": peer_seconds / result["seconds"]}
    )


def measure_classifier(data: Dataset, folds: Folds) -> dict[str, float]:
    """Return the pooled scores, and the mean tree size and fit time. Each time is the best of 3 fits."""
    X, probabilities, rows = encode_unless_categorical(data.X), [], []
    for train, test in folds:
        inputs, y, times = take_rows(X, train), data.y[train], []
        for _ in range(3):
            start = time.process_time()
            model = ModelTreeClassifier().fit(inputs, y)
            times.append(time.process_time() - start)
        probabilities.append(model.predict_proba(take_rows(X, test)))
        n_terms = len(model.trees_.terms) / model.trees_.n_leaves
        rows.append({"seconds": min(times), "leaves": model.n_leaves_, "terms per equation": n_terms})
    return score_folds(data, folds, probabilities) | pd.DataFrame(rows).mean().to_dict()


def score_folds(data: Dataset, folds: Folds, probabilities: list[np.ndarray]) -> dict[str, float]:
    codes = np.unique(data.y, return_inverse=True)[1][np.concatenate([test for _, test in folds])]
    pooled = np.concatenate(probabilities)
    return {"log-loss": log_loss(codes, pooled), "error": float(np.mean(pooled.argmax(axis=1) != codes))}


def compare_scores(result: dict[str, float], peer: dict[str, float]) -> dict[str, float]:
    row = {}
    for metric in peer:
        row |= {metric: result[metric], f"peer's {metric}": peer[metric]}
        row[f"{metric} ratio"] = result[metric] / peer[metric]
    return row


def print_comparison(title: str, rows: list[dict[str, Any]]) -> None:
    print_table(title, rows)
    table = pd.DataFrame(rows).dropna()
    ratios, is_held_out = table.filter(regex="ratio|speed-up"), table["set"].isin(HELD_OUT_DATASETS)
    groups = {"development": ratios[~is_held_out], "held out": ratios[is_held_out], "both": ratios}
    means = [
        {"sets": group, "count": len(values)} | dict(zip(values, gmean(values), strict=True))
        for group, values in groups.items()
        if not values.empty
    ]
    print_table(f"{title}: geometric means", means)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peers", nargs="*", metavar="PEER", help="cart, lmt")
    parser.add_argument("--sets", nargs="+", choices=CLASSIFICATION, default=CLASSIFICATION, metavar="NAME")
    parser.add_argument("--timeout", type=float, default=300.0, help="wall seconds for one LMT fit")
    arguments = parser.parse_args()
    comparisons = {
        "cart": ("tuned CART", compare_with_cart),
        "lmt": ("Weka LMT", lambda name: compare_with_lmt(name, arguments.timeout)),
    }
    if unknown := set(arguments.peers) - set(comparisons):
        parser.error(f"no peer {min(unknown)}; choose from {', '.join(comparisons)}")
    with threadpool_limits(1):
        for peer in arguments.peers or comparisons:
            label, compare = comparisons[peer]
            print_comparison(f"leaffit tree against {label}", [compare(name) for name in arguments.sets])


if __name__ == "__main__":
    main()
