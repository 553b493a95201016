"""What a change from the snapshots broke. They hold no verdicts, so it is told from those of the new run alone."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from conformance.clauses.comparison import show
from conformance.model.values import NOT_REPORTED
from conformance.model.verdict import Verdict
from conformance.report.diff.changes import ChangeGroup
from conformance.report.summary import Summary


def with_breakage(group: ChangeGroup, summary: Summary) -> ChangeGroup:
    """The group with the clauses that fail in its cases, the widest first, and the causes of that."""
    changed = set(group.cases)
    others = summary.run.results.keys() - changed
    failing: dict[str, set[str]] = defaultdict(set)
    blocked: dict[str, set[str]] = defaultdict(set)
    for case, verdict in summary.verdicts():
        if verdict.mode not in group.modes:
            continue
        if verdict.status == "fail" and _may_follow(verdict, group):
            failing[verdict.clause].add(case)
        # A program that no longer compiles, or gives no answer, fails no clause but blocks its own.
        elif verdict.status == "blocked" and group.subject == "outcome" and case in changed:
            blocked[verdict.clause].add(case)
    named = {clause: cases for clause, cases in failing.items() if _belongs(cases, changed, others)} | blocked
    clauses = sorted(named, key=lambda clause: (-len(named[clause] & changed), clause))

    broke = []
    for entry in summary.fix_list:
        is_here = not set(entry.cause.modes).isdisjoint(group.modes) and not set(entry.clauses).isdisjoint(clauses)
        if is_here and _belongs(set(entry.cause.cases), changed, others):
            broke.append(entry.headline)
    return replace(group, failing=tuple(clauses), broke=tuple(broke))


def _may_follow(verdict: Verdict, group: ChangeGroup) -> bool:
    """What a reply lacks, it lacked before too, unless that is the change."""
    return verdict.actual != show(NOT_REPORTED) or group.message == "gone"


def _belongs(failing: set[str], changed: set[str], others: set[str]) -> bool:
    """Whether a failure goes with the change. One that shows nearly everywhere says nothing of it."""
    both = failing & changed
    return (_is_most(both, changed) or _is_most(both, failing)) and not _is_most(failing & others, others)


def _is_most(part: Collection[str], whole: Collection[str]) -> bool:
    return 2 * len(part) > len(whole)
