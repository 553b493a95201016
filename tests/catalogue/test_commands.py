import re
from typing import get_args

import click
import pytest
from click.testing import CliRunner
from jinja2 import UndefinedError
from jsonschema import Draft202012Validator

from conformance import shipped
from conformance.catalogue import formats
from conformance.catalogue.commands import read_commands
from conformance.clauses import CERTIFIED_CLAUSES
from conformance.cli import main
from conformance.cli.declaration import Ending, command
from conformance.cli.docs import docs
from conformance.model.run import StageState
from tests.support import write_case


@pytest.fixture
def with_brew(monkeypatch):
    """The commands, with one more that is declared and nothing else."""
    monkeypatch.setattr(main, "commands", dict(main.commands))

    @command(workflow=True)
    @click.argument("leaves", nargs=-1, required=True)
    @click.option("-c", "--cup-count", "cups", type=click.IntRange(0, 9), default=0, help="How many, as <n> | *n*.")
    @click.option("--milk", type=click.Choice(["oat", "cow"]), multiple=True, envvar="MILK")
    @click.option("--secret", hidden=True)
    def brew(ui, **_):
        """Make tea.

        It takes
        a while.
        """
        return Ending({})

    return read_commands(main)


def test_a_new_command_is_read_from_its_declaration(with_brew):
    brew = next(entry for entry in formats.as_json(with_brew)["commands"] if entry["name"] == "brew")
    assert (brew["level"], brew["summary"], brew["help"]) == ("workflow", "Make tea.", "Make tea.\n\nIt takes a while.")
    keys = ("name", "type", "required", "multiple", "choices", "default", "environment")
    assert [tuple(parameter[key] for key in keys) for parameter in brew["parameters"]] == [
        ("leaves", "string", True, True, (), None, None),
        ("cup_count", "integer", False, False, (), 0, None),
        ("milk", "string", False, True, ("oat", "cow"), None, "MILK"),
        ("json", "boolean", False, False, (), False, None),
    ]


def test_a_new_command_appears_in_the_documents(with_brew):
    row = r"| `-c, --cup-count INTEGER RANGE` | integer, 0 to 9 | `0` | How many, as &lt;n&gt; &#124; \*n\*. |"
    assert row in formats.as_markdown(with_brew).partition("## brew\n")[2].splitlines()
    workflows = formats.render_skill(with_brew).partition("## Workflows")[2].partition("## Primitives")[0]
    assert "| `axon-conformance brew [OPTIONS] LEAVES...` | Make tea. | `--cup-count` `--milk` `--json` |" in workflows


def test_a_new_command_is_a_tool_for_both_vendors(with_brew):
    openai = {tool["function"]["name"]: tool["function"]["parameters"] for tool in formats.as_openai(with_brew)}
    assert openai == {tool["name"]: tool["input_schema"] for tool in formats.as_anthropic(with_brew)}
    for name, schema in openai.items():
        Draft202012Validator.check_schema(schema)
        assert all(re.fullmatch(r"\w{1,64}", word) for word in (name, *schema["properties"]))
    accepts = Draft202012Validator(openai["axon_conformance_brew"]).is_valid
    assert accepts({"leaves": ["green"], "cup_count": 2, "milk": ["oat"], "json": True})
    for wrong in ({"cup_count": 10}, {"cup_count": "2"}, {"milk": ["soy"]}, {"secret": "x"}, {"leaves": "green"}):
        assert not accepts({"leaves": ["green"]} | wrong)
    assert not accepts({})


def test_every_command_has_json_a_summary_and_distinct_parameters():
    commands = read_commands(main)
    assert {entry.name for entry in commands} == set(main.commands)
    for entry in commands:
        names = [parameter.name for parameter in entry.parameters]
        assert "json" in names and len(set(names)) == len(names) and entry.summary, entry.name


def test_describe_prints_each_format(cli):
    catalogue, commands = cli("describe").json, read_commands(main)
    levels = {entry["name"]: entry["level"] for entry in catalogue["commands"]}
    assert (levels["certify"], levels["doctor"], levels["describe"]) == ("workflow", "workflow", "primitive")
    assert [clause["id"] for clause in catalogue["clauses"]] == list(CERTIFIED_CLAUSES)
    assert cli("describe", "--format", "markdown").out == formats.as_markdown(commands)
    assert cli("describe", "--format", "openai", "--json").json == formats.as_openai(commands)
    assert cli("describe", "--format", "anthropic").json == formats.as_anthropic(commands)


def test_the_skill_has_advice_for_every_state_and_exit_code(monkeypatch):
    skill = formats.render_skill([])
    assert skill.startswith("---\nname: axon-conformance\n")
    for key in (*(f"`{state}`" for state in get_args(StageState)), "0", "1", "2", "3"):
        assert re.search(rf"^\| {key} \| .+ \| .+ \|$", skill, re.MULTILINE), key
    monkeypatch.setattr(formats, "get_args", lambda _: ("paused",))
    with pytest.raises(UndefinedError):
        formats.render_skill([])


def test_the_skill_names_only_blockers_that_exist():
    table = formats.render_skill([]).partition("## Common blockers")[2].partition("##")[0]
    named = re.findall(r"`(\w+)`", "".join(row.split("|")[1] for row in table.splitlines() if row))
    source = "".join(path.read_text(encoding="utf-8") for path in shipped.PACKAGE.rglob("*.py"))
    assert named and not [name for name in named if f'"{name}"' not in source]


@pytest.fixture
def make_docs(tmp_path):
    write_case(tmp_path / "cases", "one", 'flow F() -> String { step A { ask: "a" } }', 'clause = "wire.survives"')

    def run(*arguments):
        return CliRunner().invoke(docs, ["--root", str(tmp_path), *arguments], catch_exceptions=False)

    assert run().exit_code == run("--check").exit_code == 0
    return run


def test_a_changed_default_fails_the_check(make_docs, monkeypatch, tmp_path):
    before = (tmp_path / "docs/commands.md").read_bytes()
    monkeypatch.setattr(next(p for p in main.commands["certify"].params if p.name == "runner"), "default", "other")
    checked = make_docs("--check")
    assert (checked.exit_code, checked.stdout) == (1, "out of date: docs/commands.md\n")
    assert "make docs" in checked.stderr
    assert (tmp_path / "docs/commands.md").read_bytes() == before
    assert make_docs().exit_code == make_docs("--check").exit_code == 0


def test_the_check_is_byte_for_byte_and_misses_no_file(make_docs, tmp_path):
    skill = tmp_path / "skill/SKILL.md"
    skill.write_bytes(skill.read_bytes().replace(b"\n", b"\r\n"))
    (tmp_path / "docs/adapter-protocol.schema.json").unlink()
    write_case(tmp_path / "cases", "two", 'flow F() -> String { step B { ask: "b" } }', 'clause = "wire.survives"')
    stale = set(re.findall(r"out of date: (.*)", make_docs("--check").stdout))
    assert stale == {"skill/SKILL.md", "docs/adapter-protocol.schema.json", "docs/clauses.md"}
