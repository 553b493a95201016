"""The spies' answers to a case, made beforehand by the spies' own code."""

from dataclasses import replace
from typing import Final

from conformance.bench import mcp_wire, model_wire
from conformance.bench.answers import tool_answer
from conformance.bench.model_wire import ModelRequest, ToolCall
from conformance.delivery import STREAM, Answer, delivered
from conformance.model.case import Case, Script
from conformance.model.errors import InputError
from conformance.model.scripts import Kind, filled_in
from conformance.model.stretch import stretched
from conformance.model.values import Json
from conformance.repro.script.mocks import RPC_ID, TOOL_NAME
from conformance.repro.wording import ATTACH_THE_WITNESS

_CALL: Final = {"jsonrpc": "2.0", "id": RPC_ID, "method": "tools/call"}
_CONDITIONS: Final = ("when", "tool", "times", "until_call", "until_token", "delay_ms", "at")


def model_scripts(case: Case, digest: str) -> list[Json]:
    """`digest` stands in a reply that no script gives."""
    scripts = []
    for script in _scripts_with_fallback(case, "model", digest):
        prepared = _conditions(script)
        spoken = stretched(script, case.stretch)
        for form, streamed in (("whole", False), ("streamed", True)):
            request = ModelRequest((), streamed=streamed)
            prepared[form] = _prepared(model_wire.reply(request, spoken, None), case)
            if script.call is not None:
                asking = model_wire.reply(request, spoken, ToolCall(TOOL_NAME, spoken.call))
                prepared[f"{form}_call"] = _prepared(asking, case, TOOL_NAME)
                prepared["asks_for"] = _applied_tools(case, script)
        scripts.append(prepared)
    return scripts


def tool_scripts(case: Case, digest: str) -> list[Json]:
    scripts = []
    for script in _scripts_with_fallback(case, "tool", digest):
        spoken = stretched(script, case.stretch)
        prepared = _conditions(script) | {"plain": _prepared(tool_answer(spoken, None), case)}
        if _mcp_slugs(case):
            prepared["mcp"] = _prepared(tool_answer(spoken, _CALL), case, RPC_ID)
        scripts.append(prepared)
    return scripts


def mcp_handshakes(case: Case) -> dict[str, Json]:
    """For each MCP tool, the answers to the methods that are no calls."""
    handshakes: dict[str, Json] = {}
    for slug in _mcp_slugs(case):
        requests = [_CALL | {"method": method} for method in ("initialize", "server/discover", "tools/list", "ping")]
        requests.append({"method": "notifications/"})
        answers = {rpc["method"]: mcp_wire.answer_other(rpc, slug, case.facts) for rpc in requests}
        handshakes[slug] = {method: _writes(delivered(answer, ())) for method, answer in answers.items()}
    return handshakes


def _mcp_slugs(case: Case) -> list[str]:
    return [tool.slug for tool in case.facts.tools.values() if tool.provider == "mcp"]


def _scripts_with_fallback(case: Case, kind: Kind, digest: str) -> list[Script]:
    """The last one answers any call that the case's own scripts do not."""
    scripts = case.model if kind == "model" else case.tools
    return [filled_in(script, kind, digest) for script in (*scripts, Script())]


def _conditions(script: Script) -> dict[str, Json]:
    return {name: value for name, value in vars(script).items() if name in _CONDITIONS and value}


def _applied_tools(case: Case, script: Script) -> list[str]:
    """The names under which a step's own tool may be on offer, those of the script's step first."""
    sites = [site for site in case.facts.sites if site.applies in case.facts.tools]
    sites.sort(key=lambda site: script.when not in " ".join(site.fragments))
    return [name for site in sites for name in (site.applies, case.facts.tools[site.applies].slug)]


def _prepared(answer: Answer, case: Case, blank: str = "") -> dict[str, Json]:
    """The answer in the case's deliveries. `blank` is what the script has to fill in, if the answer holds it."""
    # Some deliveries depend on what the request accepts, so there is a shape for each such word.
    shapes = {word: delivered(replace(answer, accepted=word), case.delivery) for word in ("", "gzip", STREAM)}
    has_a_blank = bool(blank) and _holds(delivered(answer, ()), blank)
    if has_a_blank and not all(_holds(shape, blank) for shape in shapes.values()):
        raise InputError(
            f"{case.id}: its delivery divides or packs an answer that depends on the request, "
            "which a script cannot prepare.",
            ATTACH_THE_WITNESS,
        )
    prepared = _writes(shapes.pop(""))
    if others := {word: _writes(shape) for word, shape in shapes.items() if _writes(shape) != prepared}:
        prepared["if_accepted"] = others
    return prepared


def _holds(answer: Answer, text: str) -> bool:
    return any(isinstance(part, bytes) and text.encode() in part for part in answer.parts)


def _writes(answer: Answer) -> dict[str, Json]:
    flags = {"cut": answer.cut, "apart": answer.apart, "early_hints": answer.early_hints, "trailers": answer.trailers}
    return {
        "status": answer.status,
        "headers": {"Content-Type": answer.content_type, **answer.headers},
        "framing": answer.framing,
        **{name: value for name, value in flags.items() if value},
        "writes": [part if isinstance(part, bytes) else None for part in answer.parts],
    }
