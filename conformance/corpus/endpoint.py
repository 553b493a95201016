"""The `[endpoint]` of a case file."""

import re
from collections.abc import Iterator
from typing import Annotated, Final, Literal

from pydantic import AfterValidator

from conformance.files import Strict
from conformance.language import ParseError, capabilities, tree
from conformance.language.endpoints import declared_with
from conformance.model.case import Case
from conformance.model.errors import suggest

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE", "QUERY"]

_ADAPTERS_FIELDS: Final = ("method", "path", "execute", "output", "transport", "backend", "public")
_CLIENTS_HEADERS: Final = ("host", "content-length", "transfer-encoding", "connection", "authorization")


def _path(path: str) -> str:
    if not re.fullmatch(r"(/[\w-]+|/\{\w+\})*", path, re.ASCII):
        raise ValueError("a path is made of segments such as /orders and /{id}")
    return path


def _fields(fields: str) -> str:
    try:
        endpoint = declared_with(fields)
    except ParseError as error:
        raise ValueError(error.message) from None
    for unknown in endpoint.unknown:
        raise ValueError(f"an endpoint has no field `{unknown.keyword}`, or not with that value")
    for name in _ADAPTERS_FIELDS:
        if getattr(endpoint, name) is not None:
            raise ValueError(f"`{name}:` does not belong in `fields`, since the adapter writes it")
    return fields


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", name):
            raise ValueError(f'"{name}" is not the name of a header')
        if name.lower() in _CLIENTS_HEADERS:
            raise ValueError(f"{name} is the client's to send. For capabilities, use `grants`")
        if not re.fullmatch(r"([!-~]( *[!-~])*)?", value):
            raise ValueError(f"{name} may hold only printable ASCII, with no space at either end")
    return headers


class HttpRequestEntry(Strict):
    method: Method | Literal[""] = ""
    query: list[str] = []
    headers: Annotated[dict[str, str], AfterValidator(_headers)] = {}
    grants: list[str] = []
    then_replay: bool = False


class EndpointEntry(Strict):
    method: Method = "POST"
    path: Annotated[str, AfterValidator(_path)] = ""
    fields: Annotated[str, AfterValidator(_fields)] = ""
    request: HttpRequestEntry = HttpRequestEntry()


def endpoint_faults(case: Case) -> Iterator[tuple[str, str]]:
    """Where the endpoint does not fit the rest of the case: each cause, with the way out."""
    if case.endpoint is None:
        return
    if case.compile:
        yield "[endpoint] does not go with [compile].", "Declare the endpoint in the program."
    for name in case.endpoint.arguments_in_the_url:
        if name not in case.args:
            yield f'the case has no argument "{name}".', f"{suggest(name, case.args)} Give it under `args`.".strip()


def needed_by_endpoint(case: Case) -> tuple[str, ...]:
    if case.endpoint is None:
        return ()
    needs = [capabilities.ENDPOINT]
    if declared_with(case.endpoint.fields).cors:
        needs.append(tree.Cors.CONSTRUCT.capability)
    if case.endpoint.request.then_replay:
        needs.append(capabilities.REPLAY)
    return tuple(needs)
