"""What a `check` amounts to. Nothing that went unchecked lets it pass."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Literal

from conformance.clauses.scenario import EXPECT
from conformance.model.modes import in_order
from conformance.model.run import Identity, Run, Stage
from conformance.model.values import Json
from conformance.model.verdict import Result
from conformance.programs.cases.plain import PlainProgram
from conformance.programs.job import BranchesByCase
from conformance.programs.results.coverage import Untested, abort, noise, unchecked, untested
from conformance.programs.results.known import Culprit, KnownFailure, KnownFailures, culprits
from conformance.programs.results.misses import Miss, misses, without_misses
from conformance.programs.results.sieve import Sieve
from conformance.programs.selection import RefusedFile, Selection
from conformance.report.fixlist.entries import Entry, fix_list
from conformance.report.summary import Summary, fails_the_run
from conformance.report.text import count, some

ScenarioStatus = Literal["passed", "missed", "failed", "slip", "unchecked"]
"""`failed` is for one that did as expected, but broke another clause."""

_INPUT_STAGES = ("programs", "slips")
_CULPRITS = 3


def review(selection: Selection, run: Run) -> list[Stage]:
    """The stages that leave a run incomplete, in its log: for slips, and for cases that ran with nothing to judge."""
    stages = []
    slipping = {name for name, result in run.results.items() if selection.slips(result)}
    if slipping:
        stages.append(Stage("slips", "blocked", ("slip",), f"With a slip to correct: {count(len(slipping), 'case')}."))
    if unjudged := [name for name, result in run.results.items() if unchecked(result) and name not in slipping]:
        detail = f"Run, but with nothing to judge: {count(len(unjudged), 'case')}."
        stages.append(Stage("comparison", "blocked", ("nothing_compared",), detail))
    return stages


def needs_attention(selection: Selection, sieve: Sieve, result: Result) -> bool:
    """Whether a case keeps the run from passing."""
    return sieve.fails(result) or bool(unchecked(result) or selection.slips(result))


@dataclass(frozen=True)
class KnownBugMet:
    clause: str
    message: str
    reason: str
    modes: tuple[str, ...]
    culprits: dict[str, list[Culprit]]
    """By each case that meets it."""
    tolerated: bool
    """Whether it is in the baseline that the run was given. If not, only the runner's own knows it."""

    def explanation(self, runtime: Identity) -> Iterator[str]:
        yield f"It is a known bug of the runtime, {runtime.name} {runtime.version}. {self.reason}".rstrip()
        places = list(dict.fromkeys(" with ".join(map(str, found)) for found in self.culprits.values() if found))
        if places:
            yield f"Set off by {some(places, _CULPRITS)}."

    def data(self) -> dict[str, Json]:
        set_off_by = {case: list(map(str, found)) for case, found in self.culprits.items()}
        fields = {name: value for name, value in vars(self).items() if name != "culprits"}
        return fields | {"modes": list(self.modes), "cases": list(self.culprits), "set_off_by": set_off_by}


@dataclass(frozen=True)
class CheckSummary(Summary):
    """Its `run` has been through the sieve."""

    logged: Run | None = None
    selection: Selection = field(default_factory=Selection)
    sieve: Sieve = field(default_factory=Sieve)
    shipped: KnownFailures = field(default_factory=KnownFailures)
    branches: BranchesByCase = field(default_factory=dict)

    @cached_property
    def _logged_results(self) -> dict[str, Result]:
        return dict(sorted((self.logged or self.run).results.items()))

    @cached_property
    def slips(self) -> dict[str, list[RefusedFile]]:
        """By case."""
        return {name: found for name, result in self._logged_results.items() if (found := self.selection.slips(result))}

    @property
    def refused(self) -> list[RefusedFile]:
        """With the slips that only a run shows."""
        return [*self.selection.refused, *(slip for found in self.slips.values() for slip in found)]

    @cached_property
    def unknown(self) -> dict[str, list[str]]:
        """For each case that ran, the nodes that kept some clauses from judging it."""
        found = {}
        for name, result in self._logged_results.items():
            if result.trial.observations and result.trial.case.facts.unknown:
                places = self.selection.origins[name].program
                found[name] = list(map(places.translated, result.trial.case.facts.unknown))
        return found

    @cached_property
    def unchecked(self) -> dict[str, str]:
        return {name: reason for name, result in self._logged_results.items() if (reason := unchecked(result))}

    @property
    def exit_code(self) -> int:
        broken = any(stage.failed and stage.name not in _INPUT_STAGES for stage in self.stages)
        # A refusal is the user's to correct, unless the run itself went wrong too.
        if self.refused and not broken and not self.unjudged("error"):
            return 2
        return super().exit_code

    def misses(self, case: str) -> list[Miss]:
        return misses(self.run.results[case], self.selection.origins[case])

    def status_of_scenario(self, case: str) -> ScenarioStatus:
        result = self.run.results[case]
        if case in self.slips:
            return "slip"
        if self.misses(case):
            return "missed"
        if any(fails_the_run(result, verdict) for verdict in result.verdicts):
            return "failed"
        return "unchecked" if case in self.unchecked else "passed"

    @cached_property
    def expecting(self) -> list[str]:
        """The cases that ran and are scenarios, or have an `expect` of their own, in the order of their files."""
        ran = [case for case in self.selection.cases if case.id in self.run.results]
        return [case.id for case in ran if case.expect or self.selection.origins[case.id].scenario]

    @cached_property
    def known_bugs(self) -> list[KnownBugMet]:
        tolerated, others = [], []
        for name, result in self._logged_results.items():
            tolerated += self.sieve.known.among(self.sieve.chosen(result))
            others += self.shipped.among(self.run.results[name])
        return [*self._gathered(others, tolerated=False), *self._gathered(tolerated, tolerated=True)]

    def _gathered(self, failures: list[KnownFailure], *, tolerated: bool) -> Iterator[KnownBugMet]:
        by_bug = defaultdict(list)
        for failure in failures:
            by_bug[failure.verdict.clause, failure.verdict.message, failure.bug.reason].append(failure)
        written = {program.places: program.written for program in self.selection.programs}
        for (clause, message, reason), alike in by_bug.items():
            found = {}
            for failure in alike:
                places = self.selection.origins[failure.case].program
                case = self.run.results[failure.case].trial.case
                found[failure.case] = culprits(failure.bug, case, written.get(places), places)
            modes = in_order([failure.verdict.mode for failure in alike])
            yield KnownBugMet(clause, message, reason, modes, found, tolerated)

    @cached_property
    def fix_list(self) -> list[Entry]:
        """It is for the runtime's maintainers, so a miss is not on it. An entry says if its bug is a known one."""
        files = dict(zip(map(id, self.findings), self.witnesses, strict=True))
        findings = [finding for finding in self.findings if finding.clause != EXPECT]
        entries = fix_list(without_misses(self.run), findings, [files[id(finding)] for finding in findings], None)
        return [replace(entry, reasons=tuple(self._known_in(entry))) for entry in entries]

    def _known_in(self, entry: Entry) -> Iterator[str]:
        for bug in self.known_bugs:
            cases = bug.culprits.keys() & entry.cause.cases
            if cases and bug.clause in entry.clauses and not bug.tolerated:
                extent = "" if len(cases) == len(entry.cause.cases) else f"In {count(len(cases), 'case')} of these: "
                yield extent + "\n".join(bug.explanation(self.run.header.runtime))

    @property
    def found(self) -> str:
        return count(sum(finding.clause != EXPECT for finding in self.findings), "finding")

    def results_of(self, program: PlainProgram) -> dict[str, Result]:
        """By the name of the scenario, or else of the flow."""
        results = self._logged_results
        cases = [case for case in self.selection.cases_of(program) if case.id in results]
        return {self.selection.label(case): results[case.id] for case in cases}

    def is_untraced(self, program: PlainProgram) -> bool:
        return any(self.branches.get(case.id, ()) is None for case in self.selection.cases_of(program))

    def untested(self, program: PlainProgram) -> list[Untested]:
        """Nothing, unless all its cases ran: what a part of them leaves out says nothing of the program."""
        cases, results = self.selection.cases_of(program), self.results_of(program)
        if len(results) < len(cases) or self.run.failed_fast:
            return []
        taken = {number for case in cases for number in self.branches.get(case.id) or ()}
        return untested(program, list(results.values()), None if self.is_untraced(program) else taken)

    def _program_data(self, program: PlainProgram) -> dict[str, Json]:
        """What ran, and what that leaves open."""
        ran, missed = self.results_of(program), self.untested(program)
        unexercised = defaultdict(list)
        for each in missed:
            if each.kind != "branches":
                unexercised[each.kind].append(each.name)
        return {
            "arguments": {self.selection.label(case): case.args for case in self.selection.cases_of(program)},
            "unexercised": dict(unexercised),
            "untested": [asdict(each) | program.places.place(each.line)._asdict() for each in missed],
            "noise": {label: aspects for label, result in ran.items() if (aspects := noise(result))},
            "aborted": {label: words for label, result in ran.items() if (words := abort(result))},
        }

    def _scenario_data(self, case: str) -> dict[str, Json]:
        return {
            "name": self.selection.origins[case].scenario or case,
            "status": self.status_of_scenario(case),
            "misses": list(map(asdict, self.misses(case))),
        }

    def data(self) -> dict[str, Json]:
        return super().data() | {
            "programs": {program.path: self._program_data(program) for program in self.selection.programs},
            "scenarios": {case: self._scenario_data(case) for case in self.expecting},
            "known_bugs": [bug.data() for bug in self.known_bugs],
            "skipped_clauses": sorted(self.sieve.skipped),
            "changes": self.selection.notes,
            "refused": list(map(asdict, self.refused)),
            "unchecked": self.unchecked,
            "unknown": self.unknown,
        }
