"""What `where:` and `order_by:` mean when a statement runs."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from conformance.language.filters import Condition, SortKey, read_order, read_where
from conformance.reference.ports import Failure


def parse_where(where: str) -> list[list[Condition]]:
    """Alternatives, each a list of conditions that must all hold. No filter admits every row."""
    read = read_where(where)
    if read.fault:
        raise Failure(read.fault)
    return [list(map(_at_this_time, group)) for group in read.groups]


def _at_this_time(condition: Condition) -> Condition:
    if condition.from_now is None:
        return condition
    return replace(condition, value=(datetime.now(UTC) + condition.from_now).isoformat())


def parse_order(order_by: str) -> tuple[SortKey, ...]:
    read = read_order(order_by)
    if read.fault:
        raise Failure(read.fault)
    return read.keys


def like(text: str, pattern: str) -> bool:
    """Case-sensitive, with a backslash as the escape. Tracks positions, so no pattern backtracks."""
    ends = {0}
    for piece in re.findall(r"\\.|.", pattern, re.DOTALL):
        if piece == "%":
            ends = set(range(min(ends, default=len(text) + 1), len(text) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(text) and (piece == "_" or text[end] == piece[-1])}
    return len(text) in ends
