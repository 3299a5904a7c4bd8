"""Fits the model that is logged or saved."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from leaffit.conversion.columns import infer_spec
from leaffit.conversion.model import ConvertingModel
from leaffit.conversion.spec import ColumnSpec
from leaffit.data.dataset import Dataset
from leaffit.evaluation.estimators import fit_estimator, get_estimator_type, make_fold
from leaffit.evaluation.evaluate import build_tuned_estimator
from leaffit.evaluation.job import Job


def fit_model(job: Job, dataset: Dataset) -> ConvertingModel:
    """Tune and fit the job's estimator, and attach the conversion of the data set's columns and classes."""
    estimator, encoder = build_tuned_estimator(job, dataset, [])
    fit_estimator(estimator, make_fold(dataset, job.split, job.seed, encoder))
    specs = dataset.column_specs or _infer_specs(dataset.X)
    if encoder is None and hasattr(estimator, "column_specs_"):
        # With the file's specs, `to_text` and `to_formulas` treat a date column as dates.
        estimator.column_specs_ = specs
    has_classes = dataset.task != "regression" and get_estimator_type(estimator) != "clusterer"
    classes = parse_classes(dataset) if has_classes else None
    return ConvertingModel(estimator, specs, encoder, classes, multilabel=dataset.task == "multilabel")


def _infer_specs(X: pd.DataFrame | pd.Series) -> tuple[ColumnSpec, ...]:
    if isinstance(X, pd.Series):
        return (ColumnSpec(str(X.name or "text"), "text"),)
    return tuple(infer_spec(column) for _, column in X.items())


def parse_classes(dataset: Dataset) -> np.ndarray:
    """Return the labels as booleans, integers or floats if that loses nothing, else as strings."""
    labels = dataset.labels
    if dataset.task == "classification" and not dataset.string_labels:
        if set(labels) <= {"false", "true"}:
            return np.array([label == "true" for label in labels])
        if all(re.fullmatch(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]+)?", label) for label in labels):
            with suppress(OverflowError):
                is_float = any("." in label for label in labels)
                numbers = np.array(labels).astype(np.float64 if is_float else np.int64)
                if len(np.unique(numbers)) == len(labels):
                    return numbers
    return np.array(labels, dtype=object)
