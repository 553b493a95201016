"""A finding carries what the runtime printed during its case: that alone, bounded, and with no secret."""

import json
import sys

import pytest

from conformance.adapters import Target
from conformance.adapters.description import private_texts
from conformance.adapters.manifest import Manifest
from conformance.adapters.stdio_pipe import Pipe
from conformance.bench.redaction import bare_secrets
from conformance.bench.runtime_log import KEPT_CHARACTERS, LEFT_OUT, LINE_WIDTH, fit_to_keep
from conformance.report.log import read_run
from conformance.system.process import KEPT_JOURNAL, Journal
from tests.faults.stagecraft import Scene

SECRET = "sk-of-the-vendor"


def test_a_finding_has_the_log_of_its_own_case_in_every_report(cli, tmp_path):
    scene = Scene(tmp_path, ["TalksAndPasses", "TalksAndDies"])
    with (tmp_path / "runner.toml").open("a") as runner:
        runner.write(f'env = {{ VENDOR_SETTING = "{SECRET}" }}\n')
    terminal = cli(*scene.arguments, "-n", 1).out
    said = "TalksAndDies at /conformance/{} with <VENDOR_SETTING>\n::error::\x07<img>\nlast words"
    log = f"{said.format('json')}\n{said.format('sse')}"
    assert [result.trial.log for result in read_run(scene.out).results.values()] == ["", log]
    summary = json.loads((scene.out / "summary.json").read_text())
    assert {each["log"] for each in (*summary["findings"], *summary["causes"])} == {log}

    assert (cli("report", scene.out).code, cli("verify", scene.out).code) == (0, 0)
    replayed = cli("replay", "--runner", tmp_path, scene.out).out
    markdown, page = ((scene.out / name).read_text() for name in ("report.md", "report.html"))
    for text in (terminal, replayed, markdown, page):
        assert ("last words" in text, "\x07" in text, "::error::" in text) == (True, False, False)
    assert "<img>" not in page
    assert not [path for path in scene.out.rglob("*.*") if SECRET in path.read_text()]


def test_an_adapter_programs_standard_error_is_there_once_its_answer_is():
    journal = Journal()
    script = "import sys\nfor line in sys.stdin: print(line, file=sys.stderr, end=''); print(flush=True)"
    pipe = Pipe([sys.executable, "-S", "-c", script], {}, journal)
    try:
        for number in range(300):
            pipe.send(b"%d" % number, 60, 100)
            pipe.receive()
            assert journal.take() == str(number)
    finally:
        pipe.close(patient=False)


def test_no_cut_leaves_half_a_secret():
    journal = Journal()
    journal.add(b"one\nkey " + SECRET[:5].encode())
    assert journal.take() == "one"
    journal.add(SECRET[5:].encode() + b"x" * (KEPT_JOURNAL - 12) + b"\ntwo\n")
    assert journal.take() == "two"
    assert SECRET[:4] not in fit_to_keep("x" * (LINE_WIDTH - 5) + SECRET, {SECRET: "<key>"})


def test_a_flood_is_cut_to_its_end():
    kept = fit_to_keep("".join(f"{number} {'x' * 900}\n" for number in range(100)), {})
    first, *_, last = kept.split("\n")
    assert (first, last[:3], len(kept) < KEPT_CHARACTERS + 100) == (LEFT_OUT, "99 ", True)


@pytest.mark.parametrize(
    "line",
    [
        "token tiny1",
        "login as ana with tiny2 or tiny%32",
        "flag tiny3 and tiny4, variable tiny5, option tiny6, inherited tiny7",
        "Authorization: Bearer tinyunknown",
        "cannot reach redis://ana:tinyunknown@cache/0",
        '{"api_key": "tinyunknown"} PASSWORD=tinyunknown',
    ],
)
def test_secrets_are_taken_out(line, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "tiny7")
    command, env = ["axon", "--key", "tiny3", "--secret=tiny4"], {"A_KEY": "tiny5", "LEVEL": "warn"}
    manifest = Manifest(name="a", command=command, env=env, options={"auth": ["tiny6"], "inherit": ["MY_TOKEN"]})
    target = Target(auth_token="tiny1", database_url="postgres://ana:tiny%32@localhost/d")
    kept = fit_to_keep(f"warn: {line}", private_texts(manifest) | bare_secrets(target))
    assert ("tiny" in kept, kept.startswith("warn: ")) == (False, True)
