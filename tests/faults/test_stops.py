"""The suite is stopped for longer than its limits, as by Ctrl-Z, and then goes on. No one is blamed."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomli_w

from conformance import shipped
from tests.faults.stagecraft import status, until
from tests.support import write_case

# Each waits, with a limit of two seconds, for what happens 0.3 s after the stop has ended.
WAITS = {
    "child": 'assert process.run(["/bin/cat", gate], {}, Path(), 2).code == 0',
    "pipe": 'pipe = Pipe(["/bin/cat", gate], {}); pipe.send(b"", 2, 100); assert pipe.receive() == b"open"',
    "http": 'assert Client(None).request("GET", serve(), None, 2).status == 200',
    "barrier": "changed.acquire(); assert clock.wait_for(changed, opened.is_set, 2)",
}
WAITER = """
import os, signal, sys, threading, time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from conformance.adapters.client import Client
from conformance.adapters.stdio_pipe import Pipe
from conformance.system import clock, process

gate, opened, changed = sys.argv[1], threading.Event(), threading.Condition()
os.mkfifo(gate)

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        opened.wait()
        self.send_response(200)
        self.end_headers()

def serve():
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"

def stop_then_open():
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGSTOP)
    time.sleep(0.3)
    opened.set()
    Path(gate).write_text("open\\n")

threading.Thread(target=stop_then_open, daemon=True).start()
"""


def test_no_deadline_counts_the_time_of_a_stop(tmp_path):
    def wait(name):
        command = [sys.executable, "-c", WAITER + WAITS[name], tmp_path / name]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as waiter:
            until(lambda: status(waiter.pid)[0] in ("T", "Z"))
            time.sleep(2.5)
            waiter.send_signal(signal.SIGCONT)
            return waiter.communicate(timeout=60)[1] if waiter.wait(60) else "held"

    with ThreadPoolExecutor(len(WAITS)) as pool:
        assert dict(zip(WAITS, pool.map(wait, WAITS), strict=True)) == dict.fromkeys(WAITS, "held")


# The reference, but that it stops the suite once, just before it calls the tool `Stopper`.
STOPPING = """
import os, signal, sys
from pathlib import Path
from conformance.reference.cli import main

def stop_once(event, arguments):
    suite = Path(__file__).with_name("suite")
    if event == "http.client.send" and b"/stopper" in bytes(arguments[1]) and suite.exists():
        pid = int(suite.read_text())
        suite.unlink()
        os.killpg(pid, signal.SIGSTOP)

sys.addaudithook(stop_once)
sys.exit(main())
"""
JAVASCRIPT = {
    "adapter": "stdio",
    "options": {"program": ["node", str(shipped.folder("runners") / "javascript" / "adapter.mjs")]},
}


@pytest.mark.parametrize(
    ("adapter", "timeout"),
    [({}, "60s"), ({}, "1s"), (JAVASCRIPT, "60s")],
    ids=["our-limit", "the-runtimes-own-limit", "the-adapter-programs-limit"],
)
def test_a_stop_in_mid_run_gives_no_finding(tmp_path, adapter, timeout):
    if adapter and not shutil.which("node"):
        pytest.skip("the JavaScript adapter needs Node 20")
    (tmp_path / "runtime.py").write_text(STOPPING)
    runner = {"name": "stopping", "command": ["{python}", "{here}/runtime.py"], "env": {"PYTHONPATH": "{site}"}}
    (tmp_path / "runner.toml").write_text(tomli_w.dumps(runner | adapter | {"limits": {"run_seconds": 3}}))
    tool = f"tool Stopper {{ provider: http runtime: stopper timeout: {timeout} parameters: {{ v: String }} }}"
    write_case(tmp_path / "cases", "stop", tool + '\nflow F() -> String { use Stopper(v = "a") return "done" }')
    command = [sys.executable, "-m", "conformance", "certify", "--runner", ".", "--cases", "cases", "-n", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as suite:
        (tmp_path / "suite").write_text(str(suite.pid))
        assert until(lambda: status(suite.pid)[0] in ("T", "Z") and status(suite.pid)[0]) == "T", suite.stdout.read()
        time.sleep(1.5 if timeout == "1s" else 3.5)
        os.killpg(suite.pid, signal.SIGCONT)
        output, _ = suite.communicate(timeout=120)
    assert suite.returncode == 0, output
