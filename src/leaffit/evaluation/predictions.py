"""Collects a fitted estimator's predictions in one layout for every estimator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from leaffit.data.dataset import Dataset
from leaffit.evaluation.estimators import apply_transformers, get_final_step
from leaffit.evaluation.job import Predictions


def compute_predictions(estimator: Any, X: Any, dataset: Dataset) -> Predictions:
    """Return the predictions for `X`, with probabilities and decision scores where available."""
    X, model = apply_transformers(estimator, X), get_final_step(estimator)
    predictions = {"predicted": _validate_predictions(model.predict(X), dataset)}
    if dataset.task == "regression":
        return predictions
    if hasattr(model, "predict_proba"):
        predictions["probabilities"] = _align_label_columns(
            model.predict_proba(X), model, dataset, fill_value=0.0
        )
    # Probabilities of competing classes rank well enough; those of multiple labels saturate at 0 and 1.
    if hasattr(model, "decision_function") and (dataset.task == "multilabel" or len(predictions) == 1):
        predictions["scores"] = _align_label_columns(
            model.decision_function(X), model, dataset, fill_value=-np.inf
        )
    return predictions


def iter_staged_predictions(estimator: Any, X: Any, dataset: Dataset) -> Iterator[Predictions]:
    """Yield the predictions after each step of ``staged_predict``."""
    X, model = apply_transformers(estimator, X), get_final_step(estimator)
    if dataset.task == "classification" and hasattr(model, "staged_predict_proba"):
        for stage in model.staged_predict_proba(X):
            probabilities = _align_label_columns(stage, model, dataset, fill_value=0.0)
            yield {"predicted": probabilities.argmax(axis=1), "probabilities": probabilities}
    else:
        for stage in model.staged_predict(X):
            yield {"predicted": _validate_predictions(stage, dataset)}


def _validate_predictions(values: Any, dataset: Dataset) -> np.ndarray:
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    if not np.isfinite(values).all():
        raise ValueError("the estimator predicted NaN or infinity")
    if dataset.task == "multilabel":
        return values.astype(bool).reshape(len(values), len(dataset.labels))
    return values.astype(dataset.y.dtype).reshape(len(values))


def _align_label_columns(values: Any, model: Any, dataset: Dataset, fill_value: float) -> np.ndarray:
    """Return one column per label; classes absent from training get `fill_value`."""
    if isinstance(values, list):  # Multi-output estimators give one two-class matrix per label.
        values = np.column_stack(
            [part @ class_codes for part, class_codes in zip(values, model.classes_, strict=True)]
        )
    values = np.asarray(values, dtype=np.float64)
    if np.isnan(values).any():
        raise ValueError("the estimator gave NaN scores or probabilities")
    if dataset.task == "multilabel":
        return values.reshape(len(values), len(dataset.labels))
    columns = np.full((len(values), len(dataset.labels)), fill_value)
    class_codes = np.asarray(model.classes_, dtype=np.int64)
    columns[:, class_codes] = np.column_stack([-values, values]) if values.ndim == 1 else values
    return columns
