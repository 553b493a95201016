"""The page as a person uses it, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from conformance.report.page import render_page
from tests.report import pages
from tests.report.pages import failing, passing, run_of, shown

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
RUN = run_of(passing(), failing(), failing("failure/soft", "failure.tool", "hides a failed call"))


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("AXON_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        required = os.environ.get("AXON_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("put chromium on PATH, or name it in AXON_CHROMIUM, to run this")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from disk. Afterwards, it must have asked for nothing else and complained of nothing."""
    file, requests, complaints = tmp_path / "report.html", [], []
    page = browser.new_page(offline=True)
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))

    def opened(*runs, at=""):
        file.write_text(render_page(shown(*runs)), encoding="utf-8")
        page.goto(file.as_uri() + at)
        return page

    yield opened
    page.close()
    assert (set(requests), complaints) == ({file.as_uri()}, [])


def test_a_case_is_opened_read_and_left_by_keyboard(visit):
    page = visit(RUN)
    page.keyboard.press("/")
    page.keyboard.type("twice")
    for _ in range(3):
        page.keyboard.press("Tab")
    opener = page.get_by_role("link", name="Open mode/twice")
    expect(opener).to_be_focused()
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog", name="mode/twice")
    expect(dialog.locator(".fault dd")).to_have_text(["1 request", "2 requests"])
    expect(dialog.locator(".graph .marked .title")).to_have_text(["use Probe"])
    expect(dialog.locator(".program .marked code")).to_have_text(['use Probe(v = "one")'])
    json, sse = (dialog.get_by_label(f"Timeline of {mode}") for mode in ("json", "sse"))
    assert (json.locator("rect").count(), sse.locator("rect").count()) == (1, 2)
    assert json.bounding_box()["y"] == sse.bounding_box()["y"]
    sse.get_by_text("Raw wire").press("Enter")
    expect(sse.get_by_text("wire of sse")).to_be_visible()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(opener).to_be_focused()
    page.keyboard.press("Enter")
    expect(dialog).to_be_visible()
    page.go_back()
    expect(dialog).to_be_hidden()


def test_search_narrows_findings_clauses_and_cases(visit):
    page = visit(RUN)
    page.get_by_role("searchbox").fill("FAILURE.tool")
    expect(page.get_by_role("status")).to_have_text("Matching: 1 finding, 1 clause, 1 case.")
    expect(page.locator(".finding:visible .message")).to_have_text(["hides a failed call"])
    expect(page.locator(".cases li:visible a")).to_have_text(["failure/soft"])


def test_a_cell_of_the_matrix_leads_to_its_cases(visit):
    page = visit(RUN)
    page.get_by_role("link", name="fail 1/2").click()
    expect(page.locator(".cases li:visible a")).to_have_text(["mode/twice"])
    page.get_by_role("link", name="Show all cases").click()
    expect(page.locator(".cases li:visible")).to_have_count(3)


def test_a_finding_leads_to_all_of_its_cases(visit):
    page = visit(run_of(passing(), *(failing(f"mode/case-{n}") for n in range(40))))
    page.get_by_role("link", name="all 40").click()
    page.get_by_role("button", name="Show all 40 cases").click()
    expect(page.locator(".cases li:visible")).to_have_count(40)


def test_releases_share_the_matrix_and_a_case_is_followed_across_them(visit):
    page = visit(run_of(failing()), run_of(passing("mode/twice"), version="2.0"))
    expect(page.locator("[data-find=clause] td")).to_have_text(["✓ pass 1", "✕ fail 1/1", "✓ pass 1", "✓ pass 1"])
    expect(page.get_by_role("heading", level=1)).to_contain_text("acme 2.0")
    page.get_by_label("Releases").get_by_role("link", name="acme 1.0").click()
    page.get_by_role("link", name="Open mode/twice").click()
    page.get_by_role("dialog").get_by_role("link", name="acme 2.0").click()
    expect(page.locator("#case-title")).to_have_text("✓ pass mode/twice")


@pytest.mark.parametrize(("name", "title"), [("mode/twice", "mode/twice"), ("gone", "no such case")])
def test_an_address_opens_its_case(visit, name, title):
    expect(visit(RUN, at=f"#run=1&case={name}").locator("#case-title")).to_contain_text(title)


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    page = visit(RUN)
    light, dark = "rgb(246, 247, 249)", "rgb(14, 17, 22)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Dark theme").click()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_hostile_text_shows_as_text_and_fits_a_phone(visit):
    page = visit(RUN, pages.hostile())
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Open odd/").click()
    for piece in ("</script><script>window.owned=1</script>", "]]> a|b `c`", r"\x1b[31m", r"\x00 \ud800"):
        expect(page.locator(".timeline pre")).to_contain_text(piece)
    assert page.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    assert page.evaluate("[window.owned, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_the_policy_stops_a_script_that_is_not_ours(browser):
    page = browser.new_page(offline=True)
    page.set_content(render_page(shown(RUN)).replace("<main", "<script>window.owned = 1</script><main"))
    assert page.evaluate("window.owned") is None
    page.close()
