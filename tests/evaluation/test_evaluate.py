from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hydra.utils import instantiate
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, cross_val_predict

from leaffit.conversion.fit_params import has_fit_parameter
from leaffit.errors import UserError
from leaffit.evaluation.evaluate import evaluate_job
from leaffit.evaluation.final_model import fit_model
from leaffit.evaluation.instantiate import instantiate_config
from leaffit.evaluation.job import EstimatorSpec, Job, JobResult, Score
from leaffit.evaluation.pooling import compute_pooled_scores
from leaffit.evaluation.protocol import CrossValidationConfig, make_inner_splits, make_splits

RIDGE = {"_target_": "sklearn.linear_model.Ridge"}
LOGISTIC = {"_target_": "sklearn.linear_model.LogisticRegression"}
BOOSTER = {"_target_": "sklearn.ensemble.GradientBoostingRegressor", "learning_rate": 0.6}


def make_first_job(dataset, estimator, protocol=None, **options):
    protocol = protocol or CrossValidationConfig()
    return Job(
        EstimatorSpec(estimator, **options), dataset.fingerprint, protocol, make_splits(dataset, protocol)[0]
    )


def get_metric_values(scores):
    return {row.metric: row.value for row in scores if not row.label and not row.metric.endswith("_seconds")}


def get_index_pairs(splits):
    return [(split.train, split.test) for split in splits]


def test_instantiation_with_positional_arguments_matches_hydra():
    scaler = {"_target_": "sklearn.preprocessing.StandardScaler", "with_mean": False}
    stack = {"_target_": "sklearn.ensemble.VotingRegressor", "estimators": [["ridge", RIDGE | {"alpha": 3}]]}
    config = {"_target_": "sklearn.pipeline.make_pipeline", "_args_": [scaler, stack]}
    assert repr(instantiate_config(config)) == repr(instantiate(config, _convert_="all"))


def test_pooled_scores_equal_those_of_cross_val_predict(make_dataset):
    dataset = make_dataset()
    splits = make_splits(dataset, CrossValidationConfig())
    job_results = [
        evaluate_job(replace(make_first_job(dataset, RIDGE), split=split), dataset) for split in splits
    ]
    predicted = cross_val_predict(Ridge(), dataset.X, dataset.y, cv=get_index_pairs(splits))
    assert get_metric_values(compute_pooled_scores(dataset, splits, job_results))["rmse"] == pytest.approx(
        root_mean_squared_error(dataset.y, predicted)
    )


def test_tuning_on_same_inner_folds_matches_grid_search(make_dataset):
    dataset, grid = make_dataset(rows=40), {"alpha": [100, 10, 0.3, 1e-6, 1000]}
    job = make_first_job(dataset, RIDGE, tune=grid)
    inner = get_index_pairs(make_inner_splits(dataset, job.split, job.protocol))
    expected = GridSearchCV(Ridge(), grid, cv=inner, scoring="neg_root_mean_squared_error").fit(
        dataset.X, dataset.y
    )
    assert (
        get_metric_values(evaluate_job(job, dataset).scores)["tuned.alpha"] == expected.best_params_["alpha"]
    )


def test_staged_tuning_with_one_fit_per_fold_matches_refitting(make_dataset, monkeypatch):
    dataset = make_dataset()
    job = make_first_job(dataset, BOOSTER, tune={"n_estimators": [1, 2, 5, 40]})
    refitted = get_metric_values(evaluate_job(job, dataset).scores)
    sizes, fit = [], GradientBoostingRegressor.fit
    monkeypatch.setattr(GradientBoostingRegressor, "staged_parameter", "n_estimators", raising=False)
    monkeypatch.setattr(
        GradientBoostingRegressor,
        "fit",
        lambda self, X, y: sizes.append(self.n_estimators) or fit(self, X, y),
    )
    assert get_metric_values(evaluate_job(job, dataset).scores) == refitted
    assert sizes == [40, 40, 40, 5]


def test_tuning_with_invalid_setting_skips_it(make_dataset):
    dataset = make_dataset()
    assert (
        get_metric_values(
            evaluate_job(make_first_job(dataset, RIDGE, tune={"alpha": [-1, 2]}), dataset).scores
        )["tuned.alpha"]
        == 2
    )
    with pytest.raises(ValueError, match="alpha"):
        evaluate_job(make_first_job(dataset, RIDGE, tune={"alpha": [-1]}), dataset)


def test_tuning_with_and_without_probabilities_uses_one_metric(make_dataset):
    dataset = make_dataset("classification")
    estimator = {"_target_": "sklearn.ensemble.VotingClassifier", "estimators": [["only", LOGISTIC]]}
    # Both predict the same classes, so by accuracy they tie and the first wins.
    job = make_first_job(
        dataset, estimator, CrossValidationConfig(metric="accuracy"), tune={"voting": ["soft", "hard"]}
    )
    assert Score("tuned.voting", 1, "soft") in evaluate_job(job, dataset).scores
    with pytest.raises(UserError, match=r"no log_loss; set protocol\.metric to one of accuracy"):
        evaluate_job(replace(job, protocol=CrossValidationConfig()), dataset)


def test_evaluate_with_corrupted_test_rows_keeps_other_predictions(make_dataset):
    dataset = make_dataset()
    X = dataset.X.assign(kind=pd.Categorical(["x", "y"] * 100, categories=["x", "y", "new"]))
    X.loc[::7, "a"] = np.nan
    job = make_first_job(dataset, RIDGE, tune={"alpha": [0.1, 50]})
    unchanged_rows, corrupted_rows = job.split.test[:20], job.split.test[20:]
    assert X.loc[unchanged_rows, "a"].isna().any()
    other_X, other_y = X.copy(), dataset.y.copy()
    other_X.loc[corrupted_rows, ["a", "kind"]] = [1e6, "new"]
    other_y[job.split.test] = 1e6
    before = evaluate_job(job, replace(dataset, X=X)).predictions["predicted"]
    after = evaluate_job(job, replace(dataset, X=other_X, y=other_y)).predictions["predicted"]
    assert before[:20].tolist() == after[:20].tolist()


def test_evaluate_transductive_estimator_receives_test_inputs(make_dataset, monkeypatch):
    dataset, fit_arguments, fit = make_dataset(), [], Ridge.fit
    monkeypatch.setattr(
        Ridge,
        "fit",
        lambda self, X, y, X_unlabelled: fit_arguments.append((y, X_unlabelled)) or fit(self, X, y),
    )
    monkeypatch.setattr("leaffit.evaluation.estimators.has_fit_parameter", has_fit_parameter.__wrapped__)
    job = make_first_job(dataset, RIDGE)
    evaluate_job(job, dataset)
    ((y, unlabelled),) = fit_arguments
    assert y.tolist() == dataset.y[job.split.train].tolist()
    assert unlabelled.tolist() == dataset.X.to_numpy()[job.split.test].tolist()


def test_predict_class_absent_from_training_has_zero_probability(make_dataset):
    dataset = make_dataset("classification")
    job = make_first_job(dataset, LOGISTIC)
    job = replace(job, split=replace(job.split, train=job.split.train[dataset.y[job.split.train] != 1]))
    assert (evaluate_job(job, dataset).predictions["probabilities"].sum(axis=0) > 0).tolist() == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    "estimator",
    [
        {
            "_target_": "sklearn.multiclass.OneVsRestClassifier",
            "estimator": {"_target_": "sklearn.svm.LinearSVC"},
        },
        {"_target_": "sklearn.tree.DecisionTreeClassifier"},
    ],
)
def test_evaluate_multilabel_uses_scores_or_probabilities(make_dataset, estimator):
    dataset = make_dataset("multilabel")
    metrics = get_metric_values(evaluate_job(make_first_job(dataset, estimator), dataset).scores)
    assert min(metrics["micro_f1"], metrics["auc"], metrics["break_even"]) > 0.8


def test_staged_scores_at_last_step_equal_final_scores(make_dataset):
    dataset = make_dataset()
    scores = evaluate_job(
        make_first_job(dataset, BOOSTER | {"n_estimators": 4}, staged=[1, 4]), dataset
    ).scores
    curve = {(row.label, row.step): row.value for row in scores if row.step}
    assert set(curve) == {("train", 1), ("train", 4), ("test", 1), ("test", 4)}
    assert curve["test", 4] == get_metric_values(scores)["rmse"]
    assert curve["train", 4] < curve["train", 1]


def test_probe_receives_model_fold_and_arguments(make_dataset, monkeypatch):
    def probe(estimator, fold, step):
        yield Score("seen", len(fold.y_train) + estimator.alpha, "rows", step)

    monkeypatch.setattr("leaffit.evaluation.job.probe", probe, raising=False)
    dataset = make_dataset()
    job = make_first_job(dataset, RIDGE, probes=[{"_target_": "leaffit.evaluation.job.probe", "step": 3}])
    assert Score("seen", 161, "rows", 3) in evaluate_job(job, dataset).scores


def test_kmedoids_on_distances_matches_kmedoids_on_points(make_dataset):
    y = np.arange(90) % 3
    points = make_dataset("classification", 90, y=y)
    points = replace(points, X=points.X + 10 * y[:, None])
    distances = replace(points, X=pd.DataFrame(pairwise_distances(points.X.to_numpy())))
    estimator = {"_target_": "kmedoids.KMedoids", "n_clusters": 3, "metric": "precomputed"}
    first, second = (
        get_metric_values(
            evaluate_job(make_first_job(dataset, estimator, CrossValidationConfig("all")), dataset).scores
        )
        for dataset in (points, distances)
    )
    assert first == pytest.approx(second)
    assert first["ari"] == 1 and first["silhouette"] > 0.7 and first["objective"] > 0


def test_non_finite_predictions_fail_the_job(make_dataset, monkeypatch):
    monkeypatch.setattr(Ridge, "predict", lambda self, X: np.full(len(X), np.inf))
    with pytest.raises(ValueError, match="NaN or infinity"):
        evaluate_job(make_first_job(make_dataset(), RIDGE), make_dataset())


def test_final_classifier_predicts_class_names(make_dataset):
    dataset = make_dataset("classification")
    assert set(fit_model(make_first_job(dataset, LOGISTIC), dataset).predict(dataset.X)) == set(
        dataset.labels
    )


def test_pooled_cluster_scores_are_fold_means_in_order_of_job_rows():
    names = ("silhouette", "ari", "objective")
    results = [JobResult([Score(name, value) for name in ("fit_seconds", *names)], {}) for value in (1, 2)]
    assert compute_pooled_scores(None, [], results) == [Score(name, 1.5) for name in names]
