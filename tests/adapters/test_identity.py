"""A runtime's identity tells it from another, on any machine, and gives nothing away."""

import hashlib
import json
import shutil
import sys

import pytest
import tomli_w

from conformance.adapters import Target
from conformance.adapters.loader import load_adapter
from conformance.adapters.manifest import load_manifest
from conformance.model.errors import InputError
from tests.adapters.test_stdio import SCRIPT

CLASS = """
from conformance.adapters import Identity

class Mine:
    def __init__(self, manifest, target):
        self.digest = manifest.options.get("digest", "")
    def identify(self):
        return Identity("mine", "1.0", self.digest)
    start = stop = alive = check = outline = deploy = run = print
"""
FILES = {
    "runtime.sh": "#!/bin/sh\necho mine 1.0\n",
    "settings.conf": "",
    "lib/code.js": "",
    "lib/server.log": "",
    "engine/__init__.py": "",
    "engine/cli/__main__.py": "print('mine 1.0')\n",
    "engine/steps.py": "",
    "single.py": "print('mine 1.0')\n",
    "mine.py": CLASS,
    "adapter.py": SCRIPT.format(on="never", action="pass"),
}
ADAPTERS = {
    "http": {},
    "stdio": {"adapter": "stdio", "options": {"program": ["{python}", "-S", "{here}/adapter.py"]}},
    "class": {"adapter": "mine.py:Mine"},
}
SHELL = ["/bin/sh", "{here}/runtime.sh"]


@pytest.fixture
def runner(tmp_path):
    folder = tmp_path / "my runner"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "runtime.sh").chmod(0o755)
    return folder


def identify(folder, binary=None, **keys):
    (folder / "runner.toml").write_text(tomli_w.dumps({"name": "mine", "env": {"PYTHONPATH": "{here}"}, **keys}))
    return load_adapter(load_manifest(str(folder)), Target(str(folder), binary)).identify()


def change(path):
    path.write_text(path.read_text() + "\n# changed\n")


@pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)
def test_the_digest_follows_the_script_and_the_arguments_but_not_the_place(runner, adapter):
    first = identify(runner, command=SHELL, **adapter)
    moved = shutil.copytree(runner, runner.parent / "elsewhere")
    assert identify(moved, command=SHELL, **adapter) == first
    assert identify(moved, command=["/bin/sh", str(moved / "runtime.sh")], **adapter) == first
    with_argument = identify(runner, command=[*SHELL, "--fast"], **adapter)
    change(runner / "runtime.sh")
    changed = identify(runner, command=SHELL, **adapter)
    assert len({"", first.digest, with_argument.digest, changed.digest}) == 4


@pytest.mark.parametrize(
    ("command", "file"),
    [
        (["./runtime.sh", "--fast"], "runtime.sh"),
        ([*SHELL, "{here}/settings.conf"], "settings.conf"),
        ([*SHELL, "--config={here}/settings.conf"], "settings.conf"),
        ([*SHELL, "-cp", "{here}/runtime.sh:{here}/settings.conf"], "settings.conf"),
        ([*SHELL, "{here}/lib"], "lib/code.js"),
        (["/bin/sh", "-c", "exec '{here}/runtime.sh' \"$@\"", "sh"], "runtime.sh"),
        (["{python}", "-m", "engine.cli"], "engine/cli/__main__.py"),
        (["{python}", "-X", "utf8", "-um", "engine.cli"], "engine/steps.py"),
        ([sys.executable, "-msingle"], "single.py"),
    ],
)
def test_the_digest_follows_what_the_command_names(runner, command, file):
    first = identify(runner, command=command).digest
    moved = shutil.copytree(runner, runner.parent / "elsewhere")
    change(moved / "lib/server.log")
    assert identify(moved, command=command).digest == first
    change(runner / file)
    assert identify(runner, command=command).digest != first


def test_a_file_outside_the_runners_folder_counts_by_its_content(runner, tmp_path):
    def digest(name, text):
        (tmp_path / name).write_text(text)
        return identify(runner, command=[*SHELL, f"--config={tmp_path / name}"]).digest

    assert digest("a.conf", "same") == digest("b.conf", "same") != digest("b.conf", "other")


@pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)
def test_a_lone_executable_has_its_plain_sha256(runner, adapter):
    plain = hashlib.sha256(FILES["runtime.sh"].encode()).hexdigest()
    assert identify(runner, command=["./runtime.sh"], **adapter).digest == plain
    assert identify(runner, str(runner / "runtime.sh"), command=["absent", "x"], **adapter).digest == plain


@pytest.mark.parametrize(("adapter", "file"), [("stdio", "adapter.py"), ("class", "mine.py")])
def test_an_adapters_own_code_counts(runner, adapter, file):
    with_command, alone = identify(runner, command=SHELL, **ADAPTERS[adapter]), identify(runner, **ADAPTERS[adapter])
    change(runner / file)
    assert identify(runner, command=SHELL, **ADAPTERS[adapter]).manifest != with_command.manifest
    assert identify(runner, **ADAPTERS[adapter]).digest != alone.digest


def test_an_adapters_own_digest_is_kept_but_hides_no_change(runner):
    own = ADAPTERS["class"] | {"options": {"digest": "abc"}}
    assert identify(runner, **own).digest == "abc"
    first = identify(runner, command=SHELL, **own).digest
    change(runner / "runtime.sh")
    assert identify(runner, command=SHELL, **own).digest != first


def test_a_command_that_only_the_adapter_understands_is_no_error(runner):
    digests = {identify(runner, command=["image:1", word], **ADAPTERS["class"]).digest for word in ("a", "x" * 5000)}
    assert len(digests - {""}) == 2


@pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)
def test_the_manifest_is_shown_without_secrets_or_paths(runner, tmp_path, adapter):
    options = adapter.get("options", {}) | {"login": {"pin": 918273}, "url": "https://me:hunter2@x"}
    keys = adapter | {
        "command": [*SHELL, "-k", "hunter2", "--licence=hunter2", "-phunter2", f"--config={tmp_path}/a.toml"],
        "env": {"LICENCE": "hunter2", "HOME": str(tmp_path)},
        "fields": {"result": ["answer"]},
        "options": options,
    }
    shown = identify(runner, **keys).manifest
    assert (shown["fields"]["result"], shown["modes"]) == (["answer"], ["json", "sse"])
    assert shown["env"] == {"LICENCE": "<hidden>", "HOME": "<hidden>"}
    assert shown["command"] == [
        *(".../sh", "{here}/runtime.sh", "-k", "<hidden>"),
        *("--licence=<hidden>", "<hidden>", "--config=.../a.toml"),
    ]
    for private in ("hunter2", "918273", str(tmp_path), sys.prefix):
        assert private not in json.dumps(shown)


def test_a_hidden_setting_tells_runs_apart_unless_it_is_a_secret_or_a_place(runner):
    def shown(**changes):
        env = {"STREAMING": "on", "API_KEY": "a", "DB": "postgresql://me:a@db/x", "DATA": "/a/data"} | changes
        return identify(runner, command=SHELL, env=env).manifest

    assert shown() == shown(API_KEY="b", DB="postgresql://me:b@db/x", DATA="/b/data")
    assert shown() != shown(STREAMING="off")


@pytest.mark.parametrize(
    ("fields", "meanings"),
    [
        ('lineage = ["result"]', "the default of fields.result and fields.lineage"),
        ('result = ["x"]\nblame = ["y", "x"]', "fields.result and fields.blame"),
        ('result = ["epistemic_envelopes"]', "fields.result and the default of fields.envelopes"),
        ('blame = ["error"]', "the error and fields.blame"),
        ('lineage = ["step_audit"]', "the audit of the steps and fields.lineage"),
    ],
)
def test_one_field_cannot_stand_for_two_things(tmp_path, fields, meanings):
    (tmp_path / "runner.toml").write_text(f'name = "mine"\n[fields]\n{fields}\n')
    with pytest.raises(InputError, match=rf'runner.toml:2: fields: "\w+" cannot stand for two things: {meanings}\. '):
        load_manifest(str(tmp_path))


def test_a_default_name_is_free_once_its_field_has_another(tmp_path):
    (tmp_path / "runner.toml").write_text('name = "mine"\n[fields]\nresult = ["answer"]\nlineage = ["output"]\n')
    assert load_manifest(str(tmp_path)).fields.lineage == ["output"]
