"""Calls a loaded model, and arranges its outputs as the columns of a prediction file."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from leaffit.conversion.model import ConvertingModel
from leaffit.data.file_description import FileDescription
from leaffit.store.prediction_file import PREDICTION_COLUMN

DEFAULT_LABEL_SEPARATOR = "|"


def predict_columns(
    model: Any, X: pd.DataFrame, description: FileDescription, is_typed: bool
) -> dict[str, Any]:
    """Return the predictions for `X`, and per class or label a probability, or else a decision score.

    Parameters
    ----------
    model : estimator
        A `ConvertingModel`, or a leaffit estimator that was fitted on a DataFrame.
    X : pandas.DataFrame
        The model's input columns.
    description : FileDescription
        The training file.
    is_typed : bool
        Whether classes keep the model's type. Otherwise they are spelled as in the training file.

    Returns
    -------
    dict of str to array-like
    """
    predicted = model.predict(X)
    predicted = predicted.toarray() if sparse.issparse(predicted) else np.asarray(predicted)
    is_converting = isinstance(model, ConvertingModel)
    classes = model.classes if is_converting else getattr(model, "classes_", None)
    if classes is None:
        return {PREDICTION_COLUMN: predicted.reshape(len(X))}
    labels = list(description.get("labels") or map(str, classes))
    if is_converting and model.multilabel:
        indicators = predicted.astype(bool).reshape(len(X), len(labels))
        separator = description.get("label_separator", DEFAULT_LABEL_SEPARATOR)
        columns = {PREDICTION_COLUMN: _join_labels(indicators, labels, separator)}
        columns |= _split_by_label("prediction", indicators.astype(np.int8), labels)
        scored_indices = np.arange(len(labels))
    else:
        class_index = pd.Index(classes)
        values = pa.array(classes.tolist() if is_typed else labels)
        columns = {PREDICTION_COLUMN: values.take(class_index.get_indexer(predicted))}
        scored_indices = class_index.get_indexer(getattr(model, "classes_", classes))
    if hasattr(model, "predict_proba"):
        prefix, scores, fill_value = "probability", model.predict_proba(X), 0.0
    elif hasattr(model, "decision_function"):
        prefix, scores, fill_value = "score", model.decision_function(X), -np.inf
    else:
        return columns
    if isinstance(scores, list):  # Multi-output estimators give one two-class matrix per label.
        scores = np.column_stack(
            [part @ codes for part, codes in zip(scores, model.estimator.classes_, strict=True)]
        )
    if scores.ndim == 1 and len(scored_indices) == 2:
        scores = np.column_stack([-scores, scores])
    aligned = np.full((len(X), len(labels)), fill_value, order="F")
    aligned[:, scored_indices] = scores.reshape(len(X), -1)
    return columns | _split_by_label(prefix, aligned, labels)


def _split_by_label(prefix: str, values: np.ndarray, labels: list[str]) -> dict[str, np.ndarray]:
    return {f"{prefix}_{label}": column for label, column in zip(labels, values.T, strict=True)}


def _join_labels(indicators: np.ndarray, labels: list[str], separator: str) -> pa.Array:
    offsets = np.append(0, indicators.sum(axis=1).cumsum())
    label_lists = pa.LargeListArray.from_arrays(offsets, pa.array(labels).take(indicators.nonzero()[1]))
    return pc.binary_join(label_lists, separator)
