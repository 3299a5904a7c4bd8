"""Encodes missing values and categorical columns as the finite matrix that the kernels read."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import pandas as pd

from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.models import limits

MAX_INDICATOR_CATEGORIES = 32
_TARGET_ENCODING_FOLDS = 5
_PRIOR_COUNT = 10.0


@dataclass(frozen=True)
class CategoryEncoding:
    """The fitted encoding of one categorical column.

    Attributes
    ----------
    categories : ndarray of shape (n_categories,)
        The sorted training categories.
    table : ndarray of shape (n_categories + 2, n_encoded_columns)
        The encoded values of each category, then of an unseen category, then of a missing value.
    """

    categories: np.ndarray
    table: np.ndarray

    @cached_property
    def _category_indices(self) -> dict[str, int]:
        return {category: index for index, category in enumerate(self.categories)}

    def get_indices(self, column: pd.Categorical) -> np.ndarray:
        """Return the row of `table` for each value of `column`."""
        indices = map(self._category_indices.get, column.categories.tolist(), repeat(len(self.categories)))
        return np.array([*indices, len(self.categories) + 1]).take(column.codes)


class TabularEncoder:
    """Encoder whose output is the numeric columns, missing indicators, then the categorical columns.

    A missing number is imputed with the training mean. Categories are ordered by mean target and
    become cumulative indicators, as in M5, so one split can divide that order anywhere. A column of more
    than `MAX_INDICATOR_CATEGORIES` categories is target-encoded with shrinkage instead; its rare
    categories are encoded out of fold in training.

    Parameters
    ----------
    add_missing_indicators : bool
        Whether a numeric column with missing training values gets an indicator column, and a missing
        categorical value is a category.

    Attributes
    ----------
    fill_values : ndarray of shape (n_numeric_columns,)
        The value imputed in each numeric column.
    missing_indicator_columns : ndarray of int
        Indices of the numeric columns that have a missing indicator.
    category_encodings : list of CategoryEncoding
        One per categorical column.
    """

    def __init__(self, add_missing_indicators: bool) -> None:
        self.add_missing_indicators = add_missing_indicators

    def fit_transform(
        self,
        X_numeric: np.ndarray,
        categoricals: list[pd.Categorical],
        targets: np.ndarray,
        counts: np.ndarray,
    ) -> np.ndarray:
        """Fit to `targets` (n_samples, n_outputs), weighted by `counts`, and encode the training rows."""
        sizes = (len(column.categories) for column in categoricals)
        widths = (size if size <= MAX_INDICATOR_CATEGORIES else targets.shape[1] for size in sizes)
        limits.check_matrix_size(len(counts), X_numeric.shape[1] + sum(widths), "encoded columns")
        self.fill_values, incomplete_columns = fit_imputation(X_numeric, counts)
        self.missing_indicator_columns = (
            incomplete_columns if self.add_missing_indicators else np.zeros(0, np.intp)
        )
        encoded = [self._fit_categorical(column, X_numeric, targets, counts) for column in categoricals]
        self.category_encodings = [encoding for encoding, _ in encoded]
        return self._impute_and_stack(X_numeric, [values for _, values in encoded])

    def transform(self, X_numeric: np.ndarray, categoricals: list[pd.Categorical]) -> np.ndarray:
        """Return the encoded matrix of new rows."""
        pairs = zip(self.category_encodings, categoricals, strict=True)
        return self._impute_and_stack(
            X_numeric, [encoding.table[encoding.get_indices(column)] for encoding, column in pairs]
        )

    def _impute_and_stack(self, X_numeric: np.ndarray, encoded_categoricals: list[np.ndarray]) -> np.ndarray:
        is_missing = np.isnan(X_numeric)
        if is_missing.any():
            X_numeric = np.where(is_missing, self.fill_values, X_numeric)
        if len(self.missing_indicator_columns) or encoded_categoricals:
            X_numeric = np.hstack(
                [X_numeric, is_missing[:, self.missing_indicator_columns], *encoded_categoricals]
            )
        if X_numeric.shape[1] == 0:
            X_numeric = np.zeros((len(X_numeric), 1))
        return as_kernel_matrix(X_numeric)

    def _fit_categorical(
        self, column: pd.Categorical, X_numeric: np.ndarray, targets: np.ndarray, counts: np.ndarray
    ) -> tuple[CategoryEncoding, np.ndarray]:
        encoding = list_categories(column, counts)
        categories, codes = encoding.categories, encoding.get_indices(column)
        centered = targets - np.average(targets, axis=0, weights=counts)
        sizes, sums = _sum_by_category(codes, len(categories) + 2, centered, counts)
        if len(categories) > MAX_INDICATOR_CATEGORIES:
            scale = np.abs(centered[counts > 0]).max() or 1.0
            table = round_means(sums / (sizes + _PRIOR_COUNT)[:, None], scale)
            canonical_order = np.lexsort((*X_numeric.T[:3], *targets.T, codes))
            values = _compute_out_of_fold_means(codes, len(table), centered, counts, canonical_order)
            # A tree can isolate a category only if it has the same value in training and in prediction.
            # Rows are counted as well as weights, so that one heavy row cannot leak its target.
            row_counts = np.bincount(codes[counts > 0], minlength=len(table))
            is_frequent = np.minimum(sizes, row_counts) >= _PRIOR_COUNT
            values = np.where(is_frequent[codes, None], table[codes], round_means(values, scale))
            return CategoryEncoding(categories, table), values
        observed_codes = np.flatnonzero(sizes)
        if not self.add_missing_indicators and len(categories):
            observed_codes = observed_codes[observed_codes < len(categories)]
        means = sums[observed_codes, 0] / sizes[observed_codes]
        # Rounded, so that categories with equal means keep their alphabetical order in any units.
        sorted_codes = observed_codes[
            np.argsort(np.round(means / (np.abs(centered[counts > 0]).max() or 1.0), 9), kind="stable")
        ]
        ranks = np.full(
            len(sizes), np.argmax(sorted_codes == observed_codes[np.argmax(sizes[observed_codes])])
        )
        ranks[sorted_codes] = np.arange(len(sorted_codes))
        table = (ranks[:, None] >= np.arange(1, len(sorted_codes))).astype(np.float64)
        return CategoryEncoding(categories, table), table[codes]


def fit_imputation(X_numeric: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's weighted mean, and the indices of those with both missing and present values."""
    means, incomplete_columns = np.einsum("i,ij->j", counts, X_numeric) / counts.sum(), []
    for index in np.flatnonzero(np.isnan(means)):
        is_present = ~np.isnan(X_numeric[:, index]) & (counts > 0)
        values = X_numeric[is_present, index]
        # Averaging relative to one of the values keeps a constant column exactly constant.
        means[index] = (
            values[0] + np.average(values - values[0], weights=counts[is_present]) if len(values) else 0
        )
        if 0 < len(values) < np.count_nonzero(counts):
            incomplete_columns.append(index)
    return means, np.array(incomplete_columns, np.intp)


def list_categories(column: pd.Categorical, counts: np.ndarray) -> CategoryEncoding:
    """Return an encoding of the categories in the rows of positive count, with an empty table."""
    is_used = np.bincount(column.codes.astype(np.intp) + 1, counts, len(column.categories) + 1)[1:] > 0
    return CategoryEncoding(
        np.unique(np.array(column.categories[is_used].tolist(), dtype=object)), np.zeros(0)
    )


def _sum_by_category(
    codes: np.ndarray, n_codes: int, targets: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    sums = [np.bincount(codes, counts * target, n_codes) for target in targets.T]
    return np.bincount(codes, counts, n_codes), np.column_stack(sums)


def _compute_out_of_fold_means(
    codes: np.ndarray, n_codes: int, targets: np.ndarray, counts: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Target-encode each row from the other folds, so that an identifier cannot leak the target."""
    order = order[counts[order] > 0]  # A row of zero weight must not shift the folds of the others.
    fold_ids = np.zeros_like(codes)
    fold_ids[order] = np.random.default_rng(0).integers(_TARGET_ENCODING_FOLDS, size=len(order))
    values = np.empty_like(targets)
    for is_held_out in (fold_ids == fold for fold in range(_TARGET_ENCODING_FOLDS)):
        sizes, sums = _sum_by_category(codes, n_codes, targets, counts * ~is_held_out)
        values[is_held_out] = (sums / (sizes + _PRIOR_COUNT)[:, None])[codes[is_held_out]]
    return values


def round_means(means: np.ndarray, scale: float) -> np.ndarray:
    """Round relative to `scale`, so that means that differ only by summation order are equal."""
    return np.round(means / scale, 9) * scale
