"""A plain program as one case for each of its flows."""

from dataclasses import dataclass, replace

from conformance.language import parse, tree
from conformance.model.case import Case, Table
from conformance.programs.cases.focus import focused, unraced
from conformance.programs.cases.markers import marked, plain_facts
from conformance.programs.compiler import Compiler
from conformance.programs.guard import SHARED_PREFIX, as_written, guard
from conformance.programs.guard.sql import tables_made
from conformance.programs.options import CheckOptions
from conformance.programs.refusal import Refusal, not_axon
from conformance.programs.world.accesses import Access, accesses, in_database
from conformance.programs.world.arguments import arguments
from conformance.programs.world.tables import destinations, table


@dataclass(frozen=True)
class PlainProgram:
    """A program with no front matter: its cases, and all that they could exercise."""

    path: str
    whole: tree.Program
    """As it is deployed, before it is cut down for each flow."""
    flows: dict[str, tree.Flow]
    """Every flow, chosen or not, under the name that the user gave it."""
    cases: dict[str, Case]
    """By the name of the flow."""
    notes: tuple[str, ...]


def read_program(text: str, name: str, path: str, compiler: Compiler, options: CheckOptions) -> PlainProgram:
    """Raises `Refusal` for the program's faults, and `InputError` for an argument that does not fit."""
    policy = compiler.policy
    guarded = guard(text, policy)
    steady = unraced(marked(guarded.source), scripted=bool(options.sql))
    compiled_flows = compiler.confirm(as_written(text), steady.source)
    program = parse(steady.source)
    _refuse_unread(program)
    prefix = SHARED_PREFIX if policy.shared else ""
    flows = {flow.name.removeprefix(prefix): flow for flow in program.all(tree.Flow)}
    if not flows:
        raise Refusal("It has no flow, so there is nothing to run.", "", blocker="no_flow")
    leased = any(found.construct.keyword == "lease" for found in program.all(tree.Declaration))
    cases = {}
    for called, flow in flows.items():
        if not options.chooses(called):
            continue
        case_id = name if len(flows) == 1 else f"{name}:{called}"
        case = _case(case_id, focused(steady.source, flow.name), flow, program, options)
        # A parked flow may wake, and a lease run out, while a later run is being watched.
        lingers = leased or case.facts.has("hibernate")
        cases[called] = replace(case, fresh=lingers and not policy.shared)
    notes = [*guarded.notes, *steady.notes]
    for nested in compiled_flows:
        if not program.find(tree.Flow, nested):
            notes.append(f"`flow {nested}` stands inside another declaration, and was not run on its own")
    return PlainProgram(path, program, flows, cases, tuple(notes))


def _refuse_unread(program: tree.Program) -> None:
    """We cannot give arguments to a flow that we cannot read, nor a table to such a store."""
    for node in program.all(tree.Opaque):
        if node.keyword in ("flow", "axonstore") and node.error:
            raise not_axon(node.error)


def _case(case_id: str, source: str, flow: tree.Flow, whole: tree.Program, options: CheckOptions) -> Case:
    part = parse(source)
    found = list(accesses(part))
    stores = in_database(part)
    tables = _tables(whole, stores, found, options.sql)
    return Case(
        case_id,
        source,
        flow=flow.name,
        args=arguments(flow, options.args, whole, destinations(tables, found)),
        tables=tables,
        sql=options.sql if stores else "",
        facts=plain_facts(source, flow.name),
        plain=True,
    )


def _tables(whole: tree.Program, stores: set[str], found: list[Access], sql: str) -> dict[str, Table]:
    """The tables that the user's SQL does not make. With SQL they start empty."""
    scripted = tables_made(sql)
    tables = {}
    for store in whole.all(tree.Store):
        # The SQL may fill the table of a store that only another flow uses.
        needed = store.name in stores or bool(stores and sql)
        if needed and store.name.lower() not in scripted:
            made = table(store, [access for access in found if access.store == store.name])
            tables[store.name] = replace(made, rows=()) if sql else made
    return tables
