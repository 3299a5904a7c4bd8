import shutil
from dataclasses import replace

import pytest

from leaffit.report.builders.build import build_experiment_report
from leaffit.report.builders.suite import build_suite
from leaffit.store.results import read_results, write_results

CHROMIUM = shutil.which("chromium")
PHONE_WIDTH, DESKTOP_WIDTH = 390, 1280
# Markup in HTML, an invalid formula in matplotlib, and hidden from its legends by the underscore.
SPECIAL_NAME = r"_<img src=x> $\nope{$ цена"
LONG_OVERRIDE = "dataset.path=<b>" + "long" * 30
SCRIPT = f'''"""A study."""
from leaffit.report import claims, sections

def build(report):
    errors = sections.score_table(report, "rmse", report.scores, "rmse")
    sections.write_time_figure(report, "time", report.scores, "rmse", "m5")
    outputs = dict(tables=["rmse"], figures=["time"])
    report.claim("D1", "plr beats <i>M5P</i>", claims.better(errors, [({SPECIAL_NAME!r}, "m5")]), **outputs)
    report.claim("T1", "The last is best", claims.better(errors, [("m5", "m2")]), **outputs)
'''

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def page_url(tmp_path_factory, write_fake_results):
    """An index.html that is moved away from the files of its suite."""
    root = tmp_path_factory.mktemp("page")
    rmse_by_method = {SPECIAL_NAME: 1} | {f"m{rmse}": rmse for rmse in range(2, 9)}
    directory = write_fake_results(root / "paper-changed-abc123" / "study", rmse_by_method, list("abcdefg"))
    results = read_results(directory)
    write_results(directory, replace(results, manifest=results.manifest | {"overrides": [LONG_OVERRIDE]}))
    (root / "study.py").write_text(SCRIPT, "utf-8")
    build_experiment_report(root / "study.py", directory)
    build_suite(directory.parent)
    return (directory.parent / "index.html").rename(root / "index.html").as_uri()


@pytest.fixture(scope="module")
def browser_page():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM).new_page(java_script_enabled=False)


@pytest.fixture
def open_page(browser_page, page_url):
    def open_at_width(width):
        browser_page.set_viewport_size({"width": width, "height": 800})
        browser_page.goto(page_url)
        return browser_page

    return open_at_width


def test_page_without_other_files_loads_images_and_requests_nothing(browser_page, open_page, page_url):
    urls = []
    browser_page.on("request", lambda request: urls.append(request.url))
    page = open_page(DESKTOP_WIDTH)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 500)") == [True]
    assert [url for url in urls if not url.startswith("data:")] == [page_url]


def test_page_with_markup_in_user_text_shows_it_verbatim(open_page):
    page = open_page(DESKTOP_WIDTH)
    assert page.get_by_role("columnheader", name=SPECIAL_NAME).count() == 1
    assert page.locator(".claim h4").first.inner_text() == "plr beats <i>M5P</i>"
    assert page.locator("#section--overrides code").inner_text() == LONG_OVERRIDE


def test_page_opens_with_overrides_and_findings_of_each_source(open_page):
    page = open_page(DESKTOP_WIDTH)
    header = page.locator("header")
    assert header.bounding_box()["y"] + header.bounding_box()["height"] < 800
    assert "Changed settings" in header.inner_text()
    assert "The evidence supports “plr beats <i>M5P</i>” (D1)" in header.inner_text()
    groups = [group.locator(".verdict").all_inner_texts() for group in page.locator(".claims").all()]
    assert groups == [["holds"], ["fails"]]


def test_effect_plot_draws_supported_claim_right_of_zero_and_refuted_claim_left(open_page):
    supported, refuted = open_page(PHONE_WIDTH).locator(".effect-row:has(.interval)").all()
    zero_position = supported.locator("line[stroke='#555']").bounding_box()["x"]
    assert refuted.locator(".interval").bounding_box()["x"] < zero_position
    assert supported.locator(".interval").bounding_box()["x"] > zero_position


def test_page_links_each_have_exactly_one_target(open_page):
    target_counts = open_page(DESKTOP_WIDTH).evaluate(
        """[...document.links].map(a => document.querySelectorAll(`[id="${a.hash.slice(1)}"]`).length)"""
    )
    assert set(target_counts) == {1}


@pytest.mark.parametrize("width", [PHONE_WIDTH, DESKTOP_WIDTH])
@pytest.mark.parametrize(
    ("link_selector", "expected_text"),
    [
        ("nav a:text('Verdicts')", "Verdicts"),
        (".claim a:text('Table: rmse')", "Table: rmse"),
        (".claim a:text('Figure: time')", "Figure: time"),
        (".claim a:text('plr')", "Adds one simple regression"),
        ("figcaption a:text('T1')", "The last is best"),
    ],
)
def test_link_click_shows_target_below_navigation(open_page, width, link_selector, expected_text):
    page = open_page(width)
    page.locator(link_selector).first.click()
    target, navigation = page.locator(":target"), page.locator("nav").bounding_box()
    assert expected_text in target.inner_text()
    assert navigation["y"] + navigation["height"] <= target.bounding_box()["y"] < 700


def test_wide_table_on_phone_scrolls_alone_and_keeps_row_names_visible(open_page):
    page = open_page(PHONE_WIDTH)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_WIDTH
    table = page.locator(".scroll:has(.numbers)")
    assert table.evaluate("table => { table.scrollLeft = 9999; return table.scrollLeft }") > 100
    assert table.get_by_role("rowheader").first.bounding_box()["x"] == table.bounding_box()["x"]


@pytest.mark.parametrize(("width", "min_zoom"), [(PHONE_WIDTH, 2), (DESKTOP_WIDTH, 1.5)])
def test_figure_click_enlarges_it_until_closed(open_page, width, min_zoom):
    page = open_page(width)
    image = page.locator("figure img")
    image.scroll_into_view_if_needed()
    initial_box = image.bounding_box()
    page.get_by_role("button", name="Enlarge").click()
    assert image.bounding_box()["width"] > min_zoom * initial_box["width"]
    page.get_by_role("button", name="Close").click()
    assert image.bounding_box() == pytest.approx(initial_box, abs=1)
