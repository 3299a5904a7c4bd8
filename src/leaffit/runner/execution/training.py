"""Tunes and fits one method on all rows of one data set, in this process."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.compose import ColumnTransformer

from leaffit.conversion.categories import UnseenCategoryWarning
from leaffit.conversion.model import ConvertingModel
from leaffit.data.dataset import Dataset
from leaffit.data.file_description import describe_training_file
from leaffit.errors import UserError
from leaffit.evaluation.config_paths import set_config_values
from leaffit.evaluation.estimators import build_estimator, make_encoder
from leaffit.evaluation.final_model import fit_model
from leaffit.evaluation.job import Job
from leaffit.evaluation.protocol import CrossValidationConfig
from leaffit.evaluation.tuning import select_best_params
from leaffit.runner.config.block import create_adhoc_block
from leaffit.runner.config.repository import resolve_interpolations
from leaffit.runner.config.request import Request
from leaffit.runner.config.unused_overrides import affects_training
from leaffit.runner.execution import worker_tasks
from leaffit.runner.execution.worker_pool import format_cause
from leaffit.runner.planning.plan import Plan, Run
from leaffit.runner.planning.planner import Planner
from leaffit.store.layout import ResultLocation

_ALL_ROWS = {"kind": "all", "repeats": 1, "train_share": None, "train_rows": None}


@dataclass(frozen=True)
class TrainedModel:
    """The fitted `model` of `run`, and the parameter values that tuning selected."""

    model: ConvertingModel
    run: Run
    tuned_parameters: dict[str, Any]


def plan_training(request: Request) -> Run:
    """Return the run that `method=` and `dataset=` describe, with one split that trains on all rows."""
    block, planner = create_adhoc_block(request), Planner(request)
    protocol = CrossValidationConfig(**block.protocol)
    (method,) = block.methods
    for override in request.overrides:
        if override.group == "protocol" and not affects_training(override.key, bool(method.tune)):
            reason = "" if method.tune else f", and {method.name} tunes no parameter"
            raise UserError(f"{override.text} has no effect: `leaffit fit` trains on all rows{reason}")
    plan = Plan("fit", "", ResultLocation.for_adhoc_run([], []).get_directory(Path()))
    block = planner.drop_unavailable_methods(block, plan)
    run, *other_runs = planner.expand_block(replace(block, protocol=block.protocol | _ALL_ROWS))
    if other_runs:
        raise UserError(
            f"dataset={block.datasets[0].name} has several data sets, and `leaffit fit` takes one"
        )
    # The kind decides whether the inner folds follow the time order.
    return replace(run, protocol=protocol.resolve_kind(run.dataset))


def train_model(run: Run) -> TrainedModel:
    """Fit `run` on its only split. An error of the estimator is raised as a UserError."""
    try:
        return _tune_and_fit(run)
    except (UserError, KeyboardInterrupt):
        raise
    except BaseException as error:  # Also sys.exit() in a model, and a panic in a Rust library.
        raise UserError(
            f"cannot fit {run.method.name} on {run.dataset.name}: {format_cause(error)}"
        ) from error


def _tune_and_fit(run: Run) -> TrainedModel:
    job, dataset = run.make_job(run.splits[0]), run.dataset
    worker_tasks.check_method(job, dataset, run.method.name)
    estimator = build_estimator(job.estimator_spec.estimator, job.seed)
    if not hasattr(estimator, "predict"):
        raise UserError(f"{run.method.name} has no `predict`, so its model could not be applied to new rows")
    tuned_parameters = {}
    if job.estimator_spec.tune:
        encoder = make_encoder(estimator, dataset.X, job.estimator_spec.encode)
        # An inner fold normally has rare categories that its training rows lack.
        with warnings.catch_warnings(action="ignore", category=UnseenCategoryWarning):
            tuned_parameters = select_best_params(job, dataset, encoder)
    model = fit_model(_fix_parameters(job, tuned_parameters), dataset)
    _add_imputer(model, dataset, job.estimator_spec.encode)
    description = describe_training_file(dataset, resolve_interpolations("dataset", run.dataset_config))
    model.file_description_ = description
    return TrainedModel(model, run, tuned_parameters)


def _add_imputer(model: ConvertingModel, dataset: Dataset, encode: bool | str | None) -> None:
    """Fit the encoder that missing values would have selected. It encodes complete rows identically."""
    if model.encoder is None or dataset.X.isna().to_numpy().any():
        return
    missing_row = dataset.X.head(0).reindex([0])
    encoder = make_encoder(model.estimator, missing_row, encode)
    if isinstance(encoder, ColumnTransformer):
        model.encoder = encoder.fit(dataset.X)


def _fix_parameters(job: Job, parameters: dict[str, Any]) -> Job:
    estimator = set_config_values(job.estimator_spec.estimator, parameters)
    return replace(job, estimator_spec=replace(job.estimator_spec, estimator=estimator, tune={}))
