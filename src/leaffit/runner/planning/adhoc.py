"""Plans a run given by `method=` and `dataset=`: one setting, a grid or a search."""

from dataclasses import replace

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import expand_grid
from leaffit.runner.config.block import ExperimentBlock, create_adhoc_block
from leaffit.runner.config.request import Request
from leaffit.runner.planning.plan import Plan, PlannedSearch
from leaffit.runner.planning.planner import Planner
from leaffit.runner.planning.unloadable import DatasetFilter
from leaffit.store.layout import ResultLocation
from leaffit.store.setting_format import NESTED_TAG

_MAX_TITLE_LENGTH = 200


def plan_adhoc(request: Request, planner: Planner) -> Plan:
    """Return the plan of an ad-hoc run. That of a search has `searches` in place of runs."""
    block = create_adhoc_block(request)
    names = [*request.get_group_choices("method")[:3], *(config.short_name for config in block.datasets[:3])]
    location = ResultLocation.for_adhoc_run(names, request.score_overrides)
    title = " ".join(request.score_overrides)
    title = title if len(title) < _MAX_TITLE_LENGTH else f"{title[:_MAX_TITLE_LENGTH]}…"
    plan = Plan(location.name, title, location.get_directory(request.output_directory))
    block = planner.drop_unavailable_methods(block, plan)
    if search := request.root_config.search:
        planner.check_setting_count(search.trials)
    dataset_filter = DatasetFilter(planner)
    block = dataset_filter.drop_unloadable(block, plan)
    dataset_filter.report_errors()
    plan.swept_parameters = list(block.grid)
    if search:
        _add_searches(plan, planner, block)
        return plan
    plan.add_runs(planner.expand_block(block))
    if request.root_config.sweep.nested:
        _add_nested_grid_runs(plan, planner, block)
    return plan


def _add_nested_grid_runs(plan: Plan, planner: Planner, block: ExperimentBlock) -> None:
    """Add the runs that tune over the method parameters of the grid inside each training fold."""
    conditions = {key: values for key, values in block.grid.items() if not key.startswith("method.")}
    spaces = {
        f"tune.{key.partition('.')[2]}": values for key, values in block.grid.items() if key not in conditions
    }
    if spaces:
        methods = [method.apply_overrides(spaces) for method in block.methods]
        plan.add_runs(planner.expand_block(replace(block, methods=methods, grid=conditions, tag=NESTED_TAG)))


def _add_searches(plan: Plan, planner: Planner, block: ExperimentBlock) -> None:
    if any(key.startswith("method.") for key in block.grid):
        raise UserError("a search cannot be combined with a grid over method parameters; drop one of them")
    for method in block.methods:
        if not method.search:
            raise UserError(
                f"method {method.name} has no search space; add `search` to its config, "
                "or give one: 'method.search.max_depth={low:1,high:10}'"
            )
    searched_keys = dict.fromkeys(f"method.{key}" for method in block.methods for key in method.search)
    plan.swept_parameters += searched_keys
    blocks = [
        replace(block, methods=[method], datasets=[config], grid={key: [point[key]] for key in point})
        for method in block.methods
        for config in block.datasets
        for point in expand_grid(block.grid)
    ]
    plan.searches = [
        PlannedSearch(search_block, dataset_index)
        for search_block in blocks
        for dataset_index in range(len(planner.expand_block(search_block)))
    ]
