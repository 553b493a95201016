"""The shape of a difference: how what a runtime did is unlike what was due, whatever the values were.

`true` against `"true"` and `false` against `"false"` have one shape, that a Bool arrives as text. An aspect that
is not named here is compared as any JSON value, under its noun.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Final, Literal

from conformance.clauses.aspects import NOUNS
from conformance.model.case import Case
from conformance.model.values import NOT_REPORTED, Json, canonical, leaves, reread, same
from conformance.triage.departures import Departure, departures

Harm = Literal["loses", "invents", ""]
"""What a fault does to a flow's data: its arguments, calls, rows, text and result."""


@dataclass(frozen=True)
class Symptom:
    """What a runtime did wrong, in plain words."""

    name: str
    """Two symptoms of one name are alike, though their words may tell of different places."""
    words: str
    harm: Harm = ""
    telling: bool = False
    """Whether two bugs are unlikely to share it. Many make a call go missing, and few garble accents."""
    prompt: str = ""
    """What the model was asked, where no step accounts for that."""


_DATA: Final = {
    "tools": "an argument",
    "rows": "a stored value",
    "prompts": "a prompt",
    "turns": "a prompt",
    "result": "the result",
}
"""The aspects that hold a flow's data, each with the name of one of its values."""

_TYPES: Final = {bool: "a Bool", int: "a number", float: "a number", str: "text", list: "a list", dict: "a record"}


def shape(aspect: str, case: Case, due: Json, actual: Json) -> Symptom:
    if aspect == "outcome":
        words = "a flow that has to abort goes on" if due == "failed" else "a flow that has to complete does not"
        return Symptom(f"not-{due}", words)
    if aspect == "tools" and _are_lists(due, actual):
        return _of_calls("tool", due, actual)
    if aspect in ("prompts", "turns") and _are_lists(due, actual):
        return _of_prompts(due, actual)
    if aspect == "rows" and isinstance(due, dict) and isinstance(actual, dict):
        return _of_rows(case, due, actual)
    if aspect in _DATA:
        return of_values(_DATA[aspect], due, actual)
    # What a runtime says of a run is no data of the flow, and is a bug apart from the same slip in that data.
    noun = NOUNS.get(aspect, aspect)
    return Symptom(f"other-{aspect}", f"the run has the wrong {noun}")


def _are_lists(*values: Json) -> bool:
    """A golden may have been written by hand."""
    return all(isinstance(value, list) for value in values)


def _lacking(items: list[Json], others: list[Json]) -> list[Json]:
    """The items that have no equal among the others. Each of those stands for one item only."""
    stock = Counter(map(canonical, others))
    lacking = []
    for item in items:
        stock[canonical(item)] -= 1
        if stock[canonical(item)] < 0:
            lacking.append(item)
    return lacking


def _of_calls(callee: str, due: list[Json], actual: list[Json]) -> Symptom:
    missing, extra = _lacking(due, actual), _lacking(actual, due)
    if not missing and not extra:
        return Symptom("reordered", f"{callee} calls are made in another order", telling=True)
    if len(missing) > len(extra):
        return Symptom(f"{callee}-call-missing", f"a {callee} call is never made", "loses")
    if len(missing) < len(extra):
        if not missing and {*map(canonical, extra)} <= {*map(canonical, due)}:
            return Symptom(f"{callee}-call-repeated", f"a {callee} call is made more often than it is due", "invents")
        return Symptom(f"{callee}-call-extra", f"a {callee} call is made that is not due", "invents")
    if callee == "model":
        return of_values("a prompt", missing[0], extra[0])
    if next(departures(missing[0], extra[0])).path[:1] != ("arguments",) or _tool(missing[0]) != _tool(extra[0]):
        return Symptom("other-tool", "another tool is called than the one that is due", "invents")
    return of_values("an argument", missing[0].get("arguments"), extra[0].get("arguments"))


def _tool(call: Json) -> Json:
    return call.get("tool")


def _of_prompts(due: list[Json], actual: list[Json]) -> Symptom:
    asks_due, asks = list(map(_ask, due)), list(map(_ask, actual))
    if asks == asks_due:
        return Symptom("other-history", "the model is shown other earlier turns", telling=True)
    # A runtime may wrap an ask, so a prompt that holds one counts as that ask.
    unwrapped = []
    for prompt in asks:
        held = [ask for ask in asks_due if ask.strip() in prompt]
        unwrapped.append(max(held, key=len, default=prompt))
    return _of_calls("model", asks_due, asks if unwrapped == asks_due else unwrapped)


def _ask(call: Json) -> str:
    """The last text of a model call, which is given as a prompt or as its turns."""
    return "".join(leaves(call)[-1:])


def _of_rows(case: Case, due: dict[str, Json], actual: dict[str, Json]) -> Symptom:
    table = next(departures(due, actual)).path[0]
    rows_due, rows = due.get(str(table)), actual.get(str(table))
    if not (isinstance(rows_due, list) and isinstance(rows, list)):
        return of_values("a table", rows_due, rows)
    missing, extra = _lacking(rows_due, rows), _lacking(rows, rows_due)
    seeded = case.tables.get(str(table))
    at_first = [dict.fromkeys(seeded.columns) | row for row in seeded.rows] if seeded else []
    if len(_lacking(missing, at_first)) < len(missing):
        return Symptom("row-touched", "a row is changed or removed that has to stay as it is", "loses")
    if len(_lacking(extra, at_first)) < len(extra):
        return Symptom("write-lost", "a row is not changed or removed as it has to be", "loses")
    if len(missing) > len(extra):
        return Symptom("write-lost", "a row is not written", "loses")
    if len(missing) < len(extra):
        return Symptom("row-extra", "a row is written that is not due", "invents")
    return of_values("a stored value", missing, extra)


def of_values(noun: str, due: Json, actual: Json) -> Symptom:
    """The shape of the first part in which two values differ. `noun` is what one of those parts is called."""
    departure = next(departures(due, actual), Departure((), due, actual))
    symptom = _of_part(noun, departure)
    if len(departure.path) > 1 and isinstance(departure.path[-1], int):
        # Lists are read by other code than single values, so the same slip in both is two bugs.
        symptom = _of_part("a list item", departure)
        return replace(symptom, name=f"item-{symptom.name}")
    return symptom


def _of_part(noun: str, departure: Departure) -> Symptom:
    _, due, actual = departure
    if actual is NOT_REPORTED:
        if isinstance(due, list):
            return _of_lists(due, [])
        return Symptom(f"{noun} left out", f"{noun} is left out", "loses", telling=True)
    if due is NOT_REPORTED:
        what = "a list item" if isinstance(actual, list) else noun
        return Symptom("added", f"{what} is added", "invents")
    if actual is None or actual == "":
        return Symptom("empty", f"{noun} arrives empty", "loses")
    if isinstance(actual, str) and "${" in actual and "${" not in str(due):
        return Symptom("empty", f"a placeholder in {noun} is not filled in", "loses")
    if isinstance(due, str) and isinstance(actual, str):
        return _of_texts(noun, due, actual)
    if isinstance(due, list) and isinstance(actual, list):
        return _of_lists(due, actual)
    was, now = _TYPES.get(type(due), "null"), _TYPES[type(actual)]
    if was != now and (isinstance(due, list) or same(reread(due), reread(actual))):
        return Symptom(f"{was} as {now}", f"{was} arrives as {now} in {noun}", "loses", telling=True)
    if was == now == "a number" and _is_near(due, actual):
        return Symptom("rounded", "a number loses its last digits", "loses", telling=True)
    return _another_value(noun)


def _is_near(due: float, actual: float) -> bool:
    try:
        return math.isclose(due, actual, rel_tol=1e-6)
    except OverflowError:
        return False


def _another_value(noun: str) -> Symptom:
    return Symptom("other-value", f"{noun} has the wrong value", "invents")


def _of_texts(noun: str, due: str, actual: str) -> Symptom:
    if not due.isascii() and _ascii_words(due) == _ascii_words(actual) and not _is_respaced(due, actual):
        return Symptom("garbled", f"text outside ASCII is garbled in {noun}", "loses", telling=True)
    if _is_respaced(due, actual):
        return Symptom("respaced", f"white space is lost or changed in {noun}", "loses", telling=True)
    if due.startswith(actual) or due.endswith(actual):
        return Symptom("cut", f"{noun} is cut short", "loses")
    return _another_value(noun)


def _is_respaced(due: str, actual: str) -> bool:
    return "".join(due.split()) == "".join(actual.split())


def _ascii_words(text: str) -> list[str]:
    """Those with nothing outside ASCII in them, since an accent may be joined to the letter before it."""
    return [word for word in text.split(" ") if word.isascii()]


def _of_lists(due: list[Json], actual: list[Json]) -> Symptom:
    """The lists differ in length."""
    if len(actual) < len(due):
        return Symptom("item-left-out", "a list item is left out", "loses")
    if _letters(due) == _letters(actual):
        return Symptom("item-split", "a list item is split", "invents", telling=True)
    return Symptom("added", "a list item is added", "invents")


def _letters(items: list[Json]) -> str:
    return re.sub(r"\W", "", "".join(leaves(items)))
