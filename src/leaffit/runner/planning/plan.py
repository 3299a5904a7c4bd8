"""Planned runs, grouped by result directory."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from leaffit.data.dataset import Dataset, Split
from leaffit.errors import UserError
from leaffit.evaluation.job import EstimatorSpec, Job, Score
from leaffit.evaluation.protocol import CrossValidationConfig, make_splits
from leaffit.runner.config.block import ExperimentBlock
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.planning.dependencies import JobDependencies
from leaffit.runner.planning.source_hash import SourceFingerprint
from leaffit.runner.planning.split_notes import describe_splits
from leaffit.store.committed import CommittedResults
from leaffit.store.files import hash_json
from leaffit.store.setting_format import format_setting


@dataclass(frozen=True, eq=False)
class Run:
    """One method on one data set at one setting: a job for each split.

    The nested run of a search has a setting per split, and `fold_selections` holds their jobs.
    """

    dataset: Dataset
    dataset_config: dict[str, Any]
    method: MethodConfig
    setting_values: dict[str, Any]
    estimator_spec: EstimatorSpec
    protocol: CrossValidationConfig
    splits: list[Split]
    job_keys: list[str]
    dependencies: JobDependencies
    is_exclusive: bool
    fold_selections: tuple["FoldSelection", ...] = ()

    @property
    def source_fingerprint(self) -> SourceFingerprint:
        return self.dependencies.method_code

    @property
    def setting(self) -> str:
        return format_setting(self.setting_values)

    @property
    def names(self) -> tuple[str, str, str]:
        return self.dataset.name, self.method.name, self.setting

    @property
    def key(self) -> str:
        """A digest of the job keys, which the manifest stores."""
        return hash_json(self.job_keys)[:16]

    def make_job(self, split: Split) -> Job:
        return Job(self.estimator_spec, compute_data_key(self.dataset), self.protocol, split)

    def select_splits(self, start: int, stop: int) -> "Run":
        """Return a copy with only the splits from index `start` up to `stop`."""
        return replace(self, splits=self.splits[start:stop], job_keys=self.job_keys[start:stop])


@dataclass(frozen=True)
class FoldSelection:
    """The setting that a search selected inside one training fold.

    Attributes
    ----------
    run : Run
        That setting on that one split.
    tuning_scores : list of Score
        The selected values and the search's CPU time, which are added to the job's scores.
    """

    run: Run
    tuning_scores: list[Score]


@dataclass(frozen=True)
class PlannedSearch:
    """A search for one method on one data set and condition. Its trials depend on earlier scores.

    Attributes
    ----------
    block : ExperimentBlock
        A block of one method, one data set config and one grid point.
    dataset_index : int
        Index of the data set among those that the config loads.
    """

    block: ExperimentBlock
    dataset_index: int


@dataclass
class Plan:
    """The runs of one result directory.

    Attributes
    ----------
    skipped_methods, skipped_datasets : dict of str to str
        Why each method without its library, and each data set that cannot be loaded, has no runs.
    searches : list of PlannedSearch
        Searches whose trials are added to `runs` as they are executed.
    pruned_runs : list of Run
        Trials that were stopped early, each with only the splits that ran. They are not in `runs`.
    trial_count : int or None
        Number of trials that each search finished; None without a search.
    """

    name: str
    title: str
    result_directory: Path
    report_script: Path | None = None
    skipped_methods: dict[str, str] = field(default_factory=dict)
    skipped_datasets: dict[str, str] = field(default_factory=dict)
    swept_parameters: list[str] = field(default_factory=list)
    searches: list[PlannedSearch] = field(default_factory=list)
    pruned_runs: list[Run] = field(default_factory=list)
    trial_count: int | None = None
    committed: CommittedResults | None = None  # The published results, if this is a paper experiment.
    _runs: dict[tuple[str, str, str], Run] = field(default_factory=dict)

    @property
    def runs(self) -> list[Run]:
        return list(self._runs.values())

    def add_runs(self, runs: list[Run]) -> None:
        for run in runs:
            if self._runs.setdefault(run.names, run).job_keys != run.job_keys:
                raise UserError(
                    f"{self.name} runs {run.method.name} on {run.dataset.name} twice in different ways; "
                    "give one of them another `name`, or its block a `tag`"
                )


@lru_cache(maxsize=64)
def compute_data_key(dataset: Dataset) -> str:
    """Hash the values and all else that an estimator sees: names, index, dtypes and category order."""
    table = pd.DataFrame(dataset.X)
    dtypes = [
        (dtype.categories.tolist(), dtype.ordered) if isinstance(dtype, pd.CategoricalDtype) else str(dtype)
        for dtype in table.dtypes
    ]
    index_digest = hashlib.sha256(pd.util.hash_pandas_object(table.index).to_numpy().tobytes()).hexdigest()
    return hash_json(
        dataset.fingerprint, list(table.columns), dataset.X.ndim, dtypes, index_digest, dataset.y.dtype
    )


@lru_cache(maxsize=64)
def get_splits(dataset: Dataset, protocol: CrossValidationConfig) -> list[Split]:
    """`make_splits`, cached so that planning and the notes share one result."""
    return make_splits(dataset, protocol)


@lru_cache(maxsize=1024)
def list_dataset_notes(dataset: Dataset, protocol: CrossValidationConfig) -> list[str]:
    """Return the loader's notes, followed by those on the splits."""
    return [*dataset.notes, *describe_splits(dataset, protocol, get_splits(dataset, protocol))]


def get_column_count(dataset: Dataset) -> int:
    return dataset.X.shape[1] if dataset.X.ndim == 2 else 1
