"""Running what is known before a campaign explores: to steer round what still fails, and to see what has changed."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from conformance.bench.bench import Bench
from conformance.fuzz.campaign.earlier import KnownCase
from conformance.fuzz.campaign.events import KnownGone, KnownRecurred
from conformance.jobs.messages import Event, Note, Task
from conformance.jobs.observing import attempt
from conformance.model.modes import COMPILE
from conformance.model.signature import FeatureSet, Signature
from conformance.report.text import count
from conformance.triage.known import triggered_by
from conformance.triage.reducer import Failing
from conformance.triage.replay import Replay, replay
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
            bugs = [bug for bug in known.bugs if _can_show(bug, bench)]
            features = features_of(known.case)
            if all(_is_stood_for(bug, features, triggers) for bug in bugs):
                continue

            replayed = replay(partial(attempt, bench, control=known.case.plain), known.case, bugs, bench.modes)
            if replayed.state == "recurs":
                for fault in replayed.faults:
                    if fault.clause != known.case.clause:
                        triggers[fault.clause].append(features)
                yield _recurred(known, replayed)
            # That another runtime passes fixes nothing.
            elif replayed.state == "gone" and known.runner in ("", bench.manifest.name):
                yield KnownGone(known.case.id)


def _can_show(bug: Signature, bench: Bench) -> bool:
    return not bug.modes or not set(bug.modes).isdisjoint({*bench.modes, COMPILE})


def _is_stood_for(bug: Signature, features: FeatureSet, triggers: dict[str, list[FeatureSet]]) -> bool:
    """A bug that every program has puts the whole corpus into a baseline. Its smallest cases stand for the rest."""
    is_of_a_corpus_case = bug.trigger is None and not bug.reduced
    return is_of_a_corpus_case and any(features >= trigger for trigger in triggers[bug.clause])


def _recurred(known: KnownCase, replayed: Replay) -> KnownRecurred:
    assert replayed.result is not None
    # A witness that came and went was never reduced, whatever its name says.
    reduced = all(bug.reduced and bug.trigger is not None for bug in known.bugs)
    bugs = [triggered_by(fault, Failing(replayed.result, fault).trigger, reduced=reduced) for fault in replayed.faults]
    witness = replayed.result.about(bugs[:1])
    if replayed.misses:
        bugs += [replace(fault, reduced=True) for fault in replayed.faults]
    return KnownRecurred(witness, tuple(bugs))
