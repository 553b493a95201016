"""A case file, made safe to run and otherwise left as it stands."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from conformance.corpus.facts import facts_of, plain_facts
from conformance.corpus.front_matter import split_case
from conformance.corpus.reader import read_case, require_goldens
from conformance.files import read_text
from conformance.jobs.goldens import fresh_goldens
from conformance.jobs.progress import Progress
from conformance.language import parse, tree
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.observation import Trial
from conformance.model.values import encodable
from conformance.programs.guard import GuardedSource, Policy, guard
from conformance.programs.modules import Project
from conformance.programs.options import CheckOptions
from conformance.programs.places import Origin, Part, Settings, SourceMap
from conformance.programs.refusal import Refusal
from conformance.programs.slips import is_witness, refuse_slips, shipped_programs, slips_in
from conformance.programs.world.arguments import typed
from conformance.programs.world.schema import Schema

Guard = Callable[[str], GuardedSource]


@dataclass(frozen=True)
class GuardedCase:
    case: Case
    origin: Origin
    parameters: tuple[str, ...]
    """The names that an `--arg` may have."""
    notes: tuple[str, ...]
    """What was changed in it."""


def origin_of(path: Path) -> Origin:
    place = encodable(str(path))
    text = split_case(read_text(path), place)
    program = SourceMap((Part(place, first_line=text.source_line),))
    return Origin(program, Settings(place, text.toml, first_line=text.toml_line))


def slips_of_file(path: Path, trial: Trial) -> list[str]:
    """For a case that ran as it is written: each slip, with its place."""
    origin = origin_of(path)
    assert origin.settings is not None
    try:
        refuse_slips(trial.case, origin.settings)
    except Refusal as slip:
        return [slip.message]
    return [slip.message for slip in slips_in(trial, origin)]


def read_case_file(path: Path, name: str, project: Project, policy: Policy, options: CheckOptions) -> GuardedCase:
    """Raises `Refusal` and `InputError`."""
    written, origin = read_case(path, name), origin_of(path)
    case = written
    if any(each.construct.keyword == "import" for each in parse(written.source).all(tree.Declaration)):
        linked = project.link(path)
        case, origin = replace(written, source=linked.source), replace(origin, program=linked.places)
    assert origin.settings is not None
    if not is_witness(written):
        refuse_slips(case, origin.settings)
    case = _with_screened_sql(case, origin.settings)
    with origin.program.placing_refusals():
        guarding = _guard_for(case, policy)
        guarded = guarding(case.source)
        case = _rewritten(replace(case, source=written.source), guarded, guarding)
    notes = [*written.facts.redirected, *map(origin.program.translated, guarded.notes)]
    program = parse(case.source)
    flow = program.find(tree.Flow, case.flow)
    parameters = flow.parameters if flow and not case.compile else ()
    args = dict(case.args)
    for parameter in parameters:
        if parameter.name in options.args:
            args[parameter.name] = typed(parameter, options.args[parameter.name], program)
    outdated = case.golden is not None and args != case.args
    case = replace(case, args=args)
    if (outdated or _lacks_golden(case)) and not options.for_snapshots:
        with origin.program.placing_refusals():
            case = _with_golden(case)
        notes.append("its golden was worked out on the reference for this run")
    return GuardedCase(case, origin, tuple(parameter.name for parameter in parameters), tuple(notes))


def _declared(case: Case) -> list[str]:
    return list(map(tree.declared_name, parse(case.source).all(tree.Declaration)))


def _with_screened_sql(case: Case, settings: Settings) -> Case:
    if not case.sql:
        return case
    try:
        schema = Schema.read(case.sql, "")
        schema.refuse_rows_without_a_table(case.tables)
        # Whatever a case's own SQL makes is meant to be there.
        schema = schema.for_stores({*schema.tables, *case.tables})
    except Refusal as refusal:
        raise settings.placed(refusal, "sql") from None
    return replace(case, sql=schema.script(_declared(case)))


def _guard_for(case: Case, policy: Policy) -> Guard:
    in_sql = Schema.read(case.sql, "").tables
    tables = {*case.tables, *(name for name in _declared(case) if name.lower() in in_sql)}
    usual = partial(guard, policy=replace(policy, case=True, tables=tables, tools_run=not case.compile))
    # Some of our own programs are about what we would not let a stranger's have: a provider, a daemon or a secret.
    # Reading the whole corpus is slow, so it is asked only where the answer could matter.
    if not policy.shared and _objects(usual, case.source) and case.source in shipped_programs():
        return lambda source: GuardedSource(source, ())
    return usual


def _objects(guarding: Guard, source: str) -> bool:
    try:
        return bool(guarding(source).notes)
    except Refusal:
        return True


def _rewritten(case: Case, guarded: GuardedSource, guarding: Guard) -> Case:
    twin = case.twin
    if twin and twin.replace:
        edited = case.source.replace(*twin.replace)
        guarded_twin = guarding(edited).source
        if guarded.source != case.source or guarded_twin != edited:
            twin = replace(twin, replace=(guarded.source, guarded_twin))
    facts = case.facts
    if case.plain:
        facts = plain_facts(guarded.source, case.flow)
    elif guarded.source != case.source:
        facts = facts_of(guarded.source, case.flow, edition=case.edition)
        if not facts.parsed:
            # The front matter may have stated these.
            facts = replace(facts, cognitive=case.facts.cognitive, returns=case.facts.returns)
    return replace(case, source=guarded.source, twin=twin, facts=facts)


def _lacks_golden(case: Case) -> bool:
    try:
        require_goldens([case])
    except InputError:
        return True
    return False


def _with_golden(case: Case) -> Case:
    try:
        case = replace(case, golden=fresh_goldens([case], Progress())[case.id])
        require_goldens([case])
    except InputError as error:
        cause = "It has no golden for these arguments, and the reference cannot give one:"
        raise Refusal(f"{cause} {error.message}", "", blocker="golden_missing") from None
    return case
