"""What was known before a campaign: the findings of earlier nights, and the cases that a baseline names."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from conformance.bench.bench import Bench
from conformance.corpus.reader import case_files, read_case
from conformance.fuzz.explorer import INTERMITTENT, RERUNS
from conformance.fuzz.steering import Rule, Steering
from conformance.fuzz.symptoms import MISPREDICTED, symptoms
from conformance.fuzz.traits import traits
from conformance.fuzz.witness import UNREDUCED
from conformance.jobs.observing import attempt
from conformance.model.case import Case
from conformance.report.baseline import read_baseline
from conformance.report.folder import OutFolder

FINDINGS: Final = "findings"
FIXED: Final = "fixed"


@dataclass(frozen=True)
class Earlier:
    case: Case
    clauses: frozenset[str]
    """Those that it is known to fail."""
    reduced: bool


@dataclass
class Known:
    earlier: list[Earlier] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Cases that the baseline names and that are nowhere to be found."""
    steering: Steering = field(default_factory=Steering)
    failing: list[str] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        """A finding's name follows from its trigger, so one that comes up again is known by it."""
        return {*self.absent, *(each.case.id for each in self.earlier)} - set(self.fixed)


def kept_files(out: OutFolder) -> list[str]:
    return [name for name in out.ours() if name.startswith((f"{FINDINGS}/", f"{FIXED}/"))]


def gather(out: OutFolder, baseline: Path | None) -> Known:
    """A baseline's case is looked for in the corpus, in the out folder, and in `findings` beside the baseline."""
    mine = [out.path / name for name in kept_files(out) if name.startswith(FINDINGS)]
    found = {path.stem: path for path in mine if path.exists()}
    listed: dict[str, set[str]] = defaultdict(set)
    corpus = {}
    if baseline:
        corpus = case_files()
        for key, observed in read_baseline(baseline).entries().items():
            if not observed.startswith("blocked: "):
                listed[key.case].add(key.clause)
        folders = (out.path / FIXED, baseline.parent / FINDINGS)
        found = {p.stem: p for folder in folders for p in folder.glob("*.axon") if p.stem in listed} | found
    known = Known(absent=sorted(listed.keys() - found.keys() - corpus.keys()))
    for name, path in sorted(found.items()):
        clauses = listed.get(name) or {name.partition("-")[0]}
        known.earlier.append(Earlier(read_case(path, name), frozenset(clauses), not name.endswith(UNREDUCED)))
    cases = (read_case(corpus[name], name) for name in sorted(listed.keys() & corpus.keys()))
    smallest_first = sorted(cases, key=lambda case: len(case.facts.features))
    known.earlier += [Earlier(case, frozenset(listed[case.id]), reduced=False) for case in smallest_first]
    return known


def replay(known: Known, bench: Bench, deadline: float) -> int:
    """Run what is known, and steer round what still fails. Gives the number of cases that time did not allow."""
    covered: dict[str, list[frozenset[str]]] = defaultdict(list)
    for number, earlier in enumerate(known.earlier):
        if time.monotonic() >= deadline:
            return len(known.earlier) - number
        case, trigger = earlier.case, traits(earlier.case)
        # A bug that every program has puts the whole corpus into a baseline. Its smallest cases stand for the rest.
        if not earlier.reduced and all(any(map(trigger.issuperset, covered[c])) for c in earlier.clauses):
            continue
        _replay(known, earlier, trigger, bench)
        if case.id in known.failing:
            for clause in earlier.clauses - {case.clause}:
                covered[clause].append(trigger)
    return 0


def _replay(known: Known, earlier: Earlier, trigger: frozenset[str], bench: Bench) -> None:
    case = earlier.case
    for misses in range(RERUNS):
        result = attempt(bench, case)
        if any(verdict.clause in earlier.clauses for verdict in result.failures):
            for symptom in symptoms(result):
                own = symptom == MISPREDICTED and case.clause in earlier.clauses
                if own or symptom.clause in earlier.clauses:
                    known.steering.add(Rule(symptom, tuple(sorted(trigger)), earlier.reduced))
                    if misses:
                        known.steering.add(Rule(symptom, INTERMITTENT))
            known.failing.append(case.id)
            return
        if result.trial.gaps or any(verdict.status == "blocked" for verdict in result.verdicts):
            # It could not be judged here, which is not the same as fixed.
            return
    known.fixed.append(case.id)
