"""The ways to declare a promise of the manual, and the questions that their checks share."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Final, Unpack

from conformance.clauses.applicability import OWN_CASES
from conformance.clauses.compiler import refuses
from conformance.clauses.declaration import DECLARED, Check, Clause, Options, clause, golden_clause, manual
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.order import sites_of
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation
from conformance.language import parse, tree
from conformance.model.facts import Site
from conformance.model.observation import Call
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
    kinds = {"accepted": "an ill-formed program compiles", "other-error": "the error is about something else"}
    options = _of_own_cases({"compiler": True, "capability": capability})
    declared = Clause(f"manual.{name}", "should", statement, manual(page), refuses, kinds, **options)
    DECLARED[declared.id] = declared


@lru_cache(maxsize=4)
def _parsed(source: str) -> tree.Program:
    return parse(source)


def program_of(run: ModeRun) -> tree.Program:
    return _parsed(run.case.source)


def whole_request(call: Call) -> str:
    """All the text of a model request. No page says where in it a value stands."""
    return "\n".join([call.system, *(text for _, text in call.history), *leaves(call.body)])


def step_of(call: Call, run: ModeRun) -> Site | None:
    """The one step whose ask a request holds. Beside words of the runtime's own, `site_of` never can tell."""
    sites = [site for site in sites_of(call, run.facts) if site.fragments]
    if len(sites) == 1 and all(word in whole_request(call) for word in sites[0].fragments):
        return sites[0]
    return None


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
