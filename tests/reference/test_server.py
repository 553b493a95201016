"""The whole runtime over real sockets, against a small model and tool server."""

import base64
import json
import sqlite3
import threading
from contextlib import closing, contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import httpx
import openai
import pytest

from conformance.reference.interpreter import Interpreter
from conformance.reference.parts import Parts
from conformance.reference.server import Server

TRANSPORTS = {"json": "json", "sse": "sse(axon)", "openai": "sse(openai)", "anthropic": "sse(anthropic)"}
MODES = [*TRANSPORTS, "rpc", "rpcsse", "poll"]
SHARED = """
tool Probe { provider: http runtime: probe parameters: { v: String } }
tool Mc { provider: mcp runtime: mc parameters: { v: String } }
axonstore notes { backend: postgresql connection: "env:DSN" }
axonstore nodb { backend: postgresql connection: "env:UNSET" }
corpus G { documents: [alpha, beta] relations: [cite(alpha, beta, 0.9)] }
"""


def chunk(finish=None, **delta):
    return "data: " + json.dumps({"choices": [{"delta": delta, "finish_reason": finish}]}) + "\n\n"


CALL = {"index": 0, "id": "c1", "function": {"name": "Probe", "arguments": '{"v":'}}
SCRIPTS = {
    "cut": chunk(content="a"),
    "garbled": "data: {nope\n\n",
    "error": 'data: {"error": {"message": "planted"}}\n\n',
    "call": chunk(tool_calls=[CALL]) + chunk("tool_calls", tool_calls=[{"function": {"arguments": '"x"}'}}]),
}


class World(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(body)
        said = body["messages"][-1]["content"] if "messages" in body else body.get("v")
        if said == "meet":
            self.server.barrier.wait()
        if said == "fail":
            reply = "planted"
        elif "messages" in body:
            reply = SCRIPTS.get(said, chunk(content=" ñ\n") + chunk("stop", content=said))
        elif "jsonrpc" in body:
            reply = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"content": [{"text": "from mcp"}]}})
        elif self.path == "/feed":
            reply = "data: one\n\ndata: two\n\n"
        else:
            reply = f"got {said}"
        self.send_response(503 if said == "fail" else 200)
        if self.path == "/feed":
            self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=(0.005,))
    thread.start()
    with server:
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def runtime(environ, parts=Parts(), token=None):  # noqa: B008
    server = Server(("127.0.0.1", 0), parts.service(parts, environ), token)
    with serving(server) as url, httpx.Client(base_url=url, trust_env=False, verify=False) as client:
        yield client


@pytest.fixture
def world():
    server = ThreadingHTTPServer(("127.0.0.1", 0), World)
    server.seen, server.barrier = [], threading.Barrier(2, timeout=10)
    with serving(server) as server.url:
        yield server


@pytest.fixture
def client(world, tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        database.execute("create table notes (id text primary key, n int)")
    dsn = f"sqlite://{tmp_path}/db"
    environ = {"OLLAMA_HOST": world.url, "AXON_TOOL_BASE_URL": world.url}
    with runtime({**environ, "DSN": dsn, "AXON_RESOURCE_DB_MAIN": dsn}) as client:
        yield client


def deploy(client, body, extra=""):
    endpoints = "".join(
        f'axonendpoint E{mode} {{ method: POST path: "/{mode}" execute: F transport: {transport} '
        "output: FlowEnvelope<Int> backend: ollama public: true }"
        for mode, transport in TRANSPORTS.items()
    )
    source = f"{SHARED} {extra} flow F(q: String) {{ {body} }} {endpoints}"
    reply = client.post("/v1/deploy", json={"source": source}).json()
    assert reply["success"], reply


def events(text):
    return [json.loads(line[6:]) for line in text.split("\n") if line.startswith("data: {")]


def run(client, mode, **arguments):
    """The part of the reply that reports on the run."""
    if mode in TRANSPORTS:
        response = client.post(f"/{mode}", json=arguments)
    else:
        path = {"rpc": "", "rpcsse": "/sse", "poll": "/stream"}[mode]
        call = {"flow": "F", "flow_name": "F", "backend": "ollama", "request_body": arguments}
        response = client.post(f"/v1/execute{path}", json=call)
    if response.headers["content-type"] == "application/json":
        return response.json()
    found = events(response.text)
    return next((event["axon_metadata"] for event in found if "axon_metadata" in event), found[-1])


def test_every_mode_reports_the_same(client):
    body = """navigate G { query: "beta" output: h }
    par { use Probe(v = q) step A { ask: "a" } } return "${h}${q}" """
    deploy(client, body, "anchor RequiresCitation { require: source }")
    keys = ("result", "provenance_chain", "blame_attribution", "epistemic_envelopes")
    reports = [[run(client, mode, q="é")[key] for key in keys] for mode in MODES]
    assert reports == [reports[0]] * len(MODES)
    result, lineage, blame, envelopes = reports[0]
    assert result == "alpha\nbetaé"
    assert lineage == [
        "flow:F",
        "step:h",
        "step:Par",
        "step:Probe",
        "step:A",
        "step:return",
        "backend:ollama",
    ]
    assert (blame["location"], envelopes[0]["scope"]) == ("step:A", "navigate:h")


@pytest.mark.parametrize(
    ("node", "label", "cause"),
    [
        ('persist into nodb { id: "a" }', "persist into 'nodb'", "UNSET"),
        ('persist into notes { id: "a" n: "x" }', "persist into 'notes'", "column 'n'"),
        ('use Probe(v = "fail")', "use 'Probe'", "503: planted"),
        ('step A { ask: "fail" }', "step 'A'", "503: planted"),
        ('step A { ask: "cut" }', "step 'A'", "cut"),
        ('step A { ask: "garbled" }', "step 'A'", "{nope"),
        ('step A { ask: "error" }', "step 'A'", "planted"),
    ],
)
def test_an_abort_is_named_alike_and_stops_the_flow(client, world, node, label, cause):
    deploy(client, f'if true {{ par {{ {node} }} }} use Probe(v = "after")')
    (error,) = {run(client, mode)["error"] for mode in MODES}
    assert error.startswith(f"flow 'F' failed at {label}: ")
    assert cause in error
    assert {"v": "after"} not in world.seen


@pytest.mark.parametrize("mode", ["sse", "openai", "anthropic"])
def test_branches_overlap_and_carry_one_key_each(client, mode):
    deploy(client, 'par { if true { step A { ask: "meet" } step B { ask: "b" } } step C { ask: "meet" } }')
    keys = [event["branch_path"] for event in events(client.post(f"/{mode}").text) if "branch_path" in event]
    assert sorted(keys) == ["par[0].branch[0]"] * 4 + ["par[0].branch[1]"] * 2


def read_with_openai(client):
    """The text and the tool calls, as the SDK puts them together."""
    http = openai.DefaultHttpxClient(trust_env=False, verify=False, event_hooks={"request": [to_path("/openai")]})
    with openai.OpenAI(base_url=str(client.base_url), api_key="none", http_client=http) as sdk:
        # This is how nearly every client reads a chunk.
        assert all(
            chunk.choices[0].delta for chunk in sdk.chat.completions.create(model="any", messages=[], stream=True)
        )
        with sdk.chat.completions.stream(model="any", messages=[]) as stream:
            message = stream.get_final_completion().choices[0].message
    return message.content, [json.loads(call.function.arguments) for call in message.tool_calls or ()]


def read_with_anthropic(client):
    http = anthropic.DefaultHttpxClient(trust_env=False, verify=False, event_hooks={"request": [to_path("/anthropic")]})
    with (
        anthropic.Anthropic(base_url=str(client.base_url), api_key="none", http_client=http) as sdk,
        sdk.messages.stream(model="any", messages=[], max_tokens=1) as stream,
    ):
        blocks = stream.get_final_message().content
    text = "".join(block.text for block in blocks if block.type == "text")
    return text, [block.input for block in blocks if block.type == "tool_use"]


def to_path(path):
    def redirect(request):
        request.url = request.url.copy_with(path=path)

    return redirect


@pytest.mark.parametrize("read", [read_with_openai, read_with_anthropic])
def test_the_vendors_sdks_read_text_and_tool_calls(client, read):
    deploy(client, 'step A { ask: "a" } step B { apply: Probe ask: "call" }')
    assert read(client) == (" ñ\na ñ\ngot x", [{"v": "x"}])


@pytest.mark.parametrize(("read", "sdk"), [(read_with_openai, openai), (read_with_anthropic, anthropic)])
def test_the_vendors_sdks_raise_on_an_abort(client, read, sdk):
    deploy(client, 'step A { ask: "a" } step B { ask: "fail" }')
    with pytest.raises(sdk.APIError, match=r"step .{1,2}B.*planted"):
        read(client)


def test_tokens_arrive_while_the_flow_is_held(client, world):
    deploy(client, 'step A { ask: "a" } step B { ask: "meet" }')
    with client.stream("POST", "/sse") as response:
        lines = response.iter_lines()
        assert "event: axon.token" in lines
        world.barrier.wait()
        assert "event: axon.complete" in lines


def test_polling_loses_no_text(client):
    deploy(client, 'step A { ask: "a  b " }')
    url = run(client, "poll")["stream"]["consume_url"]
    first, rest = client.get(url, params={"limit": 1}).json(), client.get(url, params={"after": 1}).json()
    assert (first["complete"], rest["complete"]) == (False, True)
    assert first["reconstructed_output"] + rest["reconstructed_output"] == " ñ\na  b "


def test_an_applied_tool_is_called_when_the_model_asks(client, world):
    deploy(client, 'step A { apply: Probe ask: "call" }')
    assert run(client, "json")["result"] == " ñ\ngot x"
    offer, call, _ = world.seen
    assert offer["tools"][0]["function"]["parameters"]["properties"] == {"v": {"type": "string"}}
    assert call == {"v": "x"}


def test_mcp_is_a_tools_call(client, world):
    deploy(client, 'use Mc(v = "x")')
    assert run(client, "json")["result"] == "from mcp"
    assert world.seen[0]["params"] == {"name": "Mc", "arguments": {"v": "x"}}


def test_a_budget_outlives_a_run_but_not_a_deploy(client):
    for _ in range(2):
        deploy(client, 'use Probe(v = "a")', "budget B { rate: 1 per hour on Tool(Probe) }")
        assert "error" not in run(client, "json")
        assert "budget 'B' is exhausted" in run(client, "sse")["error"]


def test_a_store_behind_a_resource_and_a_capability(client):
    source = """resource Db { kind: postgres endpoint: db.main } flow F() { persist into notes { id: "a" } }
    axonstore notes { backend: postgresql resource: Db capability: "notes.write" }"""
    assert client.post("/v1/deploy", json={"source": source}).json()["success"]
    assert "notes.write" in run(client, "rpc")["error"]
    claims = base64.urlsafe_b64encode(b'{"capabilities": ["notes.write"]}').decode()
    client.headers["Authorization"] = f"Bearer x.{claims}.x"
    assert run(client, "rpc")["result"] == "persisted 1 row(s) to `notes`"


def test_path_query_and_body_bind_and_the_body_is_validated(client):
    source = """type B { c: List<Integer> }
    flow F(a: Text, b: Text, c: List<Integer>) { return "${a}${b}${c}" }
    axonendpoint E { method: POST path: "/x/{a}" execute: F body: B public: true }"""
    client.post("/v1/deploy", json={"source": source})
    assert client.post("/x/p%20?b=q", json={"a": "no", "c": [1]}).json()["result"] == "p q[1]"
    assert client.post("/x/p", json={"c": ["1"]}).status_code == 400


def test_bad_requests_are_refused(client):
    for source, phase in (("#", "lexer"), ("flow", "parser"), ("flow F() { use T() }", "type_checker")):
        assert client.post("/v1/deploy", json={"source": source}).json()["phase"] == phase
    assert client.post("/v1/deploy", content=b"{").status_code == 400
    assert client.post("/v1/deploy", json={"source": 1}).status_code == 422
    assert client.get("/nowhere").status_code == 404
    assert {run(client, mode)["error"] for mode in ("rpc", "rpcsse")} == {"flow 'F' is not deployed"}


def test_a_token_guards_all_but_health():
    with runtime({}, token="secret") as client:
        assert client.get("/v1/health/live").status_code == 200
        assert client.get("/v1/version").status_code == 401
        assert client.get("/v1/version", headers={"Authorization": "Bearer secret"}).status_code == 200


def test_one_handler_can_be_overridden_for_one_mode():
    class Forgetful(Interpreter):
        def on_let(self, node, frame):
            return "" if self.mode == "sse" else super().on_let(node, frame)

    with runtime({}, replace(Parts(), interpreter=Forgetful)) as client:
        deploy(client, 'let a = "x" return a')
        assert [run(client, mode)["result"] for mode in ("json", "sse")] == ["x", ""]


@pytest.mark.parametrize("limit", ["", "timeout: 30s"])
def test_a_timeout_leaves_sampling_and_streaming_tools_as_they_are(client, world, limit):
    source = f"""context C {{ temperature: 0.25 }}
    tool Feed {{ provider: http runtime: feed effects: <stream:drop_oldest> }}
    flow F() {{ step A {{ ask: "hi" }} step B {{ ask: "go" apply: Feed }} }}
    run F() within C
    axonendpoint E {{ method: POST path: "/x" execute: F backend: ollama public: true {limit} }}"""
    deployed = client.post("/v1/deploy", json={"source": source}).json()
    assert deployed["success"], deployed
    result = client.post("/x", json={}).json()["result"]
    assert (world.seen[0].get("temperature"), result) == (0.25, "onetwo")
