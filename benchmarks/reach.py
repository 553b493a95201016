"""Which lines of a runtime the suite reaches, by file.

    python -m benchmarks.reach EXECUTABLE [--only flow_dispatcher/] [--run certify] [--run "fuzz --time 10m"]

The executable has to be instrumented for LLVM's source-based coverage. The suite kills its servers, so the counters
must be in their file all the time: that is LLVM's continuous mode, which on Linux needs relocatable counters.
`llvm-profdata` and `llvm-cov` have to be on PATH, and no older than the compiler's LLVM.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from conformance.adapters.manifest import load_manifest
from conformance.model.errors import ConformanceError

TOOLS = ("llvm-profdata", "llvm-cov")


@dataclass(frozen=True)
class FileReach:
    name: str
    reached: int
    lines: int

    def row(self) -> str:
        return f"{self.reached / self.lines:5.0%} {self.reached:7} {self.lines:7}  {self.name}"


def write_runner(runner: str, profiles: Path, folder: Path) -> Path:
    """The runner, with the variable that says where the counters go. A runtime inherits none of ours."""
    manifest = load_manifest(runner)
    settings = manifest.model_dump(exclude={"folder"}, exclude_defaults=True)
    # With %m all processes add to one file, and %c is the continuous mode.
    settings["env"] = {**manifest.env, "LLVM_PROFILE_FILE": str(profiles / "%m%c.profraw")}
    path = folder / "runner.toml"
    path.write_text(tomli_w.dumps(settings), encoding="utf-8")
    return path


def run_job(job: str, runner: Path, executable: Path, out: Path) -> None:
    name, *flags = shlex.split(job)
    runtime = ["--runner", str(runner), "--binary", str(executable), "--out", str(out)]
    ended = subprocess.run(
        [sys.executable, "-m", "conformance", name, *runtime, *flags], stdout=subprocess.DEVNULL, check=False
    )
    # Findings, which give 1, are to be expected.
    if ended.returncode > 1:
        sys.exit(f"`{job}` did not finish: it exited with {ended.returncode}.")


def reach_by_file(executable: Path, profiles: Path, folder: Path) -> list[FileReach]:
    raw = sorted(profiles.glob("*.profraw"))
    if not raw:
        sys.exit(f"{executable} wrote no counters. It has to be instrumented; see --help.")
    merged = folder / "all.profdata"
    if subprocess.run(["llvm-profdata", "merge", "-sparse", *raw, "-o", merged], check=False).returncode:
        sys.exit(
            f"{shutil.which('llvm-profdata')} cannot read the counters. It has to be as new as the compiler's LLVM."
        )
    exported = subprocess.check_output(["llvm-cov", "export", "-summary-only", "-instr-profile", merged, executable])
    files = []
    for file in json.loads(exported)["data"][0]["files"]:
        lines = file["summary"]["lines"]
        if lines["count"]:
            files.append(FileReach(file["filename"], lines["covered"], lines["count"]))
    return files


def report(files: list[FileReach]) -> None:
    """The files with the most dark lines come first."""
    shared = os.path.commonpath([Path(file.name).parent for file in files])
    print("      reached   lines")
    for file in sorted(files, key=lambda file: file.reached - file.lines):
        print(FileReach(os.path.relpath(file.name, shared), file.reached, file.lines).row())
    print(FileReach("in all", sum(file.reached for file in files), sum(file.lines for file in files)).row())


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("executable", type=Path)
    parser.add_argument("--runner", default="axon-lang")
    parser.add_argument("--run", action="append", metavar="JOB", help="a command and its flags; default: certify")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the files whose path holds this")
    parser.add_argument("--profiles", type=Path, metavar="DIR", help="add to the counters here, and keep them")
    parser.add_argument("--no-run", action="store_true", help="only report what --profiles holds")
    given = parser.parse_args()
    if not given.executable.is_file():
        parser.error(f"there is no file {given.executable}")
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"{' and '.join(missing)} must be on PATH")
    return given


def main() -> None:
    given = arguments()
    executable = given.executable.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        profiles = (given.profiles or folder).resolve()
        try:
            runner = write_runner(given.runner, profiles, folder)
        except ConformanceError as error:
            sys.exit(str(error))
        for number, job in enumerate([] if given.no_run else given.run or ["certify"]):
            run_job(job, runner, executable, folder / f"out-{number}")
        files = [file for file in reach_by_file(executable, profiles, folder) if given.only in file.name]
    if not files:
        sys.exit(f"No file's path holds {given.only!r}.")
    report(files)


if __name__ == "__main__":
    main()
