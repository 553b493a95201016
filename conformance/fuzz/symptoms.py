"""The ways in which one run of one case went wrong, each of which is followed up on its own."""

from dataclasses import dataclass
from typing import Final

from conformance.clauses import CLAUSES
from conformance.clauses.comparison import Seen, as_golden
from conformance.clauses.gated import has_gated_clause
from conformance.model.modes import COMPILE, CORE_MODES, in_order
from conformance.model.observation import Trial
from conformance.model.values import NOT_REPORTED
from conformance.model.verdict import Result


@dataclass(frozen=True, order=True)
class Symptom:
    clause: str
    message: str
    modes: tuple[str, ...] = ()

    def covers(self, other: "Symptom") -> bool:
        """A fault may show in fewer modes, where another fault ends a run before it."""
        return (self.clause, self.message) == (other.clause, other.message) and set(self.modes) >= set(other.modes)

    @property
    def blinding(self) -> bool:
        """Whether a program that shows it can show little else, or takes long to."""
        slow = ("wire.survives", "wire.live", "par.concurrent", "par.multiplexed")
        return self in (MISPREDICTED, REFUSED) or self.clause in slow


MISPREDICTED: Final = Symptom("", "every mode departs from the prediction")
"""It gets its clause after reduction, when it is known what the program is about."""

REFUSED: Final = Symptom("compile.accepts", "a well-typed program is refused", (COMPILE,))

_EXPLAINING: Final = ("structural.no_model", "navigate.no_model", "use.direct", "apply.not_forced")
"""Clauses whose failure says better than a golden can why the effects are wrong."""


def _one_fault(clause: str) -> bool:
    """Whether a clause is about one construct, so that it does not matter how, or in which mode, its failure shows."""
    return bool(CLAUSES[clause].capability) or clause == "mode.persona"


def symptoms(result: Result) -> set[Symptom]:
    modes: dict[tuple[str, str], list[str]] = {}
    for verdict in result.failures:
        modes.setdefault((verdict.clause, verdict.message), []).append(verdict.mode)
    found = {
        Symptom(clause, "") if _one_fault(clause) else Symptom(clause, message, in_order(failed))
        for (clause, message), failed in modes.items()
    }
    trial = result.trial
    if trial.deployed and trial.deployed.outcome == "refused" and not trial.case.compile:
        found.add(REFUSED)
    explained = any(
        verdict.clause in _EXPLAINING or (verdict.clause.startswith("failure.") and verdict.aspect == "outcome")
        for verdict in result.failures
        if verdict.clause != trial.case.clause or not trial.case.pins
    )
    if not explained and mispredicted(trial):
        found.add(MISPREDICTED)
    return found


def mispredicted(trial: Trial) -> str | None:
    """An aspect in which every mode departs from the golden. Where only some do, the mode clauses say so."""
    runs = [run for run in trial.observations if run.mode in CORE_MODES]
    runs = runs or [run for run in trial.observations if run.mode != "cli"]
    if has_gated_clause(trial.case.facts) or not all(run.reply.answered for run in runs):
        return None
    views = [Seen(trial, run) for run in runs]
    for aspect in ("outcome", "tools", "prompts", "rows", "result", "personas", "hits"):
        if aspect in (trial.case.golden or ()):
            told = [seen for seen in views if seen.aspect(aspect) is not NOT_REPORTED]
            if told and all(as_golden(seen, aspect).status == "fail" for seen in told):
                return aspect
    return None
