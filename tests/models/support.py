"""Seeded synthetic data, and estimators built from conf/method."""

import numpy as np
import pandas as pd
from hydra.utils import instantiate
from sklearn.base import is_classifier

from leaffit import LinearRegressor
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.repository import ConfigRepository

CONFIG_REPOSITORY = ConfigRepository()
CRITERIA = ["deviation", "slr", "bslr", "gblr", "plr", "ols"]


def build_method(name, **changes):
    return instantiate(
        MethodConfig.from_config(name, CONFIG_REPOSITORY.load_config("method", name)).parameters
    ).set_params(**changes)


def make_regression_data(n_rows=200, n_features=4, seed=0, noise=0.1):
    """Tie-free inputs in [-1, 1], and a target with a slope, a kink, a step and an interaction."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, n_features))
    y = X @ rng.normal(0, 0.5, n_features) + 2 * np.abs(X[:, 0]) + (X[:, -1] > 0.3) * (1 + X[:, 1])
    return X, y + rng.normal(0, noise, n_rows)


def make_mixed_frame(n_rows=300, seed=0):
    """Return a frame with informative missing values, dates, and low- and high-cardinality categories."""
    rng = np.random.default_rng(seed)
    X, y = make_regression_data(n_rows, 3, seed)
    sex, town, day = (
        rng.choice(list("FIM"), n_rows),
        rng.integers(40, size=n_rows),
        rng.integers(900, size=n_rows),
    )
    frame = pd.DataFrame(X, columns=["length", "weight", "age"]).assign(
        Sex=pd.Categorical(sex),
        town=[f"t{number}" for number in town],
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(day, unit="D"),
    )
    frame = frame.mask(rng.random(frame.shape) < [0.1, 0, 0, 0.1, 0.05, 0.05])
    return frame, y + 2 * (sex == "I") + 2 * (town % 2) + day / 200 + 2 * frame.length.isna().to_numpy()


# Every tabular estimator with its defaults, and the dissertation's settings, which take other paths.
REGRESSORS = ["linear", "model_tree", "m5p", "tree_plr", "composite_slr", "boosted", "boosted_fast", "forest"]
CLASSIFIERS = ["boosted_classifier", "composite_slr_classifier", "forest_classifier", "model_tree_classifier"]
ESTIMATORS = REGRESSORS + CLASSIFIERS


def build_estimator(name, **changes):
    if name in ("boosted", "boosted_classifier"):
        # A larger step keeps the stopping rule in play at a fraction of the rounds.
        changes.setdefault("learning_rate", 0.4)
    return LinearRegressor(**changes) if name == "linear" else build_method(name, **changes)


def make_class_labels(y, n_classes=3):
    return np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)


def fit_estimator(name, X, y, weight=None, **changes):
    """Fit the named estimator. A classifier's labels are `y` binned into three classes."""
    model = build_estimator(name, **changes)
    return model.fit(X, np.digitize(y, [0.8, 1.8]) if is_classifier(model) else y, sample_weight=weight)


def predict_output(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)
