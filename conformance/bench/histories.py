"""Playing a case's history of requests against one server, and each of its requests alone.

Requests that are to overlap make a round. The spies' gate is shut, and each request is sent once the one before it
is held there. The clients that are to leave hang up, and the gate opens. So who overlaps with whom is arranged and
not timed. A runtime may have a bounded pool, so a request that does not reach the gate is no fault.

A request may set off work that outlasts its reply, such as a daemon's or a woken flow's. Its round then lasts until
the spies have seen the text that it `awaits`, and have been quiet for a moment.
"""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Final

from conformance.adapters import Throttled
from conformance.adapters.protocol import Disturbed, Running
from conformance.bench.player import Player, program_of
from conformance.bench.recording import Recording
from conformance.bench.redaction import steady
from conformance.bench.variants import renamed
from conformance.model.case import Case, ClientRequest
from conformance.model.errors import InputError
from conformance.model.modes import MODES
from conformance.model.observation import Call, History, Observation, Reply, Round, Served
from conformance.model.scripts import request_text
from conformance.model.values import Json, canonical
from conformance.system.clock import Deadline

QUEUE_SECONDS: Final = 1.0
"""A request that has not reached the gate by then is taken to wait for another run."""
TOKEN_SECONDS: Final = 0.05
"""The longest wait for a first token, so that a streaming client leaves in mid-stream."""
RETRY_SECONDS: Final = 0.05
QUIET_SECONDS: Final = 0.25
"""Work that a request set off is taken to have ended when the spies have heard nothing for this long."""

Rows = dict[str, list[Json]]


@dataclass(frozen=True)
class PlannedRequest:
    number: int
    case: Case
    """With the program and the arguments of this request."""
    mode: str
    request: ClientRequest


def rounds_of(case: Case, mode: str) -> list[list[PlannedRequest]]:
    rounds: list[list[PlannedRequest]] = []
    source = case.source
    for number, request in enumerate(case.requests, 1):
        if request.redeploy:
            source = case.source.replace(*request.redeploy)
        for count in range(1, request.times + 1):
            args = case.args | dict(_numbered(request.args, count))
            planned = PlannedRequest(number, replace(case, source=source, args=args), request.mode or mode, request)
            if request.together and rounds:
                rounds[-1].append(planned)
            else:
                rounds.append([planned])
    return rounds


def _numbered(args: dict[str, Json], count: int) -> Iterator[tuple[str, Json]]:
    for name, value in args.items():
        yield name, value.replace("{n}", str(count)) if isinstance(value, str) else value


@dataclass
class _Client:
    """One request under way."""

    planned: PlannedRequest
    running: Running
    reply: "Future[Reply]"
    has_a_token: threading.Event
    was_held: bool = False
    left: bool = False

    def served(self) -> Served:
        served = Served(self.planned.number, self.planned.mode, left=self.left)
        try:
            reply = self.reply.result()
        except Disturbed:
            raise
        except Throttled:
            # To refuse with 429 is one way to bound a pool.
            reply, served = Reply("failed", "429 Too Many Requests"), replace(served, throttled=True)
        if self.planned.request.leaves:
            return served
        # A long history would fill the log with what went well.
        wire = "" if reply.outcome == "completed" else reply.wire
        return replace(served, reply=replace(reply, diagnostic=steady(reply.diagnostic), wire=wire))


class HistoryPlayer:
    def __init__(self, player: Player, case: Case, plain_run: Observation, settle_seconds: float) -> None:
        """`plain_run` is the case's own run in the mode to try. `settle_seconds` is how long to watch a left flow."""
        self._player, self._case, self._mode = player, case, plain_run.mode
        self._settle_seconds = settle_seconds
        self._patience = player.manifest.limits.barrier_seconds
        self._someone_left = False
        self._unawaited: list[Call] = []
        """The calls of the rounds that awaited nothing."""
        self._deployed = ""
        self._first_rows: Rows = {}
        self._alone = [plain_run]
        self._places: dict[str, int] = {}
        """Of the runs alone, by all that each depends on."""

    def play(self) -> History:
        """Raises `InputError` if a redeployed program does not compile."""
        self._deploy(self._case, fresh=self._case.stateful)
        self._first_rows = self._player.rows(self._case)
        self._places[_key(self._case, self._mode, self._first_rows)] = 0
        played = list(self._play_rounds())
        if self._case.awaits:
            # Its requests build on each other, so none is run alone.
            return History(self._mode, tuple(played_round for _, played_round in played), tuple(self._alone))
        if self._someone_left:
            # Their flows may go on, and the runs alone need a server that nobody has left.
            self._player.runtime.stop()
        rounds = [self._beside_runs_alone(planned, played_round) for planned, played_round in played]
        return History(self._mode, tuple(rounds), tuple(self._alone))

    def _deploy(self, case: Case, *, fresh: bool = False, keep_rows: bool = False) -> None:
        deployed = self._player.deploy(case, fresh=fresh, keep_rows=keep_rows)
        if deployed.outcome != "accepted":
            raise InputError(f"a program of its history does not compile: {deployed.errors}")
        self._deployed = case.source

    def _play_rounds(self) -> Iterator[tuple[list[PlannedRequest], Round]]:
        turned_away = 0
        for planned in rounds_of(self._case, self._mode):
            first = planned[0]
            if first.number == turned_away:
                continue
            if first.case.source != self._deployed:
                self._deploy(first.case, keep_rows=True)
            played = self._with_retries(planned)
            yield planned, played
            if any(served.reply and not served.reply.answered for served in played.served):
                self._player.runtime.stop()
                return
            if len(planned) == 1 and first.request.leaves and not played.served[0].left:
                # More of the same would only wait at the door as well.
                turned_away = first.number

    def _with_retries(self, planned: list[PlannedRequest]) -> Round:
        """The flows of clients that left may fill a pool for a while, so a refusal counts only if it lasts."""
        deadline = Deadline(self._patience)
        may_be_busy = self._someone_left and len(planned) == 1 and self._case.abort is None
        while True:
            played = self._play_round(planned)
            reply = played.served[0].reply
            was_refused = reply and reply.outcome == "failed" and not any(call.failed for call in played.calls)
            if not (may_be_busy and was_refused) or deadline.passed:
                return played
            threading.Event().wait(RETRY_SECONDS)

    def _play_round(self, planned: list[PlannedRequest]) -> Round:
        before = self._player.rows(self._case)
        has_leavers = any(each.request.leaves for each in planned)
        recording = self._player.record(self._case, streamed=all(MODES[each.mode].streams for each in planned))
        recording.gate_is_shut = has_leavers or len(planned) > 1
        with ThreadPoolExecutor(len(planned)) as threads:
            clients: list[_Client] = []
            try:
                for each in planned:
                    clients.append(self._send(each, recording, threads, after=clients))
                for client in clients:
                    if client.planned.request.leaves:
                        self._leave(client)
                recording.open_gate()
                served = tuple(client.served() for client in clients)
            except BaseException:
                for client in clients:
                    client.running.leave()
                raise
            finally:
                recording.open_gate()
        self._someone_left |= has_leavers
        if has_leavers and self._settle_seconds:
            recording.wait_for(lambda: len(recording.calls()) >= len(self._alone[0].calls), self._settle_seconds)
        if awaited := planned[0].request.awaits:
            self._await(awaited, recording)
        else:
            self._unawaited += recording.calls()
        recording.replied()
        return Round(served, recording.calls(), before, self._player.rows(self._case))

    def _await(self, text: str, recording: Recording) -> None:
        # A flow that ran on where it should have slept has sent the text already.
        if _mentions(self._unawaited, text):
            return
        if not recording.wait_for(lambda: _mentions(recording.calls(), text), self._patience):
            return
        # What should not follow, such as a second delivery, has to be given the time to.
        deadline = Deadline(self._patience)
        while _hears_more(recording) and not deadline.passed:
            pass

    def _send(
        self, planned: PlannedRequest, recording: Recording, threads: ThreadPoolExecutor, after: Sequence[_Client]
    ) -> _Client:
        has_a_token = threading.Event()

        def heard(text: str) -> None:
            has_a_token.set()
            recording.heard(text)

        held_before = recording.at_the_gate
        self._player.runtime.count_request()
        running = self._player.adapter.begin(program_of(planned.case), planned.mode, heard)
        client = _Client(planned, running, threads.submit(running.reply), has_a_token)
        client.reply.add_done_callback(lambda _: recording.wake())
        # Once one request waits in a queue, so will the rest.
        if recording.gate_is_shut and all(other.was_held or other.reply.done() for other in after):
            may_queue = bool(after) or self._someone_left
            seconds = min(QUEUE_SECONDS, self._patience) if may_queue else self._patience
            recording.wait_for(lambda: recording.at_the_gate > held_before or client.reply.done(), seconds)
            client.was_held = recording.at_the_gate > held_before
        return client

    def _leave(self, client: _Client) -> None:
        if client.was_held and MODES[client.planned.mode].streams and self._case.facts.cognitive:
            client.has_a_token.wait(TOKEN_SECONDS)
        client.left = client.was_held and not client.reply.done()
        client.running.leave()
        # The runtime has to be able to see the hang-up before the flow goes on.
        client.reply.exception()

    def _beside_runs_alone(self, planned: list[PlannedRequest], played: Round) -> Round:
        served = []
        for each, outcome in zip(planned, played.served, strict=True):
            rows = self._first_rows if each.request.leaves else played.rows_before
            served.append(replace(outcome, alone=self._run_alone(each, rows)))
        return replace(played, served=tuple(served))

    def _run_alone(self, planned: PlannedRequest, rows: Rows) -> int:
        """The place of the request's run by itself on these rows, which is made if there is none yet."""
        key = _key(planned.case, planned.mode, rows)
        if key not in self._places:
            tables = {name: replace(table, rows=tuple(rows.get(name, ()))) for name, table in self._case.tables.items()}
            # Observed rows have our name for the confidence, and the tables have the runtime's.
            case = renamed(replace(planned.case, tables=tables), self._player.manifest.fields.confidence)
            self._deploy(case, fresh=case.fresh)
            self._places[key] = len(self._alone)
            self._alone.append(self._player.run(case, planned.mode))
        return self._places[key]


def _mentions(calls: Sequence[Call], text: str) -> bool:
    return any(text in request_text(call) for call in calls)


def _hears_more(recording: Recording) -> bool:
    heard = len(recording.calls())
    return recording.wait_for(lambda: len(recording.calls()) > heard, QUIET_SECONDS)


def _key(case: Case, mode: str, rows: Rows) -> str:
    return canonical([case.source, case.args, mode, rows])
