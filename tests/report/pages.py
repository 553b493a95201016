"""Runs made up for the tests of the four report formats."""

from dataclasses import replace

from conformance.corpus.facts import facts_of
from conformance.model.case import Case
from conformance.model.observation import Call, Compilation, Observation, Reply, Token, Trial
from conformance.model.run import Footer, Header, Identity, Run, Stage
from conformance.model.verdict import Result, Verdict
from conformance.report.baseline import Baseline
from conformance.report.baseline_update import updated
from conformance.report.formats.run_report import reports_of
from conformance.report.log import FORMAT
from conformance.report.summary import Summary
from tests.support import PROBE

HOSTILE = (
    "</script><script>window.owned=1</script><img src=x onerror='window.owned=1'> \" ]]> a|b `c` ``` @name "
    "[link](http://localhost/) \n::error::boom\n\x1b[31mred\x1b[0m \x00 \ud800 \ufffe \u202e end"
)


def case(name, body='use Probe(v = "one")', **fields):
    source = f"{PROBE}flow Main() -> String {{\n{body}\n}}\n"
    return Case(name, source, flow="Main", facts=facts_of(source, "Main"), **fields)


def probe(value, started=1.0, ended=2.0):
    return Call("tool", "probe", {"v": value}, answer="ok", started=started, ended=ended)


def observed(mode, *calls, **fields):
    return Observation(mode, Reply("completed", wire=f"HTTP 200\nwire of {mode}"), calls, **fields)


def passing(name="use/plain"):
    trial = Trial(case(name), observations=(observed("json", probe("one")), observed("sse", probe("one"))))
    return Result(trial, (Verdict("mode.effects", "json", "pass"), Verdict("mode.effects", "sse", "pass")))


def failing(name="mode/twice", clause="mode.effects", message="sends a request twice"):
    calls = probe("one"), probe("one", 3.0, 4.0)
    trial = Trial(case(name), observations=(observed("json", calls[0]), observed("sse", *calls)))
    broken = Verdict(clause, "sse", "fail", message, "1 request", "2 requests", "tools", message)
    return Result(trial, (Verdict(clause, "json", "pass"), broken))


def unjudged(name, status, reason):
    return Result(Trial(case(name)), tuple(Verdict("mode.effects", mode, status, reason) for mode in ("json", "sse")))


def run_of(*results, version="1.0", **fields):
    planned = tuple(result.id for result in results)
    header = Header(FORMAT, "certify", "0.1", "acme", Identity("acme", version), ("json", "sse"), (), planned)
    footer = Footer(1.5, (Stage("cases", "completed"),))
    return Run(replace(header, **fields), {result.id: result for result in results}, footer=footer)


def campaign(*results):
    witnesses = [result.about(result.faults()) for result in results]
    return replace(run_of(*witnesses, job="fuzz", planned=(), seed=7), footer=Footer(9.0, programs=250))


def hostile():
    """A run with hostile text wherever a runtime or a user can put any."""
    reply = Reply("failed", HOSTILE, HOSTILE, (Token(HOSTILE),), lineage=[HOSTILE], framing=(HOSTILE,), wire=HOSTILE)
    calls = (Call("model", HOSTILE, HOSTILE, answer=HOSTILE, started=1, ended=2), probe(HOSTILE, 3, 4))
    quoted = HOSTILE.replace('"', "")
    program = case(f"odd/{HOSTILE}", f'use Probe(v = "{quoted}")', about=HOSTILE, args={HOSTILE: HOSTILE})
    seen = Observation("sse", reply, calls, {HOSTILE: [HOSTILE]})
    trial = Trial(program, Compilation("accepted", HOSTILE, HOSTILE), observations=(seen,))
    differs = Verdict("mode.effects", "sse", "fail", HOSTILE, HOSTILE, f"{HOSTILE} too", "tools")
    result = Result(trial, (differs, Verdict("provenance.lineage", "sse", "fail", HOSTILE, HOSTILE, "not reported")))
    others = unjudged("a", "blocked", HOSTILE), unjudged("b", "error", HOSTILE), unjudged("c", "unsupported", HOSTILE)
    runtime = Identity(HOSTILE, HOSTILE, HOSTILE, (HOSTILE,))
    run = run_of(result, *others, runtime=runtime, command=(HOSTILE,), runtime_flags=(HOSTILE,), started=HOSTILE)
    return replace(run, footer=Footer(1.0, (Stage(HOSTILE, "blocked", (HOSTILE,), HOSTILE),)))


_GREEN = run_of(passing(), whole=True)

INCOMPLETE = {
    "no footer": replace(_GREEN, footer=None),
    "a case missing": run_of(passing(), whole=True, planned=("use/plain", "use/lost")),
    "a stage stopped": replace(_GREEN, footer=Footer(1.0, (Stage("database", "unavailable", ("down",)),))),
    "our own error": run_of(passing(), unjudged("use/odd", "error", "the spy broke")),
    "nothing planned": run_of(),
    "nothing supported": run_of(unjudged("use/odd", "unsupported", "no such mode")),
    "a campaign cut short": replace(campaign(), footer=None),
}
"""Runs in which nothing failed, and which prove nothing."""


def shown(*runs, baseline=None):
    return reports_of([Summary(run, baseline) for run in runs])


def baseline_of(run, reason):
    return Baseline(known=[bug.model_copy(update={"reason": reason}) for bug in updated(Baseline(), run).known])


def assert_inert_in_a_log(text):
    text.encode("utf-8")
    assert not set(text) & set("\x00\x1b\ufffe\u202e")
    assert "::error::" not in text
