"""Awkward values, by the class that a trigger names them with."""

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
"""What may stand in a program, by class."""

DATA: Final = LITERALS | {
    "dollar": ("${p1}", "<${p1}>", "${p1} or ${p2}", "$p1 costs $5"),
    "json": ('{"a": 1}', '{"result": "a"}', "[1, 2]", "null"),
    "control": ("a\r\nb", "a\u2028b", "a\x1b[0mb"),
}
"""What may also come in a request, a reply or a row."""

SMALL: Final = (1, 0, 2, 3, 5, 10, 12, -7)
INTEGERS: Final = (1, -1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63))
FLOATS: Final = (1.5, 0.1, -0.25, 1234567.125, 5, 2.0)
