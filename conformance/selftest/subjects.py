"""The runtimes that the self-test runs, and which failures each one is allowed."""

from dataclasses import dataclass
from typing import Literal

from conformance.clauses import CLAUSES
from conformance.clauses.comparison import as_golden
from conformance.clauses.mode_run import ModeRun
from conformance.corpus.expression import matcher
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.modes import COMPILE, CORE_MODES
from conformance.model.verdict import Result, Verdict
from conformance.reference.mutants import MUTANTS, Mutant
from conformance.reference.variations import VARIATIONS, Variation


@dataclass(frozen=True)
class Subject:
    """A runtime to try, as plain data that can be sent to a worker. `Mutant` and `Variation` explain the fields."""

    kind: Literal["mutant", "variation", "control"]
    name: str
    description: str = ""
    modes: tuple[str, ...] = CORE_MODES
    overrides: tuple[str, ...] = ()
    clauses: tuple[str, ...] = ()
    alters: tuple[str, ...] = ()
    only: str = ""
    obstacle: str = ""
    """Why it cannot run on this machine."""
    stumbles_on: tuple[str, ...] = ()

    @property
    def runner(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def first_clause(self) -> str:
        """The clause that has to kill a mutant. No other subject has one."""
        return self.clauses[0] if self.clauses else ""

    def owns(self, case: Case) -> bool:
        """Whether a case was written for its first clause, and so is the likeliest to kill it."""
        return bool(self.clauses) and case.clause == self.first_clause

    def kills(self, verdict: Verdict) -> bool:
        """Whether a verdict is the failure of its first clause, in a mode that has the fault."""
        return verdict.status == "fail" and verdict.clause == self.first_clause and self.only in ("", verdict.mode)

    def strays(self, result: Result) -> list[Verdict]:
        """The verdicts that its declaration does not account for."""
        if self.kind == "mutant":
            return [verdict for verdict in result.failures if not self._explains(verdict, result)]
        objections = [verdict for verdict in result.verdicts if verdict.status in ("fail", "blocked")]
        if self.kind == "control":
            return objections
        return [verdict for verdict in objections if not self._is_legal(verdict, result.trial.case)]

    def _is_legal(self, verdict: Verdict, case: Case) -> bool:
        """A legal runtime may differ from what a compat clause records, or stumble where it says that it does."""
        if verdict.clause == "delivery.rare":
            return any(name in case.delivery for name in self.stumbles_on)
        return CLAUSES[verdict.clause].level == "compat"

    def _explains(self, verdict: Verdict, result: Result) -> bool:
        departs = _departs_from_golden(verdict, result)
        if self.only not in ("", verdict.mode) and (departs or self.only not in CORE_MODES):
            # Only where no golden arbitrates between `json` and `sse` may the sound mode share the blame.
            return False
        facts = result.trial.case.facts
        is_expectation = departs or _is_own_promise(verdict, result)
        return verdict.clause in self.clauses or (is_expectation and any(map(facts.has, self.alters)))


def _is_own_promise(verdict: Verdict, result: Result) -> bool:
    """What a case of the manual plants in its program stands in for a golden."""
    return verdict.clause == result.trial.case.clause and verdict.clause.startswith("manual.")


def _departs_from_golden(verdict: Verdict, result: Result) -> bool:
    if verdict.mode == COMPILE or verdict.aspect not in (result.trial.case.golden or ()):
        return False
    runs = (run for run in result.trial.observations if run.mode == verdict.mode)
    return any(as_golden(ModeRun(result.trial, run), verdict.aspect).status == "fail" for run in runs)


def _of_mutant(mutant: Mutant) -> Subject:
    return Subject(
        "mutant",
        mutant.name,
        description=mutant.description,
        modes=mutant.modes,
        overrides=tuple(sorted(mutant.overrides)),
        clauses=mutant.clauses,
        alters=mutant.alters,
        only=mutant.only,
    )


def _of_variation(variation: Variation) -> Subject:
    return Subject(
        "variation",
        variation.name,
        description=variation.description,
        modes=variation.modes,
        overrides=tuple(sorted(variation.overrides)),
        obstacle=variation.obstacle,
        stumbles_on=variation.stumbles_on,
    )


def subjects(expression: str = "") -> list[Subject]:
    """The mutants and variations whose kind, name or first clause a `-k` expression matches."""
    found = [*map(_of_mutant, MUTANTS.values()), *map(_of_variation, VARIATIONS.values())]
    if not expression:
        return found
    matches = matcher(expression)
    kept = [subject for subject in found if matches(f"{subject.runner} {subject.first_clause}".rstrip())]
    if not kept:
        raise InputError(f'-k "{expression}" selects no mutant or variation.', "See their names with --list.")
    return kept
