"""Grouping failures into findings: by clause, modes, kind of fault and the features that matter."""

from collections import defaultdict
from itertools import combinations

from conformance.clauses import CLAUSES
from conformance.model.modes import in_order
from conformance.model.run import Run
from conformance.model.verdict import Finding, Result

LEVELS = ("must", "should", "compat")


def _size(result: Result) -> tuple[int, int, str]:
    case = result.trial.case
    return case.facts.statements, len(case.source), case.id


def _features(result: Result) -> frozenset[str]:
    return frozenset(result.trial.case.facts.features)


def _split(failing: list[Result], passing: set[frozenset[str]]) -> list[tuple[tuple[str, ...], list[Result]]]:
    """Cover the failures with few sets of features, each of which no passing program has."""
    groups: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    left = sorted(failing, key=_size)
    while left:
        own = sorted(_features(left[0]))
        candidates = [
            frozenset(subset)
            for size in (0, 1, 2)
            for subset in combinations(own, size)
            if not any(other.issuperset(subset) for other in passing)
        ]
        if candidates:
            best = max(candidates, key=lambda c: (sum(c <= _features(result) for result in left), -len(c)))
            members = [result for result in left if best <= _features(result)]
        else:
            # What matters is in the world or the values, which features do not describe.
            best = frozenset()
            members = left[:1]
        groups[tuple(sorted(best))] += members
        taken = {result.id for result in members}
        left = [result for result in left if result.id not in taken]
    return list(groups.items())


def group(run: Run) -> list[Finding]:
    """The run's findings, the must clauses first. The order of the log does not matter."""
    failing: dict[tuple[str, str, tuple[str, ...], bool], list[Result]] = defaultdict(list)
    passing: dict[tuple[str, str], set[frozenset[str]]] = defaultdict(set)
    for result in run.results.values():
        modes = defaultdict(list)
        for verdict in result.verdicts:
            if verdict.status == "fail":
                modes[verdict.clause, verdict.message, bool(verdict.aspect)].append(verdict.mode)
            elif verdict.status == "pass":
                passing[verdict.clause, verdict.mode].add(_features(result))
        for (clause, message, vague), found in modes.items():
            failing[clause, message, in_order(found), vague].append(result)
    findings = []
    for (clause, message, failed_in, vague), results in failing.items():
        if run.header.job == "fuzz":
            # A campaign logs one reduced witness for each bug.
            parts = [(result.trial.case.facts.features, [result]) for result in results]
        else:
            parts = _split(results, passing[clause, failed_in[0]]) if vague else [((), results)]
        for features, members in parts:
            witness = min(members, key=lambda r: (r.trial.case.clause != clause, *_size(r)))
            again = run.rechecks.get(witness.id)
            recurred = again is None or any(v.clause == clause and v.mode in failed_in for v in again.failures)
            cases = tuple(sorted(result.id for result in members))
            level = CLAUSES[clause].level
            findings.append(Finding(clause, level, failed_in, message, features, cases, witness, not recurred))
    order = list(CLAUSES)
    return sorted(
        findings,
        key=lambda f: (LEVELS.index(f.level), order.index(f.clause), -len(f.cases), f.cases, f.message),
    )
