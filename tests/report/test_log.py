from dataclasses import replace
from pathlib import Path

import pytest

from conformance.corpus.reader import digest, read_cases
from conformance.jobs.messages import Task, pack, unpack
from conformance.jobs.tasks import RunCases
from conformance.model import codec
from conformance.model.case import Case, ClientRequest
from conformance.model.errors import InputError, Unavailable
from conformance.model.observation import History, Observation, Reply, Round, Served, Trial
from conformance.model.run import Footer
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.report.folder import INVENTORY, OutFolder
from conformance.report.log import RunLog, parse_run, read_run
from conformance.report.seals import sealed_line
from conformance.report.summary import Summary
from conformance.system import shelf
from tests.report.runs import fails, result, run_of

RUN = run_of(result("a", fails(actual="año 😀 \\ud800")), result("b"))


@pytest.fixture
def lines(tmp_path):
    with OutFolder(tmp_path) as out, RunLog.create(out, RUN.header) as log:
        for item in RUN.results.values():
            log.add(item)
        written = log.finish(Footer(1))
    assert read_run(tmp_path) == written
    assert written.results == RUN.results
    return (tmp_path / "results.jsonl").read_bytes().splitlines(keepends=True)


def test_a_log_cut_anywhere_keeps_its_whole_lines_and_has_no_footer(lines):
    for kept in (1, 2, 3):
        run = parse_run([*lines[:kept], lines[kept][:20]], "log")
        assert (len(run.results), run.footer) == (kept - 1, None)


@pytest.mark.parametrize(
    ("index", "old", "new", "message"),
    [
        (0, b'"format":1', b'"format":2', "log:1: .* upgrade"),
        (0, b'"sse"', b'"ssf"', "log:1: .* no mode 'ssf'"),
        (1, b"mode.effects", b"mode.future", "log:2: .* upgrade"),
        (1, b'"sse","status"', b'"ssf","status"', "log:2: .* no mode 'ssf'"),
        (1, b'"id":"a"', b'"id":"a","pins":["utcome"]', "log:2: .* no aspect 'utcome'"),
        (1, b'"fail"', b"7", "log:2: .* wrong shape"),
        (2, b"{", b"[", "log:3: "),
    ],
)
def test_a_spoilt_log_is_refused_with_its_line(lines, index, old, new, message):
    lines[index] = lines[index].replace(old, new, 1)
    with pytest.raises(InputError, match=message):
        parse_run(lines, "log")


def test_an_inventory_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "precious").write_text("")
    (tmp_path / "out" / INVENTORY).write_text(f"../precious\n{tmp_path}/precious\n")
    with OutFolder(tmp_path / "out") as out, RunLog.create(out, RUN.header):
        assert (tmp_path / "precious").exists()


def test_a_long_run_keeps_its_results_on_the_shelf_and_loses_nothing(monkeypatch):
    stored = Path(__file__).parents[1] / "data/0.1.0/run"
    whole = read_run(stored)
    monkeypatch.setattr("conformance.system.shelf.KEPT_AT_HAND", 0)
    long = read_run(stored)
    assert not any(type(each.trial) is Trial or type(each.trial.case) is Case for each in long.results.values())
    assert (long, Summary(long).data()) == (whole, Summary(whole).data())
    for name, each in whole.results.items():
        assert codec.encode(long.results[name]) == codec.encode(each)
        assert long.results[name].of_case(each.trial.case) == each
        assert long.results[name].trial != replace(each.trial, twin_observations=(None,))


ALONE = (Observation("json", Reply("completed")),)


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (History("json", (Round((Served(1, "json", alone=1),)),), ALONE), "refers to a request or a run"),
        (History("json", (Round((Served(2, "json"),)),), ALONE), "refers to a request or a run"),
        (History("json", (Round(()),), ALONE), "refers to a request or a run"),
        (History("json", (Round((Served(1, "jsom"),)),), ALONE), "no mode 'jsom'"),
        (History("json", (), (replace(ALONE[0], mode="jsom"),)), "no mode 'jsom'"),
    ],
)
def test_a_history_that_does_not_hang_together_is_refused(lines, history, message):
    trial = Trial(Case("a", "", requests=(ClientRequest(),)), histories=(history,))
    line = sealed_line({"type": "case", **codec.encode(Result(trial, ()))})
    with pytest.raises(InputError, match=f"log:2: .*{message}"):
        parse_run([lines[0], line], "log")


def test_a_case_on_the_shelf_serves_as_the_case_itself(monkeypatch):
    whole = read_cases((), "requests/ or endpoints/")
    monkeypatch.setattr("conformance.system.shelf.KEPT_AT_HAND", 0)
    shelved = tuple(read_cases((), "requests/ or endpoints/"))
    assert not any(type(case) is Case for case in shelved)
    assert digest(shelved) == digest(whole)
    assert unpack(pack(RunCases(shelved)), Task) == RunCases(tuple(whole))
    assert [replace(case, about="") for case in shelved] == [replace(case, about="") for case in whole]


def test_a_full_shelf_is_told_in_words(monkeypatch):
    database = shelf._database.__wrapped__()
    database.execute("pragma max_page_count = 2")
    monkeypatch.setattr(shelf, "_database", lambda: database)
    monkeypatch.setattr(shelf, "KEPT_AT_HAND", 0)
    with pytest.raises(Unavailable, match=r"disk is full.*TMPDIR"):
        read_cases((), "requests/")


def test_a_signature_that_no_verdict_bears_out_is_no_finding():
    claimed = replace(result("b"), signatures=(Signature("mode.effects", "modes-disagree", ("sse",)),))
    assert Summary(run_of(claimed)).findings == []
