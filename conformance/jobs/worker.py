"""The worker's side of a job: the one module that pytest collects, with the one test that it runs."""

import gc
import json
from collections.abc import Callable, Iterable
from dataclasses import replace

import pytest

from conformance.bench.bench import Bench
from conformance.jobs.controller import BRIEF, EVENT, TASKS, Brief
from conformance.jobs.interrupts import hide_dropped_interrupts
from conformance.jobs.messages import Event, Note, Task, WorkerFree, WorkerStopped, pack, unpack
from conformance.model import codec
from conformance.model.errors import SetupError
from conformance.model.run import Identity


def test_serve(request: pytest.FixtureRequest) -> None:
    def send(event: Event) -> None:
        properties: list[tuple[str, object]] = [(EVENT, pack(event))]
        report = pytest.TestReport(
            request.node.nodeid, ("", 0, ""), {}, "passed", None, "call", user_properties=properties
        )
        request.config.hook.pytest_runtest_logreport(report=report)

    hide_dropped_interrupts()
    given = vars(request.config)["workerinput"]
    try:
        _serve(codec.decode(Brief, json.loads(given[BRIEF])), given[TASKS], send)
    except Exception as error:
        send(WorkerStopped.by(error))
    # This process is about to end, and the controller would wait for its last collections.
    gc.freeze()


def _serve(brief: Brief, tasks: Iterable[str], send: Callable[[Event], None]) -> None:
    """Do tasks until the controller closes their channel."""
    with Bench(brief.setup, lambda text: send(Note(text))) as bench:
        _require_same(bench.identity, brief.runtime)
        send(WorkerFree())
        for line in tasks:
            for event in unpack(line, Task).run(bench):
                send(event)
            send(WorkerFree())


def _require_same(ours: Identity, theirs: Identity) -> None:
    if replace(ours, notes=()) != replace(theirs, notes=()):
        raise SetupError(
            f"A worker has another runtime ({ours.name} {ours.version}, {ours.digest[:12]}) than the controller.",
            "Give every machine the same binary.",
            blocker="workers_differ",
        )
