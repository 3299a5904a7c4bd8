import numpy as np
import pandas as pd
import pytest

from leaffit.data.dataset import Dataset


@pytest.fixture
def make_dataset():
    def make(task="regression", rows=200, **fields):
        rng = np.random.default_rng(0)
        X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
        signal = 3 * X["a"].to_numpy() + rng.normal(size=rows)
        y, labels = {
            "regression": (signal, ()),
            "classification": (np.digitize(signal, [-1, 3]), ("low", "middle", "high")),
            "multilabel": ((X.to_numpy() > [0, 1, 1.5]).astype(np.int8), ("p", "q", "r")),
        }[task]
        return Dataset(**{"name": "toy", "task": task, "X": X, "y": y, "labels": labels} | fields)

    return make
