"""The stdio adapter: the JavaScript example for real, and scripted programs that break the protocol."""

import json
import os
import shutil
import sys
from contextlib import contextmanager

import pytest
import tomli_w
from jsonschema import Draft202012Validator

from conformance import shipped
from conformance.adapters import (
    NOT_REPORTED,
    Identity,
    Program,
    SetupError,
    Target,
    Throttled,
    Token,
    Unavailable,
    Wiring,
    stdio_conversation,
)
from conformance.adapters.executable import environment
from conformance.adapters.loader import load_adapter
from conformance.adapters.manifest import load_manifest
from conformance.adapters.stdio_messages import read_answer, schema
from conformance.adapters.stdio_pipe import Pipe
from conformance.bench.bench import Bench, Setup
from conformance.corpus.reader import parse_case, read_cases
from conformance.model.errors import InputError
from tests.support import PROBE, case_text, statuses

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="the JavaScript adapter needs Node 20")

WIRING = Wiring("http://127.0.0.1:1", "http://127.0.0.1:2", "http://127.0.0.1:3", "postgresql://me:hunter2@db/x")
PROGRAM = Program("flow F() -> String {}", "F")
VALIDATOR = Draft202012Validator(schema())

# It keeps the protocol, but for the one kind of request on which it does as the test says.
SCRIPT = """
import json, os, signal, subprocess, sys
def send(**fields):
    print(json.dumps({{"id": request["id"], **fields}}), flush=True)
def raw(data):
    os.write(1, data)
for line in sys.stdin:
    request = json.loads(line)
    if request["type"] == {on!r}:
        {action}
    else:
        send(**{{
            "hello": dict(type="hello", protocol=1),
            "identify": dict(type="identity", identity=dict(name="scripted", version="1")),
            "start": dict(type="started"),
            "alive": dict(type="alive", alive=True),
            "deploy": dict(type="compilation", compilation=dict(outcome="accepted")),
            "run": dict(type="reply", reply=dict(outcome="completed")),
        }}.get(request["type"], dict(type="unsupported")))
"""


def write_runner(folder, **keys):
    (folder / "runner.toml").write_text(tomli_w.dumps({"name": "scripted", "adapter": "stdio", **keys}))
    return str(folder)


def scripted_runner(folder, action, on="run", limits=None, **options):
    (folder / "adapter.py").write_text(SCRIPT.format(on=on, action=action))
    program = ["{python}", "-S", "{here}/adapter.py"]
    return write_runner(folder, database="sqlite", limits=limits or {}, options={"program": program, **options})


@contextmanager
def started(runner, **target):
    adapter = load_adapter(load_manifest(runner), Target(runner, **target))
    try:
        adapter.start(WIRING)
        yield adapter
    finally:
        adapter.stop()


def fault_of(runner, program=PROGRAM, **target):
    with pytest.raises(SetupError) as caught, started(runner, **target) as adapter:
        adapter.run(program, "sse", lambda _: None)
    return caught.value


@pytest.mark.parametrize(
    ("action", "blocker", "words"),
    [
        ("sys.exit('out of cheese')", "adapter_died", "status 1. Its standard error ends: out of cheese"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "adapter_died", "signal 9"),
        ("raw(b'{\"id\":'); sys.exit()", "adapter_died", "status 0"),
        ("os.close(1)", "adapter_died", "closed its output"),
        ("subprocess.Popen(['sleep', '600']); os._exit(4)", "adapter_died", "status 4"),
        ("print('debug: here', flush=True)", "adapter_garbled", "'debug: here', which is not JSON"),
        ("raw(b'\\xff\\n')", "adapter_garbled", "not UTF-8"),
        ("raw(b'[1]\\n')", "adapter_garbled", "not an object"),
        ("raw(b'[' * 100000 + b'\\n')", "adapter_garbled", "nested"),
        ("send(type='reply', reply=dict(outcome='completed', value=float('nan')))", "adapter_garbled", "NaN"),
        ("send(type='reply', reply=dict(outcome='fine'))", "adapter_garbled", "reply.outcome"),
        ("send(type='reply', reply=dict(outcome='completed', valeu=1))", "adapter_garbled", "reply.valeu"),
        ("send(type='reply', reply=dict(outcome='failed', diagnostic=5))", "adapter_garbled", "reply.diagnostic"),
        ("send(type='reply', reply=dict(outcome='completed', tokens=[dict(text='a')]))", "adapter_garbled", "tokens"),
        ("send(id=1, type='reply', reply=dict(outcome='completed'))", "adapter_garbled", "request's id"),
        ("send(type='unsupported')", "adapter_garbled", '"unsupported", which is no answer'),
        ("send(type='shrug')", "adapter_garbled", "shrug"),
        ("[raw(b'x' * 65536) for _ in iter(int, 1)]", "adapter_floods", "more than 1 MiB"),
        ("[send(type='token', token=dict(text='a')) for _ in iter(int, 1)]", "adapter_floods", "50 tokens"),
    ],
)
def test_a_broken_program_gets_one_diagnosis(tmp_path, monkeypatch, action, blocker, words):
    monkeypatch.setattr(stdio_conversation, "MAX_ANSWER", 1024**2)
    monkeypatch.setattr(stdio_conversation, "MAX_EVENTS", 50)
    fault = fault_of(scripted_runner(tmp_path, action))
    assert fault.blocker == blocker
    assert 'The adapter program of the runner "scripted" failed on "run"' in fault.message
    assert words in fault.message


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("signal.pause()", "no answer within 0.2 s"),
        ("[send(type='token', token=dict(text='a')) or __import__('time').sleep(0.02) for _ in iter(int, 1)]", "0.2 s"),
    ],
)
def test_the_deadline_is_for_the_whole_answer(tmp_path, action, words):
    fault = fault_of(scripted_runner(tmp_path, action, limits={"run_seconds": 0.1}, grace_seconds=0.1))
    assert fault.blocker == "adapter_hangs"
    assert words in fault.message


def test_a_line_without_its_end_is_named(tmp_path):
    action = """raw(b'{"id": %d, "type": "started"}\\n{' % request['id']); signal.pause()"""
    runner = scripted_runner(tmp_path, action, "start", {"run_seconds": 0.1}, grace_seconds=0.1)
    assert "left a line unfinished" in fault_of(runner).message


def test_a_program_that_stops_reading_cannot_block_us(tmp_path):
    action = "send(type='started'); signal.pause()"
    runner = scripted_runner(tmp_path, action, "start", {"run_seconds": 0.1}, grace_seconds=0.1)
    assert fault_of(runner, Program("x" * 2_000_000, "F")).blocker == "adapter_hangs"


@pytest.mark.parametrize("protocol", ["2", "'1'", "True", "None"])
def test_another_version_is_named_before_its_other_fields(tmp_path, protocol):
    fault = fault_of(scripted_runner(tmp_path, f"send(type='hello', protocol={protocol}, novel=1)", "hello"))
    assert fault.blocker == "adapter_version"


def test_a_diagnosis_holds_no_secret(tmp_path):
    action = "sys.exit(request['wiring']['dsn'] + ' s3cret-token')"
    fault = fault_of(scripted_runner(tmp_path, action, "start"), auth_token="s3cret-token")
    assert "<dsn> <token>" in fault.message


def test_an_error_answer_keeps_its_words_and_its_kind(tmp_path):
    action = "send(type='error', message='No licence.', hint='Renew it.', blocker='no_licence', unavailable=True)"
    fault = fault_of(scripted_runner(tmp_path, action, "start"))
    assert (type(fault), str(fault), fault.blocker) == (Unavailable, "No licence. Renew it.", "no_licence")


@pytest.mark.parametrize(("wait", "seconds"), [("", 10), ("wait_seconds=3", 3)])
def test_a_rate_limit_is_passed_on(tmp_path, wait, seconds):
    runner = scripted_runner(tmp_path, f"send(type='throttled', {wait})")
    with started(runner) as adapter, pytest.raises(Throttled) as caught:
        adapter.run(PROGRAM, "json", lambda _: None)
    assert caught.value.seconds == seconds


def test_tokens_are_heard_before_the_reply_is_sent(tmp_path):
    gate = tmp_path / "gate"
    os.mkfifo(gate)
    action = (
        "send(type='token', token=dict(text='é', step='A')); "
        f"send(type='reply', reply=dict(outcome='completed', value=open({str(gate)!r}).read(), blame=None))"
    )
    with started(scripted_runner(tmp_path, action)) as adapter:
        reply = adapter.run(PROGRAM, "sse", lambda text: gate.write_text(f"heard {len(text)}"))
        assert (adapter.check("x"), adapter.outline("x"), adapter.alive()) == (None, None, True)
    assert not adapter.alive()
    assert (reply.value, reply.tokens) == ("heard 1", (Token("é", "A"),))
    assert (reply.blame, reply.lineage) == (None, NOT_REPORTED)


def test_the_program_inherits_only_what_the_runner_names(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    monkeypatch.setenv("LICENCE", "wanted")
    action = "send(type='reply', reply=dict(outcome='completed', value=dict(os.environ)))"
    with started(scripted_runner(tmp_path, action, inherit=["LICENCE"])) as adapter:
        env = adapter.run(PROGRAM, "json", lambda _: None).value
    assert env["LICENCE"] == "wanted"
    assert "OPENAI_API_KEY" not in env


def test_a_runner_without_its_program_is_explained(tmp_path):
    with pytest.raises(InputError, match=r'"options\.program" is missing'), started(write_runner(tmp_path)):
        pass
    assert fault_of(write_runner(tmp_path, options={"program": ["./absent"]})).blocker == "adapter_not_found"


@pytest.mark.parametrize(
    ("action", "on", "blocker"), [("sys.exit(1)", "run", "adapter_died"), ("pass", "never", "model_not_wired")]
)
def test_an_adapter_that_dies_or_only_claims_success_earns_no_verdict(tmp_path, cli, action, on, blocker):
    done = cli("certify", "--runner", scripted_runner(tmp_path, action, on), "-k", "wire.live", "--json")
    assert (done.code, done.json["status"], done.json["clauses"]) == (3, "incomplete", {})
    assert done.json["stages"][-1]["blockers"] == [blocker]


@pytest.mark.parametrize(
    "answer",
    [
        {"type": "started"},
        {"id": 1, "type": "alive", "alive": "yes"},
        {"id": 1, "type": "reply", "reply": {"outcome": "completed", "valeu": 1}},
        {"id": 1, "type": "token", "token": {"text": "a", "labels": {"branch": 1}}},
    ],
)
def test_the_schema_refuses_what_we_refuse(answer):
    assert not VALIDATOR.is_valid(answer)
    if "id" in answer:
        with pytest.raises(ValueError, match="validation error"):
            read_answer(answer)


@pytest.fixture(scope="module")
def javascript():
    with Bench(Setup(Target("javascript"))) as opened:
        yield opened


@needs_node
def test_javascript_gets_the_verdicts_of_the_built_in_adapter_and_keeps_the_schema(bench, monkeypatch):
    sent, received = [], []
    send, receive = Pipe.send, Pipe.receive
    monkeypatch.setattr(Pipe, "send", lambda self, line, *rest: sent.append(line) or send(self, line, *rest))
    monkeypatch.setattr(Pipe, "receive", lambda self: received.append(receive(self)) or received[-1])
    one_of_each = {case.clause: case for case in read_cases() if not case.needs}
    clauses = ("wire.live", "par.branch_key", "par.attribution", "failure.named", "provenance.blame", "compile.w004")
    with Bench(Setup(Target("javascript"))) as javascript:
        for case in map(one_of_each.__getitem__, clauses):
            result = javascript.run(case)
            assert set(statuses(result, case.clause).values()) == {"pass"}
            assert result.verdicts == bench.run(case).verdicts
        assert javascript.adapter.outline(PROGRAM.source) == bench.adapter.outline(PROGRAM.source) is not None
    Draft202012Validator.check_schema(schema())
    kinds = set()
    for side, lines in (("request", sent), ("answer", received)):
        validator = Draft202012Validator({"$ref": f"#/$defs/{side}", "$defs": schema()["$defs"]})
        for message in map(json.loads, lines):
            validator.validate(message)
            VALIDATOR.validate(message)
            kinds.add(message["type"])
    assert kinds == {
        *("hello", "identify", "start", "alive", "check", "outline", "deploy", "run"),
        *("identity", "started", "compilation", "token", "reply"),
    }


@needs_node
def test_javascript_rounds_no_number(javascript):
    source = "tool Num { provider: http parameters: { n: Int } } flow F(n: Int) -> Int { use Num(n = n) return n }"
    result = javascript.run(parse_case(case_text(source, f"args = {{ n = {2**63 - 1} }}"), "big"))
    seen = [(run.tool_calls[0].body["n"], int(run.reply.value)) for run in result.trial.observations]
    assert seen == [(2**63 - 1, 2**63 - 1)] * 2


@needs_node
def test_a_slow_runtime_is_the_runtimes_fault_and_not_the_adapters(tmp_path):
    runner = write_runner(
        tmp_path,
        command=[sys.executable, "-m", "conformance.reference"],
        env={"PYTHONPATH": "{site}"},
        limits={"run_seconds": 2},
        options={"program": ["node", str(shipped.folder("runners") / "javascript" / "adapter.mjs")]},
    )
    case = parse_case(case_text(PROBE + 'flow F() -> String { use Probe(v = "a") }', "[[tools]]\ndelay_ms = 9000"), "x")
    identity = Identity("axon-reference", "0")
    with Bench(Setup(Target(runner, modes=("sse",)), identity)) as slow:
        result = slow.run(case)
    assert result.trial.observations[0].reply.outcome == "timed-out"
    assert statuses(result, "wire.survives") == {"sse": "fail"}


def test_our_own_python_is_told_where_its_library_is_and_no_other_program(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/opt/python/lib")
    action = "send(type='reply', reply=dict(outcome='completed', value=os.environ.get('LD_LIBRARY_PATH')))"
    with started(scripted_runner(tmp_path, action)) as adapter:
        assert adapter.run(PROGRAM, "json", lambda _: None).value == "/opt/python/lib"
    assert environment(load_manifest("reference"), WIRING)["LD_LIBRARY_PATH"] == "/opt/python/lib"
    assert "LD_LIBRARY_PATH" not in environment(load_manifest("axon-lang"), WIRING)
