"""Base class that validates and encodes `X`, `y` and `sample_weight`."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_consistent_length

from leaffit.messages import format_values
from leaffit.models import limits
from leaffit.models.class_weight import apply_class_weight, validate_class_weight
from leaffit.models.encoding import TabularEncoder
from leaffit.models.inputs import convert_inputs, convert_numeric_target, encode_labels
from leaffit.models.native_encoding import NativeEncoder
from leaffit.models.sample_weight import get_row_counts
from leaffit.models.validation import clear_fitted_attributes
from leaffit.pickling import PickleMixin


class TrainingData(NamedTuple):
    """Validated training data.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_encoded_features)
        The encoded inputs.
    y : ndarray of shape (n_samples,)
        Regression targets, or indices into `classes_`.
    counts : ndarray of shape (n_samples,)
        The number of samples that each row represents.
    """

    X: np.ndarray
    y: np.ndarray
    counts: np.ndarray


class TabularEstimator(PickleMixin, BaseEstimator):
    """Base class of estimators that take missing values, categorical columns and sample weights.

    `X` is an array, a sparse matrix, or a pandas, polars or Arrow table, whose category, string and object
    columns are categorical. A classifier that has a `class_weight` parameter gets it applied to the counts.

    Attributes
    ----------
    column_specs_ : tuple of ColumnSpec
        How each column is converted. Empty after a fit on an array.
    encoder_ : TabularEncoder or NativeEncoder
        Maps the converted columns to the matrix that the kernels read.
    """

    classes_: np.ndarray
    _add_missing_indicators = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        return tags

    def _create_encoder(self) -> TabularEncoder | NativeEncoder:
        return TabularEncoder(self._add_missing_indicators)

    def _validate_training_data(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> TrainingData:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        clear_fitted_attributes(self)
        X_numeric, categoricals = convert_inputs(self, X, reset=True)
        if is_classifier(self):
            self.classes_, target = encode_labels(y)
        else:
            target = convert_numeric_target(y)
        check_consistent_length(X_numeric, target)
        counts = get_row_counts(self, sample_weight, len(target))
        if (class_weight := getattr(self, "class_weight", None)) is not None:
            validate_class_weight(class_weight, self.classes_)
            weights = apply_class_weight(class_weight, self.classes_, target, counts)
            counts = get_row_counts(self, weights, len(target))
        if is_classifier(self) and not counts.all():
            target = self._drop_zero_weight_classes(target, counts)
        limits.check_magnitude("X", X_numeric)
        encoder_targets = target[:, None].astype(np.float64)
        if categoricals and is_classifier(self) and len(self.classes_) > 2:
            encoder_targets = np.equal(encoder_targets, np.arange(len(self.classes_))).astype(np.float64)
        self.encoder_ = self._create_encoder()
        data = TrainingData(
            self.encoder_.fit_transform(X_numeric, categoricals, encoder_targets, counts), target, counts
        )
        self._record_feature_statistics(data)
        return data

    def _validate_validation_data(
        self, X_val: Any, y_val: ArrayLike | None, sample_weight_val: ArrayLike | None
    ) -> TrainingData | None:
        """Encode the validation rows of positive weight as the training rows; None if there are none."""
        if X_val is None and y_val is None and sample_weight_val is None:
            return None
        if X_val is None or y_val is None:
            raise ValueError("X_val and y_val must be passed together, and sample_weight_val needs both")
        try:
            X = self.encoder_.transform(*convert_inputs(self, X_val, reset=False))
            counts = get_row_counts(self, sample_weight_val, len(X))
        except ValueError as error:
            raise ValueError(f"Invalid X_val or sample_weight_val: {error}") from None
        limits.check_magnitude("X_val", X)
        if is_classifier(self):
            classes, target = encode_labels(y_val, "y_val")
        else:
            target = convert_numeric_target(y_val, "y_val")
        if len(target) != len(X):
            raise ValueError(f"X_val has {len(X)} rows, but y_val has {len(target)}")
        if is_classifier(self):
            if (class_weight := getattr(self, "class_weight", None)) is not None:
                counts = apply_class_weight(class_weight, classes, target, counts)
            labels, target = classes[target], pd.Index(self.classes_).get_indexer(classes)[target]
            if unknown_labels := sorted(set(map(str, labels[(target < 0) & (counts > 0)]))):
                raise ValueError(f"y_val has classes that are not in y: {format_values(unknown_labels, 5)}")
        return TrainingData(X[counts > 0], target[counts > 0], counts[counts > 0])

    def _drop_zero_weight_classes(self, codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Remove them from `classes_` and renumber `codes`. Their rows, which no fit uses, get code 0."""
        has_weight = np.bincount(codes, counts) > 0
        self.classes_ = self.classes_[has_weight]
        return np.where(has_weight, np.cumsum(has_weight) - 1, 0)[codes]

    def _record_feature_statistics(self, data: TrainingData) -> None:
        """Hook for mixins that keep statistics of the encoded training data."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")

    def _validate_and_encode(self, X: Any) -> np.ndarray:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self.encoder_.transform(*convert_inputs(self, X, reset=False))
