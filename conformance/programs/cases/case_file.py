"""A case file, made safe to run and otherwise left as it stands."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from conformance.corpus.facts import facts_of
from conformance.corpus.reader import case_files, read_case, require_goldens
from conformance.files import read_text
from conformance.jobs.goldens import fresh_goldens
from conformance.jobs.suite import Silent
from conformance.language import parse, tree
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.programs.cases.markers import plain_facts
from conformance.programs.guard import GuardedSource, Policy, guard
from conformance.programs.guard.sql import tables_made
from conformance.programs.options import CheckOptions
from conformance.programs.refusal import Refusal
from conformance.programs.world.arguments import typed


@dataclass(frozen=True)
class GuardedCase:
    case: Case
    parameters: tuple[str, ...]
    """The names that an `--arg` may have."""
    notes: tuple[str, ...]
    """What was changed in it."""


def read_case_file(path: Path, name: str, policy: Policy, options: CheckOptions) -> GuardedCase:
    """Raises `Refusal` and `InputError`."""
    written = read_case(path, name)
    try:
        policy = _policy_for(written, policy)
        guarded = guard(written.source, policy)
        case = _rewritten(written, guarded, policy)
    except Refusal as refusal:
        if refusal.line:
            refusal.line += read_text(path).count("\n") - written.source.count("\n")
        raise
    notes = [*written.facts.redirected, *guarded.notes]
    program = parse(case.source)
    flow = program.find(tree.Flow, case.flow)
    parameters = flow.parameters if flow and not case.compile else ()
    args = dict(case.args)
    for parameter in parameters:
        if parameter.name in options.args:
            args[parameter.name] = typed(parameter, options.args[parameter.name], program)
    outdated = case.golden is not None and args != case.args
    case = replace(case, args=args)
    if outdated or _lacks_golden(case):
        case = _with_golden(case)
        notes.append("its golden was worked out on the reference for this run")
    return GuardedCase(case, tuple(parameter.name for parameter in parameters), tuple(notes))


def _policy_for(case: Case, policy: Policy) -> Policy:
    try:
        scripted = tables_made(case.sql)
    except Refusal as refusal:
        # That is a line of the SQL, not of the file.
        refusal.line = 0
        raise
    declared = map(tree.declared_name, parse(case.source).all(tree.Declaration))
    tables = {*case.tables, *(name for name in declared if name.lower() in scripted)}
    policy = replace(policy, case=True, tables=tables, tools_run=not case.compile)
    # Reading the whole corpus is slow, so it is asked only where the answer could matter.
    if not policy.shared and guard(case.source, policy).notes and case.source in _shipped():
        return replace(policy, tools_run=False)
    return policy


def _rewritten(case: Case, guarded: GuardedSource, policy: Policy) -> Case:
    twin = case.twin
    if twin and twin.replace:
        edited = case.source.replace(*twin.replace)
        guarded_twin = guard(edited, policy).source
        if guarded.source != case.source or guarded_twin != edited:
            twin = replace(twin, replace=(guarded.source, guarded_twin))
    facts = case.facts
    if case.plain:
        facts = plain_facts(guarded.source, case.flow)
    elif guarded.source != case.source:
        facts = facts_of(guarded.source, case.flow)
        if not facts.parsed:
            # The front matter may have stated these.
            facts = replace(facts, cognitive=case.facts.cognitive, returns=case.facts.returns)
    return replace(case, source=guarded.source, twin=twin, facts=facts)


@cache
def _shipped() -> set[str]:
    """Our own programs, some of which are about a provider that we would not let a stranger's name."""
    return {read_case(path, goldens=False).source for path in case_files().values()}


def _lacks_golden(case: Case) -> bool:
    try:
        require_goldens([case])
    except InputError:
        return True
    return False


def _with_golden(case: Case) -> Case:
    try:
        case = replace(case, golden=fresh_goldens([case], Silent())[case.id])
        require_goldens([case])
    except InputError as error:
        cause = "It has no golden for these arguments, and the reference cannot give one:"
        raise Refusal(f"{cause} {error.message}", "", blocker="golden_missing") from None
    return case
