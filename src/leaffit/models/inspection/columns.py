"""Maps each column of the encoded matrix to the input column that it is derived from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leaffit.conversion.spec import ColumnSpec
from leaffit.models.encoding import CategoryEncoding
from leaffit.models.native_encoding import NativeEncoder


@dataclass(frozen=True)
class EncodedColumn:
    """A column of the encoded matrix, with the index, name and spec of its input column."""

    source_index: int
    name: str
    spec: ColumnSpec


@dataclass(frozen=True)
class NumericColumn(EncodedColumn):
    """A numeric input, with the value that is imputed where it is missing."""

    fill_value: float

    @property
    def is_time(self) -> bool:
        return self.spec.kind in ("date", "duration")


@dataclass(frozen=True)
class MissingIndicator(EncodedColumn):
    """The indicator that a numeric input is missing."""


@dataclass(frozen=True, eq=False)
class CategoricalColumn(EncodedColumn):
    """An indicator, a target statistic or the integer code of a categorical input."""

    encoding: CategoryEncoding
    values: np.ndarray  # One per row of `encoding.table`.


def get_feature_names(estimator: Any) -> list[str]:
    """Return `feature_names_in_`, or x0, x1, ... after a fit on an array."""
    return list(
        getattr(estimator, "feature_names_in_", [f"x{index}" for index in range(estimator.n_features_in_)])
    )


def list_encoded_columns(estimator: Any) -> list[EncodedColumn]:
    """Describe the output columns of the estimator's encoder, in order."""
    names = get_feature_names(estimator)
    encoder = estimator.encoder_
    specs = estimator.column_specs_ or [ColumnSpec(name, "number") for name in names]
    sources = [(index, name, spec) for index, (name, spec) in enumerate(zip(names, specs, strict=True))]
    numeric = [source for source in sources if source[2].kind != "category"]
    categorical = [source for source in sources if source[2].kind == "category"]
    numbers = [
        NumericColumn(*source, value) for source, value in zip(numeric, encoder.fill_values, strict=True)
    ]
    incomplete = [numeric[index] for index in encoder.missing_indicator_columns]
    columns = [*numbers, *(MissingIndicator(*source) for source in incomplete)]
    effects = _list_categorical_columns(categorical, encoder.category_encodings)
    if not isinstance(encoder, NativeEncoder):
        return [*columns, *effects]
    return [
        *columns,
        *(EncodedColumn(*numeric[index]) for index in encoder.compressed_columns),
        *effects,
        # A pair is attributed to its column with more categories.
        *(EncodedColumn(*categorical[pair.first]) for pair in encoder.pair_encodings for _ in pair.table.T),
        *(
            NumericColumn(source_index, name, spec, value)
            for values in encoder.extreme_fill_values
            for (source_index, name, spec), value in zip(incomplete, values, strict=True)
        ),
        *_list_categorical_columns(categorical, encoder.code_encodings),
    ]


def _list_categorical_columns(
    sources: list[tuple[int, str, ColumnSpec]], encodings: list[CategoryEncoding]
) -> list[CategoricalColumn]:
    return [
        CategoricalColumn(*source, encoding, values)
        for source, encoding in zip(sources, encodings, strict=True)
        for values in encoding.table.T
    ]
