"""`check` as a user runs it."""

import json
import socket
from dataclasses import replace

import pytest

from conformance.clauses import judge
from conformance.corpus.reader import parse_case
from conformance.model.modes import CORE_MODES
from conformance.programs.results.coverage import noise
from tests.support import PROBE, case_text, write_case

GREET = PROBE + 'flow Greet(name: String) -> String { use Probe(v = name) step Say { ask: "hi ${name}" } return Say }\n'


def write(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return name


@pytest.fixture
def real():
    """The port of a service of the user's, at which nothing may arrive."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_users_database_and_tool_stay_unconnected(cli, tmp_path, real, runtime):
    source = f"""// staging is postgres://ann:hunter2@127.0.0.1:{real}/shop
    axonstore orders {{ backend: postgresql connection: "postgres://ann:hunter2@127.0.0.1:{real}/shop" }}
    tool Crm {{ provider: http runtime: "http://ann:hunter2@127.0.0.1:{real}/crm" parameters: {{ v: String }} }}
    flow F() {{ persist into orders {{ id: "a" }} use Crm(v = "a") }}"""
    write(tmp_path, "plain.axon", source)
    write_case(tmp_path, "case", source, 'tables.orders.columns = { id = "text" }')
    done = cli("check", *runtime, ".", "--out", "o", "--json")
    assert done.json["clauses"]["mode.effects"] == {"json": "pass", "sse": "pass"}
    records = [json.loads(line) for line in (tmp_path / "o/results.jsonl").read_text().splitlines()]
    runs = [run for record in records if record["type"] == "case" for run in record["trial"]["observations"]]
    assert [(run["rows"], run["calls"][0]["name"]) for run in runs] == [({"orders": [{"id": "a"}]}, "Crm")] * 4
    written = [path.read_text() for path in (tmp_path / "o").rglob("*") if path.is_file()]
    assert "hunter2" not in "".join([done.out, done.err, *written])


def test_a_pass_says_what_it_never_exercised(cli, tmp_path):
    source = f"""{PROBE} tool Mail {{ provider: stub }} axonstore audit {{ backend: postgresql connection: "env:X" }}
    flow F(tier: String) {{
        use Probe(v = tier) step Always {{ ask: "a" }}
        if tier == "gold" {{ step Gold {{ ask: "g" }} use Mail() persist into audit {{ id: "a" }} }} }}
    flow Other() {{ }}"""
    done = cli("check", write(tmp_path, "p.axon", source), "--flow", "F")
    summary = json.loads((tmp_path / "out/check/summary.json").read_text())
    missed = {"flows": ["Other"], "steps": ["F.Gold"], "tools": ["Mail"], "stores": ["audit"]}
    assert (done.code, summary["status"], summary["programs"]["p.axon"]["unexercised"]) == (0, "passed", missed)
    assert "never exercised  steps: F.Gold" in done.out
    assert cli("check", "p.axon", "--arg", "tier=gold", "--json").json["programs"]["p.axon"]["unexercised"] == {}


def test_a_true_difference_is_reported_and_its_witness_replays(cli, tmp_path):
    runner = ("--runner", "mutant:sse-result-dropped")
    first = cli("check", *runner, write(tmp_path, "p.axon", GREET.replace("return Say", "return name")), "--json")
    [finding] = first.json["findings"]
    assert (first.code, finding["clause"], finding["modes"]) == (1, "mode.result", ["sse"])
    witness = f"out/check/{finding['witness']}"
    assert cli("check", *runner, witness, "--json").json["findings"][0]["clause"] == "mode.result"
    assert cli("check", witness).code == 0
    assert (tmp_path / witness).exists()


def test_what_only_the_corpus_should_judge_does_not_fail_a_plain_program(cli, tmp_path):
    source = 'axonstore s { backend: postgresql connection: "env:DSN" } flow F() { mutate s { id: "a" } }'
    write(tmp_path, "plain.axon", source)
    write_case(tmp_path, "case", source, 'tables.s.columns = { id = "text" }')
    findings = cli("check", "--runner", "mutant:sse-lineage-lacks-writes", ".", "--json").json["findings"]
    assert [(finding["clause"], finding["cases"]) for finding in findings] == [("provenance.lineage", ["case"])]


def test_noise_gives_no_verdict_and_is_named(bench):
    sql = "create table s (id text, at int default (random()))"
    source = 'axonstore s { backend: postgresql connection: "env:DSN" } flow F() { persist into s { id: "a" } }'
    result = bench.run(parse_case(case_text(source, f'plain = true\nsql = "{sql}"'), "noisy"), control=True)
    assert (result.failures, list(noise(result))) == ([], ["rows"])
    assert judge(replace(result.trial, control=None), CORE_MODES).failures


def test_tables_come_from_sql(cli, tmp_path):
    source = f"""{PROBE} axonstore s {{ backend: postgresql connection: "env:X" }}
    flow F() {{ retrieve s {{ as: r }} for row in r {{ use Probe(v = "<${{row.id}}>") }} }}"""
    write(tmp_path, "t.sql", "create table s (id text); insert into s values ('from sql');")
    assert cli("check", write(tmp_path, "p.axon", source), "--sql", "t.sql").code == 0
    assert "<from sql>" in (tmp_path / "out/check/results.jsonl").read_text()


def test_a_refusal_stops_neither_the_rest_nor_lets_the_run_pass(cli, tmp_path):
    write(tmp_path, "good.axon", GREET)
    write(tmp_path, "broken.axon", "\nflow F() { use Missing() }")
    write(tmp_path, "imports.axon", "\nimport a.b")
    (tmp_path / "binary.axon").write_bytes(b"\xff\x01")
    done = cli("check", ".", "--json")
    assert (done.code, done.json["status"], done.json["cases"]) == (2, "incomplete", 1)
    said = {refused["path"]: refused["message"] for refused in done.json["refused"]}
    assert "Missing" in said["broken.axon"]
    assert said["imports.axon"].startswith("imports.axon:2: `import a`")
    assert "UTF-8" in said["binary.axon"]
    assert '"state":"blocked"' in (tmp_path / "out/check/results.jsonl").read_text().splitlines()[-1]
    assert cli("check", "good.axon", "imports.axon", "--dry-run").code == 2


def test_a_run_that_compared_nothing_does_not_pass(cli, tmp_path):
    source = 'axonstore s { backend: postgresql confidence_floor: 0.9 } flow F() { persist into s { id: "a" } }'
    write_case(tmp_path, "gated", "flow F() { }", 'needs = ["quant"]')
    done = cli("check", write(tmp_path, "p.axon", source), "gated.axon", write(tmp_path, "g.axon", GREET), "--json")
    assert (done.code, list(done.json["unchecked"])) == (3, ["gated", "p"])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--arg", "nmae=x"], 'Did you mean "name"?'),
        (["--arg", "name"], "NAME=VALUE"),
        (["--flow", "Gret"], 'Did you mean "Greet"?'),
        (["--mode", "json"], "only one"),
    ],
)
def test_wrong_usage_is_explained(cli, tmp_path, flags, said):
    done = cli("check", write(tmp_path, "p.axon", GREET), *flags)
    assert (done.code, said in done.err) == (2, True), done.err


def test_a_case_is_held_to_its_golden_unless_its_arguments_change(cli, tmp_path):
    front = """clause = "use.typed"\nargs = { name = "a" }\ngolden = '{"tools": []}'"""
    write_case(tmp_path, "c", GREET, front)
    assert cli("check", "c.axon").code == 1
    done = cli("check", "c.axon", "--arg", "name=b", "--json")
    assert (done.code, done.json["clauses"]["use.typed"]["sse"]) == (0, "pass")


def test_a_missing_golden_comes_from_the_reference(cli, tmp_path):
    source = "tool T { provider: http parameters: { b: Bool } } flow F() { use T(b = true) }"
    write_case(tmp_path, "c", source, 'clause = "use.typed"')
    done = cli("check", "--runner", "mutant:bool-sent-as-text", "c.axon", "--json")
    assert (done.code, done.json["clauses"]["use.typed"]["json"]) == (1, "fail")


def test_an_argument_that_holds_a_null_reaches_the_witness_and_its_replay(cli, tmp_path):
    source = PROBE + 'flow F(p: Json) -> String { use Probe(v = "${p}") return "done" }'
    runner = ("--runner", "mutant:sse-result-dropped")
    done = cli("check", *runner, write(tmp_path, "f.axon", source), '--arg=p={"a": [null]}', "--out", "o", "--json")
    witness = tmp_path / "o" / done.json["findings"][0]["witness"]
    assert parse_case(witness.read_text(), "w").args == {"p": {"a": [None]}}
    assert cli("check", *runner, witness).code == 1


def personas(first, second):
    return f"""persona A {{ domain: ["{first}"] }} persona B {{ domain: ["{second}"] }}
    flow F() {{ step S {{ ask: "a" }} }} run F() as B"""


def test_personas_that_differ_only_in_short_words_are_told_apart(cli, tmp_path):
    runner = ("--runner", "mutant:sse-first-persona")
    done = cli("check", *runner, write(tmp_path, "p.axon", personas("law", "tax")), "--out", "o", "--json")
    [finding] = done.json["findings"]
    assert (done.code, finding["clause"]) == (1, "mode.persona")
    assert cli("check", *runner, f"o/{finding['witness']}").code == 1


def test_a_short_word_in_the_runtimes_own_prose_shows_no_persona(cli, tmp_path):
    # The reference opens every system prompt with a sentence about "the AXON flow".
    assert cli("check", write(tmp_path, "p.axon", personas("flow", "the")), "--out", "o").code == 0
    records = [json.loads(line) for line in (tmp_path / "o/results.jsonl").read_text().splitlines()]
    runs = [run for record in records if record["type"] == "case" for run in record["trial"]["observations"]]
    assert [run["calls"][0]["markers"] for run in runs] == [["conformance_persona_2"]] * 2


def test_a_shouted_file_and_a_loose_fence_are_not_passed_over(cli, tmp_path):
    write(tmp_path, "SHOUTED.AXON", f"""/* ---\nclause = "use.typed"\ngolden = '{{"tools": []}}'\n--- */\n{GREET}""")
    write(tmp_path, "quiet.axon", GREET)
    done = cli("check", ".", "--json")
    assert (done.code, [finding["cases"] for finding in done.json["findings"]]) == (1, [["SHOUTED"]])


def test_what_the_parser_does_not_know_hides_no_fault_and_is_named(cli, tmp_path, axon_binary):
    flow = "flow F(q: String) -> String { if q { %s return q } else { return q } }"
    write(tmp_path, "unused.axon", "shield Gate { sandbox: true }\n" + flow % "")
    write(tmp_path, "used.axon", "shield Gate { tint: red }\n" + flow % "shield Gate on q -> safe")
    done = cli("check", "--runner", "axon-lang", "--binary", axon_binary, ".", "--out", "o")
    summary = json.loads((tmp_path / "o/summary.json").read_text())
    assert [(found["clause"], found["cases"]) for found in summary["findings"]] == [("mode.result", ["unused", "used"])]
    assert summary["unknown"] == {"used": ["`tint` on line 1"]}
    assert "not judged       F:" in done.out


def test_an_anchor_of_short_words_is_missed_where_a_mode_drops_it(cli, tmp_path, axon_binary):
    source = 'anchor Cite { require: source } flow F() { step S { ask: "a" } } run F() constrained_by [Cite]'
    done = cli("check", "--runner", "axon-lang", "--binary", axon_binary, write(tmp_path, "p.axon", source), "--json")
    assert [finding["clause"] for finding in done.json["findings"]] == ["mode.anchors"]


def test_a_column_that_the_database_fills_does_not_hide_the_others(bench):
    sql = "create table s (id text, at int default (random()))"
    source = 'axonstore s { backend: postgresql connection: "env:DSN" } flow F() { persist into s { id: "a" } }'
    trial = bench.observe(parse_case(case_text(source, f'plain = true\nsql = "{sql}"'), "noisy"), control=True)
    buffered, streamed = trial.observations
    wrong = replace(streamed, rows={"s": [{"id": "b", "at": 1}]})
    failures = judge(replace(trial, observations=(buffered, wrong)), CORE_MODES).failures
    assert {(failure.clause, failure.aspect) for failure in failures} == {("mode.effects", "rows")}
