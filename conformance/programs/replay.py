"""A case file, made safe to run and otherwise left as it stands."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from conformance.corpus.facts import facts_of
from conformance.corpus.reader import case_files, read_case, require_goldens
from conformance.files import read_text
from conformance.jobs.goldens import fresh_goldens
from conformance.jobs.suite import Silent
from conformance.language import tokens
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.programs.arguments import typed
from conformance.programs.facts import plain_facts
from conformance.programs.guard import guard
from conformance.programs.outline import Typed, parsed
from conformance.programs.plain import Wishes
from conformance.programs.refusal import Refusal
from conformance.programs.sql import tables_made
from conformance.programs.wiring import Policy


def read_replay(path: Path, name: str, policy: Policy, wishes: Wishes) -> tuple[Case, list[str], list[str]]:
    """The case, the names of its flow's parameters if any --arg is given, and what was changed in it."""
    case = read_case(path, name)
    try:
        case, notes = _guarded(case, policy)
    except Refusal as refusal:
        if refusal.line:
            refusal.line += read_text(path).count("\n") - case.source.count("\n")
        raise
    parameters: list[Typed] = []
    stale = False
    if wishes.args and not case.compile:
        outline = parsed(case.source)
        parameters = [parameter for flow in outline.flows if flow.name == case.flow for parameter in flow.parameters]
        args = {p.name: typed(p, wishes.args[p.name], outline) for p in parameters if p.name in wishes.args}
        if stale := case.args | args != case.args:
            case = replace(case, args=case.args | args)
    if (stale and case.golden is not None) or _lacks_golden(case):
        case = _with_golden(case)
        notes.append("its golden was worked out on the reference for this run")
    return case, [parameter.name for parameter in parameters], notes


def _guarded(case: Case, policy: Policy) -> tuple[Case, list[str]]:
    try:
        scripted = tables_made(case.sql)
    except Refusal as refusal:
        refusal.line = 0
        raise
    words = {token.text for token in tokens(case.source)}
    tables = {*case.tables, *(word for word in words if word.lower() in scripted)}
    policy = replace(policy, case=True, tables=tables, tools_run=not case.compile)
    guarded = guard(case.source, policy)
    if guarded.notes and not policy.shared and case.source in _shipped():
        policy = replace(policy, tools_run=False)
        guarded = guard(case.source, policy)
    twin = case.twin
    if twin and twin.replace:
        edited = case.source.replace(*twin.replace)
        other = guard(edited, policy).source
        if (guarded.source, other) != (case.source, edited):
            twin = replace(twin, replace=(guarded.source, other))
    facts = case.facts
    if case.plain:
        facts = plain_facts(guarded.source, case.flow)
    elif guarded.source != case.source and (again := facts_of(guarded.source, case.flow)).parsed:
        facts = again
    return replace(case, source=guarded.source, twin=twin, facts=facts), list(guarded.notes)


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
