"""Every override is either applied or refused."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from leaffit.cli.main import create_parser, parse_arguments, run_command
from leaffit.errors import UserError
from leaffit.runner.config.block import create_adhoc_block

RUN = "run method=shifted dataset=friedman1"
STUDY = "run experiment=my_study"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{RUN} hydra/sweeper=absent", "need -m and hydra/launcher"),
        (f"{RUN} -m +hydra.callbacks.a._target_=b", "need -m and hydra/launcher"),
        (f"{RUN} hydra/launcher=basic", "need -m and hydra/launcher"),
        (f"{RUN} +foo=1", "invalid option foo"),
        (f"{RUN} +execution.address=a", "unknown parameter 'address' in execution"),
        (f"{RUN} execution.workers=0", "use a positive number"),
        (f"{RUN} sweep.max_settings=many", "invalid option sweep.max_settings"),
        (f"{RUN} search=tpe ~search.trials", "trials is required"),
        (f"{RUN} log_model=true mlflow=false", "cannot be combined with mlflow=false"),
        (f"{RUN} method.shift=???", "method.shift is mandatory"),
        (f"{RUN} dataset.noise=${{absent}}", "Interpolation key 'absent' not found"),
        (f"{RUN} ~dataset.absent", "cannot delete absent"),
        (f"{RUN} ~method.absent", "unknown parameter 'absent'"),
        (f"{RUN} method._convrt_=all", "did you mean '_convert_'"),
        (f"{RUN} method.encode=no", "use true, false or neutral"),
        (f"{RUN} method=cart", "method=shifted conflicts with method=cart"),
        (f"{RUN} method.shift=1 method.tune.shift=[2,3]", "conflicts with"),
        (f"{RUN} method.search.shift=[2,3]", "add search=tpe"),
        (f"{RUN} suite=demo", "add experiment=NAME"),
        (f"{RUN} protocol=all protocol.folds=3", "protocol all has fixed splits"),
        (f"{RUN} protocol.inner_folds=2", "no selected method tunes a parameter"),
        (f"{RUN} sweep.nested=false", "it needs search=, or a grid"),
        (f"{STUDY} sweep.nested=true", "it needs search=, or a grid"),
        (f"{RUN} model_path=model.leaffit", "no effect on `leaffit run`"),
        (f"{RUN} protocol@other=cv", "another package"),
        (f"{RUN} --resolve", "without --cfg"),
        ("run method=shifted dataset=[iris,wine]", "use -m dataset=A,B"),
        (f"{STUDY} method.tune.absent=[1,2]", "unknown parameter 'tune.absent'"),
        (f"{STUDY} suite.regression=[planes]", "no selected block uses ${suite.regression}"),
        (f"{STUDY} suite.experiments=[peers]", "experiment= selects what is run"),
        ("run experiment=clustering protocol=holdout", "it replaces cross-validation"),
        ("run experiment=modern_tables", "which the selected suite lacks"),
        ("report execution.workers=1", "no effect on `leaffit report`"),
        ("ui method=cart", "no effect on `leaffit ui`"),
        ("list output=other", "no effect on `leaffit list`"),
    ],
)
def test_override_without_effect_is_refused_before_any_work(study, command, message):
    with pytest.raises(UserError, match=re.escape(message)):
        run_command(parse_arguments(create_parser(), [*command.split(), "--config-dir", "conf"]))
    assert not Path("results").exists()


def test_parser_with_flags_between_overrides_collects_all():
    options = parse_arguments(create_parser(), ["-cd", "conf", "run", "a=1", "-m", "b=2,3"])
    assert (options.overrides, options.multirun, options.config_dir) == (["a=1", "b=2,3"], True, Path("conf"))


def test_deleted_keys_return_to_defaults_and_quoted_tilde_stays_text(study):
    deletions = ("~dataset.noise", "~protocol.folds", "~protocol.metric", "~method.shift")
    block = create_adhoc_block(
        study.make_request(*RUN.split()[1:], "protocol=holdout", "method.fault='~'", *deletions)
    )
    assert "noise" not in block.datasets[0].arguments
    assert (block.protocol["folds"], block.protocol["metric"]) == (5, None)
    assert block.methods[0].parameters == {"_target_": "toy_models.Shifted", "fault": "~"}


def test_override_of_grid_key_replaces_grid_values(study):
    grid = {"method.shift": [1, 2], "train_share": [0.3, 0.6]}
    block = {"methods": ["shifted"], "datasets": ["friedman1"], "grid": grid}
    Path("conf/experiment/trial.yaml").write_text(yaml.safe_dump({"blocks": [block]}))
    runs = study.run_and_read_results("experiment=trial", "method.shift=7", "train_share=0.5").manifest[
        "runs"
    ]
    assert [run["setting"] for run in runs] == ["shift=7,train_share=0.5"]


@pytest.mark.parametrize("method", ["cubist", "lightgbm", "xgboost", "catboost"])
def test_peer_with_punctuation_in_names_learns_categories(study, method):
    pytest.importorskip(method)
    rng = np.random.default_rng(0)
    codes, size = rng.integers(3, size=120), rng.normal(size=120)
    sites = np.array(["Quay 2, north", "St. Ives: [b]", "é|ü"])[codes]
    columns = {"sample: [m²]": size, 'site, "main"': sites, "outcome": size**2, "wear": 10.5 * codes + size}
    pd.DataFrame(columns).to_csv("wear.csv", index=False)
    results = study.run_and_read_results(
        f"method={method}", "dataset=file", "dataset.path=wear.csv", "protocol=holdout"
    )
    assert results.scores.query("fold == -1 and metric == 'r2'")["value"].item() > 0.9


def test_metric_of_other_task_with_cached_jobs_raises(study):
    run = ("method=shifted", "dataset=friedman1", "protocol.folds=2")
    assert study.run(*run)
    with pytest.raises(UserError, match=r"gives no accuracy; set protocol\.metric to one of rmse"):
        study.run(*run, "protocol.metric=accuracy")


def test_time_protocol_with_no_new_group_raises(study):
    rows = "".join(f"{row % 4},{row % 7}.5,{row % 4}.25\n" for row in range(40))
    (study.directory / "visits.csv").write_text("patient,x,y\n" + rows)
    data = ("dataset=file", "dataset.path=visits.csv", "dataset.group=patient")
    with pytest.raises(UserError, match="protocol=time cannot keep groups apart"):
        study.run("method=shifted", *data, "protocol=time")
