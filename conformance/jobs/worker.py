"""The worker's side of a job: the one module that pytest collects, with a test for each task."""

import gc
import json
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import pytest

from conformance.bench.bench import Bench, Setup
from conformance.jobs.scheduler import CHANNEL, TASKS, Controller
from conformance.model import codec
from conformance.model.errors import ConformanceError, SetupError, Unavailable
from conformance.model.run import Identity
from conformance.model.values import Json


class Worker:
    """Builds its bench inside the first task, so that a failure to can be reported like any other."""

    def __init__(self, config: pytest.Config) -> None:
        self.open = ExitStack()
        self._bench: Bench | None = None
        self.remote = hasattr(config, "workerinput")
        if self.remote:
            sent = vars(config)["workerinput"]
            self._job = json.loads(sent[CHANNEL]) | {"tasks": json.loads(sent[TASKS])}
        else:
            controller = next(p for p in config.pluginmanager.get_plugins() if isinstance(p, Controller))
            self._job, self._bench = {"work": controller.work, "tasks": controller.tasks}, controller.bench
        self.tasks = self._job["tasks"]

    def do(self, task: int, notify: Callable[[str], None]) -> Iterator[Json]:
        if self._bench is None:
            self._bench = self.open.enter_context(Bench(codec.decode(Setup, self._job["setup"])))
        if self.remote:
            self._bench.notify = notify
            mine, theirs = self._bench.identity, codec.decode(Identity, self._job["identity"])
            if replace(mine, notes=()) != replace(theirs, notes=()):
                raise SetupError(
                    f"A worker has another runtime ({mine.name} {mine.version}, {mine.digest[:12]}) "
                    "than the controller.",
                    "Give every machine the same binary.",
                    blocker="workers_differ",
                )
        yield from pkgutil.resolve_name(self._job["work"])(self._bench, self.tasks[task])


WORKER = pytest.StashKey[Worker]()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.function is test_task:
        worker = metafunc.config.stash[WORKER] = Worker(metafunc.config)
        metafunc.parametrize("task", range(len(worker.tasks)))


@pytest.fixture(scope="session")
def worker(pytestconfig: pytest.Config) -> Iterator[Worker]:
    with pytestconfig.stash[WORKER].open:
        yield pytestconfig.stash[WORKER]
    if pytestconfig.stash[WORKER].remote:
        # This process is about to end, and the controller would wait for its last collections.
        gc.freeze()


def test_task(task: int, worker: Worker, request: pytest.FixtureRequest) -> None:
    def send(**envelope: Json) -> None:
        # A report of its own for each message, so that none waits for the end of a long task.
        properties: list[tuple[str, object]] = [(CHANNEL, codec.line(envelope))]
        report = pytest.TestReport(
            request.node.nodeid, ("", 0, ""), {}, "passed", None, "call", user_properties=properties
        )
        request.config.hook.pytest_runtest_logreport(report=report)

    try:
        for message in worker.do(task, lambda note: send(note=note)):
            send(message=message)
    except pytest.exit.Exception:
        raise
    except ConformanceError as error:
        send(fault=str(error), blocker=error.blocker, unavailable=isinstance(error, Unavailable))
    except Exception as error:
        send(fault=f"axon-conformance itself failed: {error!a}.", blocker="internal_error", unavailable=False)


def test_idle(worker: Worker) -> None:
    """What a worker is given to do next while it waits for a task. The bench stays open."""
