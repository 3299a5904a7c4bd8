"""Formats the command lines that rerun a result directory and each of its runs."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from leaffit.evaluation.config_paths import DELETE, flatten_config
from leaffit.evaluation.protocol import CrossValidationConfig
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.request import Request
from leaffit.runner.config.unused_overrides import UNUSED_PROTOCOL_OPTIONS
from leaffit.runner.planning.plan import Plan, Run
from leaffit.store.layout import PAPER_SUITE, ResultLocation
from leaffit.store.setting_format import format_override_value

_DATASET_METADATA = ("config", "shown_as")


class RerunCommands:
    """The commands of `plan`. They omit runtime options, such as `output=`, which change no score."""

    def __init__(self, plan: Plan, request: Request) -> None:
        self._plan, self._request = plan, request
        self._load_config = cache(request.config_repository.load_config)
        self._is_adhoc = ResultLocation.from_directory(plan.result_directory).is_adhoc

    def format_plan_command(self, *extra_overrides: str) -> str:
        """Return the command that writes the plan's result directory."""
        request = self._request
        suites = [f"suite={name}" for name in request.get_group_choices("suite") if name != PAPER_SUITE]
        selectors = [] if self._is_adhoc else [f"experiment={self._plan.name}", *suites]
        swept = {override.text for override in request.overrides if len(override.values) > 1}
        flags = ["-m"] if swept.intersection(request.score_overrides) else []
        overrides, search, trial_count = (
            request.score_overrides,
            request.root_config.search,
            self._plan.trial_count,
        )
        if search and trial_count not in (None, search.trials):  # search.timeout stopped the search.
            overrides = [text for text in overrides if not text.lstrip("+").startswith("search.trials=")]
            overrides.append(f"search.trials={trial_count}")
        return self._join_arguments([*flags, *selectors, *overrides, *extra_overrides])

    def format_run_command(self, run: Run) -> str:
        """Return the command for `run` alone, or for the smallest part of the plan that can be selected.

        An ad-hoc command cannot express probes, staged scores or a nested search without its trials.
        """
        spec = run.estimator_spec
        method_overrides = (
            None if spec.probes or spec.staged or run.fold_selections else self._diff_method(run)
        )
        dataset_name = run.dataset_config["config"]
        if method_overrides is None:
            # With other overrides, fewer blocks could leave one of them unused, which is an error.
            is_selectable = not self._request.score_overrides
            return self.format_plan_command(*([f"dataset={dataset_name}"] if is_selectable else []))
        arguments = {
            key: run.dataset_config[key] for key in run.dataset_config if key not in _DATASET_METADATA
        }
        groups = {
            "method": (run.method.config_name, method_overrides),
            "dataset": (
                dataset_name,
                dict(_iter_differences(self._load_config("dataset", dataset_name), arguments)),
            ),
        }
        overrides = [f"{group}={format_override_value(name)}" for group, (name, _) in groups.items()]
        for group, (_, values) in groups.items():
            overrides += [_format_override(f"{group}.{key}", value) for key, value in values.items()]
        overrides += [
            _format_override(f"protocol.{key}", value) for key, value in self._diff_protocol(run).items()
        ]
        return self._join_arguments(overrides)

    def _diff_method(self, run: Run) -> dict[str, Any] | None:
        """Return the overrides that turn the method's config file into `run`'s, or None if none do."""
        name, spec = run.method.config_name, run.estimator_spec
        base = MethodConfig.from_config(name, self._load_config("method", name))
        values = dict(_iter_differences(base.parameters, spec.estimator))
        # Setting a parameter, even to its configured value, stops it from being tuned.
        fixed = flatten_config(spec.estimator) if base.tune else {}
        values |= {path: fixed[path] for path in base.tune if path not in spec.tune and path in fixed}
        if spec.encode != base.encode:
            values["encode"] = spec.encode
        method = base.apply_overrides(values)
        if list(method.tune.items()) != list(spec.tune.items()):  # The order breaks ties in tuning.
            values["tune"] = spec.tune
        return values if method.parameters == spec.estimator else None

    def _diff_protocol(self, run: Run) -> dict[str, Any]:
        default = CrossValidationConfig(**self._load_config("protocol", "auto"))
        default = replace(default, train_share=run.protocol.train_share).resolve_kind(run.dataset)
        unused = UNUSED_PROTOCOL_OPTIONS.get(run.protocol.kind, ())
        if not run.estimator_spec.tune:
            unused = (*unused, "inner_folds")
        return {
            key: value
            for key, value in vars(run.protocol).items()
            if key not in unused and value != (None if key == "train_share" else getattr(default, key))
        }

    def _join_arguments(self, arguments: list[str]) -> str:
        repository = self._request.config_repository
        is_builtin = (
            not self._is_adhoc
            and not self._request.score_overrides
            and repository.is_builtin("experiment", self._plan.name)
            and all(repository.is_builtin("suite", name) for name in self._request.get_group_choices("suite"))
        )
        if repository.user_directory and not is_builtin:
            arguments = [*arguments, "--config-dir", os.path.relpath(repository.user_directory)]
        return shlex.join(["leaffit", "run", *arguments])


def _iter_differences(
    base: dict[str, Any], target: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Yield the dotted paths and values that turn `base` into `target`."""
    yield from ((f"{prefix}{key}", DELETE) for key in base if key not in target)
    for key, value in target.items():
        if key in base and repr(base[key]) == repr(value):  # 1, 1.0 and True are different parameters.
            continue
        if (
            isinstance(value, dict)
            and isinstance(base.get(key), dict)
            and "_target_" in value
            and value.keys() == base[key].keys()
        ):
            yield from _iter_differences(base[key], value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _format_override(key: str, value: Any) -> str:
    return f"~{key}" if value is DELETE else f"{key}={format_override_value(value)}"
