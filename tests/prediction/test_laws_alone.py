"""Cases that nothing predicts: which may be compared at all, and which plainer program says the same."""

from dataclasses import replace

import pytest

from conformance.language import parse
from conformance.model.case import Script, Table
from conformance.prediction import Invalid
from conformance.prediction.expectations import predict
from conformance.prediction.laws_alone import relations_that_fit, remembers, with_plainer_twin
from conformance.prediction.sketch import Sketch
from conformance.prediction.steadiness import unsteadiness
from tests.clauses.staged import staged

TOOL = "tool P { provider: http parameters: { v: String } }"
SAY = "effect E { Say(t: String) -> String }"
GATE = "shield G { sandbox: true }"
MEMORY = " memory M { store: session }"
BELL = "channel Bell { message: String }"


def sketch(body, declarations=""):
    source = f"{TOOL} {declarations} flow F(q: String, xs: List<String>, no: Bool) {{ {body} }}"
    case = staged(source, 'flow = "F"\nedition = 2\nargs = { q = "a", xs = ["ash", "elm"], no = false }')
    return Sketch(case, parse(source))


@pytest.mark.parametrize(
    ("body", "declarations", "reason"),
    [
        ("par { use P(v = q) use P(v = q) }", "", None),
        ("par { use P(v = q) use P(v = q) }", "budget B { rate: 1 per hour on Tool(P) }", "race"),
        ("use P(v = q)", "budget B { rate: 1 per second on Tool(P) }", "refill"),
        ("par { remember q in M recall m from M }", "memory M { store: session }", "race"),
        ("par { run G() use P(v = q) }", 'flow G() { return "a" }', "ends the flow"),
        ("run G()", "flow G() { run G() }", "for ever"),
        ("emit Bell(q) listen Bell as e { use P(v = e) }", BELL, None),
        ("listen Bell as e { use P(v = e) }", BELL, "wait for ever"),
        ("emit Bell(q)", BELL + " daemon D { listen Bell as e { use P(v = e) } }", "own pace"),
        ("mint Pass as t use P(v = t)", "credential Pass { ttl: 5m grants: [a.b] }", "token"),
    ],
)
def test_a_program_that_a_correct_runtime_may_run_in_two_ways_is_unsteady(body, declarations, reason):
    made = sketch(body, declarations)
    reasons = unsteadiness(made.case, made.program)
    assert any(reason in each for each in reasons) if reason else not reasons, reasons


@pytest.mark.parametrize(("words", "is_steady"), [(10, True), (2000, False)])
def test_an_arm_for_each_word_of_a_long_reply_is_more_work_than_we_wait_for(words, is_steady):
    made = sketch('step S { stream { on_chunk: { ask: "Note ${chunk}" } } ask: "Tell" }')
    case = made.with_world(model=(Script(reply="word " * words),)).case
    assert bool(unsteadiness(case, made.program)) is not is_steady


@pytest.mark.parametrize(("store", "lasts"), [("session", False), ("persistent", True)])
def test_a_memory_that_outlasts_its_run_takes_a_new_server(store, lasts):
    assert remembers(sketch("recall m from M", f"memory M {{ store: {store} }}")) is lasts


def twin_body(relation, body, declarations):
    case = with_plainer_twin(sketch(body, declarations), relation)
    return case.twin and replace(sketch(body), program=parse(case.twin.replace[1])).body


@pytest.mark.parametrize(
    ("relation", "body", "declarations", "plainer"),
    [
        ("unwrap", "stream { if true { use P(v = q) } }", "", "use P(v = q)"),
        ("unwrap", 'let a = "x" stream { let a = "y" } use P(v = a)', "", None),
        ("serialise", 'par { use P(v = q) use P(v = "b") }', "", 'use P(v = q) use P(v = "b")'),
        ("serialise", "par { return q use P(v = q) }", "", None),
        (
            "unroll",
            "for x in xs { use P(v = x) }",
            "",
            'if true { let x = "ash" use P(v = x) } if true { let x = "elm" use P(v = x) }',
        ),
        ("unroll", "for x in xs { use P(v = x) break }", "", None),
        ("respell", 'step S { use_tool P with v: q ask: "b" }', "", 'use P(v = q) step S { ask: "b" }'),
        ("lift", 'step S { ask: "b" perform Say(q) }', SAY, 'step S { ask: "b" } perform Say(q)'),
        ("lift", 'step S { shield G on q -> safe ask: "b" }', "shield G { sandbox: true }", None),
        (
            "inline-handler",
            'handle E { Say(t) -> { use P(v = t) abort(t) } } in { perform Say(q) use P(v = "never") }',
            SAY,
            "if true { let t = q use P(v = t) }",
        ),
        ("inline-handler", "handle E { Say(t) -> { resume() } } in { par { perform Say(q) } }", SAY, None),
        ("inline-flow", "run G(q)", "flow G(r: String) { use P(v = r) }", "if true { let r = q use P(v = r) }"),
        ("inline-flow", "run G(q)", "flow G(r: String) { return r }", None),
        ("inline-flow", 'step S { ask: "b" } run G(S)', "flow G(S: String) { use P(v = S.output) }", None),
        ("inline-flow", "run G(q.output)", "flow G(r: String) { use P(v = r) }", None),
        ("inline-handler", "handle E { Say(t) -> { use P(v = t) } } in { perform Say(q.output) }", SAY, None),
        ("inline-handler", "handle E { Say(t) -> { remember t in M } } in { perform Say(q) }", SAY + MEMORY, None),
        ("unprobe", "probe q use P(v = q)", "", "use P(v = q)"),
        (
            "prune",
            "if no { use P(v = q) } else { reason debate }",
            "",
            "if no { let untaken = 1 } else { reason debate }",
        ),
        ("prune", "if q { use P(v = q) }", "", None),
        ("fill-in", "shield G on q -> safe use P(v = q)", GATE, 'shield G on q -> safe use P(v = "a")'),
        ("fill-in", "shield G on q use P(v = q)", GATE, None),
        ("fill-in", "refine q use P(v = q)", "", None),
        ("bare-step", 'step S { ask: "b" } let y = 2 * 3 grad y wrt [S.output]', "", None),
        ("bare-step", 'step S { ask: "b" } refine S.output', "", 'step S { ask: "b" } refine S'),
        ("bare-step", 'step S { ask: "b" } use P(v = S.output)', "", None),
        ("plain-names", 'let input = q use P(v = "<${input}>")', "", 'let v101 = q use P(v = "<${v101}>")'),
        ("plain-names", 'for query in xs { use P(v = "${query.absent}") }', "", None),
        ("plain-names", 'let item = q step S { ask: "${item}" }', "", 'let v113 = q step S { ask: "${v113}" }'),
        (
            "plain-names",
            'let item = q handle E { Op(t) -> { } } in { perform Op("${item}") }',
            "effect E { Op(t: String) -> String }",
            None,
        ),
        ("plain-names", 'let item = q let copy = "${item}" use P(v = copy)', "", None),
        ("plain-names", 'let item = q step S { given: "${item}" ask: "b" }', "", None),
        ("plain-names", 'let item = q use P(v = "$item")', "", None),
        ("plain-names", "let error = q lambda L on error -> out", 'lambda L { ontology: "a" }', None),
    ],
)
def test_a_twin_says_the_same_in_plainer_constructs_or_there_is_none(relation, body, declarations, plainer):
    assert twin_body(relation, body, declarations) == (plainer and sketch(plainer).body)


@pytest.mark.parametrize(
    ("relation", "declarations", "names"),
    [
        ("declare-first", f"channel Bell {{ message: String shield: G }} {GATE}", ["P", "G", "Bell", "F"]),
        ("declare-first", f"{GATE} {BELL}", None),
        ("drop-unused", f"{GATE} {BELL} persona A {{ tone: formal }}", ["Bell", "A", "F"]),
        ("drop-unused", f"{BELL} cache C {{ default: true }} flow G() {{ use P(v = 1) }}", ["Bell", "C", "F"]),
    ],
)
def test_a_twin_declares_only_what_may_matter_and_before_its_use(relation, declarations, names):
    twin = with_plainer_twin(sketch("emit Bell(q)", declarations), relation).twin
    assert (twin and [declared.name for declared in parse(twin.replace[1]).declarations]) == names


def test_no_abort_is_expected_behind_a_condition_that_no_law_covers():
    down = 'axonstore down { backend: postgresql connection: "env:UNSET" }'
    plain, beyond = (sketch(f'if q == {right} {{ persist into down {{ id: "a" }} }}', down) for right in ('"a"', "q"))
    assert predict(plain.case, plain.program).case.abort
    with pytest.raises(Invalid, match="no law says"):
        predict(beyond.case, beyond.program)


@pytest.mark.parametrize(("read", "fits"), [("q", True), ("P_result", False)])
def test_a_flow_is_not_inlined_where_it_would_rebind_its_callers_name(read, fits):
    made = sketch(f"use P(v = q) run G() use P(v = {read})", 'flow G() { use P(v = "b") }')
    assert ("inline-flow" in relations_that_fit(made)) is fits


@pytest.mark.parametrize(("branch", "fits"), [("use P(v = q)", True), ("refine q", False), ("validate q", False)])
def test_a_branch_that_may_write_back_to_its_target_stays_a_branch(branch, fits):
    assert ("serialise" in relations_that_fit(sketch(f"par {{ {branch} }} use P(v = q)"))) is fits


@pytest.mark.parametrize(("inner", "is_steady"), [("", True), ('stream<String> { on_chunk: { ask: "c" } }', False)])
def test_arms_inside_arms_multiply_the_chunks_of_a_reply(inner, is_steady):
    made = sketch(f'step S {{ ask: "a" stream<String> {{ on_chunk: {{ ask: "b" {inner} }} }} }}')
    case = replace(made.case, model=(Script(reply="word " * 60),))
    assert (not unsteadiness(case, made.program)) is is_steady


def test_a_race_counts_where_only_a_runtime_that_outlives_a_failed_tool_comes_to_it():
    store = 'axonstore notes { backend: postgresql connection: "env:DSN" }'
    made = sketch('use P(v = q) par { persist into notes { id: "a" } purge notes { } }', store)
    case = replace(made.case, tools=(Script(fail=500),), tables={"notes": Table({"id": "text"})})
    with pytest.raises(Invalid, match="race"):
        predict(case, made.program)
