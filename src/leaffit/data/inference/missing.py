"""The strings and numeric codes that denote a missing value."""

import numpy as np
import pyarrow as pa

from leaffit.conversion.numbers import find_missing_codes
from leaffit.conversion.strings import find_missing
from leaffit.data.inference.settings import ColumnSettings
from leaffit.data.inference.table import Column
from leaffit.messages import format_count, format_values

DEFAULT_NA_VALUES = ("", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "\\n", "н/д")
# Among categories these can be real values: "none" is an answer and "-" a class.
NUMERIC_NA_VALUES = (
    *DEFAULT_NA_VALUES,
    *("none", "nil", "missing", "n.a.", "nat", "-", "--", "–", "—", "."),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
# These can also name a class or a group: NA is North America, and "null" a hypothesis.
AMBIGUOUS_NA_VALUES = ("na", "n/a", "nan", "null", "н/д")


def get_missing_values(
    settings: ColumnSettings, excluded: tuple[str, ...] = (), defaults: tuple[str, ...] = DEFAULT_NA_VALUES
) -> tuple[str, ...]:
    """Return `defaults` without `excluded`, adjusted by dataset.missing and dataset.not_missing."""
    values = set(defaults) - {*excluded, *(text.lower() for text in settings.not_missing)}
    return tuple(sorted(values | {text.lower() for text in settings.missing}))


class MissingValues:
    """Finds missing values, and appends to `notes` which markers were read as missing."""

    def __init__(self, settings: ColumnSettings, notes: list[str]) -> None:
        self._settings = settings
        self._notes = notes
        self.number_markers = get_missing_values(settings, defaults=NUMERIC_NA_VALUES)

    def find_in_numeric_column(self, strings: pa.Array | Column) -> np.ndarray:
        """Return a mask of the strings that denote a missing number."""
        return find_missing(strings, self.number_markers)

    def add_note(self, name: str, missing_strings: pa.Array | Column) -> None:
        """Note the non-empty markers in `missing_strings`."""
        if markers := sorted(filter(None, missing_strings.unique().to_pylist())):
            self._notes.append(f"Column {name!r}: read {format_values(markers)} as missing.")

    def replace_with_nan(self, name: str, values: np.ndarray) -> np.ndarray:
        """Return a copy with NaN for infinities and for the codes in dataset.missing, such as -999."""
        # One bit pattern for zero and one for NaN, since the fingerprint hashes bits.
        values = values + 0.0
        is_usable = np.isfinite(values) & ~find_missing_codes(values, self._settings.missing)
        unusable = values[rows := np.flatnonzero(~is_usable)]
        if len(replaced := unusable[~np.isnan(unusable)]):
            markers = format_values([f"{value:g}" for value in np.unique(replaced)])
            self._notes.append(
                f"Column {name!r}: read {markers} as missing in {format_count(len(replaced), 'row')}."
            )
        values[rows] = np.nan
        return values
