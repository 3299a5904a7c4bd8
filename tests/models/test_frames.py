import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from leaffit import BoostedRegressor
from leaffit.conversion.categories import UnseenCategoryWarning
from leaffit.models.encoding import TabularEncoder

from .support import (
    CLASSIFIERS,
    ESTIMATORS,
    REGRESSORS,
    build_estimator,
    fit_estimator,
    make_mixed_frame,
    make_regression_data,
    predict_output,
)

X, Y = make_regression_data(150)
FRAME = pd.DataFrame(X, columns=["sample", "two words", "größe", "цена, ₽"])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_fit_numeric_frame_matches_array(name):
    assert_allclose(
        predict_output(fit_estimator(name, FRAME, Y), FRAME), predict_output(fit_estimator(name, X, Y), X)
    )


@pytest.mark.filterwarnings("ignore:.*not seen in training")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_predict_categorical_column_accepts_any_dtype_and_unseen_categories(name):
    frame, y = make_mixed_frame(150)
    model, before = fit_estimator(name, frame, y), frame.copy()
    for column in (
        frame.Sex.astype("str"),
        frame.Sex.astype(object),
        frame.Sex.cat.set_categories(list("MXIF")),
    ):
        assert_allclose(predict_output(model, frame.assign(Sex=column)), predict_output(model, frame))
    assert_allclose(predict_output(model, frame.iloc[[7]]), predict_output(model, frame)[[7]])
    for unseen in (frame.assign(Sex="new", town="new"), frame.assign(Sex=None, town=np.nan, day=pd.NaT)):
        assert predict_output(model, unseen).std() > 0.2 * predict_output(model, frame).std()
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("name", REGRESSORS)
def test_fit_categorical_and_date_columns_reduce_error(name):
    frame, y = make_mixed_frame(2000)

    def compute_error(columns):
        return np.std(fit_estimator(name, columns[:1200], y[:1200]).predict(columns[1200:]) - y[1200:])

    full_error = compute_error(frame)
    for column in ("Sex", "town", "day"):
        assert full_error < 0.97 * compute_error(frame.drop(columns=column)), column


@pytest.mark.filterwarnings("ignore:.*not seen in training")
@pytest.mark.parametrize("name", REGRESSORS)
def test_fit_identifier_column_keeps_error_low(name):
    inputs, y = make_regression_data(900, noise=0.5)
    plain = pd.DataFrame(inputs).add_prefix("x")
    error_without_id, error_with_id = (
        np.std(fit_estimator(name, frame[:400], y[:400]).predict(frame[400:]) - y[400:])
        for frame in (plain, plain.assign(id=[f"row {number}" for number in range(900)]))
    )
    assert error_with_id < 1.1 * error_without_id


@pytest.mark.parametrize("name", ["linear", "model_tree", "forest_classifier"])
def test_fit_nullable_date_and_duration_columns_match_floats(name):
    numbers = pd.DataFrame({"a": (X[:, 0] * 50).round(), "b": X[:, 1], "c": 1.0 * (X[:, 2] > 0)})
    numbers = numbers.assign(d=(X[:, 3] * 1e6).round(), e=numbers.a**2)
    numbers = numbers.mask(np.random.default_rng(0).random(numbers.shape) < 0.1)
    typed = numbers.astype({"a": "Int64", "b": "double[pyarrow]", "c": "boolean"}).assign(
        d=pd.to_datetime(numbers.d, unit="s", utc=True).dt.tz_convert("Asia/Tokyo"),
        e=pd.to_timedelta(numbers.e, unit="s"),
    )
    assert_allclose(
        predict_output(fit_estimator(name, typed, Y), typed),
        predict_output(fit_estimator(name, numbers, Y), numbers),
    )


def test_fit_date_objects_match_datetime_column():
    frame, y = make_mixed_frame()
    as_objects = frame.assign(day=frame.day.dt.date)
    assert_allclose(
        fit_estimator("linear", as_objects, y).predict(as_objects),
        fit_estimator("linear", frame, y).predict(frame),
    )


@pytest.mark.parametrize("name", ["linear", "model_tree", "boosted_classifier"])
def test_fit_only_categorical_columns_predicts_per_category(name):
    frame = pd.DataFrame({"one category": ["a"] * 150, "empty": pd.Series([None] * 150, dtype="str")})
    assert np.ptp(predict_output(fit_estimator(name, frame, Y), frame), axis=0).max() == 0
    frame["side"] = np.where(Y > 1.8, "high", "low")
    assert len(np.unique(predict_output(fit_estimator(name, frame, Y), frame), axis=0)) == 2


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (FRAME.iloc[:, ::-1], "same order"),
        (FRAME.drop(columns="sample"), "sample"),
        (FRAME.assign(sample="text"), "'sample'"),
        (FRAME.assign(sample=np.inf), "'sample'"),
        (FRAME[:0], "at least one row"),
    ],
)
def test_predict_incompatible_frame_raises(changed, message):
    with pytest.raises(ValueError, match=message):
        fit_estimator("model_tree", FRAME, Y).predict(changed)


@pytest.mark.filterwarnings("error::leaffit.conversion.categories.UnseenCategoryWarning")
@pytest.mark.parametrize(
    ("training", "prediction"),
    [
        ([1, 2], np.float32([1, 2])),
        ([0.1, 0.2], np.float32([0.1, 0.2])),
        ([1, 2], ["1.0", " 2"]),
        (["01", "02"], [1, 2]),
        ([0, 1], [False, True]),
        ([False, True], ["FALSE", "true"]),
        ([False, True], [0.0, 1.0]),
        (["no", "yes"], ["NO", "Yes"]),
    ],
)
def test_predict_category_in_other_dtype_or_case_matches_training(training, prediction):
    model = fit_estimator(
        "linear", pd.DataFrame({"code": pd.Categorical(training * 20)}), np.tile([5.0, 10.0], 20)
    )
    assert_allclose(model.predict(pd.DataFrame({"code": prediction})), [5, 10], atol=0.1)


def test_predict_short_code_in_other_case_warns_unseen():
    model = fit_estimator("linear", pd.DataFrame({"gene": ["AA", "bb"] * 20}), np.tile([5.0, 10.0], 20))
    with pytest.warns(UnseenCategoryWarning, match="'gene' has 2 rows.*'aa'"):
        model.predict(pd.DataFrame({"gene": ["aa", "aa", "bb", None]}))


def test_predict_dates_and_booleans_as_strings_matches_typed():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=150), "flag": X[:, 0] > 0})
    frame["age"] = pd.to_timedelta(np.arange(150) % 7, "h")
    model = fit_estimator("linear", frame, Y)
    assert_allclose(model.predict(frame.astype(str)), model.predict(frame))


@pytest.mark.parametrize("category_count", [33, 100])
def test_fit_target_encoded_column_learns_slope_per_category(category_count):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(category_count, size=5000), rng.normal(size=5000)
    y = rng.normal(size=category_count)[codes] * x + rng.normal(0, 0.1, 5000)
    frame = pd.DataFrame({"shop": pd.Categorical(codes), "x": x})
    assert BoostedRegressor().fit(frame[:4000], y[:4000]).score(frame[4000:], y[4000:]) > 0.75


def test_encoder_rare_category_with_large_weight_does_not_see_own_target():
    identifiers, counts = pd.Categorical(range(50)), np.r_[40.0, np.ones(49)]
    targets = np.r_[5.0, np.zeros(49)][:, None]
    encoded = TabularEncoder(True).fit_transform(np.empty((50, 0)), [identifiers], targets, counts)
    assert not encoded.any()


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("dropped_label", ["a", "b"])
def test_fit_class_of_zero_weight_equals_dropped_rows(name, dropped_label):
    frame, y = make_mixed_frame(150)
    labels = np.array(list("abc"))[np.digitize(y, np.quantile(y, [0.3, 0.6]))]
    is_kept = labels != dropped_label
    model = build_estimator(name).fit(frame, labels, sample_weight=1.0 * is_kept)
    expected = build_estimator(name).fit(frame[is_kept], labels[is_kept])
    assert model.classes_.tolist() == expected.classes_.tolist()
    assert_allclose(model.predict_proba(frame[is_kept]), expected.predict_proba(frame[is_kept]), atol=1e-6)
