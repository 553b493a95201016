"""What a finding's runs show of the bug behind it: where it fails, and with what symptom."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Final, NamedTuple

from conformance.clauses import MODES_DISAGREE
from conformance.clauses.comparison import show
from conformance.clauses.mode_run import ModeRun
from conformance.model.modes import CORE_MODES, in_order
from conformance.model.run import Run
from conformance.model.values import NOT_REPORTED
from conformance.model.verdict import Finding, Verdict
from conformance.triage.shapes import Symptom
from conformance.triage.symptoms import DIFFERENCES, consequence_of, derailment, symptom_of

_EFFECTS: Final = ("outcome", "tools", "prompts", "turns", "rows", "hits")
"""The aspects from which a difference spreads to the rest of a run."""
_MOST_CASES_HELD: Final = 1000


class CaseInMode(NamedTuple):
    case: str
    mode: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """A finding, less the runs that another bug derailed. If that is most of them, it is evidence of that bug."""

    finding: Finding
    symptoms: dict[CaseInMode, Symptom]
    aspect: str
    derailed: bool = False

    @cached_property
    def modes(self) -> tuple[str, ...]:
        return in_order({run.mode for run in self.symptoms})

    @cached_property
    def core_modes(self) -> tuple[str, ...]:
        """An optional mode cannot run every case, so it does not part what json and sse keep together."""
        return tuple(mode for mode in self.modes if mode in CORE_MODES) or self.modes

    @cached_property
    def symptom(self) -> Symptom:
        """The commonest."""
        names = Counter(symptom.name for symptom in self.symptoms.values())
        return max(self.symptoms.values(), key=lambda symptom: names[symptom.name])

    @cached_property
    def of_witness(self) -> Symptom | None:
        witness = self.finding.witness.id
        return next((symptom for run, symptom in self.symptoms.items() if run.case == witness), None)

    @cached_property
    def own_runs(self) -> set[CaseInMode]:
        """An optional mode that fails the same case in another way has a bug of its own."""
        name = self.symptom.name
        return {run for run, symptom in self.symptoms.items() if run.mode in self.core_modes or symptom.name == name}

    def holds_in(self, modes: Iterable[str]) -> bool:
        """Whether its clause looked at its witness in one of these modes, and found nothing wrong."""
        verdicts = self.finding.witness.verdicts
        passed = {each.mode for each in verdicts if each.clause == self.finding.clause and each.status == "pass"}
        return not passed.isdisjoint(modes)

    @property
    def is_difference(self) -> bool:
        return self.finding.signature.kind in DIFFERENCES

    @property
    def is_undecided(self) -> bool:
        """Whether json and sse disagree, and nothing says which of them is wrong."""
        return self.finding.signature.kind == MODES_DISAGREE and not self.derailed and self.modes[0] in CORE_MODES

    @property
    def spreads(self) -> bool:
        """Whether it is about what the flow did, so that it can have led to other faults in its runs."""
        return self.derailed or self.aspect in _EFFECTS or consequence_of(self.finding.signature.kind).spreads


class EvidenceReader:
    """Reads each case's runs once, however many findings it is in. Of a long run it holds only the latest."""

    def __init__(self, run: Run) -> None:
        self._results = run.results
        self._runs_of = lru_cache(maxsize=_MOST_CASES_HELD)(self._read_runs)
        self._derailments: dict[CaseInMode, Symptom | None] = {}

    def evidence(self, finding: Finding) -> Evidence:
        verdicts: dict[CaseInMode, Verdict] = {}
        for case in finding.cases:
            for verdict in self._results[case].failures_of(finding.signature):
                verdicts[CaseInMode(case, verdict.mode)] = verdict
        ((aspect, _),) = Counter(verdict.aspect for verdict in verdicts.values()).most_common(1)

        derailments = {}
        for run, verdict in verdicts.items():
            # What a reply leaves out, it leaves out however the flow went.
            if verdict.actual != show(NOT_REPORTED) and (symptom := self._derailment(run)):
                derailments[run] = symptom
        # A kind with no aspect is one bug, so a single sound run that shows it proves it to be its own.
        derailed_modes = modes_covered(verdicts, derailments, wholly=not aspect)
        # With no golden both modes are blamed, and a derailment shows which is wrong.
        decides = finding.signature.kind == MODES_DISAGREE and not derailed_modes.isdisjoint(CORE_MODES)
        if decides or derailed_modes == set(finding.modes):
            symptoms = {run: symptom for run, symptom in derailments.items() if run.mode in derailed_modes}
            return Evidence(finding, symptoms, aspect, derailed=True)

        symptoms = {}
        for run, verdict in verdicts.items():
            if run.mode not in derailed_modes and run not in derailments:
                symptoms[run] = symptom_of(self._run(run), verdict)
        return Evidence(finding, symptoms, aspect)

    def _read_runs(self, case: str) -> dict[str, ModeRun]:
        return {run.mode.name: run for run in ModeRun.each(self._results[case].trial)}

    def _run(self, wanted: CaseInMode) -> ModeRun | None:
        return self._runs_of(wanted.case).get(wanted.mode)

    def _derailment(self, wanted: CaseInMode) -> Symptom | None:
        if wanted not in self._derailments:
            run = self._run(wanted)
            self._derailments[wanted] = derailment(run) if run else None
        return self._derailments[wanted]


def modes_covered(runs: Iterable[CaseInMode], cover: Iterable[CaseInMode], *, wholly: bool = False) -> set[str]:
    """The modes in which most of the runs, or all of them, are among `cover`."""
    distinct = set(runs)
    total = Counter(run.mode for run in distinct)
    covered = Counter(run.mode for run in distinct.intersection(cover))
    if wholly:
        return {mode for mode in total if covered[mode] == total[mode]}
    return {mode for mode in total if 2 * covered[mode] > total[mode]}
