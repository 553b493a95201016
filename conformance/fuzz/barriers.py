"""Holding requests at the spies, so that what has to overlap or to wait is shown and not timed.

The barriers are placed from the oracle's trace, so a reduced example never waits for a request that is gone.
"""

from dataclasses import replace
from itertools import combinations
from typing import Final, NamedTuple

from conformance.bench.recording import script_for
from conformance.fuzz.oracle import Lanes, Trace, concurrent
from conformance.model.case import Case, Script
from conformance.model.observation import Call
from conformance.model.values import Json, canonical, leaves

DELAY_MS: Final = 40
MOST_HELD: Final = 4


class Marked(NamedTuple):
    call: Call
    lanes: Lanes
    tag: str
    """The word by which this request, and no other, is known."""


def _marked(trace: Trace) -> list[Marked]:
    texts = [canonical(call.body) for call, _ in trace.calls]
    found = (Marked(call, lanes, "".join(leaves(call.body)[:1])[:6]) for call, lanes in trace.calls)
    tagged = (each for each in found if each.tag[:3] in ("ask", "tag") and each.tag[3:].isdigit())
    return [each for each in tagged if sum(each.tag in text for text in texts) == 1]


def _hold(case: Case, request: Marked, **how: Json) -> Case:
    script = Script(request.tag, request.call.name, reply=request.call.answer, **how)
    if request.call.kind == "tool":
        return replace(case, tools=(script, *case.tools))
    return replace(case, model=(script, *(other for other in case.model if other.when != request.tag)))


def _pair(case: Case, requests: list[Marked]) -> Case:
    """The two innermost requests that may overlap wait for each other."""
    pairs = [pair for pair in combinations(requests, 2) if concurrent(pair[0].lanes, pair[1].lanes)]
    if not pairs:
        return case
    first, second = max(pairs, key=lambda pair: len(set(pair[0].lanes) & set(pair[1].lanes)))
    return _hold(_hold(case, first, until_call=second.tag), second, until_call=first.tag)


def _all(case: Case, requests: list[Marked]) -> Case:
    """One request of each branch waits for the last branch's."""
    group: list[Marked] = []
    for request in requests:
        if request.lanes and len(group) < MOST_HELD and all(concurrent(request.lanes, o.lanes) for o in group):
            group.append(request)
    for request in group if len(group) > 1 else ():
        case = _hold(case, request, until_call=group[0 if request is group[-1] else -1].tag)
    return case


def _token(case: Case, requests: list[Marked]) -> Case:
    """A request waits until the client has a token from a later branch, or with no `par` from an earlier step."""
    # A runtime may hold tokens back for as long as an anchor could reject them.
    for first, second in () if case.facts.anchors else combinations(requests, 2):
        overlap = concurrent(first.lanes, second.lanes)
        speaker, waiter = (second, first) if overlap else (first, second)
        if overlap == case.facts.has("par") and speaker.call.kind == "model":
            pieces = script_for(case, speaker.call).tokens or (speaker.call.answer,)
            if words := pieces[0].split():
                return _hold(case, waiter, until_token=words[0])
    return case


def _delay(case: Case, requests: list[Marked]) -> Case:
    """A slow first branch gives a join that does not wait the chance to show."""
    slow = next((request for request in requests if request.lanes), None)
    return _hold(case, slow, delay_ms=DELAY_MS) if slow else case


KINDS: Final = {"pair": _pair, "all": _all, "token": _token, "delay": _delay}


def held(case: Case, trace: Trace, kind: str) -> Case:
    """The case with a barrier of this kind, if it makes the requests for one."""
    return KINDS[kind](case, _marked(trace)) if kind else case
