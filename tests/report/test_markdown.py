import re

import pytest
from markdown_it import MarkdownIt

from conformance.report.formats.markdown import render_markdown
from conformance.report.markup import LIMIT
from tests.report import pages
from tests.report.pages import campaign, failing, passing, run_of, shown, unjudged


def test_a_failing_run(snapshot):
    run = run_of(passing(), failing(), unjudged("use/refused", "blocked", "did not compile"), whole=True)
    assert render_markdown(shown(run)) == snapshot


def test_releases_stand_side_by_side():
    text = render_markdown(shown(run_of(failing()), run_of(passing(), version="2.0")))
    assert "| `mode.effects` | must | ✓ pass 1 | ✕ fail 1/1 | ✓ pass 1 | ✓ pass 1 |" in text
    assert text.index("✕ failed") < text.index("✓ passed") < text.index("Fix list")


def test_a_campaign_counts_its_programs_and_claims_no_certificate():
    assert "certifies nothing. 250 programs, 0 findings, 9.0 s." in render_markdown(shown(campaign()))


@pytest.mark.parametrize("name", pages.INCOMPLETE)
def test_an_incomplete_run_shows_no_success(name):
    text = render_markdown(shown(pages.INCOMPLETE[name]))
    assert text.startswith("# acme 1.0: ! incomplete\n")
    assert not re.search("✓|pass|certified|held", text)


def test_it_fits_a_comment_and_says_what_it_left_out():
    run = run_of(*(failing(f"mode/case-{n}", message=f"fault {n} {'long ' * 60}") for n in range(400)))
    text = render_markdown(shown(run))
    assert len(text) <= LIMIT
    rows, more = text.count(" | Fault "), re.search(r"And (\d+) more", text)
    assert rows + int(more[1]) == 400


def test_hostile_text_stays_text():
    text = render_markdown(shown(pages.hostile(), pages.hostile()))
    pages.assert_inert_in_a_log(text)
    html = MarkdownIt("commonmark").enable("table").render(text)
    ours = "h1 h2 h3 p ul li table thead tbody tr th td code pre strong blockquote"
    assert set(re.findall(r"<(\w+)", html)) == set(ours.split())
    assert "@name" not in re.sub(r"(?s)<code.*?</code>", "", html)
    assert re.search(r"<td>&lt;/script&gt;[^<]* a\|b `c`[^<]* end</td>\n<td><code>provenance", html)
