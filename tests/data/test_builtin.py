import numpy as np
import pytest
from sklearn import datasets

from leaffit.errors import UserError


@pytest.mark.parametrize("name", ["friedman1", "friedman2", "friedman3"])
def test_friedman_same_inputs_matches_sklearn(name, load_dataset_config, monkeypatch):
    X, y = getattr(datasets, f"make_{name}")(400, random_state=0)

    class FixedInputGenerator(np.random.Generator):
        random = uniform = lambda *_: X

    monkeypatch.setattr(np.random, "default_rng", lambda seed: FixedInputGenerator(np.random.PCG64(seed)))
    np.testing.assert_allclose(load_dataset_config(name, noise=0).y, y)


def test_planes_without_noise_has_published_coefficients(load_dataset_config):
    data = load_dataset_config("planes", noise=0)
    for side, expected in [(1, [3, 2, 1, 0, 0, 0, 0, 0, 0, 3]), (-1, [0, 0, 0, 3, 2, 1, 0, 0, 0, -3])]:
        rows = data.X["x1"] == side
        inputs = data.X[rows].drop(columns="x1").assign(intercept=1)
        np.testing.assert_allclose(np.linalg.lstsq(inputs, data.y[rows])[0], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("function", "variance"), [("square", 16 / 180), ("abs", 1 / 12), ("sine", 1 / 2), ("step", 1 / 4)]
)
def test_model_problem_without_noise_has_analytic_variance(function, variance, load_dataset_config):
    assert load_dataset_config("model_problem", function=function).y.var() == pytest.approx(
        variance, rel=1e-3
    )


def test_friedman1_seed_and_size_determine_data(load_dataset_config):
    first, same_seed, other_seed = (
        load_dataset_config("friedman1", n_rows=50, n_features=7, seed=seed) for seed in (1, 1, 2)
    )
    assert first.X.shape == (50, 7)
    assert first.fingerprint == same_seed.fingerprint != other_seed.fingerprint


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("diabetes_progression", (442, 10), 0),
        ("iris", (150, 4), 3),
        ("wine", (178, 13), 3),
        ("breast_cancer", (569, 30), 2),
        ("digits", (1797, 64), 10),
    ],
)
def test_bundled_dataset_has_expected_shape_and_task(name, shape, n_classes, load_dataset_config):
    data = load_dataset_config(name)
    assert (data.X.shape, len(data.labels)) == (shape, n_classes)
    assert data.task == ("classification" if n_classes else "regression")


@pytest.mark.parametrize(
    ("config", "setting", "value", "message"),
    [
        ("friedman1", "n_features", 4, "at least 5"),
        ("friedman1", "n_rows", 10**12, "the limit"),
        ("friedman2", "n_rows", "many", "dataset.n_rows"),
        ("planes", "seed", True, "dataset.seed"),
        ("toy_news", "documents", "many", "dataset.documents"),
        ("planes", "noise", -1, "dataset.noise"),
        ("model_problem", "function", "cube", "square, abs"),
    ],
)
def test_generator_invalid_argument_error_names_setting(config, setting, value, message, load_dataset_config):
    with pytest.raises(UserError, match=message):
        load_dataset_config(config, **{setting: value})
