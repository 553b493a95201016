"""The ways to declare a promise of the manual, and the questions that their checks share."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Final, Unpack

from conformance.clauses.applicability import OWN_CASES
from conformance.clauses.compiler import refuses
from conformance.clauses.declaration import Check, Options, clause, golden_clause, manual
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation
from conformance.language import parse, tree
from conformance.model.observation import Call, Trial
from conformance.model.values import leaves

NOT_SHOWN: Final = {"not-shown": "the model is never shown it"}
"""The kind of fault that `shown_to_the_model` finds."""
SYSTEM_PROMPTS_UNRECORDED: Final = Blocked("the case does not set system_prompts = true")


def _of_own_cases(options: Options) -> Options:
    return {"edition": 2, "applies": OWN_CASES, **options}


def promise(name: str, page: str, kinds: dict[str, str], **options: Unpack[Options]) -> Callable[[Check], Check]:
    return clause(f"manual.{name}", "should", manual(page), kinds=kinds, **_of_own_cases(options))


def golden_promise(name: str, page: str, statement: str, **options: Unpack[Options]) -> None:
    golden_clause(f"manual.{name}", "should", manual(page), statement, **_of_own_cases(options))


def promised_refusal(name: str, page: str, statement: str, *, capability: str) -> None:
    """Declare that the compiler refuses the clause's cases."""

    def check(trial: Trial) -> Outcome:
        return refuses(trial)

    check.__doc__ = statement
    kinds = {"accepted": "an ill-formed program compiles", "other-error": "the error is about something else"}
    promise(name, page, kinds, compiler=True, capability=capability)(check)


@lru_cache(maxsize=4)
def _parsed(source: str) -> tree.Program:
    return parse(source)


def program_of(run: ModeRun) -> tree.Program:
    return _parsed(run.case.source)


def whole_request(call: Call) -> str:
    """All the text of a model request. No page says where in it a value stands."""
    return "\n".join([call.system, *(text for _, text in call.history), *leaves(call.body)])


def markers_in(texts: Iterable[str]) -> list[str]:
    return re.findall(r"mark_\w+", " ".join(texts))


def shown_to_the_model(run: ModeRun, words: list[str]) -> Outcome:
    """Each word stands in some request to the model."""
    if not words:
        return NOT_APPLICABLE
    if not run.case.system_prompts:
        return SYSTEM_PROMPTS_UNRECORDED
    requests = "\n".join(map(whole_request, run.model_calls))
    for word in words:
        if word not in requests:
            return Violation("not-shown", expected=f"{word} in a request", actual="in none")
    return HELD


def arguments_shown(run: ModeRun) -> Outcome:
    return shown_to_the_model(run, markers_in(leaves(run.case.args)))
