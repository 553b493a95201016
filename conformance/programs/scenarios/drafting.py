"""First scenarios, drafted from what a program's flows do today.

Each flow runs twice. The first run shows which steps and tools it reaches, and each of those gets a script. The second
runs with the scripts, and what all its modes agree on becomes the `expect`. So the file passes as it is written.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Final

from conformance.clauses.aspects import first_attempts
from conformance.clauses.mode_run import ModeRun
from conformance.language import tree
from conformance.model.case import Case, Script
from conformance.model.observation import Observation, Trial
from conformance.model.scripts import request_text
from conformance.model.values import NOT_REPORTED, Json, canonical, same
from conformance.programs.cases.plain import PlainProgram
from conformance.programs.refusal import Refusal
from conformance.programs.scenarios.writer import Draft, toml_key
from conformance.programs.world.accesses import accesses

_WORDS_IN_A_WHEN: Final = 6
_NOT_LITERAL: Final = re.compile(r"\$\{[^}]*\}|\$\w+|[^ -~]")
"""What is filled in; and what is not plain ASCII, which a runtime may garble."""


def draft(program: PlainProgram, case: Case, flow: str, observe: Callable[[Case], Trial]) -> Draft:
    """Raises `Refusal` if the flow gives no answer."""
    first = _answered(observe(case), flow)
    model = _model_scripts(program.whole, first.observations[0])
    tools = [Script(tool=slug, reply=f"reply of {slug}") for slug in _called(first.observations[0])]
    trial = _answered(observe(replace(case, model=tuple(model), tools=tuple(tools))), flow)
    # With other replies the flow may have gone another way.
    run = trial.observations[0]
    model = [script for script in model if script in _scripts_used(model, run)]
    tools = [script for script in tools if script.tool in _called(run)]

    fields = {"name": f"{flow} {'completes' if run.reply.outcome == 'completed' else 'fails'}", "flow": flow}
    given = {
        "args": json.dumps(case.args) if _holds_null(case.args) else case.args,
        "model": [{"when": script.when, "reply": script.reply} for script in model],
        "tools": [{"tool": script.tool, "reply": script.reply} for script in tools],
    }
    given |= {f"tables.{toml_key(name)}.rows": list(table.rows) for name, table in case.tables.items()}
    return Draft(fields | {key: value for key, value in given.items() if value}, _expect(program, trial))


def _answered(trial: Trial, flow: str) -> Trial:
    if trial.observations and all(run.reply.answered for run in trial.observations):
        return trial
    reasons = [gap.reason for gap in trial.gaps.values()] + [run.reply.diagnostic for run in trial.observations]
    reason = next(filter(None, reasons), trial.deployed.errors if trial.deployed else "")
    raise Refusal(f"The flow {flow} gave no answer: {reason}", "", blocker="no_answer")


def _called(run: Observation) -> list[str]:
    return list(dict.fromkeys(call.name for call in run.tool_calls))


def _model_scripts(program: tree.Program, run: Observation) -> list[Script]:
    """For each step that asked, the opening words of its ask, with more of them until no other step's prompt fits."""
    prompts = {request_text(call) for call in run.model_calls}
    scripts: dict[str, Script] = {}
    for flow in program.all(tree.Flow):
        for step in tree.walk(flow.body):
            if not isinstance(step, tree.Step):
                continue
            literals = _NOT_LITERAL.split(step.ask or "")
            literal = max(literals, key=len).strip()
            own = {prompt for prompt in prompts if all(piece in prompt for piece in literals)}
            if literal and own:
                when = next(start for start in _openings(literal) if start == literal or _fits(start, prompts) == own)
                scripts.setdefault(when, Script(when, reply=f"reply to {step.name}"))
    # The first script that fits answers, so a text goes before any that it holds.
    return sorted(scripts.values(), key=lambda script: sum(script.when in other for other in scripts))


def _openings(text: str) -> Iterator[str]:
    ends = [word.end() for word in re.finditer(r"\S+", text)]
    return (text[:end] for end in ends[min(_WORDS_IN_A_WHEN, len(ends)) - 1 :])


def _fits(text: str, prompts: set[str]) -> set[str]:
    return {prompt for prompt in prompts if text in prompt}


def _scripts_used(scripts: list[Script], run: Observation) -> list[Script | None]:
    return [next((each for each in scripts if each.when in request_text(call)), None) for call in run.model_calls]


def _expect(program: PlainProgram, trial: Trial) -> dict[str, Json]:
    runs = ModeRun.each(replace(trial, observations=(*trial.observations, *filter(None, [trial.control]))))
    written: set[tuple[str, str]] = set()
    for access in accesses(program.whole):
        written |= {(access.store, use.column) for use in access.columns if use.written}
    seen: dict[str, list[Json]] = {"outcome": [run.reply.outcome for run in runs]}
    # The value of a flow with no `return` is up to the runtime.
    if trial.case.facts.returns and runs[0].completed:
        seen["result"] = [run.aspect("result") for run in runs if run.aspect("result") is not NOT_REPORTED]
    seen["model_calls"] = [len(first_attempts(run.observation)) for run in runs]
    seen["calls"] = [list(map(_call, run.aspect("tools"))) for run in runs]
    for table in sorted({store for store, _ in written} & runs[0].observation.rows.keys()):
        # The database may fill the other columns with ids and times.
        columns = {column for store, column in written if store == table}
        seen[f"rows.{toml_key(table)}"] = [_rows(run.observation.rows.get(table, []), columns) for run in runs]
    expect = {}
    for key, values in seen.items():
        if values and all(same(value, values[0]) for value in values) and not _holds_null(values[0]):
            expect[key] = values[0]
    return expect


def _call(request: dict[str, Json]) -> dict[str, Json]:
    has_arguments = isinstance(request["arguments"], dict) and request["arguments"]
    return {"tool": request["tool"]} | ({"arguments": request["arguments"]} if has_arguments else {})


def _rows(rows: Sequence[Json], columns: set[str]) -> list[Json]:
    kept = [{column: cell for column, cell in row.items() if column in columns and cell is not None} for row in rows]
    return sorted(kept, key=canonical)


def _holds_null(value: Json) -> bool:
    """TOML has none."""
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(_holds_null, value)) if isinstance(value, list) else value is None
