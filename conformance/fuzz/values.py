"""Awkward values, and the classes by which a finding says which awkwardness matters."""

import re
from typing import Final

PLAIN: Final = ("a", "amber", "two words", "Cedar", "delta_9")

LITERALS: Final = {
    "empty": ("",) * 3,
    "padded": (" a ", "a  ", "  b"),
    "non-ascii": ("año", "😀", "日本語", "e\u0301", "n\u0303 \U0001d11e", "a\u00a0b"),
    "quote": ('a "b" c', "it's", "a' or id != 'b"),
    "backslash": ("a\\b", "c:\\new\\"),
    "newline": ("a\nb", "a\n\ndata: b\n", "a\tb"),
    "number-like": ("42", "007", "1.50", "-3", "true"),
    "comma": ("a,b", "a, b, c", "x,"),
    "bracket": ("[a]", "{a}", "<b>&amp;", "a]"),
    "percent": ("100%", "a%20b"),
    "long": ("word " * 60 + "end",),
}
"""What may stand in a program, by class. The first of each is its simplest."""

DATA: Final = LITERALS | {
    "dollar": ("${p1}", "<${p1}>", "${p1} or ${p2}", "$p1 costs $5"),
    "json": ('{"a": 1}', '{"result": "a"}', "[1, 2]", "null"),
    "control": ("a\r\nb", "a\u2028b", "a\x1b[0mb"),
}
"""What may also come in a request, a reply or a row."""

SMALL: Final = (1, 0, 2, 3, 5, 10, 12, -7)
INTEGERS: Final = (1, -1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63))
FLOATS: Final = (1.5, 0.1, -0.25, 1234567.125, 5)

_CLASSES: Final = {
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


def classes(text: str) -> list[str]:
    return [name for name, pattern in _CLASSES.items() if pattern.search(text)]


def number_classes(number: float) -> list[str]:
    return ["negative"] * (number < 0) + ["large"] * (abs(number) >= 2**31)


def simpler_texts(text: str) -> list[str]:
    """Texts that are awkward in fewer ways, or in the same way and shorter."""
    found = classes(text)
    samples = (DATA[name][0] for name in found)
    fewer = [sample for sample in samples if (len(classes(sample)), len(sample)) < (len(found), len(text))]
    return [] if text == PLAIN[0] else [PLAIN[0], *fewer]
