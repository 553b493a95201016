"""What a script says of its bug: the law, what is expected, and which aspects of a run bear on it."""

from collections.abc import Iterator
from typing import Final

from conformance.clauses import CLAUSES, Clause
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.signature import Signature
from conformance.model.values import canonical
from conformance.report.fixlist.excerpt import given

ATTACH_THE_WITNESS: Final = "Attach the witness itself: `replay` and `spies` play it."
"""The way out, for a bug that a script cannot show."""

TITLES: Final = {
    "outcome": "outcome",
    "error": "diagnostic",
    "result": "result",
    "text": "streamed text",
    "polled": "polled text",
    "tools": "tool calls",
    "prompts": "prompts",
    "rows": "rows afterwards",
    "held": "answers that were held back",
    "late": "after the reply had ended",
    "turns": "turns shown to the model",
    "markers": "words of personas, anchors and contexts in each system prompt",
    "system": "system prompts",
    "sampling": "temperature and max_tokens of each request",
    "offered": "tools on offer to the model",
    "rpc": "MCP requests",
    "nodes": "nodes and their results",
    "lineage": "lineage",
    "blame": "blame",
    "envelopes": "epistemic envelopes",
    "wire": "the reply",
}
"""Each aspect that the script sees of a run, in the order in which they are shown."""

_ALWAYS: Final = ("outcome", "error", "result", "text", "polled", "tools", "prompts", "rows", "held", "late")
_FURTHER: Final = {
    "mode.prompts": ("turns",),
    "mode.persona": ("markers",),
    "mode.anchors": ("markers",),
    "mode.context": ("markers",),
    "failure.tool": ("blame",),
    "failure.model": ("blame",),
    "par.branch_key": ("wire",),
    "par.attribution": ("nodes",),
    "provenance.lineage": ("lineage",),
    "provenance.blame": ("blame",),
    "provenance.envelope": ("envelopes",),
    "use.mcp": ("rpc",),
    "apply.offered": ("offered",),
    "apply.schema": ("offered",),
    "apply.invocable": ("wire",),
    "wire.terminator": ("wire",),
    "manual.step_persona": ("markers",),
    "manual.subflow_anchors": ("markers",),
    "manual.context_sampling": ("sampling",),
}
"""What else it takes to see a clause fail. `--all` shows the rest."""


def aspects_to_show(case: Case, bug: Signature) -> list[str]:
    asked_for = ("system",) if case.system_prompts else ()
    return [*_ALWAYS, *asked_for, *_FURTHER.get(bug.clause, ())]


def heading(case: Case, bug: Signature, *, rough: bool, twin: bool) -> list[str]:
    clause = CLAUSES[bug.clause]
    lines = [f"Clause:   {clause.id} ({clause.level}). {clause.statement} [{clause.source.text}]"]
    if bug.kind in clause.kinds:
        fault = clause.kinds[bug.kind].replace(" in its {aspect}", "").replace("{aspect}", "effects or reply")
        lines.append(f"Seen:     {', '.join(bug.modes)}: {fault.replace('the golden', 'what is expected')}")
    lines += [f"Given:    {each}" for each in given(case)]
    lines += [f"Expected: {each}" for each in _expectations(case, clause)]
    if rough:
        lines.append(f"Expected: a rough run comes to the same as the plain one. It has {_roughness(case)}.")
    if twin and case.twin:
        alike = f" It has to have the same {', '.join(case.twin.alike)}." if case.twin.alike else ""
        lines.append(f"The twin: the same after one edit, to the program, the rows or the model's replies.{alike}")
    return lines


def _expectations(case: Case, clause: Clause) -> Iterator[str]:
    """Those that are no value to set beside a run's."""
    if clause.compares_modes:
        yield "the same in every mode"
    if case.compile:
        mentions = f", with a word of {', '.join(case.compile.mentions)}" if case.compile.mentions else ""
        yield f"the program is {case.compile.expect}{mentions}"
    if case.abort:
        cause = f", with {' or '.join(map(canonical, case.abort.cause))} as the cause" if case.abort.cause else ""
        yield f"a failure at {case.abort.node}{cause}"
    for walk in case.walks:
        yield f"a walk that yields nothing but {canonical(walk.within)}, as the tool `{walk.probe}` is told"
    if clause.id == "mode.text":
        replies = ["".join(script.tokens or ()) or script.reply for script in case.model]
        yield f"the model's words, unchanged: {canonical(replies)}"
    for aspect, value in (case.golden or {}).items():
        if aspect not in TITLES:
            yield f"{aspect} {canonical(value)}"
    if case.expect:
        yield canonical(codec.encode(case.expect))


def _roughness(case: Case) -> str:
    parts = [f"the delivery {name}" for name in case.delivery]
    parts += [f"{size} characters for `{word}`, shown as that word if whole" for word, size in case.stretch.items()]
    if any(script.is_passing_fault for script in case.model):
        parts.append("a model call that fails at first, so it may also give up and say so")
    return " and ".join(parts)
