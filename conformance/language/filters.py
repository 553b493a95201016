"""The small languages of `where:` and `order_by:`.

Any text can be read. What does not fit is named in `fault`, and the parts around it are still there, so that a caller
who only wants the columns need not give up.
"""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Final, NamedTuple

_QUOTED: Final = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_FLAGS: Final = re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII
_CONDITION: Final = re.compile(
    rf"""\s*+(?P<text>
      (?P<column>\w++)\s*+(?P<sign>==|!=|<>|<=|>=|=|<|>|\blike\b)\s*+
      (?:(?P<quoted>{_QUOTED})
        |(?P<bare>-?[0-9]+(?:\.[0-9]+)?|true|false|null)\b
        |now\(\)(?:\s*+(?P<shift>[+-])\s*+interval\s*+
            '(?P<amount>[0-9]{{1,4}})\s*+(?P<unit>second|minute|hour|day|week)s?')?))
    \s*+(?:(?P<joint>and|or)\b|\Z)""",
    _FLAGS,
)
# Up to the next `and` or `or` outside quotes. An unclosed quote takes the rest.
_UNREADABLE: Final = re.compile(
    rf"""\s*+(?P<text>(?P<column>\w*+)(?:{_QUOTED}|['"].*+|(?!(?:and|or)\b)\w++|\W)*+)(?P<joint>and|or)?""", _FLAGS
)
_SIGNS: Final = {"=": "==", "<>": "!="}
_SORT_KEY: Final = re.compile(r"\s*+(?P<column>\w*+)(?:\s++(?P<direction>asc|desc)\b)?\s*+", re.IGNORECASE)


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    """One of `== != < <= > >= like`, however it was spelt. Empty if the condition cannot be read."""
    value: str | None
    """Without its quotes. None for `null`, and for a time."""
    quoted: bool = False
    """Only a quoted value is interpolated, so a value can never add a condition."""
    from_now: timedelta | None = None
    """Set for `now()`, with its interval."""
    text: str = ""
    """As it was written."""

    @property
    def is_null(self) -> bool:
        return bool(self.sign) and self.value is None and self.from_now is None


@dataclass(frozen=True)
class Filter:
    """`str(filter)` writes it again, so a reducer can make one from some of another's conditions."""

    groups: tuple[tuple[Condition, ...], ...]
    """Alternatives, each of conditions that must all hold. No filter is one empty group, which admits every row."""
    fault: str = ""

    @property
    def conditions(self) -> list[Condition]:
        return [condition for group in self.groups for condition in group]

    def __str__(self) -> str:
        alternatives = []
        for group in self.groups:
            alternatives.append(" and ".join(condition.text for condition in group))
        return " or ".join(alternatives)


class SortKey(NamedTuple):
    column: str
    descending: bool


@dataclass(frozen=True)
class Ordering:
    keys: tuple[SortKey, ...]
    fault: str = ""


def read_where(where: str) -> Filter:
    groups: list[list[Condition]] = [[]]
    fault = ""
    position = 0
    more = bool(where.strip())
    while more:
        if match := _CONDITION.match(where, position):
            condition = _condition(match)
            if condition.is_null and condition.sign not in ("==", "!="):
                fault = fault or f"column '{condition.column}' can be compared with null only by = or !="
        else:
            match = _UNREADABLE.match(where, position)
            assert match, "the pattern fits any text"
            condition = Condition(match["column"], "", None, text=match["text"].strip())
            fault = fault or f"cannot read the filter {where!r} from character {position + 1}"
        groups[-1].append(condition)
        position = match.end()
        more = bool(match["joint"])
        if more and match["joint"].lower() == "or":
            groups.append([])
    return Filter(tuple(map(tuple, groups)), fault)


def _condition(match: re.Match[str]) -> Condition:
    column, text = match["column"], match["text"]
    sign = _SIGNS.get(match["sign"], match["sign"].lower())
    if match["quoted"]:
        unescaped = re.sub(r"\\(.)", r"\1", match["quoted"][1:-1], flags=re.DOTALL)
        return Condition(column, sign, unescaped, quoted=True, text=text)
    if match["bare"]:
        bare = match["bare"].lower()
        return Condition(column, sign, None if bare == "null" else bare, text=text)
    interval = {}
    if match["unit"]:
        interval[match["unit"].lower() + "s"] = int(match["shift"] + match["amount"])
    return Condition(column, sign, None, from_now=timedelta(**interval), text=text)


def read_order(order_by: str) -> Ordering:
    """Also reads `group_by:`, which is the same without directions."""
    keys = []
    fault = ""
    for term in order_by.split(",") if order_by.strip() else ():
        match = _SORT_KEY.match(term)
        assert match, "the pattern fits any text"
        if match["column"]:
            keys.append(SortKey(match["column"], (match["direction"] or "").lower() == "desc"))
        if not match["column"] or match.end() < len(term):
            fault = f"cannot read order_by {order_by!r}; write `column [asc|desc], ...`"
    return Ordering(tuple(keys), fault)


def aggregated_columns(aggregate: str) -> list[str]:
    """The columns in an `aggregate:` such as `sum(n)`."""
    return re.findall(r"\(\s*+(\w++)\s*+\)", aggregate)
