"""Reading the JSON objects in which axon-lang's wire says how a run ended."""

from typing import Any

from conformance.adapters.manifest import Fields
from conformance.model.observation import Reply
from conformance.model.values import NOT_REPORTED, Json, canonical


def _first(body: dict[str, Json], names: list[str]) -> Json:
    for name in names:
        if name in body:
            return body[name]
    return NOT_REPORTED


def reported(body: dict[str, Json], fields: Fields) -> dict[str, Any]:
    """The value and provenance in an object, as arguments for `Reply`. Absent ones are left out."""
    found = {
        "value": _first(body, fields.result),
        "lineage": _first(body, fields.lineage),
        "blame": _first(body, fields.blame),
        "envelopes": _first(body, fields.envelopes),
    }
    return {name: value for name, value in found.items() if value is not NOT_REPORTED}


def diagnostic(body: dict[str, Json]) -> str:
    error = body.get("error")
    if not error:
        return ""
    if isinstance(error, dict) and list(error) == ["message"]:
        error = error["message"]
    return error if isinstance(error, str) else canonical(error)


def failed(body: dict[str, Json]) -> bool:
    return bool(body.get("error")) or body.get("success") is False or body.get("terminal_reason") == "error"


def read_envelope(body: Json, status: int, fields: Fields) -> Reply:
    """Read a buffered reply. The HTTP status is 200 even for most flows that fail."""
    if not isinstance(body, dict):
        return Reply("garbled", "the reply is not a JSON object")
    if status != 200:
        return Reply("failed", _refusal(body))
    audit = body.get("step_audit")
    if not isinstance(audit, dict):
        audit = {}
    found = reported(body, fields)
    if not (found or audit or failed(body) or "success" in body):
        return Reply("garbled", "the reply says neither how the flow ended nor what it gave")
    return Reply("failed" if failed(body) else "completed", diagnostic(body), nodes=_nodes(audit), **found)


def _refusal(body: dict[str, Json]) -> str:
    parts = (diagnostic(body), body.get("message"), body.get("detail"))
    return ": ".join(part for part in parts if part and isinstance(part, str))


def _nodes(audit: dict[str, Json]) -> tuple[tuple[str, Json], ...]:
    names, results = audit.get("step_names"), audit.get("step_results")
    if not isinstance(names, list) or not isinstance(results, list):
        return ()
    return tuple(zip(map(str, names), results, strict=False))
