from xml.etree.ElementTree import fromstring

import pytest

from conformance.report.formats.junit import render_junit
from conformance.report.summary import Summary
from tests.report import pages
from tests.report.pages import campaign, failing, passing, run_of, shown, unjudged


def parsed(*runs):
    return fromstring(render_junit(shown(*runs)).encode())


def test_a_run_with_every_kind_of_verdict(snapshot):
    others = unjudged("use/refused", "blocked", "did not compile"), unjudged("use/exotic", "unsupported", "no budget")
    assert render_junit(shown(run_of(passing(), failing(), failing("use/soft", "failure.tool"), *others))) == snapshot


@pytest.mark.parametrize(
    ("run", "red"),
    [
        (run_of(passing()), False),
        (run_of(failing()), True),
        (run_of(failing(clause="failure.tool")), False),
        (run_of(passing(), unjudged("a", "blocked", "did not compile")), True),
        (run_of(passing(), unjudged("a", "unsupported", "no budget")), False),
        (campaign(), False),
        (campaign(failing(clause="failure.tool")), True),
    ],
)
def test_it_is_red_exactly_when_the_run_exits_with_a_violation(run, red):
    root = parsed(run)
    assert (root.get("failures") != "0", root.get("errors")) == (red, "0")
    assert Summary(run).exit_code == int(red)
    assert int(root.get("tests")) > 0


@pytest.mark.parametrize("name", pages.INCOMPLETE)
def test_an_incomplete_run_has_an_error_that_says_why(name):
    root = parsed(pages.INCOMPLETE[name])
    assert int(root.get("errors")) > 0
    assert root.find(".//testcase[@name='finished']/error").text


def test_a_case_without_a_result_is_named():
    assert parsed(pages.INCOMPLETE["a case missing"]).find(".//testcase[@name='use/lost']/error") is not None


def test_each_run_is_a_suite_with_a_name_of_its_own():
    root = parsed(run_of(passing()), run_of(failing()))
    assert [(s.get("name"), s.get("failures")) for s in root] == [("acme 1.0 (run 1)", "0"), ("acme 1.0 (run 2)", "1")]
    assert (root.get("tests"), root.get("failures")) == ("6", "1")


def test_hostile_text_stays_text():
    pages.assert_inert_in_a_log(render_junit(shown(pages.hostile())))
    root = parsed(pages.hostile())
    assert not {"script", "img"} & {element.tag for element in root.iter()}
    for piece in ("</script>", "]]>", "a|b `c`", r"\x1b[31m", r"\x00", r"\ud800"):
        assert piece in root.find(".//failure").text
