"""A data set's config, and how overrides change it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from leaffit.data.dataset import Dataset
from leaffit.errors import UserError
from leaffit.evaluation.config_paths import set_config_values
from leaffit.evaluation.instantiate import instantiate_config
from leaffit.runner.config.repository import resolve_interpolations
from leaffit.runner.config.validation import check_arguments


class DatasetLoadError(UserError):
    """A loader could not find, download or parse its data."""


@dataclass(frozen=True)
class DatasetConfig:
    """One option of ``conf/dataset/``.

    Attributes
    ----------
    name : str
        The option's name.
    arguments : dict
        The loader's ``_target_`` and its keyword arguments.
    display_name : str or None
        Replaces the name that the loader gives to the data set.
    """

    name: str
    arguments: dict[str, Any]
    display_name: str | None = None

    @property
    def short_name(self) -> str:
        """The stem of the file that is read, or else `name`."""
        return Path(str(path)).stem if (path := self.arguments.get("path")) else self.name

    @property
    def expected_name(self) -> str:
        """The name of the data set in results, as far as it is known without loading it."""
        return str(self.display_name or self.arguments.get("name") or self.short_name)

    def apply_overrides(self, values: Mapping[str, Any]) -> "DatasetConfig":
        """Return a copy with `values` set in `arguments`."""
        return replace(self, arguments=set_config_values(self.arguments, values)) if values else self

    def to_dict(self) -> dict[str, Any]:
        """Return the form that a manifest stores as a data set's `source`."""
        display_name = {"shown_as": self.display_name} if self.display_name else {}
        return self.arguments | display_name | {"config": self.name}

    def load_datasets(self) -> list[Dataset]:
        """Call the loader, which returns one data set or several."""
        arguments = resolve_interpolations("dataset", self.arguments)
        if "_target_" not in arguments:
            raise UserError("a data set's config needs a _target_, the function that loads it")
        context = f"data set {arguments.get('name') or arguments['_target_']}"
        check_arguments(arguments, context)
        try:
            loaded = instantiate_config(arguments)
        except UserError as error:
            raise DatasetLoadError(str(error)) from error
        except OSError as error:
            raise DatasetLoadError(f"cannot load {context}: {error}") from error
        except (TypeError, ValueError) as error:
            raise UserError(f"cannot load {context}: {error}; check its arguments") from error
        datasets = [loaded] if isinstance(loaded, Dataset) else list(loaded)
        return [replace(item, name=self.display_name) if self.display_name else item for item in datasets]
