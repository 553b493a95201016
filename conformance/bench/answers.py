"""What each spy makes of a request: the call that it records, and the answer that it gives."""

from dataclasses import replace
from urllib.parse import unquote

from conformance.bench import mcp_wire, model_wire
from conformance.bench.asks import find_ask
from conformance.bench.messages import Answer, Request
from conformance.bench.model_wire import ModelRequest, ToolCall
from conformance.bench.recording import Recording
from conformance.clauses.comparison import names
from conformance.clauses.order import site_of
from conformance.model.case import Script
from conformance.model.facts import Facts
from conformance.model.observation import Call
from conformance.model.scripts import script_for


def answer_model(http: Request, recording: Recording) -> Answer:
    if http.method == "POST" and (other_format := model_wire.other_format(http.path)):
        recording.serve(Call("model", other_format, body="", failed=True), Script())
        return model_wire.error(404, "the spy model speaks only OpenAI's chat completions")
    if not model_wire.is_completion(http.method, http.path):
        return model_wire.listing(http.path)
    request = model_wire.read_request(http.body)
    call = _model_call(request, recording)
    script = script_for(recording.case, call)
    call = replace(call, answer=script.reply or "", failed=script.fails)
    tool_call = None
    # The model asks for a tool that is on offer, and only until it has been given the result.
    if script.call is not None and request.offered and not request.answers_a_tool_call:
        tool_call = ToolCall(_tool_to_ask_for(call, recording.case.facts), script.call)
        call = replace(call, answer="", asked=script.call)
    recording.serve(call, script)
    return model_wire.reply(request, script, tool_call)


def _model_call(request: ModelRequest, recording: Recording) -> Call:
    facts = recording.case.facts
    ask = find_ask(request, facts, recording.model_calls())
    history = tuple((turn.role, turn.text) for number, turn in enumerate(request.turns) if number != ask.turn)
    shown = []
    for markers in (*facts.personas.values(), *facts.anchors.values()):
        shown += [marker for marker in markers if marker not in shown and names(request.system, marker)]
    return Call(
        "model",
        body=ask.text,
        surroundings=ask.surroundings,
        history=history,
        system=request.system if recording.case.system_prompts or recording.case.expect else "",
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


def answer_tool(http: Request, recording: Recording) -> Answer:
    if http.method in ("GET", "HEAD", "OPTIONS", "DELETE"):
        # This is how an MCP server says that it has no stream to open and no session to end.
        return Answer("", status=405, headers={"Allow": "POST"})
    slug = unquote(http.target).strip("/")
    body = http.body
    rpc = mcp_wire.read_rpc(body)
    if rpc and not mcp_wire.is_call(rpc):
        return mcp_wire.answer_other(rpc, slug, recording.case.facts)
    call = Call("tool", slug, mcp_wire.arguments_of(rpc) if rpc else body, rpc=rpc)
    script = script_for(recording.case, call)
    text = script.reply or ""
    recording.serve(replace(call, answer=text, failed=script.fails), script)
    if script.fail:
        return Answer(text, status=script.fail)
    if rpc:
        return mcp_wire.answer_call(rpc, script)
    if script.fault == "cut":
        return Answer(text, cut=True)
    # A plain tool's answer has no framing to spoil.
    return Answer(text, status=500 if script.fault else 200)


def answer_trap(http: Request, recording: Recording) -> Answer:
    """A request for any other host is refused, and counts as a call to some other model."""
    host = http.target.split("/")[2] if "://" in http.target else http.target
    recording.serve(Call("model", host, body="", failed=True), Script())
    return Answer("axon-conformance lets a runtime reach only its spies", status=403)
