import json

import pytest

from tests.support import PROBE, write_case

FRONT = 'clause = "use.typed"\nabout = "{}"\nargs = {{ q = "a\\r\\nb" }}'
FLOW = PROBE + "flow F(q: String) -> String { use Probe(v = q) }"
GOLDEN = {"tools": [{"arguments": {"v": "a\r\nb"}, "tool": "probe"}]}


@pytest.fixture
def folder(tmp_path):
    for name in ("a/b", "a:b", "ab"):
        write_case(tmp_path / "cases", name, FLOW, FRONT.format(name))
    (tmp_path / "cases" / "notes.txt").write_text("mine")
    (tmp_path / "cases" / "orphan.golden.json").write_text("{}")
    (tmp_path / "cases" / "ab.golden.json").write_text('{"tools": []}')
    return tmp_path / "cases"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_an_update_writes_one_golden_beside_each_program_and_touches_nothing_else(cli, folder):
    before = contents(folder)
    assert cli("goldens", "--cases", folder).code == 1
    assert contents(folder) == before
    assert cli("goldens", "--cases", folder, "--update").code == 0
    changed = {name: json.loads(text) for name, text in contents(folder).items() if before.get(name) != text}
    assert changed == dict.fromkeys(["a/b.golden.json", "a:b.golden.json", "ab.golden.json"], GOLDEN)
    assert set(before) <= set(contents(folder))
    assert cli("goldens", "--cases", folder).code == 0


def test_a_filtered_update_leaves_the_others(cli, folder):
    before = contents(folder)
    assert cli("goldens", "--cases", folder, "--update", "-k", "a/b", "--json").json["written"] == ["a/b"]
    assert before.items() <= contents(folder).items()


def test_a_failed_update_writes_nothing(cli, folder):
    write_case(folder, "broken", FLOW.replace("use Probe", "use Nope"), FRONT.format("broken"))
    before = contents(folder)
    done = cli("goldens", "--cases", folder, "--update")
    assert (done.code, contents(folder)) == (2, before)
    assert "broken.axon:7: The runtime does not deploy F" in done.err


def test_a_case_that_only_a_golden_can_judge_and_the_reference_cannot_run_has_to_hold_its_own(cli, tmp_path):
    front = FRONT.format("beyond") + '\nneeds = ["warden"]'
    write_case(tmp_path / "cases", "beyond", FLOW, front)
    done = cli("goldens", "--cases", "cases")
    assert (done.code, "Write that in its front matter" in done.err) == (2, True)
