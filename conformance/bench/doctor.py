"""Proving, before any case, that the runtime runs and that its effects come to us.

A runtime that called some other model would pass every "no model call".
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.bench.bench import Bench
from conformance.bench.model_wire import OTHER_FORMATS
from conformance.corpus.reader import parse_case
from conformance.model.case import Case
from conformance.model.errors import SetupError, Unavailable
from conformance.model.modes import MODES
from conformance.model.observation import Call, Observation
from conformance.model.run import Stage

_MODEL_CANARY = 'flow Canary() -> String { step Ask { ask: "canary" } }'
_TOOL_CANARY = """/*---
args = { word = "canary" }
---*/
tool Probe { provider: http runtime: probe parameters: { v: String } }
flow Canary(word: String) -> String { use Probe(v = word) }"""
_STORE_CANARY = """/*---
tables.canary.columns = { id = "text" }
---*/
axonstore canary { backend: postgresql connection: "env:DSN" }
flow Canary() -> String { persist into canary { id: "a" } }"""


def canary() -> Case:
    """A program that any working runtime answers."""
    return parse_case(_MODEL_CANARY, "canary")


def _runs(bench: Bench, case: Case) -> tuple[Observation, ...]:
    trial = bench.observe(case)
    if blocker := next((gap for gap in trial.gaps.values() if gap.blocker), None):
        raise Unavailable(blocker.reason, blocker=blocker.blocker)
    if trial.deployed and trial.deployed.outcome != "accepted":
        raise SetupError(
            f"The runtime does not accept a trivial program: {trial.deployed.errors[:300]}",
            _advice(bench),
            blocker="canary_refused",
        )
    for run in trial.observations:
        if run.reply.outcome in ("crashed", "timed-out"):
            raise SetupError(
                f"The runtime does not answer a trivial program in {run.mode} mode: {run.reply.diagnostic}.",
                "Mend that first, or leave the mode out.",
                blocker="canary_unanswered",
            )
    return trial.observations


def _advice(bench: Bench) -> str:
    if bench.identity.restartable:
        return "Check that the runner fits this runtime."
    return "Start the server with the environment that `axon-conformance doctor` prints."


def _said(runs: Sequence[Observation]) -> str:
    diagnostic = next((run.reply.diagnostic for run in runs if run.reply.diagnostic), "")
    return f" It said: {diagnostic[:300].rstrip('.')}." if diagnostic else ""


def _require_our_model(bench: Bench, call: Call) -> None:
    if call.name in OTHER_FORMATS:
        raise SetupError(
            f"The runtime calls the model in {OTHER_FORMATS[call.name]}, which our spy model does not speak.",
            "Have its `ollama` backend send OpenAI's chat completions to OLLAMA_HOST, at /v1/chat/completions.",
            blocker="model_format_unknown",
        )
    if call.name:
        raise SetupError(
            f"The runtime calls {call.name} and not our spy model.", _advice(bench), blocker="model_not_wired"
        )


def _start_runtime(bench: Bench) -> None:
    opened = bench.stores.opened
    bench.runtime.prepare(canary(), opened.dsn if opened else "", fresh=False)


def _check_model(bench: Bench) -> None:
    runs = _runs(bench, canary())
    if not runs:
        modes = ", ".join(bench.manifest.modes)
        raise SetupError("The runner declares none of these modes.", f"It has: {modes}.", blocker="no_mode")
    for run in runs:
        for call in run.model_calls:
            _require_our_model(bench, call)
    # One server has one wiring, so a mode that alone skips the model is for the clauses to judge.
    for served in (False, True):
        group = [run for run in runs if MODES[run.mode].served == served]
        if group and not any(run.model_calls for run in group):
            raise SetupError(
                f"A model step never reached our spy model, so no verdict could be trusted.{_said(group)}",
                f"The runtime has to honour OLLAMA_HOST. {_advice(bench)}",
                blocker="model_not_wired",
            )


def _check_tools(bench: Bench) -> None:
    runs = _runs(bench, parse_case(_TOOL_CANARY, "canary"))
    # A `use` that goes to the model is a violation and not a fault of the wiring.
    if runs and not any(run.calls for run in runs):
        raise SetupError(
            f"A tool call never reached our spy tools.{_said(runs)}",
            f"The runtime has to honour AXON_TOOL_BASE_URL. {_advice(bench)}",
            blocker="tools_not_wired",
        )
    _note_modes_that_drop_arguments(bench, runs)


def _note_modes_that_drop_arguments(bench: Bench, runs: Sequence[Observation]) -> None:
    dropping = []
    for run in runs:
        lost_the_argument = run.tool_calls and "canary" not in str(run.tool_calls[0].body)
        # In a core mode that is a violation, which every case is to show.
        if lost_the_argument and not MODES[run.mode].core:
            dropping.append(run.mode)
    bench.setup = replace(bench.setup, modes_without_arguments=tuple(dropping))


def _check_database(bench: Bench) -> None:
    runs = _runs(bench, parse_case(_STORE_CANARY, "canary"))
    if runs and all(run.reply.outcome == "failed" for run in runs):
        raise SetupError(
            f"The runtime cannot write to our database.{_said(runs)}",
            f"It has to be built with PostgreSQL support, and to read DSN. {_advice(bench)}",
            blocker="database_not_wired",
        )


def examine(bench: Bench, *, database: bool) -> Iterator[Stage]:
    """Check the bench step by step. Only a failure of the database lets the run go on."""
    identity = bench.identity
    yield Stage("runner", "completed", detail=f"{identity.name} {identity.version}")
    database_stage = Stage("database", "skipped", detail="no case has a table")
    if database:
        # Opened first, so that the runtime is started only once.
        try:
            database_stage = Stage("database", "completed", detail=bench.stores.database().kind)
        except SetupError as error:
            database_stage = bench.stopped("database", error)
    for name, step in (("runtime", _start_runtime), ("model", _check_model), ("tools", _check_tools)):
        try:
            step(bench)
        except SetupError as error:
            yield bench.stopped(name, error)
            return
        yield Stage(name, "completed")
    if database_stage.state == "completed":
        try:
            _check_database(bench)
        except SetupError as error:
            bench.stores.fault = error
            database_stage = bench.stopped("database", error)
    yield database_stage
