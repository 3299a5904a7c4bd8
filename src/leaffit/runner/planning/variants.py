"""Plans the refitted variants of a sensitivity analysis. Nothing is fitted here."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from leaffit.errors import UserError
from leaffit.messages import make_unknown_name_error
from leaffit.runner.config.request import Request
from leaffit.runner.config.sensitivity import DesignConfig, SensitivityConfig, create_variant_request
from leaffit.runner.planning.experiments import plan_experiments
from leaffit.runner.planning.plan import Plan, Run
from leaffit.runner.planning.planner import Planner


@dataclass(frozen=True)
class DesignPlan:
    """A design's own runs in `reference`, and those of each (factor, value) in `variants`."""

    name: str
    config: DesignConfig
    reference: Plan
    variants: dict[tuple[str, str], Plan]


def plan_designs(
    base_request: Request, config: SensitivityConfig, experiments: list[str]
) -> list[DesignPlan]:
    """Plan every variant of the designs whose experiment is in `experiments`."""
    planner = Planner(base_request)  # Shared, to load data once.

    def plan_design(design: DesignConfig, overrides: list[str], key: str) -> Plan:
        try:
            variant = create_variant_request(base_request, [*design.overrides, *overrides])
            (plan,) = plan_experiments(variant, [design.experiment], planner)
            if plan.skipped_datasets:  # A verdict on fewer data sets would not be comparable.
                raise UserError(next(iter(plan.skipped_datasets.values())))
        except UserError as error:
            raise UserError(f"suite.sensitivity.{key}, on experiment {design.experiment}: {error}") from None
        return _replace_runs(plan, (run for run in plan.runs if _is_refitted(run, design)))

    refitted_variants = [item for item in config.list_variants() if item[2].overrides]
    design_plans = []
    for name, design in config.designs.items():
        if design.experiment not in experiments:
            continue
        reference = plan_design(design, [], f"designs.{name}")
        _require_matches(design.methods, reference.runs, f"designs.{name}")
        variants = {}
        for factor, value, variant in refitted_variants:
            has_method = any(_matches(run.method.name, variant.methods) for run in reference.runs)
            if has_method and factor not in design.skip_factors:
                plan = plan_design(design, variant.overrides, f"factors.{factor}.{value}")
                variants[factor, value] = _merge_plans(reference, plan, variant.methods)
        design_plans.append(DesignPlan(name, design, reference, variants))
    if len(design_plans) == len(config.designs):
        runs = [run for design_plan in design_plans for run in design_plan.reference.runs]
        for factor, value, variant in refitted_variants:
            _require_matches(variant.methods, runs, f"factors.{factor}.{value}")
    return design_plans


def _is_refitted(run: Run, design: DesignConfig) -> bool:
    """Timed runs are never refitted: they must run alone, and their times differ without any factor."""
    return (
        not run.is_exclusive
        and _matches(run.method.name, design.methods)
        and not _matches(run.setting, design.skip_settings)
    )


def _merge_plans(reference: Plan, variant: Plan, patterns: list[str]) -> Plan:
    """Take the methods that match `patterns` from `variant`, and the others from `reference`."""
    unchanged_runs = [run for run in reference.runs if not _matches(run.method.name, patterns)]
    changed_runs = [run for run in variant.runs if _matches(run.method.name, patterns)]
    positions = {run.names: index for index, run in enumerate(reference.runs)}
    runs = sorted([*unchanged_runs, *changed_runs], key=lambda run: positions.get(run.names, len(positions)))
    return _replace_runs(variant, runs)


def _replace_runs(plan: Plan, runs: Iterable[Run]) -> Plan:
    return replace(plan, _runs={run.names: run for run in runs})


def _matches(text: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(text, pattern) for pattern in patterns)


def _require_matches(patterns: list[str], runs: list[Run], key: str) -> None:
    names = {run.method.name for run in runs}
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise make_unknown_name_error("refitted method", pattern, names, f"suite.sensitivity.{key}")
