"""What a correct runtime may do, each beside the fault that has to fail all the same."""

import pytest

from conformance.clauses import judge, mode_to_repeat
from conformance.model.observation import Call, Compilation, Reply, Trial
from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts
from tests.support import PROBE, statuses

ACCEPTED = Compilation("accepted")
REFUSED = Compilation("refused", "no")
STEP = 'flow F() { step S { ask: "a" } }'
BOTH_FAIL = {"json": "fail", "sse": "fail"}
BOTH_PASS = {"json": "pass", "sse": "pass"}


@pytest.mark.parametrize(("failed", "status"), [(True, "pass"), (False, "fail")])
def test_only_a_failed_model_call_may_be_made_again(failed, status):
    case = staged(STEP, 'clause = "failure.stops"', {"prompts": ["a"]})
    assert verdict("failure.stops", case, aborted("no", *[asked("a", failed=failed)] * 3)) == status


@pytest.mark.parametrize(
    ("script", "status"), [('fault = "garble"', "pass"), ('fault = "cut"', "pass"), ("fail = 500", "fail")]
)
def test_a_stored_list_of_words_is_not_demanded_of_a_spoilt_reply(script, status):
    case = staged(STEP, f'abort = {{ node = "S", cause = ["json", "pars"] }}\nmodel = [{{ {script} }}]')
    run = aborted("S: Expecting value: line 1 column 1 (char 0)", asked("a", failed=True))
    assert verdict("failure.reported", case, run) == status


@pytest.mark.parametrize(("diagnostic", "status"), [("S: it broke", "pass"), ("the result is no Receipt", "fail")])
def test_with_no_words_an_output_type_still_may_not_take_the_causes_place(diagnostic, status):
    case = staged(STEP, 'abort = { node = "S" }\noutput = "Receipt"')
    assert verdict("failure.typed_output", case, aborted(diagnostic)) == status


@pytest.mark.parametrize(
    ("outcome", "ids", "status"),
    [
        ("failed", ["old", "new"], "pass"),
        ("failed", ["old"], "pass"),
        ("failed", [], "fail"),
        ("completed", ["old"], "fail"),
    ],
)
def test_an_abort_may_undo_the_writes_before_it(outcome, ids, status):
    front = """clause = "failure.floor"
abort = { node = "t" }
tables.t = { columns = { id = "text", n = "int" }, rows = [{ id = "old" }] }"""
    case = staged(STEP, front, {"rows": {"t": [{"id": "new", "n": None}, {"id": "old", "n": None}]}})
    run = ran(reply=Reply(outcome, "no"), rows={"t": [{"id": key, "n": None} for key in ids]})
    assert verdict("failure.floor", case, run) == status


@pytest.mark.parametrize(
    ("bound", "status"), [("yes", "pass"), ('{"content": [{"text": "yes"}]}', "pass"), ("{}", "fail")]
)
def test_an_mcp_result_may_be_bound_whole(bound, status):
    golden = {"tools": [{"tool": "m", "arguments": {}}, {"tool": "probe", "arguments": {"v": "yes"}}]}
    case = staged(PROBE + STEP, 'clause = "use.result"', golden)
    run = ran(Call("tool", "m", {}, rpc={"method": "tools/call"}, answer="yes"), sent("probe", v=bound))
    assert verdict("use.result", case, run) == status


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("d1\nd2", "pass"),
        ("d1: intro\nd2: billing", "pass"),
        ('[{"id": "d1", "score": 0.5}]', "pass"),
        ("d1\nd3", "fail"),
        ("d1\nacme", "fail"),
    ],
)
def test_hits_may_be_the_ids_of_documents_within_the_walk(value, status):
    front = """walks = [{ within = ["intro", "billing"], budget = 2 }]
tables.docs.columns = { id = "text", title = "text", tenant = "text" }
tables.docs.rows = [{ id = "d1", title = "intro", tenant = "acme" }, { id = "d3", title = "secret" }]"""
    source = """corpus G from axonstore { documents: docs(id, title) relations: edges(a, b, t, w) }
flow F() { navigate G { query: "q" output: hits } use Probe(v = hits) }"""
    written = {"docs": [{"id": "d2", "title": "billing"}]}
    assert (
        verdict("navigate.grounded", staged(PROBE + source, front), ran(sent("probe", v=value), rows=written)) == status
    )


@pytest.mark.parametrize(
    ("clause", "declarations", "found"),
    [
        ("provenance.blame", "anchor A { require: source_citation }", {}),
        ("provenance.blame", "anchor A { require: source_citation } run F() constrained_by [A]", BOTH_FAIL),
        ("provenance.envelope", "", {}),
        ("provenance.envelope", "tool T { provider: http effects: <epistemic:doubt> }", BOTH_FAIL),
    ],
)
def test_blame_and_an_envelope_are_due_only_where_a_page_says_so(clause, declarations, found):
    assert verdicts(clause, staged(STEP + declarations, f'clause = "{clause}"'), ran(), ran(mode="sse")) == found


def repeated(first, streamed, again):
    json, sse, repeat = (
        ran(reply=Reply("completed", lineage=lineage), mode=mode)
        for mode, lineage in (("json", first), ("sse", streamed), ("json", again))
    )
    return Trial(staged(STEP), ACCEPTED, observations=(json, sse), repeat=repeat)


@pytest.mark.parametrize(
    ("lineages", "found"),
    [
        ([[{"node": "S", "id": key}] for key in "xyz"], BOTH_PASS),
        ([["step S #17"], ["step S #18"], ["step S #19"]], BOTH_PASS),
        ([[{"node": "S", "took_ms": ms}] for ms in (3, 4, 3)], BOTH_PASS),
        ([[{"node": node, "id": key}] for node, key in ("Sx", "Ty", "Sz")], BOTH_FAIL),
        ([["step S #17"], ["step T #18"], ["step S #19"]], BOTH_FAIL),
        ([["S1"], ["S2"], ["S1"]], BOTH_FAIL),
        ([["S"], ["S", "S"], ["S", "S", "S"]], BOTH_FAIL),
    ],
)
def test_only_what_varies_within_a_mode_is_left_out_of_a_lineage(lineages, found):
    assert statuses(judge(repeated(*lineages), ["json", "sse"]), "provenance.lineage") == found


def test_what_is_observed_of_a_lineage_with_ids_is_the_same_on_every_run():
    def observed(keys):
        trial = repeated(*([{"node": node, "id": key}] for node, key in zip("STS", keys, strict=True)))
        return [failure.actual for failure in judge(trial, ["sse"]).failures]

    assert observed("abc") == observed("xyz") == ['[{"id": "<varies>", "node": "T"}]']


@pytest.mark.parametrize(("streamed", "mode"), [(["a"], None), ([], None), (["b"], "sse")])
def test_a_mode_is_repeated_only_if_two_report_different_things(streamed, mode):
    trial = repeated(["a"], streamed, None)
    assert mode_to_repeat(Trial(trial.case, ACCEPTED, observations=trial.observations)) == mode


@pytest.mark.parametrize(
    ("value", "twin", "status"),
    [('"${n}"', ACCEPTED, "pass"), ('"${n}"', REFUSED, "blocked"), ("7", ACCEPTED, "blocked")],
)
def test_quoted_text_for_a_number_may_be_refused(value, twin, status):
    source = f"tool T {{ provider: http parameters: {{ k: Int }} }} flow F(n: String) {{ use T(k = {value}) }}"
    case = staged(source, f"clause = 'use.typed'\ntwin.replace = ['{value}', '5']")
    assert statuses(judge(Trial(case, REFUSED, twin_compiled=twin), ["json"]), "use.typed") == {"json": status}


@pytest.mark.parametrize(("value", "found"), [('"many"', {}), ("true", {"compile": "fail"})])
def test_quoted_text_for_a_number_may_compile(value, found):
    source = f"tool T {{ provider: http parameters: {{ k: Int }} }} flow F() {{ use T(k = {value}) }}"
    case = staged(source, f"clause = 'compile.arguments'\ncompile.expect = 'refused'\ntwin.replace = ['{value}', '5']")
    assert statuses(judge(Trial(case, ACCEPTED, twin_compiled=ACCEPTED), ["json"]), "compile.arguments") == found


def test_one_mode_alone_can_fail_a_comparison_but_not_pass_it():
    golden = {"tools": [{"tool": "probe", "arguments": {"v": "a"}}]}
    case = staged(PROBE + 'flow F() { use Probe(v = "a") }', 'clause = "mode.effects"', golden)
    assert verdicts("mode.effects", case, ran(sent("probe", v="a"))) == {}
    assert verdicts("mode.effects", case, ran(sent("probe", v="b"))) == {"json": "fail"}
    assert verdicts("mode.effects", case, ran(sent("probe", v="a")), ran(sent("probe", v="a"), mode="sse")) == BOTH_PASS


@pytest.mark.parametrize(("field", "status"), [('domain: ["mark_p"]', None), ('description: "mark_p"', "fail")])
def test_only_a_personas_description_has_to_reach_the_model(field, status):
    case = staged(f"persona P {{ {field} }} {STEP} run F() as P", golden={"personas": [["P"]]})
    assert verdicts("mode.persona", case, ran(asked("a")), ran(asked("a"), mode="sse")).get("json") == status
