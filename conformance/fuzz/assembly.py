"""From an example to a case: its source, its world, and only those expectations that the laws back."""

from dataclasses import dataclass, replace
from typing import Final

from conformance.bench.recording import script_for
from conformance.clauses.aspects import project
from conformance.clauses.gated import has_gated_clause
from conformance.corpus.facts import facts_of
from conformance.fuzz import catalogue, mutations
from conformance.fuzz.barriers import held
from conformance.fuzz.example import Example, Invalid, program_of
from conformance.fuzz.names import names_read, well_scoped
from conformance.fuzz.oracle import Trace, predict
from conformance.language import render, tree
from conformance.language.printer import render_statement
from conformance.model.case import Abort, Case, CompileExpectation, Table, Twin
from conformance.model.modes import CAPABILITIES
from conformance.model.values import Json
from conformance.reference.checker import Checker

_CAUSES: Final = {
    catalogue.UNSET: (catalogue.UNSET, "connect", "not set", "unset"),
    "confidence_floor": ("floor", "confidence"),
    "unique": ("unique", "duplicate", "constraint", "23505"),
    "not-null": ("null", "constraint", "23502"),
    '"many"': ("many", "integer", "int4", "22P02"),
    "absent_column": ("absent_column", "42703"),
}
"""The planted store faults: a word in the reference's diagnostic, and the words that any runtime's may have."""

_SPOILT: Final = {
    "cut": (
        *("connect", "cut", "stream", "transport", "closed", "incomplete"),
        *("eof", "body", "network", "reset", "truncat"),
    ),
    "garble": ("json", "pars", "garbled", "frame", "decod", "malformed", "invalid", "unexpected"),
}


@dataclass(frozen=True)
class Assembled:
    case: Case
    program: tree.Program
    trace: Trace | None = None
    """None for a case that is only compiled."""


def assemble(example: Example) -> Assembled:
    """Raises `Invalid` if the example could accuse a correct runtime."""
    if not example.body or not well_scoped(example.body, frozenset(example.args)):
        raise Invalid("a name is read outside its scope")
    program = program_of(example)
    if any(not found.warning for found in Checker(program).check()):
        raise Invalid("the program is not well typed")
    if example.campaign == "compile":
        return _ill_typed(example) if example.mutation else _warned(program)
    case = _case(example, program)
    trace = predict(case, program)
    case = _expecting(case, trace, program)
    if case.golden and not trace.failures and not has_gated_clause(case.facts):
        case = held(case, trace, example.barrier)
    return Assembled(_focused(case, trace, example.focus), program, trace)


def _bare(program: tree.Program) -> Case:
    source = render(program)
    return Case("example", source, flow=catalogue.FLOW, pins=(), facts=facts_of(source, catalogue.FLOW, program))


def _case(example: Example, program: tree.Program) -> Case:
    case, (flow,) = _bare(program), program.all(tree.Flow)
    stores = (store.name for store in program.all(tree.Store) if store.name in catalogue.COLUMNS)
    slugs = {tool.slug for tool in case.facts.tools.values()}
    return replace(
        case,
        args={parameter.name: example.args[parameter.name] for parameter in flow.parameters},
        needs=tuple(name for name in CAPABILITIES if case.facts.has(name)),
        tables={name: Table(catalogue.COLUMNS[name], example.rows.get(name, ())) for name in stores},
        model=tuple(script for script in example.model if script.when in case.source),
        tools=tuple(script for script in example.tools if script.tool in slugs),
    )


def _expecting(case: Case, trace: Trace, program: tree.Program) -> Case:
    facts, abort, in_par = case.facts, None, False
    case = replace(case, walks=tuple(trace.walks))
    if len(trace.failures) > 1:
        raise Invalid("which of two aborts is reported is free")
    for node, cause, lanes in trace.failures:
        if _tolerable(node, cause, trace):
            # A runtime may go on, to walks and aborts that we have not foreseen.
            return replace(case, walks=(), clause="use.undispatched" if _only_unwired(trace, case) else "")
        if not (has_gated_clause(facts) and ("budget" in cause or "capability" in cause)):
            abort, in_par = _abort(node, cause, trace), bool(lanes)
    if trace.open or facts.has("anchor:checked"):
        if abort or (trace.open and facts.has("navigate:store")):
            raise Invalid("whether the fault or the rows are reached is free")
        return replace(case, walks=() if trace.open or facts.has("if", "for") else case.walks)
    aspects = {"outcome", "tools", "prompts", "rows"}
    if in_par:
        # The siblings of a branch that aborts may be cancelled.
        aspects, case = {"outcome"}, replace(case, walks=())
    if facts.has("navigate"):
        aspects -= {"tools"}
    written = [node for node in trace.executed[:-1] if isinstance(node, tree.Persist | tree.Mutate | tree.Purge)]
    if not case.tables or (abort and written):
        # An abort may undo the writes before it.
        aspects -= {"rows"}
    if trace.result is not None:
        aspects |= {"result"}
    run = trace.observation
    golden: dict[str, Json] = {aspect: project(aspect, case, run) for aspect in sorted(aspects)}
    if golden.get("prompts") and (runs := program.all(tree.Run)):
        golden["personas"] = [[runs[0].persona]]
    return replace(case, golden=golden, abort=abort)


def _tolerable(node: tree.Statement, cause: str, trace: Trace) -> bool:
    """Whether no law makes an abort of this failure: a tool's, or a model's error inside HTTP 200."""
    if isinstance(node, tree.Use):
        return cause == "scripted" or node.tool == "Unwired"
    return any(call.failed and script_for(trace.case, call).fault == "error" for call, _ in trace.calls)


def _only_unwired(trace: Trace, case: Case) -> bool:
    node, _, _ = trace.failures[0]
    return isinstance(node, tree.Use) and node.tool == "Unwired" and not trace.open and not case.facts.has("par")


def _abort(node: tree.Statement, cause: str, trace: Trace) -> Abort:
    if isinstance(node, tree.Step):
        script = script_for(trace.case, next(call for call, _ in trace.calls if call.failed))
        status = (str(script.fail),) if script.fail else ()
        return Abort(node.name, (script.reply or "", *status, *_SPOILT.get(script.fault or "", ())))
    words = next((words for mark, words in _CAUSES.items() if mark in cause), None)
    if words is None or not isinstance(node, tree.StoreVerb | tree.Navigate):
        raise Invalid(f"an abort that was not planted: {cause}")
    if isinstance(node, tree.Navigate):
        return Abort(node.corpus, words)
    if isinstance(node, tree.Mutate) and trace.rows.get(node.store) == []:
        raise Invalid("a change to no row need not be checked")
    return Abort(f"persist into '{node.store}'" if isinstance(node, tree.Persist) else node.store, words)


def _focused(case: Case, trace: Trace, focus: str) -> Case:
    """Name the clause, if the run gives it what it takes for granted."""
    facts, calls = case.facts, [call for call, _ in trace.calls]
    walks = {node for node in trace.executed if isinstance(node, tree.Navigate)}
    completes = not trace.failures and not trace.open
    breach = completes and trace.breached and not facts.has("par", "if", "for")
    fits = {
        "structural.no_backend": completes and facts.cognitive is False,
        "par.attribution": any(script.until_call for script in (*case.model, *case.tools)) and not facts.has("for"),
        "provenance.lineage": completes,
        "mode.settled": completes,
        "navigate.deterministic": len(case.walks) > 1 and len(walks) == 1 and not facts.has("navigate:store", "for"),
        "provenance.blame": breach and all(call.answer[:1].isalpha() for call in calls if call.kind == "model"),
        "provenance.envelope": completes and not facts.has("nested") and any(c.name == "doubted" for c in calls),
        "failure.soft": breach,
        "failure.typed_output": case.abort is not None,
    }
    if not fits.get(focus):
        return case
    output = "FlowEnvelope<Integer>" if focus == "failure.typed_output" else ""
    return replace(case, clause=focus, keyless=focus == "structural.no_backend", output=output)


def _warned(program: tree.Program) -> Assembled:
    (flow,) = program.all(tree.Flow)
    offered = any(isinstance(node, tree.Step) and node.apply == "Offer" for node in tree.walk(flow.body))
    expectation = CompileExpectation("warned", ("topic", "most")) if offered else CompileExpectation("accepted")
    return Assembled(replace(_bare(program), clause="compile.w004", compile=expectation), program)


def _ill_typed(example: Example) -> Assembled:
    mutation = mutations.MUTATIONS[example.mutation]
    targets = [node for node in tree.walk(example.body) if isinstance(node, tree.Use) and node.tool == mutations.TOOL]
    if len(targets) != 1 or len(targets[0].arguments) != 2:
        raise Invalid("there is no call to spoil")
    good, bad = targets[0], mutation.edit(targets[0])

    def spoilt(block: tree.Block) -> tree.Block:
        return tuple(bad if n is good else tree.with_blocks(n, [spoilt(b) for b in tree.blocks(n)]) for n in block)

    lead = (mutations.STEP,) if mutations.STEP.name in names_read(bad) else ()
    # Declared as if it held both calls, so that the twin lacks nothing.
    both = replace(example, body=(*example.body, bad), parameters=(*example.parameters, mutations.PARAMETER))
    program = tree.Program(
        tuple(
            replace(declared, body=(*lead, *spoilt(example.body))) if isinstance(declared, tree.Flow) else declared
            for declared in program_of(both).declarations
        )
    )
    expectation = CompileExpectation("refused", mutation.mentions)
    twin = Twin((render_statement(bad), render_statement(good)))
    return Assembled(replace(_bare(program), clause=mutation.clause, compile=expectation, twin=twin), program)
