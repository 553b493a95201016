import base64
import gzip
import json
import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest

from conformance.corpus.reader import case_files, read_cases
from conformance.model.facts import Facts
from conformance.model.verdict import Verdict
from conformance.report.divergence import flow_of
from conformance.report.formats.page import graph, render_page
from conformance.report.formats.page.cases import sides
from conformance.report.formats.page.timeline import bars
from tests.report import pages
from tests.report.pages import campaign, case, failing, observed, passing, probe, run_of, shown


def views(page):
    packed = re.search(r'type="application/gzip">([^<]*)<', page)[1]
    return list(json.loads(gzip.decompress(base64.b64decode(packed))).values())


def with_program(program):
    result = failing()
    return render_page(shown(run_of(replace(result, trial=replace(result.trial, case=program)))))


def test_one_log_gives_one_page_with_the_verdict_first():
    page = render_page(shown(run_of(passing(), failing(), whole=True)))
    assert page == render_page(shown(run_of(failing(), passing(), whole=True)))
    order = ["Not certified", "Sends a request twice", 'id="matrix"', 'id="cases"']
    assert sorted(order, key=page.index) == order


@pytest.mark.parametrize("name", pages.INCOMPLETE)
def test_nothing_of_an_incomplete_run_is_green(name):
    page = render_page(shown(pages.INCOMPLETE[name]))
    assert "Incomplete</span>" in page
    assert not re.search(r'class="[^"]*\bgood\b|✓', page + "".join(views(page)))


def test_a_campaign_without_findings():
    page = render_page(shown(campaign()))
    assert "250 programs" in page
    assert "A campaign certifies nothing." in page


def test_hostile_text_makes_no_markup():
    page = render_page(shown(pages.hostile(), pages.hostile()))
    everything = page + "".join(views(page))
    pages.assert_inert_in_a_log(everything)
    assert (everything.count("<script"), everything.count("</script>"), everything.count("<img")) == (2, 2, 0)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("} } not AXON #", "outside the fragment"),
        ('use Probe(v = "x")\n' * 400, "too long to draw"),
    ],
)
def test_a_program_that_cannot_be_drawn_keeps_the_rest_of_its_view(body, words):
    [view] = views(with_program(case("c", body)))
    assert words in view
    assert 'class="graph' not in view
    assert "wire of sse" in view


def test_no_two_boxes_of_any_shipped_case_overlap_or_leave_the_drawing():
    drawings = [graph.draw(flow, {}) for program in read_cases((), "") if (flow := flow_of(program))]
    assert len(drawings) > 100
    for drawing in filter(None, drawings):
        for box in drawing.boxes:
            assert 0 <= box.x <= drawing.width - graph.WIDTH
            assert 0 <= box.y <= drawing.height - graph.HEIGHT
        for a, b in combinations(drawing.boxes, 2):
            assert abs(a.x - b.x) >= graph.WIDTH or abs(a.y - b.y) >= graph.HEIGHT


def test_branches_of_a_par_stand_side_by_side_and_the_next_node_below():
    flow = flow_of(case("c", 'par { step A { ask: "a" } step B { ask: "b" } }\nuse Probe(v = A)'))
    boxes = {box.title: box for box in graph.draw(flow, {}).boxes}
    assert boxes["par"].y < boxes["step A"].y == boxes["step B"].y < boxes["use Probe"].y


def test_bars_overlap_only_where_calls_did_however_short_they_were():
    run = observed("sse", probe("a", 1.0, 900.0), probe("b", 2.0, 2.001), probe("c", 2.002, 2.003))
    a, b, c = bars(run, Facts())
    assert (a.overlaps, b.overlaps, c.overlaps) == ((2, 3), (1,), (1,))
    assert a.left < b.left < b.left + b.width < c.left < c.left + c.width < a.left + a.width


def test_the_words_that_differ_are_picked_out():
    compared = sides([Verdict("mode.persona", "sse", "fail", "", '["Baker", 1]', '["Lawyer", 1]')])
    assert [(name, [text for text, differs in pieces if differs]) for name, pieces in compared] == [
        ("expected", ["Baker"]),
        ("sse", ["Lawyer"]),
    ]


def test_modes_that_only_disagree_have_no_expected_side():
    verdicts = [
        Verdict("mode.effects", "json", "fail", "", "b", "a"),
        Verdict("mode.effects", "sse", "fail", "", "a", "b"),
    ]
    assert [name for name, _ in sides(verdicts)] == ["json", "sse"]


def test_the_address_in_the_manual_is_of_a_shipped_case():
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text()
    assert re.search(r"report.html#run=1&case=([^`]*)", manual)[1] in case_files()
