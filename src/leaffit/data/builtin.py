"""Data sets that need no download: published formulas and scikit-learn's toy data sets."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from leaffit.data.dataset import Dataset
from leaffit.data.limits import check_shape
from leaffit.errors import UserError

MODEL_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "square": np.square,
    "abs": np.abs,
    "sine": lambda x: np.sin(np.pi * x),
    "step": lambda x: (x > 0).astype(float),
}


def friedman1(
    name: str, n_rows: int = 400, n_features: int = 10, noise: float = 1.0, seed: int = 0
) -> Dataset:
    """Generate Friedman's (1991) first problem, whose target depends on five features.

    Parameters
    ----------
    name : str
        Name of the data set.
    n_rows : int, default=400
        Number of samples.
    n_features : int, default=10
        Number of features, at least 5.
    noise : float, default=1.0
        Standard deviation of the Gaussian noise added to the target.
    seed : int, default=0
        Seed of the random generator.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> friedman1("example", n_rows=50).X.shape
    (50, 10)
    """
    check_integer_setting("n_features", n_features, min_value=5)
    rng = _create_rng(name, n_rows, n_features, noise, seed)
    X = rng.random((n_rows, n_features))
    x1, x2, x3, x4, x5 = X.T[:5]
    signal = 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5
    return _build_regression_dataset(name, X, rng.normal(signal, noise))


def friedman2(name: str, n_rows: int = 400, noise: float = 125.0, seed: int = 0) -> Dataset:
    """Generate Friedman's (1991) second problem: the impedance of an alternating-current circuit.

    Parameters
    ----------
    name : str
        Name of the data set.
    n_rows : int, default=400
        Number of samples.
    noise : float, default=125.0
        Standard deviation of the Gaussian noise added to the target.
    seed : int, default=0
        Seed of the random generator.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> friedman2("example", n_rows=50).X.shape
    (50, 4)
    """
    return _generate_circuit_dataset(name, np.hypot, n_rows, noise, seed)


def friedman3(name: str, n_rows: int = 400, noise: float = 0.1, seed: int = 0) -> Dataset:
    """Generate Friedman's (1991) third problem: the phase shift of an alternating-current circuit.

    Parameters
    ----------
    name : str
        Name of the data set.
    n_rows : int, default=400
        Number of samples.
    noise : float, default=0.1
        Standard deviation of the Gaussian noise added to the target.
    seed : int, default=0
        Seed of the random generator.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> friedman3("example", n_rows=50).X.shape
    (50, 4)
    """
    return _generate_circuit_dataset(name, np.arctan2, n_rows, noise, seed)


def planes(name: str, n_rows: int = 400, noise: float = 1.0, seed: int = 0) -> Dataset:
    """Generate 2dplanes (Breiman et al., 1984), whose first feature selects one of two planes.

    Parameters
    ----------
    name : str
        Name of the data set.
    n_rows : int, default=400
        Number of samples.
    noise : float, default=1.0
        Standard deviation of the Gaussian noise added to the target.
    seed : int, default=0
        Seed of the random generator.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> planes("example", n_rows=50).X.shape
    (50, 10)
    """
    rng = _create_rng(name, n_rows, 10, noise, seed)
    X = np.column_stack([rng.choice([-1.0, 1.0], n_rows), rng.integers(-1, 2, (n_rows, 9))])
    x1, x2, x3, x4, x5, x6, x7 = X.T[:7]
    signal = np.where(x1 == 1, 3 + 3 * x2 + 2 * x3 + x4, -3 + 3 * x5 + 2 * x6 + x7)
    return _build_regression_dataset(name, X, rng.normal(signal, noise))


def model_problem(
    name: str, function: str = "square", n_rows: int = 400, noise: float = 0.0, seed: int = 0
) -> Dataset:
    """Sample a function of one feature `x` at the midpoints of `n_rows` equal intervals of [-1, 1].

    Parameters
    ----------
    name : str
        Name of the data set.
    function : {"square", "abs", "sine", "step"}, default="square"
        The function to sample.
    n_rows : int, default=400
        Number of samples.
    noise : float, default=0.0
        Standard deviation of the Gaussian noise added to the target.
    seed : int, default=0
        Seed of the random generator.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> model_problem("example", n_rows=50).X.shape
    (50, 1)
    """
    if str(function) not in MODEL_FUNCTIONS:
        raise UserError(f"dataset.function must be one of {', '.join(MODEL_FUNCTIONS)}, not {function!r}.")
    rng = _create_rng(name, n_rows, 1, noise, seed)
    x = (2 * np.arange(n_rows) + 1 - n_rows) / n_rows
    y = rng.normal(MODEL_FUNCTIONS[function](x), noise)
    return Dataset(name, "regression", pd.DataFrame({"x": x}), y)


def generate_blobs(
    name: str, n_rows: int = 400, n_clusters: int = 4, noise: float = 0.15, seed: int = 0
) -> Dataset:
    """Generate equally sized Gaussian clusters around the unit vectors; the class is the cluster.

    Parameters
    ----------
    name : str
        Name of the data set.
    n_rows : int, default=400
        Number of samples.
    n_clusters : int, default=4
        Number of clusters and of features, at least 2.
    noise : float, default=0.15
        Standard deviation of each feature within a cluster.
    seed : int, default=0
        Seed of the random generator.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> generate_blobs("example", n_rows=50).X.shape
    (50, 4)
    """
    check_integer_setting("n_clusters", n_clusters, min_value=2)
    check_integer_setting("n_rows", n_rows, min_value=n_clusters)
    rng = _create_rng(name, n_rows, n_clusters, noise, seed)
    y = rng.permutation(n_rows) % n_clusters
    numbers = range(1, n_clusters + 1)
    X = pd.DataFrame(rng.normal(np.eye(n_clusters)[y], noise), columns=[f"x{number}" for number in numbers])
    return Dataset(name, "classification", X, y, tuple(f"cluster {number}" for number in numbers))


def bundled(name: str, source: str) -> Dataset:
    """Load one of scikit-learn's toy data sets.

    Parameters
    ----------
    name : str
        Name of the data set.
    source : str
        Selects the loader `sklearn.datasets.load_<source>`.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> bundled("iris", "iris").X.shape
    (150, 4)
    """
    from sklearn import datasets  # Deferred: the import takes over a second.

    bunch = getattr(datasets, f"load_{source}")()
    X = pd.DataFrame(bunch.data, columns=[str(column) for column in bunch.feature_names], dtype=float)
    if "target_names" not in bunch:
        return Dataset(name, "regression", X, bunch.target.astype(float))
    labels = tuple(str(label) for label in bunch.target_names)
    return Dataset(name, "classification", X, bunch.target.astype(np.int64), labels)


def _generate_circuit_dataset(name: str, response: np.ufunc, n_rows: int, noise: float, seed: int) -> Dataset:
    rng = _create_rng(name, n_rows, 4, noise, seed)
    X = rng.uniform([0, 40 * np.pi, 0, 1], [100, 560 * np.pi, 1, 11], (n_rows, 4))
    resistance, frequency, inductance, capacitance = X.T
    reactance = frequency * inductance - 1 / (frequency * capacitance)
    return _build_regression_dataset(name, X, rng.normal(response(reactance, resistance), noise))


def _create_rng(name: str, n_rows: int, n_features: int, noise: float, seed: int) -> np.random.Generator:
    """Check the arguments that all formulas share, and seed their generator."""
    check_integer_setting("n_rows", n_rows, min_value=2)
    check_integer_setting("seed", seed, min_value=0)
    if isinstance(noise, bool) or not isinstance(noise, int | float) or not 0 <= noise < np.inf:
        raise UserError(f"dataset.noise is a standard deviation and must be 0 or more, not {noise!r}.")
    check_shape(name, n_rows, n_features)
    return np.random.default_rng(seed)


def check_integer_setting(setting: str, value: object, min_value: int) -> None:
    """Raise UserError unless the `value` of `dataset.<setting>` is an integer of at least `min_value`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < min_value:
        raise UserError(f"dataset.{setting} must be an integer of at least {min_value}; got {value!r}.")


def _build_regression_dataset(name: str, X: np.ndarray, y: np.ndarray) -> Dataset:
    columns = [f"x{number}" for number in range(1, X.shape[1] + 1)]
    return Dataset(name, "regression", pd.DataFrame(X, columns=columns), y)
