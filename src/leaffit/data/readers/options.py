"""The validated `dataset.*` settings that control how a file is read."""

from dataclasses import dataclass, field, fields

from leaffit.data.inference.grid import GridLayout
from leaffit.data.inference.settings import ColumnSettings
from leaffit.errors import UserError


def check_setting_type(setting: str, value: object, types: tuple[type, ...], expected: str) -> None:
    """Raise UserError unless `value` is one of `types`. A boolean does not count as an integer."""
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        raise UserError(f"dataset.{setting} must be {expected}; got {value!r}.")


@dataclass(frozen=True)
class ReadOptions:
    """The file settings of `leaffit.data.files.load`, which documents them, and the column settings.

    `inputs` holds a model's input names if the file is read for prediction, and so needs no target.
    """

    encoding: str = "utf-8"
    delimiter: str | None = None
    quotes: bool | None = None
    sheet: str | int | None = None
    skip: int | None = None
    skip_footer: int | None = None
    header: bool = True
    row_names: bool | None = None
    columns: ColumnSettings = field(default_factory=ColumnSettings)
    inputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        null = type(None)
        check_setting_type("encoding", self.encoding, (str,), "a name such as utf-8 or cp1252")
        check_setting_type("delimiter", self.delimiter, (str, null), "a name such as tab, or a character")
        check_setting_type("header", self.header, (bool,), "true or false")
        check_setting_type("quotes", self.quotes, (bool, null), "true, false or null")
        check_setting_type("row_names", self.row_names, (bool, null), "true, false or null")
        if self.row_names and not self.header:
            raise UserError(
                "dataset.row_names=true needs a header; with header=false, set dataset.drop=column1."
            )
        # Hydra parses a name such as 2024 as an integer.
        check_setting_type("sheet", self.sheet, (str, int, null), "a name, quoted if it reads as a number")
        for setting in ("skip", "skip_footer"):
            row_count = getattr(self, setting)
            check_setting_type(setting, row_count, (int, null), "a row count")
            if row_count is not None and row_count < 0:
                raise UserError(f"dataset.{setting} must be at least 0; got {row_count}.")

    def list_overridden_settings(self) -> list[str]:
        """Return the names of the file settings that differ from their defaults."""
        settings = [setting for setting in fields(self) if setting.name not in ("columns", "inputs")]
        return [setting.name for setting in settings if getattr(self, setting.name) != setting.default]

    @property
    def layout(self) -> GridLayout:
        """The settings that locate the table in a grid of text cells."""
        return GridLayout(
            target=self.columns.target,
            skip=self.skip,
            skip_footer=self.skip_footer,
            header=self.header,
            row_names=bool(self.row_names),
            allow_empty_target=bool(self.columns.label_separator or self.inputs),
            inputs=self.inputs,
        )
