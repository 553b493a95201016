"""Trials put together by hand, so that a clause can be shown any behaviour."""

from dataclasses import replace

from conformance.clauses import judge
from conformance.corpus.reader import parse_case
from conformance.model.observation import Call, Compilation, Observation, Reply, Trial
from tests.support import case_text, statuses

DONE = Reply("completed")


def staged(source, front="", golden=None):
    return replace(parse_case(case_text(source, front), "staged"), golden=golden)


def ran(*calls, reply=DONE, mode="json", rows=None):
    return Observation(mode, reply, calls, rows or {})


def aborted(diagnostic, *calls, mode="json"):
    return ran(*calls, reply=Reply("failed", diagnostic), mode=mode)


def sent(slug, **arguments):
    return Call("tool", slug, arguments)


def asked(prompt, **fields):
    return Call("model", body=prompt, **fields)


def verdicts(clause, case, *runs):
    trial = Trial(case, Compilation("accepted"), observations=runs, edition=case.edition)
    return statuses(judge(trial, [run.mode for run in runs]), clause)


def verdict(clause, case, run):
    """The status of one clause on a lone run, or None where it has nothing to say."""
    return verdicts(clause, case, run).get(run.mode)
