"""What a runtime or its adapter printed during a case, made fit to keep: short, plain and without secrets."""

import re
from collections.abc import Mapping
from typing import Final

from conformance.bench.redaction import Redactor

KEPT_LINES: Final = 40
KEPT_CHARACTERS: Final = 4000
LINE_WIDTH: Final = 500
LEFT_OUT: Final = "[earlier lines are left out]"

_COLOUR: Final = re.compile(r"\x1b\[[\d;]*m")
_SECRETS: Final = (
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,2000}(?=@)"),
    re.compile(r"\b(bearer )[\w.~+/=-]{8,}", re.IGNORECASE),
    re.compile(r"""((?:password|passwd|secret|api[_-]?key|(?:access|auth)[_-]?token)\\?["']?\s?[=:]\s?)\S+""", re.I),
)
"""What a secret that we were never given looks like. The group is what stands before it."""


def fit_to_keep(printed: str, secrets: Mapping[str, str]) -> str:
    """The last lines. Secrets go first, since a cut could leave half of one."""
    text = Redactor(secrets).text(_COLOUR.sub("", printed))
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    kept: list[str] = []
    for line in reversed(lines[-KEPT_LINES:]):
        shown = _without_secrets(line)
        if len(shown) > LINE_WIDTH:
            shown = shown[:LINE_WIDTH] + "..."
        if sum(map(len, kept)) + len(shown) > KEPT_CHARACTERS:
            break
        kept.insert(0, shown)
    return "\n".join(kept if len(kept) == len(lines) else [LEFT_OUT, *kept])


def _without_secrets(line: str) -> str:
    for pattern in _SECRETS:
        line = pattern.sub(r"\1<hidden>", line)
    return line
