import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from conformance.adapters.sse import SseParser
from conformance.bench.recording import Recording
from conformance.bench.spies import Spies
from conformance.model.case import Case, Script
from conformance.model.errors import Unavailable
from conformance.model.facts import Facts, Site, ToolFacts


@pytest.fixture
def spies():
    with closing(Spies()) as opened:
        yield opened


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


def script(spies, patience=60, **world):
    spies.recording = Recording(Case("c", "", **world), streamed=True, patience=patience)
    return spies.recording


def ask(http, spies, prompt, system="", **extra):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    return http.post(f"{spies.model_url}/v1/chat/completions", json={"messages": messages, **extra})


def deltas(response):
    events = SseParser().feed(response.content)
    assert events[-1].data == "[DONE]"
    return [json.loads(event.data)["choices"][0]["delta"] for event in events[:-1]]


def test_the_model_says_the_same_streamed_and_plain(http, spies):
    script(spies, model=(Script("hello", reply=" two\n words "),))
    assert "".join(d.get("content", "") for d in deltas(ask(http, spies, "hello", stream=True))) == " two\n words "
    assert ask(http, spies, "hello").json()["choices"][0]["message"]["content"] == " two\n words "


def test_an_unscripted_reply_depends_on_the_request_alone(http, spies):
    one, two, again = (ask(http, spies, prompt).text for prompt in "aba")
    assert one == again != two


def test_only_the_markers_of_a_system_prompt_are_kept(http, spies):
    recording = script(spies, facts=Facts(personas={"A": ("mark_a",), "B": ("mark_ab",)}))
    ask(http, spies, "q", system="the runtime's prose, mark_ab")
    assert recording.calls()[0].markers == ("mark_ab",)
    assert "prose" not in repr(recording.calls())


def test_the_model_asks_only_for_a_tool_on_offer(http, spies):
    script(spies, model=(Script(call={"v": "x"}, reply="done"),))
    offered = deltas(ask(http, spies, "q", stream=True, tools=[{"function": {"name": "T"}}]))
    assert offered[1]["tool_calls"][0]["function"] == {"name": "T", "arguments": '{"v": "x"}'}
    assert deltas(ask(http, spies, "q", stream=True))[1] == {"content": "done"}


def test_scripted_faults(http, spies):
    recording = script(spies, model=(Script("a", fail=503, reply="planted"), Script("b", fault="cut")))
    failed = ask(http, spies, "a", stream=True)
    assert (failed.status_code, failed.json()["error"]["message"]) == (503, "planted")
    with pytest.raises(httpx.RemoteProtocolError):
        ask(http, spies, "b", stream=True)
    assert [call.failed for call in recording.calls()] == [True, True]


def test_an_mcp_greeting_is_no_call(http, spies):
    recording = script(spies, tools=(Script(reply="hi"),))
    url, rpc = f"{spies.tools_url}/mc", {"jsonrpc": "2.0", "id": 1}
    http.post(url, json=rpc | {"method": "initialize", "params": {}})
    reply = http.post(url, json=rpc | {"method": "tools/call", "params": {"name": "Mc", "arguments": {"v": 1}}})
    assert reply.json()["result"]["content"][0]["text"] == "hi"
    assert [(call.name, call.body) for call in recording.calls()] == [("mc", {"v": 1})]


def test_a_chunked_request_is_read_whole(http, spies):
    http.post(f"{spies.tools_url}/t", content=iter([b'{"v":', b" 1}"]))
    assert spies.recording.calls()[0].body == {"v": 1}


def test_a_barrier_opens_for_overlapping_calls_only(http, spies):
    tools = (Script("left", until_call="right"), Script("right", until_call="left"))
    recording = script(spies, tools=tools)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda word: http.post(f"{spies.tools_url}/t", json={"v": word}), ["left", "right"]))
    assert [call.released for call in recording.calls()] == [True, True]
    recording = script(spies, patience=0, tools=tools)
    for word in ("left", "right"):
        http.post(f"{spies.tools_url}/t", json={"v": word})
    assert [call.released for call in recording.calls()] == [False, True]


def test_a_call_after_the_reply_is_late(http, spies):
    recording = script(spies)
    recording.replied()
    http.post(f"{spies.tools_url}/t", json={})
    assert recording.calls()[0].late


def test_the_trap_refuses_and_records_a_model_call(spies):
    with httpx.Client(proxy=spies.proxy_url, trust_env=False) as proxied:
        assert proxied.post(f"{spies.tools_url}/v1/chat/completions").status_code == 403
    assert [(call.kind, call.name) for call in spies.recording.calls()] == [("model", spies.tools_url[7:])]


def test_a_taken_port_is_refused(spies):
    with pytest.raises(Unavailable, match="cannot listen"):
        Spies(model_port=int(spies.model_url.rpartition(":")[2]))


def test_openais_sdk_lists_models_and_reads_a_stream_with_its_usage(spies):
    openai = pytest.importorskip("openai")
    recording = script(spies, model=(Script(tokens=("a", "b")),))
    with openai.OpenAI(
        base_url=f"{spies.model_url}/v1", api_key="k", http_client=openai.DefaultHttpxClient(trust_env=False)
    ) as client:
        assert "spy" in [model.id for model in client.models.list()]
        assert client.models.retrieve("any").id == "any"
        messages = [{"role": "user", "content": "q"}]
        *chunks, last = client.chat.completions.create(
            model="m", messages=messages, stream=True, stream_options={"include_usage": True}
        )
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "ab"
    assert (last.choices, last.usage.total_tokens) == ([], 2)
    assert [call.body for call in recording.calls()] == ["q"]


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_mcps_sdk_finds_the_programs_tool_and_only_its_call_is_recorded(spies, monkeypatch, mode, version):
    mcp = pytest.importorskip("mcp")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    facts = Facts(tools={"Shop": ToolFacts("Shop", "mcp", ("n",), types={"n": "Int"}), "Other": ToolFacts("other")})
    recording = script(spies, tools=(Script(reply="hi"),), facts=facts)

    async def talk():
        async with mcp.Client(f"{spies.tools_url}/Shop", mode=mode) as client:
            return client.protocol_version, await client.list_tools(), await client.call_tool("Shop", {"n": 1})

    agreed, listing, result = asyncio.run(talk())
    assert agreed == version
    assert [(tool.name, tool.input_schema["properties"]) for tool in listing.tools] == [
        ("Shop", {"n": {"type": "integer"}})
    ]
    assert result.content[0].text == "hi"
    assert [(call.name, call.body) for call in recording.calls()] == [("Shop", {"n": 1})]


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_a_tool_has_no_stream_to_open_and_no_session_to_end(http, spies, method):
    answer = http.request(method, f"{spies.tools_url}/t")
    assert (answer.status_code, answer.headers["allow"], spies.recording.calls()) == (405, "POST", ())


def test_of_several_tools_on_offer_the_model_asks_for_the_steps_own(http, spies):
    facts = Facts(sites=(Site("model", "S", fragments=("q",), applies="B"),), tools={"B": ToolFacts("b")})
    script(spies, model=(Script(call={}),), facts=facts)
    offered = deltas(ask(http, spies, "q", stream=True, tools=[{"function": {"name": name}} for name in "AB"]))
    assert offered[1]["tool_calls"][0]["function"]["name"] == "B"
