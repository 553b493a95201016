"""Running an example on a bench, under all three oracles."""

from dataclasses import dataclass, replace
from functools import cached_property

from conformance.bench.bench import Bench
from conformance.clauses.aspects import project
from conformance.fuzz.assembly import Assembled, assemble
from conformance.fuzz.example import Example, Invalid
from conformance.fuzz.relations import related
from conformance.fuzz.symptoms import MISPREDICTED, Symptom, symptoms
from conformance.fuzz.traits import traits
from conformance.jobs.observing import attempt
from conformance.model.errors import ConformanceError, Unavailable
from conformance.model.values import same
from conformance.model.verdict import Result


@dataclass(frozen=True)
class Tried:
    example: Example
    assembled: Assembled
    result: Result
    borrowed: tuple[str, ...] = ()
    """The aspects of the golden that are the runtime's own, from before the relation's change."""

    @cached_property
    def symptoms(self) -> set[Symptom]:
        return symptoms(self.result)

    @cached_property
    def traits(self) -> frozenset[str]:
        return traits(self.assembled.case, self.assembled.program)


def run(bench: Bench, example: Example, assembled: Assembled | None = None) -> Tried:
    """Run an example, after its relation's change if it has one. Raises `Invalid` rather than run such a one."""
    if example.relation:
        assemble(related(example))
        return run_related(bench, example, run(bench, replace(example, relation="")))
    assembled = assembled or assemble(example)
    result = attempt(bench, assembled.case)
    for gap in result.trial.gaps.values():
        if gap.blocker:
            raise Unavailable(gap.reason, blocker=gap.blocker)
        if gap.status == "error":
            raise ConformanceError(f"A generated program could not be run: {gap.reason}.", blocker="internal_error")
    return Tried(example, assembled, result)


def run_related(bench: Bench, example: Example, before: Tried) -> Tried:
    """Where the reference predicts nothing, the runtime has to repeat what it did before the change."""
    after = assemble(related(example))
    runs, case = before.result.trial.observations, before.assembled.case
    if not runs or MISPREDICTED in before.symptoms or any(run.reply.outcome != "completed" for run in runs):
        raise Invalid("there is no sound run to compare with")
    aspects = ["hits"] if case.walks and case.walks == after.case.walks else []
    # A runtime's own prose may name what was renamed, and `par` changes the order of a listing.
    if case.golden is None and example.relation != "parallel" and not case.facts.has("anchor:checked", "navigate"):
        aspects += ["tools", "rows"] if not case.facts.has("use:undispatched") else []
    seen = {aspect: [project(aspect, case, run) for run in runs] for aspect in aspects}
    borrowed = {aspect: each[0] for aspect, each in seen.items() if all(same(each[0], other) for other in each)}
    after = replace(after, case=replace(after.case, golden={**(after.case.golden or {}), **borrowed} or None))
    return replace(run(bench, replace(example, relation=""), after), example=example, borrowed=tuple(borrowed))
