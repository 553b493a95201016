"""A plain program, made safe, and a case for one of its flows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from conformance.corpus.facts import plain_facts
from conformance.language import parse, tree
from conformance.model.case import Case
from conformance.programs.cases.focus import focused, unraced
from conformance.programs.cases.markers import marked
from conformance.programs.compiler import Compiler
from conformance.programs.guard import SHARED_PREFIX, as_written, guard
from conformance.programs.modules import LinkedProgram
from conformance.programs.options import CheckOptions
from conformance.programs.places import SourceMap
from conformance.programs.refusal import Refusal, not_axon
from conformance.programs.world.accesses import accesses, in_database
from conformance.programs.world.arguments import arguments
from conformance.programs.world.tables import GivenTables, destinations, tables_for


@dataclass(frozen=True)
class PlainProgram:
    """A program with no front matter. Its lines are those of the linked text, which `places` translates."""

    name: str
    """The id of its file."""
    places: SourceMap
    written: tree.Program
    """As the user wrote it. It may hold passwords."""
    source: str
    whole: tree.Program
    """As it is deployed, before it is cut down for each flow."""
    flows: dict[str, tree.Flow]
    """Every flow, under the name that the user gave it."""
    notes: tuple[str, ...]
    shared: bool
    """Whether it goes to a server that is already running."""

    @property
    def path(self) -> str:
        return self.places.path

    @property
    def own_flows(self) -> list[str]:
        """Those of its own file. If that has none, the imported ones."""
        return [name for name, flow in self.flows.items() if self.places.is_own(flow.line)] or list(self.flows)


def read_program(
    linked: LinkedProgram, name: str, compiler: Compiler, options: CheckOptions, *, has_sql: bool
) -> PlainProgram:
    """Raises `Refusal`."""
    policy = compiler.policy
    guarded = guard(linked.source, policy)
    steady = unraced(guarded.source if options.for_snapshots else marked(guarded.source), scripted=has_sql)
    compiled_flows = compiler.confirm(as_written(linked.source), steady.source)
    program = parse(steady.source)
    _refuse_unread(program)
    prefix = SHARED_PREFIX if policy.shared else ""
    flows = {flow.name.removeprefix(prefix): flow for flow in program.all(tree.Flow)}
    if not flows:
        raise Refusal("It has no flow, so there is nothing to run.", "", blocker="no_flow")
    notes = [linked.places.translated(note) for note in (*guarded.notes, *steady.notes)]
    for nested in compiled_flows:
        if not program.find(tree.Flow, nested):
            notes.append(f"`flow {nested}` stands inside another declaration, and was not run on its own")
    written = parse(linked.source)
    return PlainProgram(name, linked.places, written, steady.source, program, flows, tuple(notes), policy.shared)


def _refuse_unread(program: tree.Program) -> None:
    """We cannot give arguments to a flow that we cannot read, nor a table to such a store."""
    for node in program.all(tree.Opaque):
        if node.keyword in ("flow", "axonstore") and node.error:
            raise not_axon(node.error)


def flow_case(program: PlainProgram, called: str, texts: Mapping[str, str], given: GivenTables) -> Case:
    """`texts` are the `--arg`s. Raises `Refusal`, and `InputError` for one of those that does not fit."""
    flow = program.flows[called]
    source = focused(program.source, flow.name)
    part = parse(source)
    found = list(accesses(part))
    stores = {*in_database(part), *given.also}
    schema = given.schema.for_stores(stores)
    tables = tables_for(program.whole, stores, found, replace(given, schema=schema))
    facts = plain_facts(source, flow.name)
    # A parked flow may wake, and a lease run out, while a later run is being watched.
    leased = any(each.construct.keyword == "lease" for each in program.whole.all(tree.Declaration))
    lingers = leased or facts.has("hibernate")
    return Case(
        program.name if program.own_flows == [called] else f"{program.name}:{called}",
        source,
        flow=flow.name,
        args=arguments(flow, texts, program.whole, destinations(tables, found)),
        fresh=lingers and not program.shared,
        plain=True,
        tables=tables,
        sql=schema.script(sorted(stores)),
        facts=facts,
    )
