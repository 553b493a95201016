import gzip
from dataclasses import replace

import pytest

from conformance.catalogue.clauses import render_clauses
from conformance.catalogue.confirmation import Confirmation, confirmations, read_record
from conformance.corpus.reader import parse_case
from conformance.model import codec
from conformance.model.case import Script
from conformance.model.errors import InputError
from conformance.model.observation import Call, Compilation, Gap, Observation, Reply, Trial
from conformance.model.run import Header, Identity, Run
from conformance.model.verdict import Result
from tests.support import PROBE, case_text

FRONT = 'clause = "use.typed"\nabout = "A `v` | <b>"\nbasis = "The law says so."'
CASE = replace(
    parse_case(case_text(PROBE + 'flow F() -> String { use Probe(v = "a") return "r" }', FRONT), "use/one"),
    golden={"tools": [{"tool": "probe", "arguments": {"v": "a"}}], "result": "r"},
)
HEADER = Header(1, "certify", "0", "axon-lang", Identity("axon-lang", "4.5.0"), ("json", "sse"), (), (CASE.id,))


def seen(mode, v="a", outcome="completed", **reply):
    return Observation(mode, Reply(outcome, **reply), (Call("tool", "probe", {"v": v}),))


def record(*observations, case=CASE, **trial):
    trial = {"deployed": Compilation("accepted"), **trial}
    return Run(HEADER, {case.id: Result(Trial(case, observations=observations, **trial), ())})


def standing(run, case=CASE):
    return confirmations([case], run)[case.id].standing


def test_one_mode_that_gives_the_golden_confirms_it():
    run = record(seen("json", "wrong", value="r"), seen("sse", value="r"))
    assert confirmations([CASE], run) == {CASE.id: Confirmation("confirmed", ("sse",))}


@pytest.mark.parametrize(
    "run",
    [
        record(seen("json", "wrong", value="r"), seen("sse", value="wrong")),
        record(seen("sse")),
        record(seen("json", outcome="crashed", value="r")),
        record(deployed=Compilation("refused", "no")),
    ],
    ids=["half in each mode", "not reported", "crashed", "refused"],
)
def test_anything_less_contests_it(run):
    assert standing(run) == "contested"


def test_the_golden_is_todays_and_not_the_recorded_one():
    run = record(seen("json", value="r"), case=replace(CASE, golden={"result": "old"}, about="Other words."))
    assert standing(run) == "confirmed"
    assert standing(run, replace(CASE, golden={"result": "old"})) == "contested"


@pytest.mark.parametrize(
    "change", [{"id": "other"}, {"source": PROBE}, {"args": {"q": 1}}, {"tools": (Script(reply="x"),)}]
)
def test_a_case_that_was_not_the_one_observed_is_unconfirmed(change):
    assert standing(record(seen("json", value="r")), replace(CASE, **change)) == "unconfirmed"


def test_what_never_ran_is_unconfirmed_and_a_case_without_a_golden_is_not_counted():
    assert (
        standing(None) == standing(record(deployed=None, gaps={"json": Gap("blocked", "no database")})) == "unconfirmed"
    )
    assert confirmations([replace(CASE, golden=None)], record(seen("json"))) == {}


def test_a_record_is_a_gzipped_run_log(tmp_path):
    path, run = tmp_path / "results.jsonl.gz", record(seen("json", value="r"))
    records = [{"type": "header", **codec.encode(HEADER)}, {"type": "case", **codec.encode(run.results[CASE.id])}]
    packed = gzip.compress("".join(codec.line(each) + "\n" for each in records).encode())
    path.write_bytes(packed)
    assert standing(read_record(path)) == "confirmed"
    for damaged in (packed[:-20], b"not gzip"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="gzipped run log"):
            read_record(path)


def test_the_page_gives_each_clause_its_evidence():
    page = render_clauses([CASE], {"bool-as-text": ["use.typed"]}, record(seen("json", "wrong")))
    section = page.partition("### use.typed\n")[2].partition("###")[0]
    assert "- Mutants: `bool-as-text`" in section
    assert "| contested | A `v` &#124; &lt;b&gt; **Basis:** The law says so. |" in section
    assert "(#usetyped) | must | 1 | 1 | 0 | 1 | 0 |" in page
    assert "recorded observations of axon-lang 4.5.0" in page
