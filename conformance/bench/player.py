"""Deploying a case and running it once: the steps of which every way of trying a case is made."""

import time
from dataclasses import dataclass, replace

from conformance.adapters import Adapter, Manifest, Program
from conformance.bench.recording import Recording
from conformance.bench.redaction import steady
from conformance.bench.runtime import Runtime
from conformance.bench.stores import Stores
from conformance.bench.variants import worded
from conformance.model.case import Case
from conformance.model.modes import MODES
from conformance.model.observation import Compilation, Observation, Reply, Token
from conformance.model.stretch import shrunk, stretched
from conformance.model.values import Json


def program_of(case: Case) -> Program:
    return stretched(Program(case.source, case.flow, case.args, case.output, case.endpoint), case.stretch)


@dataclass(frozen=True)
class Player:
    adapter: Adapter
    runtime: Runtime
    stores: Stores
    manifest: Manifest
    edition: int

    def deploy(self, case: Case, *, fresh: bool = False, keep_rows: bool = False) -> Compilation:
        database = self.stores.opened
        has_stores = case.uses_database or "axonstore" in case.source
        if database and has_stores and not self.stores.fault and not keep_rows:
            self.load(case)
        self.runtime.prepare(case, database.dsn if database else "", fresh=fresh)
        self.runtime.count_request()
        deployed = self.adapter.deploy(program_of(case))
        if deployed.outcome == "crashed":
            self.runtime.stop()
        return deployed

    def load(self, case: Case) -> None:
        """Bring the tables to the case's starting rows."""
        self.stores.database().load(replace(case, tables=stretched(case.tables, case.stretch)))

    def runs(self, case: Case, modes: list[str], wait: float = 0) -> tuple[Compilation, list[Observation]]:
        """The case in each of the modes, as far as it compiles. `wait` is how long to watch for late effects."""
        runs: list[Observation] = []
        for mode in modes:
            if not runs or case.stateful or not runs[-1].reply.answered:
                deployed = self.deploy(case, fresh=case.stateful)
                # After a refusal the program before this one would answer.
                if deployed.outcome != "accepted":
                    break
            elif case.uses_database:
                self.load(case)
            runs.append(self.run(case, mode, wait))
        return deployed, runs

    def record(self, case: Case, *, streamed: bool) -> Recording:
        """Have the spies play the case's world from its start."""
        patience = self.manifest.limits.barrier_seconds
        case = worded(case, self.manifest.replies)
        self.runtime.spies.recording = Recording(case, streamed=streamed, patience=patience, edition=self.edition)
        return self.runtime.spies.recording

    def run(self, case: Case, mode: str, wait: float = 0) -> Observation:
        recording = self.record(case, streamed=MODES[mode].streams)
        self.runtime.count_request()
        reply = self.adapter.run(program_of(case), mode, recording.heard)
        recording.replied()
        if case.stretch:
            reply = shrunk(_with_whole_steps(reply), case.stretch)
        said = reply.diagnostic
        reply = replace(reply, diagnostic=steady(said))
        raw_diagnostic = "" if said == reply.diagnostic else said
        if not reply.answered:
            # A run goes on after its client has left, and would write into the next case's tables.
            self.runtime.stop()
        rows = self.rows(case)
        if wait:
            time.sleep(wait)
        late_writes = bool(wait) and self.rows(case) != rows
        if reply.answered and not self.adapter.alive():
            reply = Reply("crashed", "the runtime died after it had answered", wire=reply.wire)
        return Observation(mode, reply, recording.calls(), rows, bool(wait), late_writes, raw_diagnostic)

    def rows(self, case: Case) -> dict[str, list[Json]]:
        if not case.uses_database:
            return {}
        theirs = self.manifest.fields.confidence
        found = {}
        for table, rows in self.stores.database().rows(case).items():
            found[table] = [{"_confidence" if key == theirs else key: row[key] for key in row} for row in rows]
        return shrunk(found, case.stretch)


def _with_whole_steps(reply: Reply) -> Reply:
    """One token for each step, since a long text can be shrunk only when it is in one piece."""
    texts: dict[str, list[str]] = {}
    for token in reply.tokens:
        texts.setdefault(token.step, []).append(token.text)
    return replace(reply, tokens=tuple(Token("".join(pieces), step) for step, pieces in texts.items()))
