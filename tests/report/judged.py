"""Runs whose observations are made up and whose verdicts are real."""

from dataclasses import replace

from conformance import __version__
from conformance.clauses import judge
from conformance.corpus.reader import digest, parse_case
from conformance.jobs.publishing import publish
from conformance.model.observation import Call, Compilation, Observation, Reply, Trial
from conformance.model.run import Footer, Header, Identity, Run, Stage
from conformance.report.folder import OutFolder
from conformance.report.log import FORMAT, RunLog
from conformance.report.summary import Summary
from tests.support import PROBE, case_text

MODES = ("json", "sse")
DONE = (Stage("cases", "completed"),)
HOSTILE = (
    "</script><img src=x> ]]> a|b \\| `c` ``` @name #12 [x](http://localhost/) www.example.com *d* <!--\n"
    "::error::boom\n\x1b[31mred \x00 \\ud800 \u202e end"
)


def program(name, body='use Probe(v = "one")', front=""):
    return parse_case(case_text(f"{PROBE}flow Main() -> String {{\n{body}\n}}", front), name)


def probe(value, **fields):
    return Call("tool", "probe", {"v": value}, answer="ok", **fields)


def seen(mode, *calls, outcome="completed", rows=None, **reply):
    return Observation(mode, Reply(outcome, **reply), calls, rows or {})


def result(name, sse="one", **reply):
    """A case that passes unless `sse` is another value than "one"."""
    case = replace(program(name, front='clause = "mode.effects"'), golden={"tools": [_request("one")]})
    runs = seen("json", probe("one"), **reply), seen("sse", probe(sse), **reply)
    return judge(Trial(case, Compilation("accepted"), observations=runs), MODES)


def _request(value):
    return {"tool": "probe", "arguments": {"v": value}}


def unobserved(name, **fields):
    return judge(Trial(result(name).trial.case, **fields), MODES)


def run_of(*results, version="1.0", stages=DONE, **fields):
    planned, corpus = tuple(r.id for r in results), digest(r.trial.case for r in results)
    runtime = Identity("acme", version, "ab" * 32)
    header = Header(FORMAT, "certify", __version__, "acme", runtime, MODES, ("budget",), planned, corpus, whole=True)
    header = replace(header, command=("certify", "--binary", "my axon"))
    return Run(replace(header, **fields), {r.id: r for r in results}, footer=Footer(1.5, stages))


def saved(run, folder):
    with OutFolder(folder) as out, RunLog.create(out, run.header) as log:
        for each in run.results.values():
            log.add(each)
        publish(Summary(log.finish(run.footer)), out)
    return folder
