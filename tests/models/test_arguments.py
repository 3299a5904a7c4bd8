import numpy as np
import pytest

from .support import ESTIMATORS, build_estimator, fit_estimator, make_regression_data

X, Y = make_regression_data(40)
PARAMETERS = [
    (name, parameter)
    for name in ("plr", "model_tree", "m5p", "boosted", "boosted_classifier", "forest", "forest_classifier")
    for parameter in build_estimator(name).get_params(deep=False)
]


@pytest.mark.parametrize(("name", "parameter"), PARAMETERS)
def test_fit_with_invalid_parameter_names_it(name, parameter):
    for value in ("nonsense", -1.5, np.nan, [1, 2]):
        with pytest.raises(ValueError, match=parameter):
            fit_estimator(name, X, Y, **{parameter: value})


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("model_tree", "min_samples_leaf", 0),
        ("model_tree", "max_depth", 2.5),
        ("model_tree", "max_features", 0),
        ("model_tree", "max_features", 3.0),
        ("model_tree", "n_jobs", 0),
        ("boosted", "learning_rate", 0),
        ("boosted", "subsample", 1.5),
        ("boosted", "n_estimators", 0),
        ("forest", "n_estimators", 0),
        ("forest", "max_samples", 0),
    ],
)
def test_fit_with_out_of_range_parameter_names_it(name, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        fit_estimator(name, X, Y, **{parameter: value})


@pytest.mark.parametrize("name", ESTIMATORS)
def test_fit_with_invalid_data_raises(name):
    y, is_first_row = np.arange(40) % 2, np.arange(40) == 0
    for inputs, target, weight, message in [
        (X, np.where(is_first_row, np.nan, y), None, "NaN"),
        (X, y[1:], None, "inconsistent"),
        (X * np.inf, y, None, "infinity"),
        (X * 1e200, y, None, "rescale"),
        (X, y, -np.ones(40), "sample_weight"),
        (X, y, np.zeros(40), "sample_weight"),
        (X, y, np.ones(3), "sample_weight"),
    ]:
        with pytest.raises(ValueError, match=message):
            build_estimator(name).fit(inputs, target, sample_weight=weight)


@pytest.mark.parametrize("name", ["model_tree", "forest"])
@pytest.mark.parametrize(("count", "fraction"), [(1, 0.25), (3, 0.75), (9, 1.0)])
def test_max_features_integer_is_feature_count(name, count, fraction):
    by_count, by_fraction = (
        fit_estimator(name, *make_regression_data(), max_features=value) for value in (count, fraction)
    )
    assert (by_count.predict(X) == by_fraction.predict(X)).all()


def test_max_samples_integer_is_row_count():
    forest = fit_estimator("forest", X, Y, n_estimators=1, max_samples=1, oob_score=True)
    assert np.isnan(forest.oob_prediction_).sum() == 1
