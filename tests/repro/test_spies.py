"""`spies`, with every command that it prints run as it is pasted."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.faults.stagecraft import until
from tests.support import PROBE, write_case

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")

PROGRAM = """axonstore notes { backend: postgresql connection: "env:DSN" }
flow Main(who: String) -> String {
    step Greet { ask: "Greet ${who}" }
    persist into notes { id: "${Greet}" }
    use Probe(v = Greet)
}"""
WORLD = """args = { who = "it's $(ana)" }
tables.notes.columns = { id = "text" }
model = [{ reply = "first\\u001b", times = 1 }, { reply = "again" }]
"""


class Session:
    def __init__(self, stack, case, *options):
        command = [sys.executable, "-m", "conformance", "spies", case, "--json", *options]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.spies = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
        stack.callback(self.spies.terminate)
        self.opening = self.read_to("Ctrl-C ends it")
        serve, deploy, *self.requests = re.findall(r"^  ((?:sh|curl) .*)", self.opening, re.MULTILINE)
        self.starter = Path(serve.split()[1])
        stack.callback(stack.enter_context(subprocess.Popen(f"exec {serve}", shell=True)).kill)
        until(lambda: "success" in subprocess.getoutput(deploy))

    def read_to(self, words):
        text = ""
        while words not in text:
            line = self.spies.stderr.readline()
            assert line, text
            text += line
        return text

    def type(self, line, answer):
        print(line, file=self.spies.stdin, flush=True)
        return self.read_to(answer)


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


def test_the_printed_commands_run_the_case_and_each_call_is_shown(stack, tmp_path):
    session = Session(stack, write_case(tmp_path, "greet", PROBE + PROGRAM, WORLD))
    assert "OLLAMA_HOST=http://127.0.0.1:" in session.opening
    buffered, streamed = session.requests
    subprocess.getoutput(buffered)
    shown = session.read_to("tool probe")
    assert shown.startswith('model  "Greet it\'s $(ana)"  ->  "first\\u001b"\ntool probe  {"v": "first\\u001b"}')
    assert 'rows of notes  [{"id": "first\\u001b"}]' in session.type("", "as at its start")
    assert "first" in subprocess.getoutput(streamed)

    session.spies.send_signal(signal.SIGTERM)
    ending = json.loads(session.spies.stdout.read())
    assert (session.spies.wait(), len(ending["calls"]), len(ending["rows"]["notes"])) == (0, 4, 1)
    assert not session.starter.parent.exists()


def test_the_requests_of_a_history_can_be_made_to_overlap(stack, tmp_path):
    front = 'args = { who = "ana" }\nrequests = [{}, { args = { who = "bo" }, together = true }]'
    case = write_case(tmp_path, "two", PROBE + "flow Main(who: String) { use Probe(v = who) }", front)
    session = Session(stack, case, "--mode", "json")
    assert "Type `hold` here" in session.opening
    session.type("hold", "until `go`")
    clients = []
    for request, who in zip(session.requests, ("ana", "bo"), strict=True):
        clients.append(stack.enter_context(subprocess.Popen(request, shell=True, stdout=subprocess.PIPE)))
        session.read_to(who)
    assert [client.poll() for client in clients] == [None, None]
    session.type("go", "are answered")
    assert [json.loads(client.communicate()[0]).get("error") for client in clients] == [None, None]


@pytest.mark.parametrize("options", [("--world", "twin"), ("--url", "http://127.0.0.1:9")])
def test_what_it_cannot_keep_up_is_refused(cli, tmp_path, options):
    done = cli("spies", write_case(tmp_path, "plain", "flow Main() { }"), *options)
    assert (done.code, f"Leave out {options[0]}" in done.err) == (2, True)
