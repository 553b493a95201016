"""Holding requests at the spies, so that what has to overlap or to wait is shown and not timed.

The barriers are placed from the reference's trace, so none waits for a request that is never made.
"""

import re
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Final

from conformance.model.case import Case, Script
from conformance.model.values import Json, canonical, leaves
from conformance.prediction.trace import Trace, TracedCall, concurrent

DELAY_MS: Final = 40
MOST_HELD: Final = 3
"""A runtime may have a bounded pool, so long as this many calls overlap."""

_TAG: Final = re.compile(r"(?:ask|tag)[0-9]{3}")


@dataclass(frozen=True)
class Request:
    traced: TracedCall
    tag: str
    """The word by which this request, and no other, is known."""

    def may_overlap(self, other: "Request") -> bool:
        return concurrent(self.traced.lanes, other.traced.lanes)


def _tagged_requests(trace: Trace) -> list[Request]:
    bodies = [canonical(traced.call.body) for traced in trace.calls]
    requests = []
    for traced in trace.calls:
        opening = "".join(leaves(traced.call.body)[:1])
        tag = _TAG.match(opening)
        if tag and sum(tag[0] in body for body in bodies) == 1:
            requests.append(Request(traced, tag[0]))
    return requests


def _hold(case: Case, request: Request, **how: Json) -> Case:
    call = request.traced.call
    script = Script(request.tag, call.name, reply=call.answer, **how)
    if call.kind == "tool":
        return replace(case, tools=(script, *case.tools))
    others = [other for other in case.model if other.when != request.tag]
    return replace(case, model=(script, *others))


def _shared_depth(pair: tuple[Request, Request]) -> int:
    first, second = pair
    return len(set(first.traced.lanes) & set(second.traced.lanes))


def _pair(case: Case, requests: list[Request]) -> Case:
    """The two innermost requests that may overlap wait for each other."""
    pairs = [(first, second) for first, second in combinations(requests, 2) if first.may_overlap(second)]
    if not pairs:
        return case
    first, second = max(pairs, key=_shared_depth)
    case = _hold(case, first, until_call=second.tag)
    return _hold(case, second, until_call=first.tag)


def _all(case: Case, requests: list[Request]) -> Case:
    """One request of each branch waits for the last branch's, and that one for the first's."""
    group: list[Request] = []
    for request in requests:
        if request.traced.lanes and len(group) < MOST_HELD and all(map(request.may_overlap, group)):
            group.append(request)
    if len(group) < 2:
        return case
    for request in group[:-1]:
        case = _hold(case, request, until_call=group[-1].tag)
    return _hold(case, group[-1], until_call=group[0].tag)


def _token(case: Case, requests: list[Request]) -> Case:
    """A request waits until the client has a token from a later branch, or with no `par` from an earlier step."""
    if case.facts.anchors:
        # A runtime may hold tokens back for as long as an anchor could reject them.
        return case
    for first, second in combinations(requests, 2):
        if first.may_overlap(second) != case.facts.has("par"):
            continue
        speaker, waiter = (second, first) if first.may_overlap(second) else (first, second)
        pieces = speaker.traced.script.tokens or (speaker.traced.call.answer,)
        words = pieces[0].split()
        if speaker.traced.call.kind == "model" and words:
            return _hold(case, waiter, until_token=words[0])
    return case


def _delay(case: Case, requests: list[Request]) -> Case:
    """A slow first branch gives a join that does not wait the chance to show."""
    for request in requests:
        if request.traced.lanes:
            return _hold(case, request, delay_ms=DELAY_MS)
    return case


KINDS: Final = {"pair": _pair, "all": _all, "token": _token, "delay": _delay}


def held(case: Case, trace: Trace, kind: str) -> Case:
    """The case with a barrier of this kind, if it makes the requests for one."""
    return KINDS[kind](case, _tagged_requests(trace))
