"""The certificate, `verify` and `merge`."""

import hashlib
import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from conformance.jobs.publishing import publish
from conformance.model.errors import ConformanceError, InputError
from conformance.model.run import Footer, Identity, Stage
from conformance.report import verification
from conformance.report.baseline import Baseline
from conformance.report.certificate import certificate, certificate_files
from conformance.report.diff.runs import compare_runs
from conformance.report.folder import OutFolder
from conformance.report.log import read_run
from conformance.report.merging import read_shards
from conformance.report.resuming import resumed_log
from conformance.report.summary import Summary
from conformance.report.verification import verify_run
from tests.report.judged import DONE, HOSTILE, result, run_of, saved

RUN = run_of(result("a"), result("b", "two"), result("c"))
STOPPED = (Stage("cases", "blocked", ("interrupted",), "It was interrupted."),)


@pytest.fixture(autouse=True)
def small_corpus(monkeypatch):
    monkeypatch.setattr(verification, "read_cases", lambda edition: [r.trial.case for r in RUN.results.values()])


@pytest.fixture
def folder(tmp_path):
    return saved(RUN, tmp_path / "run")


def failed(folder):
    found = verify_run(folder)
    assert found.exit_code == 1
    return [check.name for check in found.checks if check.state == "failed"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def reseal(folder, change):
    """Edit the records as a careful forger would, with a new digest."""
    *records, footer = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    body = "".join(json.dumps(record) + "\n" for record in change(records))
    footer["digest"] = hashlib.sha256(body.encode()).hexdigest()
    (folder / "results.jsonl").write_text(body + json.dumps(footer) + "\n")


def test_what_a_certificate_says(folder):
    data = json.loads((folder / "certificate.json").read_text())
    assert (data["format"], data["status"], data["capabilities"]) == (1, "not-certified", ["budget"])
    assert data["runtime"] == {"name": "acme", "version": "1.0", "digest": "ab" * 32}
    assert data["corpus"] == {"digest": RUN.header.corpus, "cases": 3}
    assert data["modes"] == {"json": "certified", "sse": "not-certified"}
    assert data["laws"]["mode"] == {"json": "pass", "sse": "fail"}
    assert data["command"] == "axon-conformance certify --binary 'my axon'"
    assert "**Not certified.**" in (folder / "certificate.md").read_text()
    assert certificate(Summary(run_of(result("a"))))["status"] == "certified"


def test_from_edition_2_on_it_lists_the_capabilities_and_shows_the_manual_by_page():
    budgeted = result("a").of_case(replace(result("a").trial.case, needs=("budget",)))
    unjudged = replace(result("b").of_case(replace(result("b").trial.case, needs=("grad",))), verdicts=())
    summary = Summary(run_of(budgeted, unjudged, edition=2, capabilities=("budget", "grad")))
    data, page = certificate(summary), certificate_files(summary)["certificate.md"]
    coverage = data["capability_coverage"]
    assert (coverage["covered"], coverage["unexercised"]) == (["budget"], ["grad"])
    assert ("dataspace" in coverage["unclaimed"], "grad" in coverage["unclaimed"]) == (True, False)
    assert summary.data()["capability_coverage"] == coverage
    assert "| Declared and covered | `budget` |" in page
    laws, promises = page.split("## The manual, page by page")
    assert data["pages"]["memory.md"] == ["values.memory"]
    assert ("`values.memory`" in laws, "`values.memory`" in promises) == (False, True)
    assert {"capability_coverage", "pages"}.isdisjoint(certificate(Summary(RUN)))


def test_a_baseline_has_no_bearing():
    assert certificate_files(Summary(RUN, Baseline())) == certificate_files(Summary(RUN)) != {}


@pytest.mark.parametrize(
    "run",
    [
        run_of(result("a"), whole=False),
        run_of(result("a"), shard=(1, 1)),
        run_of(result("a"), planned=("a", "b")),
        run_of(result("a"), stages=STOPPED),
        run_of(),
    ],
)
def test_a_filtered_partial_or_empty_run_gets_none_and_leaves_no_older_one(folder, run):
    assert not list(saved(run, folder).glob("certificate*"))


def test_it_shows_the_manifest_and_the_must_clauses_that_judged_nothing():
    runtime = Identity("acme", "1.0", manifest={"fields": {"lineage": ["trail"]}})
    page = certificate_files(Summary(run_of(result("a"), runtime=runtime)))["certificate.md"]
    assert 'fields = {"lineage": ["trail"]}' in page
    unexamined = next(line for line in page.split("\n") if "judged nothing" in line)
    assert ("`provenance.lineage`" in unexamined, "`mode.effects`" in unexamined) == (True, False)


def test_hostile_text_stays_text():
    runtime = Identity(HOSTILE, HOSTILE, HOSTILE, (HOSTILE,))
    run = run_of(result("a"), runtime=runtime, runner=HOSTILE, database=HOSTILE, command=(HOSTILE,))
    page = MarkdownIt("commonmark").enable("table").render(certificate_files(Summary(run))["certificate.md"])
    assert not re.search(r"</script|<img|<a |<em|<!--|[\x00\x1b\u202e]|^::", page, re.MULTILINE)
    assert "@name" not in re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)


def test_an_untouched_run_is_consistent_also_after_git_changed_its_line_endings(folder):
    for path in folder.glob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    found = verify_run(folder)
    assert {check.state for check in found.checks} == {"ok"}
    assert (found.exit_code, found.run_status, found.shipped_corpus) == (0, "not-certified", True)


def test_another_corpus_is_named(tmp_path):
    found = verify_run(saved(run_of(result("a")), tmp_path))
    assert not found.shipped_corpus
    assert any("NOT the corpus" in check.detail for check in found.checks)


def test_an_interrupted_run_is_undecided_until_it_is_resumed(tmp_path):
    saved(replace(run_of(result("a"), stages=STOPPED), header=RUN.header), tmp_path)
    assert verify_run(tmp_path).exit_code == 3
    with OutFolder(tmp_path) as out, resumed_log(out, RUN.header, print) as log:
        log.add(RUN.results["b"])
        log.add(RUN.results["c"])
        publish(Summary(log.finish(Footer(1, DONE))), out)
    assert verify_run(tmp_path).exit_code == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:-1],
        lambda lines: [*lines[:-1], lines[-1][:20]],
        lambda lines: lines[:2] + lines[3:],
        lambda lines: [lines[0], lines[2], lines[1], *lines[3:]],
        lambda lines: [*lines, lines[1]],
        lambda lines: [*lines[:2], "garbage\n", *lines[2:]],
        lambda lines: [line.replace('"1.0"', '"2.0"') for line in lines],
    ],
)
def test_a_cut_or_edited_log_is_found(folder, damage):
    log = folder / "results.jsonl"
    log.write_text("".join(damage(log.read_text().splitlines(keepends=True))))
    assert "log" in failed(folder)


def test_a_new_digest_does_not_hide_a_changed_verdict(folder):
    reseal(folder, lambda records: json.loads(json.dumps(records).replace('"fail"', '"pass"')))
    assert failed(folder) == ["verdicts", "summary", "certificate"]


def test_a_trial_that_no_bench_could_have_made_is_an_edit(folder, tmp_path):
    def with_an_endpoint_that_is_no_axon(records):
        records[1]["trial"]["case"]["endpoint"] = {"fields": "#"}
        records[1]["trial"]["edition"] = 2
        return records

    reseal(folder, with_an_endpoint_that_is_no_axon)
    assert "verdicts" in failed(folder)
    older = saved(replace(RUN, header=replace(RUN.header, suite="0.1.0")), tmp_path / "older")
    with pytest.raises(InputError, match="cannot be judged"):
        compare_runs(read_run(older), read_run(folder))


def test_a_new_digest_does_not_hide_a_dropped_case(folder):
    reseal(folder, lambda records: records[:2] + records[3:])
    assert "cases" in failed(folder)
    reseal(folder, lambda records: [records[0] | {"planned": ["a", "c"]}, *records[1:]])
    assert "corpus" in failed(folder)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("certificate.json", "not-certified", "certified"),
        ("certificate.json", "{", "["),
        ("certificate.md", "**fail**", "pass"),
        ("summary.json", "not-certified", "certified"),
    ],
)
def test_an_edited_file_is_found(folder, name, old, new):
    edit(folder / name, old, new)
    assert failed(folder) == [name.partition(".")[0]]


def test_a_borrowed_certificate_is_found(folder, tmp_path):
    filtered = saved(run_of(result("a"), whole=False), tmp_path / "filtered")
    assert verify_run(filtered).exit_code == 0
    (folder / "certificate.json").rename(filtered / "certificate.json")
    assert failed(filtered) == failed(folder) == ["certificate"]


def test_another_suite_is_not_accused_and_a_later_format_is_refused(tmp_path):
    lenient = replace(result("a", "two"), verdicts=result("a").verdicts)
    assert verify_run(saved(run_of(lenient, suite="0.0.1"), tmp_path)).exit_code == 3
    edit(tmp_path / "certificate.json", '"format": 1', '"format": 2')
    with pytest.raises(InputError, match="has format 2"):
        verify_run(tmp_path)


def shard(tmp_path, number, total=2, **fields):
    results = list(RUN.results.values())[number - 1 :: total]
    run = run_of(*results, **{"shard": (number, total), "corpus": RUN.header.corpus, **fields})
    return saved(run, tmp_path / f"shard-{number}-{total}")


def test_merged_shards_give_the_certificate_of_one_run(cli, folder, tmp_path):
    shards = [shard(tmp_path, number, 4) for number in (3, 4, 1, 2)]
    assert cli("merge", *shards, "--out", "merged").code == 1
    for name in ("certificate.json", "certificate.md"):
        assert (tmp_path / "merged" / name).read_bytes() == (folder / name).read_bytes()
    assert read_run(tmp_path / "merged").header == RUN.header
    assert cli("verify", "merged", "--json").json["status"] == "consistent"


@pytest.mark.parametrize(
    ("fields", "blocker"),
    [
        ({"version": "2.0"}, "shards_differ"),
        ({"runtime": Identity("acme", "1.0", "cd" * 32)}, "shards_differ"),
        ({"corpus": "other"}, "shards_differ"),
        ({"modes": ("json",)}, "shards_differ"),
        ({"suite": "0.0.1"}, "shards_differ"),
        ({"total": 3}, "shards_differ"),
        ({"shard": (1, 2)}, "shard_duplicate"),
        ({"shard": None}, "not_a_shard"),
        ({"stages": STOPPED}, "shard_incomplete"),
        ({"planned": ("b", "d")}, "shard_incomplete"),
    ],
)
def test_a_shard_that_does_not_fit_is_refused(tmp_path, fields, blocker):
    with pytest.raises(ConformanceError) as refusal:
        read_shards([shard(tmp_path, 1), shard(tmp_path, 2, **fields)])
    assert refusal.value.blocker == blocker


def test_a_missing_or_edited_shard_is_refused(tmp_path):
    first, second = shard(tmp_path, 1), shard(tmp_path, 2)
    with pytest.raises(InputError, match="missing: 2/2"):
        read_shards([first])
    edit(second / "results.jsonl", '"fail"', '"pass"')
    with pytest.raises(InputError, match="edited"):
        read_shards([first, second])


def test_merging_into_a_shard_is_refused(cli, tmp_path):
    first, second = shard(tmp_path, 1), shard(tmp_path, 2)
    assert cli("merge", first, second, "--out", first).code == 2
    assert read_run(first).header.shard == (1, 2)
