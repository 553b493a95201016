"""How a case shows a promise whose result has no fixed encoding.

The pages fix what a result holds, and leave its encoding free. So a case plants words in its program, arguments, rows
or scripts. One that starts with `shown_` has to reach a spy, and one that starts with `hidden_` must not. Numbers that
a result has to hold are listed in the case's argument `expected`.
"""

import math
import re
from decimal import Decimal
from typing import Final

from conformance.clauses.comparison import clip, show
from conformance.clauses.likeness import ending
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation, worst
from conformance.clauses.sequels import all_calls
from conformance.model.case import Case
from conformance.model.observation import Call
from conformance.model.scripts import request_text
from conformance.model.values import leaves

_NUMBER: Final = re.compile(r"(?<![\w.])-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")

RUN_ABORTS: Final = {"aborts": "aborts a flow that should run"}
"""The kind of fault that `of_a_finished_run` finds."""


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
    return {"missing": missing, "unwanted": unwanted, **RUN_ABORTS}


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
    return {"wrong-figure": wrong, **RUN_ABORTS}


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
