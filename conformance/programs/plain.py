"""A plain program as one case for each of its flows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from conformance.model.case import Case
from conformance.programs.accesses import Access, accesses
from conformance.programs.arguments import arguments
from conformance.programs.compiler import Compiler
from conformance.programs.declarations import declarations
from conformance.programs.draft import Draft
from conformance.programs.facts import plain_facts
from conformance.programs.focus import focused, in_database, unraced
from conformance.programs.guard import SHARED_PREFIX, as_written, guard
from conformance.programs.outline import Flow, Outline
from conformance.programs.refusal import Refusal
from conformance.programs.sql import tables_made
from conformance.programs.tables import destinations, table


@dataclass(frozen=True)
class Wishes:
    """What the user asked for beside the files."""

    args: Mapping[str, str]
    sql: str = ""
    flow: str = ""


@dataclass(frozen=True)
class Program:
    """A plain program with its cases, and all that they could exercise."""

    path: str
    outline: Outline
    cases: dict[str, Case]
    """By the name of the flow."""
    notes: tuple[str, ...]
    uses: tuple[Access, ...]
    steps: dict[str, tuple[str, ...]]
    """For every flow, chosen or not."""


def read_program(text: str, name: str, path: str, compiler: Compiler, wishes: Wishes) -> Program:
    """Raises `Refusal` for the program's faults, and `InputError` for an argument that does not fit."""
    policy = compiler.policy
    guarded = guard(text, policy)
    source, races = unraced(guarded.source, scripted=bool(wishes.sql))
    outline = compiler.outline(as_written(text), source)
    if not outline.flows:
        raise Refusal("It has no flow, so there is nothing to run.", "", blocker="no_flow")

    def called(flow: str) -> str:
        return flow.removeprefix(SHARED_PREFIX) if policy.shared else flow

    cases = {}
    for flow in outline.flows:
        if wishes.flow in ("", called(flow.name)):
            case_id = name if len(outline.flows) == 1 else f"{name}:{called(flow.name)}"
            cases[called(flow.name)] = _case(case_id, focused(source, flow.name), flow, outline, wishes)
    draft = Draft(source)
    found = declarations(draft)
    steps = {
        called(one.name): tuple(
            draft.value(i + 1) for i in one.body if draft.bare(i) == "step" and draft.kind(i + 1) == "name"
        )
        for one in found
        if one.kind == "flow"
    }
    if not policy.shared:
        # A parked flow may wake, and a lease run out, while a later run is being watched.
        timed = any(one.kind == "lease" for one in found)
        cases = {flow: replace(case, fresh=timed or case.facts.has("hibernate")) for flow, case in cases.items()}
    return Program(path, outline, cases, (*guarded.notes, *races), tuple(accesses(draft, found)), steps)


def _case(case_id: str, source: str, flow: Flow, outline: Outline, wishes: Wishes) -> Case:
    draft = Draft(source)
    found = declarations(draft)
    uses = list(accesses(draft, found))
    stored = {one.name for one in found if one.kind == "axonstore" and in_database(draft, one)}
    scripted = tables_made(wishes.sql)
    # The SQL may fill the table of a store that only another flow uses.
    tables = {
        store.name: table(store, [use for use in uses if use.store == store.name])
        for store in outline.axonstore_specs
        if store.name.lower() not in scripted and (store.name in stored or (stored and wishes.sql))
    }
    if wishes.sql:
        tables = {name: replace(made, rows=()) for name, made in tables.items()}
    return Case(
        case_id,
        source,
        flow=flow.name,
        args=arguments(flow.parameters, wishes.args, outline, destinations(tables, uses)),
        tables=tables,
        sql=wishes.sql if stored else "",
        facts=plain_facts(source, flow.name),
        plain=True,
    )
