"""Exports of explicit trees: subset splits, category effects, fill values and several outputs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from leaffit.conversion.spec import ColumnSpec
from leaffit.models.base import TrainingData
from leaffit.models.encoding import CategoryEncoding
from leaffit.models.inspection import mixins
from leaffit.models.inspection.columns import CategoricalColumn, MissingIndicator, NumericColumn

from .export_support import DIALECTS, build_trees, evaluate_formulas, evaluate_sql, make_leaf, make_split

X_MEAN, X_MIN, X_MAX, X_MISSING, CODE, EFFECT = range(6)


class ExplicitTree(mixins.EquationsMixin):
    """A tree over a numeric input x and a categorical input city, whose effect is half its code."""

    n_features_in_, feature_names_in_ = 2, ("x", "city")

    def __init__(self, outputs, cities, classes):
        self.trees_, self.classes_ = build_trees(*outputs), np.array(classes)
        codes = np.arange(len(cities) + 2.0)
        self.encoding = CategoryEncoding(np.array(list(cities), object), np.column_stack([codes, codes / 2]))
        x, city = (0, "x", ColumnSpec("x", "number")), (1, "city", ColumnSpec("city", "category"))
        self.columns = [
            *(NumericColumn(*x, fill_value) for fill_value in (4.0, 0.0, 9.0)),
            MissingIndicator(*x),
            *(CategoricalColumn(*city, self.encoding, values) for values in self.encoding.table.T),
        ]

    def _validate_and_encode(self, frame):
        categories = self.encoding.table[self.encoding.get_indices(pd.Categorical(frame.city))]
        numbers = [frame.x.fillna(column.fill_value) for column in self.columns[:3]]
        return np.ascontiguousarray(np.column_stack([*numbers, frame.x.isna(), categories]))

    def compute_scores(self, frame):
        return self.trees_.predict(self._validate_and_encode(frame), len(self.trees_))


@pytest.fixture
def create_model(monkeypatch):
    monkeypatch.setattr(mixins, "list_encoded_columns", lambda model: model.columns)
    monkeypatch.setattr(mixins, "check_is_fitted", lambda model: None)
    return lambda *outputs, cities="abcdef", classes=(): ExplicitTree(outputs, cities, classes)


def make_tree(scale=1):
    by_x = make_split(X_MAX, 6, make_leaf(scale, (X_MEAN, 2)), make_leaf(2 * scale, (X_MISSING, 3)))
    by_x = make_split(X_MIN, 3, make_leaf(-scale, (X_MEAN, scale, 1, 3.5), (EFFECT, 2, 0, 0.25)), by_x)
    by_city = make_split(CODE, {0, 2}, make_leaf(3, (EFFECT, -scale), low=-2), make_leaf(4, (EFFECT, 1)))
    return make_split(CODE, {0, 1}, by_city, by_x)


def make_rows(cities="abcdef"):
    index = pd.MultiIndex.from_product([[0.0, 5, 8, None], [*cities, "new", None]], names=["x", "city"])
    return index.to_frame(index=False)


def test_to_text_subsets_effects_and_missing_sides_use_input_values(create_model):
    assert create_model(make_tree()).to_text().splitlines() == [
        "if city in {a, b}:",
        "    if x <= 3 or missing:",
        "        y = -1 + 1 * x + {b: 0.5, a: 0}[city]  # 10 rows",
        "    else:  # x > 3",
        "        if x <= 6:",
        "            y = 1 + 2 * x  # 10 rows",
        "        else:  # x > 6",
        "            y = 2  # 10 rows",
        "else:  # city not in {a, b}",
        "    if city in {c}:",
        "        y = 5  # 10 rows",
        "    else:  # city not in {c}",
        "        y = 3 + {d: -1.5, e: -2, f: -2.5, (unseen): -3, (missing): -3.5}[city]  # 10 rows",
        "",
        "In equations, x counts as 4 where missing.",
        "Inputs and y are clamped near each leaf's training range; exact=True shows how.",
    ]


def test_equations_conditions_merge_splits_of_one_input(create_model):
    assert create_model(make_tree()).equations().conditions.tolist() == [
        "city not in {a, b, c}",
        "city in {c}",
        "city in {a, b} and (x <= 3 or missing)",
        "city in {a, b} and x > 3 and x <= 6",
        "city in {a, b} and x > 6",
    ]
    right = make_split(X_MIN, 6, make_split(X_MISSING, 0.5, make_leaf(1), make_leaf(2)), make_leaf(3))
    assert create_model(make_split(X_MAX, 3, make_leaf(0), right)).equations().conditions.tolist() == [
        "x <= 3",
        "x > 3 and x <= 6",
        "x is missing",
        "x > 6",
    ]


def test_to_text_terms_with_different_fill_values_name_them(create_model):
    text = create_model(make_leaf(0, (X_MEAN, 1), (X_MAX, 2))).to_text()
    assert text == "y = 0 + 1 * fill_missing(x, 4) + 2 * fill_missing(x, 9)  # 10 rows"


def test_to_text_long_effect_table_is_abbreviated_unless_exact(create_model):
    model = create_model(make_leaf(0, (EFFECT, -2)), cities=["a, b", *"cdefghijk"])
    expected = "{'a, b': 0, c: -1, d: -2, ... 6 more, k: -9, (unseen): -10, (missing): -11}[city]"
    assert model.equations().equation[0] == f"y = 0 + {expected}"
    assert "d: -2.0, e: -3.0, f: -4.0, g: -5.0, h: -6.0, i: -7.0, j: -8.0, k" in model.to_text(exact=True)


def test_exports_subset_splits_and_fill_values_match_predict(create_model, tmp_path):
    tree = make_split(EFFECT, 2.2, make_tree(), make_tree(scale=3))
    model, rows = create_model(tree), make_rows()
    expected = model.compute_scores(rows)[:, 0]
    assert_allclose(evaluate_formulas(model, rows, tmp_path), expected)
    for dialect in DIALECTS:
        assert_allclose(evaluate_sql(model, rows, dialect)["prediction"], expected)


def test_exports_many_categories_fit_excel_limits_and_match_predict(create_model, tmp_path):
    cities = ['"long" ' * 100, *(f"city {number}" for number in range(1299))]
    tree = make_split(CODE, set(range(0, 1300, 2)), make_leaf(0, (EFFECT, 1)), make_leaf(1, (EFFECT, -1)))
    model = create_model(tree, cities=cities)
    rows = pd.DataFrame({"x": 0.0, "city": [cities[0], "city 700", "city 1297", "new"]})
    for formula in model.to_formulas(1_000_000).values():
        assert len(formula) <= 8192
        assert formula.count("IF(") <= 64
        assert '""long"" ' * 37 not in formula  # A string literal holds 255 characters.
    expected = model.compute_scores(rows)[:, 0]
    assert_allclose(evaluate_formulas(model, rows, tmp_path), expected)
    for dialect in DIALECTS:
        assert_allclose(evaluate_sql(model, rows, dialect)["prediction"], expected)


def test_to_formulas_category_longer_than_cell_raises(create_model):
    with pytest.raises(ValueError, match="longer than a cell's 8,192 characters"):
        create_model(make_leaf(0, (EFFECT, 1)), cities=["a" * 9000]).to_formulas()


@pytest.mark.parametrize(
    ("classes", "scales"),
    [(["no", 'it\'s "yes"'], [1]), ([False, True], [-900]), ([3, 5, 8], [1, -2, 900])],
)
def test_exports_classifier_give_softmax_and_first_most_probable_class(
    create_model, classes, scales, tmp_path
):
    model, rows = create_model(*map(make_tree, scales), classes=classes), make_rows("acd")
    scores = model.compute_scores(rows)
    scores = np.column_stack([np.zeros(len(rows)), scores])[:, -len(classes) :]
    headers = [f"probability_{label}" for label in classes]
    expected, expected_classes = softmax(scores, axis=1), model.classes_[scores.argmax(axis=1)].tolist()
    assert len(set(expected_classes)) == len(classes)
    assert list(model.to_formulas())[-len(classes) - 1 :] == [*headers, "prediction"]
    assert_allclose(evaluate_formulas(model, rows, tmp_path, headers[1]), expected[:, 1], atol=1e-12)
    assert evaluate_formulas(model, rows, tmp_path) == expected_classes
    for dialect in DIALECTS:
        result = evaluate_sql(model, rows, dialect)
        assert_allclose(result[headers], expected, atol=1e-12)
        assert result["prediction"].tolist() == expected_classes


def test_to_text_binary_classifier_names_positive_class(create_model):
    assert create_model(make_leaf(1, (X_MISSING, -2)), classes=["no", "yes"]).to_text() == (
        "log_odds(yes) = 1 - 2 * [x is missing]  # 10 rows\n\n"
        "P(yes) = 1 / (1 + exp(-log_odds(yes))); the other class is no."
    )


def test_inspection_multiclass_gives_one_equation_per_leaf_and_class(create_model):
    outputs = [make_split(X_MAX, 3, make_leaf(k, (X_MEAN, k + 1)), make_leaf(-k - 1)) for k in range(3)]
    model = create_model(*outputs, classes=["ant", "bee", "cat"])
    expected = ["score(ant) = 0 + 1 * x", "score(bee) = 1 + 2 * x", "score(cat) = 2 + 3 * x"]
    assert model.equations().loc[1, "equation"].tolist() == expected
    assert model.equations().loc[2, "class"].tolist() == ["ant", "bee", "cat"]
    assert [line.split("  #")[0].strip() for line in model.to_text().splitlines()[1:4]] == expected
    labels = [text.get_text().splitlines() for text in model.plot().axes[0].texts]
    assert labels[:3] == [["x <= 3"], ["leaf 1, 10 rows", *expected], ["x > 3 or missing"]]


def test_feature_quantiles_keep_columns_of_one_input_together_but_not_rows(create_model):
    # The effect falls as the code rises, so sorting each column alone would pair them wrongly.
    model = create_model(make_split(CODE, {0}, make_leaf(0, (X_MEAN, 1)), make_leaf(0, (EFFECT, 100))))
    model.encoding.table[:, 1] *= -1
    rows = make_rows().sample(frac=1, random_state=0)
    X = model._validate_and_encode(rows)
    model._record_feature_statistics(TrainingData(X, np.zeros(len(X)), np.ones(len(X))))
    for columns in (slice(0, CODE), slice(CODE, None)):
        assert model._feature_quantiles[:, columns].tolist() == sorted(X[:, columns].tolist())
    # The prediction is 0 for city a, whose effect is 0, and x for the other 7 of 8 cities.
    x = X[:, X_MEAN]
    expected = np.sqrt([x.var() * 7 / 8, np.mean(x**2) * 7 / 64])
    assert_allclose(model.feature_importances_, expected / expected.sum(), atol=0.03)
    assert_allclose(model.contributions(rows).sum(axis=1), model.compute_scores(rows)[:, 0], atol=1e-12)
