"""One real MLflow server, used as the UI in Chromium and as a remote tracking server."""

import json
import re
import shutil
import socket
from urllib.parse import urlsplit

import pytest
from mlflow import MlflowClient

OPTIONS = ("execution.workers=1", "mlflow=false")
SWEEP = ("run", "-m", "method=shifted", "dataset=friedman1", "method.shift=5,0,9", "protocol.folds=2")
EXPERIMENT = """title: Two methods
blocks:
  - {methods: [shifted, my_ridge], datasets: [friedman1, friedman3], protocol: {name: cv, folds: 2}}
  - {methods: [my_ridge], datasets: [friedman1], protocol: all, tag: {rows: train}}
"""
SCRIPT = '''"""Reproduces a <toy> comparison."""


def build(report):
    with report.figure("line", "A line.") as (axes,):
        axes.plot([0, 1])
'''
CLAIM = {"id": "C1", "claim": "Ridge wins", "verdict": "inconclusive", "summary": "Two sets are few."}
WIDTH = 1280


@pytest.fixture(scope="module")
def links(shared_cli_runner):
    """The links that `leaffit ui` prints when it has only result files, as in a fresh clone."""
    directory = shared_cli_runner.directory
    (directory / "conf/experiment/pair.yaml").write_text(EXPERIMENT)
    (directory / "experiments").mkdir(exist_ok=True)
    (directory / "experiments/pair.py").write_text(SCRIPT)
    for process in [
        shared_cli_runner.start(*arguments, *OPTIONS) for arguments in (SWEEP, ("run", "experiment=pair"))
    ]:
        shared_cli_runner.finish(process)
    report_path = directory / "results/custom/pair/report.json"
    report_path.write_text(json.dumps(json.loads(report_path.read_text()) | {"claims": [CLAIM]}))
    shutil.rmtree(directory / "results/.jobs")
    fit_count = shared_cli_runner.count_fits()
    ui = shared_cli_runner.start("ui", "ui.port=0")
    links = dict(ui.stdout.readline().split() for _ in range(2))
    assert shared_cli_runner.count_fits() == fit_count
    yield links
    ui.terminate()
    shared_cli_runner.finish(ui)
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", urlsplit(links["adhoc"]).port)) != 0


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield driver.chromium.launch(executable_path=chromium, args=[loopback_only])


@pytest.fixture
def page(browser):
    """A page without stored preferences, as on a first visit."""
    context = browser.new_context(viewport={"width": WIDTH, "height": 800})
    context.set_default_timeout(90_000)
    yield context.new_page()
    context.close()


def wait_for_run_names(page, expected):
    """Wait until the table's rows, from top to bottom, have the names `expected`."""
    page.wait_for_function(
        """expected => JSON.stringify(expected) === JSON.stringify(
            [...document.querySelectorAll('.ag-cell[col-id*="Run Name"] a')]
            .sort((a, b) => a.getBoundingClientRect().y - b.getBoundingClientRect().y)
            .map(link => link.innerText))""",
        arg=expected,
    )


def assert_columns_visible(page, *names):
    for name in names:
        box = page.locator(f'.ag-header-cell[col-id$="`{name}`"]').bounding_box()
        assert box["x"] + box["width"] <= WIDTH, name


def test_experiment_link_opens_sorted_table_with_views_and_dataset_filter(page, links):
    page.goto(links["custom/pair"])
    ranked = [f"{method} · friedman{number}" for number in (1, 3) for method in ("my_ridge", "shifted")]
    training_run = "my_ridge · friedman1 · rows=train"
    wait_for_run_names(page, ["report · Two methods", *ranked, training_run])
    assert_columns_visible(page, "rmse", "fit_seconds", "method", "Dataset")

    page.get_by_role("combobox", name="Datasets").click()
    page.get_by_role("option", name="friedman3").click()
    wait_for_run_names(page, ranked[2:])
    page.keyboard.press("Escape")

    page.get_by_role("button", name="All runs, best first").click()
    page.get_by_text("friedman1 by rmse").click()
    wait_for_run_names(page, [*ranked[:2], training_run])
    for name in ("shifted", "my_ridge"):
        row = page.get_by_role("row").filter(has=page.get_by_text(f"{name} · friedman1", exact=True))
        row.get_by_label("toggle row selection").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_text("sklearn.linear_model.Ridge").first.wait_for()


def test_report_shows_verdicts_and_opens_figure_in_two_clicks(page, links):
    page.goto(links["custom/pair"])
    page.get_by_text("Reproduces a <toy> comparison.").wait_for()
    page.get_by_role("link", name="report ·").click()
    page.get_by_role("tab", name="Artifacts").wait_for()
    page.get_by_text("C1, inconclusive. Ridge wins. Two sets are few.").wait_for(state="attached")
    assert not page.get_by_role("link", name="Evaluation runs").count()  # The GenAI navigation has it.
    with page.expect_popup() as popup:
        page.get_by_role("link", name="line", exact=True).click()
    popup.value.wait_for_function(
        "[...document.images].some(image => image.src.startsWith('blob:') && image.naturalWidth > 400)"
    )


def test_sweep_parent_shows_best_setting_nested_score_and_plot(page, links):
    page.goto(links["adhoc"])
    parent = f"sweep · {' '.join(SWEEP[2:])}"
    wait_for_run_names(page, [parent, "nested cross-validation", "shift=0", "shift=5", "shift=9"])
    page.get_by_role("link", name="sweep ·").click()
    page.get_by_text(re.compile(r"Best on friedman1: shifted shift=0, rmse [\d.]+, nested rmse")).wait_for()
    page.wait_for_function(
        "[...document.images].some(image => image.src.includes('previews') && image.naturalWidth > 400)"
    )


def test_run_with_tracking_uri_logs_to_remote_server_and_prints_link(cli_runner, links, page):
    server = links["adhoc"].partition("/#")[0]
    arguments = ("run", "experiment=my_study", "report=false", "execution.workers=1")
    output = cli_runner.run(*arguments, MLFLOW_TRACKING_URI=server)
    client = MlflowClient(server)
    runs = client.search_runs([client.get_experiment_by_name("custom/my_study").experiment_id])
    assert len(runs) == 3 and all(client.list_artifacts(run.info.run_id) for run in runs)
    assert not (cli_runner.directory / "results/.mlflow").exists()

    page.goto(re.search(r"http\S+", output)[0])
    wait_for_run_names(page, ["report · A user's study", "my_ridge · friedman1", "shifted · friedman1"])
    assert_columns_visible(page, "rmse", "fit_seconds", "method", "Dataset")
    page.get_by_role("link", name="my_ridge ·").click()
    page.locator("code", has_text="leaffit run method=my_ridge dataset=friedman1").wait_for()
