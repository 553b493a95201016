"""What differs between a run and the one before it on the page. Only what both of them judged is compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

from conformance.model.modes import COMPILE
from conformance.model.verdict import Result
from conformance.report.fixlist.entries import Entry
from conformance.report.formats.run_report import Mark, RunReport
from conformance.report.summary import Summary

_BETTER: Final = Mark("good", "better")
_WORSE: Final = Mark("bad", "worse")
_OTHER: Final = Mark("warn", "differs")


@dataclass(frozen=True)
class Comparison:
    before: RunReport
    run: RunReport

    @cached_property
    def _cases(self) -> list[str]:
        return sorted(self.before.summary.run.results.keys() & self.run.summary.run.results.keys())

    @cached_property
    def _modes(self) -> set[str]:
        return {*self.before.summary.run.header.modes} & {*self.run.summary.run.header.modes} | {COMPILE}

    @cached_property
    def cells(self) -> dict[tuple[str, str], Mark]:
        """By clause and mode, for those that differ."""
        marks = {}
        for clause, mode in self.before.cells.keys() | self.run.cells.keys():
            if mode in self._modes and (mark := self._change_of_cell(clause, mode)):
                marks[clause, mode] = mark
        return marks

    def _change_of_cell(self, clause: str, mode: str) -> Mark | None:
        was, now = (run.cells.get((clause, mode)) for run in (self.before, self.run))
        if was is None or now is None or was.status != now.status:
            change = (was and was.status, now and now.status)
            if change in (("fail", "pass"), ("blocked", "pass")):
                return _BETTER
            return _WORSE if change in (("pass", "fail"), ("pass", "blocked")) else _OTHER
        if now.status == "pass":
            return None
        had, has = (set(cell.cases).intersection(self._cases) for cell in (was, now))
        return None if had == has else _OTHER

    @cached_property
    def cases(self) -> list[str]:
        """Those that do not fail in just the same ways."""
        before, now = self.before.summary.run.results, self.run.summary.run.results
        return [case for case in self._cases if self._troubles(before[case]) != self._troubles(now[case])]

    def _troubles(self, result: Result) -> set[tuple[str, str, str]]:
        verdicts = (each for each in result.verdicts if each.status != "pass" and each.mode in self._modes)
        return {(each.clause, each.mode, each.kind or each.status) for each in verdicts}

    def came(self, entry: Entry) -> bool:
        return _is_absent(entry, self.before.summary)

    @property
    def gone(self) -> list[Entry]:
        return [entry for entry in self.before.summary.fix_list if _is_absent(entry, self.run.summary)]


def _is_absent(entry: Entry, other: Summary) -> bool:
    """Whether another run passes a cause's example under its clause, in each mode of the bug that it ran."""
    result = other.run.results.get(entry.example.witness.id)
    if result is None:
        return False
    statuses = set()
    for verdict in result.verdicts:
        if verdict.clause == entry.clause.id and verdict.mode in entry.cause.modes:
            statuses.add(verdict.status)
    return statuses == {"pass"}
