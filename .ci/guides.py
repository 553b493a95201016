"""Follows pages of the manual as a reader would: python .ci/guides.py BIN PAGE...

Each page gets an empty folder, with the commands in BIN first on PATH. A block that opens with a file's name in a
comment is saved as that file. A `console` block is run, and has to print what it shows, where `...` stands for any
text. A command has to exit with 0, unless the next one is `echo $?`.
"""

import doctest
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

STATUS = "echo $?"


@dataclass
class Step:
    command: str
    shown: str
    code: int = 0


def steps_of(block: str) -> list[Step]:
    steps: list[Step] = []
    for part in re.split(r"(?m)^\$ ", block)[1:]:
        command, _, shown = part.partition("\n")
        if command == STATUS:
            steps[-1].code = int(shown)
        else:
            steps.append(Step(command, shown))
    return steps


def take(step: Step, folder: Path, commands: Path) -> None:
    environment = {**os.environ, "PATH": f"{commands}{os.pathsep}{os.environ['PATH']}"}
    print(f"$ {step.command}", flush=True)
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1; {step.command}"],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    if done.returncode != step.code or not doctest.OutputChecker().check_output(step.shown, done.stdout, flags):
        sys.exit(f"The page shows:\n{step.shown}[exit {step.code}]\nIt printed:\n{done.stdout}[exit {done.returncode}]")


def follow(page: Path, folder: Path, commands: Path) -> None:
    blocks = [token for token in MarkdownIt().parse(page.read_text(encoding="utf-8")) if token.type == "fence"]
    if not any(block.info == "console" for block in blocks):
        sys.exit(f"{page} has no `console` block.")
    for block in blocks:
        if block.info == "console":
            for step in steps_of(block.content):
                take(step, folder, commands)
        elif named := re.match(r"(?:#|//) ([\w./-]+\.\w+)\n", block.content):
            file = folder / named[1]
            file.parent.mkdir(exist_ok=True)
            file.write_text(block.content, encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            follow(Path(name), Path(scratch), Path(sys.argv[1]).resolve())
