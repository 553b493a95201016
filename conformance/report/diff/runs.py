"""What changed between two runs: verdicts first, then behaviour that no verdict noticed."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Final

from conformance.clauses import CLAUSES
from conformance.goldens.behaviour import behaviour
from conformance.model.facts import Facts
from conformance.model.modes import in_order
from conformance.model.run import Header, Run
from conformance.model.values import Json
from conformance.model.verdict import Result, Verdict
from conformance.report.diff.changes import Change, ChangeGroup, Kind, behaviour_changes, contrast, grouped
from conformance.report.logged_results import judge_logged
from conformance.report.summary import Summary
from conformance.report.text import clipped

FORMAT: Final = 1
_BAD: Final = ("fail", "blocked")
_KEYS: Final[dict[str, Kind]] = {
    "regressions": "regression",
    "uncovered": "uncovered",
    "fixes": "fix",
    "unjudged": "unjudged",
    "behaviour": "behaviour",
}


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    compared: int
    """How many cases both sides have something to say about."""
    causes: tuple[ChangeGroup, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    outdated: tuple[str, ...] = ()
    """Cases whose snapshots differ because the suite has corrected them. That fails nothing."""
    notes: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    """Why this is not the whole story."""
    snapshots: bool = False
    """Whether the old side is a folder of snapshots, from which nothing may differ."""

    def of(self, kind: Kind) -> list[ChangeGroup]:
        return [group for group in self.causes if group.kind == kind]

    def cases(self, kind: Kind) -> list[str]:
        return sorted({case for group in self.of(kind) for case in group.cases})

    @property
    def differs(self) -> bool:
        return bool(self.causes or self.added or self.removed or self.edited)

    @property
    def status(self) -> str:
        if self.faults:
            return "incomplete"
        if self.of("regression"):
            return "regressed"
        return "changed" if self.differs else "unchanged"

    @property
    def exit_code(self) -> int:
        return {"incomplete": 3, "regressed": 1, "changed": int(self.snapshots), "unchanged": 0}[self.status]

    def data(self) -> dict[str, Json]:
        data = {"format": FORMAT, "status": self.status, "old": self.old, "new": self.new, "compared": self.compared}
        for key, kind in _KEYS.items():
            data[key] = [_as_data(group) for group in self.of(kind)]
        for key in ("added", "removed", "edited", "outdated", "notes", "faults"):
            data[key] = list(getattr(self, key))
        return data


def _as_data(group: ChangeGroup) -> dict[str, Json]:
    data, example = asdict(group), group.example
    del data["kind"]
    data["example"] = {"case": example.case, "mode": example.mode, "lines": example.lines}
    if group.kind != "behaviour":
        data["level"] = CLAUSES[group.subject].level
    return data


def label(header: Header) -> str:
    return clipped(f"{header.runtime.name} {header.runtime.version}".strip(), 80)


def compare_runs(old: Run, new: Run) -> Diff:
    """Only what both runs observed is compared, so that a case that did not run is never a fix."""
    modes = in_order(set(old.header.modes) & set(new.header.modes))
    changes: list[Change] = []
    compared, edited = 0, []
    for case in sorted(old.results.keys() & new.results.keys()):
        was, now = old.results[case], new.results[case]
        if replace(was.trial.case, facts=Facts()) != replace(now.trial.case, facts=Facts()):
            edited.append(case)
        else:
            was = replace(was, trial=replace(was.trial, case=now.trial.case))
        if old.header.suite != new.header.suite:
            # Else a change in a clause would be laid at the runtime's door.
            was, now = judge_logged(was.trial, old.header.modes), judge_logged(now.trial, new.header.modes)
        before, after = behaviour(was.trial, modes), behaviour(now.trial, modes)
        shared = in_order(before.keys() & after.keys())
        compared += bool(shared)
        for mode in shared:
            judged = list(_verdict_changes(was, now, mode))
            changes += judged or behaviour_changes(case, mode, before[mode], after[mode])
    had = {*old.header.planned, *old.results}
    has = {*new.header.planned, *new.results}
    return Diff(
        label(old.header),
        label(new.header),
        compared,
        tuple(grouped(changes, new.results)),
        added=tuple(sorted(has - had)),
        removed=tuple(sorted(had - has)),
        edited=tuple(edited),
        notes=tuple(_notes(old, new, has - had)),
        faults=tuple(_faults(old, new, compared)),
    )


def _faults(old: Run, new: Run, compared: int) -> list[str]:
    faults = []
    for side, run in (("old", old), ("new", new)):
        if gaps := Summary(run).gaps:
            faults.append(f"The {side} run is incomplete. {gaps[0]}")
    if not compared and not faults:
        faults.append("The runs have no case and mode in common, so nothing was compared.")
    return faults


def _notes(old: Run, new: Run, added: set[str]) -> Iterator[str]:
    if lone := in_order(set(old.header.modes) ^ set(new.header.modes)):
        yield f"Not compared, since only one run has it: {', '.join(lone)}."
    if old.header.suite != new.header.suite:
        yield "The runs are of two versions of the suite, so this one judged both again."
    if failing := sum(bool(new.results[case].failures) for case in added if case in new.results):
        yield f"Failing among the added cases: {failing}."


def _got_further(was: Result, now: Result) -> bool:
    """Whether an obstacle is gone, in any mode, so that clauses which had nothing to look at now have."""
    after = {(verdict.clause, verdict.mode): verdict.status for verdict in now.verdicts}
    gone = {("fail", "pass"), *product(("blocked", "unsupported"), ("pass", "fail", None))}
    return any((verdict.status, after.get((verdict.clause, verdict.mode))) in gone for verdict in was.verdicts)


def _verdict_changes(was: Result, now: Result, mode: str) -> Iterator[Change]:
    before = {verdict.clause: verdict for verdict in was.verdicts if verdict.mode == mode}
    after = {verdict.clause: verdict for verdict in now.verdicts if verdict.mode == mode}
    further = _got_further(was, now)
    kinds = {clause: _kind(before.get(clause), after.get(clause), further=further) for clause in before | after}
    for clause, kind in kinds.items():
        if kind in ("regression", "uncovered"):
            verdict = after[clause]
            lines = contrast({"- expected": verdict.expected, "+ now": verdict.actual})
            yield Change(kind, clause, verdict.message, now.id, mode, lines, verdict.kind)
        elif kind == "fix":
            verdict = before[clause]
            yield Change(kind, clause, verdict.message, now.id, mode, contrast({"- was": verdict.actual}), verdict.kind)
        elif kind == "unjudged" and "regression" not in kinds.values():
            reason = after[clause].message if clause in after else "it failed, and has nothing to look at now"
            yield Change(kind, clause, reason, now.id, mode)


def _kind(old: Verdict | None, new: Verdict | None, *, further: bool) -> Kind | None:
    was, now = old and old.status, new and new.status
    if was == now:
        # One bug has given way to another under the same clause.
        return "uncovered" if old and new and old.kind != new.kind else None
    if now in _BAD:
        hidden = was in ("unsupported", "blocked") or (was is None and further)
        return "uncovered" if hidden else "regression"
    if now == "pass":
        return "fix" if was in _BAD else None
    if now == "unsupported":
        return "unjudged" if was else None
    # A fix can leave another clause nothing to look at, as when no mode calls the model any more.
    return "unjudged" if was in _BAD and not further else None
