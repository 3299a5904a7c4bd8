"""A fitted estimator together with the conversion of its inputs and classes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags

from leaffit.conversion.fit_params import get_category_fit_params
from leaffit.conversion.spec import ColumnSpec
from leaffit.conversion.tables import convert_table, select_columns
from leaffit.pickling import PickleMixin

# Methods of the estimator whose first argument is X, and whose result holds no class codes.
_METHODS_OF_X = frozenset(
    {
        "apply",
        "decision_function",
        "decision_path",
        "predict_log_proba",
        "predict_proba",
        "staged_decision_function",
        "staged_predict_proba",
        "transform",
    }
)
_EXPORT_METHODS = frozenset({"equations", "plot", "to_formulas", "to_sql", "to_text"})


class ConvertingModel(PickleMixin, BaseEstimator):
    """An estimator that predicts from the columns of its training file, as strings or typed values.

    Columns are selected by name, and any others are ignored. The estimator's other public methods and
    attributes, such as `predict_proba` and `to_text`, are available on this object.

    Parameters
    ----------
    estimator : estimator
        Fitted on converted inputs and, for classification, on indices into `classes`.
    column_specs : tuple of ColumnSpec
        The inputs, in training order.
    encoder : transformer or None, default=None
        Applied between the conversion and `estimator`.
    classes : numpy.ndarray or None, default=None
        The classes in their original type, or the label names of a multilabel task.
    multilabel : bool, default=False
        Whether predictions are a 0/1 matrix with one column per element of `classes`.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The class of each column of `predict_proba`.
    feature_names_in_ : numpy.ndarray
        The input column names.
    n_features_in_ : int
        The number of input columns.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> specs = (ColumnSpec("day", "date"),)
    >>> model = ConvertingModel(DecisionTreeClassifier(), specs, classes=np.array([3, 7]))
    >>> model = model.fit(pd.DataFrame({"day": ["2020-01-01", "2024-01-01"]}), [3, 7])
    >>> model.predict(pd.DataFrame({"id": [1], "day": pd.to_datetime(["2025-06-01"])}))
    array([7])
    """

    def __init__(
        self,
        estimator: Any,
        column_specs: tuple[ColumnSpec, ...],
        encoder: Any = None,
        classes: np.ndarray | None = None,
        multilabel: bool = False,
    ) -> None:
        self.estimator = estimator
        self.column_specs = column_specs
        self.encoder = encoder
        self.classes = classes
        self.multilabel = multilabel

    def fit(self, X: Any, y: Any, **fit_params: Any) -> "ConvertingModel":
        """Refit `encoder` and `estimator` in place, keeping `column_specs` and `classes`."""
        y = self._encode_classes(y)
        inputs = convert_table(self.column_specs, X, warn=False)
        if self.encoder is not None:
            inputs = self.encoder.fit_transform(inputs)
        self.estimator.fit(inputs, y, **get_category_fit_params(self.estimator, inputs) | fit_params)
        return self

    def predict(self, X: Any, **predict_params: Any) -> Any:
        """Return a number, a class in its original type, or a row of 0/1 labels for each row of `X`."""
        return self._decode_classes(self._call_estimator("predict", X, **predict_params))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of a classifier, or the R² of a regressor."""
        predicted = np.asarray(self.predict(X))
        if self.classes is None:
            return float(r2_score(y, predicted, sample_weight=sample_weight))
        # `accuracy_score` rejects classes such as 0.5.
        y, predicted = self._encode_classes(y), self._encode_classes(predicted)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def __getattr__(self, name: str) -> Any:
        # `estimator` is absent while an instance is being unpickled.
        if name.startswith("_") or "estimator" not in vars(self):
            raise AttributeError(name)
        if name == "feature_names_in_":
            return np.array([spec.name for spec in self.column_specs], dtype=object)
        if name == "n_features_in_":
            return len(self.column_specs)
        if name == "classes_" and self.multilabel:
            return self.classes
        attribute = getattr(self.estimator, name)
        if name == "classes_":
            return self._decode_classes(attribute)
        if name in _EXPORT_METHODS and self.classes is not None and not self.multilabel:
            return getattr(self._copy_with_original_classes(), name)
        if name in _METHODS_OF_X:
            return partial(self._call_estimator, name)
        decoders = {"staged_predict": self._predict_stages, "contributions": self._compute_contributions}
        return decoders.get(name, attribute)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        return get_tags(self.estimator) if has_tags else super().__sklearn_tags__()

    def _copy_with_original_classes(self) -> Any:
        """Return a shallow copy of `estimator` whose `classes_` are the classes, not their codes."""
        estimator = object.__new__(type(self.estimator))  # `copy.copy` would serialize the fitted state.
        vars(estimator).update(vars(self.estimator), classes_=self.classes_)
        return estimator

    def _call_estimator(self, method: str, X: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.estimator, method)(self._convert_inputs(X), *args, **kwargs)

    def _convert_inputs(self, X: Any) -> Any:
        if getattr(self.estimator, "column_specs_", None) == self.column_specs and self.encoder is None:
            return select_columns(self.column_specs, X)  # The estimator applies the specs itself.
        inputs = convert_table(self.column_specs, X)
        if self.encoder is not None:
            return self.encoder.transform(inputs)
        for spec in self.column_specs:
            if spec.kind == "category":  # Libraries that read category codes need the training dtype.
                inputs[spec.name] = inputs[spec.name].cat.set_categories(spec.categories)
        return inputs

    def _encode_classes(self, y: Any) -> Any:
        if self.classes is None or self.multilabel:
            return y
        codes = pd.Index(self.classes).get_indexer(np.asarray(y))
        if (codes < 0).any():
            raise ValueError(f"y has values that are not in classes={self.classes.tolist()}")
        return codes

    def _decode_classes(self, codes: Any) -> Any:
        if self.classes is None or self.multilabel:
            return codes
        return self.classes[np.asarray(codes, dtype=np.intp).ravel()]

    def _predict_stages(self, X: Any) -> Iterator[Any]:
        return map(self._decode_classes, self._call_estimator("staged_predict", X))

    def _compute_contributions(self, X: Any) -> pd.DataFrame:
        frame = self._call_estimator("contributions", X)
        if self.classes is None or frame.columns.nlevels == 1:
            return frame
        return frame.rename(columns=dict(enumerate(self.classes.tolist())), level=0)
