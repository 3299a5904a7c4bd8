import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from leaffit import BoostedClassifier, BoostedRegressor, ModelTreeRegressor

from .support import make_mixed_frame
from .test_monotonic import SIGNS, check_constraints_hold, count_violations, make_nonmonotone_data

ROUNDS = {"n_estimators": 6, "learning_rate": 0.7}


@pytest.mark.parametrize("changes", [{}, {"loss": "quantile", "quantile": 0.6}, {"update": "gradient"}])
def test_monotonic_cst_boosted_regressor_holds_for_every_input(changes):
    check_constraints_hold(BoostedRegressor(**ROUNDS, **changes), *make_nonmonotone_data())


def test_monotonic_cst_boosted_classifier_constrains_second_class_probability():
    X, y = make_nonmonotone_data()
    check_constraints_hold(BoostedClassifier(**ROUNDS), X, y > np.median(y))


def test_monotonic_cst_line_search_with_constant_leaves_keeps_their_order():
    tree = ModelTreeRegressor("deviation", leaf_model="constant", max_depth=4, prune=False)
    model = BoostedRegressor(tree, loss="absolute_error", update="gradient", monotonic_cst=SIGNS, **ROUNDS)
    assert count_violations(model.fit(*make_nonmonotone_data()), SIGNS) == 0


def test_monotonic_cst_boosting_with_column_names_holds():
    X, y = make_mixed_frame()
    model = BoostedRegressor(monotonic_cst={"weight": -1}, **ROUNDS).fit(X[X.columns[::-1]], y)
    predictions = [model.predict(X[X.columns[::-1]].assign(weight=value)) for value in np.linspace(-2, 2, 9)]
    assert (np.diff(predictions, axis=0) <= 0).all()


def test_monotonic_cst_foreign_base_estimator_raises():
    with pytest.raises(ValueError, match="monotonic_cst needs a ModelTreeRegressor"):
        BoostedRegressor(DecisionTreeRegressor(), monotonic_cst=SIGNS).fit(*make_nonmonotone_data(30))
