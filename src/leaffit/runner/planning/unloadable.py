"""Removes the data sets that cannot be loaded from a block, so that the other jobs still run."""

import logging
from dataclasses import replace

from leaffit.runner.config.block import ExperimentBlock
from leaffit.runner.config.dataset import DatasetConfig, DatasetLoadError
from leaffit.runner.planning.plan import Plan
from leaffit.runner.planning.planner import Planner
from leaffit.store.files import hash_json

log = logging.getLogger(__name__)


class DatasetFilter:
    """Loads data sets through `planner`, and tries one that fails only once."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._errors: dict[str, DatasetLoadError] = {}
        self._has_loaded_any = False

    def drop_unloadable(self, block: ExperimentBlock, plan: Plan) -> ExperimentBlock:
        """Return `block` without the data sets that fail to load, which `plan.skipped_datasets` records."""
        datasets = []
        for config in block.datasets if block.methods else ():
            if error := self._load_dataset(block, config):
                plan.skipped_datasets[config.expected_name] = str(error)
            else:
                datasets.append(config)
        return replace(block, datasets=datasets)

    def report_errors(self) -> None:
        """Log the failures before any fit, or raise the first if no data set was loaded."""
        for error in self._errors.values():
            if not self._has_loaded_any:
                raise error
            log.error("Skipping the jobs of a data set: %s", error)

    def _load_dataset(self, block: ExperimentBlock, config: DatasetConfig) -> DatasetLoadError | None:
        key = hash_json(
            config.to_dict(), {key: block.grid[key] for key in block.grid if key.startswith("dataset.")}
        )
        if key not in self._errors:
            try:  # Without methods, this only fills the planner's cache of data sets.
                self._planner.expand_block(replace(block, methods=[], datasets=[config]))
                self._has_loaded_any = True
            except DatasetLoadError as error:
                self._errors[key] = error
        return self._errors.get(key)
