"""Text to tokens."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from conformance.language.errors import ParseError

MAX_SIZE = 1_000_000
"""The longest program, in characters."""

_RESERVED = """
    abort about against agent aggregate allow anchor and as ask associate attest axonendpoint axonstore
    axpoint believe break budget budget_per_event cache certainty channel component compute consensus
    consolidate constrained_by constraint context continue corpus corroborate cors credential daemon
    dataspace declassify deliberate deliver deny derivation dimensions discover document doubt drill
    edge_filter effect effects effort else emit end ensemble explore extension fabric false flow focus for
    forge forward from given goal grad handle heal hibernate homotopy_search if immune import in inference
    ingest intent into kd ki know kp lambda lease ledger let linear_constraints listen loop loss_function
    mandate manifest manifold max_steps mcp memory mint mutate navigate network not notify observable observe
    on_breach on_chunk on_complete on_failure on_stuck on_violation ontology or ots output output_to par
    perform persist persona pix probe provenance psyche publish pure purge quant quantum quarantine reason
    recall receive reconcile redact refine reflex remember resource resume retrieve return rotate run sandbox
    savant scan schema scope send session severity shield socket speculate step strategy stream synth taint
    teleology temporal_frame tolerance tool tools topology trail transact true type upstream use validate view
    voice warden weave where window within witness yield
"""
RESERVED = frozenset(_RESERVED.split())

Kind = Literal["name", "keyword", "bool", "string", "number", "duration", "symbol", "end"]


class Token(NamedTuple):
    """A string's `text` is its value, without quotes or escapes."""

    kind: Kind
    text: str
    line: int
    column: int


_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"""(?P<skip>[ \t\r\n]+|//[^\n]*|/\*.*?\*/)
    |(?P<name>{_NAME})
    |(?P<string>"(?:[^"\\]++|\\.)*+")
    |(?P<duration>-?[0-9]++(?:\.[0-9]++)?(?:ms|s|m|h|d)(?!\w))
    |(?P<number>-?[0-9]++(?:\.[0-9]++|(?!\.(?!\.))))
    |(?P<symbol>\.\.|->|[<>=!]=|/(?!\*)|[{{}}()\[\]:,?@.+\-*%<>=])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t"}


class Scanned(NamedTuple):
    token: Token
    characters: range
    """Where the token is spelt in the source."""


def tokens(source: str) -> list[Token]:
    """Every token of `source`, comments left out, closed by one of kind `end`."""
    return [scanned.token for scanned in scan(source)]


def scan(source: str) -> Iterator[Scanned]:
    """As `tokens`, one at a time, so that a caller can give up early."""
    if len(source) > MAX_SIZE:
        raise ParseError(1, 1, f"The program is longer than {MAX_SIZE} characters; split it")
    position = line_start = 0
    line = 1
    while position < len(source):
        column = position - line_start + 1
        match = _TOKEN.match(source, position)
        if match is None:
            raise ParseError(line, column, _complaint(source[position]))
        text = match.group()
        if match.lastgroup != "skip":
            token = _token(cast(Kind, match.lastgroup), text, line, column)
            yield Scanned(token, range(position, match.end()))
        if "\n" in text:
            line += text.count("\n")
            line_start = position + text.rindex("\n") + 1
        position = match.end()
    yield Scanned(Token("end", "", line, position - line_start + 1), range(position, position))


def quote(text: str) -> str:
    """The string literal, on one line, whose value is `text`."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    return f'"{escaped}"'


def is_word(text: str) -> bool:
    """Whether `text` can be written without quotes, as a name or a reserved word."""
    return re.fullmatch(_NAME, text) is not None


def _token(kind: Kind, text: str, line: int, column: int) -> Token:
    if kind == "string":
        text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1], flags=re.S)
    elif kind == "name" and text in RESERVED:
        kind = "bool" if text in ("true", "false") else "keyword"
    return Token(kind, text, line, column)


def _complaint(character: str) -> str:
    if character == '"':
        return "Unterminated string"
    if character == "/":
        return "Unterminated comment"
    if character in "0123456789":
        return "Expected a digit after the decimal point"
    hint = "; a comment starts with //" if character == "#" else ""
    return f"Unexpected character {character!r}{hint}"
