import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from leaffit import ModelTreeClassifier
from leaffit.kernels.trees import penalized_step
from leaffit.kernels.trees.state import LEAF

from .export_support import DIALECTS, evaluate_formulas, evaluate_sql
from .support import make_class_labels, make_mixed_frame, make_regression_data


def make_piecewise_logistic_data(n_rows, n_features=6, seed=0):
    """Return inputs, labels and true probabilities. The sign of x0 flips the coefficient of x1."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, n_features))
    probabilities = expit(4 * np.sign(X[:, 0]) * X[:, 1] + 2 * X[:, 2])
    return X, rng.random(n_rows) < probabilities, probabilities


def make_class_data(n_classes, n_rows=300, n_features=4, noise=0.5):
    X, y = make_regression_data(n_rows, n_features, noise=noise)
    return X, make_class_labels(y, n_classes)


@pytest.fixture(scope="module", params=[2, 3])
def model_and_frame(request):
    frame, y = make_mixed_frame(400)
    labels = np.array(["low", "o'mid", "high"])[make_class_labels(y, request.param)]
    return ModelTreeClassifier(max_depth=2, prune=False).fit(frame, labels), frame


@pytest.mark.parametrize(("n_classes", "tolerance"), [(2, 0.01), (3, 0.06)])
def test_fit_without_splits_or_penalties_matches_logistic_regression(n_classes, tolerance):
    X, y = make_class_data(n_classes)
    weight = np.arange(len(y)) % 3 + 1
    model = ModelTreeClassifier(
        max_depth=0, ridge=0, selection=0, guard=False, sample_weight_type="frequency"
    )
    expected = LogisticRegression(C=1e9).fit(X, y, weight).predict_proba(X)
    assert_allclose(model.fit(X, y, weight).predict_proba(X), expected, atol=tolerance)


def test_fit_on_piecewise_logistic_data_recovers_split_and_probabilities():
    X, y, _ = make_piecewise_logistic_data(3000)
    X_test, _, expected = make_piecewise_logistic_data(1000, seed=1)
    model = ModelTreeClassifier().fit(X, y)
    assert (model.n_leaves_, model.depth_, model.trees_.nodes["feature"][0]) == (2, 1, 0)
    assert np.abs(model.predict_proba(X_test)[:, 1] - expected).mean() < 0.035
    assert model.feature_importances_[:3].sum() > 0.9


@pytest.mark.parametrize("n_classes", [2, 4])
def test_fit_on_random_labels_does_not_split(n_classes):
    rng = np.random.default_rng(0)
    model = ModelTreeClassifier().fit(rng.normal(size=(1000, 5)), rng.integers(n_classes, size=1000))
    assert model.n_leaves_ == 1


@pytest.mark.parametrize(("n_rows", "n_features", "intercept"), [(2000, 40, 0), (8000, 8, -6)])
def test_fit_on_linear_log_odds_with_irrelevant_columns_does_not_split(n_rows, n_features, intercept):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    model = ModelTreeClassifier().fit(X, rng.random(n_rows) < expit(intercept + X[:, :3].sum(axis=1)))
    assert model.n_leaves_ == 1
    assert {0, 1, 2} <= set(model.trees_.terms["feature"].tolist())


def test_fit_on_quadrant_classes_shares_one_structure_across_outputs():
    X = np.random.default_rng(0).uniform(-1, 1, (1200, 3))
    y = (X[:, 0] * X[:, 1] > 0) + 2 * (np.abs(X[:, 2]) > 0.5)
    model = ModelTreeClassifier().fit(X[:900], y[:900])
    assert model.score(X[900:], y[900:]) > 0.9
    assert model.trees_.members["output"].tolist() == [0, 1, 2, 3]
    nodes = model.trees_.nodes.reshape(4, 2 * model.n_leaves_ - 1)
    for field in ("feature", "threshold", "to_right"):
        assert (nodes[field] == nodes[field][0]).all()
    assert model.n_parameters_ == model.n_leaves_ - 1 + 4 * model.n_leaves_ + len(model.trees_.terms)
    assert (nodes["feature"][0][model.apply(X)] == LEAF).all()


@pytest.mark.parametrize("max_terms", [0, 1, 3])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_fit_with_max_terms_limits_every_equation(n_classes, max_terms):
    X, y = make_class_data(n_classes, n_features=12)
    model = ModelTreeClassifier(max_terms=max_terms, max_depth=2, prune=False).fit(X, y)
    assert model.trees_.nodes["n_terms"].max() == max_terms


def test_fit_with_larger_selection_has_fewer_terms():
    X, y = make_class_data(2, n_features=15)
    term_counts = [
        len(ModelTreeClassifier(max_depth=0, selection=selection).fit(X, y).trees_.terms)
        for selection in (0, 0.7, 3, 100)
    ]
    assert 15 == term_counts[0] > term_counts[1] > term_counts[2] > term_counts[3] == 0


def test_fit_with_large_ridge_keeps_children_near_root_model():
    X, y, _ = make_piecewise_logistic_data(300)

    def compute_change(ridge):
        root, tree = (ModelTreeClassifier(max_depth=depth, ridge=ridge, prune=False) for depth in (0, 1))
        return np.abs(tree.fit(X, y).predict_proba(X) - root.fit(X, y).predict_proba(X)).mean()

    assert compute_change(1000) < 0.2 * compute_change(1)


def test_fit_with_more_columns_than_rows_selects_informative_column():
    X = np.random.default_rng(0).normal(size=(400, 500))
    y = X[:, 321] > 0
    model = ModelTreeClassifier().fit(X[:80], y[:80])
    assert model.feature_importances_.argmax() == 321
    assert log_loss(y[80:], model.predict_proba(X[80:])) < 0.3


def test_fit_with_size_limits_respects_them():
    X, y = make_class_data(3)
    model = ModelTreeClassifier(max_depth=3, min_samples_leaf=20, max_thresholds=None, prune=False).fit(X, y)
    assert model.depth_ == 3
    assert np.unique(model.apply(X), return_counts=True)[1].min() >= 20


@pytest.mark.parametrize("n_classes", [2, 3])
def test_fit_on_separable_data_without_penalties_has_finite_scores(n_classes):
    X = np.arange(60.0)[:, None]
    y = make_class_labels(X[:, 0], n_classes)
    model = ModelTreeClassifier(ridge=0, selection=0, guard=False).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert_array_equal(model.predict(X), y)


def test_predict_proba_with_guard_bounds_odds_by_sample_count():
    X = np.random.default_rng(0).normal(size=(200, 1)) ** 3
    guarded, unguarded = (ModelTreeClassifier(guard=guard).fit(X, X[:, 0] > 1) for guard in (True, False))
    assert guarded.predict_proba([[1e6]])[0, 0] == pytest.approx(1 / 402)
    assert unguarded.predict_proba([[1e6]])[0, 0] == 0


def test_fit_with_class_weight_equals_sample_weight():
    X, y = make_class_data(3)
    weighted = ModelTreeClassifier(class_weight={0: 6}).fit(X, y).predict_proba(X)
    assert_allclose(weighted, ModelTreeClassifier().fit(X, y, np.where(y == 0, 6, 1)).predict_proba(X))
    assert weighted[:, 0].mean() > ModelTreeClassifier().fit(X, y).predict_proba(X)[:, 0].mean() + 0.05


@pytest.mark.parametrize("dialect", DIALECTS)
def test_to_sql_matches_predictions(model_and_frame, dialect):
    model, frame = model_and_frame
    result = evaluate_sql(model, frame, dialect)
    probabilities = result[[f"probability_{label}" for label in model.classes_]]
    assert_allclose(probabilities, model.predict_proba(frame), atol=1e-9)
    assert result["prediction"].tolist() == model.predict(frame).tolist()


def test_to_formulas_matches_predictions(model_and_frame, tmp_path):
    model, frame = model_and_frame
    probabilities = evaluate_formulas(model, frame[:8], tmp_path, "probability_low")
    expected = model.predict_proba(frame[:8])[:, model.classes_.tolist().index("low")]
    assert_allclose(probabilities, expected, atol=1e-9)


def test_contributions_sum_to_decision_function(model_and_frame):
    model, frame = model_and_frame
    contributions = model.contributions(frame).to_numpy().reshape(len(frame), -1, frame.shape[1] + 1)
    assert_allclose(contributions.sum(axis=2).squeeze(), model.decision_function(frame), atol=1e-9)


def test_equations_and_text_list_every_leaf(model_and_frame):
    model, frame = model_and_frame
    assert set(model.equations().index) == set(model.apply(frame))
    equations = [
        line for line in model.to_text().splitlines() if line.startswith(" ") and "(o'mid) = " in line
    ]
    assert len(equations) == model.n_leaves_ == 4


@pytest.mark.parametrize("parent_value", [-1.5, 0.0, 0.8])
@pytest.mark.parametrize(("zero_l1", "parent_l1"), [(0.3, 0.7), (0.7, 0.3)])
def test_soft_threshold_matches_grid_search(parent_value, zero_l1, parent_l1):
    soft_threshold = getattr(penalized_step._soft_threshold, "py_func", penalized_step._soft_threshold)
    grid = np.linspace(-4, 4, 801)
    for value in np.linspace(-3, 3, 31):
        objective = (grid - value) ** 2 / 2 + zero_l1 * np.abs(grid) + parent_l1 * np.abs(grid - parent_value)
        assert soft_threshold(value, parent_value, zero_l1, parent_l1) == pytest.approx(
            grid[objective.argmin()], abs=1e-9
        )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_depth", -1),
        ("min_samples_leaf", 0),
        ("max_terms", 1.5),
        ("max_thresholds", 0),
        ("ridge", -1),
        ("selection", np.nan),
        ("prune", "yes"),
        ("guard", "no"),
        ("class_weight", "equal"),
    ],
)
def test_fit_with_invalid_parameter_names_it(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        ModelTreeClassifier(**{name: value}).fit(*make_class_data(2, n_rows=20))


def test_fit_with_unlimited_terms_on_too_many_columns_names_max_terms():
    with pytest.raises(ValueError, match="max_terms must be at most 2,000"):
        ModelTreeClassifier(max_terms=None).fit(np.eye(4, 2001), [0, 1, 0, 1])
