"""Expands blocks into runs, and runs into jobs with keys. Nothing is fitted here."""

import hashlib
import logging
import math
from dataclasses import replace
from typing import Any

import numpy as np

from leaffit import evaluation
from leaffit.data.dataset import Dataset, Split
from leaffit.errors import UserError
from leaffit.evaluation.config_paths import expand_grid, flatten_config, list_targets
from leaffit.evaluation.constraints import has_groups_and_time
from leaffit.evaluation.job import EstimatorSpec
from leaffit.evaluation.metric_registry import get_metric_spec, list_metric_names
from leaffit.evaluation.protocol import CrossValidationConfig, make_inner_splits
from leaffit.runner.config.block import ExperimentBlock
from leaffit.runner.config.dataset import DatasetConfig
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.repository import resolve_interpolations
from leaffit.runner.config.request import Request
from leaffit.runner.planning.dependencies import find_dependencies
from leaffit.runner.planning.plan import (
    Plan,
    PlannedSearch,
    Run,
    compute_data_key,
    get_column_count,
    get_splits,
    list_dataset_notes,
)
from leaffit.runner.planning.source_hash import (
    compute_source_fingerprint,
    fingerprint_modules,
    get_install_command,
)
from leaffit.store.files import hash_json
from leaffit.store.layout import ResultLocation
from leaffit.store.setting_format import shorten_setting_names

log = logging.getLogger(__name__)
# Named, not imported, because they load scikit-learn. A name that is not a module raises.
_EVALUATION_MODULES = (f"{evaluation.__name__}.evaluate", f"{evaluation.__name__}.pooling")
_KeyedSplits = tuple[list[Split], list[str]]


class Planner:
    """Expands blocks into runs, caching data sets and splits across them."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._evaluation_code = fingerprint_modules(_EVALUATION_MODULES)
        self._datasets: dict[str, list[Dataset]] = {}
        self._splits: dict[tuple[Dataset, CrossValidationConfig, int | None], _KeyedSplits] = {}
        self._logged_notes: set[str] = set()

    def drop_unavailable_methods(
        self, block: ExperimentBlock, plan: Plan, skip_extras: bool = False
    ) -> ExperimentBlock:
        """Drop the methods whose library is missing, or raise UserError.

        The demo suite drops any such method. `skip_extras` drops those that an extra of leaffit installs,
        unless the command line names them.
        """
        setting_count = math.prod(map(len, block.grid.values())) * len(block.methods) * len(block.datasets)
        self.check_setting_count(setting_count)
        for method in block.methods:
            for package in compute_source_fingerprint(
                tuple(list_targets(method.parameters))
            ).missing_packages[:1]:
                install_command = get_install_command(package)
                hint = install_command or "install it, or put its directory on PYTHONPATH"
                reason = f"needs {package}, which is not installed: {hint}"
                is_selected = method.config_name in self.request.get_group_choices("method")
                is_optional = skip_extras and install_command and not is_selected
                if (
                    not (self.request.root_config.suite.demo or is_optional)
                    or ResultLocation.from_directory(plan.result_directory).is_adhoc
                ):
                    raise UserError(f"method {method.name} {reason}")
                if method.name not in plan.skipped_methods:
                    log.warning("%s: skipping %s, which %s", plan.name, method.name, reason)
                plan.skipped_methods[method.name] = reason
        return replace(
            block, methods=[method for method in block.methods if method.name not in plan.skipped_methods]
        )

    def is_compatible(self, block: ExperimentBlock) -> bool:
        """Whether the block's protocol and at least one method are compatible with its first data set."""
        from leaffit.evaluation.compatibility import find_incompatibility
        from leaffit.evaluation.estimators import build_estimator

        dataset = self._load_datasets(block.datasets[0])[0]
        if _select_group_values("dataset", block.grid) or (
            block.protocol["kind"] == "given" and not dataset.splits
        ):
            return False
        return any(
            not find_incompatibility(
                build_estimator(_resolve_method(method, dataset)[0], 0), dataset, method.encode
            )
            for method in block.methods
            if not compute_source_fingerprint(tuple(list_targets(method.parameters))).missing_packages
        )

    def check_setting_count(self, setting_count: int) -> None:
        if setting_count > (max_settings := self.request.root_config.sweep.max_settings):
            raise UserError(
                f"{setting_count:,} settings are more than the limit of {max_settings:,}; "
                "use search=random or search=tpe, or raise sweep.max_settings"
            )

    def expand_block(self, block: ExperimentBlock) -> list[Run]:
        """Return one run per data set, grid point and method."""
        return [
            self._make_run(block, dataset, source, method, point)
            for config in block.datasets
            for point in expand_grid(block.grid)
            for source in [config.apply_overrides(_select_group_values("dataset", point))]
            for dataset in self._load_datasets(source)
            for method in block.methods
        ]

    def plan_trial(
        self, search: PlannedSearch, setting: dict[str, Any], outer_index: int | None = None
    ) -> Run:
        """Return the run of one `setting` of `search`.

        With `outer_index`, its splits are the inner folds of the training rows of that split.
        """
        block = search.block
        (condition,), (config,), (method,) = expand_grid(block.grid), block.datasets, block.methods
        source = config.apply_overrides(_select_group_values("dataset", condition))
        dataset = self._load_datasets(source)[search.dataset_index]
        point = condition | {f"method.{name}": value for name, value in setting.items()}
        return self._make_run(block, dataset, source, method, point, outer_index)

    def _make_run(
        self,
        block: ExperimentBlock,
        dataset: Dataset,
        source: DatasetConfig,
        method: MethodConfig,
        point: dict[str, Any],
        outer_index: int | None = None,
    ) -> Run:
        protocol = CrossValidationConfig(
            **block.protocol | _select_group_values("protocol", point)
        ).resolve_kind(dataset)
        _check_metric_task(protocol, dataset)
        splits, split_keys = self._get_keyed_splits(dataset, protocol, outer_index)
        configured_method = method.apply_overrides(_select_group_values("method", point))
        estimator, tune = _resolve_method(configured_method, dataset)
        if tune and (protocol.kind == "time" or has_groups_and_time(dataset)):
            for split in splits:  # Impossible inner splits raise here, before any fit.
                make_inner_splits(dataset, split, protocol)
        estimator_spec = EstimatorSpec(estimator, tune, configured_method.encode, block.staged, block.probes)
        user_metrics = [protocol.metric] if isinstance(protocol.metric, dict) else []
        dependencies = find_dependencies([estimator, tune, block.probes, user_metrics], self._evaluation_code)
        tuning_options = (protocol.inner_folds, protocol.metric, protocol.kind == "time") if tune else None
        # The hash sorts dictionary keys, but their order breaks ties in tuning.
        run_digest = hash_json(
            vars(estimator_spec),
            list(tune),
            dependencies.digest,
            tuning_options,
            block.alone,
            user_metrics,
        )
        values = dict(zip(shorten_setting_names(list(point)), point.values(), strict=True)) | block.tag
        keys = [hash_json(run_digest, split_key) for split_key in split_keys]
        return Run(
            dataset,
            source.to_dict(),
            method,
            values,
            estimator_spec,
            protocol,
            splits,
            keys,
            dependencies,
            block.alone,
        )

    def _load_datasets(self, config: DatasetConfig) -> list[Dataset]:
        key = hash_json(config.to_dict())
        if key not in self._datasets:
            self._datasets[key] = config.load_datasets()
        return self._datasets[key]

    def _get_keyed_splits(
        self, dataset: Dataset, protocol: CrossValidationConfig, outer_index: int | None
    ) -> _KeyedSplits:
        cache_key = dataset, protocol, outer_index
        if cache_key not in self._splits:
            splits = get_splits(dataset, protocol)
            if outer_index is not None:
                splits = make_inner_splits(dataset, splits[outer_index], protocol)
            keys = [
                hash_json(compute_data_key(dataset), protocol.seed + split.repeat, _hash_split_indices(split))
                for split in splits
            ]
            self._splits[cache_key] = splits, keys
            for note in (f"{dataset.name}: {note}" for note in list_dataset_notes(dataset, protocol)):
                if note not in self._logged_notes:
                    self._logged_notes.add(note)
                    log.info("%s", note)
        return self._splits[cache_key]


def _resolve_method(method: MethodConfig, dataset: Dataset) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the estimator config and tuning grid with their `${data.*}` interpolations resolved."""
    class_count_paths = [
        path for path, value in flatten_config(method.parameters).items() if value == "${data.classes}"
    ]
    if class_count_paths and not dataset.labels:
        name = class_count_paths[0].rpartition(".")[2]
        raise UserError(f"{method.name} counts the classes and {dataset.name} has none; set method.{name}")
    data = {"rows": len(dataset.y), "columns": get_column_count(dataset), "classes": len(dataset.labels)}
    return resolve_interpolations("method", method.parameters, data=data), resolve_interpolations(
        "tune", method.tune, data=data
    )


def _select_group_values(group: str, point: dict[str, Any]) -> dict[str, Any]:
    return {key.partition(".")[2]: value for key, value in point.items() if key.startswith(f"{group}.")}


def _hash_split_indices(split: Split) -> str:
    index_bytes = (np.asarray(indices, dtype="<i8").tobytes() for indices in (split.train, split.test))
    return hashlib.sha256(b"|".join(index_bytes)).hexdigest()


def _check_metric_task(protocol: CrossValidationConfig, dataset: Dataset) -> None:
    """Reject a metric of another task while planning, because no worker validates a fully cached run."""
    if protocol.metric and {dataset.task, "clustering"}.isdisjoint(
        (spec := get_metric_spec(protocol.metric)).tasks
    ):
        raise UserError(
            f"{dataset.name} is a {dataset.task} task, which gives no {spec.name}; "
            f"set protocol.metric to one of {', '.join(list_metric_names(dataset.task))}"
        )
