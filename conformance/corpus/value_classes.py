"""The ways in which a text, a number or a name can be awkward. A feature such as `argument:comma` names one."""

import re
from typing import Final

COMMON_NAMES: Final = (
    *("result", "input", "error", "query", "payload", "value", "data", "text", "count", "length", "status"),
    *("name", "index", "item", "step_name", "flow_name", "backend", "trace_id", "Result"),
)
"""What people call their values, and what a runtime may call its own."""
ODD_NAMES: Final = (
    *COMMON_NAMES,
    *("__hidden", "_", "año", "名前", "inf", "NaN", "e5", "confidence", "attempt", "answer", "Navigate", "Retrieve"),
)
"""Also those that a runtime may hide, garble or read as a number."""

_TEXT_CLASSES: Final = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "empty": r"\A\Z",
        "padded": r"\A | \Z",
        "non-ascii": r"[^\x00-\x7f\u2028]",
        "quote": r"[\"']",
        "backslash": r"\\",
        "newline": r"[\n\t]",
        "number-like": r"\A(-?[0-9]+(\.[0-9]+)?|true|false)\Z",
        "comma": ",",
        "bracket": r"[\[\]{}<>]",
        "percent": "%",
        "long": r"\A.{200}",
        "dollar": r"\$",
        "json": r"\A(\{\".*\}|\[[0-9\"].*\]|null)\Z",
        "control": r"[\r\x1b\u2028]",
    }.items()
}


def text_classes(text: str) -> list[str]:
    return [name for name, pattern in _TEXT_CLASSES.items() if pattern.search(text)]


def number_classes(number: float) -> list[str]:
    found = []
    if number < 0:
        found.append("negative")
    if abs(number) >= 2**31:
        found.append("large")
    return found
