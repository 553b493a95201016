"""How many mutants the fuzzer kills with no corpus, and how soon.

    python benchmarks/fuzz_kills.py [--seconds 60] [--seed 1] [--jobs 2] [NAME...]

Each mutant gets a campaign of its own, which stops at its first finding, reduced and run again.
On a busy machine give --programs, which does not depend on the clock.
"""

import argparse
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.fuzz.campaign.coverage import Coverage
from conformance.fuzz.campaign.events import Explored, FindingConfirmed
from conformance.fuzz.campaign.explorer import Explore
from conformance.reference.mutants import MUTANTS


def hunt(task: Explore, name: str) -> tuple[str, str | None, float, int]:
    """The clause of the first finding, if there is one, and the seconds and programs that it took."""
    began, coverage, clause = time.monotonic(), Coverage(), None
    with Bench(Setup(Target(runner=f"mutant:{name}"))) as bench:
        bench.stores.database()
        with closing(task.run(bench)) as events:
            for event in events:
                if isinstance(event, Explored):
                    coverage.merge(event.coverage)
                elif isinstance(event, FindingConfirmed):
                    clause = event.witness.signatures[0].clause
                    break
    return name, clause, time.monotonic() - began, coverage["run"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every mutant in the fragment")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--programs", type=int, help="give up after this many, in place of --seconds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    if unknown := set(given.names) - set(MUTANTS):
        parser.error(f"no such mutant: {', '.join(sorted(unknown))}")
    names = given.names or [name for name, mutant in MUTANTS.items() if mutant.fragment]
    task = Explore(given.seed, seconds=None if given.programs else given.seconds, examples=given.programs)
    kills = []
    with ProcessPoolExecutor(given.jobs) as pool:
        for name, clause, seconds, programs in pool.map(partial(hunt, task), names):
            print(f"{name:<36}{clause or 'SURVIVED':<26}{seconds:6.1f} s {programs:6} programs", flush=True)
            if clause and (given.programs or seconds <= given.seconds):
                kills.append((seconds, programs))
    print(f"killed {len(kills)} of {len(names)} ({len(kills) / len(names):.0%})")
    if kills:
        seconds, programs = map(statistics.median, zip(*kills, strict=True))
        print(f"median to the first finding: {seconds:.1f} s, {programs:g} programs")


if __name__ == "__main__":
    main()
