"""Tools that stream, the moves of an agent's model, and what is recorded of a request that a runtime words itself."""

from contextlib import closing

import httpx
import pytest

from conformance.adapters import Target
from conformance.adapters.manifest import Replies, load_manifest
from conformance.adapters.sse import SseParser
from conformance.bench.asks import find_ask
from conformance.bench.bench import Bench, Setup
from conformance.bench.model_wire import ModelRequest, Turn, read_request
from conformance.bench.recording import Recording
from conformance.bench.redaction import steady
from conformance.bench.spies import Spies
from conformance.bench.variants import worded
from conformance.corpus.reader import parse_case
from conformance.model.case import Case, Script
from conformance.model.errors import InputError
from tests.support import case_text

AGENT = 'agent A { goal: "g" max_iterations: 2 } flow F(q: String) { step S { A(q) ask: "Sum up" } }'


def fetch(script):
    with closing(Spies()) as spies, httpx.Client(trust_env=False, timeout=60) as client:
        spies.recording = Recording(Case("c", "", tools=(script,)), streamed=True, patience=60)
        return client.post(f"{spies.tools_url}/feed", json={})


def test_a_tool_streams_an_event_for_each_chunk():
    response = fetch(Script(stream="sse", tokens=("two\nlines", " é")))
    assert response.headers["Content-Type"] == "text/event-stream"
    assert [event.data for event in SseParser().feed(response.content)] == ["two\nlines", " é"]


def test_a_tool_streams_a_line_for_each_chunk():
    response = fetch(Script(stream="ndjson", tokens=("[1]", "[2]")))
    assert (response.headers["Content-Type"], response.text) == ("application/x-ndjson", "[1]\n[2]\n")


def test_a_tool_s_stream_can_be_cut():
    with pytest.raises(httpx.RemoteProtocolError):
        fetch(Script(stream="sse", tokens=("one",), fault="cut"))


def test_a_move_is_put_in_the_runner_s_words():
    model = (Script(move="act", reply="{text}"), Script(move="accept"), Script(reply="plain"))
    spoken = worded(Case("c", "", model=model), Replies(act="{use} {text}", accept="fine"))
    assert [script.reply for script in spoken.model] == ["{use} {text}", "fine", "plain"]


def runner(folder, replies):
    manifest = (
        'name = "r"\ncommand = ["{python}", "-m", "conformance.reference"]\ncapabilities = ["agent", "step_body"]\n'
    )
    (folder / "runner.toml").write_text(f'{manifest}[env]\nPYTHONPATH = "{{site}}"\n[replies]\n{replies}')
    return str(folder)


def test_a_move_that_the_runner_does_not_word_is_unsupported(tmp_path):
    case = parse_case(case_text(AGENT, 'edition = 2\nmodel = [{ move = "accept" }]'), "c")
    with Bench(Setup(Target(runner(tmp_path, 'act = "{text}"')))) as bench:
        said = {(each.status, each.message) for each in bench.run(case).verdicts}
    assert said == {("unsupported", "the runner does not say how to word the move accept, under [replies]")}


def test_a_wording_needs_a_place_for_its_text(tmp_path):
    with pytest.raises(InputError, match=r"has no \{text\}"):
        load_manifest(runner(tmp_path, 'act = "ACT"'))


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ('model = [{ move = "act" }]', "no reply"),
        ('model = [{ move = "accept", fail = 500 }]', "goes with none of"),
        ('tools = [{ stream = "sse", fault = "garble" }]', "can fail only with"),
        ('tools = [{ stream = "ndjson", tokens = ["a\\nb"] }]', "line break"),
    ],
)
def test_a_script_that_cannot_be_played_is_refused(front, cause):
    with pytest.raises(InputError, match=cause):
        parse_case(case_text(AGENT, front), "c")


def test_a_step_s_ask_is_found_beside_an_agent():
    facts = parse_case(case_text(AGENT, "edition = 2"), "c").facts
    request = ModelRequest((Turn("user", "Proceed."),), system="Sum up\nTransport: sse")
    assert find_ask(request, facts, ()).text == "Sum up"


def test_the_limit_is_read_under_either_name():
    body = {"messages": [], "temperature": 0, "max_completion_tokens": 5}
    assert read_request(body).sampling == {"temperature": 0, "max_tokens": 5}


def test_the_number_of_a_panicked_task_is_no_part_of_a_diagnostic():
    assert steady("task 119 panicked in task 2") == "task <task> panicked in task 2"
