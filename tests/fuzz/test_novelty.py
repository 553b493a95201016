"""What a program is seen to have reached, and what a folder keeps of it for the next night."""

import json

from conformance.fuzz.campaign import novelty
from conformance.fuzz.campaign.novelty import Kept, KeptFile, Novelties, behaviours
from conformance.fuzz.campaign.reach import reach_of
from conformance.language import parse
from conformance.model.observation import Trial
from conformance.report.folder import OutFolder
from tests.clauses.staged import aborted, ran, sent, staged

SOURCE = """tool Probe { provider: http runtime: probe parameters: { v: String } }
flow F() {
  stream { use Probe(v = "tag001") mint Pass as token }
  use Probe(v = "tag002")
  hibernate wake
}"""
FIRST, SECOND = sent("probe", v="tag001"), sent("probe", v="tag002")


def pairs(*runs, conditions=()):
    reach = reach_of(Trial(staged(SOURCE), observations=runs), parse(SOURCE), conditions)
    return set(map(str, reach.pairs))


def test_a_pair_has_run_only_if_every_mode_came_to_it():
    assert {"stream holds mint", "mint then use", "mint then hibernate"} <= pairs(ran(FIRST, SECOND))
    stopped = pairs(ran(FIRST, SECOND), aborted("no", FIRST, mode="sse"))
    assert ("stream holds mint" in stopped, "mint then use" in stopped) == (True, False)


def test_a_failure_is_met_only_if_a_call_failed():
    met = pairs(ran(FIRST), conditions=("failing tool", "persona"))
    assert ("use meets persona" in met, "use meets failing tool" in met) == (True, False)


def test_a_runtimes_own_words_are_new_and_ids_and_the_programs_words_are_not():
    def shown(diagnostic):
        return set(behaviours(Trial(staged(SOURCE), observations=(aborted(diagnostic),))))

    assert shown("Probe went wrong in run a81f") == shown("Pass went wrong in run 77c0")
    assert shown("Probe went wrong") != shown("Probe is missing")


def test_what_is_kept_stops_growing(monkeypatch):
    monkeypatch.setattr(novelty, "MOST_PROGRAMS", 2)
    novelties = Novelties(Kept((f"diagnostic: {number}",), "text") for number in range(50))
    assert (len(novelties.kept), len(novelties.shown)) == (2, 2)
    assert novelties.add(Kept(("if holds use", "diagnostic: new"), "text")) == Kept(("if holds use",))


def test_a_torn_line_and_another_runners_programs_are_passed_over(tmp_path):
    with OutFolder(tmp_path) as out:
        KeptFile(out, "other").add(Kept(("if holds use",), "theirs"))
        with (tmp_path / "explored.jsonl").open("a") as file:
            file.write('{"runner": "acme", "sho')
        KeptFile(out, "acme").add(Kept(("if holds use",), "ours"))
        assert KeptFile(out, "acme").novelties.kept == [Kept(("if holds use",), "ours")]


def test_the_second_night_goes_on_where_the_first_ended(cli, tmp_path):
    def night():
        left_out = [word for name in ("database", "budget", "memory") for word in ("--without", name)]
        done = cli("fuzz", "--campaign", "pairs", *left_out, "--seed", "1", "--examples", "3", "--json")
        assert (done.code, done.json["findings"]) == (0, [])
        return done.json["pairs"], (tmp_path / "out/fuzz/explored.jsonl").read_text()

    first, kept = night()
    assert 0 < len(first["never_ran"]) < first["all"]
    assert "flow Main" in json.loads(kept.split("\n")[0])["case"]
    second, kept_now = night()
    assert set(second["never_ran"]) < set(first["never_ran"])
    assert kept_now.startswith(kept)
