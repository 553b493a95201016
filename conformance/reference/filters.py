"""The small languages of `where:` and `order_by:`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from conformance.reference.ports import Failure

_CONDITION = re.compile(
    r"""\s*(?P<column>\w+)\s*(?P<sign>==|!=|<>|<=|>=|=|<|>|\blike\b)\s*
    (?:(?P<quoted>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      |(?P<bare>-?[0-9]+(?:\.[0-9]+)?|true|false|null)\b
      |now\(\)(?:\s*(?P<shift>[+-])\s*interval\s*
          '(?P<amount>[0-9]{1,4})\s*(?P<unit>second|minute|hour|day|week)s?')?)
    \s*(?:(?P<joint>and|or)\b|\Z)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
_SIGNS = {"=": "==", "<>": "!="}


@dataclass(frozen=True)
class Condition:
    """`value` is None for null. Only a quoted value is interpolated, so a value can never add a condition."""

    column: str
    sign: str
    value: str | None
    quoted: bool = False


def parse_where(where: str) -> list[list[Condition]]:
    """Alternatives, each a list of conditions that must all hold. No filter admits every row."""
    groups: list[list[Condition]] = [[]]
    position, more = 0, bool(where.strip())
    while more:
        if not (match := _CONDITION.match(where, position)):
            raise Failure(f"cannot read the filter {where!r} from character {position + 1}")
        groups[-1].append(_condition(match))
        position, more = match.end(), bool(match["joint"])
        if more and match["joint"].lower() == "or":
            groups.append([])
    return groups


def _condition(match: re.Match[str]) -> Condition:
    column, sign = match["column"], _SIGNS.get(match["sign"], match["sign"].lower())
    if match["quoted"]:
        return Condition(column, sign, re.sub(r"\\(.)", r"\1", match["quoted"][1:-1], flags=re.S), True)
    if not match["bare"]:
        shift = {f"{match['unit'].lower()}s": int(match["shift"] + match["amount"])} if match["unit"] else {}
        return Condition(column, sign, (datetime.now(UTC) + timedelta(**shift)).isoformat())
    if match["bare"].lower() != "null":
        return Condition(column, sign, match["bare"].lower())
    if sign not in ("==", "!="):
        raise Failure(f"column '{column}' can be compared with null only by = or !=")
    return Condition(column, sign, None)


def parse_order(order_by: str) -> list[tuple[str, bool]]:
    """Each column, and whether it descends."""
    keys = []
    for term in order_by.split(",") if order_by.strip() else ():
        if not (match := re.fullmatch(r"\s*(\w+)(?:\s+(asc|desc))?\s*", term, re.IGNORECASE)):
            raise Failure(f"cannot read order_by {order_by!r}; write `column [asc|desc], ...`")
        keys.append((match[1], (match[2] or "").lower() == "desc"))
    return keys


def like(text: str, pattern: str) -> bool:
    """Case-sensitive, with a backslash as the escape. Tracks positions, so no pattern backtracks."""
    ends = {0}
    for piece in re.findall(r"\\.|.", pattern, re.DOTALL):
        if piece == "%":
            ends = set(range(min(ends, default=len(text) + 1), len(text) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(text) and (piece == "_" or text[end] == piece[-1])}
    return len(text) in ends
