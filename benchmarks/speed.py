"""How close the suite runs to its limit: `make bench`. With AXON_BINARY set, on axon-lang too.

docs/measurements.md has the method. Name measures as arguments to run only those. `REPEATS` sets the number of
runs, `EDITION` the corpus for `corpora`, and `RUNNERS=axon-lang` leaves the reference out.
"""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.bare import Replay
from conformance import shipped
from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.corpus.reader import read_cases
from conformance.fuzz.campaign.explorer import Explore, Explorer
from conformance.jobs.loop import Plan
from conformance.jobs.messages import pack
from conformance.jobs.progress import Progress
from conformance.jobs.suite import run_suite
from conformance.report.folder import OutFolder
from conformance.system.startup import lighten_imports

REPEATS = int(os.environ.get("REPEATS", "3"))
EDITION = int(os.environ.get("EDITION", "2"))
PROGRAMS = 200
ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "195fd6d"
WITNESS = ROOT / "tests/data/0.1.0/run/findings/use.typed-1.axon"

# A child starts with its parent's peak memory as its own, so a small process stands between us and the command.
METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(code, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Clock(Progress):
    """From the first result to the last, which leaves the start-up out."""

    def __init__(self):
        self.times, self.trials = [], []

    def advance(self, result):
        self.times.append(time.perf_counter())
        self.trials.append(result.trial)

    def per_case(self):
        return (self.times[-1] - self.times[0]) / (len(self.times) - 1)


def steady_cases(edition=1):
    """What an edition added, in the order in which it runs, without the cases whose time is a deliberate wait."""
    cases = [case for case in read_cases(edition=edition) if case.edition == edition]
    cases = [case for case in cases if case.clause != "mode.settled" and not case.keyless]
    return sorted(cases, key=lambda case: not case.uses_database)


def suite(target, cases, workers, trials=None):
    """Seconds for a case. `trials` is filled with what was observed."""
    clock = Clock()
    edition = max(case.edition for case in cases)
    with tempfile.TemporaryDirectory() as folder, OutFolder(Path(folder)) as out:
        run = run_suite(Plan("certify", target, cases, edition, workers=workers, recheck=False), out, clock)
    assert not run.missing, run.footer
    if trials is not None:
        trials[:] = clock.trials
    return clock.per_case()


def bare(target, trials):
    with Bench(Setup(target, edition=1)) as bench:
        assert not any(stage.failed for stage in examine(bench, database=True))
        return Replay(bench)(trials) / len(trials)


def compared(name, first, second):
    """Interleaves the two, so that a change in the machine's load falls on both."""
    pairs = [(first(), second()) for _ in range(REPEATS)]
    ratios = sorted(a / b for a, b in pairs)
    a, b = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"{name:<44}{a:8.1f} ms /{b:8.1f} ms = {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


def cases(target):
    corpus, trials = steady_cases(), []
    compared("a case / its bare replay", lambda: suite(target, corpus, 1, trials), lambda: bare(target, trials))


def editions(target):
    first, second = steady_cases(1), steady_cases(2)
    answered = [case for case in second if not case.awaits]
    for name, chosen in (("a case of edition 2 / of edition 1", second), ("one that awaits no event", answered)):
        compared(name, partial(suite, target, chosen, 1), partial(suite, target, first, 1))


def workers(target):
    corpus = steady_cases()
    compared("one worker / two workers", lambda: suite(target, corpus, 1), lambda: suite(target, corpus, 2))


def fuzzing(target):
    ran, known = [], []

    def campaign():
        with Bench(Setup(target, edition=1)) as bench:
            list(examine(bench, database=True))
            observe = bench.observe

            def noting(case, **options):
                ran.append(observe(case, **options))
                return ran[-1]

            bench.observe = noting
            explorer, began = Explorer(bench, Explore(1, examples=PROGRAMS, known=tuple(known))), time.perf_counter()
            ran.clear()
            for event in explorer.events():
                pack(event)
            known[:] = explorer.known.signatures
            return (time.perf_counter() - began) / len(ran)

    # A first campaign finds the bugs, so that the timed ones are in the steady state.
    campaign()
    compared("a fuzzed program / its bare replay", campaign, lambda: bare(target, ran))


def command(*arguments, folder=None, source=ROOT):
    """Seconds, and the peak memory in MB of its largest process."""
    with tempfile.TemporaryDirectory() as empty:
        line = [sys.executable, "-S", "-c", METER, sys.executable, "-m", "conformance", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(source)}
        code, seconds, kilobytes = subprocess.check_output(line, cwd=folder or empty, env=environment).split()
    assert int(code) in (0, 1), arguments
    return float(seconds), int(kilobytes) / 1024


def timed(name, *arguments, repeats=REPEATS):
    seconds, memory = zip(*(command(*arguments) for _ in range(repeats)), strict=True)
    print(f"{name:<44}{statistics.median(seconds):6.2f} s, {max(memory):.0f} MB")


def flags(target):
    return ["--runner", target.runner, *(["--binary", target.binary] if target.binary else [])]


def commands(target):
    timed("--help", "--help")
    timed("edition 2, start to certificate", "certify", *flags(target), repeats=1)


def against_the_first_release(target):
    with tempfile.TemporaryDirectory() as first:
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", first], input=archive, check=True)
        compileall.compile_dir(Path(first, "conformance"), quiet=1)

        def seconds(*arguments, source=ROOT):
            return lambda: command(arguments[0], *flags(target), *arguments[1:], source=source)[0]

        compared("edition 1 / 0.1.0", seconds("certify", "--edition", 1), seconds("certify", source=first))
        compared("check / 0.1.0's", seconds("check", WITNESS), seconds("check", WITNESS, source=first))
        compared("replay / 0.1.0's check", seconds("replay", WITNESS), seconds("check", WITNESS, source=first))


def corpora(target):
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            for copy in range(copies):
                shutil.copytree(shipped.folder("cases"), Path(folder, str(copy)), dirs_exist_ok=True)
            selection = ("--cases", folder, "--edition", EDITION)
            timed(f"{copies} times edition {EDITION}", "certify", *flags(target), *selection, repeats=1)


if __name__ == "__main__":
    # As a command does.
    lighten_imports()
    every = (cases, editions, fuzzing, workers, commands, against_the_first_release, corpora)
    measures = {measure.__name__: measure for measure in every}
    binary = os.environ.get("AXON_BINARY")
    targets = [*([Target("axon-lang", str(Path(binary).absolute()))] if binary else []), Target()]
    for target in (each for each in targets if each.runner in os.environ.get("RUNNERS", "axon-lang reference")):
        print(f"{target.runner}, {os.cpu_count()} cores, median of {REPEATS}", flush=True)
        for name in sys.argv[1:] or measures:
            measures[name](target)
            sys.stdout.flush()
