"""Running a job's rounds: here if one worker is enough, and else on pytest-xdist's workers."""

import os
from collections.abc import Sequence

from conformance.bench.bench import Bench
from conformance.jobs.interrupts import raise_if_interrupted
from conformance.jobs.rounds import Rounds


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_rounds(job: Rounds, bench: Bench, *, workers: int = 1, remotes: Sequence[str] = ()) -> None:
    """Run every task, and pass each event to the job.

    A lone worker uses `bench`. Several workers, or the execnet specs in `remotes`, each build their own.
    A task whose worker dies twice is given up, so the job has to check that all were answered.
    Raises `ConformanceError` when the job cannot go on, and `KeyboardInterrupt` when it is interrupted.
    """
    if workers <= 1 and not remotes:
        _run_here(job, bench)
        return
    # pytest takes a while to import, and a small job answers sooner without it.
    from conformance.jobs.controller import run_on_workers

    bench.runtime.close()
    run_on_workers(job, bench, list(remotes) or ["popen"] * workers)


def _run_here(job: Rounds, bench: Bench) -> None:
    for tasks in job.rounds():
        for task in tasks:
            for event in task.run(bench):
                job.receive(event)
                raise_if_interrupted()
