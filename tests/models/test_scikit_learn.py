from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import leaffit


# These checks fit hundreds of times, so the ensembles are small.
@parametrize_with_checks(
    [
        *(leaffit.LinearRegressor(name) for name in ("ols", "plr")),
        leaffit.ModelTreeRegressor(),
        leaffit.ModelTreeClassifier(),
        leaffit.M5PRegressor(),
        leaffit.BoostedRegressor(learning_rate=0.5),
        leaffit.BoostedClassifier(learning_rate=0.5),
        leaffit.ForestRegressor(n_estimators=5),
        leaffit.ForestClassifier(n_estimators=5),
    ]
)
def test_estimator_passes_scikit_learn_check(estimator, check):
    if check.func.__name__.startswith("check_sample_weight_equivalence"):
        estimator = clone(estimator).set_params(sample_weight_type="frequency")
    check(estimator)
