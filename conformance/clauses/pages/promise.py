"""How a promise of the manual is declared, and the few ways in which a case shows one.

The pages fix what a result holds, and leave its encoding free. So a case plants words in its program, arguments, rows
or scripts. One that starts with `shown_` has to reach a spy, and one that starts with `hidden_` must not. Numbers that
a result has to hold are listed in the case's argument `expected`.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Final

from conformance.clauses.applicability import OWN_CASES
from conformance.clauses.comparison import clip, names, show
from conformance.clauses.compiler import _refusal, _refuses
from conformance.clauses.declaration import BenchNeeds, Check, Options, clause, manual
from conformance.clauses.likeness import ending
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation, worst
from conformance.clauses.sequels import all_calls
from conformance.model.case import Case
from conformance.model.observation import Call, Trial
from conformance.model.scripts import request_text
from conformance.model.values import leaves

_NUMBER: Final = re.compile(r"(?<![\w.])-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


def promise(name: str, page: str, capability: str, kinds: dict[str, str]) -> Callable[[Check], Check]:
    """Declare `manual.NAME`, which judges the runs of its own cases."""
    options = Options(applies=OWN_CASES, capability=capability, bench=BenchNeeds(twin_runs=True), edition=2)
    return clause(f"manual.{name}", "should", manual(page), kinds=kinds, **options)


def compiler_promise(name: str, page: str, capability: str, kinds: dict[str, str]) -> Callable[[Check], Check]:
    return clause(
        f"manual.{name}", "should", manual(page), kinds=kinds, compiler=True, capability=capability, edition=2
    )


def calls_seen(run: ModeRun) -> tuple[Call, ...]:
    """Those of the case's history, if it has one."""
    return all_calls(run.history) if run.history else run.calls


def text_seen(run: ModeRun) -> str:
    return "\n".join(map(request_text, calls_seen(run)))


def planted(case: Case, prefix: str) -> list[str]:
    given = [case.args, *(request.args for request in case.requests), *(table.rows for table in case.tables.values())]
    replies = [script.reply or "" for script in (*case.model, *case.tools)]
    text = "\n".join([case.source, *leaves(given), *replies])
    return sorted(set(re.findall(rf"{prefix}_[a-z]+", text)))


def of_a_finished_run(run: ModeRun, outcome: Outcome) -> Outcome:
    """The outcome, unless the run aborted. One that aborts where another mode goes on is `mode.verbs`'s to report."""
    if run.completed:
        return outcome
    if any(peer.completed for peer in run.peers):
        return NOT_APPLICABLE
    return Violation("aborts", expected="completed", actual=ending(run.reply), aspect="outcome")


def _none_hidden(run: ModeRun) -> Outcome:
    seen = text_seen(run)
    if found := [word for word in planted(run.case, "hidden") if word in seen]:
        return Violation("unwanted", expected="none of them", actual=show(found))
    return HELD


def _all_shown(run: ModeRun, seen: str) -> Outcome:
    shown = planted(run.case, "shown")
    found = [word for word in shown if word in seen]
    if found != shown:
        return Violation("missing", expected=show(shown), actual=show(found))
    # Without a word that does arrive, a runtime that binds nothing would pass.
    return HELD if shown else Blocked("the case plants no word that starts with shown_")


def planted_kinds(missing: str, unwanted: str = "a value that should be left out reaches a spy") -> dict[str, str]:
    return {"missing": missing, "unwanted": unwanted, "aborts": "aborts a flow that should run"}


def as_planted(run: ModeRun) -> Outcome:
    """The run completes, each `shown_` word reaches a spy, and no `hidden_` word does."""
    return of_a_finished_run(run, worst(_none_hidden(run), _all_shown(run, text_seen(run))))


def abort_kinds(goes_on: str, missing: str = "the flow does not get as far as the node") -> dict[str, str]:
    return {"goes-on": goes_on, "unwanted": "an abort lets a value through all the same", "missing": missing}


def aborts_as_planted(run: ModeRun) -> Outcome:
    """The run aborts, each `shown_` word reaches a spy or the diagnostic, and no `hidden_` word reaches a spy."""
    if run.completed:
        return Violation("goes-on", expected="an abort", actual="completed", aspect="outcome")
    if run.twin and not run.twin.completed:
        # It aborts without the fault too, as where the construct does not run at all.
        return NOT_APPLICABLE
    if not run.reply.diagnostic.strip():
        # That is for `failure.reported` to say.
        return NOT_APPLICABLE
    return worst(_none_hidden(run), _all_shown(run, f"{text_seen(run)}\n{run.reply.diagnostic}"))


def figure_kinds(wrong: str) -> dict[str, str]:
    return {"wrong-figure": wrong, "aborts": "aborts a flow that should run"}


def _is_figure(text: str, figure: float) -> bool:
    if isinstance(figure, int):
        # Exactly, also where a float could not tell it from its neighbour.
        return Decimal(text) == figure
    return math.isclose(float(text), figure, rel_tol=1e-6)


def has_figures(run: ModeRun) -> Outcome:
    """The run completes, and each of the case's `expected` numbers stands in what its tools were sent."""
    figures = run.case.args.get("expected")
    if not (isinstance(figures, list) and figures and all(isinstance(each, int | float) for each in figures)):
        return Blocked("the case has no list of numbers as its argument `expected`")
    sent = "\n".join(map(request_text, run.tool_calls))
    found = _NUMBER.findall(sent)
    if all(any(_is_figure(text, figure) for text in found) for figure in figures):
        return of_a_finished_run(run, HELD)
    return of_a_finished_run(run, Violation("wrong-figure", expected=f"each of {show(figures)}", actual=clip(sent)))


def refusal_kinds(accepted: str) -> dict[str, str]:
    return {
        "accepted": accepted,
        "other-error": "the error is about something else",
        "refused": "a program that the page allows is refused",
    }


def compiles_as_expected(trial: Trial) -> Outcome:
    """A refusal counts beside a twin that compiles, whatever its code and its words."""
    if trial.case.compile and trial.case.compile.expect == "refused":
        return _refuses(trial)
    if refusal := _refusal(trial):
        return Violation("refused", expected="accepted", actual=clip(refusal.errors), aspect="compile")
    return HELD if trial.deployed else NOT_APPLICABLE


WARNING_KINDS: Final = {"no-warning": "does not warn", "needless-warning": "warns without cause"}


def warns_as_expected(trial: Trial, code: str) -> Outcome:
    refusal = _refusal(trial)
    if refusal and not names(refusal.errors, code):
        return Blocked("the program did not compile", clip(refusal.errors))
    if trial.checked is None or trial.checked.warnings is None or trial.case.compile is None:
        return Blocked("this runner cannot show the compiler's warnings")
    # To refuse the program for that very reason flags it as well.
    is_flagged = refusal is not None or names(trial.checked.warnings, code)
    if is_flagged == (trial.case.compile.expect == "warned"):
        return HELD
    if is_flagged:
        return Violation("needless-warning", expected=f"no {code}", actual=code, aspect="compile")
    return Violation("no-warning", expected=code, actual="no such warning", aspect="compile")
