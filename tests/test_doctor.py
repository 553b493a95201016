import os

import pytest

from conformance import shipped
from conformance.adapters import Manifest
from conformance.language.capabilities import CAPABILITIES
from conformance.model.modes import MODES

# The reference, with one of the addresses that it is given taken away or changed.
MISWIRED = """
import os, sys
from conformance.reference.cli import main
{edit}
sys.exit(main())
"""
RUNNER = """
name = "miswired"
command = ["{python}", "{here}/runtime.py"]
database = "sqlite"
env.PYTHONPATH = "{site}"
"""


def states(done):
    return [(stage["name"], stage["state"], *stage["blockers"]) for stage in done.json["stages"]]


def test_a_sound_runner_passes_each_step(cli):
    done = cli("doctor")
    steps = [line.split()[:2] for line in done.out.splitlines()]
    assert steps == [["completed", name] for name in ("runner", "runtime", "model", "tools", "database")]
    assert (done.code, done.err) == (0, "")


@pytest.mark.parametrize(
    ("edit", "last"),
    [
        (
            "if 'serve' in sys.argv: sys.exit('no server in this build')",
            ("runtime", "blocked", "server_does_not_start"),
        ),
        ("os.environ['OLLAMA_HOST'] = os.environ.get('HTTP_PROXY', '')", ("model", "blocked", "model_not_wired")),
        ("os.environ.pop('AXON_TOOL_BASE_URL', '')", ("tools", "blocked", "tools_not_wired")),
        ("os.environ.pop('DSN', '')", ("database", "blocked", "database_not_wired")),
    ],
)
def test_it_stops_at_the_step_that_is_broken(cli, tmp_path, edit, last):
    (tmp_path / "runtime.py").write_text(MISWIRED.format(edit=edit))
    (tmp_path / "runner.toml").write_text(RUNNER)
    done = cli("doctor", "--runner", "runner.toml", "--json")
    *before, final = states(done)
    assert (done.code, done.json["status"], final) == (3, "incomplete", last)
    assert {state for _, state in before} == {"completed"}


def test_a_runner_that_does_not_exist_is_wrong_usage(cli):
    done = cli("doctor", "--runner", "absent", "--json")
    assert (done.code, states(done)) == (2, [("input", "blocked", "runner_not_found")])


def test_the_guide_has_every_key_mode_and_capability_of_a_runner():
    guide = (shipped.PACKAGE.parent / "docs/adapters.md").read_text(encoding="utf-8")
    names = [*MODES, *CAPABILITIES]
    for name, field in Manifest.model_fields.items():
        names += [f"{name}.{key}" for key in getattr(field.default, "__dict__", ())] or [name]
    assert [name for name in names if f"`{name}`" not in guide] == ["folder"]


def test_an_installed_package_can_offer_an_adapter_by_name(cli, tmp_path):
    (tmp_path / "theirs.py").write_text(
        "from conformance.adapters import Identity\n"
        "from conformance.adapters.http import HttpAdapter\n"
        "class Adapter(HttpAdapter):\n"
        "    def identify(self): return Identity('theirs', '7')\n"
    )
    installed = tmp_path / "theirs-7.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 7\n")
    (installed / "entry_points.txt").write_text("[axon_conformance.adapters]\ntheirs = theirs:Adapter\n")
    (tmp_path / "runtime.py").write_text(MISWIRED.format(edit=""))
    (tmp_path / "runner.toml").write_text(f'adapter = "theirs"{RUNNER}')
    done = cli("doctor", "--runner", tmp_path, "--json", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (done.code, done.json["stages"][0]["detail"]) == (0, "theirs 7")


OTHER_PATH = """
from conformance.reference import clients
post = clients.post
clients.post = lambda who, url, *rest: post(who, url.replace("/v1/chat/completions", "{path}"), *rest)
"""


@pytest.mark.parametrize(
    ("command", "path", "named"),
    [
        ("doctor", "/v1/messages", "Anthropic's"),
        ("doctor", "/v1/responses", "Responses"),
        ("certify", "/api/chat", "Ollama's"),
    ],
)
def test_a_model_call_in_another_format_gets_one_diagnosis(cli, tmp_path, command, path, named):
    (tmp_path / "runtime.py").write_text(MISWIRED.format(edit=OTHER_PATH.format(path=path)))
    (tmp_path / "runner.toml").write_text(RUNNER)
    done = cli(command, "--runner", "runner.toml", "--json")
    (stopped,) = (stage for stage in done.json["stages"] if stage["name"] == "model")
    assert (done.code, stopped["blockers"]) == (3, ["model_format_unknown"])
    assert named in stopped["detail"]
