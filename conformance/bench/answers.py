"""What the spy model and the spy tools make of a request, and the bytes that they answer with."""

import json
import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

from conformance.bench.recording import Recording
from conformance.clauses.comparison import names
from conformance.model.case import Script
from conformance.model.observation import Call
from conformance.model.scripts import script_for
from conformance.model.values import Json, leaves, loads, objects

JSON, STREAM = "application/json", "text/event-stream"


@dataclass(frozen=True)
class Answer:
    body: str
    content_type: str = "text/plain; charset=utf-8"
    status: int = 200
    cut: bool = False
    """Promise more than `body`, then drop the connection."""


def _decoded(data: bytes) -> Json:
    try:
        return loads(data)
    except ValueError:
        return data.decode("utf-8", "backslashreplace")


def _content(message: dict[str, Json]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(str(part.get("text", "")) for part in objects(content))


def _model_call(request: dict[str, Json], recording: Recording) -> Call:
    turns = [(str(message.get("role")), _content(message)) for message in objects(request.get("messages"))]
    system = "\n".join(text for role, text in turns if role in ("system", "developer"))
    history = [turn for turn in turns if turn[0] not in ("system", "developer")]
    asked = max((index for index, (role, _) in enumerate(history) if role == "user"), default=None)
    prompt = "" if asked is None else history.pop(asked)[1]
    facts = recording.case.facts
    planted = dict.fromkeys(m for marks in (*facts.personas.values(), *facts.anchors.values()) for m in marks)
    functions = objects([tool.get("function") for tool in objects(request.get("tools"))])
    return Call(
        "model",
        body=prompt,
        history=tuple(history),
        markers=tuple(marker for marker in planted if names(system, marker)),
        offered={str(function.get("name")): function.get("parameters") for function in functions},
    )


def answer_model(path: str, data: bytes, recording: Recording) -> Answer:
    request = _decoded(data)
    request = request if isinstance(request, dict) else {"messages": [{"role": "user", "content": leaves(request)[:1]}]}
    call = _model_call(request, recording)
    script = script_for(recording.case, call)
    # The model asks for a tool that is on offer, and only until it has been given the result.
    asks = script.call is not None and call.offered and not (call.history and call.history[-1][0] == "tool")
    said = "" if asks else script.reply or ""
    recording.serve(replace(call, answer=said, asked=script.call if asks else None, failed=script.fails), script)
    if script.fail:
        return Answer(json.dumps({"error": {"message": script.reply}}, ensure_ascii=False), JSON, script.fail)
    wanted = None
    if asks:
        function = {"name": next(iter(call.offered)), "arguments": json.dumps(script.call)}
        wanted = [{"index": 0, "id": "call_1", "type": "function", "function": function}]
    return _streamed(script, wanted) if request.get("stream") else _plain(script, wanted)


def _completion(kind: str, choice: dict[str, Json]) -> str:
    body = {"id": "spy", "object": kind, "created": 0, "model": "spy", "choices": [{"index": 0, **choice}]}
    if kind == "chat.completion":
        body["usage"] = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return json.dumps(body, ensure_ascii=False)


def _plain(script: Script, wanted: Json) -> Answer:
    message = {
        "role": "assistant",
        "content": "" if wanted else script.reply,
        **({"tool_calls": wanted} if wanted else {}),
    }
    body = _completion("chat.completion", {"message": message, "finish_reason": "tool_calls" if wanted else "stop"})
    if script.fault == "error":
        body = json.dumps({"error": {"message": script.reply}})
    elif script.fault:
        body = f"<{script.reply}"
    return Answer(body, JSON, cut=script.fault == "cut")


def _streamed(script: Script, wanted: Json) -> Answer:
    def chunk(delta: Json, finish: str | None = None) -> str:
        return _completion("chat.completion.chunk", {"delta": delta, "finish_reason": finish})

    tokens = script.tokens or re.findall(r"\s*\S+|\s+", script.reply or "")
    frames = [chunk({"role": "assistant"})]
    if script.fault == "error":
        frames.append(json.dumps({"error": {"message": script.reply}}))
    elif script.fault == "garble":
        frames.append("<" + " ".join((script.reply or "").split()))
    else:
        frames += [chunk({"tool_calls": wanted})] if wanted else [chunk({"content": token}) for token in tokens]
        if not script.fault:
            frames += [chunk({}, "tool_calls" if wanted else "stop"), "[DONE]"]
    return Answer("".join(f"data: {frame}\n\n" for frame in frames), STREAM, cut=script.fault == "cut")


def answer_tool(path: str, data: bytes, recording: Recording) -> Answer:
    body = _decoded(data)
    rpc = body if isinstance(body, dict) and body.get("jsonrpc") == "2.0" and "method" in body else None
    if rpc:
        if rpc["method"] in ("initialize", "ping", "tools/list") or str(rpc["method"]).startswith("notifications/"):
            return _handshake(rpc)
        body = rpc.get("params")
        if isinstance(body, dict) and "name" in body and "arguments" in body:
            body = body["arguments"]
    call = Call("tool", unquote(path).strip("/"), body, rpc=rpc)
    script = script_for(recording.case, call)
    reply = script.reply or ""
    recording.serve(replace(call, answer=reply, failed=script.fails), script)
    if script.fail or (script.fault and not rpc):
        return Answer(reply, status=script.fail or (200 if script.fault == "cut" else 500), cut=script.fault == "cut")
    if not rpc:
        return Answer(reply)
    if script.fault in ("cut", "garble"):
        return Answer(f"<{reply}", JSON, cut=script.fault == "cut")
    if script.fault:
        return _rpc(rpc, error={"code": -32000, "message": reply})
    return _rpc(rpc, result={"content": [{"type": "text", "text": reply}]})


def _rpc(request: dict[str, Json], **outcome: Json) -> Answer:
    return Answer(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **outcome}), JSON)


def _handshake(request: dict[str, Json]) -> Answer:
    """An MCP client may greet the server first. That is no tool call."""
    if "id" not in request:
        return Answer("", status=202)
    params = request.get("params")
    version = params.get("protocolVersion") if isinstance(params, dict) else None
    greeting: Json = {
        "protocolVersion": version,
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "spy", "version": "1"},
    }
    return _rpc(request, result={"initialize": greeting, "tools/list": {"tools": []}}.get(request["method"], {}))


def answer_trap(path: str, data: bytes, recording: Recording) -> Answer:
    """A request for any other host is refused, and counts as a call to some other model."""
    host = path.split("/")[2] if "://" in path else path
    recording.serve(Call("model", host, body="", failed=True), Script())
    return Answer("axon-conformance lets a runtime reach only its spies", status=403)
