"""What each spy makes of a request: the call that it records, and the answer that it gives."""

import re
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from conformance.bench import mcp_wire, model_wire
from conformance.bench.asks import find_ask
from conformance.bench.model_wire import ModelRequest, ToolCall
from conformance.bench.recording import Recording
from conformance.bench.spy_server import Request, Response
from conformance.clauses.comparison import names
from conformance.clauses.order import site_of
from conformance.delivery import NDJSON, STREAM, Answer, delivered
from conformance.delivery.frames import characters
from conformance.model.case import Script
from conformance.model.editions import FIRST_EDITION
from conformance.model.facts import Facts
from conformance.model.observation import Call
from conformance.model.stretch import shrunk, stretched


def _unrecorded(answer: Answer) -> Response:
    return Response(delivered(answer, ()))


def _recorded(answer: Answer, call: Call, script: Script, http: Request, recording: Recording) -> Response:
    """Log the call, and give its answer in the case's deliveries."""
    deliveries = recording.case.delivery
    if recording.edition == FIRST_EDITION:
        # Its spies did not stream, and an edition does not change.
        deliveries = ("one-write", "content-length")
    answer = delivered(replace(answer, accepted=http.accepted), deliveries)
    shown = tuple(name for name in answer.deliveries if name in recording.case.delivery)
    place = recording.arrived(replace(call, delivery=shown), script)
    return Response(answer, partial(recording.hold, place, script))


def answer_model(http: Request, recording: Recording) -> Response:
    if http.method == "POST" and (other_format := model_wire.other_format(http.path)):
        refusal = model_wire.error(404, "the spy model speaks only OpenAI's chat completions")
        return _recorded(refusal, Call("model", other_format, body="", failed=True), Script(), http, recording)
    if not model_wire.is_completion(http.method, http.path):
        return _unrecorded(model_wire.listing(http.path))
    stretch = recording.case.stretch
    request = model_wire.read_request(shrunk(http.body, stretch))
    call = _model_call(request, recording)
    script = recording.script_for(call)
    if script.at and not request.streamed:
        # An answer that is asked for whole has no first token to wait for.
        script = replace(script, until_token=None)
    call = replace(call, answer=script.reply or "", failed=script.fails)
    tool_call = None
    # The model asks for a tool that is on offer, and only until it has been given the result.
    if script.call is not None and request.offered and not request.answers_a_tool_call:
        tool_call = ToolCall(_tool_to_ask_for(call, recording.case.facts), stretched(script.call, stretch))
        call = replace(call, answer="", asked=script.call)
    spoken = _paced(stretched(script, stretch), recording)
    return _recorded(model_wire.reply(request, spoken, tool_call), call, script, http, recording)


def _paced(script: Script, recording: Recording) -> Script:
    """The script with the tokens and the pause that a run needs if it is to be held at the gate."""
    if script.at is not None or script.fails or script.holds:
        return script
    # The runs alone get the same tokens, or a fault in joining tokens would be blamed on the other requests.
    is_compared_with_held_runs = recording.case.holds_runs and not recording.case.stretch
    if recording.gate_is_shut or is_compared_with_held_runs:
        # A runtime learns that its client has left only by writing to it, so many tokens are still to come.
        script = replace(script, tokens=script.tokens or tuple(characters(script.reply or "")))
    # At the gate a run waits in mid-answer, where the most is under way.
    return replace(script, at=1) if recording.gate_is_shut else script


def _model_call(request: ModelRequest, recording: Recording) -> Call:
    facts = recording.case.facts
    ask = find_ask(request, facts, recording.model_calls())
    history = tuple((turn.role, turn.text) for number, turn in enumerate(request.turns) if number != ask.turn)
    shown = [marker for marker in facts.markers if names(request.system, marker)]
    is_kept_whole = recording.case.system_prompts
    return Call(
        "model",
        body=ask.text,
        surroundings=ask.surroundings,
        history=history,
        system=request.system if is_kept_whole or recording.case.expect else "",
        sampling=request.sampling if is_kept_whole else {},
        markers=tuple(shown),
        offered=request.offered,
    )


def _tool_to_ask_for(call: Call, facts: Facts) -> str:
    """The step's own tool, since a runtime may offer every declared one."""
    site = site_of(call, facts)
    if site and site.applies in facts.tools:
        for name in (site.applies, facts.tools[site.applies].slug):
            if name in call.offered:
                return name
    return next(iter(call.offered))


def answer_tool(http: Request, recording: Recording) -> Response:
    if http.method in ("GET", "HEAD", "OPTIONS", "DELETE"):
        # This is how an MCP server says that it has no stream to open and no session to end.
        return _unrecorded(Answer((), status=405, headers={"Allow": "POST"}))
    slug = unquote(http.target).strip("/")
    body = shrunk(http.body, recording.case.stretch)
    rpc = mcp_wire.read_rpc(body)
    if rpc and not mcp_wire.is_call(rpc):
        return _unrecorded(mcp_wire.answer_other(rpc, slug, recording.case.facts))
    call = Call("tool", slug, mcp_wire.arguments_of(rpc) if rpc else body, rpc=rpc)
    script = recording.script_for(call)
    answer = tool_answer(stretched(script, recording.case.stretch), rpc)
    return _recorded(answer, replace(call, answer=script.reply or "", failed=script.fails), script, http, recording)


def tool_answer(script: Script, rpc: mcp_wire.Rpc | None) -> Answer:
    text = (script.reply or "",)
    if script.fail:
        return Answer(text, status=script.fail)
    if rpc:
        return mcp_wire.answer_call(rpc, script)
    if script.stream:
        return _in_chunks(script)
    if script.fault == "cut":
        return Answer(text, cut=True)
    # A plain tool's answer has no framing to spoil.
    return Answer(text, status=500 if script.fault else 200)


def _in_chunks(script: Script) -> Answer:
    chunks = (script.reply or "",) if script.tokens is None else script.tokens
    is_cut = script.fault == "cut"
    if script.stream == "ndjson":
        return Answer(tuple(f"{chunk}\n" for chunk in chunks), NDJSON, framing="chunks", cut=is_cut)
    return Answer(tuple(map(_event_of_lines, chunks)), STREAM, framing="chunks", cut=is_cut)


def _event_of_lines(chunk: str) -> str:
    lines = re.split(r"\r\n|\r|\n", chunk)
    return "".join(f"data: {line}\n" for line in lines) + "\n"


def answer_trap(http: Request, recording: Recording) -> Response:
    """A request for any other host is refused, and counts as a call to some other model."""
    host = http.target.split("/")[2] if "://" in http.target else http.target
    refusal = Answer(("axon-conformance lets a runtime reach only its spies",), status=403)
    return _recorded(refusal, Call("model", host, body="", failed=True), Script(), http, recording)
