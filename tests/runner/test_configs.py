import re
from pathlib import Path

import pytest
import yaml

from leaffit.cli import commands
from leaffit.errors import UserError
from leaffit.evaluation.config_paths import list_targets, set_config_values
from leaffit.runner.config.experiment import load_experiment_blocks
from leaffit.runner.config.method import MethodConfig
from leaffit.runner.config.repository import ConfigRepository
from leaffit.runner.config.request import parse_requests
from leaffit.runner.config.validation import check_arguments
from leaffit.runner.planning.experiments import get_experiment_directory
from leaffit.runner.planning.source_hash import compute_source_fingerprint

CONFIG_REPOSITORY = ConfigRepository()
RUN = ("method=shifted", "dataset=friedman1")


def write_experiment(*blocks):
    Path("conf/experiment/trial.yaml").write_text(yaml.safe_dump({"blocks": list(blocks)}))


@pytest.mark.parametrize("name", CONFIG_REPOSITORY.list_options("method"))
def test_builtin_method_parameters_match_signature(name):
    method = MethodConfig.from_config(name, CONFIG_REPOSITORY.load_config("method", name))
    if missing := compute_source_fingerprint(tuple(list_targets(method.parameters))).missing_packages:
        pytest.skip(f"needs {missing[0]}")
    check_arguments(set_config_values(method.parameters, dict.fromkeys([*method.tune, *method.search])), name)


@pytest.mark.parametrize("suite", ["paper", "demo", "tabular", "tabular_openml"])
def test_suite_experiments_load_and_have_scripts(suite):
    (request,) = parse_requests([f"suite={suite}"], False, None)
    names = request.root_config.suite.experiments
    assert all(
        load_experiment_blocks(request, name, bool)[1] and CONFIG_REPOSITORY.find_report_script(name)
        for name in names
    )


@pytest.mark.parametrize(("group", "name"), [("method", "composite_plr"), ("protocol", "holdout")])
def test_defaults_lists_are_merged_as_hydra_does(group, name):
    assert (
        CONFIG_REPOSITORY.load_config(group, name)
        == CONFIG_REPOSITORY.compose_config([f"{group}={name}"])[group]
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (("method=shiftd", "dataset=friedman1"), "unknown method 'shiftd'; did you mean 'shifted'?"),
        (("method=shifted", "dataset=fredman1"), "did you mean 'friedman1'?"),
        (("method=zzz", "dataset=friedman1"), "your own need --config-dir"),
        ((*RUN, "search.trials=5"), "add search=tpe or search=random"),
        (("experiment=my_stdy",), "did you mean 'my_study'?"),
        ((*RUN, "method.shfit=1"), "unknown parameter 'shfit' in method shifted; did you mean 'shift'?"),
        ((*RUN, "method.scal=1,2"), "did you mean 'scale'?"),
        ((*RUN, "dataset.nose=1"), "did you mean 'noise'?"),
        ((*RUN, "protocol.fold=3"), "did you mean 'folds'?"),
        ((*RUN, "protocol.metric=rsme"), "did you mean 'rmse'?"),
        ((*RUN, "execution.worker=3"), "did you mean 'execution.workers'?"),
        (("experiment=my_study", "method.alpa=1"), "did you mean 'alpha'?"),
        (("method=shifted,my_ridge", "dataset=friedman1", "method.shift=1"), "in method my_ridge"),
        (("method=shifted", "dataset=iris"), "shifted is a regressor and iris is a classification task"),
        (("method=cart_classifier", "dataset=planes"), "use a regressor such as boosted"),
        (("method=cart_classifier", "dataset=toy_news"), "takes a table and toy_news holds texts"),
        (("method=nb", "dataset=iris"), "nb takes texts and iris is a table"),
        (("method=kmeans", "dataset=planes"), "planes has none; set method.n_clusters"),
        ((*RUN, "protocol.metric=accuracy"), "set protocol.metric to one of rmse, mae, r2"),
        (("method=cart", "dataset=planes", "max_depth=3"), "did you mean 'method.max_depth'?"),
        (("experiment=my_study", "folds=3"), "did you mean 'protocol.folds'?"),
        ((*RUN, "workers=3"), "did you mean 'execution.workers'?"),
        (("my_study",), "overrides look like experiment=my_study"),
        (("method=shifted", "dataset=my houses.csv"), "say dataset=file 'dataset.path=my houses.csv'"),
        (("method=shifted", "dataset.path=houses.csv"), "method=NAME dataset=file"),
        ((*RUN, "mlflow=no"), "use true or false"),
        (("method=shifted",), "say what to run"),
        ((*RUN, "method.shift=range(1000)", "method.scale=range(1000)"), "1,000,000 settings are more than"),
        ((*RUN, "method._target_=nowhere.Model"), "needs nowhere, which is not installed"),
        ((*RUN, "method._target_=toy_models.Shfted"), "cannot import toy_models.Shfted"),
        (("method=my_ridge", "dataset=friedman1", "search=tpe"), "has no search space"),
    ],
)
def test_run_with_invalid_override_fails_before_any_fit(study, overrides, message):
    with pytest.raises(UserError, match=re.escape(message)) as raised:
        study.run(*overrides)
    assert "\n" not in str(raised.value)
    assert study.pop_fit_count() == 0 and not Path("results").exists()


def test_signature_check_with_kwargs_rejects_near_match(monkeypatch):
    class Base:
        def __init__(self, max_depth=3, colsample_bytree=1, **kwargs): ...

    class KwargsEstimator(Base):
        def __init__(self, **kwargs): ...

    monkeypatch.setattr("leaffit.runner.config.validation.locate_target", lambda target: KwargsEstimator)
    check_arguments({"_target_": "Lenient", "max_depth": 1, "colsample_bynode": 1}, "method m")
    with pytest.raises(UserError, match="did you mean 'max_depth'"):
        check_arguments({"_target_": "Lenient", "max_dpeth": 1}, "method m")


def test_config_dir_at_parent_directory_suggests_subdirectory(study):
    with pytest.raises(UserError, match=r"did you mean .*conf\?"):
        ConfigRepository(study.directory)


def test_user_config_with_builtin_name_is_refused(study):
    Path("conf/method/ols.yaml").write_text("_target_: toy_models.Shifted")
    with pytest.raises(UserError, match="rename it"):
        study.make_request()


@pytest.mark.parametrize(
    ("text", "multirun", "values"),
    [
        ("dataset.path=данные/цены (1).csv", False, ["данные/цены (1).csv"]),
        ("dataset.path=а.csv,б.csv", True, ["а.csv", "б.csv"]),
        ("dataset.drop=[цена,b]", False, [["цена", "b"]]),
        ("dataset.delimiter=,", False, [","]),
        ("method.shift=range(1,4)", True, [1, 2, 3]),
        ("dataset=glob(friedman*)", True, ["friedman1", "friedman2", "friedman3"]),
    ],
)
def test_override_with_special_characters_keeps_values(text, multirun, values):
    (request,) = parse_requests(["method=ols", text], multirun, None)
    assert request.overrides[1].values == values


@pytest.mark.parametrize(
    ("overrides", "directory"),
    [
        ((), "results/paper/composites"),
        (("execution.workers=1", "output=elsewhere"), "elsewhere/paper/composites"),
        (("suite=demo",), "results/demo/composites"),
        (("method.max_depth=2",), r"results/paper-changed-\w+/composites"),
        (("protocol=peers",), r"results/paper-changed-\w+/composites"),
        (("dataset=cpu_act",), r"results/paper-changed-\w+/composites"),
        (("suite.demo=true",), r"results/paper-changed-\w+/composites"),
    ],
)
def test_paper_directory_is_used_only_by_unchanged_suite(study, overrides, directory):
    request = study.make_request("experiment=composites", *overrides)
    assert re.fullmatch(directory, get_experiment_directory(request, "composites").as_posix())


def test_method_override_sets_matching_parameters_and_disables_tuning(study):
    write_experiment({"methods": ["tree_plr", "composite_plr", "shifted"], "datasets": ["friedman1"]})
    _, (block,) = load_experiment_blocks(study.make_request("method.max_depth=2"), "trial", bool)
    tree, composite, other = block.methods
    assert tree.parameters["max_depth"] == composite.parameters["estimator"]["max_depth"] == 2
    assert "max_depth" not in tree.tune and "max_depth" not in other.parameters


def test_block_with_variant_grid_and_demo_expands_to_runs(study):
    block = {
        "methods": [{"method": "shifted", "name": "NA", "shift": "${data.columns}"}],
        "datasets": [{"dataset": "friedman1", "name": "few", "n_rows": 50}],
        "grid": {"dataset.n_features": [5, 6], "train_share": [0.5]},
        "tag": {"part": "a"},
        "demo": {"grid": {}, "protocol": "all", "alone": True},
    }
    write_experiment(block)
    runs = study.run_and_read_results("experiment=trial").manifest["runs"]
    assert [(run["dataset"], run["method"], run["setting"], run["changes"], run["jobs"]) for run in runs] == [
        ("few", "NA", f"n_features={count},train_share=0.5,part=a", {"shift": count}, 2) for count in (5, 6)
    ]
    (run,) = study.run_and_read_results("experiment=trial", "suite=demo").manifest["runs"]
    assert (run["setting"], run["train_rows"]) == ("part=a", 50)


@pytest.mark.parametrize(
    ("dataset", "methods"),
    [("friedman2", ["my_ridge"]), ("planes", ["shifted", "my_ridge"]), ("wine", ["cart_classifier"])],
)
def test_selected_dataset_runs_in_listing_or_compatible_blocks(study, dataset, methods):
    write_experiment(
        {"methods": ["shifted"], "datasets": ["friedman1"]},
        {"methods": ["my_ridge"], "datasets": ["friedman2", "friedman3"]},
        {"methods": ["cart_classifier"], "datasets": ["iris"]},
        {"methods": ["cart"], "datasets": ["friedman1"], "grid": {"dataset.n_features": [5, 6]}},
    )
    runs = study.run_and_read_results("experiment=trial", f"dataset={dataset}").manifest["runs"]
    assert [(run["dataset"], run["method"]) for run in runs] == [(dataset, method) for method in methods]
    with pytest.raises(UserError, match="shifted takes a table and toy_news holds texts"):
        study.run("experiment=trial", "dataset=toy_news")


def test_pipeline_with_vectorizer_accepts_text(study):
    steps = ["sklearn.feature_extraction.text.CountVectorizer", "sklearn.neighbors.KNeighborsClassifier"]
    method = {"_target_": "sklearn.pipeline.make_pipeline", "_args_": [{"_target_": step} for step in steps]}
    Path("conf/method/words.yaml").write_text(yaml.safe_dump(method))
    assert study.run_and_read_results("method=words", "dataset=toy_news").failures.empty


@pytest.mark.parametrize(
    ("block", "kind"), [({}, "time"), ({"protocol": {"folds": 2}}, "time"), ({"protocol": "cv"}, "cv")]
)
def test_experiment_with_time_column_keeps_order_or_adds_note(study, block, kind):
    Path("days.csv").write_text("day,x,y\n" + "".join(f"{n},{n % 7},{n / 3}\n" for n in range(30)))
    days = {"dataset": "file", "path": "days.csv", "time": "day"}
    write_experiment({"methods": ["shifted"], "datasets": [days]} | block)
    manifest = study.run_and_read_results("experiment=trial").manifest
    assert manifest["runs"][0]["protocol"]["kind"] == kind
    assert ("ignores the time order" in str(manifest["datasets"]["days"]["notes"])) == (kind == "cv")


def test_blocks_with_colliding_run_names_are_refused(study):
    block = {"methods": ["shifted"], "datasets": ["friedman1"]}
    write_experiment(block, block | {"protocol": "holdout"})
    with pytest.raises(UserError, match="twice in different ways"):
        study.run("experiment=trial")


def test_missing_library_is_skipped_in_demo_and_refused_otherwise(study, monkeypatch):
    monkeypatch.setattr(
        "leaffit.runner.planning.source_hash.is_installed", lambda package: package != "catboost"
    )
    write_experiment({"methods": ["shifted", "catboost"], "datasets": ["friedman1"]})
    with pytest.raises(UserError, match=re.escape("pip install -e '.[peers]'")):
        study.run("experiment=trial")
    manifest = study.run_and_read_results("experiment=trial", "suite=demo").manifest
    assert (list(manifest["skipped"]), list(manifest["methods"])) == (["catboost"], ["shifted"])


def test_user_experiment_report_is_rendered_by_user_script(study):
    assert study.run("experiment=my_study", "report=true")
    assert Path("results/custom/my_study/note.txt").exists() and Path("results/custom/index.html").exists()
    contents = Path("results/custom/my_study/report.json").read_text()
    assert commands.render_reports(*parse_requests([], False, None))
    assert Path("results/custom/my_study/report.json").read_text() == contents
