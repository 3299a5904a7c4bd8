"""Infers the type of each column, numeric (including dates) or categorical, and parses its values."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from leaffit.conversion.dates import convert_dates, convert_durations
from leaffit.conversion.numbers import find_symbols, is_number, parse_numbers, parse_plain_numbers, to_floats
from leaffit.conversion.spec import ColumnSpec, Kind
from leaffit.conversion.strings import find_missing
from leaffit.data.inference import case_variants, dates, numbers
from leaffit.data.inference.categories import DistinctValues, build_categorical, cast_to_string
from leaffit.data.inference.missing import MissingValues, get_missing_values
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.specs import build_category_spec
from leaffit.data.inference.table import Column, matches
from leaffit.errors import UserError
from leaffit.messages import format_values

ColumnValues: TypeAlias = np.ndarray | pd.Categorical

# A few values such as "2 doors" and "4 doors" are categories; more are measurements with a unit.
MAX_QUANTITY_CATEGORIES = 10
MAX_SAMPLED_VALUES = 20_000


class ColumnParser:
    """Parser of the columns of one table.

    Parameters
    ----------
    settings : ColumnSettings
        Overrides of the inferred types.
    columns : iterable of Column
        The columns that may be numeric, from which the decimal mark is inferred.

    Attributes
    ----------
    notes : list of str
        Messages on the values that were converted or read as missing.
    specs : dict of str to ColumnSpec
        How each column was parsed, so that a model can repeat it at prediction time.
    """

    def __init__(self, settings: ColumnSettings, columns: Iterable[Column]) -> None:
        self.notes: list[str] = []
        self.specs: dict[str, ColumnSpec] = {}
        self._settings = settings
        self._missing = MissingValues(settings, self.notes)
        string_columns = [column for column in columns if pa.types.is_string(column.type)]
        self._decimal = settings.decimal or numbers.infer_decimal_mark(string_columns)

    def infer_and_read(self, name: str, column: Column, categorical_setting: str) -> ColumnValues:
        """Read the column as numbers if possible, else as categories. Errors name `categorical_setting`."""
        values = self.read_numbers(
            name, column, categorical_setting, allow_codes=name not in self._settings.numeric
        )
        return self.read_categories(name, column) if values is None else values

    def read_numbers(
        self, name: str, column: Column, categorical_setting: str, allow_codes: bool
    ) -> np.ndarray | None:
        """Return the column's numbers or days, or None if it is categorical.

        With `allow_codes`, digit strings with leading zeros are categorical.
        """
        missing_values = (*self._missing.number_markers, "inf", "-inf")
        self.specs[name] = ColumnSpec(name, "number", decimal=self._decimal, missing_values=missing_values)
        is_numeric = name in self._settings.numeric
        if is_numeric and pa.types.is_dictionary(column.type):
            column = cast_to_string(name, column)
        arrow_type, values = column.type, None
        if pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type):
            self._record_time(name, "date", self._settings.date_format)
            return convert_dates(column.to_pandas(date_as_object=False), "days")
        if pa.types.is_duration(arrow_type):
            self._record_time(name, "duration", None)
            return convert_durations(column.to_pandas(), "days")
        if (
            pa.types.is_integer(arrow_type)
            or pa.types.is_floating(arrow_type)
            or pa.types.is_decimal(arrow_type)
        ):
            values = to_floats(column)
        elif pa.types.is_string(arrow_type) and not (allow_codes and self._is_code_column(name, column)):
            values = self._parse_plain_numbers(name, column)
            if values is None:
                values = self._parse_formatted_values(
                    name, DistinctValues.from_column(name, column), categorical_setting
                )
        if values is None and is_numeric:
            raise UserError(f"dataset.numeric names {name!r}, but that column holds no numbers.")
        return None if values is None else self._missing.replace_with_nan(name, values)

    def read_categories(self, name: str, column: Column, not_missing: tuple[str, ...] = ()) -> pd.Categorical:
        """Read the column as categories. `not_missing` lists default missing values that are categories."""
        is_string, is_categorical = pa.types.is_string(column.type), name in self._settings.nominal
        missing_values = get_missing_values(self._settings, not_missing) if is_string else ("",)
        distinct = DistinctValues.from_column(name, column)
        is_missing = find_missing(distinct.strings, missing_values)
        self._missing.add_note(name, distinct.strings.filter(is_missing))
        distinct = distinct.normalize()
        if is_string and not is_categorical:
            distinct = case_variants.merge_case_variants(
                name, distinct, is_missing, self.notes, name in self._settings.ignore_case
            )
        values = build_categorical(distinct, is_missing)
        self.specs[name] = build_category_spec(name, values, missing_values, is_case_sensitive=is_categorical)
        return values

    def _is_code_column(self, name: str, column: Column) -> bool:
        if not numbers.has_leading_zeros(column) or self._has_numeric_dates(name, column):
            return False
        if not (matches(column, r"^\s*\d+\s*$") | self._missing.find_in_numeric_column(column)).all():
            return False
        self.notes.append(
            f"Column {name!r} has leading zeros, read as categories; dataset.numeric overrides."
        )
        return True

    def _parse_plain_numbers(self, name: str, column: Column) -> np.ndarray | None:
        """Fast path for a column of unformatted numbers and missing values; None for any other."""
        if self._has_numeric_dates(name, column) or (
            self._decimal is None and numbers.has_point_or_comma(column)
        ):
            return None
        # A failing cast still scans the whole column, so try the first rows before the rest.
        head = column[: numbers.HEAD_ROW_COUNT]
        if parse_plain_numbers(head, self._decimal) is not None:
            if (values := parse_plain_numbers(column, self._decimal)) is not None:
                return values
        elif (
            parse_plain_numbers(head.filter(~self._missing.find_in_numeric_column(head)), self._decimal)
            is None
        ):
            return None
        is_missing = self._missing.find_in_numeric_column(column)
        present = None if is_missing.all() else parse_plain_numbers(column.filter(~is_missing), self._decimal)
        if present is None:
            return None
        self._missing.add_note(name, column.filter(is_missing))
        values = np.full(len(column), np.nan)
        values[~is_missing] = present
        return values

    def _parse_formatted_values(
        self, name: str, distinct: DistinctValues, categorical_setting: str
    ) -> np.ndarray | None:
        """Parse dates or formatted numbers; None if the column holds neither."""
        is_missing = self._missing.find_in_numeric_column(distinct.strings)
        present = distinct.strings.filter(~is_missing)
        if len(present) == 0:
            return None
        if dates.are_dotted_times(present, self._settings.date_format):
            self.notes.append(f"Column {name!r} holds times of day, read as categories.")
            return None
        values = np.full(len(distinct.strings), np.nan)
        counts = np.bincount(distinct.indices, minlength=len(values))[~is_missing]
        is_numeric = is_number(present, self._decimal or "point")
        might_be_dates = not is_numeric.all() or self._has_numeric_dates(name, present)
        if (
            might_be_dates
            and (parsed := dates.infer_and_parse(name, present, self._settings.date_format)) is not None
        ):
            values[~is_missing], date_format = parsed
            self._record_time(name, "date", date_format)
        elif is_numeric.all():
            values[~is_missing] = self._parse_formatted_numbers(name, present)
        elif _is_mostly_numeric(present, counts):
            invalid_values = format_values(present.filter(~is_numeric).to_pylist(), 3)
            first_row = np.isin(distinct.indices, np.flatnonzero(~is_missing)[~is_numeric]).argmax() + 1
            raise UserError(
                f"Column {name!r} holds numbers, but also {invalid_values} "
                f"(first in data row {first_row}). Correct them, list them in dataset.missing, check "
                f"dataset.decimal, or read the column as categories with {categorical_setting}."
            )
        else:
            if len(present) <= MAX_QUANTITY_CATEGORIES and numbers.is_quantity(present).all():
                self.notes.append(
                    f"Column {name!r} is read as categories: {format_values(present.to_pylist(), 3)}."
                )
            return None
        self._missing.add_note(name, distinct.strings.filter(is_missing))
        return values[distinct.indices]

    def _has_numeric_dates(self, name: str, strings: pa.Array | Column) -> bool:
        """Return whether most values fit a `date_format` that looks numeric, as 20240131 does."""
        if self._settings.date_format is None or name in self._settings.numeric:
            return False
        is_date = dates.match_numeric_dates(strings, self._settings.date_format)
        return bool(is_date.sum() > 0.5 * (~self._missing.find_in_numeric_column(strings)).sum())

    def _parse_formatted_numbers(self, name: str, strings: pa.Array) -> np.ndarray:
        # A point is the usual mark, but beside 987, 1.234 is as likely to be an integer.
        ambiguous_pattern = "," if matches(strings, r"\.").all() else "[.,]"
        if self._decimal is None and (is_ambiguous := matches(strings, ambiguous_pattern)).any():
            example = strings.filter(is_ambiguous)[0].as_py()
            raise UserError(
                f"In column {name!r}, the mark in {example!r} may be for decimals or thousands; "
                "set dataset.decimal=comma or dataset.decimal=point."
            )
        if symbols := find_symbols(strings):
            if len(symbols) > 1 or (symbols == ["%"] and not matches(strings, "%|^0$").all()):
                raise UserError(
                    f"Column {name!r} has {format_values(symbols)} in some "
                    "values and not in others; use one unit "
                    "throughout, or list the column in dataset.nominal or dataset.drop."
                )
            description = (
                "fractions, so 5% is 0.05" if symbols == ["%"] else f"numbers without the {symbols[0]}"
            )
            self.notes.append(f"Column {name!r} is read as {description}.")
            self.specs[name] = replace(self.specs[name], symbol=symbols[0])
        return parse_numbers(strings, self._decimal or "point")

    def _record_time(self, name: str, kind: Kind, date_format: str | None) -> None:
        origin = " since 1970-01-01" if kind == "date" else ""
        self.notes.append(f"Column {name!r} holds {kind}s, read as days{origin}.")
        self.specs[name] = replace(self.specs[name], kind=kind, unit="days", date_format=date_format)


def _is_mostly_numeric(strings: pa.Array, counts: np.ndarray) -> bool:
    """Return whether most rows, or most distinct values, are numbers in some notation."""
    if len(strings) > MAX_SAMPLED_VALUES:
        most_frequent_indices = np.argpartition(counts, -MAX_SAMPLED_VALUES)[-MAX_SAMPLED_VALUES:]
        strings, counts = strings.take(most_frequent_indices), counts[most_frequent_indices]
    is_number = numbers.is_number_in_any_locale(strings)
    if is_number.mean() > 0.5 or np.average(is_number, weights=counts) > 0.5:
        return True
    return len(strings) > MAX_QUANTITY_CATEGORIES and numbers.is_quantity(strings).mean() > 0.5
