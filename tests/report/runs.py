"""Runs built by hand, for the tests of what is derived from a log."""

from conformance.model.case import Case
from conformance.model.facts import Facts
from conformance.model.observation import Observation, Reply, Trial
from conformance.model.run import Footer, Header, Identity, Run
from conformance.model.verdict import Result, Verdict


def result(name, *verdicts, features=(), statements=1):
    case = Case(name, "flow F() { }", facts=Facts(features=features, statements=statements))
    runs = tuple(Observation(mode, Reply("completed")) for mode in ("json", "sse"))
    return Result(Trial(case, observations=runs), verdicts)


def passes(clause="mode.effects", mode="sse"):
    return Verdict(clause, mode, "pass")


def fails(clause="mode.effects", mode="sse", actual="x", aspect=""):
    return Verdict(clause, mode, "fail", "differs", "y", actual, aspect, "differs")


def run_of(*results, whole=True, modes=("json", "sse"), footer=True, planned=None, rechecks=()):
    planned = planned or tuple(result.id for result in results)
    header = Header(1, "certify", "0", "test", Identity("test", "1"), modes, (), planned, whole=whole)
    return Run(header, {r.id: r for r in results}, {r.id: r for r in rechecks}, Footer(1.0) if footer else None)
