"""Looking for a planted word in model requests that a runtime words itself."""

import re
from collections.abc import Iterable
from typing import Final

from conformance.clauses.mode_run import ModeRun
from conformance.clauses.order import sites_of
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation
from conformance.model.facts import Site
from conformance.model.observation import Call
from conformance.model.values import leaves

SYSTEM_PROMPTS_UNRECORDED: Final = Blocked("the case does not set system_prompts = true")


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


def not_shown(what: str) -> dict[str, str]:
    """The kind of fault that `shown_to_the_model` finds."""
    return {"not-shown": f"the model is never shown {what}"}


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
