"""The spies in each delivery, with the official SDKs as their clients."""

import asyncio
import json
import socket
from contextlib import closing

import httpx
import pytest

from conformance.bench.recording import Recording
from conformance.bench.spies import Spies
from conformance.delivery import DELIVERIES
from conformance.model.case import Case, Script
from conformance.model.facts import Facts, ToolFacts

TEXT = "El año 中文 🙂\nends"
ARGUMENTS = {"v": "año z"}
QUESTION = {"model": "m", "messages": [{"role": "user", "content": "q"}], "stream": True}


def usual(speaker):
    return [name for name, each in DELIVERIES.items() if speaker in each.speakers and not each.rare]


@pytest.fixture(scope="module")
def spies():
    with closing(Spies()) as opened:
        yield opened


def play(spies, edition=2, **world):
    spies.recording = Recording(Case("c", "", **world), streamed=True, patience=60, edition=edition)
    return spies.recording


@pytest.fixture(scope="module")
def model(spies):
    openai = pytest.importorskip("openai")
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{spies.model_url}/v1", api_key="k", http_client=http, max_retries=0) as client:
        yield client.chat.completions


def deltas(stream):
    return [choice.delta for chunk in stream for choice in chunk.choices]


@pytest.mark.parametrize("name", usual("model"))
def test_openais_sdk_reads_the_same_text_and_tool_call_in_each_usual_delivery(spies, model, name):
    recording = play(spies, delivery=(name,), model=(Script(reply=TEXT, call=ARGUMENTS),))
    assert "".join(delta.content or "" for delta in deltas(model.create(**QUESTION))) == TEXT
    asked = deltas(model.create(**QUESTION, tools=[{"type": "function", "function": {"name": "T"}}]))
    fragments = [call.function.arguments for delta in asked for call in delta.tool_calls or ()]
    assert json.loads("".join(fragments)) == ARGUMENTS
    assert any(call.delivery == (name,) for call in recording.calls())


def test_openais_sdk_reads_the_same_text_when_events_have_ids_and_another_delivery(spies, model):
    for name in usual("model"):
        play(spies, delivery=("event-ids", name), model=(Script(reply=TEXT),))
        assert "".join(delta.content or "" for delta in deltas(model.create(**QUESTION))) == TEXT, name


@pytest.mark.parametrize("name", [name for name in usual("mcp") if name not in ("mcp-stream", "chunked")])
def test_mcps_sdk_reads_the_same_result_from_a_stream_in_each_usual_delivery(spies, monkeypatch, name):
    mcp = pytest.importorskip("mcp")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    facts = Facts(tools={"Shop": ToolFacts("Shop", "mcp")})
    recording = play(spies, delivery=("mcp-stream", "event-ids", name), tools=(Script(reply=TEXT),), facts=facts)

    async def talk():
        async with mcp.Client(f"{spies.tools_url}/Shop") as client:
            return await client.call_tool("Shop", {})

    assert asyncio.run(talk()).content[0].text == TEXT
    assert "mcp-stream" in recording.calls()[0].delivery


def raw_answer(spies, **headers):
    body = json.dumps(QUESTION).encode()
    lines = "".join(f"{name}: {value}\r\n" for name, value in {"Host": "x", "Connection": "close", **headers}.items())
    with socket.create_connection(("127.0.0.1", int(spies.model_url.rpartition(":")[2]))) as connection:
        connection.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{lines}Content-Length: {len(body)}\r\n\r\n".encode())
        connection.sendall(body)
        return connection.makefile("rb").read()


def test_the_bytes_of_a_character_come_in_separate_chunks(spies):
    play(spies, delivery=("split-characters",), model=(Script(reply="año"),))
    answer = raw_answer(spies)
    assert b"a\xc3\r\n" in answer
    assert b"\r\n\xb1o" in answer


@pytest.mark.parametrize(("edition", "framing"), [(1, b"Content-Length"), (2, b"Transfer-Encoding: chunked")])
def test_only_edition_2_streams(spies, edition, framing):
    play(spies, edition)
    assert framing in raw_answer(spies)


@pytest.mark.parametrize(("accepted", "packed"), [("gzip, br", True), ("identity", False), ("gzip;q=0, br", False)])
def test_only_a_client_that_asks_for_gzip_gets_it(spies, accepted, packed):
    recording = play(spies, delivery=("gzip",))
    assert (b"Content-Encoding: gzip" in raw_answer(spies, **{"Accept-Encoding": accepted})) == packed
    assert bool(recording.calls()[0].delivery) == packed


def test_the_model_waits_in_mid_answer_until_the_client_has_heard_it(spies, model):
    recording = play(spies, model=(Script(reply="one two", at=1, until_token="one"),))
    for delta in (chunk.choices[0].delta for chunk in model.create(**QUESTION)):
        recording.heard(delta.content or "")
    assert [(call.barrier, call.released) for call in recording.calls()] == [("midway", True)]


def test_a_stream_that_stops_is_whole_to_http_and_has_no_finish_reason(spies, model):
    play(spies, model=(Script(reply="half of it", fault="stop", at=1),))
    choices = [choice for chunk in model.create(**QUESTION) for choice in chunk.choices]
    assert [(choice.delta.content, choice.finish_reason) for choice in choices] == [(None, None), ("half", None)]


def streamed_calls(model):
    asked = deltas(model.create(**QUESTION, tools=[{"type": "function", "function": {"name": "T"}}]))
    calls = [call for delta in asked for call in delta.tool_calls or ()]
    return [(call.index, call.function.name, call.function.arguments) for call in calls]


@pytest.mark.parametrize(
    ("name", "fragments"),
    [
        ("name-each-fragment", [(0, "T", ""), (0, "T", "{"), (0, "T", "}")]),
        ("empty-name-fragments", [(0, "T", ""), (0, "", "{"), (0, "", "}")]),
        ("call-index-one", [(1, "T", "{}")]),
        ("no-call-index", [(None, "T", "{}")]),
    ],
)
def test_a_tool_call_comes_as_other_providers_send_it(spies, model, name, fragments):
    play(spies, delivery=(name,), model=(Script(call={}),))
    assert streamed_calls(model) == fragments


def test_a_stream_can_stop_inside_the_arguments_of_a_tool_call(spies, model):
    play(spies, model=(Script(call={"v": "alpha beta"}, fault="stop", at=2),))
    assert streamed_calls(model) == [(0, "T", ""), (0, None, '{"v": "al')]


def test_a_script_answers_only_its_times(spies):
    play(spies, tools=(Script(fail=503, times=2), Script(reply="one", times=1), Script(reply="later")))
    with httpx.Client(trust_env=False) as http:
        answers = [http.post(f"{spies.tools_url}/t", json={}) for _ in range(5)]
    assert [answer.status_code for answer in answers] == [503, 503, 200, 200, 200]
    assert [answer.text for answer in answers[2:]] == ["one", "later", "later"]
