"""The fitted description of one input column."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "boolean", "date", "duration", "category", "text"]
TimeUnit = Literal["seconds", "days"]
Matching = Literal["exact", "normalized", "ignore_case"]


@dataclass(frozen=True)
class ColumnSpec:
    """How the values of one column become a model input. Holds plain data only, so that it can be stored.

    Attributes
    ----------
    name : str
        Column name.
    kind : {"number", "boolean", "date", "duration", "category", "text"}
        The first four convert to float64.
    unit : {"seconds", "days"}, default="seconds"
        Unit of a duration, or of a date counted from 1970-01-01 UTC.
    decimal : {"point", "comma"} or None, default=None
        Decimal mark of numbers given as strings. None accepts a point and rejects any comma.
    symbol : str, default=""
        The currency or percent sign that numbers given as strings may have.
    date_format : str or None, default=None
        strptime format of dates given as strings. ISO 8601 is always accepted.
    missing_values : tuple of str, default=()
        Lowercase strings that mean a missing value. In a number column, "-999" also matches -999.0.
    categories : tuple of str, default=()
        The categories seen in training.
    matching : {"exact", "normalized", "ignore_case"}, default="exact"
        How a value is matched to `categories`. "normalized" ignores padding, Unicode composition and
        the dtype of numbers and booleans. "ignore_case" also ignores the letter case of words.
    null_category : str or None, default=None
        The category that a null stands for, because `pandas.read_csv` parses its name as NaN.

    Examples
    --------
    >>> ColumnSpec("sold", "date", unit="days", date_format="%d/%m/%Y").unit
    'days'
    """

    name: str
    kind: Kind
    unit: TimeUnit = "seconds"
    decimal: str | None = None
    symbol: str = ""
    date_format: str | None = None
    missing_values: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    matching: Matching = "exact"
    null_category: str | None = None
