"""The ``key=value`` settings of `leaffit predict`, parsed without Hydra."""

import csv
import re
from collections.abc import Collection

from leaffit.errors import UserError
from leaffit.messages import make_unknown_name_error

PREDICT_SETTINGS = {
    "model_path": "a file written by `leaffit fit`",
    "input_path": "the rows to predict, in any format that dataset=file reads",
    "predictions_path": "the .csv or .parquet file to write",
    "id_columns": "input columns to copy to the output, as in [id,date]",
    "trusted": "types of other libraries that the model may load; `leaffit fit` prints them",
    **{
        f"dataset.{name}": "as for dataset=file; by default that of the training file"
        for name in ("encoding", "delimiter", "quotes", "header", "row_names", "decimal", "date_format")
    },
    "dataset.missing": "more spellings of a missing value, besides those of the training file",
    **{f"dataset.{name}": "as for dataset=file" for name in ("sheet", "member", "skip", "skip_footer")},
}
_KEYWORDS = {"true": True, "false": False, "null": None}


def parse_settings(arguments: list[str], keys: Collection[str]) -> dict[str, str]:
    """Split each of `arguments` at its first equals sign, refusing unknown and conflicting keys."""
    settings: dict[str, str] = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals:
            raise UserError(
                f"cannot read {argument!r}; settings look like key=value, and --help lists the keys"
            )
        if key not in keys:
            qualified_keys = [name for name in keys if name.endswith(f".{key}")]
            similar_keys = ["input_path"] if key in ("dataset", "dataset.path") else qualified_keys
            raise make_unknown_name_error("option", key, similar_keys or keys)
        if settings.setdefault(key, value) != value:
            raise UserError(f"{key}={settings[key]} conflicts with {argument}; give one of them")
    return settings


def format_trusted_argument(type_names: list[str]) -> str:
    """Return the argument of `leaffit predict` that trusts `type_names`."""
    return f"trusted={','.join(type_names)}"


def parse_string(text: str) -> str:
    """Remove the quotes that Hydra's grammar needs around some values."""
    match = re.fullmatch(r"""(['"])(.*)\1""", text)
    return match[2] if match else text


def parse_scalar(text: str) -> str | int | bool | None:
    """Parse true, false, null or an integer; any other `text` is a string."""
    if text.lower() in _KEYWORDS:
        return _KEYWORDS[text.lower()]
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]*", text) else parse_string(text)


def parse_list(text: str) -> list[str]:
    """Parse ``[a,b]``, ``a,b`` or ``a``. An item that contains a comma needs quotes."""
    content = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    quote = '"' if re.search(r'(^|,) *"', content) else "'"
    return [item.strip() for item in next(csv.reader([content], quotechar=quote, skipinitialspace=True))]
