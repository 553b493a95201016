"""The controller's side of a job. pytest is the only scheduler, and pytest-xdist gives it workers.

Tasks go out and messages come back as ASCII JSON, so a worker needs no shared disk, and no text
from a runtime can break the channel. Workers only observe; the controller writes every file.
"""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Final
from unittest.mock import patch

import pytest

from conformance.bench.bench import Bench, Setup
from conformance.jobs.rounds import Rounds
from conformance.model import codec
from conformance.model.errors import ConformanceError, SetupError, Unavailable
from conformance.model.values import Json

CHANNEL: Final = "axon-conformance"
TASKS: Final = "axon-conformance tasks"

# Nothing of the user's own pytest set-up may reach the run.
_ISOLATED: Final = (
    *("--disable-plugin-autoload", "--noconftest", "-c", os.devnull, "--rootdir", os.sep),
    *("--assert=plain", "--import-mode=importlib", "-s"),
    *(f"-pno:{name}" for name in ("cacheprovider", "tmpdir", "terminal", "faulthandler", "logging", "junitxml")),
    # These only cost time: the first collects garbage five times over at the end.
    *(f"-pno:{name}" for name in ("unraisableexception", "threadexception", "unittest", "doctest")),
    *("--pyargs", "conformance.jobs.worker"),
)


@dataclass(frozen=True)
class Sequel:
    """Tasks that may have to run once the others have ended. `choose` then gives the places of those that do."""

    tasks: Sequence[Json] = ()
    choose: Callable[[], Sequence[int]] = tuple


NO_SEQUEL: Final = Sequel()


class Controller:
    """The pytest plugin that hands out tasks and takes in messages."""

    def __init__(
        self,
        bench: Bench,
        work: str,
        tasks: Sequence[Json],
        receive: Callable[[Json], None],
        sequel: Sequel = NO_SEQUEL,
    ) -> None:
        self.bench, self.work, self.tasks, self._receive, self._sequel = bench, work, tasks, receive, sequel
        self.error: BaseException | None = None
        self._retried: set[str] = set()

    def _setup(self, *, local: bool) -> Setup:
        bench, fault = self.bench, self.bench.stores.fault
        if not local:
            return bench.setup
        target = replace(bench.setup.target, database_url=bench.stores.server_url or bench.setup.target.database_url)
        known = (str(fault), fault.blocker) if fault else None
        return Setup(target, bench.identity, bench.setup.deaf, known, bench.stores.temporary)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        spec = node.gateway.spec
        setup = self._setup(local=bool(spec.popen) and not spec.python and not spec.via)
        job = {"setup": codec.encode(setup), "work": self.work, "identity": codec.encode(self.bench.identity)}
        node.workerinput |= {CHANNEL: codec.line(job), TASKS: self._all_tasks}

    @cached_property
    def _all_tasks(self) -> str:
        """One copy for all workers, since it holds every case twice."""
        return codec.line([*self.tasks, *self._sequel.tasks])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config) -> Rounds:
        first, sequel = len(self.tasks), self._sequel
        workers, total = len(config.getoption("tx")), first + len(sequel.tasks)
        return Rounds(workers, total, first, lambda: [first + place for place in sequel.choose()])

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, sched: Any) -> None:
        """A task whose worker died gets one more try, on the worker that replaces it."""
        self.bench.notify("A worker died, and is replaced.")
        if crashitem not in self._retried:
            self._retried.add(crashitem)
            sched.mark_test_pending(crashitem)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        try:
            for name, line in report.user_properties:
                if name == CHANNEL:
                    self._take(json.loads(str(line)))
        except Exception as error:
            self.error = self.error or error
            pytest.exit("stopped")

    def _take(self, envelope: dict[str, Json]) -> None:
        if "note" in envelope:
            self.bench.notify(envelope["note"])
        elif "fault" in envelope:
            kind = Unavailable if envelope["unavailable"] else SetupError
            raise kind(envelope["fault"], blocker=envelope["blocker"])
        else:
            self._receive(envelope["message"])

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self.error = self.error or KeyboardInterrupt()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._broke(report.longreprtext)

    def pytest_internalerror(self, excrepr: object) -> bool:
        self._broke(str(excrepr))
        return True

    def _broke(self, text: str) -> None:
        last = text.strip().rpartition("\n")[2]
        hint = "Check that each worker can be reached and has this version of axon-conformance."
        self.error = self.error or Unavailable(f"The workers failed: {last}.", hint, blocker="workers_failed")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_workers(tasks: int) -> int:
    """One more than the cores, since some cases wait. A worker takes a second to start, so a few cases get none."""
    return max(1, min(cores() + 1, 8, tasks // 40))


def schedule(
    bench: Bench,
    work: str,
    tasks: Sequence[Json],
    receive: Callable[[Json], None],
    *,
    workers: int = 1,
    remotes: Sequence[str] = (),
    sequel: Sequel = NO_SEQUEL,
) -> None:
    """Call `work`, a generator `module:function(bench, task)`, on every task, and pass what it yields to `receive`.

    One worker runs here, on `bench`. Further ones, and the execnet specs in `remotes`, each build
    their own. The caller has to check that every task was answered. Raises `ConformanceError` when
    the job cannot go on, and `KeyboardInterrupt` when it is interrupted.
    """
    workers = min(bench.local_workers(workers), len(tasks))
    specs = list(remotes) or (["popen"] * workers if workers > 1 else [])
    if specs and tasks:
        bench.runtime.close()
        distributed = ["-pxdist.plugin", "--dist=load", *(f"--tx={spec}" for spec in specs)]
        _session(Controller(bench, work, tasks, receive, sequel), distributed)
    else:
        _session(Controller(bench, work, tasks, receive), [])
        _session(Controller(bench, work, [sequel.tasks[place] for place in sequel.choose()], receive), [])


def _session(controller: Controller, arguments: list[str]) -> None:
    if not controller.tasks:
        return
    with patch.dict(os.environ, {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}):
        code = pytest.main([*_ISOLATED, *arguments], plugins=[controller])
    if controller.error:
        raise controller.error
    if code not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise ConformanceError(f"The workers stopped early (pytest status {int(code)}).", blocker="workers_failed")
