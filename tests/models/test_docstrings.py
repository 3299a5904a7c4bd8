import inspect
import re

import pytest

import leaffit

TABULAR_ESTIMATORS = [
    leaffit.BoostedClassifier,
    leaffit.BoostedRegressor,
    leaffit.ForestClassifier,
    leaffit.ForestRegressor,
    leaffit.LinearRegressor,
    leaffit.M5PRegressor,
    leaffit.ModelTreeClassifier,
    leaffit.ModelTreeRegressor,
]
METHOD_PATTERN = (
    "fit|apply|decision_function|(staged_)?predict(_proba)?"
    "|contributions|feature_importances_|equations|to_text|to_formulas|to_sql|plot"
)


@pytest.mark.parametrize("estimator_class", TABULAR_ESTIMATORS)
def test_class_docstring_lists_every_parameter_with_its_default(estimator_class):
    documented = re.findall(r"^(\w+) : .*, default=(.*)$", inspect.getdoc(estimator_class), re.MULTILINE)
    expected = [
        (name, repr(parameter.default).replace("'", '"'))
        for name, parameter in inspect.signature(estimator_class).parameters.items()
    ]
    assert documented == expected


@pytest.mark.parametrize("estimator_class", TABULAR_ESTIMATORS)
def test_docstrings_of_class_and_methods_have_examples(estimator_class):
    names = [name for name in dir(estimator_class) if re.fullmatch(METHOD_PATTERN, name)]
    for member in [estimator_class, *(getattr(estimator_class, name) for name in names)]:
        assert ">>> from leaffit import" in inspect.getdoc(member), member
