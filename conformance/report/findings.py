"""Grouping failures into findings: by clause, modes, kind of fault and the features that matter."""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

from conformance.clauses import CLAUSES
from conformance.clauses.comparison import NOUNS
from conformance.model.modes import CORE_MODES, in_order
from conformance.model.run import Run
from conformance.model.verdict import Finding, Result, Verdict

LEVELS = ("must", "should", "compat")


def _size(result: Result) -> tuple[int, int, str]:
    case = result.trial.case
    return case.facts.statements, len(case.source), case.id


def _features(result: Result) -> frozenset[str]:
    return frozenset(result.trial.case.facts.features)


def _telling(features: frozenset[str], members: list[Result]) -> bool:
    """That one failing program has a `use` and no passing one does is chance, not a cause."""
    return len(members) > 1 or (len(features) < 2 and all(":" in name or name == "par" for name in features))


def _split(failing: list[Result], passing: set[frozenset[str]]) -> list[tuple[tuple[str, ...], list[Result]]]:
    """Cover the failures with few sets of features, each of which no passing program has."""
    groups: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    left = sorted(failing, key=_size)
    while left:
        covers = [
            (features, members)
            for size in (0, 1, 2)
            for features in map(frozenset, combinations(sorted(_features(left[0])), size))
            if not any(other >= features for other in passing)
            and _telling(features, members := [result for result in left if features <= _features(result)])
        ]
        # With no cover, what matters is in the world or the values, which features do not describe.
        best, members = max(covers, key=lambda c: (len(c[1]), -len(c[0])), default=(frozenset(), left[:1]))
        groups[tuple(sorted(best))] += members
        taken = {result.id for result in members}
        left = [result for result in left if result.id not in taken]
    return list(groups.items())


class _Fault(NamedTuple):
    clause: str
    kind: str
    vague: bool
    """Whether the kind alone may hold several bugs."""


def _fault(verdict: Verdict) -> _Fault:
    # One bug shows in the rows of one case and in the tool requests of the next.
    noun = NOUNS.get(verdict.aspect, verdict.aspect)
    return _Fault(verdict.clause, verdict.message.removesuffix(f" {noun}"), bool(verdict.aspect))


def _finding(run: Run, fault: _Fault, features: tuple[str, ...], members: list[Result]) -> Finding:
    witness = min(members, key=lambda result: (result.trial.case.clause != fault.clause, *_size(result)))
    modes = in_order({v.mode for result in members for v in result.failures if _fault(v) == fault})
    message = next(verdict.message for verdict in witness.failures if _fault(verdict) == fault)
    again = run.rechecks.get(witness.id)
    recurred = again is None or any(v.clause == fault.clause and v.mode in modes for v in again.failures)
    cases = tuple(sorted(result.id for result in members))
    return Finding(fault.clause, CLAUSES[fault.clause].level, modes, message, features, cases, witness, not recurred)


def group(run: Run) -> list[Finding]:
    """The run's findings, the must clauses first. The order of the log does not matter."""
    failing: dict[tuple[_Fault, tuple[str, ...]], list[Result]] = defaultdict(list)
    passing: dict[tuple[str, str], set[frozenset[str]]] = defaultdict(set)
    for result in run.results.values():
        modes = defaultdict(list)
        for verdict in result.verdicts:
            if verdict.status == "fail":
                modes[_fault(verdict)].append(verdict.mode)
            elif verdict.status == "pass":
                passing[verdict.clause, verdict.mode].add(_features(result))
        for fault, found in modes.items():
            # An optional mode cannot run every case, so it does not part what json and sse keep together.
            failing[fault, in_order([mode for mode in found if mode in CORE_MODES] or found)].append(result)
    findings = []
    for (fault, failed_in), results in failing.items():
        if run.header.job == "fuzz":
            # A campaign logs one reduced witness for each bug.
            parts = [(result.trial.case.facts.features, [result]) for result in results]
        else:
            parts = _split(results, passing[fault.clause, failed_in[0]]) if fault.vague else [((), results)]
        findings += [_finding(run, fault, features, members) for features, members in parts]
    order = list(CLAUSES)
    return sorted(
        findings, key=lambda f: (LEVELS.index(f.level), order.index(f.clause), -len(f.cases), f.cases, f.message)
    )
