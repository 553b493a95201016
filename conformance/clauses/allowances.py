"""Runs that depart from a golden and are right all the same, since no page rules out what they did.

These excuse only a departure from the golden. The modes still have to agree with each other.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Final

from conformance.clauses.aspects import first_attempts, matches, project
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.program import describes_a_persona
from conformance.model.values import Json, leaves, reread, same


def _asks_stand_in_the_surroundings(run: ModeRun, golden: Json) -> bool:
    """The lines that the spy took for the ask may lack part of a value that spans lines."""
    texts = [call.surroundings or call.body for call in first_attempts(run.observation)]
    return matches("prompts", golden, texts, run.case)


def _abort_undid_the_writes(run: ModeRun, golden: Json) -> bool:
    """No page says whether the writes before an abort stand."""
    case = run.case
    abort_was_due = case.abort is not None or (case.golden or {}).get("outcome") == "failed"
    if not abort_was_due or run.reply.outcome != "failed" or case.sql:
        return False
    first_rows: dict[str, list[Json]] = {}
    for name, table in case.tables.items():
        first_rows[name] = [dict.fromkeys(table.columns) | row for row in table.rows]
    untouched = replace(run.observation, rows=first_rows)
    return same(project("rows", case, untouched), run.aspect("rows"))


def _mcp_result_is_bound_whole(run: ModeRun, golden: Json) -> bool:
    """tool.md binds "the response". Of an MCP call, that may be its text or the JSON around it."""
    answers = [call.answer for call in run.tool_calls if call.rpc]

    def unwrapped(argument: Json) -> Json:
        parts = leaves(reread(argument))
        for answer in answers:
            if isinstance(argument, str) and answer in parts:
                return answer
        return argument

    calls = []
    for call in run.tool_calls:
        if isinstance(call.body, dict):
            call = replace(call, body={name: unwrapped(argument) for name, argument in call.body.items()})
        calls.append(call)
    return same(golden, project("tools", run.case, replace(run.observation, calls=tuple(calls))))


def _persona_has_nothing_to_show(run: ModeRun, golden: Json) -> bool:
    """Of the fields that can hold a marker, persona.md has only `description` put in the system prompt."""
    return not describes_a_persona(run.case) and not any(shows_a_persona(each) for each in (run, *run.peers))


def shows_a_persona(run: ModeRun) -> bool:
    return any(run.aspect("personas"))


ALLOWANCES: Final[dict[str, Callable[[ModeRun, Json], bool]]] = {
    "prompts": _asks_stand_in_the_surroundings,
    "personas": _persona_has_nothing_to_show,
    "rows": _abort_undid_the_writes,
    "tools": _mcp_result_is_bound_whole,
}
"""By aspect: whether a run that departs from this golden is allowed to."""
