import pytest
from hydra.utils import instantiate
from sklearn.linear_model import Ridge

from leaffit.evaluation.config_paths import list_targets
from leaffit.evaluation.estimators import build_estimator
from leaffit.evaluation.instantiate import instantiate_config
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.repository import ConfigRepository, resolve_interpolations

CONFIG_REPOSITORY = ConfigRepository()
RIDGE = {"_target_": "sklearn.linear_model.Ridge"}


def get_state(value):
    if hasattr(value, "get_params"):
        return type(value), get_state(value.get_params(deep=False))
    if isinstance(value, dict):
        return {key: get_state(item) for key, item in value.items()}
    return [get_state(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", CONFIG_REPOSITORY.list_options("method"))
def test_instantiation_of_builtin_method_matches_hydra(name):
    parameters = MethodConfig.from_config(name, CONFIG_REPOSITORY.load_config("method", name)).parameters
    config = resolve_interpolations("method", parameters, data={"rows": 90, "columns": 4, "classes": 3})
    for target in list_targets(config):
        pytest.importorskip(target.partition(".")[0])
    assert get_state(instantiate_config(config)) == get_state(instantiate(config, _convert_="all"))


@pytest.mark.parametrize("name", CONFIG_REPOSITORY.list_options("dataset"))
def test_instantiation_of_builtin_dataset_matches_hydra(name):
    config = CONFIG_REPOSITORY.load_config("dataset", name) | {"_partial_": True}
    actual, expected = instantiate_config(config), instantiate(config, _convert_="all")
    assert (actual.func, actual.keywords) == (expected.func, expected.keywords)


def test_instantiation_without_recursion_passes_nested_config():
    config = {"_target_": "sklearn.ensemble.BaggingRegressor", "estimator": RIDGE}
    assert isinstance(instantiate_config(config).estimator, Ridge)
    assert instantiate_config(config | {"_recursive_": False}).estimator == RIDGE


@pytest.mark.parametrize(("pinned", "expected"), [({}, 4), ({"random_state": 0}, 0)])
def test_seed_of_nested_estimator_follows_job_unless_pinned(pinned, expected):
    booster = {"_target_": "leaffit.BoostedRegressor"} | pinned
    pipeline = build_estimator({"_target_": "sklearn.pipeline.make_pipeline", "_args_": [booster]}, 4)
    assert pipeline[-1].random_state == expected


@pytest.mark.parametrize(("shuffle", "expected"), [(True, 4), (False, None)])
def test_seed_of_splitter_is_set_only_with_shuffling(shuffle, expected):
    assert (
        build_estimator({"_target_": "sklearn.model_selection.KFold", "shuffle": shuffle}, 4).random_state
        == expected
    )
