"""Deliveries of the model's stream that differ in its frames: OpenAI's chunks, as providers really send them."""

from collections.abc import Callable
from typing import Final

from conformance.delivery.answer import Answer, Frame, Part, event
from conformance.delivery.declaration import delivery
from conformance.model.values import Json

USAGE: Final = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
DONE: Final = event("[DONE]")
MOST_SPLIT: Final = 60
"""A longer text goes on in one piece after this many."""

OPENAI: Final = "OpenAI's API reference"


def completion(kind: str, choices: list[Frame], **more: Json) -> Frame:
    numbered = [{"index": 0, **choice} for choice in choices]
    return {"id": "spy", "object": kind, "created": 0, "model": "spy", "choices": numbered, **more}


def chunk(delta: Json, finish_reason: str | None = None) -> Frame:
    return completion("chat.completion.chunk", [{"delta": delta, "finish_reason": finish_reason}])


def usage_chunk() -> Frame:
    return completion("chat.completion.chunk", [], usage=USAGE)


def _choice(part: Part) -> Frame:
    """The one choice of a chunk that has a delta. Empty for any other part."""
    match part:
        case {"choices": [{"delta": _} as choice]}:
            return dict(choice)
    return {}


def _delta(part: Part) -> Frame:
    return dict(_choice(part).get("delta", {}))


def _is_last(part: Part) -> bool:
    return bool(_choice(part).get("finish_reason"))


def _with_choice(frame: Frame, **fields: Json) -> Frame:
    return {**frame, "choices": [{**_choice(frame), **fields}]}


def _each_chunk(answer: Answer, change: Callable[[Frame], list[Frame]]) -> Answer:
    return answer.with_each(dict, lambda frame: change(frame) if _choice(frame) else [frame])


def _each_delta(answer: Answer, change: Callable[[Frame], Frame]) -> Answer:
    return _each_chunk(answer, lambda frame: [_with_choice(frame, delta=change(_delta(frame)))])


def _joined(answer: Answer, join: Callable[[Part, Part], Frame | None]) -> Answer:
    """The answer with each two neighbours made one, where `join` gives a frame for them."""
    parts: list[Part] = []
    for part in answer.parts:
        if parts and (both := join(parts[-1], part)):
            parts[-1] = both
        else:
            parts.append(part)
    return answer.with_parts(parts)


def characters(text: str) -> list[str]:
    return [piece for piece in (*text[:MOST_SPLIT], text[MOST_SPLIT:]) if piece]


def fragments(call: Frame, pieces: list[str]) -> list[Frame]:
    """A tool call as one frame with its id and name, and one for each piece of its arguments."""
    opening = {**call, "function": {**call["function"], "arguments": ""}}
    later = [{"index": call["index"], "function": {"arguments": piece}} for piece in pieces]
    return [chunk({"tool_calls": [fragment]}) for fragment in (opening, *later)]


def _each_call(answer: Answer, change: Callable[[Frame], Frame]) -> Answer:
    """The answer with each tool call, or each fragment of one, changed."""

    def changed(delta: Frame) -> Frame:
        if "tool_calls" not in delta:
            return delta
        return {**delta, "tool_calls": [change(call) for call in delta["tool_calls"]]}

    return _each_delta(answer, changed)


@delivery("frames", OPENAI, "model")
def one_token(answer: Answer) -> Answer:
    """The whole text comes in one frame."""

    def join(first: Part, second: Part) -> Frame | None:
        if "content" in _delta(first) and "content" in _delta(second):
            return chunk({"content": _delta(first)["content"] + _delta(second)["content"]})
        return None

    return _joined(answer, join)


@delivery("frames", OPENAI, "model")
def character_tokens(answer: Answer) -> Answer:
    """Each character comes in a frame of its own, a space too."""

    def split(frame: Frame) -> list[Frame]:
        return [chunk({"content": piece}) for piece in characters(_delta(frame).get("content", ""))] or [frame]

    return _each_chunk(answer, split)


@delivery("frames", OPENAI, "model")
def split_arguments(answer: Answer) -> Answer:
    """A tool call's id and name come first, and then its arguments, a character to a frame."""

    def split(frame: Frame) -> list[Frame]:
        match _delta(frame):
            case {"tool_calls": [{"id": _, "function": {"arguments": arguments}} as call]}:
                return fragments(call, characters(arguments))
        return [frame]

    return _each_chunk(answer, split)


@delivery("frames", "MiniMax on NVIDIA NIM", "model", rare=True)
def name_each_fragment(answer: Answer) -> Answer:
    """A tool call comes in fragments, and each of them repeats the tool's name."""
    names: dict[int, str] = {}

    def named(call: Frame) -> Frame:
        name = names.setdefault(call["index"], call["function"].get("name"))
        return {**call, "function": {**call["function"], "name": name}}

    return _each_call(split_arguments(answer), named)


@delivery("frames", "DashScope, Volcengine Ark", "model", rare=True)
def empty_name_fragments(answer: Answer) -> Answer:
    """A tool call comes in fragments, and all but the first have an empty id and an empty name."""

    def blanked(call: Frame) -> Frame:
        return call if "id" in call else {**call, "id": "", "function": {**call["function"], "name": ""}}

    return _each_call(split_arguments(answer), blanked)


@delivery("frames", "gateways to Anthropic's models", "model", rare=True)
def call_index_one(answer: Answer) -> Answer:
    """The only tool call has the `index` 1."""
    return _each_call(answer, lambda call: {**call, "index": 1})


@delivery("frames", "Gemini", "model", rare=True)
def no_call_index(answer: Answer) -> Answer:
    """A tool call has no `index`."""
    return _each_call(answer, lambda call: {key: value for key, value in call.items() if key != "index"})


@delivery("frames", "vLLM, Gemini", "model")
def role_with_text(answer: Answer) -> Answer:
    """The first frame holds the role and the first token together."""

    def join(first: Part, second: Part) -> Frame | None:
        if _delta(first).keys() == {"role"} and _delta(second):
            return chunk({**_delta(first), **_delta(second)})
        return None

    return _joined(answer, join)


@delivery("frames", "vLLM, Mistral, Gemini", "model")
def text_with_finish(answer: Answer) -> Answer:
    """The last token and the `finish_reason` come in one frame."""

    def join(first: Part, second: Part) -> Frame | None:
        if _delta(first) and _is_last(second):
            return chunk(_delta(first), _choice(second)["finish_reason"])
        return None

    return _joined(answer, join)


@delivery("frames", OPENAI, "model")
def empty_deltas(answer: Answer) -> Answer:
    """Between the tokens come frames with an empty text, and with an empty delta."""

    def padded(frame: Frame) -> list[Frame]:
        return [frame] if _is_last(frame) else [frame, chunk({"content": ""}), chunk({})]

    return _each_chunk(answer, padded)


@delivery("frames", "Ollama, OpenRouter", "model")
def role_each_frame(answer: Answer) -> Answer:
    """Every frame repeats the role."""
    return _each_delta(answer, lambda delta: {"role": "assistant", **delta})


@delivery("frames", "several gateways", "model")
def empty_tool_calls(answer: Answer) -> Answer:
    """A frame of text also holds `"tool_calls": []`."""
    return _each_delta(answer, lambda delta: {"tool_calls": [], **delta})


@delivery("frames", OPENAI, "model")
def null_fields(answer: Answer) -> Answer:
    """What a frame does not have is there as `null`: the content, the refusal, the usage."""
    answer = _each_delta(answer, lambda delta: {"content": None, "refusal": None, **delta})
    return _each_chunk(answer, lambda frame: [{"usage": None, **_with_choice(frame, logprobs=None)}])


@delivery("frames", OPENAI, "model")
def unknown_fields(answer: Answer) -> Answer:
    """Frames hold fields that are newer than the client."""

    def extended(frame: Frame) -> list[Frame]:
        frame = _with_choice(frame, content_filter_results={"hate": {"filtered": False}})
        return [{**frame, "obfuscation": "Zq1", "service_tier": "default", "system_fingerprint": "fp_spy"}]

    return _each_chunk(answer, extended)


@delivery("frames", "vLLM, Perplexity", "model")
def usage_each_frame(answer: Answer) -> Answer:
    """Every frame holds the usage so far."""
    return _each_chunk(answer, lambda frame: [{**frame, "usage": USAGE}])


@delivery("frames", OPENAI, "model")
def usage_frame(answer: Answer) -> Answer:
    """A last frame has the usage and `"choices": []`, whether or not it was asked for."""
    if usage_chunk() in answer.parts:
        return answer
    return _each_chunk(answer, lambda frame: [frame, usage_chunk()] if _is_last(frame) else [frame])


@delivery("frames", "Azure OpenAI", "model")
def filter_frame(answer: Answer) -> Answer:
    """A first frame has the content filter's results, `"choices": []` and an empty id."""
    if not answer.streams:
        return answer
    results = [{"prompt_index": 0, "content_filter_results": {}}]
    first = {"id": "", "object": "", "created": 0, "model": "", "choices": [], "prompt_filter_results": results}
    return answer.with_parts([first, *answer.parts])


@delivery("frames", "Azure OpenAI's asynchronous filter", "model", rare=True)
def choice_without_delta(answer: Answer) -> Answer:
    """After the last token comes a choice that has no delta."""
    note = completion("chat.completion.chunk", [{"finish_reason": None, "content_filter_results": {}}])
    return _each_chunk(answer, lambda frame: [frame, note] if _is_last(frame) else [frame])


@delivery("frames", "DeepSeek, vLLM", "model", rare=True)
def reasoning(answer: Answer) -> Answer:
    """Before its answer the model thinks aloud, in `reasoning_content`."""
    thought = chunk({"content": None, "reasoning_content": "let me think"})
    first = next((part for part in answer.parts if _choice(part)), None)
    return _each_chunk(answer, lambda frame: [thought, frame] if frame is first else [frame])


@delivery("frames", "several gateways", "model", rare=True)
def empty_finish_reason(answer: Answer) -> Answer:
    """Until the end, `finish_reason` is an empty text in the place of `null`."""
    return _each_chunk(answer, lambda frame: [frame if _is_last(frame) else _with_choice(frame, finish_reason="")])


@delivery("frames", "Gemini, older Ollama", "model", rare=True)
def stop_after_tool_call(answer: Answer) -> Answer:
    """A turn that asks for a tool ends with `stop`, in the place of `tool_calls`."""
    return _each_chunk(answer, lambda frame: [_with_choice(frame, finish_reason="stop") if _is_last(frame) else frame])


@delivery("frames", "several gateways", "model", rare=True)
def no_done(answer: Answer) -> Answer:
    """The stream ends after the `finish_reason`, with no `[DONE]`."""
    return answer.with_parts(part for part in answer.parts if part != DONE)
