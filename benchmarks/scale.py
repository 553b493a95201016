"""Whether time grows in line with the input: python -m benchmarks.scale [KIND...]

Each command gets the usual size and ten times that. The runtime loses every returned value on a stream, so there is
a finding for the commands that need one. A command that is linear takes at most ten times as long.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import command

RUNNER = ("--runner", "mutant:sse-result-dropped")
PROBE = "tool Probe { provider: http runtime: probe parameters: { v: String } }\n"
NOTES = 'axonstore notes { backend: postgresql connection: "env:DSN" }\n'


def case(body, declarations=PROBE, world=""):
    front = f'clause = "mode.result"\nabout = "Size."\n{world}'
    return f'/*---\n{front}\n---*/\n{declarations}flow Main(p: String) -> String {{\n{body}\nreturn "done"\n}}\n'


def calls(size):
    return "\n".join(f'use Probe(v = "call {number}")' for number in range(size))


def branches(size):
    return [case(f"par {{\n{calls(size)}\n}}\nuse Probe(v = p)", world='args = { p = "a" }')]


def statements(size):
    return [case(calls(size // 2) + "\nuse Probe(v = p)" * (size // 2), world='args = { p = "a" }')]


def rows(size):
    listed = ", ".join(f'{{ id = "k{number}" }}' for number in range(size))
    world = f'args = {{ p = "a" }}\n[tables.notes]\ncolumns = {{ id = "text" }}\nrows = [{listed}]'
    return [case('retrieve notes { as: found }\npersist into notes { id: "${p}" }', NOTES, world)]


def tokens(size):
    words = json.dumps([f"word{number} " for number in range(size)])
    return [case('step Tell { ask: "Tell ${p}" }', "", f'args = {{ p = "a" }}\nmodel = [{{ tokens = {words} }}]')]


def cases(size):
    return [case(f'use Probe(v = "${{p}} {number}")', world='args = { p = "a" }') for number in range(size)]


USUAL = {branches: 20, statements: 100, rows: 500, tokens: 500, cases: 50}

WITNESS = "run/findings/mode.result-1.axon"
COMMANDS = (
    ("goldens", "--update", "--cases", "cases"),
    ("certify", *RUNNER, "--cases", "cases", "--out", "run"),
    ("check", *RUNNER, "cases"),
    ("snapshot", *RUNNER, "cases", "--update"),
    ("report", "run"),
    ("verify", "run"),
    ("diff", "run", "run"),
    ("baseline", "run", "known.toml"),
    ("replay", *RUNNER, WITNESS),
    ("repro", WITNESS, "--out", "repro"),
    ("reduce", *RUNNER, WITNESS, "-o", "small.axon"),
)


def seconds_of_each_command(kind, size):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cases").mkdir()
        for number, text in enumerate(kind(size)):
            Path(folder, "cases", f"case-{number}.axon").write_text(text.replace("Size.", f"Size {number}."))
        return [command(*arguments, folder=folder)[0] for arguments in COMMANDS]


if __name__ == "__main__":
    for kind, size in USUAL.items():
        if kind.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"{size} {kind.__name__}, then {10 * size}")
            usual, large = (seconds_of_each_command(kind, each) for each in (size, 10 * size))
            for arguments, first, second in zip(COMMANDS, usual, large, strict=True):
                print(f"  {arguments[0]:<10}{first:6.2f} s {second:6.2f} s  x {second / first:.1f}", flush=True)
