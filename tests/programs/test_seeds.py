"""`fuzz --seeds`: users' own programs in drawn worlds, and spliced."""

from contextlib import suppress

import pytest

from conformance import parse_case, read_case
from conformance.corpus.writer import render_case
from conformance.fuzz.campaign.drawing import batch
from conformance.fuzz.campaign.sources import pool_of
from conformance.fuzz.generation.assembly import assemble
from conformance.fuzz.generation.examples import Generator
from conformance.fuzz.generation.seeds import WORLDS
from conformance.model.errors import InputError
from conformance.prediction import Invalid
from tests.programs.projects import desk, take, write

NOTE = """tool Log { provider: http runtime: "https://audit.example.com/log" parameters: { v: String } }
flow Note(text: String) {
  use Log(v = "begun")
  step Short { ask: "shorten ${text}" }
  use Log(v = Short)
}
"""


def drawn(folder, files, edition=2):
    return batch(Generator((), (), (), edition, seeds=take(folder, files).seeds()), "1", 60)


def test_each_world_leaves_the_guarded_program_alone_and_can_be_saved(tmp_path):
    examples = drawn(tmp_path, {"note.axon": NOTE})
    assert {example.campaign for example in examples} == set(WORLDS)
    (source,) = {example.case.source for example in examples}
    assert "example.com" not in source
    for example in examples:
        case, saved = example.case, parse_case(render_case(example.case), "saved")
        assert (saved.args, saved.model, saved.requests, saved.plain) == (case.args, case.model, case.requests, True)


@pytest.mark.parametrize(
    ("files", "edition", "campaigns"),
    [
        (desk(), 2, {"values", "failure", "delivery", "turns"}),
        (
            {"note.axon": NOTE.replace("use Log(v = Short)", 'reason Why { ask: "why" }')},
            2,
            {"values", "failure", "delivery"},
        ),
        ({"note.axon": NOTE}, 1, {"values", "failure"}),
    ],
)
def test_a_world_is_drawn_only_where_it_cannot_rightly_change_the_run(tmp_path, files, edition, campaigns):
    assert {example.campaign for example in drawn(tmp_path, files, edition)} == campaigns


def test_a_scenario_steers_its_seed_and_expects_nothing_of_it(tmp_path):
    (seed,) = take(tmp_path, desk()).seeds()
    assert (seed.args, seed.model[0].reply, seed.expect) == ({"text": "fire"}, "urgent", None)
    with pytest.raises(InputError, match="None of these campaigns fits"):
        Generator(["histories"], (), (), 2, seeds=[seed])


def test_a_spliced_seed_is_still_guarded_and_only_compared_with_itself(tmp_path):
    (seed,) = take(tmp_path, {"note.axon": NOTE}).seeds()
    cases = []
    for example in batch(Generator(["splices"], ["database"], (), 2, seeds=[seed], pool=pool_of(())), "1", 30):
        with suppress(Invalid):
            cases.append(assemble(example).case)
    assert len({case.source for case in cases}) > 10
    for case in cases:
        assert (case.flow, case.plain, case.twin, case.tables) == (seed.flow, True, None, {})
        assert "example.com" not in case.source
        assert parse_case(render_case(case), case.id).facts == case.facts


def test_a_campaign_that_generates_takes_no_seed(tmp_path):
    with pytest.raises(InputError, match='"pairs" takes no --seeds'):
        Generator(["pairs"], (), (), 2, seeds=take(tmp_path, {"note.axon": NOTE}).seeds())


def test_a_correct_runtime_is_not_accused(cli, tmp_path):
    write(tmp_path, desk() | {"note.axon": NOTE})
    done = cli("fuzz", "--seeds", ".", "--seed", "1", "--examples", "24", "--json")
    assert (done.code, done.json["findings"]) == (0, [])
    assert set(done.json["coverage"]["seeds"]) == {"desk:urgent is logged", "note"}
    assert {"delivery.same", "retry.intact", "failure.identical"} <= set(done.json["coverage"]["clauses"])
    # A campaign leaves the splices of its first hundred programs for last.
    done = cli("fuzz", "--seeds", ".", "--seed", "1", "--examples", "8", "--campaign", "splices", "--json")
    assert (done.code, done.json["findings"], done.json["coverage"]["campaigns"]) == (0, [], {"splices": 8})


def test_a_bug_that_check_cannot_show_is_found_reduced_and_known_the_next_night(cli, tmp_path):
    write(tmp_path, {"note.axon": NOTE})
    night = ("fuzz", "--runner", "mutant:argument-cut-at-4-kib", "--seeds", "note.axon", "--campaign", "sizes")
    done = cli(*night, "--seed", "1", "--examples", "2", "--json")
    assert (done.code, [finding["clause"] for finding in done.json["findings"]]) == (1, ["size.text"])
    (witness,) = (tmp_path / "out/fuzz/findings").glob("*.axon")
    assert "begun" not in read_case(witness).source
    done = cli(*night, "--seed", "1", "--examples", "1", "--json")
    assert (done.code, done.json["known"]) == (0, [witness.stem])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--seeds", "."], "desk.scenarios.toml:3: the flow has no parameter"),
        (["--arg", "text=a"], "Name them with --seeds"),
    ],
)
def test_wrong_input_starts_no_campaign(cli, tmp_path, arguments, said):
    write(tmp_path, {name: text.replace("{ text =", "{ txet =") for name, text in desk().items()})
    done = cli("fuzz", *arguments)
    assert (done.code, said in done.err, (tmp_path / "out").exists()) == (2, True, False), done.err


def test_a_scenario_whose_model_fails_once_is_held_to_the_run_in_which_it_does_not(cli, tmp_path):
    scripts = 'model = [{ fail = 503, times = 1 }, { reply = "ok" }]'
    write(tmp_path, {"note.axon": NOTE, "note.scenarios.toml": f'[[scenario]]\nname = "busy"\n{scripts}'})
    done = cli("check", "note.axon", "--runner", "mutant:retry-reruns-the-flow", "--json")
    assert (done.code, [finding["clause"] for finding in done.json["findings"]]) == (1, ["retry.intact"])
