"""`--url`: a server that we did not start, set up from what `doctor` prints and nothing else."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from conformance.adapters import Target, Unavailable, http
from conformance.bench import bench as bench_module
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import canary
from conformance.cli.server_environment import server_environment
from conformance.system.process import Process
from conformance.system.scratch import free_port
from tests.command_line import Finished
from tests.support import PROBE, write_case

TOKEN = "token-0f9e8d7c6b5a"
STORE = 'axonstore notes { backend: postgresql connection: "env:DSN" }\n'


@pytest.fixture
def url_cli(tmp_path):
    """The command line, with its two fixed ports moved to free ones, so that test runs can overlap."""
    script = (
        "from conformance.adapters import http\n"
        f"http.URL_MODEL_PORT, http.URL_TOOLS_PORT = {free_port(), free_port()}\n"
        "from conformance.cli import main; main()"
    )

    def run(*arguments):
        done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr)

    return run


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, port, env, folder):
    server = Process([*command, "serve", "--port", str(port), "--auth-token", TOKEN], env, folder)
    try:
        deadline = time.monotonic() + 60
        while not listens(port):
            assert not server.wait(0.02) and time.monotonic() < deadline, server.log()
        yield
    finally:
        server.stop()


@pytest.fixture(params=["reference", "axon-lang"])
def runtime(request):
    if request.param == "axon-lang":
        return request.param, [request.getfixturevalue("axon_binary")]
    return request.param, [sys.executable, "-m", "conformance.reference"]


def test_a_server_behind_a_token(runtime, url_cli, postgres_url, tmp_path):
    (runner, command), port, password = runtime, free_port(), urlsplit(postgres_url).password
    where = ("--runner", runner, "--url", f"http://127.0.0.1:{port}", "--database-url", postgres_url, "--json")
    call = PROBE + 'flow F() -> String { use Probe(v = "a") }'
    write_case(tmp_path / "cases", "call", call)
    write_case(tmp_path / "cases", "fresh", call, "fresh = true")
    write = STORE + 'flow F() -> String { persist into notes { id: "a" } }'
    write_case(tmp_path / "cases", "write", write, 'tables.notes.columns = { id = "text" }')

    down = url_cli("doctor", *where)
    assert (down.code, down.json["stages"][0]["blockers"]) == (3, ["server_unreachable"])
    assert f"OLLAMA_HOST={down.json['environment']['OLLAMA_HOST']}" in down.err
    env = {name: value.replace("<password>", password) for name, value in down.json["environment"].items()}
    with serving(command, port, env, tmp_path):
        refused = url_cli("doctor", *where, "--auth-token", "not-the-token")
        done = url_cli("certify", *where, "--auth-token", TOKEN, "--cases", "cases", "--out", "out")

    assert (refused.code, refused.json["stages"][-1]["blockers"]) == (3, ["unauthorised"])
    assert done.code == 1
    assert done.json["clauses"]["mode.effects"] == {"json": "pass", "sse": "pass"}
    assert list(done.json["blocked"].values()) == [["fresh"]]
    assert "stay on it" in done.err
    assert f"OLLAMA_HOST={env['OLLAMA_HOST']}" in done.err
    written = [path.read_text(encoding="utf-8") for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert any('"rows":{"notes":[{"id":"a"}]}' in text for text in written)
    for text in (*written, *(each.out + each.err for each in (down, refused, done))):
        assert TOKEN not in text and password not in text


@pytest.mark.parametrize(
    "database",
    ["postgresql://me:p%40ss@db:5432/x", "postgresql://db/x?sslpassword=p@ss", "postgresql://db/x?password=p%40ss"],
)
def test_the_printed_environment_holds_no_password(database):
    needed = server_environment(Target("axon-lang", url="http://server:8420", database_url=database, spy_host="ours"))
    assert needed["OLLAMA_HOST"] == "http://ours:18434"
    assert needed["AXON_TOOL_BASE_URL"] == "http://ours:18435"
    assert "<password>" in needed["DSN"] and "/axon_conformance_" in needed["DSN"]
    assert "ss" not in needed["DSN"].replace("password", "").replace("?ssl", "")


@pytest.fixture
def throttling(monkeypatch):
    """A bench on a server that answers each run with the next of `statuses`, and then with 429."""
    statuses, notes = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            running = self.path.startswith("/conformance")
            self.send_response((statuses.pop(0) if statuses else 429) if running else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"axon_version": "4.5.0", "success": True, "result": "r"}).encode())

        do_POST = do_GET

    monkeypatch.setattr(bench_module, "time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setattr(http, "URL_MODEL_PORT", free_port())
    monkeypatch.setattr(http, "URL_TOOLS_PORT", free_port())
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        target = replace(Target("axon-lang", modes=("json",)), url=f"http://127.0.0.1:{server.server_port}")
        with Bench(Setup(target), notes.append) as bench:
            yield bench, statuses, notes
        server.shutdown()


def test_the_rate_limit_is_waited_out_visibly_and_is_never_a_verdict(throttling):
    bench, statuses, notes = throttling
    statuses += [429, 429, 200]
    assert bench.observe(canary()).observations[0].reply.value == "r"
    assert notes and all("rate limit" in note for note in notes)
    with pytest.raises(Unavailable) as caught:
        bench.observe(canary())
    assert caught.value.blocker == "rate_limited"
