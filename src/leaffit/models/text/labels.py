"""Converts between the accepted target formats and a boolean indicator matrix."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer

# Scores are dense: each copy of them takes 8 bytes per element.
MAX_SCORE_MATRIX_SIZE = 50_000_000
_COLLECTION_TYPES = (set, frozenset, list, tuple, np.ndarray)


@dataclass(frozen=True, eq=False)
class LabelDecoder:
    """The format of the training targets: one per text, as a 0/1 matrix, or as a set per text."""

    target_format: Literal["single", "matrix", "sets"]
    classes: np.ndarray

    def decode(self, scores: np.ndarray) -> Any:
        """Return each text's best class, or for multilabel targets every label that scores above 0."""
        if self.target_format == "single":
            return self.classes[scores.argmax(axis=1)]
        if self.target_format == "matrix":
            return (scores > 0).astype(np.int64)
        return [set(self.classes[row].tolist()) for row in scores > 0]


def encode_labels(y: Any, text_count: int) -> tuple[LabelDecoder, np.ndarray]:
    """Return the decoder for the format of `y`, and the (n_texts, n_labels) indicator matrix."""
    if y is None:
        raise ValueError("y is None; give a label or a set of labels per text, or a 0/1 matrix")
    y = y.toarray() if sparse.issparse(y) else y
    if len(y) != text_count or text_count == 0:
        raise ValueError(
            f"X and y must have the same nonzero length; got len(X)={text_count}, len(y)={len(y)}"
        )
    if getattr(y, "ndim", 1) == 2:
        return _encode_indicator_matrix(y)
    rows = list(y)
    is_collection = [isinstance(row, _COLLECTION_TYPES) for row in rows]
    if not any(is_collection):
        codes, classes = _factorize_labels(rows, np.arange(text_count), text_count)
        return LabelDecoder("single", classes), np.equal.outer(codes, np.arange(len(classes)))
    if not all(is_collection):
        raise ValueError(
            f"text {is_collection.index(False)} has a scalar label among collections; use one format"
        )
    labels = [label for row in rows for label in row]
    is_ordered = not any(isinstance(row, set | frozenset) for row in rows)
    if is_ordered and len(set(map(len, rows))) == 1 and set(labels) <= {0, 1}:
        return _encode_indicator_matrix(np.array(rows))
    text_indices = np.repeat(np.arange(text_count), list(map(len, rows)))
    _, classes = _factorize_labels(labels, text_indices, text_count)
    binarizer = MultiLabelBinarizer(classes=classes.tolist(), sparse_output=True)
    return LabelDecoder("sets", classes), binarizer.fit_transform(rows).astype(bool).toarray()


def _encode_indicator_matrix(y: np.ndarray | pd.DataFrame) -> tuple[LabelDecoder, np.ndarray]:
    _check_size(*y.shape)
    if not pd.DataFrame(y).isin([0, 1]).all(axis=None):
        raise ValueError("a label matrix must hold only 0 and 1; pass single labels as a flat list")
    classes = y.columns.to_numpy() if isinstance(y, pd.DataFrame) else np.arange(y.shape[1])
    return LabelDecoder("matrix", classes), np.asarray(y).astype(bool)


def _factorize_labels(
    labels: list[Any], text_indices: np.ndarray, text_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Validate the labels; return their class indices and the sorted classes."""
    codes, unique_labels = pd.factorize(pd.Series(labels), sort=True)
    if (codes < 0).any():
        raise ValueError(f"text {text_indices[codes.argmin()]} has a missing label; drop it or give it one")
    classes = unique_labels.to_numpy()
    if classes.dtype.kind == "f" and (classes % 1 != 0).any():
        raise ValueError("y holds continuous values; class labels must be strings or integers")
    _check_size(text_count, len(classes))
    return codes, classes


def _check_size(text_count: int, label_count: int) -> None:
    if label_count == 0:
        raise ValueError("no text has a label; give at least one")
    if text_count * label_count > MAX_SCORE_MATRIX_SIZE:
        raise ValueError(
            f"{text_count:,} texts by {label_count:,} labels exceed the limit of "
            f"{MAX_SCORE_MATRIX_SIZE:,} scores; check that the labels are not ids, or drop the rarest"
        )
