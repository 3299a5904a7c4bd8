"""Runs the examples of the manual, and those of release 0.1.0, whose code blocks are in released/."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leaffit import load_model
from leaffit.cli import main
from leaffit.errors import UserError
from leaffit.runner.config.block import create_adhoc_block, require_overrides_used
from leaffit.runner.config.experiment import load_experiment_blocks
from leaffit.runner.config.sensitivity import load_sensitivity_config
from leaffit.runner.config.validation import check_arguments
from leaffit.runner.execution import scheduler
from leaffit.store.results import read_results

from ..runner.inline_executor import InlineExecutor

ROOT = Path(__file__).parents[2]
PAGES_BY_MANUAL = {
    "current": [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))],
    "released": sorted(Path(__file__).parent.glob("released/*.md")),
}


def read_blocks(page):
    """Return the language and the content of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def read_runnable_blocks(page):
    # RUN_ID is a placeholder. tests/cli/test_commands.py logs a model and loads it.
    return tuple(
        (language, content)
        for language, content in read_blocks(page)
        if language in ("python", "text") and "RUN_ID" not in content
    )


def read_commands(page):
    """Return the arguments of each `leaffit` command."""
    script = "".join(content for language, content in read_blocks(page) if language in ("", "bash"))
    commands = re.findall(r"(?:^|&& |^\w+=\S+ )leaffit (.*)", script.replace("\\\n", ""), re.MULTILINE)
    return [tuple(shlex.split(command, comments=True)) for command in commands]


def list_python_examples():
    """Return one parameter per page, leaving out a released page whose blocks are unchanged."""
    examples = {}
    for manual, pages in PAGES_BY_MANUAL.items():
        for page in pages:
            blocks = read_runnable_blocks(page)
            if "python" in dict(blocks):
                examples.setdefault(blocks, pytest.param(page, id=f"{manual}/{page.name}"))
    return list(examples.values())


def list_commands():
    pages = [page for pages in PAGES_BY_MANUAL.values() for page in pages]
    return sorted({command for page in pages for command in read_commands(page)})


def run_command(arguments):
    return main.run_command(main.parse_arguments(main.create_parser(), list(arguments)))


def read_study_files(manual):
    """Return the blocks that start with `# study/PATH`, by path. The indented `probes` block ends one."""
    blocks = [content for page in PAGES_BY_MANUAL[manual] for _, content in read_blocks(page)]
    files = {content.split()[1]: content for content in blocks if content.startswith("# study/")}
    (probes,) = (content for content in blocks if content.startswith("    probes:"))
    files["study/conf/experiment/my_study.yaml"] += probes
    return files


def list_manuals_with_distinct_studies():
    is_unchanged = read_study_files("released").items() <= read_study_files("current").items()
    return ["current"] if is_unchanged else list(PAGES_BY_MANUAL)


def write_study_files(manual):
    for path, content in read_study_files(manual).items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(content, encoding="utf-8")


def run_fit_and_predict_guide():
    rng = np.random.default_rng(0)
    houses = pd.DataFrame({"area": rng.uniform(20, 200, 80), "town": rng.choice(["north", "south"], 80)})
    houses["sold"] = pd.date_range("2024-01-01", periods=80)[rng.permutation(80)]
    houses.to_csv("new.csv", index=False)
    houses.assign(price=10 * houses["area"] + rng.normal(0, 100, 80)).to_csv("houses.csv", index=False)
    for arguments in read_commands(ROOT / "docs" / "fit-and-predict.md"):
        if arguments[0] in ("fit", "predict") and "model_path=houses.leaffit" in arguments:
            assert run_command(arguments)


def create_page_namespace(page):
    """Create the files and variables that the page's text introduces."""
    if page.name == "stored-formats.md":
        shutil.copytree(ROOT / "results/paper/model_trees", "results/demo/model_trees")
    if page.name == "data.md":
        run_fit_and_predict_guide()
        return {"pd": pd, "model": load_model("houses.leaffit")}
    return {}


def validate_request(request, options):
    """Check the configs that the command names, without loading data. test_configs.py loads whole suites."""
    load_sensitivity_config(request)
    if names := request.get_group_choices("experiment"):
        blocks = [block for name in names for block in load_experiment_blocks(request, name, bool)[1]]
        require_overrides_used(request, blocks)
    elif options.command in ("run", "fit"):
        block = create_adhoc_block(request)
        grid = {
            key.removeprefix("method."): block.grid[key][0] for key in block.grid if key.startswith("method.")
        }
        for method in block.methods:
            check_arguments(method.apply_overrides(grid).parameters, method.name)
    return True


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_models", None)
    sys.modules.pop("my_criteria", None)


@pytest.fixture
def dry_run(monkeypatch):
    for name, command in main.COMMANDS.items():
        handler = validate_request if isinstance(command, main.Command) else lambda *arguments: True
        monkeypatch.setitem(main.COMMANDS, name, command._replace(handler=handler))
    monkeypatch.setattr(main, "_call_hydra", lambda *arguments: None)


@pytest.mark.parametrize("page", list_python_examples())
def test_python_blocks_run_and_print_documented_output(page, capsys):
    namespace, output = create_page_namespace(page), ""
    for language, content in read_runnable_blocks(page):
        if language == "python":
            exec(compile(content, page, "exec"), namespace)
            output = capsys.readouterr().out
        else:
            assert output.strip() == content.strip()


@pytest.mark.parametrize("arguments", list_commands(), ids=" ".join)
def test_documented_command_is_valid(dry_run, arguments):
    if "--config-dir" in arguments:
        write_study_files("current")
    assert run_command(arguments)


@pytest.mark.parametrize(
    "command",
    [
        "run method=cart dataset=friedman1 method.max_dept=2",
        "run experiment=model_tree",
        "predict model=houses.leaffit",
    ],
)
def test_dry_run_misspelled_command_raises(dry_run, command):
    with pytest.raises(UserError, match="unknown"):
        run_command(command.split())


def test_fit_and_predict_guide_writes_accurate_predictions():
    run_fit_and_predict_guide()
    assert pd.read_csv("prices.csv")["prediction"].corr(pd.read_csv("houses.csv")["price"]) > 0.9


@pytest.mark.parametrize("manual", list_manuals_with_distinct_studies())
def test_documented_study_records_probe_and_claim(monkeypatch, manual):
    monkeypatch.setattr(scheduler, "make_executor", lambda options: InlineExecutor())
    write_study_files(manual)
    overrides = "experiment=my_study protocol.folds=2 mlflow=false"
    assert run_command(f"run --config-dir study/conf {overrides}".split())
    (directory,) = Path("results").glob("custom*/my_study")
    assert "coefficient" in set(read_results(directory).scores["metric"])
    assert list(pd.read_csv(directory.parent / "claims.csv")["id"]) == ["R1"]
