"""The server's side of MCP over HTTP, with a handshake (to 2025-11-25) or without one (2026-07-28)."""

from typing import Final

from conformance.delivery import JSON, Answer, json_answer
from conformance.model.case import Script
from conformance.model.facts import Facts, ToolFacts
from conformance.model.values import JSON_TYPES, Json

HANDSHAKE_VERSIONS: Final = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
"""Newest first."""
VERSIONS: Final = ("2026-07-28", *HANDSHAKE_VERSIONS)

_SERVER: Final = {"name": "spy", "version": "1"}
_CAPABILITIES: Final[Json] = {"tools": {}}
_UNCACHED: Final = {"ttlMs": 0, "cacheScope": "private"}
_VERSION_KEY: Final = "io.modelcontextprotocol/protocolVersion"
_METHOD_NOT_FOUND: Final = -32601
_SERVER_ERROR: Final = -32000

_OTHER_METHODS: Final = (
    *("initialize", "ping", "tools/list", "server/", "notifications/", "subscriptions/"),
    *("resources/", "prompts/", "completion/", "logging/", "tasks/"),
)
"""How the names of MCP's methods begin, but for `tools/call`. A client may send any of them: none is a call."""

Rpc = dict[str, Json]


def read_rpc(body: Json) -> Rpc | None:
    if isinstance(body, dict) and body.get("jsonrpc") == "2.0" and "method" in body:
        return body
    return None


def is_call(rpc: Rpc) -> bool:
    """A method that MCP does not have counts as one, so that a clause can say that it is the wrong one."""
    return not str(rpc["method"]).startswith(_OTHER_METHODS)


def arguments_of(rpc: Rpc) -> Json:
    match rpc.get("params"):
        case {"name": _, "arguments": arguments}:
            return arguments
        case {"name": _} if rpc["method"] == "tools/call" and set(rpc["params"]) <= {"name", "_meta"}:
            return {}
        case params:
            return params


def answer_call(rpc: Rpc, script: Script) -> Answer:
    text = script.reply or ""
    if script.fault in ("cut", "garble"):
        return Answer((f"<{text}",), JSON, cut=script.fault == "cut")
    content = [{"type": "text", "text": block} for block in script.tokens or (text,)]
    if script.fault == "is-error":
        return _result(rpc, {"content": content, "isError": True})
    if script.fault:
        return _error(rpc, _SERVER_ERROR, text)
    return _result(rpc, {"content": content})


def answer_other(rpc: Rpc, slug: str, facts: Facts) -> Answer:
    if "id" not in rpc:
        return Answer((), status=202)
    match rpc:
        case {"method": "server/discover"}:
            found = {"supportedVersions": VERSIONS, "capabilities": _CAPABILITIES, "resultType": "complete"}
            return _result(rpc, {**found, **_UNCACHED, "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}})
        case {"method": "initialize", "params": {"protocolVersion": version}} if version in HANDSHAKE_VERSIONS:
            return _greeting(rpc, version)
        case {"method": "initialize"}:
            return _greeting(rpc, HANDSHAKE_VERSIONS[0])
        case {"method": "tools/list"}:
            return _result(rpc, {"tools": _listed(slug, facts), **_UNCACHED})
        case {"method": "ping"}:
            return _result(rpc, {})
    return _error(rpc, _METHOD_NOT_FOUND, "Method not found")


def _greeting(rpc: Rpc, version: str) -> Answer:
    return _result(rpc, {"protocolVersion": version, "capabilities": _CAPABILITIES, "serverInfo": _SERVER})


def _listed(slug: str, facts: Facts) -> list[Json]:
    """The program's tools at this address. No page says whether a server knows one by its name or its slug."""
    schemas = {}
    for name, tool in facts.tools.items():
        if tool.slug == slug:
            schemas[name] = _schema(tool)
            schemas.setdefault(slug, schemas[name])
    return [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]


def _schema(tool: ToolFacts) -> Json:
    properties = {}
    for parameter, declared in tool.types.items():
        properties[parameter] = {"type": JSON_TYPES[declared]} if declared in JSON_TYPES else {}
    return {"type": "object", "properties": properties}


def _result(rpc: Rpc, result: dict[str, Json]) -> Answer:
    match rpc:
        # A client that states its version in each request has had no handshake, and needs the result's type.
        case {"params": {"_meta": dict(meta)}} if _VERSION_KEY in meta:
            result = {**result, "resultType": "complete"}
    return json_answer({"jsonrpc": "2.0", "id": rpc.get("id"), "result": result}, "mcp")


def _error(rpc: Rpc, code: int, message: str) -> Answer:
    return json_answer({"jsonrpc": "2.0", "id": rpc.get("id"), "error": {"code": code, "message": message}}, "mcp")
