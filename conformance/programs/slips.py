"""Slips: what a case says that cannot be meant. A run with one would record the slip as the expected behaviour.

A case that is about a refusal says so, with `[compile]` or its clause, and is let be.
"""

from collections.abc import Collection, Iterator
from functools import cache

from conformance.clauses import own_clause
from conformance.corpus.reader import case_files, read_case
from conformance.language import parse, tree
from conformance.model.case import Case, Script
from conformance.model.errors import suggest
from conformance.model.expectation import Expectation
from conformance.model.observation import Call, Trial
from conformance.model.scripts import fitting, request_text
from conformance.model.values import canonical
from conformance.programs.compiler import not_compiled
from conformance.programs.places import Origin, Settings
from conformance.programs.refusal import Refusal
from conformance.report.text import clipped
from conformance.report.upgrades import signature_told


@cache
def shipped_programs() -> set[str]:
    return {read_case(path, goldens=False).source for path in case_files().values()}


def is_witness(case: Case) -> bool:
    """Whether we saved it to show a bug. Those of version 0.1.0 say so only in their name."""
    return case.signature is not None or signature_told(case, ()) is not None


def refuse_slips(case: Case, settings: Settings) -> None:
    """Raises `Refusal` for the first that shows without a run."""
    program = parse(case.source)
    flow = program.find(tree.Flow, case.flow)
    if flow is None or case.compile:
        return
    parameters = [parameter.name for parameter in flow.parameters]
    for name in case.args:
        require(name, parameters, "the flow has no parameter", settings, "args", name)
    # Beside SQL, a table may be there for the SQL's sake.
    if not case.sql:
        _refuse_unknown_tables(case, program, settings)
    if case.expect:
        _refuse_unknown_calls(case.expect, program, settings)


def _refuse_unknown_tables(case: Case, program: tree.Program, settings: Settings) -> None:
    stores = [tree.declared_name(each) for each in program.all(tree.Declaration) if _is_store(each)]
    for name in case.tables:
        require(name, stores, "no store uses the table", settings, "tables", name)
    if case.expect:
        for name in case.expect.rows:
            require(name, case.tables, "there is no table", settings, "expect", "rows", name)


def _refuse_unknown_calls(expect: Expectation, program: tree.Program, settings: Settings) -> None:
    tools = {tool.name: tool for tool in program.all(tree.Tool)}
    for number, call in enumerate(expect.calls or ()):
        keys = ("expect", "calls", number)
        require(call.tool, tools, "the program has no tool", settings, *keys, "tool")
        declared = [parameter.name for parameter in tools[call.tool].parameters]
        if not declared:
            continue
        for name in call.arguments:
            require(name, declared, f"`tool {call.tool}` has no parameter", settings, *keys, "arguments", name)


def _is_store(declaration: tree.Declaration) -> bool:
    return declaration.construct.keyword == "axonstore"


def require(name: str, known: Collection[str], cause: str, settings: Settings, *keys: str | int) -> None:
    """Raises `Refusal` unless the name at these keys is a known one."""
    if name not in known:
        raise settings.slip(keys, f'{cause} "{name}".', suggest(name, known) or "Leave it out.")


def slips_in(trial: Trial, origin: Origin) -> Iterator[Refusal]:
    """Those that only a run shows.

    Where the reference has given a case its golden, or the case was saved to show a bug, the fault is the runtime's.
    """
    case = trial.case
    if case.compile or case.golden is not None or is_witness(case):
        return
    slips = [*_refusal(trial, origin), *_idle_scripts(trial, origin)]
    # Reading the whole corpus is slow, so it is asked only where the answer matters.
    if slips and not (case.clause and case.source in shipped_programs()):
        yield from slips


def _refusal(trial: Trial, origin: Origin) -> Iterator[Refusal]:
    case, said = trial.case, trial.deployed
    if said is None or said.outcome != "refused":
        return
    twin_compiles = trial.twin_compiled is not None and trial.twin_compiled.outcome == "accepted"
    if not (own_clause(case).may_refuse or twin_compiles):
        refusal = not_compiled(f"The runtime does not deploy {case.flow}:", said.errors, case.source)
        yield origin.program.placed(refusal)


def _idle_scripts(trial: Trial, origin: Origin) -> Iterator[Refusal]:
    runs = [*trial.observations, *trial.twin_observations]
    # A runtime that has died says nothing of the case.
    if origin.settings is None or not runs or not all(run.reply.answered for run in runs):
        return
    for key, kind, scripts in (("model", "model", trial.case.model), ("tools", "tool", trial.case.tools)):
        calls = [call for run in runs for call in run.calls if call.kind == kind]
        used = {number for call in calls for number in _answering(call, scripts)}
        for number, script in enumerate(scripts):
            if number not in used:
                cause = f"this script answered no call to {'the model' if kind == 'model' else 'a tool'}."
                yield origin.settings.slip((key, number), cause, _way_to_match(script, calls, trial))


def _answering(call: Call, scripts: tuple[Script, ...]) -> Iterator[int]:
    """The first that fits; and, after one that answers only so many times, the next."""
    for number, script in fitting(scripts, call):
        yield number
        if script.times is None:
            return


def _way_to_match(script: Script, calls: list[Call], trial: Trial) -> str:
    if any(list(fitting([script], call)) for call in calls):
        return "An earlier script answers all that it fits, so move it up or remove it."
    requests = dict.fromkeys(request_text(call) for call in calls if script.tool in ("", call.name))
    if requests:
        shown = ", ".join(canonical(clipped(request, 80)) for request in list(requests)[:5])
        return f"No request holds {canonical(script.when)}. They were: {shown}."
    if diagnostic := trial.observations[0].reply.diagnostic:
        return f"The flow made none before it failed: {clipped(diagnostic, 300)}"
    return "The flow made none, so remove the script or steer the flow there."
