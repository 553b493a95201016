"""Streams as the vendors' own APIs send them."""

import json
import shutil
import subprocess

import pytest

from conformance import shipped
from conformance.adapters.dialects import AnthropicStream, AxonStream, OpenAiStream
from conformance.adapters.manifest import Fields

CAUSE = "step 'A' failed: \"año\"\nsaid the model"
DONE = "data: [DONE]\n\n"


def frame(event, **data):
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data)}\n\n"


def read(dialect, *frames):
    stream = dialect(Fields(), print)
    stream.feed("".join(frames).encode())
    return stream.reply()


def chunk(**delta):
    return frame("", choices=[{"index": 0, "delta": delta}])


OPENAI_ERROR = frame("", error={"message": CAUSE, "type": "server_error", "param": None, "code": None})
ANTHROPIC_ERROR = frame("error", type="error", error={"type": "api_error", "message": CAUSE})
STOP = frame("message_stop", type="message_stop")


@pytest.mark.parametrize(
    ("dialect", "frames"),
    [
        (OpenAiStream, [OPENAI_ERROR]),
        (OpenAiStream, [OPENAI_ERROR, DONE]),
        (OpenAiStream, [frame("", error=CAUSE, axon_metadata={"trace_id": 1}), DONE]),
        (AnthropicStream, [ANTHROPIC_ERROR]),
        (AnthropicStream, [ANTHROPIC_ERROR, STOP]),
        (AnthropicStream, ["event: error\ndata: " + CAUSE.replace("\n", "\ndata: ") + "\n\n"]),
    ],
)
def test_a_vendors_error_frame_ends_the_stream_with_its_own_words(dialect, frames):
    reply = read(dialect, *frames)
    assert (reply.outcome, reply.diagnostic, reply.framing) == ("failed", CAUSE, ())


def test_an_errors_other_fields_are_kept():
    reply = read(OpenAiStream, frame("", error={"message": "aborted", "type": "server_error", "param": "step A"}))
    assert reply.diagnostic == 'aborted {"param": "step A"}'


@pytest.mark.parametrize(
    ("dialect", "frames", "fault"),
    [
        (OpenAiStream, [DONE, OPENAI_ERROR], "2 terminal events"),
        (OpenAiStream, [OPENAI_ERROR, DONE, DONE], "2 terminal events"),
        (OpenAiStream, [OPENAI_ERROR, chunk(content="late"), DONE], "a token follows the terminal event"),
        (AnthropicStream, [ANTHROPIC_ERROR, ANTHROPIC_ERROR], "2 terminal events"),
        (AnthropicStream, [frame("axon.metadata", axon_metadata={"error": CAUSE})], "no terminal events"),
    ],
)
def test_a_failed_stream_still_has_to_end_once(dialect, frames, fault):
    assert read(dialect, *frames).framing == (fault,)


def openai_call(index, arguments, **head):
    return chunk(tool_calls=[{"index": index, "function": {"arguments": arguments}, **head}])


def tool_use(index, **arguments):
    block = {"type": "tool_use", "id": f"toolu_{index}", "name": "T", "input": arguments}
    return frame("content_block_start", index=index, content_block=block)


def partial(index, text):
    return frame("content_block_delta", index=index, delta={"type": "input_json_delta", "partial_json": text})


def axon_call(step, content, tool_name=""):
    return frame("axon.tool_call", step=step, tool_name=tool_name, content=content)


WHOLE = ('{"v": "}"}', '{"v": "b"}')
AXON_CALLS = {
    "split": [
        axon_call("A", '{"v": "}', "T"),
        axon_call("B", "{", "T"),
        axon_call("A", '"}'),
        axon_call("B", '"v": "b"}'),
    ],
    "whole": [axon_call("A", text, "T") for text in WHOLE],
}
CALLS = {
    "openai-alternating": (
        OpenAiStream,
        [
            openai_call(0, "", id="a"),
            openai_call(0, '{"v": "}'),
            openai_call(1, "{", id="b"),
            openai_call(0, '"}'),
            openai_call(1, '"v": "b"}', id="b"),
        ],
    ),
    "openai-one-index": (OpenAiStream, [openai_call(0, text, id="a") for text in WHOLE]),
    "anthropic-split": (
        AnthropicStream,
        [tool_use(0), partial(0, ""), partial(0, '{"v": "}'), partial(0, '"}'), tool_use(1), partial(1, WHOLE[1])],
    ),
    "anthropic-at-the-start": (AnthropicStream, [tool_use(0, v="}"), tool_use(1, v="b")]),
    **{f"axon-{name}": (AxonStream, frames) for name, frames in AXON_CALLS.items()},
}


@pytest.mark.parametrize(("dialect", "frames"), CALLS.values(), ids=CALLS)
def test_each_tool_call_has_its_arguments_whole(dialect, frames):
    assert read(dialect, *frames).tool_requests == WHOLE


def test_a_call_that_was_cut_short_does_not_swallow_the_next():
    reply = read(OpenAiStream, openai_call(0, '{"v":', id="a"), openai_call(0, '"z"}', id="b"))
    assert reply.tool_requests == ('{"v":', '"z"}')


@pytest.mark.skipif(not shutil.which("node"), reason="the JavaScript adapter needs Node 20")
@pytest.mark.parametrize("frames", AXON_CALLS.values(), ids=AXON_CALLS)
def test_javascript_joins_them_too(frames):
    script = """
    const { EventStream } = await import(process.argv[1]);
    const stream = new EventStream(() => {}, 100);
    stream.feed(Buffer.from(process.argv[2]));
    console.log(JSON.stringify(stream.reply().tool_requests));
    """
    module = (shipped.folder("runners") / "javascript" / "replies.mjs").as_uri()
    printed = subprocess.check_output(["node", "--input-type=module", "-e", script, module, "".join(frames)])
    assert tuple(json.loads(printed)) == WHOLE
