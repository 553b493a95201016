"""The manual's promises on runs that no mutant gives: other faults, and what a page leaves free."""

from dataclasses import replace

import pytest

from conformance import shipped
from conformance.clauses import judge
from conformance.corpus.reader import read_case
from conformance.model.observation import Call, Compilation, Reply, Trial
from tests.clauses.staged import asked, ran, sent, staged, verdict, verdicts

PROBE = "tool Probe { provider: http runtime: probe parameters: { v: String } }\n"


def shipped_case(name):
    return read_case(shipped.folder("cases") / "constructs" / f"{name}.axon")


def outcome(name, run):
    """What a case's own clause says of a run: the kind of its fault, a status, or None."""
    case = shipped_case(name)
    result = judge(Trial(case, Compilation("accepted"), observations=(run,), edition=2), [run.mode])
    return next((each.kind or each.status for each in result.verdicts if each.clause == case.clause), None)


LOOKED = Call("tool", "look", {}, answer="mark_seen")
BLAMED = Reply("completed", blame={"kind": "stuck"})
TOKYO, BOGOTA = "2026-07-08T04:33:05+09:00 Asia/Tokyo", "2026-07-07T14:33:05-05:00 America/Bogota"


def planning(east, plain, west):
    asks = ("Plan breakfast", "Name a colour", "Book dinner")
    return ran(*(asked(ask, system=told) for ask, told in zip(asks, (east, plain, west), strict=True)))


def personas(first, second):
    return ran(asked("Weigh it", markers=first), asked("Explain why", markers=second))


@pytest.mark.parametrize(
    ("name", "run", "expected"),
    [
        ("agent/tools", ran(asked("go")), "not-called"),
        ("agent/tools", ran(LOOKED, asked("go")), "not-shown"),
        ("agent/tools", ran(LOOKED, asked("go", history=(("tool", "mark_seen"),))), "pass"),
        ("agent/iterations-spent", ran(asked("go"), LOOKED, LOOKED, LOOKED), "overspent"),
        ("agent/iterations-spent", ran(*[asked("go")] * 6, LOOKED, LOOKED), "pass"),
        ("agent/iterations-spent", ran(asked("go"), LOOKED, sent("probe", v="x")), "stuck-hidden"),
        ("agent/iterations-spent", ran(asked("go"), LOOKED, sent("probe", v="x"), reply=BLAMED), "pass"),
        ("agent/iterations-spent", ran(), None),
        ("budget/agent", ran(), None),
        ("now/two-zones", planning(TOKYO, "", BOGOTA), "pass"),
        ("now/two-zones", planning(TOKYO, TOKYO, BOGOTA), "other-zone"),
        ("now/two-zones", planning(TOKYO, "", ""), "other-zone"),
        ("now/two-zones", planning(TOKYO, "", BOGOTA.replace(":05-", ":06-")), "several-instants"),
        ("now/two-zones", planning(TOKYO.replace("07-08", "13-45"), "", BOGOTA), "pass"),
        ("step/persona", personas(("mark_judge",), ("mark_guide",)), "pass"),
        ("step/persona", personas(("mark_judge", "mark_guide"), ("mark_guide",)), "other-persona"),
        ("step/persona", personas(("mark_judge",), ("mark_judge",)), "leaked"),
        ("subflow/anchors-stay-behind", ran(asked("Weigh kites", markers=("mark_rule",))), "inherited"),
        ("subflow/anchors-stay-behind", ran(asked("Greet everyone", markers=("mark_rule",))), None),
        ("subflow/typed-call", ran(sent("count", n=True, exact=True)), "mistyped"),
        ("subflow/typed-call", ran(sent("count", n=5)), "mistyped"),
        ("subflow/typed-call", ran(), None),
        ("context/sampling", ran(asked("Tell it", sampling={"temperature": 0.25, "max_tokens": 20})), "pass"),
        ("context/sampling", ran(asked("Tell it", sampling={"temperature": 0.25})), "not-forwarded"),
        ("weave/two-sources", ran(asked("mark_left mark_right", answer="woven"), sent("probe", v="")), "not-bound"),
        ("stream/tool-lines", ran(sent("feed"), sent("probe", v="[1][3][2]")), "chunk-lost"),
        ("stream/tool-lines", ran(asked("Fetch kites"), sent("probe", v="an answer")), None),
        ("mandate/step-applies-a-tool", ran(asked("Request tea")), "not-offered"),
        ("mandate/step-applies-a-tool", ran(asked("Request tea", offered={"look": {}}), asked("Again")), "pass"),
    ],
)
def test_a_run_of_a_shipped_case(name, run, expected):
    assert outcome(name, run) == expected


def test_a_case_that_does_not_keep_system_prompts_accuses_nobody():
    case = replace(shipped_case("step/given"), system_prompts=False)
    result = judge(Trial(case, Compilation("accepted"), observations=(ran(asked("Summarise")),), edition=2), ["json"])
    assert [each.status for each in result.verdicts if each.clause == "manual.given"] == ["blocked"]


def test_a_capability_does_not_take_a_program_from_the_mode_law():
    case = staged(PROBE + 'flow F() { stream { use Probe(v = "a") } }', "edition = 2")
    runs = ran(sent("probe", v="a")), ran(mode="sse")
    assert verdicts("mode.effects", case, *runs) == {"json": "fail", "sse": "fail"}


@pytest.mark.parametrize(("arm", "expected"), [("on_error", None), ("on_chunk", "fail")])
def test_a_failure_that_an_arm_takes_is_not_hidden(arm, expected):
    case = staged(f'flow F() {{ step S {{ ask: "go" stream {{ {arm}: {{ ask: "then" }} }} }} }}', "edition = 2")
    assert verdict("failure.model", case, ran(asked("go", failed=True))) == expected


def test_a_call_that_a_lease_may_have_stopped_is_not_missed():
    leased = "resource R { kind: http endpoint: api.main } lease L { resource: R duration: 1ms }\n"
    flow = PROBE + 'flow F() { use Probe(v = "a") }'
    assert verdict("use.direct", staged(flow, "edition = 2"), ran()) == "fail"
    assert verdict("use.direct", staged(leased + flow, "edition = 2"), ran()) is None


def test_an_empty_chunk_is_in_any_text():
    tool = "tool Feed { provider: http runtime: feed effects: <stream:pause_upstream> }"
    front = 'clause = "manual.streaming_tool"\ntools = [{ tool = "feed", stream = "sse", tokens = ["a", "", "b"] }]'
    case = staged(f'{PROBE}{tool} flow F() {{ step S {{ apply: Feed ask: "go" }} use Probe(v = S) }}', front)
    assert verdict("manual.streaming_tool", case, ran(sent("feed"), sent("probe", v="ab"))) == "pass"
