"""Verdicts on what a case expects beyond its own clause: the rest of its golden, and its twin's runs.

A generated case names no clause, yet has a golden. Where only some modes depart from it, the clauses that
compare modes say so. Where all do, the runtime is wrong alike in every mode, and the program's features
decide which clause that breaks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from conformance.clauses.aspects import PINNABLE
from conformance.clauses.comparison import as_golden, difference
from conformance.clauses.declaration import CHANGED_BY_EDIT, DECLARED, DEPARTS_FROM_GOLDEN, Clause
from conformance.clauses.gated import has_gated_clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Violation
from conformance.clauses.par import cut_short
from conformance.model.case import Case
from conformance.model.values import NOT_REPORTED, same
from conformance.model.verdict import Verdict

_EXPLAINING: Final = ("structural.no_model", "navigate.no_model", "use.direct", "apply.not_forced")
"""Clauses whose failure says better than a golden can why the effects are wrong."""
_BEYOND_THE_LAWS: Final = {
    "values.compare": ("if:names",),
    "values.stores": ("filter:decimal", "retrieve"),
    "values.bindings": ("let:field", "use:field", "expression"),
    "values.memory": ("remember", "recall"),
    "values.control": ("if", "for"),
}
"""Features that no law covers. A program with any of them is never held to a must for a wrong value."""


@dataclass(frozen=True)
class Departure:
    clause: Clause
    mode: str
    violation: Violation


def departures(runs: Sequence[ModeRun], own: Clause, so_far: Sequence[Verdict]) -> Iterator[Departure]:
    """`so_far` is what the clauses have said of the trial."""
    standard = [run for run in runs if run.mode.core] or [run for run in runs if run.mode.served]
    if not standard or not all(run.reply.answered for run in standard) or has_gated_clause(standard[0].facts):
        return
    case = standard[0].case
    if not any(_explains(verdict, case) for verdict in so_far):
        yield from _from_the_golden(runs, standard, pinned=own.pins_of(case) if case.clause else ())
    if case.twin and case.twin.alike:
        yield from _from_the_first_run(standard, case.twin.alike)


def _explains(verdict: Verdict, case: Case) -> bool:
    if verdict.status != "fail":
        return False
    if verdict.clause == case.clause and verdict.kind == DEPARTS_FROM_GOLDEN:
        return True
    hid_an_abort = verdict.clause.startswith("failure.") and verdict.aspect == "outcome"
    return hid_an_abort or verdict.clause in _EXPLAINING


def _from_the_golden(runs: Sequence[ModeRun], standard: list[ModeRun], pinned: Sequence[str]) -> Iterator[Departure]:
    """Only the first aspect that is wrong counts, since the others follow from it."""
    case = standard[0].case
    for aspect in PINNABLE:
        if aspect in pinned or aspect not in (case.golden or ()):
            continue
        reporting = [run for run in standard if run.aspect(aspect) is not NOT_REPORTED]
        if reporting and all(isinstance(as_golden(run, aspect), Violation) for run in reporting):
            clause = DECLARED[clause_broken(case, aspect)]
            for run in runs:
                outcome = as_golden(run, aspect)
                if isinstance(outcome, Violation) and run.mode.served and run.reply.answered:
                    yield Departure(clause, run.mode.name, outcome)
            return


def has_plainer_twin(case: Case) -> bool:
    """Of the fuzzer's twins, only one that says the same in plainer constructs has to end alike. It is the measure."""
    return case.twin is not None and bool(case.twin.relation) and "outcome" in case.twin.alike


def _from_the_first_run(runs: list[ModeRun], aspects: Sequence[str]) -> Iterator[Departure]:
    """The runtime has to repeat itself after the twin's edit, where its modes show that it can."""
    relation = runs[0].case.twin.relation if runs[0].case.twin else ""
    is_plainer = has_plainer_twin(runs[0].case)
    if not all(run.completed for run in runs) and (not is_plainer or runs[0].facts.has("par")):
        return
    if any(map(cut_short, runs)):
        return
    for aspect in aspects:
        if not all(same(run.aspect(aspect), runs[0].aspect(aspect)) for run in runs):
            continue
        twins = [run.twin.aspect(aspect) for run in runs if run.twin]
        if is_plainer and not all(same(twin, twins[0]) for twin in twins):
            # The twin has a bug of its own, and is no measure.
            return
        changed = [run for run in runs if run.twin and not same(run.twin.aspect(aspect), run.aspect(aspect))]
        clause = DECLARED[_clause_of_a_change(relation, aspect)]
        for run in changed:
            own, twins_own = run.aspect(aspect), run.aspect(aspect, run.twin)
            expected, actual = (twins_own, own) if is_plainer else (own, twins_own)
            violation = difference(CHANGED_BY_EDIT, aspect, expected, actual)
            yield Departure(clause, run.mode.name, violation)
        if changed:
            return


def _clause_of_a_change(relation: str, aspect: str) -> str:
    if aspect == "hits":
        # The laws fix no walk, so one that changes is held against the runtime's own habit.
        return "navigate.walk"
    if relation == "respell" and aspect == "tools":
        return "use.typed"
    return "values.control" if relation in ("unwrap", "unroll", "prune") else "values.bindings"


def clause_broken(case: Case, aspect: str) -> str:
    """The clause that a program breaks when every mode departs from its golden in this aspect."""
    facts = case.facts
    is_effect = aspect in ("tools", "prompts", "rows")
    if aspect == "personas":
        return "mode.persona"
    if aspect == "hits":
        return "navigate.walk"
    if case.abort and aspect == "rows" and facts.has("persist:floor", "mutate:floor"):
        return "failure.floor"
    if case.abort and is_effect:
        return "failure.stops"
    for clause, features in _BEYOND_THE_LAWS.items():
        if facts.has(*features):
            return clause
    if facts.has("text:non-ascii") and is_effect:
        return "values.unicode"
    if facts.has("persist", "mutate", "purge"):
        return "values.stores"
    if facts.has("let", "return", "navigate") or aspect not in ("tools", "prompts"):
        return "values.bindings"
    return _clause_of_a_call(case, aspect)


def _clause_of_a_call(case: Case, aspect: str) -> str:
    """For a program of nothing but steps and tool calls."""
    facts = case.facts
    if facts.has("par"):
        return "par.join"
    if any(f"{tool}_result" in case.source for tool in facts.tools):
        return "use.result"
    if facts.has("list"):
        return "use.lists"
    if aspect != "tools":
        return "values.bindings"
    if facts.has("step"):
        return "use.references"
    takes_more_than_text = any(set(tool.types.values()) - {"String", "List"} for tool in facts.tools.values())
    return "use.typed" if takes_more_than_text or not facts.has("parameter") else "values.bindings"
