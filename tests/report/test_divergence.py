"""The real clauses judge each made-up trial, and the page has to mark the right line or none."""

from dataclasses import replace

import pytest

from conformance.clauses import judge
from conformance.model.case import Abort
from conformance.model.observation import Call, Reply, Trial
from conformance.report.formats.page.cases import view
from tests.report.pages import case, observed, probe

ABC = 'use Probe(v = "alpha")\nuse Probe(v = "beta")\nuse Probe(v = "gamma")'
UNNAMED = 'let a = "x"\nlet b = "y"\nuse Probe(v = a)\nuse Probe(v = b)'


def marked(program, clause, *observations):
    """The source lines at which a clause's failure in `sse` is said to show."""
    result = judge(Trial(program, observations=observations), ["json", "sse"])
    [fault] = [f for f in view(result).faults if f.verdicts[0].clause == clause and f.verdicts[-1].mode == "sse"]
    lines = program.source.split("\n")
    return [lines[spot.node.line - 1] if spot.node else "reply" for spot, modes in fault.sightings if "sse" in modes]


def probes(mode, values):
    return observed(mode, *(probe(value, 2.0 * n, 2.0 * n + 1) for n, value in enumerate(values.split())))


@pytest.mark.parametrize(
    ("body", "right", "wrong", "lines"),
    [
        (ABC, "alpha beta gamma", "alpha BETA gamma", ['use Probe(v = "beta")']),
        (ABC, "alpha beta gamma", "alpha gamma", ['use Probe(v = "beta")']),
        (ABC, "alpha beta gamma", "alpha beta", ['use Probe(v = "gamma")']),
        (ABC, "alpha beta gamma", "alpha alpha beta gamma", ['use Probe(v = "alpha")']),
        (f"par {{\n{ABC}\n}}", "gamma alpha beta", "beta alpha", ['use Probe(v = "gamma")']),
        (UNNAMED, "x y", "x z", ["use Probe(v = b)"]),
        (
            'if 1 == 1 {\nuse Probe(v = "yes")\n} else {\nuse Probe(v = "other")\n}',
            "yes",
            "other",
            ['use Probe(v = "yes")', 'use Probe(v = "other")'],
        ),
        # Neither of two swapped calls is the one at fault, and either of two alike calls may be the lost one.
        (ABC, "alpha beta gamma", "beta alpha gamma", []),
        (UNNAMED, "x y", "y", []),
        (f"par {{\n{UNNAMED}\n}}", "x y", "x z", []),
        # The mangled call fits only the place that has no literal text, and does not come from there.
        ('let a = "x"\nuse Probe(v = "alpha")\nif 1 == 2 {\nuse Probe(v = a)\n}', "alpha", "ALPHA", []),
    ],
)
@pytest.mark.parametrize("golden", [False, True])
def test_tool_requests(body, right, wrong, lines, golden):
    requests = [{"tool": "probe", "arguments": {"v": value}} for value in right.split()]
    requests = sorted(requests, key=str) if body.startswith("par") else requests
    program = case("c", body, golden={"tools": requests} if golden else None)
    assert marked(program, "mode.effects", probes("json", right), probes("sse", wrong)) == lines


def test_a_prompt():
    program = case("c", 'step A { ask: "first" }\nstep B { ask: "second ${A}" }')
    json, sse = (
        observed(mode, Call("model", body="first"), Call("model", body=text))
        for mode, text in (("json", "second x"), ("sse", "second y"))
    )
    assert marked(program, "mode.prompts", json, sse) == ['step B { ask: "second ${A}" }']


@pytest.mark.parametrize(("other", "lines"), [("logs", ['persist into notes { id: "a" }']), ("notes", [])])
def test_rows_point_at_a_write_only_if_there_is_no_other(other, lines):
    program = case("c", f'persist into notes {{ id: "a" }}\npersist into {other} {{ id: "b" }}')
    json, sse = observed("json", rows={"notes": [{"id": "a"}]}), observed("sse", rows={"notes": []})
    assert marked(program, "mode.effects", json, sse) == lines


def test_a_planted_abort():
    program = case("c", 'step A { ask: "a" }\nstep B { ask: "b" }', abort=Abort("B", ("boom",)))
    runs = [replace(observed(mode), reply=Reply("failed", "boom")) for mode in ("json", "sse")]
    assert marked(program, "failure.named", *runs) == ['step B { ask: "b" }']


def test_lost_lineage_is_a_fault_of_the_reply():
    json = replace(probes("json", "one"), reply=Reply("completed", lineage=["flow:Main"]))
    assert marked(case("c"), "provenance.lineage", json, probes("sse", "one")) == ["reply"]


def test_nothing_is_marked_outside_the_fragment():
    program = case("c", 'teleport [a, b] into c\nuse Probe(v = "one")')
    assert marked(program, "mode.effects", probes("json", "one"), probes("sse", "two")) == []
