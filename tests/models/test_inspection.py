import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError

from .export_support import evaluate_formulas
from .support import (
    REGRESSORS,
    build_estimator,
    build_method,
    fit_estimator,
    make_mixed_frame,
    make_regression_data,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*not seen in training")

SINGLE_TREE_METHODS = ["linear", "model_tree", "m5p", "m5p_unguarded", "tree_plr", "regression_tree"]
FRAME, Y = make_mixed_frame(400)
# Beyond the training ranges, with an unseen category and with missing values in a column that had none.
TEST_FRAME = make_mixed_frame(40, seed=1)[0].assign(
    length=lambda frame: 3 * frame.length,
    weight=lambda frame: 50 * frame.weight.where(frame.age > -0.7),
    Sex=lambda frame: frame.Sex.astype(object).where(frame.age < 0.7, "f"),
)


@pytest.mark.parametrize("name", SINGLE_TREE_METHODS)
def test_to_formulas_matches_predict(name, tmp_path):
    model = fit_estimator(name, FRAME, Y)
    assert list(model.to_formulas())[-1] == "prediction"
    assert_allclose(
        evaluate_formulas(model, TEST_FRAME, tmp_path), model.predict(TEST_FRAME), rtol=0, atol=1e-9
    )


def test_to_formulas_wide_model_with_quoted_categories_fits_length_limit(tmp_path):
    X, y = make_regression_data(900, 130)
    level = np.resize([f'say "{number}"),' for number in range(299)] + ["'=1+1"], 900)
    frame = pd.DataFrame(X * 1e-7).add_prefix("x").assign(level=level, yes=y > 1)
    model = fit_estimator("linear", frame, y + np.arange(900) % 2)
    assert max(map(len, model.to_formulas().values())) <= 8192
    assert_allclose(
        evaluate_formulas(model, frame[:5], tmp_path), model.predict(frame[:5]), rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("name", SINGLE_TREE_METHODS)
def test_to_text_exact_run_as_python_matches_predict(name):
    frame, test_frame = (
        rows[["weight", "age"]].assign(Sex=rows.Sex.fillna("F")) for rows in (FRAME, FRAME[:60])
    )
    model, test_frame = fit_estimator(name, frame, Y), test_frame.assign(weight=5 * test_frame.weight)
    program = model.to_text(exact=True).split("\n\n")[0].replace("[", "(").replace("]", ")")
    names = {"clip": np.clip, "F": "F", "I": "I", "M": "M"}
    for row, expected in zip(test_frame.to_dict("records"), model.predict(test_frame), strict=True):
        exec(program, names, row)
        assert row["y"] == pytest.approx(expected, abs=1e-9)


def test_to_text_names_columns_categories_and_imputed_values():
    frame = pd.DataFrame({"Sex": list("FIMM") * 10, "shell weight": np.arange(40.0)})
    tree = build_method("tree_deviation", max_depth=1, max_regressors=1, guard=False)
    y = np.where(frame.Sex == "I", 1 - 0.5 * frame["shell weight"], 100 + 2 * frame["shell weight"])
    assert tree.fit(frame, y).to_text() == (
        "if Sex in {I}:\n"
        "    y = 1 - 0.5 * shell weight  # 10 rows\n"
        "else:  # Sex in {F, M}\n"
        "    y = 100 + 2 * shell weight  # 30 rows\n\n"
        "A missing number counts as its training mean.\n"
        "Sex: (missing) counts as M.\n"
        "Sex: (unseen) counts as M."
    )
    assert "shell weight counts as 19.5 where missing." in tree.to_text(exact=True)


def test_equations_conditions_select_rows_of_leaf():
    frame = FRAME[["weight", "age"]].assign(Sex=FRAME.Sex.fillna("F"))
    model = fit_estimator("regression_tree", frame, Y)
    for leaf, leaf_row in model.equations(exact=True).iterrows():
        query = re.sub(r"\{(.*?)\}", lambda match: str(match[1].split(", ")), leaf_row.conditions)
        assert frame.eval(query).tolist() == (model.apply(frame) == leaf).tolist()
        assert frame.eval(query).sum() == leaf_row.rows


@pytest.mark.parametrize("name", ["linear", "tree_plr"])
def test_plot_labels_are_literal_inside_figure_and_disjoint(name):
    model = fit_estimator(name, FRAME.rename(columns={"length": r"$\oops$ длина"}), Y)
    figure = model.plot(max_depth=3)
    figure.draw_without_rendering()
    texts = figure.axes[0].texts
    boxes = [text.get_window_extent() for text in texts]
    assert any(r"$\oops$ длина" in text.get_text() for text in texts)
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("name", [*REGRESSORS, "m5p_unguarded", "composite_constant"])
def test_contributions_regressor_sum_to_prediction(name):
    model, test_frame = (
        pickle.loads(pickle.dumps(fit_estimator(name, FRAME, Y))),
        TEST_FRAME.set_axis(range(100, 140)),
    )
    contributions = model.contributions(test_frame)
    assert list(contributions) == [*FRAME, "(baseline)"]
    assert contributions["(baseline)"].nunique() == 1
    assert_allclose(contributions.sum(axis=1), model.predict(test_frame), atol=1e-9)
    pd.testing.assert_frame_equal(model.contributions(test_frame[3:4]), contributions.loc[[103]])


def test_contributions_classifier_sum_to_scores():
    booster = fit_estimator("boosted_classifier", FRAME, Y - 4, n_estimators=5)
    contributions = booster.contributions(TEST_FRAME)
    by_class = np.column_stack([contributions[label].sum(axis=1) for label in booster.classes_])
    assert_allclose(by_class, booster.decision_function(TEST_FRAME), atol=1e-9)
    forest = build_estimator("forest_classifier").fit(FRAME, Y > 5)
    votes = forest.contributions(FRAME).sum(axis=1)
    assert_allclose(votes.clip(0, 1), forest.predict_proba(FRAME)[:, 1], atol=2e-3)


def test_contributions_linear_model_equal_centered_terms():
    X, y = make_regression_data()
    model = build_method("ols").fit(X, y)
    expected = np.column_stack([(X - X.mean(axis=0)) * model.coef_, np.full(len(y), y.mean())])
    assert_allclose(model.contributions(X), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["model_tree", "m5p", "regression_tree", "boosted_fast", "forest"])
def test_contributions_additive_target_recover_components(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-1, 1, (3000, 3)), columns=["noise", "kink", "slope"])
    frame.insert(0, "level", rng.choice(list("abc"), 3000))
    components = pd.DataFrame(
        {
            "level": 3.0 * (frame.level == "b"),
            "noise": 0.0,
            "kink": 4 * frame.kink.abs(),
            "slope": frame.slope,
        }
    )
    model = fit_estimator(name, frame, components.sum(axis=1) + rng.normal(0, 0.1, 3000))
    assert (model.contributions(frame)[list(components)] - components).std().max() < 0.25
    assert_allclose(model.feature_importances_, components.std() / components.std().sum(), atol=0.05)


@pytest.mark.parametrize("name", ["tree_slr", "boosted_fast", "forest_classifier"])
def test_feature_importances_include_pure_interaction(name):
    X = make_regression_data(1000, 3)[0]
    importances = fit_estimator(name, X, 1.3 + 2 * np.sign(X[:, 0]) * X[:, 1]).feature_importances_
    assert_allclose(importances, [0.5, 0.5, 0], atol=0.1)


def test_feature_importances_constant_model_are_zero():
    model = fit_estimator("model_tree", pd.DataFrame({"same": ["a"] * 30}), np.arange(30.0))
    assert model.feature_importances_.tolist() == [0]
    assert model.to_text() == "y = 14.5  # 30 rows"


def test_inspection_unfitted_or_unsupported_model_raises():
    for method_name in ("to_text", "equations", "to_formulas", "to_sql", "plot"):
        with pytest.raises(NotFittedError):
            getattr(build_estimator("model_tree"), method_name)()
    unsupported = fit_estimator("boosted", FRAME, Y, estimator=DummyRegressor(), n_estimators=2)
    with pytest.raises(ValueError, match="own trees"):
        unsupported.contributions(FRAME)


def test_equations_value_fixed_by_path_is_folded_into_intercept(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"smoker": rng.choice(["no", "yes"], 300), "bmi": rng.uniform(18, 40, 300)})
    y = np.where(frame.smoker == "yes", 900 * frame.bmi, 3000 + 20 * frame.bmi) + rng.normal(0, 300, 300)
    model = build_estimator("model_tree", max_depth=1).fit(frame, y)
    assert model.n_leaves_ == 2
    assert "[smoker" not in model.to_text()
    assert not any("[smoker" in text.get_text() for text in model.plot().axes[0].texts)
    formulas = model.to_formulas()
    assert [formulas[heading].count("*") for heading in ("leaf 1", "leaf 2")] == [1, 1]
    test_frame = frame[:6].assign(smoker=["no", "yes", "Yes", "NO", None, "unknown"])
    assert_allclose(evaluate_formulas(model, test_frame, tmp_path), model.predict(test_frame))


def test_to_text_monotonic_column_shows_segment_bounds():
    X, y = make_regression_data(300, 2)
    frame = pd.DataFrame({"level": ["a", "b"] * 150, "free": X[:, 0], "area": X[:, 1]})
    model = fit_estimator("model_tree", frame, y + 5 * frame.area, monotonic_cst={"area": 1})
    text = model.to_text()
    assert "* clip(area, " in text
    assert "* free" in text
    assert "* area" not in text
