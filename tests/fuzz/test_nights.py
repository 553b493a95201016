"""Several nights in one folder: the ledger is right each morning."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from conformance.model.signature import Signature
from conformance.report.ledger import Entry, Ledger, Sighting
from conformance.report.ledger_views import ledger_markdown
from tests.report.judged import HOSTILE
from tests.support import acme_runner


def test_a_bug_is_found_fixed_back_and_muted(cli, tmp_path):
    def night(build, examples="1"):
        short = ("--campaign", "dispatch", "--without", "database", "--seed", "1", "--examples", examples)
        done = cli("fuzz", *acme_runner(tmp_path, build), *short)
        (bug,) = cli("ledger", "--json").json["bugs"]
        (witness,) = (tmp_path / "out/fuzz").glob("*/*.axon")
        return done, bug, (done.code, bug["state"], witness.parent.name)

    done, first, morning = night("bool-sent-as-text", "20")
    assert (morning, first["first_seen"]) == ((1, "open", "findings"), first["last_seen"])
    assert re.search(rf"found {first['name']} after \d+:\d\d: ", done.err)
    assert list(json.loads((tmp_path / "out/fuzz/summary.json").read_text())["found_after"]) == [first["name"]]

    done, fixed, morning = night("")
    assert (morning, done.out.split("\n")[0]) == ((0, "fixed", "fixed"), f"FIXED  {first['name']}")
    assert fixed["last_seen"] == first["last_seen"]
    assert fixed["fixed_on"]["digest"] != first["first_seen"]["digest"]

    done, back, morning = night("bool-sent-as-text")
    assert (morning, done.out.split("\n")[0]) == ((1, "back", "findings"), f"BACK AGAIN  {first['name']}")
    assert (back["first_seen"], cli("verify", "out/fuzz").code) == (first["first_seen"], 0)
    assert night("bool-sent-as-text")[2] == (0, "back", "findings")

    assert cli("ledger", "--mute", first["name"]).code == 2
    assert "muted: after the release" in cli("ledger", "--mute", first["name"], "--reason", "after the release").out
    assert night("")[2] == (0, "fixed", "fixed")
    assert night("bool-sent-as-text")[2] == (0, "muted", "findings")


@pytest.mark.parametrize("text", ["{", "[]", '{"format": 1, "entries": {"a": 1}}', '{"format": 2}'])
def test_a_spoilt_ledger_is_refused_and_left_as_it_is(cli, tmp_path, text):
    (tmp_path / "night").mkdir()
    (tmp_path / "night/ledger.json").write_text(text)
    for command in (("ledger", "night"), ("fuzz", "--examples", "1", "--out", "night")):
        done = cli(*command)
        assert (done.code, "ledger.json" in done.err) == (2, True)
    assert (tmp_path / "night/ledger.json").read_text() == text


def test_the_markdown_fits_an_issue_and_keeps_foreign_text_inert():
    night = Sighting("2030-01-02T03:04:05Z", HOSTILE)
    entry = Entry(Signature("use.typed", "kind", ("json",), (HOSTILE,)), HOSTILE, "acme", night, night)
    text = ledger_markdown(Ledger({f"bug-{number}": entry for number in range(500)}))
    assert (len(text) <= 65_536, "500 open" in text, "more, which" in text) == (True, True, True)
    page = MarkdownIt("commonmark").enable("table").render(text)
    assert not re.search(r"</script|<img|<a |<!--|[\x00\x1b\u202e]", page)
    assert json.loads(Ledger({"a": entry}).text())["format"] == 1


def test_every_command_says_what_the_runtime_did(cli, tmp_path):
    runner = acme_runner(tmp_path, "bool-sent-as-text")
    night = cli("fuzz", *runner, "--campaign", "dispatch", "--without", "database", "--seed", "1", "--examples", "20")
    (witness,) = (tmp_path / "out/fuzz/findings").glob("*.axon")
    told = {
        "fuzz": night.err,
        "witness": witness.read_text(),
        "ledger": cli("ledger").out,
        "replay": cli("replay", *runner, str(witness)).out,
        "reduce": cli("reduce", *runner, str(witness), "-o", "small.axon").out,
    }
    assert [name for name, text in told.items() if "arrives as text" not in text] == []
