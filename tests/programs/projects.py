"""Users' files, taken without a compiler, which keeps the tests quick."""

from pathlib import Path

import pytest

from conformance.adapters import Target
from conformance.programs import intake
from conformance.programs.compiler import Compiler
from conformance.programs.options import CheckOptions


class NoCompiler(Compiler):
    """As for a server at --url, of which we have no executable."""

    @property
    def adapter(self):
        return self

    def _identify(self):
        return None

    def check(self, source):
        return None

    def outline(self, source):
        return None


def write(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def take(folder, files, *paths, **options):
    write(folder, files)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(intake, "Compiler", NoCompiler)
        return intake.take_programs(list(map(Path, paths or ["."])), Target(), CheckOptions(**options))


def refusal(folder, files, *paths):
    return take(folder, files, *paths).refused[0].message


DESK = """tool Log { provider: http runtime: audit parameters: { v: String } }
axonstore notes { backend: postgresql connection: "env:REAL" }
persona Clerk { domain: ["desk"] tone: precise }
flow Desk(text: String) -> String {
  step Grade { ask: "grade ${text}" }
  if Grade == "urgent" {
    use Log(v = text)
    persist into notes { body: "${text}" }
    return "logged"
  }
  return "dropped"
}
"""
URGENT = """[[scenario]]
name = "urgent is logged"
args = { text = "fire" }
model = [{ when = "grade", reply = "urgent" }]
expect = { outcome = "completed", calls = [{ tool = "Log", arguments = { v = "fire" } }] }
"""
CALM = """[[scenario]]
name = "calm is dropped"
expect = { result = "dropped", rows.notes = [] }
"""


def desk(scenarios=URGENT, program=DESK):
    return {"desk.axon": program, "desk.scenarios.toml": scenarios}
