"""The page as a person uses it, in headless Chromium."""

import os
import shlex
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from conformance.model.modes import MODES
from conformance.model.verdict import Verdict
from conformance.report.formats.page import render_page
from tests.report import pages
from tests.report.pages import baseline_of, failing, passing, run_of, shown, unjudged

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

    def opened(*runs, at="", baseline=None):
        file.write_text(render_page(shown(*runs, baseline=baseline)), encoding="utf-8")
        page.goto(file.as_uri() + at)
        return page

    yield opened
    page.close()
    assert (set(requests), complaints) == ({file.as_uri()}, [])


def tab_to(page, target):
    for _ in range(8):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("Tab does not lead there")


def listed(page):
    return page.locator(".cases li:visible a")


def in_every_mode(result):
    """As it is in `sse`."""
    more = [replace(result.verdicts[-1], mode=mode) for mode in list(MODES)[2:]]
    return replace(result, verdicts=(*result.verdicts, *more))


def test_a_case_is_opened_read_and_left_by_keyboard(visit):
    page = visit(RUN)
    page.keyboard.press("/")
    page.keyboard.type("twice")
    opener = page.get_by_role("link", name="Open mode/twice")
    tab_to(page, page.locator(".cause:visible summary"))
    page.keyboard.press("Enter")
    for name in ("Excerpt", "Command that replays it"):
        tab_to(page, page.get_by_role("group", name=name))
    tab_to(page, opener)
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog", name="mode/twice")
    expect(dialog.locator(".fault dd")).to_have_text(["1 request", "2 requests"])
    expect(dialog.locator(".graph .marked .title")).to_have_text(["use Probe"])
    expect(dialog.locator(".program .marked code")).to_have_text(['use Probe(v = "one")'])
    json, sse = (dialog.get_by_label(f"Timeline of {mode}") for mode in ("json", "sse"))
    assert (json.locator("rect").count(), sse.locator("rect").count()) == (1, 2)
    assert json.bounding_box()["y"] == sse.bounding_box()["y"]
    for stop in (dialog.get_by_label("Program", exact=True), dialog.get_by_label("Effect graph"), json, sse):
        tab_to(page, stop)
    tab_to(page, sse.locator("summary"))
    page.keyboard.press("Enter")
    tab_to(page, sse.get_by_text("wire of sse"))
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(opener).to_be_focused()
    page.keyboard.press("Enter")
    expect(dialog).to_be_visible()
    page.go_back()
    expect(dialog).to_be_hidden()


def test_the_copied_command_runs_and_so_does_the_downloaded_witness(browser, cli, tmp_path):
    faulty = ("--runner", "mutant:bool-sent-as-text")
    cli("certify", *faulty, "-k", "use/typed-literals", "--out", "my run")
    cli("report", "my run")
    page = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page.goto((tmp_path / "my run" / "report.html").as_uri())
    page.get_by_role("button", name="Copy").click()
    expect(page.locator(".copy")).to_have_text("Copied")
    _, *command = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the witness").click()
    assert download.value.path().read_bytes() == (tmp_path / command[-1]).read_bytes()
    assert download.value.suggested_filename == "use.typed-1.axon"
    page.close()
    replayed = cli(*command)
    assert (replayed.code, replayed.out.split()[0]) == (1, "RECURS")


def test_the_verdict_and_the_three_worst_are_on_the_first_screen(visit):
    page = visit(run_of(*(failing(f"mode/{n}", message=f"fault {n}") for n in range(9))))
    expect(page.get_by_role("heading", level=1)).to_be_in_viewport()
    expect(page.locator(".cause summary").nth(2)).to_be_in_viewport(ratio=1)


def test_search_narrows_causes_clauses_and_cases(visit):
    page = visit(RUN)
    page.get_by_role("searchbox").fill("FAILURE.tool")
    expect(page.get_by_role("status")).to_have_text("Matching: 1 cause, 1 clause, 1 case.")
    expect(page.locator(".cause:visible .headline")).to_have_text(["Hides a failed call"])
    expect(listed(page)).to_have_text(["failure/soft"])


def test_a_cell_of_the_matrix_lists_as_many_cases_as_it_counts(visit):
    others = unjudged("a", "blocked", "did not compile"), unjudged("b", "unsupported", "no budget")
    page = visit(run_of(passing(), *others, *(failing(f"mode/{n}") for n in range(35))))
    page.get_by_role("searchbox").fill("mode.effects tool requests")
    page.get_by_role("link", name="fail 35/37").click()
    expect(listed(page)).to_have_count(35)
    page.get_by_role("link", name="blocked 1/37").click()
    expect(listed(page)).to_have_text(["a"])
    page.get_by_role("link", name="Show all cases").click()
    page.get_by_role("button", name="Show all 38 cases").click()
    expect(listed(page)).to_have_count(38)


def test_a_search_inside_a_selection_gives_true_counts(visit):
    page = visit(run_of(passing("mode/odd-too"), failing("mode/odd"), failing("mode/even")))
    page.get_by_role("link", name="fail 2/3").click()
    expect(page.locator("#filter span")).to_have_text("2 cases where mode.effects failed in sse.")
    page.get_by_role("searchbox").fill("odd")
    left = "1 of the 2 cases where mode.effects failed in sse."
    expect(page.locator("#filter span")).to_have_text(f"The search leaves {left}")
    expect(page.get_by_role("status")).to_contain_text(left)
    expect(listed(page)).to_have_text(["mode/odd"])


@pytest.mark.parametrize("make", [failing, lambda name: unjudged(name, "blocked", "did not compile")])
def test_and_more_leads_to_the_rest(visit, make):
    page = visit(run_of(passing(), *(make(f"mode/case-{n}") for n in range(40))))
    page.locator(".cause").evaluate("cause => cause.open = true")
    page.get_by_role("link", name="and 32 more").click()
    expect(listed(page)).to_have_count(40)


def test_the_figure_of_an_all_modes_run_is_the_certificates(visit):
    lost = replace(passing("a"), verdicts=(Verdict("mode.effects", "poll", "fail", "loses text", kind="lost"),))
    page = visit(run_of(passing(), lost, whole=True, modes=("json", "sse", "poll")))
    expect(page.locator(".figures")).to_contain_text("1 of 1 clause held in json and sse")


def test_what_differs_between_two_runs_is_marked(visit):
    same = failing("failure/soft", "failure.tool", "hides a failed call")
    typed = failing("use/typed", "use.typed", "mistypes")
    mended = replace(typed, verdicts=tuple(Verdict("use.typed", mode, "pass") for mode in ("json", "sse")))
    page = visit(run_of(same, failing(), mended), run_of(same, passing("mode/twice"), typed, version="2.0"))
    expect(page.locator(".matrix .changed")).to_have_text(["✓ pass 1 better", "✕ fail 1/1 worse"])
    expect(page.locator(".cause:visible", has_text="not in acme 1.0").locator(".headline")).to_have_text(["Mistypes"])
    expect(page.locator(".group", has_text="Gone since acme 1.0").get_by_role("link")).to_have_text(
        ["Sends a request twice"]
    )
    page.get_by_role("link", name="2 cases with other verdicts").click()
    expect(listed(page)).to_have_text(["mode/twice", "use/typed"])
    listed(page).first.click()
    page.get_by_role("dialog").get_by_role("link", name="acme 1.0").click()
    expect(page.locator("#case-title")).to_have_text("✕ fail mode/twice")


@pytest.mark.parametrize("width", [360, 900, 1160, 1400])
def test_no_column_is_clipped(visit, width):
    run = run_of(in_every_mode(passing()), in_every_mode(failing()), modes=tuple(MODES))
    page = visit(run, run, run)
    page.set_viewport_size({"width": width, "height": 700})
    cells = page.locator(".matrix td")
    expect(cells).to_have_count(3 * len(MODES))
    fits = "cell => cell.getBoundingClientRect().right <= innerWidth && cell.scrollWidth <= cell.clientWidth"
    assert cells.evaluate_all(f"cells => cells.every({fits})")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_address_holds_the_view_and_every_step_back_changes_it(visit):
    page = visit(RUN, run_of(passing(), version="2.0"))
    steps = page.evaluate("history.length")
    page.get_by_label("Releases").get_by_role("link", name="acme 1.0").click()
    page.get_by_label("Releases").get_by_role("link", name="acme 1.0").click()
    page.get_by_role("searchbox").press_sequentially("soft")
    page.get_by_role("link", name="Cases", exact=True).click()
    assert page.evaluate("history.length") == steps + 1

    def shows_the_search_of_the_first_run():
        expect(page.get_by_role("dialog")).to_be_hidden()
        expect(page.get_by_role("heading", level=1)).to_contain_text("acme 1.0")
        expect(page.get_by_role("searchbox")).to_have_value("soft")
        expect(listed(page)).to_have_text(["failure/soft"])

    page.reload()
    shows_the_search_of_the_first_run()
    for leave in (page.go_back, page.get_by_role("button", name="Close").click):
        listed(page).click()
        expect(page.get_by_role("dialog")).to_be_visible()
        leave()
        shows_the_search_of_the_first_run()
    page.wait_for_url(lambda url: "case=" not in url)
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_contain_text("acme 2.0")
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_new_known_and_fixed_stand_apart(visit):
    soft = failing("failure/soft", "failure.tool", "hides a failed call")
    baseline = baseline_of(run_of(failing(), soft), "It can wait.")
    page = visit(run_of(passing("mode/twice"), soft, failing("a", "use.typed", "mistypes")), baseline=baseline)
    expect(page.locator(".news")).to_have_text("The run differs from its baseline: 1 new, 1 known, 1 fixed.")
    expect(page.locator(".group:visible h3")).to_have_text(["New", "Fixed", "Known"])
    expect(page.locator(".headline")).to_have_text(["Mistypes", "mode.effects", "Hides a failed call"])
    expect(page.get_by_text("Known: It can wait.")).to_be_visible()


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
    page.locator(".cause").evaluate_all("causes => causes.forEach(cause => cause.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Open odd/").first.click()
    for piece in ("</script><script>window.owned=1</script>", "]]> a|b `c`", r"\x1b[31m", r"\x00 \ud800"):
        expect(page.locator(".timeline pre")).to_contain_text(piece)
    assert page.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    assert page.evaluate("[window.owned, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_the_policy_stops_a_script_that_is_not_ours(browser):
    page = browser.new_page(offline=True)
    page.set_content(render_page(shown(RUN)).replace("<main", "<script>window.owned = 1</script><main"))
    assert page.evaluate("window.owned") is None
    page.close()
