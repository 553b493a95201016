"""Running what is known before a campaign explores: to steer round what still fails, and to see what is fixed."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from conformance.bench.bench import Bench
from conformance.clauses import CLAUSES
from conformance.fuzz.campaign.earlier import KnownCase
from conformance.fuzz.campaign.events import KnownReplayed
from conformance.fuzz.campaign.follow_up import RERUNS
from conformance.jobs.messages import Event, Note, Task
from conformance.jobs.observing import attempt
from conformance.model.modes import COMPILE
from conformance.model.signature import FeatureSet, Signature
from conformance.model.verdict import Result
from conformance.report.text import count
from conformance.triage.known import triggered_by
from conformance.triage.likeness import alike
from conformance.triage.triggers import features_of


@dataclass(frozen=True)
class ReplayKnown(Task):
    cases: tuple[KnownCase, ...]
    seconds: float | None = None

    def run(self, bench: Bench) -> Iterator[Event]:
        began = time.monotonic()
        triggers: dict[str, list[FeatureSet]] = defaultdict(list)
        for number, known in enumerate(self.cases):
            if self.seconds is not None and time.monotonic() - began >= self.seconds:
                left = count(len(self.cases) - number, "known case")
                yield Note(f"Half the time is gone; {left} not replayed. Give more --time.")
                return
            features = features_of(known.case)
            if known.case.signature is None and _adds_nothing(known, features, triggers):
                continue
            replayed = _replay(known, features, bench)
            if replayed.state == "failing":
                for clause in set(known.clauses) - {known.case.clause}:
                    triggers[clause].append(features)
            yield replayed


def _adds_nothing(known: KnownCase, features: FeatureSet, triggers: dict[str, list[FeatureSet]]) -> bool:
    """A bug that every program has puts the whole corpus into a baseline. Its smallest cases stand for the rest."""
    return all(any(features >= trigger for trigger in triggers[clause]) for clause in known.clauses)


def _replay(known: KnownCase, features: FeatureSet, bench: Bench) -> KnownReplayed:
    case = known.case
    for misses in range(RERUNS):
        result = attempt(bench, case)
        faults = [fault for fault in result.faults() if _is_the_known_fault(fault, known)]
        if faults:
            reduced = case.signature is not None and case.signature.reduced
            bugs = [triggered_by(fault, features, reduced=reduced) for fault in faults]
            if misses:
                bugs += [replace(fault, reduced=True) for fault in faults]
            return KnownReplayed(case.id, "failing", tuple(bugs))
        if not _can_show_a_fix(known, result, bench):
            return KnownReplayed(case.id, "unjudged")
    return KnownReplayed(case.id, "fixed")


def _is_the_known_fault(fault: Signature, known: KnownCase) -> bool:
    saved = known.case.signature
    if saved is None or saved.kind not in CLAUSES[saved.clause].kinds:
        return fault.clause in known.clauses
    return fault.same_fault(saved) or alike(fault, saved)


def _can_show_a_fix(known: KnownCase, result: Result, bench: Bench) -> bool:
    """That another runtime passes, or another mode, or that the case could not be judged, fixes nothing."""
    if known.case.found_on not in ("", bench.manifest.name):
        return False
    if not set(known.modes) <= {*bench.modes, COMPILE}:
        return False
    unanswered = any(not run.reply.answered for run in result.trial.observations)
    return not (unanswered or result.trial.gaps or any(verdict.status == "blocked" for verdict in result.verdicts))
