"""The model's wire: OpenAI's chat completions. The rest of the bench sees requests and replies as data."""

import json
import re
from dataclasses import dataclass, field
from typing import Final

from conformance.delivery import HOLD, JSON, STREAM, Answer, Part, json_answer
from conformance.delivery.answer import Frame, event
from conformance.delivery.frames import DONE, USAGE, chunk, completion, fragments, usage_chunk
from conformance.model.case import Script
from conformance.model.values import Json, leaves, objects

MODELS: Final = ("spy", "llama3.1:8b")
"""What the spy lists. It answers to any name."""

OTHER_FORMATS: Final = {
    "/messages": "Anthropic's Messages format",
    "/responses": "OpenAI's Responses format",
    "/api/chat": "Ollama's native format",
    "/api/generate": "Ollama's native format",
}
"""The ways of calling a model that the spy does not speak, by how their paths end."""


@dataclass(frozen=True)
class Turn:
    role: str
    text: str
    calls_a_tool: bool = False


@dataclass(frozen=True)
class ModelRequest:
    turns: tuple[Turn, ...]
    """The conversation, without the system prompt."""
    system: str = ""
    offered: dict[str, Json] = field(default_factory=dict)
    """The tools on offer, with their schemas."""
    streamed: bool = False
    wants_usage: bool = False
    sampling: dict[str, Json] = field(default_factory=dict)

    @property
    def answers_a_tool_call(self) -> bool:
        return bool(self.turns) and self.turns[-1].role == "tool"


@dataclass(frozen=True)
class ToolCall:
    """The model asks for a tool."""

    name: str
    arguments: Json


def other_format(path: str) -> str:
    """The key of `OTHER_FORMATS` that a request's path is of, if any."""
    return next((ending for ending in OTHER_FORMATS if path.endswith(ending)), "")


def is_completion(method: str, path: str) -> bool:
    """Ollama's other routes, such as `/api/show`, only ask about a model."""
    return method == "POST" and not path.startswith("/api/")


def listing(path: str) -> Answer:
    """The answer to a request that is no model call."""
    _, is_about_models, name = path.partition("/models")
    if not is_about_models:
        return error(404, "the spy model has only /v1/chat/completions and /v1/models")
    if name.strip("/"):
        return json_answer(_model(name.strip("/")))
    return json_answer({"object": "list", "data": [_model(name) for name in MODELS]})


def _model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "axon-conformance"}


def read_request(body: Json) -> ModelRequest:
    if not isinstance(body, dict):
        return ModelRequest((Turn("user", "\n".join(leaves(body))),))
    system = []
    turns = []
    for message in objects(body.get("messages")):
        role = str(message.get("role"))
        if role in ("system", "developer"):
            system.append(_text(message))
        else:
            turns.append(Turn(role, _text(message), calls_a_tool=bool(message.get("tool_calls"))))
    functions = objects([tool.get("function") for tool in objects(body.get("tools"))])
    options = body.get("stream_options")
    return ModelRequest(
        tuple(turns),
        system="\n".join(system),
        offered={str(function.get("name")): function.get("parameters") for function in functions},
        streamed=bool(body.get("stream")),
        wants_usage=isinstance(options, dict) and bool(options.get("include_usage")),
        sampling=_sampling(body),
    )


def _sampling(body: dict[str, Json]) -> dict[str, Json]:
    """By the names that a `context` gives them. OpenAI has two for the limit."""
    limit = body.get("max_completion_tokens", body.get("max_tokens"))
    given = {"temperature": body.get("temperature"), "max_tokens": limit}
    return {name: value for name, value in given.items() if value is not None}


def _text(message: dict[str, Json]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text", "")) for part in objects(content))


def error(status: int, message: str | None) -> Answer:
    # OpenAI's clients wait as long as this header says before they try again, and else half a second.
    return Answer(({"error": {"message": message}},), JSON, status, {"Retry-After-Ms": "1"}, speaker="model")


def reply(request: ModelRequest, script: Script, tool_call: ToolCall | None) -> Answer:
    """What the script says, whole or streamed as the request asks."""
    if script.fail:
        return error(script.fail, script.reply)
    is_cut = script.fault == "cut"
    if request.streamed:
        parts = _stream(request, script, tool_call)
        return Answer(tuple(parts), STREAM, speaker="model", framing="chunks", cut=is_cut)
    return Answer((_whole(script, tool_call),), JSON, speaker="model", cut=is_cut)


def _tool_calls(tool_call: ToolCall) -> Json:
    function = {"name": tool_call.name, "arguments": json.dumps(tool_call.arguments)}
    return [{"index": 0, "id": "call_1", "type": "function", "function": function}]


def _in_three_frames(tool_call: ToolCall) -> list[Frame]:
    """The name, and then each half of the arguments, so that a script can stop inside the call."""
    [call] = _tool_calls(tool_call)
    arguments = call["function"]["arguments"]
    middle = len(arguments) // 2
    return fragments(call, [arguments[:middle], arguments[middle:]])


def _first_half(frame: Frame) -> str:
    text = json.dumps(frame, ensure_ascii=False)
    return text[: len(text) // 2]


def _whole(script: Script, tool_call: ToolCall | None) -> Part:
    choice = {"message": {"role": "assistant", "content": script.reply}, "finish_reason": "stop"}
    if tool_call:
        message = {"role": "assistant", "content": "", "tool_calls": _tool_calls(tool_call)}
        choice = {"message": message, "finish_reason": "tool_calls"}
    whole = completion("chat.completion", [choice], usage=USAGE)
    match script.fault:
        case None:
            return whole
        case "error":
            return {"error": {"message": script.reply}}
        case "stop" | "torn":
            return _first_half(whole)
    return f"<{script.reply}"


def _stream(request: ModelRequest, script: Script, tool_call: ToolCall | None) -> list[Part]:
    if tool_call and script.at is not None:
        said = _in_three_frames(tool_call)
    elif tool_call:
        said = [chunk({"tool_calls": _tool_calls(tool_call)})]
    else:
        tokens = script.tokens or re.findall(r"\s*\S+|\s+", script.reply or "")
        said = [chunk({"content": token}) for token in tokens]
    parts: list[Part] = [chunk({"role": "assistant"})]
    if script.at is not None:
        parts += [*said[: script.at], HOLD]
        said = [] if script.fault else said[script.at :]
    if script.fault in ("error", "garble"):
        # The reply is what the error says, and no answer.
        said = []
    return [*parts, *said, *_ending(request, script, tool_call)]


def _ending(request: ModelRequest, script: Script, tool_call: ToolCall | None) -> list[Part]:
    text = script.reply or ""
    match script.fault:
        case "error":
            return [{"error": {"message": text}}]
        case "garble":
            return [event("<" + " ".join(text.split()))]
        case "torn":
            return ["data: " + _first_half(chunk({"content": "and"}))]
        case "cut" | "stop":
            return []
    usage = [usage_chunk()] if request.wants_usage else []
    return [chunk({}, "tool_calls" if tool_call else "stop"), *usage, DONE]
