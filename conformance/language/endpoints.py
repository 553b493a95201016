"""Reading an endpoint's fields on their own."""

import re

from conformance.language import tree
from conformance.language.errors import ParseError
from conformance.language.parser import parse


def declared_with(fields: str) -> tree.Endpoint:
    """An endpoint that has only these fields. Raises `ParseError`."""
    match parse(f"axonendpoint Own {{ {fields}\n}}").declarations:
        case (tree.Endpoint() as endpoint,):
            return endpoint
    raise ParseError(1, 1, "these are not the fields of one endpoint")


def setting(endpoint: tree.Endpoint, name: str) -> str:
    """As it is written; empty if it is not there."""
    for each in endpoint.settings:
        if each.name != name:
            continue
        match each.value:
            case tree.Number(text) | tree.Word(text) | tree.Text(text):
                return text
            case tree.Bool(value):
                return str(value).lower()
    return ""


def timeout_seconds(endpoint: tree.Endpoint) -> float | None:
    duration = re.fullmatch(r"([0-9]{1,9})(ms|s|m|h|d)", setting(endpoint, "timeout"))
    return int(duration[1]) * tree.SECONDS_IN[duration[2]] if duration else None
