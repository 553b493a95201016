"""A scenario as a case: its flow, with the scenario's arguments, scripts, rows and expectation."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from conformance.language import tree
from conformance.model import codec
from conformance.model.case import Case, Script, Table
from conformance.model.errors import suggest
from conformance.model.expectation import Expectation
from conformance.programs.cases.plain import PlainProgram, flow_case
from conformance.programs.options import CheckOptions
from conformance.programs.refusal import Refusal
from conformance.programs.scenarios.file import Scenario
from conformance.programs.slips import refuse_slips, require
from conformance.programs.world.accesses import in_database
from conformance.programs.world.schema import Schema
from conformance.programs.world.tables import GivenTables


def flow_of(scenario: Scenario, program: PlainProgram) -> str:
    """Raises `Refusal`."""
    if name := scenario.entry.flow:
        require(name, program.flows, "the program has no flow", scenario.settings, "flow")
        return name
    if len(program.own_flows) > 1:
        cause = f"the program has several flows: {', '.join(program.own_flows)}."
        raise scenario.settings.slip(("name",), cause, 'Name one with flow = "...".')
    return program.own_flows[0]


def scenario_case(scenario: Scenario, program: PlainProgram, options: CheckOptions) -> Case:
    """Raises `Refusal`. An `--arg` fills in only what the scenario leaves out, since its `expect` rests on the rest."""
    entry = scenario.entry
    texts = {name: text for name, text in options.args.items() if name not in entry.args}
    given = _tables(scenario, program, options.schema)
    case = flow_case(program, flow_of(scenario, program), texts, given)
    case = replace(
        case,
        id=f"{program.name}:{scenario.name}",
        args=case.args | entry.args,
        model=tuple(codec.decode(Script, each.model_dump(exclude_defaults=True)) for each in entry.model),
        tools=tuple(_tool_scripts(scenario, program, case)),
    )
    if entry.expect:
        case = replace(case, expect=codec.decode(Expectation, entry.expect.model_dump(exclude_defaults=True)))
    refuse_slips(case, scenario.settings)
    _check_columns(scenario, case, given.schema)
    return case


def _tool_scripts(scenario: Scenario, program: PlainProgram, case: Case) -> list[Script]:
    """A script names its tool as the program declares it or, as in a case, by its slug."""
    slugs = {tool.name: tool.name for tool in program.whole.all(tree.Tool)}
    slugs |= {name: tool.slug for name, tool in case.facts.tools.items()}
    known = dict(slugs)
    for tool in program.written.all(tree.Tool):
        if tool.runtime and ":" not in tool.runtime and tool.name in slugs:
            known.setdefault(tool.runtime.strip("/"), slugs[tool.name])
    scripts = []
    for number, entry in enumerate(scenario.entry.tools):
        script = codec.decode(Script, entry.model_dump(exclude_defaults=True))
        if script.tool:
            require(script.tool, known, "the program has no tool", scenario.settings, "tools", number, "tool")
        scripts.append(replace(script, tool=known.get(script.tool, "")))
    return scripts


def _tables(scenario: Scenario, program: PlainProgram, shared: Schema) -> GivenTables:
    entry, settings = scenario.entry, scenario.settings
    stores = in_database(program.whole)
    schema = shared + _own_sql(scenario, shared, stores)
    in_sql = schema.for_stores(stores).tables
    tables = {}
    for name, table in entry.tables.items():
        if program.whole.find(tree.Store, name) and name not in stores:
            raise settings.slip(("tables", name), f"`axonstore {name}` has no table in a database.", "Leave it out.")
        if name.lower() not in in_sql:
            require(name, {*stores, *in_sql}, "no store uses the table", settings, "tables", name)
            tables[name] = Table(table.columns or {}, tuple(table.rows))
            continue
        if table.columns:
            cause = f'the SQL makes the table "{name}" already.'
            raise settings.slip(("tables", name, "columns"), cause, "Give only its rows.")
        for number, row in enumerate(table.rows):
            _require_columns(scenario, row, schema.columns(name), "tables", name, "rows", number)
        schema = schema.filled(name, table.rows)
    # A table that is only looked at afterwards has to be there too.
    watched = list(entry.expect.rows) if entry.expect else []
    for name in watched:
        require(name, {*stores, *in_sql}, "no store uses the table", settings, "expect", "rows", name)
    return GivenTables(schema, tables, also=(*entry.tables, *watched), made_up_rows=False)


def _own_sql(scenario: Scenario, shared: Schema, stores: set[str]) -> Schema:
    try:
        own = Schema.read(scenario.entry.sql, "")
        (shared + own).refuse_rows_without_a_table(stores)
        needed = (shared + own).for_stores(stores)
    except Refusal as refusal:
        if refusal.path:
            raise
        raise scenario.settings.placed(refusal, "sql") from None
    for statement in own.statements:
        if statement.role in ("creates", "changes") and statement not in needed.statements:
            cause = f'no store uses the SQL\'s "{statement.subject}".'
            raise scenario.settings.slip(("sql",), cause, suggest(statement.subject, stores) or "Leave it out.")
    return own


def _check_columns(scenario: Scenario, case: Case, schema: Schema) -> None:
    for name, table in case.tables.items():
        for number, row in enumerate(table.rows):
            _require_columns(scenario, row, table.columns, "tables", name, "rows", number)
    if case.expect is None:
        return
    for name, rows in case.expect.rows.items():
        columns = case.tables[name].columns if name in case.tables else schema.columns(name)
        for number, row in enumerate(rows):
            _require_columns(scenario, row, columns, "expect", "rows", name, number)


def _require_columns(scenario: Scenario, row: Iterable[str], columns: Collection[str], *keys: str | int) -> None:
    for column in row:
        require(column, columns, "the table has no column", scenario.settings, *keys, column)
