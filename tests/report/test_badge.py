from xml.etree.ElementTree import fromstring

import pytest

from conformance.report.formats.badge import render_badge
from tests.report import pages
from tests.report.pages import campaign, failing, passing, run_of, shown


def found(tag, *runs):
    return fromstring(render_badge(shown(*runs))).findall(f"{{*}}{tag}")


def test_a_certified_run(snapshot):
    assert render_badge(shown(run_of(passing(), whole=True))) == snapshot


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (run_of(failing(), whole=True), "not certified"),
        (run_of(passing()), "passed 1 case"),
        (run_of(failing()), "failed"),
        (campaign(), "fuzz: 0 findings"),
        (campaign(failing()), "fuzz: 1 finding"),
    ],
)
def test_the_status_is_in_words(run, words):
    assert [text.text for text in found("text", run)] == ["acme 1.0", words]


@pytest.mark.parametrize("name", pages.INCOMPLETE)
def test_an_incomplete_run_is_not_green(name):
    run, green = pages.INCOMPLETE[name], found("rect", run_of(passing()))[1].get("fill")
    assert found("text", run)[1].text == "incomplete"
    assert green not in render_badge(shown(run))


def test_each_run_has_a_row():
    texts = found("text", run_of(failing()), run_of(passing(), version="2.0", whole=True))
    assert [text.text for text in texts] == ["acme 1.0", "failed", "acme 2.0", "certified"]
    assert texts[0].get("y") == texts[1].get("y") != texts[2].get("y")


@pytest.mark.parametrize("version", [pages.HOSTILE, pages.HOSTILE[-45:]], ids=["markup", "controls"])
def test_hostile_text_stays_text(version):
    badge = render_badge(shown(run_of(passing(), version=version)))
    pages.assert_inert_in_a_log(badge)
    assert {element.tag.partition("}")[2] for element in fromstring(badge).iter()} == {"svg", "title", "rect", "text"}
