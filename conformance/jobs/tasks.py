"""The tasks of a job that runs given cases, and the events that they give."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from conformance.bench.bench import Bench
from conformance.jobs.messages import Event, Task
from conformance.jobs.observing import attempt, require_usable
from conformance.model.case import Case
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.triage.recheck import recheck


@dataclass(frozen=True)
class CaseJudged(Event):
    result: Result


@dataclass(frozen=True)
class WitnessRechecked(Event):
    result: Result


@dataclass(frozen=True)
class RunCases(Task):
    cases: tuple[Case, ...]
    control: bool = False

    def run(self, bench: Bench) -> Iterator[Event]:
        for case in self.cases:
            began = time.monotonic()
            result = attempt(bench, case, control=self.control)
            result = replace(result, seconds=round(time.monotonic() - began, 3))
            yield CaseJudged(_with_id_alone(result))
            require_usable(bench, result)


@dataclass(frozen=True)
class RecheckWitness(Task):
    case: Case
    signatures: tuple[Signature, ...]
    control: bool = False

    def run(self, bench: Bench) -> Iterator[Event]:
        result = recheck(partial(attempt, bench, control=self.control), self.case, self.signatures)
        yield WitnessRechecked(_with_id_alone(result))


def _with_id_alone(result: Result) -> Result:
    """The controller has the case already, so it is not sent back."""
    return result.of_case(Case(result.id, ""))
