"""The controller's side of a job on several workers.

pytest-xdist starts the workers, here or on other machines, and replaces one that dies. Each runs one
test, `worker.test_serve`, which takes tasks from a channel of its own and reports every event at once.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Final

import pytest

from conformance.bench.bench import Bench, Setup
from conformance.jobs.interrupts import raise_if_interrupted
from conformance.jobs.messages import Event, Note, WorkerFree, WorkerStopped, pack, unpack
from conformance.jobs.rounds import Dealer, Rounds
from conformance.model import codec
from conformance.model.errors import ConformanceError, Unavailable
from conformance.model.run import Identity

BRIEF: Final = "axon-conformance brief"
TASKS: Final = "axon-conformance tasks"
EVENT: Final = "axon-conformance event"

# Nothing of the user's own pytest set-up may reach the run.
_ISOLATED: Final = (
    *("--disable-plugin-autoload", "--noconftest", "-c", os.devnull, "--rootdir", os.sep),
    *("--assert=plain", "--import-mode=importlib", "-s"),
    *(f"-pno:{name}" for name in ("cacheprovider", "tmpdir", "terminal", "faulthandler", "logging", "junitxml")),
    # These only cost time: the first collects garbage five times over at the end.
    *(f"-pno:{name}" for name in ("unraisableexception", "threadexception", "unittest", "doctest")),
    *("-pconformance.system.startup", "-pxdist.plugin", "--dist=each", "--pyargs", "conformance.jobs.worker"),
)

Node = Any
"""xdist's handle on one worker."""


@dataclass(frozen=True)
class Brief:
    """What a worker is told when it starts."""

    setup: Setup
    runtime: Identity
    """The controller's runtime, which the worker's has to equal."""


def run_on_workers(job: Rounds, bench: Bench, specs: Sequence[str]) -> None:
    controller = Controller(job, bench)
    with pytest.MonkeyPatch.context() as environment:
        environment.delenv("PYTEST_ADDOPTS", raising=False)
        environment.delenv("PYTEST_PLUGINS", raising=False)
        code = pytest.main([*_ISOLATED, *(f"--tx={spec}" for spec in specs)], plugins=[controller])
    if controller.error:
        raise controller.error
    if not controller.dealer.finished:
        raise Unavailable(f"The workers stopped early (pytest status {int(code)}).", blocker="workers_failed")


class Controller:
    """The pytest plugin that hands out tasks and takes in events."""

    def __init__(self, job: Rounds, bench: Bench) -> None:
        self._job, self._bench = job, bench
        self.dealer = Dealer(job.rounds())
        self.error: BaseException | None = None
        self._channels: dict[Node, Any] = {}
        self._free: list[Node] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self) -> "OneTestEach":
        return OneTestEach()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Node) -> None:
        spec = node.gateway.spec
        is_local = bool(spec.popen) and not spec.python and not spec.via
        setup = self._local_setup() if is_local else self._bench.setup
        self._channels[node] = node.gateway.newchannel()
        node.workerinput[BRIEF] = codec.line(codec.encode(Brief(setup, self._bench.identity)))
        node.workerinput[TASKS] = self._channels[node]

    def _local_setup(self) -> Setup:
        """A worker on this machine shares our database server, and what we have learnt already."""
        setup, stores = self._bench.setup, self._bench.stores
        target = replace(setup.target, database_url=stores.server_url or setup.target.database_url)
        setup = replace(setup, target=target, identity=self._bench.identity, temporary_server=stores.temporary)
        if stores.fault:
            return replace(setup, database_fault=(str(stores.fault), stores.fault.blocker))
        return setup

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        try:
            for name, line in report.user_properties:
                if name == EVENT:
                    self._take(unpack(str(line), Event), vars(report)["node"])
        except Exception as error:
            self._stop(error)
        raise_if_interrupted()

    def _take(self, event: Event, node: Node) -> None:
        match event:
            case WorkerFree():
                self._free.append(node)
                self._deal()
            case Note(text):
                self._bench.notify(text)
            case WorkerStopped():
                raise event.error()
            case _:
                self._job.receive(event)

    def _deal(self) -> None:
        # The worker that came free last may end a round, and so bring work for the others.
        for node in self._free[::-1]:
            task = self.dealer.next_task(node)
            if task is not None:
                self._free.remove(node)
                # If the worker has just died, xdist is about to tell us.
                with suppress(OSError):
                    self._channels[node].send(pack(task))
        if self.dealer.finished:
            self._dismiss()

    def _dismiss(self) -> None:
        for channel in self._channels.values():
            with suppress(OSError):
                channel.close()

    def _stop(self, error: BaseException) -> None:
        self.error = self.error or error
        pytest.exit("stopped")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Node, error: object) -> None:
        if error == "keyboard-interrupt":
            self._stop(KeyboardInterrupt())
        if error is None or self.dealer.finished:
            return
        self._bench.notify("A worker died, and is replaced.")
        if node in self._free:
            self._free.remove(node)
        self.dealer.worker_died(node)
        try:
            self._deal()
        except Exception as caught:
            self._stop(caught)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self.error = self.error or KeyboardInterrupt()
        self._dismiss()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._stop(_workers_failed(report.longreprtext))

    def pytest_internalerror(self, excrepr: object) -> bool:
        self.error = self.error or _workers_failed(str(excrepr))
        self._dismiss()
        return True


def _workers_failed(traceback: str) -> ConformanceError:
    last_line = traceback.strip().rpartition("\n")[2]
    hint = "Check that each worker can be reached and has this version of axon-conformance."
    return Unavailable(f"The workers failed: {last_line}.", hint, blocker="workers_failed")


class OneTestEach:
    """xdist's `Scheduling` protocol, for workers that each run the one test as soon as they have collected it."""

    collection_is_completed = True

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.tests_finished = False
        self.has_pending = True

    def add_node(self, node: Node) -> None:
        self.nodes.append(node)

    def add_node_collection(self, node: Node, *_: object) -> None:
        node.send_runtest_all()
        # A worker starts a test only once it knows what comes next.
        node.shutdown()

    def mark_test_complete(self, *_: object) -> None:
        """The test ends when the worker is dismissed, and all are dismissed together."""
        self.tests_finished, self.has_pending = True, False

    def remove_node(self, node: Node) -> None:
        if node in self.nodes:
            self.nodes.remove(node)

    def schedule(self) -> None:
        """Nothing is left to do: every worker has had its test."""
