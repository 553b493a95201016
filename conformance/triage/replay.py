"""Running a witness again to learn whether *its* bug is still there, whatever else fails on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

from conformance.clauses import CLAUSES
from conformance.clauses.comparison import as_golden
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Violation
from conformance.model.case import Case
from conformance.model.modes import COMPILE
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.triage.likeness import alike
from conformance.triage.recheck import RunCase

TRIES: Final = 3
"""A bug is gone only when this many runs lack it, since some come and go."""

State = Literal["recurs", "gone", "unknown"]


@dataclass(frozen=True)
class Replay:
    state: State
    result: Result | None = None
    """The last run."""
    faults: tuple[Signature, ...] = ()
    """How the bug showed this time."""
    misses: int = 0
    """How many runs passed before it did."""
    why_unknown: str = ""


def replay(run: RunCase, case: Case, bugs: Sequence[Signature], modes: Sequence[str]) -> Replay:
    """`modes` are those in which `run` runs a case."""
    for misses in range(TRIES):
        result = run(case)
        faults = tuple(fault for fault in result.faults() if any(is_that_bug(fault, bug) for bug in bugs))
        if faults:
            return Replay("recurs", result, faults, misses)
        for bug in bugs:
            if why := _why_hidden(bug, result, modes):
                return Replay("unknown", result, why_unknown=why)
    return Replay("gone", result)


def is_that_bug(fault: Signature, bug: Signature) -> bool:
    """A bug whose kind is not known, as in an old file, is any failure of its clause."""
    if bug.modes and set(bug.modes).isdisjoint(fault.modes):
        return False
    if bug.kind not in CLAUSES[bug.clause].kinds:
        return fault.clause == bug.clause
    return fault.same_fault(bug) or alike(fault, bug)


def _why_hidden(bug: Signature, result: Result, modes: Sequence[str]) -> str:
    """Why a run that lacks the bug does not show it to be gone. Empty if it does."""
    clause = CLAUSES[bug.clause]
    runs = {run.mode.name: run for run in ModeRun.each(result.trial)}
    for mode in bug.modes or ([COMPILE] if clause.compiler else modes):
        if mode not in (*modes, COMPILE):
            return f"it shows in {mode}, which did not run"
        verdicts = [verdict for verdict in result.verdicts if verdict.mode == mode]
        if any(verdict.clause == clause.id and verdict.status in ("pass", "fail") for verdict in verdicts):
            continue
        for verdict in verdicts:
            if verdict.status in ("blocked", "unsupported", "error"):
                return f"in {mode}, {verdict.message}"
        if mode in runs and not _is_silent_because_sound(runs[mode], compares=clause.compares_modes):
            return f"in {mode}, {clause.id} had nothing to look at"
    return ""


def _is_silent_because_sound(run: ModeRun, *, compares: bool) -> bool:
    """A clause is also silent where all is well, as when two modes agree on doing nothing."""
    golden = run.case.golden or {}
    if not run.reply.answered or any(isinstance(as_golden(run, aspect), Violation) for aspect in golden):
        return False
    return bool(golden) or (compares and bool(run.peers) and run.completed)
