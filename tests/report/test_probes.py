import kmedoids
import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import root_mean_squared_error as rmse

import leaffit
from leaffit.data.builtin import friedman1, model_problem
from leaffit.data.dataset import Split
from leaffit.evaluation.estimators import fit_estimator, make_fold
from leaffit.evaluation.job import Fold, Score
from leaffit.probes import clusters, errors, splits

DATA = friedman1("friedman1")
SPLIT = Split(0, 0, np.arange(300), np.arange(300, 400))
X = DATA.X.to_numpy()
ARRAYS = Fold(DATA, SPLIT, 0, X[:300], DATA.y[:300], X[300:], DATA.y[300:])


def test_rmse_by_forest_size_matches_smaller_forest():
    large, small = (
        fit_estimator(RandomForestRegressor(size, oob_score=True, random_state=0), ARRAYS)
        for size in (40, 30)
    )
    test, out_of_bag = errors.measure_rmse_by_forest_size(large, ARRAYS, [30])
    assert test.value == pytest.approx(rmse(ARRAYS.y_test, small.predict(ARRAYS.X_test)))
    assert out_of_bag.value == pytest.approx(rmse(ARRAYS.y_train, small.oob_prediction_))


def test_outlier_probe_changes_only_training_targets():
    before = DATA.y.copy()
    largest = fit_estimator(DummyRegressor(strategy="quantile", quantile=1.0), ARRAYS)
    clean, contaminated = errors.measure_rmse_with_outliers(largest, ARRAYS, [0, 0.1], size=10)
    assert clean.value == pytest.approx(rmse(ARRAYS.y_test, largest.predict(ARRAYS.X_test)))
    assert contaminated.value > 9 * DATA.y.std()
    assert (before == DATA.y).all()


def test_loss_curve_last_iteration_equals_train_rmse():
    model = fit_estimator(leaffit.LinearRegressor("plr", n_iter=4), ARRAYS)
    *_, last = errors.measure_loss_curve(model, ARRAYS)
    assert (last.step, last.value) == (4, pytest.approx(next(errors.measure_train_rmse(model, ARRAYS)).value))


@pytest.mark.parametrize(("gap", "agree"), [(50, True), (0, False)])
def test_cluster_agreement_is_high_only_for_separated_clusters(gap, agree):
    points = X[:300] + gap * (np.arange(300) % 3)[:, None]
    model = kmedoids.KMedoids(3, metric="euclidean", init="build").fit(points)
    fold = Fold(DATA, SPLIT, 0, points, ARRAYS.y_train, points, ARRAYS.y_train)
    assert (next(clusters.measure_cluster_agreement(model, fold, KMeans())).value > 0.99) == agree


def test_error_curve_keeps_minimum_and_rejects_unknown_feature():
    rows = np.arange(1000)
    fold = make_fold(model_problem("square", n_rows=1000), Split(0, 0, rows, rows), 0, None)
    tree = leaffit.ModelTreeRegressor(criterion="slr")
    curve = list(splits.measure_split_curve(tree, fold, "x"))
    lowest = min(curve, key=lambda row: row.value)
    assert len(curve) <= splits.MAX_CURVE_POINTS + 1
    assert (lowest.step, lowest.value) == pytest.approx((0, 1 / 180), abs=1e-5)
    with pytest.raises(ValueError, match="use one of x"):
        list(splits.measure_split_curve(tree, fold, "z"))


@pytest.mark.parametrize("criterion", ["deviation", "plr"])
def test_search_time_reports_fastest_root_search_without_sorting(criterion, monkeypatch):
    clock_seconds, durations, searches = [0.0], iter([5.0, 3.0, 2.0, 4.0, 6.0]), []
    build_tree, presort = splits.build_tree, splits.PresortedMatrix

    def presort_slowly(matrix):
        clock_seconds[0] += 100
        return presort(matrix)

    def build_and_record(state, params, n_threads):
        build_tree(state, params, n_threads)
        clock_seconds[0] += next(durations)
        searches.append((len(state.build_nodes), *state.build_nodes[0][["feature", "threshold"]].item()))

    monkeypatch.setattr(splits, "process_time", lambda: clock_seconds[0])
    monkeypatch.setattr(splits, "PresortedMatrix", presort_slowly)
    monkeypatch.setattr(splits, "build_tree", build_and_record)
    tree = leaffit.ModelTreeRegressor(criterion)
    assert list(splits.measure_search_time(tree, ARRAYS)) == [Score("search_seconds", 2.0)]
    root = fit_estimator(
        tree.set_params(max_depth=1, leaf_model="constant", prune=False), ARRAYS
    ).trees_.nodes[0]
    assert searches == [(3, root["feature"], root["threshold"])] * 5
