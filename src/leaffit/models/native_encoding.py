"""Encodes a table for the histogram search, which splits on category codes and learns a side for NaN."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from leaffit.kernels.arrays import as_kernel_matrix
from leaffit.models import limits
from leaffit.models.encoding import CategoryEncoding, fit_imputation, list_categories
from leaffit.models.quantiles import compute_weighted_quantile
from leaffit.models.target_statistics import CategoryCodes, TargetStatistics, combine_codes

# A column of more categories has mean targets as its regressors. A single tree cannot correct those in later
# rounds, so it has indicators for all small columns while they take at most `_MAX_INDICATOR_VALUES` values.
MAX_INDICATORS = 3
_MAX_INDICATOR_VALUES = 4e6
MAX_SMALL_CATEGORIES = 32
# With this many samples for each mean of all small columns, a row's own target leaks too little to matter.
_MIN_SAMPLES_PER_MEAN = 20
MAX_SPLIT_CATEGORIES = 1023
MIN_SPLIT_CATEGORY_COUNT = 3
# The mean absolute deviation over the standard deviation: 0.80 if normal, 0.74 if exponential.
_MAX_HEAVY_TAILED_RATIO = 0.75


@dataclass(frozen=True)
class PairEncoding:
    """The fitted encoding of the combinations of two categorical columns.

    Attributes
    ----------
    first, second : int
        Indices among the categorical columns.
    keys : ndarray of int
        The `combine_codes` of each combination in the training rows.
    table : ndarray of shape (len(keys) + 1, n_encoded_columns)
        The encoded values of each combination, then of an unseen one.
    """

    first: int
    second: int
    keys: np.ndarray
    table: np.ndarray

    @cached_property
    def _key_index(self) -> pd.Index:
        return pd.Index(self.keys)

    def get_indices(self, columns: list[CategoryCodes]) -> np.ndarray:
        """Return the row of `table` for each row of `columns`."""
        return self._key_index.get_indexer(combine_codes(columns[self.first], columns[self.second]))


class NativeEncoder:
    """Encoder whose output is the regressors of the leaves, then the columns that only splits use.

    The regressors are the numeric columns imputed with their mean, missing indicators, compressed copies of
    the heavy-tailed columns, the effects of each categorical column, and those of pairs of them. Splits use
    a numeric column with missing values imputed with its minimum and with its maximum, which learns their
    side, and a categorical column's integer codes.

    Parameters
    ----------
    derives_columns : bool
        Whether to add the columns that an equation cannot show in the user's terms: compressed copies,
        category frequencies and pairs.

    Attributes
    ----------
    fill_values : ndarray of shape (n_numeric_columns,)
        The mean of each numeric column.
    missing_indicator_columns : ndarray of int
        Indices of the numeric columns with missing training values.
    extreme_fill_values : ndarray of shape (2, len(missing_indicator_columns))
        Their minimum and maximum.
    compressed_columns : ndarray of int
        Indices of the heavy-tailed numeric columns.
    compression : ndarray of shape (2, len(compressed_columns))
        Their median, and their median absolute deviation.
    category_encodings, code_encodings : list of CategoryEncoding
        The regressors of each categorical column, and its codes: no column if it has two categories.
    pair_encodings : list of PairEncoding
    """

    def __init__(self, derives_columns: bool) -> None:
        self.derives_columns = derives_columns

    def fit_transform(
        self,
        X_numeric: np.ndarray,
        categoricals: list[pd.Categorical],
        targets: np.ndarray,
        counts: np.ndarray,
    ) -> np.ndarray:
        """Fit to `targets` (n_samples, n_outputs), weighted by `counts`, and encode the training rows."""
        self.category_encodings = [list_categories(column, counts) for column in categoricals]
        sizes = [len(encoding.categories) for encoding in self.category_encodings]
        max_indicators = self._get_max_indicators(sizes, counts.sum(), targets.shape[1])
        width = sum(1 + (size if size <= max_indicators else targets.shape[1]) for size in sizes)
        limits.check_matrix_size(len(counts), X_numeric.shape[1] + width, "encoded columns")
        self.fill_values, self.missing_indicator_columns = fit_imputation(X_numeric, counts)
        incomplete = X_numeric[:, self.missing_indicator_columns][counts > 0]
        self.extreme_fill_values = np.array([np.nanmin(incomplete, axis=0), np.nanmax(incomplete, axis=0)])
        self._fit_compression(X_numeric if self.derives_columns else X_numeric[:, :0], counts)
        self.code_encodings: list[CategoryEncoding] = []
        self.pair_encodings: list[PairEncoding] = []
        columns, regressors = self._get_codes(categoricals), self._encode_numbers(X_numeric)
        if columns:
            statistics = TargetStatistics(np.hstack(regressors), columns, targets, counts)
            regressors += [
                self._fit_column(index, column, statistics, counts, max_indicators)
                for index, column in enumerate(columns)
            ]
            pairs = statistics.select_pairs(regressors) if self.derives_columns else []
            regressors += [self._fit_pair(*pair, columns, statistics, counts) for pair in pairs]
        return self._stack(X_numeric, regressors, columns)

    def transform(self, X_numeric: np.ndarray, categoricals: list[pd.Categorical]) -> np.ndarray:
        """Return the encoded matrix of new rows."""
        columns = self._get_codes(categoricals)
        regressors = [
            *self._encode_numbers(X_numeric),
            *(
                e.table.take(column.codes, axis=0)
                for e, column in zip(self.category_encodings, columns, strict=True)
            ),
            *(pair.table.take(pair.get_indices(columns), axis=0) for pair in self.pair_encodings),
        ]
        return self._stack(X_numeric, regressors, columns)

    def describe_splits(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Return the encoded columns that splits may use, their numbers of codes or 0, and of regressors."""
        is_split = np.ones(len(self.fill_values), bool)
        is_split[self.missing_indicator_columns] = False
        flags = [
            *is_split,
            *[True] * len(self.missing_indicator_columns),
            *[False] * len(self.compressed_columns),
        ]
        for effects, codes in zip(self.category_encodings, self.code_encodings, strict=True):
            # Subsets of the codes cover all splits of a small column.
            flags += [
                not codes.table.size or len(codes.categories) > MAX_SMALL_CATEGORIES
            ] * effects.table.shape[1]
        flags += [True] * sum(pair.table.shape[1] for pair in self.pair_encodings)
        code_counts = [int(codes.table.max()) + 1 for codes in self.code_encodings if codes.table.size]
        features = np.flatnonzero(flags + [True] * (self.extreme_fill_values.size + len(code_counts)))
        n_codes = np.array([0] * (len(features) - len(code_counts)) + code_counts, np.int64)
        return features, n_codes, max(len(flags), 1)

    def _get_max_indicators(self, sizes: list[int], n_samples: float, n_outputs: int) -> int:
        n_values = n_samples * sum(size for size in sizes if size <= MAX_SMALL_CATEGORIES)
        if not self.derives_columns and n_values <= _MAX_INDICATOR_VALUES:
            return MAX_SMALL_CATEGORIES
        return min(max(MAX_INDICATORS, n_outputs), MAX_SMALL_CATEGORIES)

    def _get_codes(self, categoricals: list[pd.Categorical]) -> list[CategoryCodes]:
        return [
            CategoryCodes(encoding.get_indices(column), len(encoding.categories) + 2)
            for encoding, column in zip(self.category_encodings, categoricals, strict=True)
        ]

    def _fit_compression(self, X_numeric: np.ndarray, counts: np.ndarray) -> None:
        parameters = {}
        for index, column in enumerate(X_numeric.T):
            is_present = ~np.isnan(column) & (counts > 0)
            values, weight = column[is_present], counts[is_present]
            deviations = np.abs(values - self.fill_values[index])
            if weight @ deviations >= _MAX_HEAVY_TAILED_RATIO * np.sqrt(
                weight.sum() * (weight @ deviations**2)
            ):
                continue
            median = compute_weighted_quantile(values, weight, 0.5)
            is_other = values != median
            deviations = np.abs(values[is_other] - median)
            if len(deviations) and deviations.max() > 3 * deviations.min():
                parameters[index] = median, compute_weighted_quantile(deviations, weight[is_other], 0.5)
        self.compressed_columns = np.array(list(parameters), np.intp)
        self.compression = np.reshape(list(parameters.values()), (-1, 2)).T

    def _fit_column(
        self,
        index: int,
        column: CategoryCodes,
        statistics: TargetStatistics,
        counts: np.ndarray,
        max_indicators: int,
    ) -> np.ndarray:
        """Store the encodings of categorical column `index`, and return its training regressors."""
        categories, sizes = (
            self.category_encodings[index].categories,
            np.bincount(column.codes, counts, column.n_codes),
        )
        by_size = np.argsort(-np.round(sizes, 6), kind="stable")[: np.count_nonzero(sizes)]
        n_observed = len(by_size)
        is_small = len(categories) <= MAX_SMALL_CATEGORIES
        if not is_small:
            by_size = by_size[sizes[by_size] >= MIN_SPLIT_CATEGORY_COUNT][:MAX_SPLIT_CATEGORIES]
        # In a small column an unseen category counts as the most frequent; in a large one, as a rare one.
        split_codes = np.full((column.n_codes, 1), 0.0 if is_small else len(by_size))
        split_codes[by_size, 0] = np.arange(len(by_size))
        if len(categories) <= max_indicators:
            table = (split_codes == np.arange(n_observed <= 2, n_observed)).astype(np.float64)
            values = table.take(column.codes, axis=0)
        elif is_small:
            table = statistics.compute_means(column)
            table[sizes == 0] = table[by_size[0]]
            all_sizes = [len(encoding.categories) for encoding in self.category_encodings]
            n_means = sum(size for size in all_sizes if max_indicators < size <= MAX_SMALL_CATEGORIES)
            if counts.sum() >= _MIN_SAMPLES_PER_MEAN * n_means:
                values = table.take(column.codes, axis=0)
            else:
                values = statistics.compute_training_means(column, table)
        else:
            table, values = self._encode_large_column(column, statistics, sizes)
        self.category_encodings[index] = CategoryEncoding(categories, table)
        has_codes = n_observed > 2 and len(by_size) > 0
        self.code_encodings.append(CategoryEncoding(categories, split_codes[:, : int(has_codes)]))
        return values

    def _fit_pair(
        self,
        first: int,
        second: int,
        columns: list[CategoryCodes],
        statistics: TargetStatistics,
        counts: np.ndarray,
    ) -> np.ndarray:
        """Store the encoding of a pair of categorical columns, and return its training regressors."""
        codes, keys = pd.factorize(combine_codes(columns[first], columns[second]))
        column = CategoryCodes(codes, len(keys) + 1)
        table, values = self._encode_large_column(
            column, statistics, np.bincount(codes, counts, column.n_codes)
        )
        self.pair_encodings.append(PairEncoding(first, second, keys, table))
        return values

    def _encode_large_column(
        self, column: CategoryCodes, statistics: TargetStatistics, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the table of mean targets and log-frequencies, and the training rows' values."""
        table = statistics.compute_means(column)
        values = statistics.compute_training_means(column, table)
        if not self.derives_columns:
            return table, values
        frequencies = np.log(np.maximum(np.round(sizes, 6), 1.0))
        return np.column_stack([table, frequencies]), np.column_stack([values, frequencies[column.codes]])

    def _encode_numbers(self, X_numeric: np.ndarray) -> list[np.ndarray]:
        is_missing = np.isnan(X_numeric)
        imputed = np.where(is_missing, self.fill_values, X_numeric) if is_missing.any() else X_numeric
        blocks = [imputed, is_missing[:, self.missing_indicator_columns]]
        if len(self.compressed_columns):
            with np.errstate(over="ignore"):  # The trees clip an infinite value.
                scaled = (imputed[:, self.compressed_columns] - self.compression[0]) / self.compression[1]
            blocks.append(np.copysign(np.log(1.0 + np.abs(scaled)), scaled))
        return blocks

    def _stack(
        self, X_numeric: np.ndarray, regressors: list[np.ndarray], columns: list[CategoryCodes]
    ) -> np.ndarray:
        blocks = list(regressors)
        if len(self.missing_indicator_columns):
            incomplete = X_numeric[:, self.missing_indicator_columns]
            blocks += [
                np.where(np.isnan(incomplete), values, incomplete) for values in self.extreme_fill_values
            ]
        blocks += [
            e.table.take(column.codes, axis=0) for e, column in zip(self.code_encodings, columns, strict=True)
        ]
        blocks = [block for block in blocks if block.shape[1]] or [np.zeros((len(X_numeric), 1))]
        if len(blocks) == 1:
            return as_kernel_matrix(blocks[0])
        matrix = np.empty((len(X_numeric), sum(block.shape[1] for block in blocks)))
        for start in range(0, len(matrix), 2048):  # These rows stay in cache while all blocks are written.
            np.concatenate([block[start : start + 2048] for block in blocks], 1, matrix[start : start + 2048])
        return as_kernel_matrix(matrix)
