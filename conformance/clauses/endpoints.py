"""An endpoint's features. Its transport does not decide what runs, and the rest is what the manual promises."""

import re
from collections.abc import Callable
from typing import Final

from conformance.clauses.applicability import OWN_CASES, Applicability
from conformance.clauses.comparison import agree, clip
from conformance.clauses.declaration import MODE_LAW, clause, manual
from conformance.clauses.likeness import counted, effects
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation, worst
from conformance.clauses.pages.promise import golden_promise, program_of, promised_refusal
from conformance.clauses.par import cut_short
from conformance.clauses.sequels import all_calls
from conformance.language import capabilities, tree
from conformance.language.endpoints import declared_with, setting, timeout_seconds
from conformance.model.endpoint import Endpoint
from conformance.model.observation import Call

PAGE: Final = manual("axonendpoint.md")
SAFE_METHODS: Final = manual("a_safe_method_is_proven_safe.md")
CORS: Final = manual("cors.md")

OWN_ENDPOINTS: Final = Applicability("cases with an endpoint of their own", lambda run: run.case.endpoint is not None)
_NO_EXCHANGE: Final = Blocked("the adapter does not report the reply's status and headers")
_NO_CALL: Final = "no call"
_WHAT_RAN: Final = ("outcome", "tools", "prompts")


def _endpoint(run: ModeRun) -> Endpoint:
    assert run.case.endpoint is not None
    return run.case.endpoint


def _declaration(run: ModeRun) -> tree.Endpoint:
    return declared_with(_endpoint(run).fields)


def _has_timeout(run: ModeRun) -> bool:
    return timeout_seconds(_declaration(run)) is not None


def _first_overlong_call(run: ModeRun) -> Call | None:
    """The first call that the spies held for longer than the endpoint's whole `timeout:`."""
    seconds = timeout_seconds(_declaration(run))
    if seconds is None:
        return None
    return next((call for call in run.calls if call.ended - call.started > seconds * 1000), None)


def _calls_past_the_timeout(run: ModeRun) -> str:
    overlong = _first_overlong_call(run)
    if overlong is None:
        return _NO_CALL
    later = [call for call in run.calls if call.started > overlong.ended]
    return counted(effects(later)) or _NO_CALL


def _calls_of_history(run: ModeRun) -> str:
    if not run.history:
        return _NO_CALL
    return counted(effects(all_calls(run.history))) or _NO_CALL


def _record(run: ModeRun) -> str:
    return "a record" if run.reply.http and run.reply.http.recorded else "no record"


def _alike(run: ModeRun, seen: Callable[[ModeRun], str], kind: str) -> Outcome:
    for peer in run.peers:
        if seen(peer) != seen(run):
            return Violation(kind, expected=seen(peer), actual=seen(run))
    return HELD if run.peers else NOT_APPLICABLE


@clause(
    "mode.endpoint",
    "must",
    MODE_LAW.with_page("axonendpoint.md"),
    kinds={
        "stops-differently": "the transport decides whether a flow goes on past its endpoint's `timeout:`",
        "repeats-differently": "the transport decides whether a request that is sent again runs again",
    },
    applies=OWN_ENDPOINTS,
    pins=("tools", "prompts", "rows"),
    compares_modes=True,
    arbitrates=True,
    plain=True,
    edition=2,
    capability=capabilities.ENDPOINT,
)
def same_run(run: ModeRun) -> Outcome:
    """An endpoint's transport does not decide whether its flow runs, how far, how often, or with which arguments."""
    if cut_short(run):
        return NOT_APPLICABLE
    if _has_timeout(run):
        # How much is done before the time is up depends on the machine.
        return _alike(run, _calls_past_the_timeout, "stops-differently")
    outcomes = [agree(run, aspect) for aspect in ("tools", "turns", "rows")]
    if run.history and all(peer.history for peer in run.peers) and not run.case.holds_runs:
        outcomes.append(_alike(run, _calls_of_history, "repeats-differently"))
    return worst(*outcomes)


@clause(
    "manual.endpoint_alike",
    "should",
    PAGE,
    kinds={
        "ends-differently": "a request fails in one transport and succeeds in another",
        "recorded-differently": "a request is kept for replay in one transport and not in another",
    },
    applies=OWN_ENDPOINTS,
    compares_modes=True,
    edition=2,
    capability=capabilities.ENDPOINT,
)
def same_answer(run: ModeRun) -> Outcome:
    """A request succeeds in every transport or in none, and is kept for replay in all or in none."""
    if _has_timeout(run):
        # Whether the time is up before the flow ends depends on the machine.
        return NOT_APPLICABLE
    ending = _alike(run, lambda each: each.reply.outcome, "ends-differently")
    return worst(ending, _alike(run, _record, "recorded-differently"))


golden_promise(
    "endpoint_method",
    "axonendpoint.md",
    "A route runs its flow for the method that it declares, and for no other.",
    pins=_WHAT_RAN,
    capability=capabilities.ENDPOINT,
)
golden_promise(
    "endpoint_binding",
    "axonendpoint.md",
    "A segment of the path, a field of the query and a field of the body each bind the parameter of their name.",
    pins=_WHAT_RAN,
    capability=capabilities.ENDPOINT,
)
golden_promise(
    "endpoint_body",
    "axonendpoint.md",
    "A flow runs for a body that fits the endpoint's `body:` type, and for no other.",
    pins=_WHAT_RAN,
    capability=capabilities.ENDPOINT,
)
golden_promise(
    "endpoint_query",
    "axonendpoint.md",
    "No flow runs for a request that lacks a required field of `query:`, or has one of another type.",
    pins=_WHAT_RAN,
    capability=capabilities.ENDPOINT,
)
golden_promise(
    "endpoint_requires",
    "axonendpoint.md",
    "A flow runs only for a caller whose token has every capability that the endpoint `requires:`.",
    pins=_WHAT_RAN,
    capability=capabilities.ENDPOINT,
)


@clause(
    "manual.endpoint_timeout",
    "should",
    PAGE,
    kinds={"outlasts-timeout": "a request that has outlasted its `timeout:` goes on"},
    applies=OWN_ENDPOINTS,
    edition=2,
    capability=capabilities.ENDPOINT,
)
def timeout(run: ModeRun) -> Outcome:
    """A request makes no further call once it has outlasted the endpoint's `timeout:`."""
    if not _has_timeout(run):
        return NOT_APPLICABLE
    if _first_overlong_call(run) is None:
        # A runtime that gives up in mid-call ends that call early.
        return NOT_APPLICABLE if run.completed else HELD
    later = _calls_past_the_timeout(run)
    if later == _NO_CALL:
        return HELD
    return Violation("outlasts-timeout", expected=_NO_CALL, actual=later)


@clause(
    "manual.endpoint_replay",
    "should",
    PAGE,
    kinds={"wrongly-recorded": "a request is kept for replay, or is not, against the endpoint's `replay:`"},
    applies=OWN_CASES,
    edition=2,
    capability=capabilities.REPLAY,
)
def replay(run: ModeRun) -> Outcome:
    """A request that succeeds is kept for replay as `replay:` says: by default for POST and PUT, and for no other."""
    if run.reply.http is None or run.reply.http.recorded is None:
        return Blocked("the record was not asked for, which takes `then_replay` and an adapter that heeds it")
    if not run.completed:
        return Blocked("the request failed", clip(run.reply.diagnostic))
    declared = setting(_declaration(run), "replay")
    is_due = declared == "true" if declared else _endpoint(run).method in ("POST", "PUT")
    if run.reply.http.recorded == is_due:
        return HELD
    return Violation("wrongly-recorded", expected="a record" if is_due else "no record", actual=_record(run))


@clause(
    "manual.query_media_type",
    "should",
    SAFE_METHODS,
    kinds={
        "wrong-status": "a QUERY with no content type, or an unknown one, is not refused as that",
        "types-unlisted": "the refusal does not list the accepted types in `Accept-Query`",
    },
    applies=OWN_CASES,
    edition=2,
    capability=capabilities.ENDPOINT,
)
def media_type(run: ModeRun) -> Outcome:
    """A QUERY with no content type gets 400. One with an unknown type gets 415, and `Accept-Query`."""
    if run.reply.http is None:
        return _NO_EXCHANGE
    due = 415 if _endpoint(run).header("content-type") else 400
    if run.reply.http.status != due:
        return Violation("wrong-status", expected=f"HTTP {due}", actual=f"HTTP {run.reply.http.status}")
    if due == 415 and not run.reply.http.headers.get("accept-query"):
        return Violation("types-unlisted", expected="Accept-Query", actual="no such header")
    return HELD


def _allows(policy: tree.Cors, origin: str) -> bool:
    """A `*` stands for any origin, or after the scheme for one label of the host."""
    patterns = [re.escape(allowed).replace(r"\*", r"[^./]+") for allowed in policy.allow_origins]
    return "*" in policy.allow_origins or any(re.fullmatch(pattern, origin) for pattern in patterns)


def _origins_let_in(policy: tree.Cors | None, origin: str) -> tuple[str, ...]:
    """The values of `Access-Control-Allow-Origin` that keep the policy. Empty stands for no such header."""
    if policy is None:
        return ("",)
    if not _allows(policy, origin):
        # To name another origin shuts this one out as well.
        others = [other for other in policy.allow_origins if "*" not in other]
        return ("", *others)
    return (origin, "*") if "*" in policy.allow_origins else (origin,)


@clause(
    "manual.cors",
    "should",
    CORS,
    kinds={
        "origin-let-in": "a page of an origin that no policy allows may read the reply",
        "origin-shut-out": "a page of an origin that the policy allows may not read the reply",
    },
    applies=OWN_CASES,
    edition=2,
    capability="cors",
)
def cors(run: ModeRun) -> Outcome:
    """A reply and its preflight let in the origins of the endpoint's `cors:` policy and no others; with none, none."""
    if run.reply.http is None:
        return _NO_EXCHANGE
    origin = _endpoint(run).header("origin") or ""
    policy = program_of(run).find(tree.Cors, _declaration(run).cors or "")
    legal = _origins_let_in(policy, origin)
    for headers in (run.reply.http.headers, run.reply.http.preflight or {}):
        sent = headers.get("access-control-allow-origin", "")
        if sent not in legal:
            kind = "origin-let-in" if sent == "*" or not legal[0] else "origin-shut-out"
            return Violation(kind, expected=legal[0] or "no such header", actual=clip(sent) or "no such header")
    return HELD


promised_refusal(
    "query_is_safe",
    "a_safe_method_is_proven_safe.md",
    "A QUERY endpoint does not compile if its flow reaches a write, at any depth.",
    accepted="a QUERY endpoint whose flow writes compiles",
    capability=capabilities.ENDPOINT,
)
promised_refusal(
    "endpoint_guarded",
    "every_boundary_is_guarded.md",
    "An endpoint compiles only with one of `requires:`, `shield:`, `compliance:` and `public: true`.",
    accepted="an endpoint with no guard compiles",
    capability=capabilities.ENDPOINT,
)
promised_refusal(
    "cors_credentials",
    "cors.md",
    "A policy that allows credentials does not compile if it allows every origin.",
    accepted="a policy that gives credentials to every origin compiles",
    capability="cors",
)
